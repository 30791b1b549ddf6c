/** Work that must get done even where nobody has scheduled it. */
import * as E from "fp-ts/lib/Either.js";
import { pipe } from "fp-ts/lib/function.js";
import * as TE from "fp-ts/lib/TaskEither.js";
import type { HostedCall } from "../../domain/gate/call.js";
import { retentionOf } from "../../domain/policy/policy.js";
import { MINUTE } from "../../domain/policy/values.js";
import type { Decision } from "../../domain/verdict.js";
import type { Project } from "../project/project.js";
import { query, type Result } from "../result.js";
import { authorize, authorizeWaiting } from "./gate.js";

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

/** Loaded only when due, as erasure is: most runs of a short-lived process need neither. */
async function readBackOverdue(project: Project) {
  const { readBackDue } = await import("./readback.js");
  return readBackDue(project, { overdue: true })();
}

/** Gives overdue readbacks their last reading, and erases what is past its retention. */
export const upkeep = (project: Project): Result<unknown> =>
  pipe(
    claimTurn(project),
    TE.flatMap(
      (isDue): Result<unknown> =>
        async () => {
          if (!isDue) return E.right(undefined);
          // A readback that fails must not put off erasure.
          await readBackOverdue(project);
          const { erase } = await import("./erasure.js");
          return erase(project.log)();
        },
    ),
  );

/** As `authorizeWaiting`, but a mandate on hold is given its overdue readbacks, and a new answer. */
export function authorizeIn(
  project: Project,
  call: HostedCall,
  wait = 0,
  onRequest?: (decision: Decision) => void,
): Promise<Decision> {
  const ask = () =>
    wait === 0
      ? authorize(project.log, call)
      : authorizeWaiting(project.log, call, wait, onRequest);
  const askAgain = async (decision: Decision) => {
    const read = await readBackOverdue(project);
    return E.isRight(read) && read.right.length > 0 ? ask() : decision;
  };
  return ask().then((decision) => (decision.reason === "stopped" ? askAgain(decision) : decision));
}
