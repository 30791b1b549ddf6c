/**
 * The server's second thread, with a ledger handle of its own. It runs the jobs and the slow
 * routes, which would otherwise keep the gate's callers waiting for seconds.
 */
import { once } from "node:events";
import { type MessagePort, parentPort, Worker, workerData } from "node:worker_threads";
import { SECOND } from "../../domain/policy/values.js";
import { GrantbookError, messageOf, type Refusal } from "../../domain/refusal.js";
import { startJobs } from "../../services/jobs/scheduler.js";
import { type Location, openLog, type Project } from "../../services/project/project.js";
import { busy } from "./problem.js";
import type { Exchange, Route } from "./route.js";
import { ROUTES } from "./routes/all.js";

type Report = (fields: Record<string, unknown>) => void;

interface Setting extends Location {
  readonly ledger: string;
  readonly folder: string;
  /** The console's address. */
  readonly url: string;
}

type Question = { readonly number: number; readonly route: number } & Pick<
  Exchange,
  "caller" | "id" | "query" | "body"
>;

interface Answer {
  readonly number: number;
  readonly json?: string;
  readonly refusal?: Refusal;
  readonly failure?: string;
}

type Message = Answer | { readonly line: Record<string, unknown> };

const STOP = "stop";

export class Aside {
  private worker: Worker | undefined;
  private readonly waiting = new Map<number, (answer: Answer) => void>();
  private asked = 0;
  private isStopped = false;
  private readonly setting: Setting;

  constructor(
    { log, ...location }: Project,
    url: string,
    private readonly report: Report,
  ) {
    this.setting = { ...location, folder: log.folder, url };
    this.start();
  }

  /** The route's answer, as JSON text. */
  async answer(route: Route, { caller, id, query, body }: Exchange): Promise<string> {
    const { worker } = this;
    if (worker === undefined) throw busy(503, "The server's second thread is starting again.");
    const number = this.asked++;
    worker.postMessage({
      number,
      route: ROUTES.indexOf(route),
      caller,
      id,
      query,
      body,
    } satisfies Question);
    const { json, refusal, failure } = await new Promise<Answer>((hear) =>
      this.waiting.set(number, hear),
    );
    this.waiting.delete(number);
    if (refusal) throw new GrantbookError(refusal.code, refusal.message, refusal.details);
    if (json === undefined) throw new Error(failure);
    return json;
  }

  async stop(): Promise<void> {
    this.isStopped = true;
    this.worker?.postMessage(STOP);
    if (this.worker) await once(this.worker, "exit").catch(() => undefined);
  }

  /** Should it fail, the gate goes on, and another takes its place. */
  private start(): void {
    if (this.isStopped) return;
    this.worker = new Worker(import.meta.filename, { workerData: { aside: this.setting } })
      .on("message", (message: Message) =>
        "line" in message ? this.report(message.line) : this.waiting.get(message.number)?.(message),
      )
      .on("error", (error) =>
        this.report({ level: "error", event: "thread", cause: messageOf(error) }),
      )
      .on("exit", () => {
        this.worker = undefined;
        for (const [number, hear] of this.waiting)
          hear({ number, failure: "The second thread ended." });
        setTimeout(() => this.start(), 5 * SECOND).unref();
      });
  }
}

async function answerOf(
  project: Project,
  { number, route, ...exchange }: Question,
): Promise<Answer> {
  const { handle } = ROUTES[route] as Extract<Route, { handle: unknown }>;
  try {
    const output = await project.log.watch(() => handle({ ...exchange, project } as Exchange));
    return { number, json: JSON.stringify(output) };
  } catch (error) {
    if (!(error instanceof GrantbookError)) return { number, failure: messageOf(error) };
    return {
      number,
      refusal: { code: error.code, message: error.message, details: error.details },
    };
  }
}

async function work(port: MessagePort, { folder, url, ...location }: Setting): Promise<void> {
  const project = { ...location, log: await openLog(folder) };
  const jobs = startJobs(project, { url, report: (line) => port.postMessage({ line }) });
  port.on("message", async (message: Question | typeof STOP) => {
    if (message !== STOP) return port.postMessage(await answerOf(project, message));
    await jobs.stop();
    await project.log.close();
    process.exit();
  });
}

if (parentPort && workerData?.aside) void work(parentPort, workerData.aside);
