import * as E from "fp-ts/lib/Either.js";
import { type Decided, GrantbookError, orThrow, refuse } from "../../domain/refusal.js";
import type { Authority } from "../../domain/state/authority.js";
import type { Log } from "../../ledger/log.js";
import { gateFault } from "../operations/gate.js";
import { query, type Result } from "../result.js";
import type { OnProgress, Point } from "./history.js";

/** The moment that a point in history was taken to mean. */
export interface At {
  /** The last record that counts. */
  readonly position: number;
  readonly time: string;
  /** It has not come yet, so today's Authority is judged at that time. */
  readonly future: boolean;
}

/** Authority, and the time at which to judge its dates. */
export interface Standpoint {
  readonly authority: Authority;
  now(): number;
  /** Absent at the head. */
  readonly at?: At;
}

/** Time goes on for whoever keeps this, so mandates still start and end; it never goes back. */
export const atHead = (log: Log): Result<Standpoint> =>
  query(log, (present) => {
    const fault = gateFault(present);
    if (fault !== undefined) return refuse("ledger_fault", fault);
    const { authority, now } = present;
    return E.right({ authority, now: () => Math.max(now, log.clock()) });
  });

/** Authority at a point in history, where time stands still; with no point, at the head. */
export const standpointAt = (
  log: Log,
  point: Point | undefined,
  onProgress?: OnProgress,
): Result<Standpoint> =>
  point === undefined
    ? atHead(log)
    : async () => {
        const { inHistory, standpointIn } = await import("./history.js");
        return inHistory(log, onProgress, async (history) => standpointIn(history, point))();
      };

/** A name that is known today may not have been then, so the refusal says when. */
export function knownAt(at: At | undefined, name: Decided<string>): string {
  if (at === undefined || E.isRight(name)) return orThrow(name);
  const { code, message } = name.left;
  throw new GrantbookError(code, `As of ${at.time} (record ${at.position}): ${message}`);
}
