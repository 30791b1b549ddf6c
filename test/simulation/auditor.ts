/** Judges the stored records by rules of its own. It shares no code with the gate or the fold. */
import assert from "node:assert/strict";

export const LIMITS = { centsPerDay: 1000, centsPerRun: 700, perHour: 5 };
/** Nine hours ahead of UTC all year. */
export const TIMEZONE = "Asia/Tokyo";

const hourOf = (time) => Math.floor(time / 3_600_000);
const dayOf = (time) => Math.floor((hourOf(time) + 9) / 24);
const centsOf = (effects) =>
  effects.map(({ action, args }) => (action === "pay" ? Math.round(args.amount * 100) : 0));
const sum = (numbers) => numbers.reduce((total, each) => total + each, 0);

const eventsOf = ({ events }) =>
  events.flatMap((event) => (event.type === "signed" ? JSON.parse(event.statement).events : event));

export class Auditor {
  operations = new Map();
  requests = new Map();
  keys = new Set();
  halted = new Set();
  hasRecovered = false;

  constructor(texts, saw) {
    this.saw = saw;
    for (const record of texts.map((text) => JSON.parse(text))) {
      for (const event of eventsOf(record)) this[event.type]?.(event, record);
    }
  }

  hasRoom({ agent, run, effects }, time) {
    const paid = [...this.operations.values(), { agent, run, effects, time }].filter(
      (each) => each.agent === agent && !each.isRefunded,
    );
    const amounts = (fits) => centsOf(paid.filter(fits).flatMap((each) => each.effects));
    return (
      sum(amounts((each) => dayOf(each.time) === dayOf(time))) <= LIMITS.centsPerDay &&
      sum(amounts((each) => each.run === run)) <= LIMITS.centsPerRun &&
      amounts((each) => hourOf(each.time) === hourOf(time)).filter(Boolean).length <= LIMITS.perHour
    );
  }

  operation_started(event, { position, time }) {
    const { agent, key, digest, effects, reason } = event;
    assert(!this.halted.has(agent), `op-${position} started while its agent was stopped`);
    assert(!this.keys.has(`${agent} ${key}`), `op-${position} used a key again`);
    if (key !== undefined) this.keys.add(`${agent} ${key}`);
    const digests = effects.map((effect) => effect.digest ?? digest);
    for (const earlier of this.operations.values()) {
      const isRepeat = !earlier.isSettled && earlier.digests.some((each) => digests.includes(each));
      assert(!isRepeat, `op-${position} repeats an operation that is not settled`);
    }
    if (reason === "approved") this.useApproval(event, position, time);
    else {
      assert(
        effects.every(({ action }) => action === "pay"),
        `op-${position} needed approval`,
      );
      assert(this.hasRoom(event, time), `op-${position} overspent unattended`);
    }
    this.requests.delete(event.request);
    this.operations.set(position, { ...event, digests, time });
  }

  useApproval({ request: id, agent, digest }, position, time) {
    const request = this.requests.get(id);
    assert(request?.approvedUntil > time, `op-${position} had no unused, unexpired approval`);
    assert.deepEqual([request.agent, request.digest], [agent, digest]);
  }

  approval_requested(event, { position, time }) {
    this.requests.set(position, { ...event });
    // After a recovery the gate may count more than was spent.
    if (this.hasRecovered || event.effects.some(({ action }) => action !== "pay")) return;
    assert(!this.hasRoom(event, time), `req-${position} asks although the budgets have room`);
    this.saw("budget ran out");
  }

  approved({ request, expires }) {
    this.requests.get(request).approvedUntil = expires;
  }

  rejected({ request }) {
    this.requests.delete(request);
  }

  operation_finished({ operation: id, status, noEffect }) {
    const operation = this.operations.get(id);
    if (operation.isResolved) return this.saw("report after a resolution");
    operation.isSettled = status === "succeeded" || noEffect;
    operation.isRefunded ||= noEffect;
    if (noEffect) this.saw("refund");
  }

  resolved({ operation: id, noEffect }) {
    const operation = this.operations.get(id);
    assert(!operation.isResolved && !operation.isRefunded, `op-${id} was settled twice`);
    Object.assign(operation, { isSettled: true, isResolved: true, isRefunded: noEffect });
  }

  operation_reopened() {
    this.saw("reopened");
  }

  stopped({ agent }) {
    this.halted.add(agent);
  }

  resumed({ agent }) {
    this.halted.delete(agent);
  }

  recovered(_, { time }) {
    this.hasRecovered = true;
    this.requests.clear();
    for (const each of this.operations.values()) each.time = Math.min(each.time, time);
    this.saw("recovered");
  }

  payloads_erased() {
    this.saw("erased");
  }
}
