import type { CatalogueEntry } from "../catalogue.js";
import type { Prohibition } from "../policy.js";
import type { Path } from "./damage.js";
import { Ban, resourceTrap } from "./patterns.js";
import type { Review } from "./review.js";
import { checkScope } from "./scope.js";
import { remember, type Selection } from "./selection.js";

/** The prohibitions that hold an action back whatever its arguments. */
export type Bans = (action: CatalogueEntry) => readonly Ban[];

export function checkProhibitions(
  review: Review,
  listPath: Path,
  prohibitions: readonly Prohibition[] = [],
): Bans {
  const bans = new Map<Selection, Ban>();
  for (const [index, scope] of prohibitions.entries()) {
    const path = [...listPath, `${index}`];
    const selection = review.select([...path, "action"], scope.action);
    checkScope(review, { path, kind: "never", scope, selection });
    if (scope.when !== undefined || !review.isSound(...path)) continue;
    const resources = scope.resource?.filter((pattern) => resourceTrap(pattern) === undefined);
    remember(bans, selection, () => new Ban()).add(resources);
  }
  const byAction = new Map<CatalogueEntry, Ban[]>();
  for (const [{ actions }, ban] of bans) {
    for (const action of actions) remember(byAction, action, () => []).push(ban);
  }
  return (action) => byAction.get(action) ?? [];
}
