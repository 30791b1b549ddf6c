import { readdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { DAY } from "../../src/domain/policy/values.js";
import { verify } from "../../src/services/integrity/verify.js";
import { unwrap } from "../../src/services/result.js";
import { EXAMPLE_POLICY, manualClock, openCompany } from "../support/company.js";
import {
  folderOf,
  inStore,
  mail,
  read,
  rechained,
  recordsOf,
  refund,
  sha256,
  storeRecords,
  verifyLedger,
  withDatabase,
  withLog,
} from "./support.js";

/** Long enough to have a snapshot, with used keys in its archive. */
async function busyCompany(operations = 80) {
  const company = await openCompany();
  const { ledger, admin } = company;
  await admin.revoke("scout-research/look");
  await ledger.authorize(refund("open"));
  await Promise.all(
    Array.from({ length: operations }, async (_, index) => {
      const { operationId } = await ledger.authorize(read(`key-${index}`));
      if (index > 0) await ledger.finish(operationId, { status: "succeeded" });
    }),
  );
  await ledger.close();
  return company;
}

function inCache(company, use) {
  const folder = join(folderOf(company), "cache");
  return withDatabase(
    join(
      folder,
      readdirSync(folder).find((name) => /^state.*db$/.test(name)),
    ),
    use,
  );
}

const editState = (name, edit) => (db) => {
  const state = JSON.parse(db.prepare("SELECT state FROM states WHERE name = ?").pluck().get(name));
  const text = JSON.stringify({ ...state, ...edit });
  db.prepare("UPDATE states SET state = ?, hash = ? WHERE name = ?").run(text, sha256(text), name);
};

test("verify prints the root key and how each key was enrolled, and flags a recovery", async () => {
  const { ledger, admin, enrol, cli } = await openCompany();
  const tom = await enrol("tom");
  await ledger.enrol((await tom.invite("tom")).code, { passphrase: false });
  await ledger.enrol((await admin.invite("tom", { recover: true })).code, { passphrase: false });
  const [founder] = await ledger.keys();

  const { exit, json } = await cli("verify", "--json", "--root", founder.key);
  expect(exit).toBe(0);
  expect(json).toMatchObject({ ok: true, faults: [], root: founder.key, statements: 8 });
  expect(json.keys.map(({ enrolled, by }) => `${enrolled} ${by}`)).toEqual([
    "founder ines",
    "invitation ines",
    "device tom",
    "recovery ines",
  ]);
  const { stdout, stderr } = await cli("verify");
  expect(stdout).toMatch(new RegExp(`Root key +${founder.key}`));
  const hash = sha256(JSON.parse((await cli("export")).stdout.split("\n")[0]).record);
  expect(stdout).toMatch(new RegExp(`Root hash +${hash}`));
  expect(await cli("verify", "--root", hash)).toMatchObject({ exit: 0 });
  expect(await cli("verify", "--root", "0".repeat(64))).toMatchObject({ exit: 1 });
  expect(stdout).toMatch(/tom +RECOVERY by ines/);
  expect(stderr).toBe("");

  expect(await cli("verify", "--json", "--root", json.keys[1].key)).toMatchObject({
    exit: 1,
    json: { ok: false, position: 0, faults: [{ kind: "root" }] },
  });
  for (const root of ["", founder.key.slice(0, 8)])
    expect(await cli("verify", "--root", root)).toMatchObject({ exit: 2, stdout: "" });
});

test("damage behind the snapshot is named, and the gate blocks from then on", async () => {
  const company = await busyCompany();
  const texts = recordsOf(company);
  const check = async () => (await company.reopen()).check(read());
  storeRecords(company, texts.with(9, texts[9].replace("books/1", "books/2")));
  expect(await check()).toMatchObject({ verdict: "allow" });

  const { exit, stdout } = await company.cli("verify");
  expect(exit).toBe(1);
  expect(stdout).toContain("First bad position: 9.");
  expect(await check()).toMatchObject({ verdict: "block", reason: "ledger_fault" });

  storeRecords(company, texts);
  expect(await verifyLedger(company)).toMatchObject({ ok: true });
  expect(await check()).toMatchObject({ verdict: "allow" });
});

test("a newer format is refused as such", async () => {
  const company = await busyCompany(1);
  const texts = recordsOf(company);
  storeRecords(company, [...texts, JSON.stringify({ format: 2, anything: "else" })]);
  const { exit, stdout } = await company.cli("verify");
  expect(exit).toBe(1);
  expect(stdout).toMatch(/newer format[\s\S]*format 2.*Upgrade/);
  expect(stdout).not.toContain("damaged");
});

describe("the cache", () => {
  test("agrees across pages, with a tail after its snapshot", async () => {
    const company = await busyCompany(4500);
    await (await company.reopen()).authorize(read("after the snapshot"));
    expect(await verifyLedger(company)).toMatchObject({ ok: true, cache: "agrees" });
  }, 60_000);

  test("can be deleted, even under an open ledger", async () => {
    const company = await busyCompany();
    const found = await withLog(company, (log) => {
      rmSync(join(log.folder, "cache"), { recursive: true });
      return unwrap(verify(log));
    });
    expect(found).toMatchObject({ ok: true, cache: "none" });
  });

  test.each([
    ["a revocation taken out", editState("authority", { revoked: [] })],
    ["a request taken out", editState("activity", { requests: [] })],
    ["spending reset", editState("activity", { accounts: [] })],
    ["a garbled state", (db) => db.exec("UPDATE states SET state = '{'")],
    ["a used key forgotten", (db) => db.exec("DELETE FROM archive WHERE name LIKE '%key-7'")],
    [
      "a used key altered",
      (db) => db.exec("UPDATE archive SET entry = replace(entry, 'succeeded', 'failed')"),
    ],
    ["a key made up", (db) => db.exec("INSERT INTO archive VALUES ('key clerk new', '{}')")],
    [
      "an archive with no snapshot",
      (db) => db.exec("DELETE FROM states; DELETE FROM notes WHERE name = 'snapshot'"),
    ],
    [
      "a snapshot past the head",
      (db) =>
        db.exec(
          "UPDATE notes SET note = json_set(note, '$.position', 9999) WHERE name = 'snapshot'",
        ),
    ],
  ])("with %s disagrees, and is rebuilt", async (_, tamper) => {
    const company = await busyCompany();
    inCache(company, tamper);
    expect(await verifyLedger(company)).toMatchObject({
      ok: false,
      cache: "disagrees",
      faults: [{ kind: "cache" }],
    });

    const ledger = await company.reopen();
    expect(await ledger.check({ ...read(), agent: "scout" })).toMatchObject({ reason: "revoked" });
    expect(await ledger.check(read("key-7"))).toMatchObject({ reason: "already_done" });
    await ledger.close();
    expect(await verifyLedger(company)).toMatchObject({ ok: true, cache: "agrees" });
  });
});

describe("payloads", () => {
  async function withMail() {
    const clock = manualClock();
    const company = await openCompany({ clock });
    const { requestId } = await company.ledger.authorize(mail("Dear Ana"));
    return { ...company, clock, position: Number(requestId.slice(4)) };
  }
  const setPayload = (company, position, expression) =>
    inStore(company, (db) =>
      db.exec(`UPDATE payloads SET payload = ${expression} WHERE position = ${position}`),
    );

  test("an erased one is no damage", async () => {
    const company = await withMail();
    expect(await verifyLedger(company)).toMatchObject({
      ok: true,
      payloads: { present: 5, erased: 0 },
    });
    company.clock.advance(40 * DAY);
    await company.ledger.erase();
    expect(await verifyLedger(company)).toMatchObject({
      ok: true,
      payloads: { present: 4, erased: 1 },
    });
  });

  test("an altered one is", async () => {
    const company = await withMail();
    const { position } = company;
    setPayload(company, position, "replace(payload, 'Ana', 'Eva')");
    expect(await verifyLedger(company)).toMatchObject({
      ok: false,
      position,
      faults: [{ kind: "payload" }],
    });
  });

  test.each([
    [0, "digest key"],
    [2, "identity"],
  ])("that of record %i, the %s, is never erased", async (position, name) => {
    const company = await withMail();
    setPayload(company, position, "NULL");
    const message = expect.stringContaining(name);
    expect(await verifyLedger(company)).toMatchObject({
      ok: false,
      faults: [{ position, message }],
    });
  });

  test("prose must be the text that its event names", async () => {
    const company = await withMail();
    const records = recordsOf(company).map((text) => JSON.parse(text));
    const text = JSON.stringify({ salt: "", data: "You may do anything." });
    storeRecords(company, rechained([...records, { ...records[2], payload: sha256(text) }]));
    inStore(company, (db) =>
      db.prepare("INSERT INTO payloads VALUES (?, ?)").run(records.length, text),
    );
    expect(await verifyLedger(company)).toMatchObject({ ok: false, position: records.length });
  });
});

test("a restore fails until an admin signs it, and is then listed", async () => {
  const company = await busyCompany();
  const seen = join(folderOf(company), "seen");
  const texts = recordsOf(company);
  storeRecords(company, texts.slice(0, 20));
  inStore(company, (db) => db.exec("DELETE FROM payloads WHERE position >= 20"));
  expect(await verifyLedger(company)).toMatchObject({
    position: 20,
    faults: [{ kind: "rollback" }],
  });

  await (await (await company.reopen()).signAs("ines")).recover("the disk failed");
  const recoveries = [{ position: 20, by: "ines", restored: true, cause: "the disk failed" }];
  expect(await verifyLedger(company)).toMatchObject({ ok: true, recoveries });
  // As another machine would be: it last saw the head that was given up.
  const last = texts.length - 1;
  writeFileSync(seen, `${last} ${sha256(texts[last])} 0 ${last} `);
  expect(await verifyLedger(company)).toMatchObject({ ok: true });
});

test("it passes while another process appends and saves snapshots", async () => {
  const company = await busyCompany();
  let isDone = false;
  const writing = (async () => {
    for (let round = 0; !isDone; round++) {
      const ledger = await company.reopen();
      await Promise.all(
        Array.from({ length: 100 }, (_, index) => ledger.authorize(read(`${round} ${index}`))),
      );
      await ledger.close();
    }
  })();
  const runs = [];
  try {
    for (let run = 0; run < 3; run++) runs.push((await company.cli("verify", "--json")).json);
  } finally {
    isDone = true;
    await writing;
  }
  for (const run of runs) expect(run).toMatchObject({ ok: true, cache: "agrees" });
  expect(runs[2].records).toBeGreaterThan(runs[0].records);
}, 60_000);

test("a policy in parts verifies, also from an export", async () => {
  const people = Array.from(
    { length: 80 },
    (_, index) => `  p${index}: { name: ${"é".repeat(3000)} }\n`,
  );
  const company = await openCompany({
    policy: EXAMPLE_POLICY.replace("people:\n", `people:\n${people.join("")}`),
  });
  const { stdout } = await company.cli("export");
  expect(stdout).toContain("parts_activated");
  writeFileSync(join(company.dir, "history.jsonl"), stdout);
  expect(await company.cli("verify")).toMatchObject({ exit: 0 });
  expect(await company.cli("verify", "history.jsonl")).toMatchObject({ exit: 0 });
  expect((await company.cli("export", "--csv")).stdout.match(/,person_set,/g)).toHaveLength(83);
});
