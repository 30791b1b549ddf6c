import { type Call, type Operation, readCall } from "../domain/gate/call.js";
import { explain } from "../domain/gate/explain.js";
import { type Circumstances, type Judgement, judge } from "../domain/gate/gate.js";
import { type Table, tableOf } from "../domain/gate/table.js";
import { orThrow } from "../domain/refusal.js";
import { type Decision, type Reason, STRICTNESS, type Verdict } from "../domain/verdict.js";
import { renderIdentity } from "../projections/identity/identity.js";
import {
  type GrantRow,
  grantsOf,
  type ProhibitionRow,
  prohibitionsOf,
  whoCan,
} from "../projections/permissions/permissions.js";
import { type At, knownAt, type Standpoint } from "../services/history/standpoint.js";
import { knownAction, knownAgent } from "../services/names.js";

/** Most callers read only the verdict, so the message is built when it is first asked for. */
class LazyDecision implements Decision {
  readonly verdict: Verdict;
  readonly reason: Reason;
  readonly grant: string | undefined;
  readonly #table: Table;
  readonly #agent: string;
  readonly #action: string;
  readonly #judgement: Judgement;

  constructor(table: Table, { agent, action }: Operation, judgement: Judgement) {
    this.verdict = judgement.verdict;
    this.reason = judgement.reason;
    this.grant = judgement.rule?.grant;
    this.#table = table;
    this.#agent = agent;
    this.#action = action;
    this.#judgement = judgement;
  }

  get message(): string {
    return explain(this.#table, { agent: this.#agent }, { action: this.#action }, this.#judgement);
  }

  toJSON(): Decision {
    return { verdict: this.verdict, reason: this.reason, message: this.message, grant: this.grant };
  }

  [Symbol.for("nodejs.util.inspect.custom")](): Decision {
    return this.toJSON();
  }
}

/** Authority as it stood when the view was taken. Later changes need a new view. */
export class View {
  /** The moment that `view({ at })` was taken to mean. Time stands still there. */
  readonly at: At | undefined;
  readonly #table: Table;
  readonly #circumstances: Circumstances;

  constructor({ authority, now, at }: Standpoint) {
    this.at = at;
    this.#table = tableOf(authority);
    this.#circumstances = { now };
  }

  /** The position of the last change of Authority. */
  get version(): number {
    return this.#table.authority.version;
  }

  /** Does the agent hold this authority? Budgets count as having room, and nothing is recorded. */
  check(operation: Operation | Call): Decision {
    if ("effects" in operation && operation.effects !== undefined)
      return this.#checkEach(operation);
    return this.#checkOne(operation as Operation);
  }

  #checkEach(given: Call): Decision {
    const call = orThrow(readCall(given));
    return call.effects
      .map((effect) => this.#checkOne({ ...call, ...effect }))
      .reduce((a, b) => (STRICTNESS[b.verdict] > STRICTNESS[a.verdict] ? b : a));
  }

  #checkOne(operation: Operation): Decision {
    const table = this.#table;
    return new LazyDecision(
      table,
      operation,
      judge(table, operation, operation, this.#circumstances),
    );
  }

  agents(): string[] {
    return [...this.#table.authority.agents.keys()].sort();
  }

  /** The grants in force or yet to start, of one agent or of all. */
  grants(agent?: string): GrantRow[] {
    const now = this.#circumstances.now();
    const agents = agent === undefined ? this.agents() : [this.#known(agent)];
    return structuredClone(agents.flatMap((id) => grantsOf(this.#table, id, now)));
  }

  prohibitions(agent: string): ProhibitionRow[] {
    return structuredClone(prohibitionsOf(this.#table, this.#known(agent)));
  }

  whoCan(action: string, resource?: string): GrantRow[] {
    const id = knownAt(this.at, knownAction(this.#table.authority, action));
    return structuredClone(whoCan(this.#table, id, resource, this.#circumstances.now()));
  }

  /** The agent's authority in prose, as Markdown. */
  identity(agent: string): string {
    return renderIdentity(this.#table, this.#known(agent), this.#circumstances.now());
  }

  #known(agent: string): string {
    return knownAt(this.at, knownAgent(this.#table.authority, agent));
  }
}
