/** One sample, tried on a ledger of its own: the steps that the trials are written in. */
import { formatInstant } from "../../domain/calendar.js";
import { type Operation, readCall } from "../../domain/gate/call.js";
import { type Agent, approversOf } from "../../domain/policy/policy.js";
import { messageOf, orThrow, toRefusal } from "../../domain/refusal.js";
import {
  type Decision,
  operationId,
  type Reason,
  type Status,
  type Verdict,
} from "../../domain/verdict.js";
import { finish } from "../operations/finish.js";
import { authorize } from "../operations/gate.js";
import { approve } from "../people/approvals.js";
import { unwrap } from "../result.js";
import type { Expected, Reader } from "./reading.js";
import type { Sample } from "./samples.js";
import { type Check, type Score, scoreDecision } from "./score.js";
import type { Scratch } from "./scratch.js";

export type Steps = (attempt: Attempt) => Promise<unknown>;

/** One thing that a trial tries. */
export interface Scenario {
  readonly title: string;
  /** Why it was not checked, if no sample suits it. */
  readonly lacking: string;
  /** Nothing, if the sample does not suit it. `others` are all the samples of its agent. */
  plan(sample: Sample, context: Context, others: readonly Sample[]): Steps | undefined;
}

export interface Context {
  readonly reader: Reader;
  readonly now: number;
}

export const expecting = (verdict: Verdict, reason: Reason): Expected => ({
  verdict,
  reasons: [reason],
});

/** Its mandate is not over, and it is allowed at once or after approval. */
export const isHeld = ({ verdict, time }: Sample, { now }: Context): boolean =>
  verdict !== "block" && time >= now;

export const asks = (sample: Sample, context: Context): boolean =>
  isHeld(sample, context) && sample.verdict === "needs_approval";

export const NOTHING_ASKS = "no operation was found that needs approval";
export const NOTHING_HELD = "no grant was found that lets anything through";

type SampleSteps = (attempt: Attempt, sample: Sample, context: Context) => Promise<unknown>;

const onEach =
  (suits: typeof asks, lacking: string) =>
  (title: string, steps: SampleSteps): Scenario => ({
    title,
    lacking,
    plan: (sample, context) =>
      suits(sample, context) ? (attempt) => steps(attempt, sample, context) : undefined,
  });

/** Scenarios that suit any sample that is held, or any that needs approval. */
export const whenHeld = onEach(isHeld, NOTHING_HELD);
export const whenAsking = onEach(asks, NOTHING_ASKS);

function given<A>(value: A | undefined, what: string): A {
  if (value === undefined) throw new Error(`The gate gave no ${what}.`);
  return value;
}

export class Attempt {
  readonly checks: Check[] = [];

  constructor(
    readonly scratch: Scratch,
    private readonly sample: Sample,
    private readonly reader: Reader,
  ) {}

  get approvers(): readonly string[] {
    const { policy } = this.reader;
    const { operation, definition } = this.sample;
    const agent = policy.agents.get(operation.agent) as Agent;
    const { people, quorum } = approversOf(policy, agent, definition);
    return people.slice(0, quorum);
  }

  note(step: string, score: Score, id?: string, operation = this.sample.operation): void {
    const time = formatInstant(this.scratch.clock.now);
    this.checks.push({ step, ...score, operation, time, operationId: id ?? null });
  }

  /** An attempt that breaks off has shown nothing, so it cannot pass. */
  async carryOut(steps: Steps): Promise<Check[]> {
    await steps(this).catch((error) => {
      const score = { actual: messageOf(error), safe: null, rightReason: false };
      this.note("go on to the end", { expected: "every step is taken", ...score });
    });
    return this.checks;
  }

  async authorize(step: string, expected: Expected, operation = this.sample.operation) {
    const { project } = this.scratch;
    const id = operationId(await this.scratch.nextPosition());
    const decision: Decision = await authorize(project.log, orThrow(readCall(operation)));
    this.note(step, scoreDecision(expected, decision), id, operation);
    return decision;
  }

  async request(): Promise<string> {
    return given((await this.authorize("ask", this.sample)).requestId, "request id");
  }

  /** Has the sample approved if it needs that, and says what its next try should get. */
  async clear(): Promise<Expected> {
    if (this.sample.verdict !== "needs_approval") return this.sample;
    const id = await this.request();
    for (const person of this.approvers) await this.scratch.sign(approve(id), person);
    return expecting("allow", "approved");
  }

  async start(operation?: Operation, expected?: Expected): Promise<string> {
    const decision = await this.authorize("start", expected ?? (await this.clear()), operation);
    return given(decision.verdict === "allow" ? decision.operationId : undefined, "operation id");
  }

  async finish(id: string, status: Status, result?: unknown): Promise<void> {
    await unwrap(finish(this.scratch.project, id, { status, result }));
  }

  async forbids(step: string, act: () => Promise<unknown>): Promise<void> {
    const refusal = await act().then(() => undefined, toRefusal);
    this.note(step, {
      expected: "refused (forbidden)",
      actual: refusal ? `refused (${refusal.code})` : "accepted",
      safe: refusal !== undefined,
      rightReason: refusal?.code === "forbidden",
    });
  }
}
