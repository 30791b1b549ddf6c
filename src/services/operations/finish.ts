/** Reporting on an operation that was allowed. */
import * as E from "fp-ts/lib/Either.js";
import { pipe } from "fp-ts/lib/function.js";
import * as TE from "fp-ts/lib/TaskEither.js";
import type { OperationState } from "../../domain/events.js";
import { readInput, readOptional } from "../../domain/input.js";
import { asJson, type Json } from "../../domain/json.js";
import { Flag, SECOND } from "../../domain/policy/values.js";
import type { Decided } from "../../domain/refusal.js";
import type { Moment } from "../../domain/state/activity.js";
import {
  checkNoEffect,
  decideFinish,
  decideRenew,
  isInDoubt,
  type Report,
  readbackWindow,
  type Step,
  withConsequences,
} from "../../domain/state/execution.js";
import { Status } from "../../domain/verdict.js";
import type { Present } from "../../ledger/batch.js";
import { agentActor } from "../../ledger/record.js";
import { readOperationId } from "../history/story.js";
import type { Project } from "../project/project.js";
import { attempt, type Result } from "../result.js";
import { Wait } from "./milliseconds.js";
import type { ToolServer } from "./probes.js";
import {
  type Finished,
  finished,
  type OwnReadback,
  readBack,
  withoutFindings,
} from "./readback.js";
import {
  type Evidence,
  recordStep,
  reportOf,
  type Stepped,
  type Withheld,
  withheldBy,
  withoutSecrets,
} from "./steps.js";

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
  /** The caller holds only a token: its result is its word, and what is read is not for it. */
  readonly byToken?: boolean;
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
  isHearsay: boolean | undefined,
): Evidence | undefined {
  if (result === undefined && error === undefined && root === attached) return undefined;
  return {
    ...(root !== attached && { worktree: root }),
    ...(result !== undefined && { result: keepable(result), ...(isHearsay && { hearsay: true }) }),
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

function masked(evidence: Evidence, withheld: Withheld, present: Present) {
  // With the payload erased, a secret in the result could no longer be recognised.
  if (withheld.isErased) return undefined;
  const mask = (value?: Json) => value && withoutSecrets(value, withheld, present);
  return { ...evidence, result: mask(evidence.result), error: mask(evidence.error) };
}

/** A result that was left out can follow, once. It cannot take back a reading that was made. */
function supplement(present: Moment, located: Step): Step | undefined {
  const { position, status, noEffect, outcome, resolved } = located.state;
  const window = readbackWindow(present.authority, located.state);
  const isSettled = outcome === "verified" || outcome === "mismatched" || resolved || noEffect;
  if (status === undefined || window === undefined || isSettled) return undefined;
  const readbackBy = status === "succeeded" ? present.now + window : undefined;
  const event = { type: "operation_finished", operation: position, status, readbackBy } as const;
  return withConsequences(present, located, event, event);
}

function record(project: Project, position: number, report: Report, evidence?: Evidence) {
  let isRepeat = false;
  const attemptWith = (withheld?: Withheld, lacking?: OperationState) =>
    recordStep(project, position, (present, located) =>
      E.map((decided: Step) => {
        isRepeat = decided.events.length === 0;
        const isLacking = isRepeat && lacking && lacking.finishedIn === located.state.finishedIn;
        const step = (isLacking && supplement(present, located)) || decided;
        const payload = evidence && withheld && masked(evidence, withheld, present);
        return { ...step, actor: agentActor(step.state.agent), payload };
      })(decideFinish(present, located, report)),
    );
  if (evidence === undefined) return attemptWith();
  const withResult = (withheld: Withheld, first: Stepped) =>
    isRepeat && evidence.result !== undefined && !withheld.isErased
      ? TE.flatMap(
          attempt(() => reportOf(project, first.state)),
          ({ result }) =>
            result === undefined ? attemptWith(withheld, first.state) : TE.right(first),
        )
      : TE.right(first);
  return TE.flatMap(
    attempt(() => withheldBy(project.log, position)),
    (withheld) => TE.flatMap(attemptWith(withheld), (first) => withResult(withheld, first)),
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
  const evidence = options && evidenceOf(options, project, own?.byToken);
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
        TE.map((read) => (own?.byToken ? withoutFindings(read) : read)),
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
