/** Reporting on an operation that was allowed. */
import * as E from "fp-ts/lib/Either.js";
import { pipe } from "fp-ts/lib/function.js";
import * as TE from "fp-ts/lib/TaskEither.js";
import { readInput, readOptional } from "../../domain/input.js";
import { asJson, type Json } from "../../domain/json.js";
import { Flag, SECOND } from "../../domain/policy/values.js";
import type { Decided } from "../../domain/refusal.js";
import {
  checkNoEffect,
  decideFinish,
  decideRenew,
  isInDoubt,
  type Report,
  readbackWindow,
} from "../../domain/state/execution.js";
import { Status } from "../../domain/verdict.js";
import { agentActor } from "../../ledger/record.js";
import { readOperationId } from "../history/story.js";
import type { Project } from "../project/project.js";
import { attempt, type Result } from "../result.js";
import { Wait } from "./milliseconds.js";
import type { ToolServer } from "./probes.js";
import { type Finished, finished, type OwnReadback, readBack } from "./readback.js";
import { recordStep, type Stepped, type Withheld, withheldBy, withoutSecrets } from "./steps.js";

export interface FinishOptions {
  readonly status: Status;
  /** What the tool returned. It is kept as a payload, and never counts as proof. */
  readonly result?: unknown;
  readonly error?: unknown;
  /** With `failed`: it is certain that nothing happened, so the budget comes back. */
  readonly noEffect?: boolean | undefined;
  /** The longest to wait for a lagging system now, in milliseconds. Default five seconds. */
  readonly wait?: number | undefined;
}

/** What the caller has to read back with. */
export interface Own {
  readonly readback?: OwnReadback;
  readonly within?: number;
  readonly server?: ToolServer | undefined;
}

const DEFAULT_WAIT = 5 * SECOND;

/** Losing the end of an operation would be worse than losing a result that cannot be kept. */
export function keepable(result: unknown): Json {
  const kept = asJson(result);
  return kept === undefined ? "[not kept: it is not JSON, or is too large]" : kept;
}

/** An error from another realm is no `Error` here, and some libraries throw plain data. */
export function errorOf(error: unknown): Json {
  const { message = error } = Object(error);
  return keepable(typeof message === "string" ? message.toWellFormed() : error);
}

function evidenceOf(
  { result, error }: FinishOptions,
  { root, attached }: Project,
): Json | undefined {
  if (result === undefined && error === undefined && root === attached) return undefined;
  return {
    ...(root !== attached && { worktree: root }),
    ...(result !== undefined && { result: keepable(result) }),
    ...(error !== undefined && { error: errorOf(error) }),
  };
}

export const readReport = (
  options: FinishOptions | undefined,
  within: number | undefined,
): Decided<Report> =>
  pipe(
    E.Do,
    E.bind("status", () => readInput("status", Status, options?.status)),
    E.bind("noEffect", () => readOptional("noEffect", Flag, options?.noEffect)),
    E.tap(() => readOptional("wait", Wait, options?.wait)),
    E.let("within", () => within),
    E.tap(checkNoEffect),
  );

function record(project: Project, position: number, report: Report, evidence: Json | undefined) {
  const withEvidence = (withheld?: Withheld) =>
    recordStep(project, position, (present, located) =>
      pipe(
        decideFinish(present, located, report),
        E.map((step) => ({
          ...step,
          actor: agentActor(step.state.agent),
          // With the payload erased, a secret in the result could no longer be recognised.
          payload:
            withheld?.isErased === false ? withoutSecrets(evidence, withheld, present) : undefined,
        })),
      ),
    );
  if (evidence === undefined) return withEvidence();
  return TE.flatMap(
    attempt(() => withheldBy(project.log, position)),
    withEvidence,
  );
}

function isReadable({ state, authority, now }: Stepped, own: Own | undefined): boolean {
  const hasReadback = own?.readback !== undefined || readbackWindow(authority, state) !== undefined;
  return hasReadback && (state.readbackBy !== undefined || isInDoubt(state, now));
}

function afterResolution(stepped: Stepped, { status }: FinishOptions): Finished {
  const resolved = stepped.state.status;
  if (resolved === status) return finished(stepped);
  const problem = `A person has resolved it as ${resolved}, which stands. This report of ${status} is recorded too: tell your owner.`;
  return { ...finished(stepped), problem };
}

/** Records how the operation ended, then reads it back at once. */
export function finish(
  project: Project,
  id: unknown,
  options: FinishOptions,
  own?: Own,
): Result<Finished> {
  const evidence = options && evidenceOf(options, project);
  return pipe(
    E.Do,
    E.bind("position", () => readOperationId(id)),
    E.bind("report", () => readReport(options, own?.within)),
    TE.fromEither,
    TE.flatMap(({ position, report }) => record(project, position, report, evidence)),
    TE.flatMap((stepped) => {
      if (stepped.state.resolved) return TE.right(afterResolution(stepped, options));
      if (!isReadable(stepped, own)) return TE.right(finished(stepped));
      const { suspended, files } = stepped;
      const wait = options.wait ?? Math.max(DEFAULT_WAIT, own?.within ?? 0);
      return pipe(
        readBack(project, stepped.state, { wait, own: own?.readback, server: own?.server }),
        TE.map((read) => ({ ...(suspended && { suspended, files }), ...read })),
      );
    }),
  );
}

/** Gives a running operation a whole lease again. */
export const renew = (project: Project, id: unknown): Result<Finished> =>
  pipe(
    TE.fromEither(readOperationId(id)),
    TE.flatMap((position) =>
      recordStep(project, position, (present, located) =>
        pipe(
          decideRenew(present, located),
          E.map((step) => ({ ...step, actor: agentActor(step.state.agent) })),
        ),
      ),
    ),
    TE.map(finished),
  );
