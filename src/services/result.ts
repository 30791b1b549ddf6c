import * as TE from "fp-ts/lib/TaskEither.js";
import { type Decided, orThrow, type Refusal, refuse, toRefusal } from "../domain/refusal.js";
import type { Command, Present } from "../ledger/batch.js";
import type { Log } from "../ledger/log.js";

/** What every use case returns. */
export type Result<A> = TE.TaskEither<Refusal, A>;

export const attempt = <A>(work: () => A | Promise<A>): Result<A> =>
  TE.tryCatch(async () => work(), toRefusal);

/** Runs a use case for a caller that expects a plain promise. */
export const unwrap = async <A>(result: Result<A>): Promise<A> => orThrow(await result());

export const commit =
  <A>(log: Log, command: Command<A>): Result<A> =>
  () =>
    log.commit(command);

/** Reads the head, unless it went back: its table could then lack a revocation. */
export const query =
  <A>(log: Log, read: (present: Present) => Decided<A>): Result<A> =>
  () =>
    log.query((present) =>
      present.rollback === undefined ? read(present) : refuse("ledger_fault", present.rollback),
    );
