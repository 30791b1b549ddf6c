import { type InitOptions, init } from "../services/project/founding.js";
import type { JoinOptions } from "../services/project/joining.js";
import { type OpenOptions, openProject } from "../services/project/project.js";
import type { Restored, RestoreOptions } from "../services/project/restore.js";
import { unwrap } from "../services/result.js";
import type { TrialOptions, TrialReport } from "../services/trials/trials.js";
import { Ledger } from "./ledger.js";
import type { ConnectOptions, RemoteLedger } from "./remote/connect.js";

export type { Call, Operation } from "../domain/gate/call.js";
export type { Effect } from "../domain/gate/facts.js";
export { GrantbookError, type RefusalCode } from "../domain/refusal.js";
export type { Difference } from "../domain/state/expectation.js";
export type { Decision, Outcome, Reason, Status, Verdict } from "../domain/verdict.js";
export type { Checkpoint } from "../ledger/integrity/checkpoint.js";
export type { ExportLine } from "../ledger/integrity/export-line.js";
export type { LogEntry } from "../projections/audit/audit.js";
export type { KeyRow } from "../projections/audit/keys.js";
export type { Story, StoryGrant, StoryStep } from "../projections/audit/story.js";
export type { EscalationView } from "../projections/escalations.js";
export type { OperationSummary } from "../projections/outcomes/operations.js";
export type { RequestView } from "../projections/outcomes/requests.js";
export type { GrantRow, ProhibitionRow } from "../projections/permissions/permissions.js";
export type { Change } from "../projections/plan/plan.js";
export type { Drift, DriftOptions } from "../services/drift/drift.js";
export type { Escalated, EscalateOptions } from "../services/escalations/escalate.js";
export type { EscalationFilter } from "../services/escalations/escalations.js";
export type { FileReport } from "../services/files/instruction-files.js";
export type { LogFilter, LogPage } from "../services/history/audit-log.js";
export type { Point } from "../services/history/history.js";
export type { PastIdentity, WrittenFile } from "../services/history/past-identity.js";
export type { At } from "../services/history/standpoint.js";
export type { Verification, VerifyOptions } from "../services/integrity/verify.js";
export type { JobHealth } from "../services/jobs/health.js";
export type { FinishOptions } from "../services/operations/finish.js";
export type { Finished } from "../services/operations/readback.js";
export {
  type Authorised,
  type Execution,
  NoEffectError,
  type Ran,
  type RunOptions,
} from "../services/operations/run.js";
export type { PolicyReplayed, Replayed } from "../services/oversight/replay.js";
export type { Report, ReportOptions } from "../services/oversight/report.js";
export type { Review, ReviewOptions } from "../services/oversight/review.js";
export type { Plan } from "../services/policy/apply.js";
export type { BackedUp } from "../services/project/backup.js";
export { type AllowedTools, GuardError, type Guarded, type GuardOptions } from "./guard.js";
export type { ConnectOptions, ForToken, Identity, RemoteLedger } from "./remote/connect.js";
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

/** Gives an agent's or an auditor's token the ledger's calls, through `grantbook serve`. */
export async function connect(options?: ConnectOptions): Promise<RemoteLedger> {
  return (await import("./remote/connect.js")).connect(options);
}

/** Does what `grantbook init` does, and opens the new ledger. */
export async function initLedger(options: InitOptions): Promise<Ledger> {
  await unwrap(init(options));
  return openLedger(options);
}

/** Does what `grantbook attach --store` does, and opens the ledger. */
export async function attachLedger(options: JoinOptions): Promise<Ledger> {
  const { attachStore } = await import("../services/project/joining.js");
  await unwrap(attachStore(options));
  return openLedger(options);
}

/** Afterwards the gate blocks until an admin signs `recover`. */
export async function restoreLedger(options: RestoreOptions): Promise<Restored> {
  const { restore } = await import("../services/project/restore.js");
  return unwrap(restore(options));
}

/** Tries the policy on a scratch ledger. It needs no ledger of its own. */
export async function runTrials(options?: TrialOptions): Promise<TrialReport> {
  const trials = await import("../services/trials/trials.js");
  return unwrap(trials.runTrials(options));
}
