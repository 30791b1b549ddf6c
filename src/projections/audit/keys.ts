import { formatInstant } from "../../domain/calendar.js";
import type { Authority, Key } from "../../domain/state/authority.js";

export interface KeyRow {
  /** The fingerprint. */
  readonly key: string;
  readonly person: string;
  readonly enrolled: Key["enrolled"];
  /** Who vouched for it. */
  readonly by: string | undefined;
  readonly time: string;
  readonly position: number;
  readonly revoked: string | undefined;
}

export const keysOf = ({ keys }: Authority): KeyRow[] =>
  [...keys].map(([key, { person, enrolled, by, time, position, revoked }]) => ({
    key,
    person,
    enrolled,
    by,
    time: formatInstant(time),
    position,
    revoked: revoked && formatInstant(revoked.time),
  }));
