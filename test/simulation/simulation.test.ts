/** SIMULATION_SEEDS=5000 runs more seeds, and SIMULATION_FIRST=17 starts from one that failed. */
import { mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import * as E from "fp-ts/lib/Either.js";
import { expect, test } from "vitest";
import { orThrow } from "../../src/domain/refusal.js";
import { Fold } from "../../src/ledger/fold.js";
import { temporaryPlace } from "../support/company.js";
import { Auditor } from "./auditor.js";
import { World } from "./world.js";

const SEEDS = Number(process.env.SIMULATION_SEEDS ?? 200);
const FIRST = Number(process.env.SIMULATION_FIRST ?? 1);
const STEPS = 70;

const EXPECTED = [
  ...[
    "not landed",
    "landed unanswered",
    "landed late",
    "arrived too late",
    "read lost",
    "conflict",
  ],
  ...["restart", "cache deleted", "snapshot and tail", "recovered", "erased"],
  ...["granted", "approved", "approval_required", "approval_pending", "rejected", "stopped"],
  ...["in_progress", "outcome_unknown", "already_done", "key_reused", "ledger_fault"],
  ...["budget ran out", "refund", "reopened", "report after a resolution"],
];

/** Every part of both states, indexes included, as plain data in a fixed order. */
function stateOf({ authority, activity }, archivedNames) {
  const { journal, archive, unarchived, ...parts } = activity;
  const archived = archivedNames.map((name) => activity.archived(name));
  const plain = (_, value) =>
    value?.[Symbol.iterator] && value.get ? Object.fromEntries(value) : value;
  return JSON.parse(JSON.stringify({ authority, ...parts, archived }, plain));
}

async function checkReplay(world) {
  const replay = new Fold();
  for (const text of world.memory.records) replay.read(text);
  const names = [...replay.activity.unarchived].map(([name]) => name);
  const expected = stateOf(replay, names);
  const stateIn = async ({ log }) =>
    orThrow(await log.query((now) => E.right(stateOf(now, names))));

  const restarted = world.open("west");
  world.writers.push(restarted);
  const snapshot = restarted.log.cache.load().head.position;
  if (snapshot > 0 && snapshot < replay.head.position) world.saw("snapshot and tail");
  for (const writer of world.writers.toReversed()) expect(await stateIn(writer)).toEqual(expected);
}

function checkAllows({ allowed }) {
  expect(new Set(allowed.map(({ operationId }) => operationId)).size).toBe(allowed.length);
  for (const { call, record } of allowed) {
    const started = JSON.parse(record).events.find(({ type }) => type === "operation_started");
    const summary = ({ agent, key, run, effects }) => [
      [agent, key, run],
      effects.map(({ action, args }) => [action, args?.to, args?.amount]),
    ];
    expect(summary(started)).toEqual(summary(call));
  }
}

async function simulate(seed, dir) {
  const root = join(dir, "world");
  mkdirSync(root);
  const world = new World(seed, root);
  try {
    await world.run(STEPS);
    checkAllows(world);
    new Auditor(world.memory.records, world.saw);
    await checkReplay(world);
    return world.trace;
  } catch (error) {
    error.message = `Seed ${seed}: ${error.message}`;
    throw error;
  } finally {
    for (const { log } of world.writers) await log.close();
    rmSync(root, { recursive: true });
  }
}

test(`the ledger keeps its promises through faults, on ${SEEDS} seeds`, {
  timeout: 60_000 + SEEDS * 2000,
}, async () => {
  const { dir } = temporaryPlace();
  const seedsWith = new Map();
  for (let seed = FIRST; seed < FIRST + SEEDS; seed++) {
    for (const seen of new Set(await simulate(seed, dir)))
      seedsWith.set(seen, (seedsWith.get(seen) ?? 0) + 1);
  }
  // Each fault and verdict must have come up in one seed of twenty.
  const rare = EXPECTED.filter((each) => (seedsWith.get(each) ?? 0) < Math.floor(SEEDS / 20));
  expect(rare).toEqual([]);
});

test("a seed gives the same history every time", async () => {
  const { dir } = temporaryPlace();
  const first = await simulate(FIRST, dir);
  expect(await simulate(FIRST, dir)).toEqual(first);
  expect(await simulate(FIRST + 1, dir)).not.toEqual(first);
});
