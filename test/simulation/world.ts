/** Three writers on two machines, one clock and one store, all driven by a seed. */
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Signatory } from "../../src/api/signatory.js";
import { readCall } from "../../src/domain/gate/call.js";
import { DAY, HOUR, MINUTE } from "../../src/domain/policy/values.js";
import { GrantbookError, orThrow } from "../../src/domain/refusal.js";
import { fingerprintOf } from "../../src/domain/state/authority.js";
import { signingKey } from "../../src/ledger/crypto.js";
import { Log } from "../../src/ledger/log.js";
import { erase } from "../../src/services/operations/erasure.js";
import { finish, renew } from "../../src/services/operations/finish.js";
import { authorize } from "../../src/services/operations/gate.js";
import { found } from "../../src/services/project/founding.js";
import { unwrap } from "../../src/services/result.js";
import { LIMITS, TIMEZONE } from "./auditor.js";
import { connect, MemoryStore } from "./store.js";

const mandate = (agent) => ({
  agent,
  until: "2099-12-31",
  budgets: {
    day: { actions: "pay", sum: "amount", max: LIMITS.centsPerDay / 100, per: "day" },
    run: { actions: "pay", sum: "amount", max: LIMITS.centsPerRun / 100, per: "run" },
    hour: { actions: "pay", max: LIMITS.perHour, per: "hour" },
  },
  grants: { pay: { allow: "pay" }, send: { ask: "send" } },
});

const POLICY = JSON.stringify({
  timezone: TIMEZONE,
  retention: "2d",
  people: { ines: { admin: true } },
  actions: {
    pay: { risk: "R3", args: { to: "string", amount: "number" } },
    send: { risk: "R3", args: { body: "text" } },
  },
  agents: { a: { owner: "ines" }, b: { owner: "ines" } },
  mandates: { a: mandate("a"), b: mandate("b") },
});

const KEY = signingKey("5e".repeat(32));
const LEDGER = "simulated";
const ENDINGS = [
  { status: "succeeded" },
  { status: "failed" },
  { status: "failed", noEffect: true },
  { status: "unknown" },
];

/** Mulberry32. */
function randomFrom(seed) {
  let state = seed;
  return () => {
    state = (state + 0x6d2b79f5) | 0;
    let mixed = Math.imul(state ^ (state >>> 15), 1 | state);
    mixed ^= mixed + Math.imul(mixed ^ (mixed >>> 7), 61 | mixed);
    return ((mixed ^ (mixed >>> 14)) >>> 0) / 2 ** 32;
  };
}

export class World {
  memory = new MemoryStore();
  now = Date.parse("2030-01-07T10:00:00Z");
  /** Every fault and answer, in order. */
  trace = [];
  allowed = [];
  asked = [];
  rates = {};
  writers = [];
  busy = new Set();

  constructor(seed, root) {
    this.random = randomFrom(seed);
    this.root = root;
  }

  saw = (what) => this.trace.push(what);
  happens = (fault) => this.random() < (this.rates[fault] ?? 0);
  below = (limit) => Math.floor(this.random() * limit);
  pick = (items) => items[this.below(items.length)];
  /** Mostly one of the last few. */
  recent = (items) => this.pick(this.random() < 0.7 ? items.slice(-3) : items);

  open(machine) {
    const folder = join(this.root, machine);
    mkdirSync(folder, { recursive: true });
    const store = connect(this.memory, this);
    const snapshotAfter = this.pick([1500, 6000, 20_000]);
    const log = new Log({ store, folder, clock: () => this.now, snapshotAfter });
    const project = { root: this.root, attached: this.root, ledger: LEDGER, log };
    const admin = new Signatory(
      project,
      { person: "ines", key: fingerprintOf(KEY.publicKey) },
      KEY,
    );
    return { machine, log, project, admin };
  }

  async run(steps) {
    this.writers = ["east", "east", "west"].map((machine) => this.open(machine));
    writeFileSync(join(this.root, "grantbook.yaml"), POLICY);
    await unwrap(found(this.writers[0].log, LEDGER, "ines", KEY));
    await this.writers[0].admin.apply();
    const worst = { loss: 0.2, delay: 0.25, arrival: 0.6, outage: 0.04, interruption: 0.4 };
    for (const [fault, rate] of Object.entries(worst)) this.rates[fault] = rate * this.random();
    for (let step = 0; step < steps; step++) await this.step();
    this.rates = {};
  }

  /** Also called in the middle of an append, which is how writers come to race. */
  async step() {
    const writer = this.pick(this.writers.filter((each) => !this.busy.has(each)));
    if (writer === undefined) return;
    this.busy.add(writer);
    try {
      await this.pick(STEPS)(this, writer);
    } catch (error) {
      const isRefusal = error instanceof GrantbookError && error.code !== "bad_input";
      if (!isRefusal || (error.code === "failed" && error.message !== "No answer")) throw error;
      this.saw(`refused: ${error.code}`);
    } finally {
      this.busy.delete(writer);
    }
  }

  interrupt = () => this.step();

  newCall() {
    const payment = () => ({
      action: "pay",
      args: { to: this.pick(["x", "y"]), amount: this.pick([0.1, 0.2, 1.15, 2.3, 3.5, 6.9]) },
    });
    const message = () => ({ action: "send", args: { body: this.pick(["hi", "bye"]) } });
    return {
      agent: this.pick(["a", "a", "a", "b"]),
      run: `run-${this.below(4)}`,
      key: this.random() < 0.4 ? `key-${this.below(12)}` : undefined,
      effects: this.pick([
        [payment],
        [payment],
        [payment],
        [message],
        [payment, payment],
        [payment, message],
      ]).map((make) => make()),
    };
  }

  async authorize({ log }, call) {
    const { verdict, reason, operationId, requestId } = await authorize(
      log,
      orThrow(readCall(call)),
    );
    this.saw(reason);
    if (verdict === "allow") {
      // Noted now, since a record that lands after the answer would be too late.
      const record = this.memory.records[Number(operationId.slice("op-".length))];
      this.allowed.push({ call, operationId, record });
    }
    if (verdict === "needs_approval") this.asked.push({ call, requestId });
  }
}

const onOperation = (act) => async (world, writer) => {
  const started = world.recent(world.allowed);
  if (started) await act(world, writer, started.operationId);
};

const onRequest = (act) => async (world, writer) => {
  const asked = world.recent(world.asked);
  if (asked) await act(world, writer, asked);
};

const burst = (world, writer, call) =>
  Promise.all(Array.from({ length: 1 + world.below(3) }, () => world.authorize(writer, call())));

async function restart(world, writer) {
  await writer.log.close();
  if (world.random() < 0.4) {
    rmSync(join(writer.log.folder, "cache"), { recursive: true, force: true });
    world.saw("cache deleted");
  }
  Object.assign(writer, world.open(writer.machine));
  world.saw("restart");
}

async function setClockBack(world, writer) {
  const jump = world.pick([3 * MINUTE, 2 * HOUR, DAY, 40 * DAY]);
  world.now -= jump;
  await world.authorize(writer, world.newCall());
  if (world.random() < 0.25) world.now += jump;
  else await writer.admin.recover("the clock was wrong");
}

async function stopAndResume(world, writer) {
  const agent = world.pick(["a", "b"]);
  try {
    await writer.admin.stop(agent);
    await world.authorize(writer, { ...world.newCall(), agent });
  } finally {
    await writer.admin.resume(agent, "fine");
  }
}

const STEPS = [
  [14, (world, writer) => burst(world, writer, () => world.newCall())],
  [7, onRequest((world, writer, { call }) => burst(world, writer, () => call))],
  [
    3,
    (world, writer) =>
      world.authorize(writer, world.recent(world.allowed)?.call ?? world.newCall()),
  ],
  [6, onRequest((_, { admin }, { requestId }) => admin.approve(requestId))],
  [1, onRequest((_, { admin }, { requestId }) => admin.reject(requestId))],
  [11, onOperation((world, { project }, id) => unwrap(finish(project, id, world.pick(ENDINGS))))],
  [4, onOperation((world, { admin }, id) => admin.resolve(id, world.pick(ENDINGS.slice(0, 3))))],
  [1, onOperation((_, { project }, id) => unwrap(renew(project, id)))],
  [
    5,
    (world) => {
      world.now += world.below(world.pick([MINUTE, HOUR, 8 * HOUR, 2 * DAY, 40 * DAY]));
    },
  ],
  [1, setClockBack],
  [2, restart],
  [1, stopAndResume],
  [1, (_, { log }) => unwrap(erase(log))],
].flatMap(([weight, step]) => Array(weight).fill(step));
