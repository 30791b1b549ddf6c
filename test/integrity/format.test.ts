/** Format 1, as test/fixtures/format-1 holds it and docs/format.md states it. */
import { createHash } from "node:crypto";
import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { openLedger } from "../../src/api/library.js";
import { RecordEvent, SignedEvent, Statement } from "../../src/domain/events.js";
import { Checkpoint } from "../../src/ledger/integrity/checkpoint.js";
import { StoredRecord } from "../../src/ledger/record.js";
import { attach } from "../../src/services/project/founding.js";
import { unwrap } from "../../src/services/result.js";
import { runCli, temporaryPlace } from "../support/company.js";
import { verifyIndependently } from "./independent-verifier.js";
import {
  exportOf,
  inStore,
  read,
  rechained,
  recordsOf,
  seededCompany,
  sha256,
  statementIn,
  verifyLedger,
  verifyLines,
} from "./support.js";

const FIXTURE = "test/fixtures/format-1";
const PAGE = readFileSync("docs/format.md", "utf8");
const LINES = readFileSync(join(FIXTURE, "export.jsonl"), "utf8").trimEnd().split(/\r?\n/);
const CHECKPOINT = JSON.parse(readFileSync(join(FIXTURE, "checkpoint.json"), "utf8"));
const RECORDS = LINES.map((line) => JSON.parse(JSON.parse(line).record));

const VARIANTS = [...SignedEvent.schema.oneOf, ...RecordEvent.schema.oneOf];
const wordsOf = (schema) => schema.anyOf[0].enum;
const typeOf = (variant) => wordsOf(variant.properties.type)[0];

async function fixtureLedger() {
  const place = temporaryPlace();
  cpSync(join(FIXTURE, "ledger"), join(place.home, "ledgers", CHECKPOINT.ledger), {
    recursive: true,
  });
  await unwrap(attach(place, CHECKPOINT.ledger));
  return place;
}

test("the fixture holds every type of event and statement", () => {
  const statements = RECORDS.flatMap((record) => statementIn(record) ?? []);
  const typesIn = (items) => [...new Set(items.map(({ type }) => type))].sort();
  const events = [...RECORDS, ...statements].flatMap((each) => each.events);
  expect(typesIn(events)).toEqual(VARIANTS.map(typeOf).sort());
  expect(typesIn(statements)).toEqual(wordsOf(Statement.schema.properties.type).toSorted());
});

test("the fixture verifies, as a ledger and as an export, and exports the same", async () => {
  const place = await fixtureLedger();
  const options = { root: CHECKPOINT.root, checkpoints: [CHECKPOINT] };
  const expected = {
    ok: true,
    records: LINES.length,
    checkpoints: [{ position: LINES.length - 1 }],
  };
  expect(await verifyLedger(place, options)).toMatchObject(expected);
  expect(await verifyLines(LINES, options)).toMatchObject(expected);
  expect((await runCli(place, ["export"])).stdout).toBe(`${LINES.join("\n")}\n`);
});

test("the fixture answers questions, and takes new records", async () => {
  const place = await fixtureLedger();
  const clock = () => Date.parse(CHECKPOINT.time);
  const ledger = await openLedger({ ...place, clock });
  onTestFinished(() => ledger.close());
  expect((await ledger.view()).grants("clerk").map(({ id }) => id)).toEqual([
    "daily/stock",
    "refunds/small",
  ]);
  expect(await ledger.check(read("first-read"))).toMatchObject({ reason: "already_done" });
  const [request] = await ledger.requests();
  expect(request).toMatchObject({ status: "pending", args: { amount: 75, note: "Torn cover" } });

  expect(await ledger.authorize(read())).toMatchObject({ verdict: "allow" });
  await (await ledger.signAs("ines", { passphrase: "fixture" })).revoke("daily/stock");
  expect(await ledger.authorize(read())).toMatchObject({ reason: "revoked" });
  const found = await verifyLedger(place, { checkpoints: [CHECKPOINT] });
  expect(found.ok).toBe(true);
  expect(found.records).toBeGreaterThan(LINES.length + 2);
});

test("a verifier that follows the page, and shares no code, agrees", async () => {
  const { root, hash } = CHECKPOINT;
  expect(verifyIndependently(LINES, CHECKPOINT)).toEqual({ root, hash });
  const fresh = exportOf(recordsOf(await seededCompany()));
  expect(verifyIndependently(fresh).hash).toBe((await verifyLines(fresh)).head.hash);

  const promoted = JSON.stringify(RECORDS[1]).replace("categories", "domains");
  expect(() =>
    verifyIndependently(exportOf(rechained([RECORDS[0], JSON.parse(promoted)]))),
  ).toThrow("signature");
  expect(() => verifyIndependently(LINES.toSpliced(6, 1))).toThrow("chain");
  expect(() => verifyIndependently(LINES.slice(0, -1), CHECKPOINT)).toThrow("checkpoint");
});

test("payloads and digests are made as the page says", async () => {
  const payloads = new Map(
    inStore(await fixtureLedger(), (db) =>
      db.prepare("SELECT * FROM payloads WHERE payload NOT NULL").raw().all(),
    ),
  );
  for (const [position, text] of payloads) expect(sha256(text)).toBe(RECORDS[position].payload);
  const key = JSON.parse(payloads.get(0)).data;
  expect(sha256(key)).toBe(statementIn(RECORDS[0]).events[0].digestKey);
  const canonical =
    '{"action":"order.refund","args":{"amount":75,"card":"4111111111111111","note":"Torn cover","order":"4"},"resource":"orders/4"}';
  expect(PAGE).toContain(canonical);
  expect(RECORDS.at(-1).events[0].digest).toBe(
    createHash("sha512-256").update(key).update(canonical).digest("base64url"),
  );
});

test("the page has a row for every event, with exactly its fields, and names every other field", () => {
  for (const variant of VARIANTS) {
    const row = PAGE.split("\n").find((line) => line.startsWith(`| \`${typeOf(variant)}\` |`));
    const named = [...(row?.split("|")[2] ?? "").matchAll(/`(\w+\??)`/g)].map(([, name]) => name);
    const fields = Object.keys(variant.properties)
      .filter((name) => name !== "type")
      .map((name) => (variant.required.includes(name) ? name : `${name}?`));
    expect([typeOf(variant), ...named.sort()]).toEqual([typeOf(variant), ...fields.sort()]);
  }
  const namesIn = (schema) =>
    schema instanceof Object
      ? [...Object.keys(schema.properties ?? {}), ...Object.values(schema).flatMap(namesIn)]
      : [];
  const names = new Set(
    [StoredRecord, Statement, Checkpoint].flatMap(({ schema }) => namesIn(schema)),
  );
  expect([...names].filter((name) => !new RegExp(`\`${name}\\??\``).test(PAGE))).toEqual([]);
});
