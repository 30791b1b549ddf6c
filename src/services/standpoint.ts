import * as E from "fp-ts/lib/Either.js";
import type { Authority } from "../domain/authority.js";
import { refuse } from "../domain/refusal.js";
import type { Log } from "../ledger/log.js";
import { gateFault } from "./gate.js";
import { query, type Result } from "./result.js";

/** Authority, and the time at which to judge its dates. */
export interface Standpoint {
  readonly authority: Authority;
  now(): number;
}

/** Time goes on for whoever keeps this, so mandates still start and end; it never goes back. */
export const atHead = (log: Log): Result<Standpoint> =>
  query(log, (present) => {
    const fault = gateFault(present);
    if (fault !== undefined) return refuse("ledger_fault", fault);
    const { authority, now } = present;
    return E.right({ authority, now: () => Math.max(now, log.clock()) });
  });
