/** The events that turn the policy in force into another. */

import * as E from "fp-ts/lib/Either.js";
import type { SignedEvent } from "../events.js";
import { isSame } from "../objects.js";
import { type Decided, refuse } from "../refusal.js";
import type { Authority } from "../state/authority.js";
import { quoted, suggestion } from "../text.js";
import type { Policy } from "./policy.js";

export interface Amendment {
  readonly events: readonly SignedEvent[];
  /** Ids that the policy still lists, and that stay revoked. */
  readonly leftOut: readonly string[];
}

function changes<A>(
  kind: "person" | "action" | "agent" | "mandate",
  before: ReadonlyMap<string, A>,
  after: ReadonlyMap<string, A>,
): SignedEvent[] {
  const removed = [...before.keys()].filter((id) => !after.has(id));
  const set = [...after].filter(([id, value]) => !isSame(before.get(id), value));
  return [
    ...removed.map((id) => ({ type: `${kind}_removed`, id })),
    ...set.map(([id, value]) => ({ type: `${kind}_set`, id, [kind]: value })),
  ] as SignedEvent[];
}

/** Whether a policy has this mandate, or this `mandate/grant`. */
export function lists(policy: Policy, id: string): boolean {
  const [mandate = "", grant, ...rest] = id.split("/");
  const grants = policy.mandates.get(mandate)?.grants;
  return (
    grants !== undefined &&
    rest.length === 0 &&
    (grant === undefined || Object.hasOwn(grants, grant))
  );
}

export function amend(
  authority: Authority,
  policy: Policy,
  regrant: readonly string[],
): Decided<Amendment> {
  const revoked = [...authority.revoked.keys()].filter((id) => lists(policy, id)).sort();
  const stray = regrant.find((id) => !revoked.includes(id));
  if (stray !== undefined) {
    const cause = `${quoted(stray)} is not a revoked mandate or grant that the policy lists.`;
    return refuse("bad_input", `${cause}${suggestion(stray, revoked)}`);
  }
  const { settings } = policy;
  return E.right({
    events: [
      ...(isSame(authority.settings, settings)
        ? []
        : [{ type: "settings_set", settings } as const]),
      ...changes("person", authority.people, policy.people),
      ...changes("action", authority.actions, policy.actions),
      ...changes("agent", authority.agents, policy.agents),
      ...changes("mandate", authority.mandates, policy.mandates),
      ...[...new Set(regrant)].map((id) => ({ type: "regranted", id }) as const),
    ],
    leftOut: revoked.filter((id) => !regrant.includes(id)),
  });
}
