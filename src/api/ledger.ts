import * as E from "fp-ts/lib/Either.js";
import { type Call, type Operation, readCall } from "../domain/call.js";
import { orThrow } from "../domain/refusal.js";
import type { Decision } from "../domain/verdict.js";
import type { Checkpoint } from "../ledger/checkpoint.js";
import type { ExportLine } from "../ledger/export-line.js";
import type { LogEntry } from "../projections/audit.js";
import { type KeyRow, keysOf } from "../projections/keys.js";
import { type OperationSummary, summarize } from "../projections/operations.js";
import type { RequestView } from "../projections/requests.js";
import type { Story } from "../projections/story.js";
import type { Plan, PlanOptions } from "../services/apply.js";
import { findRequest, openRequests, type RequestFilter } from "../services/approvals.js";
import { followLog, type LogFilter, type LogPage, readLog } from "../services/audit-log.js";
import type { BackedUp } from "../services/backup.js";
import { type Erased, erase } from "../services/erasure.js";
import { type FinishOptions, finish, renew } from "../services/finish.js";
import { check } from "../services/gate.js";
import type { Point } from "../services/history.js";
import type { FileReport } from "../services/instruction-files.js";
import { type Passphrase, unlock } from "../services/keyring.js";
import { identityAt, type PastIdentity } from "../services/past-identity.js";
import { type Enrolled, enrol } from "../services/people.js";
import type { Project } from "../services/project.js";
import { type Finished, readBackDue } from "../services/readback.js";
import type { PolicyReplayed, Replayed } from "../services/replay.js";
import type { Report, ReportOptions } from "../services/report.js";
import { query, unwrap } from "../services/result.js";
import type { Review, ReviewOptions } from "../services/review.js";
import { type Ran, type RunOptions, run } from "../services/run.js";
import { keyFor } from "../services/signing.js";
import { standpointAt } from "../services/standpoint.js";
import { readOperationId, recall } from "../services/story.js";
import { authorizeIn, UPKEEP_INTERVAL, upkeep } from "../services/upkeep.js";
import type { Verification, VerifyOptions } from "../services/verify.js";
import { why } from "../services/why.js";
import { Signatory } from "./signatory.js";
import { View } from "./view.js";

/** An open ledger. Refusals reject with a `GrantbookError`; a denied operation is a decision. */
export class Ledger {
  readonly #project: Project;
  #upkeep: Promise<unknown> | undefined;
  #nextUpkeep = 0;

  constructor(project: Project) {
    this.#project = project;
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
    return this.#thenUpkeep(run(this.#project, orThrow(readCall(operation)), options));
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

  /** Runs the readbacks that are still due. */
  readback(options: { readonly wait?: number } = {}): Promise<Finished[]> {
    return unwrap(readBackDue(this.#project, options));
  }

  /** Erases the payloads that are past their retention. */
  erase(): Promise<Erased> {
    return unwrap(erase(this.#project.log));
  }

  async plan(options: PlanOptions = {}): Promise<Plan> {
    const { plan } = await import("../services/apply.js");
    return unwrap(plan(this.#project, options));
  }

  /** Writes the instruction files, or with `check` only reports on them. */
  async sync(options: { readonly check?: boolean } = {}): Promise<FileReport[]> {
    const { checkFiles, sync } = await import("../services/sync.js");
    return unwrap((options.check ? checkFiles : sync)(this.#project));
  }

  /** Outcomes per agent, mandate and period, with those that need a person first. */
  async report(options?: ReportOptions): Promise<Report> {
    const { report } = await import("../services/report.js");
    return unwrap(report(this.#project.log, options));
  }

  /** Decides every recorded operation again, against the authority of its moment. */
  async replay(): Promise<Replayed> {
    const { replay } = await import("../services/replay.js");
    return unwrap(replay(this.#project.log));
  }

  /** Which past decisions would have gone otherwise under this policy file. */
  async replayPolicy(file: string): Promise<PolicyReplayed> {
    const { replayPolicy } = await import("../services/replay.js");
    return unwrap(replayPolicy(this.#project.log, file));
  }

  async review(options?: ReviewOptions): Promise<Review> {
    const { review } = await import("../services/review.js");
    return unwrap(review(this.#project.log, options));
  }

  /** A fault is part of the answer: see `ok`. */
  async verify(options?: VerifyOptions): Promise<Verification> {
    const { verify } = await import("../services/verify.js");
    return unwrap(verify(this.#project.log, options));
  }

  async checkpoint(): Promise<Checkpoint> {
    const { checkpoint } = await import("../services/checkpoint.js");
    return unwrap(checkpoint(this.#project.log));
  }

  /** The lines of `grantbook export`. */
  async *export(): AsyncGenerator<ExportLine> {
    const { exportLines } = await import("../services/export.js");
    for await (const lines of exportLines(this.#project.log)) yield* lines;
  }

  /** Copies the ledger to a file or another store, or brings that copy up to date. */
  async backup(destination: string): Promise<BackedUp> {
    const { backup } = await import("../services/backup.js");
    return unwrap(backup(this.#project, destination));
  }

  keys(): Promise<KeyRow[]> {
    return unwrap(query(this.#project.log, ({ authority }) => E.right(keysOf(authority))));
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
