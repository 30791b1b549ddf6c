/** The library for a process that holds only a token. */

import { setTimeout as sleep } from "node:timers/promises";
import { isObject } from "../../domain/codec.js";
import { type Call, type Operation, readCall } from "../../domain/gate/call.js";
import type { Caller } from "../../domain/gate/gate.js";
import { readOptional } from "../../domain/input.js";
import { MINUTE, SECOND } from "../../domain/policy/values.js";
import { GrantbookError, orThrow } from "../../domain/refusal.js";
import type { Decision } from "../../domain/verdict.js";
import { keyedDigest } from "../../ledger/crypto.js";
import { elapsed } from "../../ledger/elapsed.js";
import type { Checkpoint } from "../../ledger/integrity/checkpoint.js";
import type { ExportLine } from "../../ledger/integrity/export-line.js";
import type { LogEntry } from "../../projections/audit/audit.js";
import type { KeyRow } from "../../projections/audit/keys.js";
import type { Story } from "../../projections/audit/story.js";
import type { EscalationView } from "../../projections/escalations.js";
import type { OperationSummary } from "../../projections/outcomes/operations.js";
import type { RequestView } from "../../projections/outcomes/requests.js";
import type { Drift } from "../../services/drift/drift.js";
import type { Escalated, EscalateOptions } from "../../services/escalations/escalate.js";
import type { EscalationFilter } from "../../services/escalations/escalations.js";
import type { FileReport } from "../../services/files/instruction-files.js";
import type { LogFilter, LogPage } from "../../services/history/audit-log.js";
import type { Point } from "../../services/history/history.js";
import type { PastIdentity } from "../../services/history/past-identity.js";
import { remoteFolder } from "../../services/hosts/kept-tokens.js";
import type { Verification } from "../../services/integrity/verify.js";
import type { JobHealth } from "../../services/jobs/health.js";
import type { FinishOptions } from "../../services/operations/finish.js";
import { Timeout } from "../../services/operations/milliseconds.js";
import type { Finished } from "../../services/operations/readback.js";
import { type Ran, type RunOptions, run } from "../../services/operations/run.js";
import type { Replayed } from "../../services/oversight/replay.js";
import type { Report, ReportOptions } from "../../services/oversight/report.js";
import type { Review } from "../../services/oversight/review.js";
import type { RequestFilter } from "../../services/people/approvals.js";
import { homeOf } from "../../services/project/home.js";
import { realFolder } from "../../services/project/project.js";
import {
  type AllowedTools,
  allowedTools,
  type Guarded,
  type GuardOptions,
  guard,
  type ToolSet,
} from "../guard.js";
import { checkFields } from "../guard-input.js";
import type { Ledger } from "../ledger.js";
import { View } from "../view.js";
import { requiredToken, serverOf, tokenIn } from "./address.js";
import { fetchStandpoint, PATIENT } from "./authority.js";
import { Client, type ClientOptions, isOutage } from "./client.js";
import { type Me, RemoteGateway } from "./gateway.js";
import type { Following } from "./history.js";

export interface ConnectOptions extends Pick<ClientOptions, "allowHttp" | "timeout"> {
  /** Default: `GRANTBOOK_SERVER`. */
  readonly url?: string | undefined;
  /** An agent's or an auditor's. Default: `GRANTBOOK_TOKEN`. */
  readonly token?: string | undefined;
  /** Where `sync` finds the agent's instruction files. Default: the working folder. */
  readonly dir?: string | undefined;
}

/** The token says who the agent is, so it can be left out. */
export type ForToken<A> = A extends unknown
  ? Omit<A, "agent"> & { readonly agent?: string | undefined }
  : never;

export interface Identity {
  readonly agent: string;
  /** Markdown, for the system prompt. */
  readonly text: string;
  /** As a decision's `identityVersion`. */
  readonly version: string;
}

/** Several times as long as a quiet stream of events goes without a sign of life. */
const LONGEST_SILENCE = MINUTE;

/** The calls of `Ledger` that a token can make. What its role cannot do rejects as `forbidden`. */
export class RemoteLedger {
  /** The token's agent. An auditor's has none. */
  readonly agent: string | undefined;
  readonly #gateway: RemoteGateway;
  readonly #client: Client;

  constructor(gateway: RemoteGateway, agent: string | undefined) {
    this.agent = agent;
    this.#gateway = gateway;
    this.#client = gateway.client;
  }

  /** An agent's view holds its own authority only. */
  async view({ at }: { readonly at?: Point | undefined } = {}): Promise<View> {
    const standpoint = await fetchStandpoint(this.#client, { at });
    const taken = elapsed();
    const now = () => standpoint.now() + Math.floor(elapsed() - taken);
    return new View(standpoint.at ? standpoint : { ...standpoint, now });
  }

  identity(agent = this.agent): Promise<Identity> {
    return this.#client.get(["agents", agent, "identity"]);
  }

  /** The identity now, and again whenever it changes, until the signal or `close`. */
  async *followIdentity({ signal }: Following = {}): AsyncGenerator<Identity> {
    const client = this.#client;
    const isOver = () => signal?.aborted === true || client.isClosed;
    let version: string | undefined;
    // It outlasts an outage, since a new stream begins with `ready`.
    while (!isOver()) {
      try {
        for await (const line of client.stream(
          "/events",
          {},
          { signal, timeout: LONGEST_SILENCE },
        )) {
          if (!/^event: (ready|identity)$/.test(line) || isOver()) continue;
          const identity = await this.identity();
          if (identity.version !== version) yield identity;
          version = identity.version;
        }
      } catch (error) {
        if (!isOutage(error)) throw error;
      }
      if (!isOver()) await sleep(SECOND);
    }
  }

  identityAt(agent: string, at: Point): Promise<PastIdentity> {
    return this.#client.get(["agents", agent, "identity", "written"], { at }, PATIENT);
  }

  async check(operation: ForToken<Operation | Call>): Promise<Decision> {
    return this.#gateway.check(this.#call(operation));
  }

  async authorize(
    operation: ForToken<Operation | Call>,
    options?: { readonly wait?: number },
  ): Promise<Decision> {
    return this.#gateway.authorize(this.#call(operation), options?.wait);
  }

  /** With `noEffect` it is a plain failure: only a person can give the budget back. */
  finish(operationId: string | undefined, options: FinishOptions): Promise<Finished> {
    return this.#gateway.finish(operationId, options);
  }

  renew(operationId: string | undefined): Promise<OperationSummary> {
    return this.#gateway.renew(operationId);
  }

  /** A `readback` that matches leaves it `claimed`. One that does not is recorded as `unknown`. */
  async run<R>(operation: ForToken<Operation | Call>, options: RunOptions<R>): Promise<Ran<R>> {
    return run(this.#gateway, this.#call(operation), options);
  }

  guard<T extends object>(tool: T, options: ForToken<GuardOptions<T>> = {}): Guarded<T> {
    return guard({ gateway: this.#gateway, after() {} }, tool, this.#own<GuardOptions<T>>(options));
  }

  async allowedTools<Tools extends ToolSet>(
    tools: Tools,
    caller: ForToken<Caller> = {},
  ): Promise<AllowedTools<Tools>> {
    return allowedTools({ gateway: this.#gateway, after() {} }, tools, this.#own<Caller>(caller));
  }

  operation(operationId: string | undefined): Promise<OperationSummary> {
    return this.#client.get(["operations", operationId]);
  }

  requests(filter: RequestFilter = {}): Promise<readonly RequestView[]> {
    return this.#client.all("/requests", filter);
  }

  request(requestId: string | undefined): Promise<RequestView> {
    return this.#gateway.request(String(requestId));
  }

  async escalate(options: ForToken<EscalateOptions>): Promise<Escalated> {
    return this.#gateway.escalate(this.#own<EscalateOptions>(options));
  }

  escalations(filter: EscalationFilter = {}): Promise<readonly EscalationView[]> {
    return this.#client.all("/escalations", filter);
  }

  escalation(escalationId: string): Promise<EscalationView> {
    return this.#gateway.escalation(escalationId);
  }

  answer(
    escalationId: string,
    options: { readonly agent?: string; readonly text: string },
  ): ReturnType<Ledger["answer"]> {
    return this.#client.post(["escalations", escalationId, "answer"], options);
  }

  /** Writes the agent's instruction files on this machine, or with `check` only reports on them. */
  async sync({ check }: { readonly check?: boolean } = {}): Promise<FileReport[]> {
    const { clientRoot, syncRemote } = await import("./files.js");
    return syncRemote(this.#client, { root: clientRoot({ dir: this.#gateway.root }), check });
  }

  /** Says that the work behind one of the agent's watches has just run. */
  heartbeat(watch: string, options: { readonly failed?: string } = {}): Promise<JobHealth> {
    return this.#client.post(["watches", watch, "heartbeat"], options);
  }

  jobs(): Promise<JobHealth[]> {
    return this.#client.all("/jobs");
  }

  why(id: string | number): Promise<Story> {
    return this.#client.get(["stories", id], {}, PATIENT);
  }

  log(filter: LogFilter = {}): Promise<LogPage> {
    return this.#client.get("/log", filter, PATIENT);
  }

  /** The filter's first page, then each new entry, until the signal or `close`. */
  async *follow(filter: LogFilter = {}, { signal }: Following = {}): AsyncGenerator<LogEntry> {
    const { followAt } = await import("./history.js");
    for await (const entries of followAt(this.#client, filter, { signal })) yield* entries;
  }

  report({ onProgress: _, ...options }: ReportOptions = {}): Promise<Report> {
    return this.#client.get("/report", options, PATIENT);
  }

  review(options?: { readonly agent?: string; readonly unused?: number }): Promise<Review> {
    return this.#client.get("/review", options, PATIENT);
  }

  /** Of the files in the server's project. */
  drift(options?: { readonly agent?: string }): Promise<Drift> {
    return this.#client.get("/drift", options, PATIENT);
  }

  replay(): Promise<Replayed> {
    return this.#client.get("/replay", {}, PATIENT);
  }

  /** The server's own word. To trust no server, verify an export. */
  verify(options?: { readonly root?: string }): Promise<Verification> {
    return this.#client.get("/verify", options, PATIENT);
  }

  checkpoint(): Promise<Checkpoint> {
    return this.#client.get("/checkpoint", {}, PATIENT);
  }

  async *export(): AsyncGenerator<ExportLine> {
    const { exportLinesAt } = await import("./history.js");
    for await (const lines of exportLinesAt(this.#client)) yield* lines;
  }

  keys(): Promise<KeyRow[]> {
    return this.#client.all("/keys");
  }

  close(): Promise<void> {
    return this.#gateway.close();
  }

  /** An auditor names the agent that it asks about. */
  #own<A>(given: ForToken<A>): A {
    if (!isObject(given) || this.agent === undefined) return given as A;
    const { agent = this.agent } = given;
    if (String(agent).normalize() === this.agent) return { ...given, agent } as A;
    throw new GrantbookError("forbidden", `This token acts only as ${this.agent}.`);
  }

  #call(operation: ForToken<Operation | Call>): Call {
    return orThrow(readCall(this.#own<Operation | Call>(operation)));
  }
}

/** It asks the server who the token is, so a wrong address or token rejects here, at the start. */
export async function connect(options: ConnectOptions = {}): Promise<RemoteLedger> {
  checkFields("What connect is given", options, ["url", "token", "dir", "allowHttp", "timeout"]);
  const { dir, allowHttp } = options;
  const timeout = orThrow(readOptional("timeout", Timeout, options.timeout));
  const url = serverOf({ server: options.url });
  if (url === undefined)
    throw new GrantbookError("bad_input", 'Give connect a "url", or set GRANTBOOK_SERVER.');
  const bearer =
    options.token === undefined ? requiredToken({}) : tokenIn(options.token, '"token"');
  const root = realFolder(dir);
  const client = new Client({ url, bearer, allowHttp, timeout });
  const { agent } = await client.get<Me>("/me").catch((error) => {
    client.close();
    throw error;
  });
  return new RemoteLedger(
    new RemoteGateway(client, { root, folder: remoteFolder(homeOf(), root) }, keyedDigest(bearer)),
    agent,
  );
}
