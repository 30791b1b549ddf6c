/** Decides the whole history again: against the authority of each moment, or against a policy file. */

import { pipe } from "fp-ts/lib/function.js";
import * as TE from "fp-ts/lib/TaskEither.js";
import type { Entry } from "../../domain/entry.js";
import type { Policy } from "../../domain/policy/policy.js";
import type { Decided, Refusal } from "../../domain/refusal.js";
import type { Activity } from "../../domain/state/activity.js";
import { Fold } from "../../ledger/fold.js";
import type { Log } from "../../ledger/log.js";
import type { StoredRecord } from "../../ledger/record.js";
import { isCall } from "../../projections/audit/topics.js";
import { type Audit, Auditor } from "../../projections/replay/replay.js";
import { Trial, type TrialResult } from "../../projections/replay/trial.js";
import type { OnProgress } from "../history/history.js";
import { pagesBetween } from "../history/links.js";
import { attempt, type Result } from "../result.js";
import { withScratch } from "./replay-scratch.js";

export interface ReplayOptions {
  readonly onProgress?: OnProgress | undefined;
}

export type Replayed = Audit & { readonly records: number };
export type PolicyReplayed = TrialResult & { readonly records: number };

/** Shows each record to an auditor while the state is still the one that it was decided against. */
class AuditedFold extends Fold {
  /** The fold would take anything thrown inside it for damage to the record. */
  private failure: unknown;

  constructor(
    activity: Activity,
    private readonly auditor: Auditor,
  ) {
    super(undefined, undefined, activity);
  }

  override read(text: string): Entry {
    const entry = super.read(text);
    if (this.failure !== undefined) throw this.failure;
    return entry;
  }

  override accept(record: StoredRecord, text: string): Decided<Entry> {
    const { position, time: now, events, payload } = record;
    try {
      if (events.some(isCall)) {
        const { authority, activity, head } = this;
        const moment = { authority, activity, now, position, head: head.hash };
        this.auditor.read(moment, events, payload !== undefined);
      }
    } catch (error) {
      this.failure = error;
    }
    return super.accept(record, text);
  }
}

/** Reads to the head as it is now, and gives the number of records. */
const readAll = (
  log: Log,
  fold: Fold,
  { onProgress }: ReplayOptions,
  readPage: (texts: readonly string[]) => void,
): Promise<number> =>
  log.watch(async () => {
    for await (const { texts } of pagesBetween(log, 0, Infinity, onProgress)) readPage(texts);
    return fold.head.position + 1;
  });

/** Damage has a position. Nothing that follows it can be relied on, so there is no partial result. */
const referringDamage = (refusal: Refusal): Refusal =>
  refusal.code === "ledger_fault" && refusal.details !== undefined
    ? {
        code: refusal.code,
        details: refusal.details,
        message: `${refusal.message} That is damage, not a finding, so the replay has stopped. Run grantbook verify.`,
      }
    : refusal;

export const replay = (log: Log, options: ReplayOptions = {}): Result<Replayed> =>
  pipe(
    attempt(() =>
      withScratch(async (scratch) => {
        const auditor = new Auditor();
        const fold = new AuditedFold(scratch.activity, auditor);
        const records = await readAll(log, fold, options, (texts) => {
          for (const text of texts) fold.read(text);
          scratch.relieve();
        });
        return { records, ...auditor.result() };
      }),
    ),
    TE.mapLeft(referringDamage),
  );

const tryPolicy = (log: Log, policy: Policy, options: ReplayOptions) =>
  withScratch(async (scratch) => {
    const trial = new Trial({ policy, activity: scratch.activity, scratch, from: 0, since: 0 });
    const fold = new Fold();
    const records = await readAll(log, fold, options, (texts) => {
      // No decision shares its record with a change of Authority.
      for (const text of texts) trial.read(fold.read(text), () => fold.authority);
      fold.activity.unarchived.clear();
      scratch.relieve();
    });
    return { records, ...trial.result() };
  });

export const replayUnder = (
  log: Log,
  policy: Policy,
  options: ReplayOptions = {},
): Result<PolicyReplayed> =>
  TE.mapLeft(referringDamage)(attempt(() => tryPolicy(log, policy, options)));

export const replayPolicy = (
  log: Log,
  file: string,
  options: ReplayOptions = {},
): Result<PolicyReplayed> =>
  pipe(
    attempt(() => import("../policy/policy-file.js")),
    TE.flatMapEither(({ readPolicyFile }) => readPolicyFile(file)),
    TE.flatMap(({ policy }) => replayUnder(log, policy, options)),
  );
