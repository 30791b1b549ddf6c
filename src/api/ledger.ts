import { type Call, type Operation, readCall } from "../domain/gate/call.js";
import type { Caller } from "../domain/gate/gate.js";
import { orThrow } from "../domain/refusal.js";
import type { Decision } from "../domain/verdict.js";
import type { Checkpoint } from "../ledger/integrity/checkpoint.js";
import type { ExportLine } from "../ledger/integrity/export-line.js";
import type { LogEntry } from "../projections/audit/audit.js";
import type { KeyRow } from "../projections/audit/keys.js";
import type { Story } from "../projections/audit/story.js";
import type { EscalationView } from "../projections/escalations.js";
import { type OperationSummary, summarize } from "../projections/outcomes/operations.js";
import type { RequestView } from "../projections/outcomes/requests.js";
import type { Drift, DriftOptions } from "../services/drift/drift.js";
import { answerAsAgent } from "../services/escalations/answers.js";
import {
  type Escalated,
  type EscalateOptions,
  escalate,
} from "../services/escalations/escalate.js";
import {
  type EscalationFilter,
  findEscalation,
  listEscalations,
} from "../services/escalations/escalations.js";
import type { FileReport } from "../services/files/instruction-files.js";
import { followLog, type LogFilter, type LogPage, readLog } from "../services/history/audit-log.js";
import type { Point } from "../services/history/history.js";
import { identityAt, type PastIdentity } from "../services/history/past-identity.js";
import { standpointAt } from "../services/history/standpoint.js";
import { readOperationId, recall } from "../services/history/story.js";
import { why } from "../services/history/why.js";
import type { Verification, VerifyOptions } from "../services/integrity/verify.js";
import type { JobHealth } from "../services/jobs/health.js";
import { type Erased, erase } from "../services/operations/erasure.js";
import { type FinishOptions, finish, renew } from "../services/operations/finish.js";
import { check } from "../services/operations/gate.js";
import { type Gateway, localGateway } from "../services/operations/gateway.js";
import { type Finished, readBackDue } from "../services/operations/readback.js";
import { type Ran, type RunOptions, run } from "../services/operations/run.js";
import { authorizeIn, UPKEEP_INTERVAL, upkeep } from "../services/operations/upkeep.js";
import type { PolicyReplayed, Replayed } from "../services/oversight/replay.js";
import type { Report, ReportOptions } from "../services/oversight/report.js";
import type { Review, ReviewOptions } from "../services/oversight/review.js";
import { findRequest, openRequests, type RequestFilter } from "../services/people/approvals.js";
import { type Passphrase, unlock } from "../services/people/keyring.js";
import { type Enrolled, enrol, listKeys } from "../services/people/people.js";
import { keyFor } from "../services/people/signing.js";
import type { Plan, PlanOptions } from "../services/policy/apply.js";
import type { BackedUp } from "../services/project/backup.js";
import type { Project } from "../services/project/project.js";
import { unwrap } from "../services/result.js";
import {
  type AllowedTools,
  allowedTools,
  type Guarded,
  type GuardOptions,
  guard,
  type ToolSet,
} from "./guard.js";
import { Signatory } from "./signatory.js";
import { View } from "./view.js";

/** An open ledger. Refusals reject with a `GrantbookError`; a denied operation is a decision. */
export class Ledger {
  readonly #project: Project;
  readonly #gateway: Gateway;
  #upkeep: Promise<unknown> | undefined;
  #nextUpkeep = 0;

  constructor(project: Project) {
    this.#project = project;
    this.#gateway = localGateway(project);
  }

  /** Authority at the head or, with `at`, at an instant, the end of a date or a position. */
  async view(options: { readonly at?: Point | undefined } = {}): Promise<View> {
    return new View(await unwrap(standpointAt(this.#project.log, options.at)));
  }

  /** The agent's identity as it had been written by then, and whether it lagged behind the table. */
  identityAt(agent: string, at: Point): Promise<PastIdentity> {
    return unwrap(identityAt(this.#project.log, agent, at));
  }

  /** A page of the log, oldest first. For the next, add its `next` to the filter. */
  log(filter: LogFilter = {}): Promise<LogPage> {
    return unwrap(readLog(this.#project.log, filter));
  }

  /** The filter's first page, then each new entry, until the signal or `close`. */
  async *follow(
    filter: LogFilter = {},
    { signal }: { readonly signal?: AbortSignal } = {},
  ): AsyncGenerator<LogEntry> {
    for await (const entries of followLog(this.#project.log, filter, { signal })) yield* entries;
  }

  /** The story of an operation, a request, or the refusal at a position. */
  why(id: string | number): Promise<Story> {
    return unwrap(why(this.#project.log, id));
  }

  /** What `authorize` would answer now. Nothing is recorded. */
  async check(operation: Operation | Call): Promise<Decision> {
    return check(this.#project.log, orThrow(readCall(operation)));
  }

  /** Records the decision. On `allow` the operation has started: do it, then call `finish`. */
  async authorize(
    operation: Operation | Call,
    options?: { readonly wait?: number },
  ): Promise<Decision> {
    const call = orThrow(readCall(operation));
    const decision = await authorizeIn(this.#project, call, options?.wait);
    if (decision.reason !== "ledger_fault") this.#startUpkeep();
    return decision;
  }

  finish(operationId: string | undefined, options: FinishOptions): Promise<Finished> {
    return this.#thenUpkeep(unwrap(finish(this.#project, operationId, options)));
  }

  /** Gives a running operation a whole lease again. */
  renew(operationId: string | undefined): Promise<OperationSummary> {
    return unwrap(renew(this.#project, operationId));
  }

  /** Authorizes, executes, finishes and reads back. Unless allowed, it only returns the decision. */
  async run<R>(operation: Operation | Call, options: RunOptions<R>): Promise<Ran<R>> {
    return this.#thenUpkeep(run(this.#gateway, orThrow(readCall(operation)), options));
  }

  /** A copy of a function, or of a framework's tool, whose every call goes through `run`. */
  guard<T extends object>(tool: T, options: GuardOptions<T>): Guarded<T> {
    return guard(this.#forGuards(), tool, options);
  }

  /** Those of a list or record of tools that the agent could use now, each of them guarded. */
  allowedTools<Tools extends ToolSet>(tools: Tools, caller: Caller): Promise<AllowedTools<Tools>> {
    return allowedTools(this.#forGuards(), tools, caller);
  }

  async operation(operationId: string | undefined): Promise<OperationSummary> {
    const { state, asOf } = await unwrap(
      recall(this.#project.log, orThrow(readOperationId(operationId))),
    );
    return summarize(state, asOf);
  }

  requests(filter: RequestFilter = {}): Promise<readonly RequestView[]> {
    return unwrap(openRequests(this.#project.log, filter));
  }

  /** A request in any state. It can be passed to `authorize` as it is, with any secrets added. */
  request(requestId: string | undefined): Promise<RequestView> {
    return unwrap(findRequest(this.#project.log, String(requestId)));
  }

  /** Puts an agent's question to whoever holds the decision. An answer grants nothing. */
  escalate(options: EscalateOptions): Promise<Escalated> {
    return unwrap(escalate(this.#project, options));
  }

  escalations(filter: EscalationFilter = {}): Promise<readonly EscalationView[]> {
    return unwrap(listEscalations(this.#project.log, filter));
  }

  /** Answers as the agent that an escalation went to. A person answers by `signAs`. */
  answer(escalationId: string, options: { readonly agent: string; readonly text: string }) {
    return unwrap(answerAsAgent(this.#project, escalationId, options));
  }

  /** An escalation in any state, with its answer. */
  escalation(escalationId: string): Promise<EscalationView> {
    return unwrap(findEscalation(this.#project.log, escalationId));
  }

  /** Runs the readbacks that are still due. */
  readback(options: { readonly wait?: number } = {}): Promise<Finished[]> {
    return unwrap(readBackDue(this.#project, options));
  }

  /** Erases the payloads that are past their retention. */
  erase(): Promise<Erased> {
    return unwrap(erase(this.#project.log));
  }

  /** Says that the work behind a watch has just run, or with `failed` what went wrong. */
  async heartbeat(
    watch: string,
    { failed }: { readonly failed?: string } = {},
  ): Promise<JobHealth> {
    const { heartbeat } = await import("../services/jobs/health.js");
    return unwrap(heartbeat(this.#project.log, watch, { failed }));
  }

  /** The health of each job, channel and watch, from its last real run. */
  async jobs(): Promise<JobHealth[]> {
    const { listJobs } = await import("../services/jobs/health.js");
    return unwrap(listJobs(this.#project.log));
  }

  async plan(options: PlanOptions = {}): Promise<Plan> {
    const { plan } = await import("../services/policy/apply.js");
    return unwrap(plan(this.#project, options));
  }

  /** Writes the instruction files, or with `check` only reports on them. */
  async sync(options: { readonly check?: boolean } = {}): Promise<FileReport[]> {
    const { checkFiles, sync } = await import("../services/files/sync.js");
    return unwrap((options.check ? checkFiles : sync)(this.#project));
  }

  /** Where hand-written instructions contradict the table. */
  async drift(options?: DriftOptions): Promise<Drift> {
    const { drift } = await import("../services/drift/drift.js");
    return unwrap(drift(this.#project, options));
  }

  /** Outcomes per agent, mandate and period, with those that need a person first. */
  async report(options?: ReportOptions): Promise<Report> {
    const { reportIn } = await import("../services/oversight/report.js");
    return unwrap(reportIn(this.#project, options));
  }

  /** Decides every recorded operation again, against the authority of its moment. */
  async replay(): Promise<Replayed> {
    const { replay } = await import("../services/oversight/replay.js");
    return unwrap(replay(this.#project.log));
  }

  /** Which past decisions would have gone otherwise under this policy file. */
  async replayPolicy(file: string): Promise<PolicyReplayed> {
    const { replayPolicy } = await import("../services/oversight/replay.js");
    return unwrap(replayPolicy(this.#project.log, file));
  }

  async review(options?: ReviewOptions): Promise<Review> {
    const { review } = await import("../services/oversight/review.js");
    return unwrap(review(this.#project.log, options));
  }

  /** A fault is part of the answer: see `ok`. */
  async verify(options?: VerifyOptions): Promise<Verification> {
    const { verify } = await import("../services/integrity/verify.js");
    return unwrap(verify(this.#project.log, options));
  }

  async checkpoint(): Promise<Checkpoint> {
    const { checkpoint } = await import("../services/integrity/checkpoint.js");
    return unwrap(checkpoint(this.#project.log));
  }

  /** The lines of `grantbook export`. */
  async *export(): AsyncGenerator<ExportLine> {
    const { exportLines } = await import("../services/integrity/export.js");
    for await (const lines of exportLines(this.#project.log)) yield* lines;
  }

  /** Copies the ledger to a file or another store, or brings that copy up to date. */
  async backup(destination: string): Promise<BackedUp> {
    const { backup } = await import("../services/project/backup.js");
    return unwrap(backup(this.#project, destination));
  }

  keys(): Promise<KeyRow[]> {
    return unwrap(listKeys(this.#project.log));
  }

  /** Makes this machine a key with an invitation's code. */
  enrol(code: string, options: { readonly passphrase?: Passphrase } = {}): Promise<Enrolled> {
    return unwrap(enrol(this.#project, code, options.passphrase));
  }

  /** Unlocks a key on this machine. The passphrase defaults to `GRANTBOOK_PASSPHRASE`. */
  async signAs(
    person?: string,
    options: { readonly passphrase?: string } = {},
  ): Promise<Signatory> {
    const file = await unwrap(keyFor(this.#project, person));
    const key = orThrow(unlock(file, options.passphrase));
    return new Signatory(this.#project, { person: file.person, key: file.key }, key);
  }

  async close(): Promise<void> {
    await this.#upkeep;
    await this.#project.log.close();
  }

  #forGuards() {
    return { gateway: this.#gateway, after: () => this.#startUpkeep() };
  }

  /** It runs behind the caller's back. What it cannot do now stays due for the next time. */
  #startUpkeep(): void {
    if (this.#upkeep !== undefined || performance.now() < this.#nextUpkeep) return;
    this.#nextUpkeep = performance.now() + UPKEEP_INTERVAL;
    this.#upkeep = upkeep(this.#project)().finally(() => {
      this.#upkeep = undefined;
    });
  }

  async #thenUpkeep<A>(work: Promise<A>): Promise<A> {
    const answer = await work;
    this.#startUpkeep();
    return answer;
  }
}
