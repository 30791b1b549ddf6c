/** State as text, for the cache. */

import type { Mandate } from "../domain/policy/policy.js";
import { Activity, type Archive } from "../domain/state/activity.js";
import { type Authority, authorityFromJson, authorityToJson } from "../domain/state/authority.js";
import type { Account } from "../domain/state/spending.js";
import { shelve, unshelve } from "./shelf.js";

/** Grants are most of a large policy, and one check reads those of one agent. */
export function encodeAuthority(authority: Authority): string {
  const mandates = [...authority.mandates];
  return shelve(
    {
      ...authorityToJson(authority),
      mandates: mandates.map(([id, each]) => [id, { ...each, grants: null }]),
    },
    "grants",
    mandates.map(([id, { grants }]) => [id, grants]),
  );
}

export function decodeAuthority(text: string): Authority {
  const { rest: stored, shelf } = unshelve<Mandate["grants"]>(text);
  const authority = authorityFromJson(stored);
  for (const [id, mandate] of authority.mandates) {
    let grants: Mandate["grants"] | undefined;
    Object.defineProperty(mandate, "grants", { get: () => (grants ??= shelf.get(id)) });
  }
  return authority;
}

const PLAIN_MAPS = [
  "withdrawals",
  "escalations",
  "strikes",
  "files",
  "statements",
  "parts",
  "deadlines",
  "lapsedLeases",
  "endings",
  "noted",
] as const;

/** Without the entries that belong in the archive. */
export const encodeActivity = (activity: Activity): string =>
  shelve(
    {
      periods: activity.periods,
      swept: activity.swept,
      operations: [...activity.operations.values()],
      requests: [...activity.requests.values()],
      ...Object.fromEntries(PLAIN_MAPS.map((name) => [name, [...activity[name]]])),
    },
    "accounts",
    activity.accounts.taken,
    activity.accounts.shelf.lines(),
  );

export function decodeActivity(text: string, archive?: Archive): Activity {
  const { rest: stored, shelf } = unshelve<Account>(text);
  const activity = new Activity(archive, shelf);
  activity.periods = stored.periods;
  activity.swept = stored.swept;
  for (const operation of stored.operations) activity.keepOperation(operation);
  for (const request of stored.requests) activity.keepRequest(request);
  for (const name of PLAIN_MAPS) {
    for (const [key, value] of stored[name]) activity[name].set(key as never, value as never);
  }
  return activity;
}
