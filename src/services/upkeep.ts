/** Work that must get done even where nobody has scheduled it. */
import * as E from "fp-ts/lib/Either.js";
import { pipe } from "fp-ts/lib/function.js";
import * as TE from "fp-ts/lib/TaskEither.js";
import { MINUTE } from "../domain/values.js";
import { erase, retentionOf } from "./erasure.js";
import type { Project } from "./project.js";
import { readBackDue } from "./readback.js";
import { query, type Result } from "./result.js";

const NOTE = "upkeep";
export const UPKEEP_INTERVAL = MINUTE;

/** Takes the turn for this machine, if none of its processes has had one lately. */
const claimTurn = ({ log }: Project): Result<boolean> =>
  query(log, ({ authority, clock }) => {
    const since = Math.abs(clock - (log.cache.note<number>(NOTE) ?? 0));
    const isDue = since >= Math.min(UPKEEP_INTERVAL, retentionOf(authority));
    if (isDue) log.cache.setNote(NOTE, clock);
    return E.right(isDue);
  });

/** Gives overdue readbacks their last reading, and erases what is past its retention. */
export const upkeep = (project: Project): Result<unknown> =>
  pipe(
    claimTurn(project),
    TE.flatMap(
      (isDue): Result<unknown> =>
        isDue
          ? TE.flatMap(readBackDue(project, { overdue: true }), () => erase(project.log))
          : TE.right(undefined),
    ),
  );
