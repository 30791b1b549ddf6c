import { entryOf } from "../../memo.js";
import type { Prohibition } from "../policy.js";
import type { Path } from "./damage.js";
import { Ban, resourceTrap } from "./patterns.js";
import type { Review } from "./review.js";
import { checkScope, isGrantable } from "./scope.js";
import type { Selection } from "./selection.js";

/** The prohibitions that hold actions back whatever their arguments. */
export class Bans {
  private readonly groups = new Map<Selection, (readonly Ban[])[]>();

  constructor(
    private readonly bySelection: ReadonlyMap<Selection, Ban>,
    private readonly inherited: Bans | undefined,
  ) {}

  /** True only where every one of these actions is prohibited on every one of these resources. */
  cover(selection: Selection, resources: readonly string[] = ["**"]): boolean {
    const groups = entryOf(this.groups, selection, () => this.groupsIn(selection));
    const covers = (group: readonly Ban[]) =>
      resources.every((pattern) => group.some((ban) => ban.covers(pattern)));
    return groups.length > 0 && groups.every(covers);
  }

  /** Each different set of bans that an action of the selection is under. */
  private groupsIn({ actions }: Selection): (readonly Ban[])[] {
    const all = [...(this.inherited?.bySelection ?? []), ...this.bySelection];
    const groups = new Map<string, Ban[]>();
    for (const action of actions) {
      if (!isGrantable(action)) continue;
      const held = all.filter(([banned]) => banned.has(action));
      if (held.length === 0) return [];
      groups.set(
        held.map(([{ id }]) => id).join(),
        held.map(([, ban]) => ban),
      );
    }
    return [...groups.values()];
  }
}

export function checkProhibitions(
  review: Review,
  listPath: Path,
  prohibitions: readonly Prohibition[] = [],
  inherited?: Bans,
): Bans {
  const bans = new Map<Selection, Ban>();
  for (const [index, scope] of prohibitions.entries()) {
    const path = [...listPath, `${index}`];
    const selection = review.select([...path, "action"], scope.action);
    checkScope(review, { path, kind: "never", scope, selection });
    if (scope.when !== undefined || !review.isSound(...path)) continue;
    const resources = scope.resource?.filter((pattern) => resourceTrap(pattern) === undefined);
    entryOf(bans, selection, () => new Ban()).add(resources);
  }
  return bans.size === 0 && inherited ? inherited : new Bans(bans, inherited);
}
