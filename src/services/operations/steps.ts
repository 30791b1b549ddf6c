/** What finishing, reading back and resolving an operation share. */
import { existsSync } from "node:fs";
import * as E from "fp-ts/lib/Either.js";
import { pipe } from "fp-ts/lib/function.js";
import * as TE from "fp-ts/lib/TaskEither.js";
import type { OperationState } from "../../domain/events.js";
import type { CallPayload } from "../../domain/gate/disclosure.js";
import { redacted } from "../../domain/gate/secrets.js";
import type { Json } from "../../domain/json.js";
import type { Decided } from "../../domain/refusal.js";
import { locate, type Recalled, type Step } from "../../domain/state/execution.js";
import type { Present } from "../../ledger/batch.js";
import type { Log } from "../../ledger/log.js";
import type { FileReport } from "../files/instruction-files.js";
import { syncAfterChange } from "../files/sync-after-change.js";
import { recall } from "../history/story.js";
import type { Project } from "../project/project.js";
import { commit, type Result } from "../result.js";

/** What an operation's first record kept outside the chain. */
export interface Withheld {
  readonly payload: CallPayload | undefined;
  readonly isErased: boolean;
}

export async function withheldBy(log: Log, position: number): Promise<Withheld> {
  const entry = await log.entry(position);
  const payload = entry && (await log.payload<CallPayload>(entry));
  return { payload, isErased: entry?.payload !== undefined && payload === undefined };
}

/** The payload of `operation_finished`. */
export interface Evidence {
  readonly result?: Json;
  readonly error?: Json;
  readonly worktree?: string;
  /** The result came with a token. */
  readonly hearsay?: true;
}

/** What `finish` was told, and in which checkout: a later reading may be run from another. */
export async function reportOf({ log, root, attached }: Project, { finishedIn }: OperationState) {
  const entry = finishedIn === undefined ? undefined : await log.entry(finishedIn);
  const { result, worktree, hearsay } = (entry && (await log.payload<Evidence>(entry))) ?? {};
  const checkout = worktree !== undefined && existsSync(worktree) ? worktree : attached;
  return { root: entry ? checkout : root, result, isHearsay: hearsay === true };
}

export const secretNamesIn = ({ payload }: Withheld): string[] =>
  payload?.effects?.flatMap((effect) => effect?.secrets ?? []) ?? [];

/** Masks the operation's secrets in something that is about to be written down. */
export function withoutSecrets<A>(
  value: A,
  withheld: Withheld,
  { digest }: Pick<Present, "digest">,
): A {
  const names = secretNamesIn(withheld);
  if (names.length === 0) return value;
  return redacted(value as Json, { names, traces: withheld.payload?.traces ?? [], digest }) as A;
}

export interface Stepped extends Pick<Present, "authority" | "now"> {
  readonly state: OperationState;
  /** Mandates that this step suspended, and the files that were rewritten to say so. */
  readonly suspended?: readonly string[];
  readonly files?: readonly FileReport[];
}

type Decide = (
  present: Present,
  located: Step,
) => Decided<Step & { actor: string; payload?: unknown }>;

/** Tries the operation in memory and, only if it has closed, again as the log recalls it. */
export const whetherOpenOrNot = <A>(
  log: Log,
  position: number,
  attempt: (recalled?: Recalled) => Result<A>,
): Result<A> =>
  pipe(
    attempt(),
    TE.orElse((refusal) =>
      refusal.code === "not_found" ? TE.flatMap(recall(log, position), attempt) : TE.left(refusal),
    ),
  );

/** Records one step of an operation, bringing it back from the log if it has closed. */
export function recordStep(project: Project, position: number, decide: Decide): Result<Stepped> {
  const { log } = project;
  const attempt = (recalled?: Recalled) =>
    commit(log, (present) =>
      pipe(
        locate(present, position, recalled),
        E.flatMap((located) => decide(present, located)),
        E.map((step) => ({
          result: { step, authority: present.authority, now: present.now },
          record: step,
        })),
      ),
    );
  return pipe(
    whetherOpenOrNot(log, position, attempt),
    TE.flatMapTask(({ step: { state, events }, ...head }) => async () => {
      const suspended = events.flatMap((event) =>
        event.type === "mandate_suspended" ? event.mandate : [],
      );
      return suspended.length === 0
        ? { ...head, state }
        : { ...head, state, suspended, files: await syncAfterChange(project) };
    }),
  );
}
