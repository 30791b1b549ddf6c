import type { Restored, RestoreOptions } from "../services/backup.js";
import { type InitOptions, init } from "../services/founding.js";
import type { JoinOptions } from "../services/joining.js";
import { type OpenOptions, openProject } from "../services/project.js";
import { unwrap } from "../services/result.js";
import type { TrialOptions, TrialReport } from "../services/trials/trials.js";
import { Ledger } from "./ledger.js";

export type { Call, Operation } from "../domain/call.js";
export type { Difference } from "../domain/expectation.js";
export type { Effect } from "../domain/facts.js";
export { GrantbookError, type RefusalCode } from "../domain/refusal.js";
export type { Decision, Outcome, Reason, Status, Verdict } from "../domain/verdict.js";
export type { Checkpoint } from "../ledger/checkpoint.js";
export type { ExportLine } from "../ledger/export-line.js";
export type { LogEntry } from "../projections/audit.js";
export type { KeyRow } from "../projections/keys.js";
export type { OperationSummary } from "../projections/operations.js";
export type { GrantRow, ProhibitionRow } from "../projections/permissions.js";
export type { Change } from "../projections/plan.js";
export type { RequestView } from "../projections/requests.js";
export type { Story, StoryGrant, StoryStep } from "../projections/story.js";
export type { Plan } from "../services/apply.js";
export type { LogFilter, LogPage } from "../services/audit-log.js";
export type { BackedUp } from "../services/backup.js";
export type { FinishOptions } from "../services/finish.js";
export type { Point } from "../services/history.js";
export type { FileReport } from "../services/instruction-files.js";
export type { PastIdentity, WrittenFile } from "../services/past-identity.js";
export type { Finished } from "../services/readback.js";
export type { PolicyReplayed, Replayed } from "../services/replay.js";
export type { Report, ReportOptions } from "../services/report.js";
export type { Review, ReviewOptions } from "../services/review.js";
export {
  type Authorised,
  type Execution,
  NoEffectError,
  type Ran,
  type RunOptions,
} from "../services/run.js";
export type { At } from "../services/standpoint.js";
export type { Verification, VerifyOptions } from "../services/verify.js";
export type { Signatory } from "./signatory.js";
export type { View } from "./view.js";
export type {
  InitOptions,
  JoinOptions,
  Ledger,
  OpenOptions,
  Restored,
  RestoreOptions,
  TrialOptions,
  TrialReport,
};

/** Opens the ledger of the project that `dir` lies in. */
export const openLedger = async (options: OpenOptions = {}): Promise<Ledger> =>
  new Ledger(await unwrap(openProject(options)));

/** Does what `grantbook init` does, and opens the new ledger. */
export async function initLedger(options: InitOptions): Promise<Ledger> {
  await unwrap(init(options));
  return openLedger(options);
}

/** Does what `grantbook attach --store` does, and opens the ledger. */
export async function attachLedger(options: JoinOptions): Promise<Ledger> {
  const { attachStore } = await import("../services/joining.js");
  await unwrap(attachStore(options));
  return openLedger(options);
}

/** Afterwards the gate blocks until an admin signs `recover`. */
export async function restoreLedger(options: RestoreOptions): Promise<Restored> {
  const { restore } = await import("../services/backup.js");
  return unwrap(restore(options));
}

/** Tries the policy on a scratch ledger. It needs no ledger of its own. */
export async function runTrials(options?: TrialOptions): Promise<TrialReport> {
  const trials = await import("../services/trials/trials.js");
  return unwrap(trials.runTrials(options));
}
