import { appendFileSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { why } from "../../src/services/history/why.js";
import { verify } from "../../src/services/integrity/verify.js";
import { LEASE, Lease } from "../../src/services/jobs/lease.js";
import { runDueJobs } from "../../src/services/jobs/scheduler.js";
import { announcedUrl, Run, readSlot } from "../../src/services/jobs/scheduler-state.js";
import { unwrap } from "../../src/services/result.js";
import { DAY, HOUR, MINUTE, note, pay, send } from "../operations/support.js";
import { alter, anotherMachine, folderOf, newSqliteUrl } from "../stores/support.js";
import { CONSOLE, openWorks, positionOf, projectAt } from "./support.js";

const FILES = { bot: { files: ["AGENTS.md"] } };
const until = (length) => ({ until: new Date(Date.now() + length).toISOString() });

test("an idle server writes no records, and runs each job only when it is due", async () => {
  const works = await openWorks(FILES);
  const before = await works.records();
  expect(await announcedUrl(works.project)).toBeUndefined();
  await works.run();
  expect(await announcedUrl(works.project)).toBe(CONSOLE);
  const first = await works.health();
  expect(Object.values(first).map(({ state }) => state)).toEqual(Array(6).fill("ok"));
  await works.run(MINUTE / 2);
  const second = await works.health();
  expect(Object.keys(second).filter((job) => second[job].lastRun !== first[job].lastRun)).toEqual([
    "lapses",
  ]);
  for (const pause of [HOUR, DAY, 40 * DAY]) await works.run(pause);
  expect(await works.records()).toEqual(before);
});

test("records each lapse once, and only of what was left hanging", async () => {
  const works = await openWorks();
  const { ledger, clock } = works;
  const tom = await works.enrol("tom");
  const ask = async (message) => (await ledger.authorize(send(message))).requestId;
  const [ignored, unused, used, rejected] = [
    await ask("a"),
    await ask("b"),
    await ask("c"),
    await ask("d"),
  ];
  const { operationId: hanging } = await ledger.authorize(pay(1));
  await ledger.authorize({ agent: "bot", action: "look" });
  clock.advance(HOUR);
  for (const id of [unused, used]) await tom.approve(id);
  await tom.reject(rejected);
  await ledger.finish((await ledger.authorize(send("c"))).operationId, { status: "succeeded" });
  const lapsed = async () => (await works.events("request_lapsed")).map(({ request }) => request);

  await works.run(23 * HOUR);
  expect(await lapsed()).toEqual([positionOf(ignored)]);
  // The gate lets go of the second, and opens another in its place, before the job looks again.
  clock.advance(2 * HOUR);
  await ask("b");
  for (const pause of [0, MINUTE, HOUR]) await works.run(pause);
  expect(await lapsed()).toEqual([ignored, unused].map(positionOf));
  expect(await works.events("lease_lapsed")).toMatchObject([{ operation: positionOf(hanging) }]);

  const { log } = works.project;
  expect(await unwrap(why(log, ignored))).toMatchObject({
    outcome: "expired",
    steps: [{}, { sentence: expect.stringContaining(`${ignored} lapsed unused`) }],
  });
  expect((await unwrap(why(log, hanging))).steps.at(-1).type).toBe("lease_lapsed");
  expect(await unwrap(verify(log))).toMatchObject({ ok: true });
  expect((await works.cli("log", "--agent", "bot")).stdout).toContain(
    `lease of ${hanging} ran out`,
  );
  expect((await works.cli("replay", "--json")).json).toMatchObject({ different: 0 });
  expect((await works.cli("report", "--json")).json.attention).toMatchObject([
    { kind: "unknown", operationId: hanging },
  ]);
});

test("the gate answers the same whether or not the jobs have run", async () => {
  const answers = async (withJobs) => {
    const works = await openWorks({ mandate: until(3 * DAY) });
    const reasons = [];
    const calls = [send(), pay(1, { to: "ann" }), note("a"), { agent: "bot", action: "look" }];
    for (const pause of [0, MINUTE, 2 * MINUTE, HOUR, DAY, 1.5 * DAY, DAY]) {
      works.clock.advance(pause);
      if (withJobs) await works.run();
      for (const call of calls) reasons.push((await works.ledger.authorize(call)).reason);
    }
    expect((await works.events("lease_lapsed")).length > 0).toBe(withJobs);
    return reasons;
  };
  const without = await answers(false);
  expect(await answers(true)).toEqual(without);
  expect(without).toEqual(
    expect.arrayContaining(["approval_pending", "in_progress", "outcome_unknown", "expired"]),
  );
});

test("gives notice of a mandate's end once, and again if the end moves", async () => {
  const brief = { agent: "bot", grants: {}, ...until(4 * HOUR) };
  const works = await openWorks({ mandate: until(60 * DAY), mandates: { brief } });
  const noticed = async () => (await works.events("mandate_ending")).map(({ mandate }) => mandate);
  await works.admin.revoke("side");
  await works.run(2 * HOUR);
  expect(await noticed()).toEqual([]);
  await works.run(1.5 * HOUR);
  await works.run(52 * DAY);
  expect(await noticed()).toEqual(["brief"]);
  for (const pause of [DAY, DAY]) await works.run(pause);
  expect(await noticed()).toEqual(["brief", "work"]);
  await works.amend({ mandate: until(90 * DAY) });
  await works.run(30 * DAY);
  expect(await noticed()).toEqual(["brief", "work", "work"]);
  expect((await works.cli("log", "--mandate", "work")).stdout).toContain("gave notice");
});

test("reads back what is in doubt, erases, and takes an ended mandate out of the prose", async () => {
  const readback = { file: "{id}", expect: "{body}" };
  const works = await openWorks({
    ...FILES,
    retention: "1h",
    mandate: until(DAY),
    actions: {
      note: { risk: "R2", recovery: "x", args: { id: "string", body: "text" }, readback },
    },
  });
  const { operationId } = await works.ledger.authorize(note("a.txt", "written"));
  writeFileSync(join(works.dir, "a.txt"), "written");
  await works.run(20 * MINUTE);
  expect(await works.events("read_back")).toMatchObject([
    { operation: positionOf(operationId), outcome: "verified" },
  ]);
  expect(works.read("AGENTS.md")).toContain("Do these without asking");
  await works.run(2 * DAY);
  expect(await works.events("payloads_erased")).toMatchObject([{ count: 1 }]);
  expect(works.read("AGENTS.md")).not.toContain("`note`");
});

test("records drift when it changes, and none of its text", async () => {
  const works = await openWorks({ ...FILES, retired: [{ phrase: "ring the bell" }] });
  const path = join(works.dir, "AGENTS.md");
  const clean = works.read("AGENTS.md");
  for (const text of ["\nFirst ring the bell twice.\n", "\n\n\nFirst ring the bell twice.\n", ""]) {
    writeFileSync(path, clean + text);
    for (const pause of [5 * MINUTE, 5 * MINUTE]) await works.run(pause);
  }
  const counts = (await works.events("drift_changed")).map((it) => it.contradictions + it.warnings);
  expect(counts).toEqual([1, 0]);
  expect((await works.records()).join()).not.toContain("twice");
});

test("servers whose folders differ do not keep recording that", async () => {
  const store = newSqliteUrl();
  const works = await openWorks({ ...FILES, store, retired: [{ phrase: "ring the bell" }] });
  appendFileSync(join(works.dir, "AGENTS.md"), "\nFirst ring the bell twice.\n");
  const projects = [
    works.project,
    await projectAt(await anotherMachine(store, works.clock), works.clock),
  ];
  const round = async () => {
    for (const project of projects) {
      works.clock.advance(5 * MINUTE);
      await runDueJobs(project, works.options);
    }
    return works.records();
  };
  const settled = await round();
  expect(await round()).toEqual(settled);
});

test("checkpoints a head once, and fails on a log that has been altered", async () => {
  const works = await openWorks();
  const path = join(folderOf(works), "checkpoints.jsonl");
  for (const pause of [0, HOUR]) await works.run(pause);
  await works.ledger.authorize({ agent: "bot", action: "look", resource: "first" });
  await works.ledger.authorize({ agent: "bot", action: "look" });
  await works.run(HOUR);
  expect(readFileSync(path, "utf8").trim().split("\n")).toHaveLength(2);
  const { json } = await works.cli("verify", "--checkpoint", path, "--json");
  expect(json).toMatchObject({ ok: true, checkpoints: [{}, {}] });

  const database = join(folderOf(works), "ledger.db");
  alter(database, "UPDATE records SET record = replace(record, 'first', 'other')");
  // The gate starts from a snapshot, so it is the job that finds the damage. Then all else stops.
  await expect(works.run(HOUR)).rejects.toThrow("has been altered");
  const { value } = await readSlot(works.project.log.store, Run, "job checkpoint");
  expect(value.problem).toContain("No checkpoint was made");
});

test("a failing job shows, holds up no other, and is tried again", async () => {
  const works = await openWorks(FILES);
  const path = join(works.dir, "AGENTS.md");
  await works.run();
  const { lastRun } = (await works.health()).sync;
  rmSync(path);
  mkdirSync(path);
  await works.run(MINUTE);
  expect(await works.health()).toMatchObject({
    sync: { state: "failing", lastSuccess: lastRun, problem: expect.stringContaining("AGENTS.md") },
    erasure: { state: "ok" },
  });
  expect(works.lines.at(-1)).toMatchObject({ level: "error", job: "sync" });
  rmSync(path, { recursive: true });
  appendFileSync(path, "# Bot\n");
  await works.run(5000);
  expect((await works.health()).sync).toMatchObject({ state: "ok", problem: undefined });
});

test("of several servers one takes each job", async () => {
  const works = await openWorks();
  const projects = [works.project, await projectAt(works, works.clock)];
  for (const message of ["a", "b"]) await works.ledger.authorize(send(message));
  works.clock.advance(2 * DAY);
  await Promise.all([...projects, ...projects].map((each) => runDueJobs(each, works.options)));
  const { store } = works.project.log;
  // Taken, and given back.
  for (const job of Object.keys(await works.health()))
    expect((await readSlot(store, Run, `job ${job}`)).version).toBe(2);
  expect(await works.events("request_lapsed")).toHaveLength(2);
});

test("a job whose taker died is taken over, and being taken is no sign of health", async () => {
  const works = await openWorks();
  const { log } = works.project;
  await works.run();
  works.clock.advance(10 * MINUTE);
  const dead = await Lease.take(log, "job sync", await readSlot(log.store, Run, "job sync"));
  await works.run(LEASE - 1);
  expect(await works.health()).toMatchObject({
    sync: { state: "overdue" },
    lapses: { state: "ok" },
  });
  await works.run(1);
  expect((await works.health()).sync.state).toBe("ok");
  expect(await dead.release(() => ({ problem: "too late" }))).toBe(false);
  expect(dead.signal.aborted).toBe(true);
});

test("a clock that ran ahead does not put the jobs off once it is corrected", async () => {
  const works = await openWorks();
  await works.run(300 * DAY);
  works.clock.advance(-300 * DAY);
  expect((await works.health()).sync.state).toBe("overdue");
  await works.run();
  expect((await works.health()).sync.state).toBe("ok");
});
