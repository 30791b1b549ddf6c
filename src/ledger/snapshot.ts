/** State as text, for the cache. */
import { Activity, type Archive } from "../domain/state/activity.js";
import { type Authority, emptyAuthority } from "../domain/state/authority.js";

export const encodeAuthority = (authority: Authority): string =>
  JSON.stringify(
    Object.fromEntries(
      Object.entries(authority).map(([name, part]) => [
        name,
        part instanceof Map ? [...part] : part,
      ]),
    ),
  );

export function decodeAuthority(text: string): Authority {
  const stored = JSON.parse(text);
  return Object.fromEntries(
    Object.entries(emptyAuthority()).map(([name, part]) => [
      name,
      part instanceof Map ? new Map(stored[name]) : stored[name],
    ]),
  ) as unknown as Authority;
}

const PLAIN_MAPS = ["withdrawals", "accounts", "strikes", "files", "statements", "parts"] as const;

/** Without the entries that belong in the archive. */
export const encodeActivity = (activity: Activity): string =>
  JSON.stringify({
    periods: activity.periods,
    swept: activity.swept,
    operations: [...activity.operations.values()],
    requests: [...activity.requests.values()],
    ...Object.fromEntries(PLAIN_MAPS.map((name) => [name, [...activity[name]]])),
  });

export function decodeActivity(text: string, archive?: Archive): Activity {
  const stored = JSON.parse(text);
  const activity = new Activity(archive);
  activity.periods = stored.periods;
  activity.swept = stored.swept;
  for (const operation of stored.operations) activity.keepOperation(operation);
  for (const request of stored.requests) activity.keepRequest(request);
  for (const name of PLAIN_MAPS) {
    for (const [key, value] of stored[name]) activity[name].set(key as never, value as never);
  }
  return activity;
}
