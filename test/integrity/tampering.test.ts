import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { checkpoint } from "../../src/services/integrity/checkpoint.js";
import { unwrap } from "../../src/services/result.js";
import {
  changesAuthority,
  exportOf,
  folderOf,
  rechained,
  recordAfter,
  recordsOf,
  seededCompany,
  statementIn,
  storeRecords,
  verifyLedger,
  verifyLines,
  verifyRecords,
  withLog,
} from "./support.js";

const FORGED = {
  type: "operation_started",
  gate: 1,
  agent: "scout",
  digest: "made up",
  effects: [{ action: "stock.delete", grant: "scout-research/look", risk: "R3" }],
  reason: "granted",
  leaseEnds: 0,
};

const forgedAfter = (record) => recordAfter(record, "agent:scout", [FORGED]);

/** Takes a record's place, and leaves the version of Authority as it was. */
const fillerFor = (record) =>
  recordAfter(record, "system", [
    changesAuthority(record)
      ? { type: "mandate_suspended", mandate: "none", after: "failed", count: 1 }
      : { type: "payloads_erased", count: 1, through: 0 },
  ]);

const ATTACKS = {
  editing: (records, at) => records.with(at, { ...records[at], writer: "someone" }),
  dropping: (records, at) => records.toSpliced(at, 1),
  reordering: (records, at) =>
    at + 1 < records.length ? records.toSpliced(at, 2, records[at + 1], records[at]) : undefined,
  duplicating: (records, at) => records.toSpliced(at, 0, records[at]),
  "forging a new one": (records, at) => records.toSpliced(at, 0, forgedAfter(records[at])),
  "forging one in its place": (records, at) => records.with(at, fillerFor(records[at])),
};

/** The first bad position, or nothing if only a checkpoint or the last seen head can tell. */
const WITHOUT_REHASHING = {
  editing: (at, last) => (at < last ? at : undefined),
  dropping: (at, last) => (at < last ? at : undefined),
  reordering: (at) => at,
  duplicating: (at) => at + 1,
  // The forgery is well formed, so the record that it displaced is the first out of place.
  "forging a new one": (at) => (at === 0 ? 0 : at + 1),
  "forging one in its place": (at, last) => (at < last ? at : undefined),
};

/** With the hashes recomputed, only a statement that has lost what it rests on gives it away. */
function firstUnsupported(records) {
  const [used, keys, people, requests] = [new Set(), new Set(), new Set(), new Map()];
  let version = 0;
  const position = records.findIndex((record, position) => {
    const statement = statementIn(record);
    if ((position === 0) !== (statement?.type === "init")) return true;
    for (const event of record.events) {
      if (event.type === "operation_started") requests.delete(event.request);
      if (event.type !== "approval_requested") continue;
      for (const [earlier, digest] of requests)
        if (digest === event.digest) requests.delete(earlier);
      requests.set(position, event.digest);
    }
    if (statement !== undefined) {
      const { type, id, key, basis, events } = statement;
      const { request } = events[0];
      const due = type === "approve" ? `req-${request} ${requests.get(request)}` : `${version}`;
      if (used.has(id) || (position > 0 && !keys.has(key)) || (basis ?? due) !== due) return true;
      if (type === "invite" && !people.has(events[0].person)) return true;
      used.add(id);
      for (const event of events) if (event.type === "person_set") people.add(event.id);
      for (const { publicKey } of events) if (publicKey) keys.add(publicKey.slice(0, 24));
    }
    if (changesAuthority(record)) version = position;
    return false;
  });
  return position < 0 ? undefined : position;
}

async function sealedHistory() {
  const company = await seededCompany();
  const checkpoints = [await withLog(company, (log) => unwrap(checkpoint(log)))];
  const texts = recordsOf(company);
  const seenPath = join(folderOf(company), "seen");
  const seen = readFileSync(seenPath);
  const records = texts.map((text) => JSON.parse(text));
  expect(records.length).toBeGreaterThan(30);
  expect(rechained(records)).toEqual(texts);
  const onThisMachine = (tampered) => {
    storeRecords(company, tampered);
    writeFileSync(seenPath, seen);
    return verifyLedger(company);
  };
  return { company, texts, records, checkpoints, onThisMachine };
}

describe.each(Object.keys(ATTACKS))("%s, at every position", { timeout: 60_000 }, (attack) => {
  test.each(["without", "with"])("%s the hashes recomputed", async (rehashing) => {
    const { texts, records, checkpoints, onThisMachine } = await sealedHistory();
    const last = records.length - 1;
    const outcomes = new Set();
    for (const at of records.keys()) {
      const changed = ATTACKS[attack](records, at);
      if (changed === undefined) continue;
      const tampered =
        rehashing === "with" ? rechained(changed) : changed.map((each) => JSON.stringify(each));
      const position =
        rehashing === "with" ? firstUnsupported(changed) : WITHOUT_REHASHING[attack](at, last);
      const ok = position === undefined;
      outcomes.add(ok);
      const alone = await verifyRecords(tampered);
      expect({ at, ok: alone.ok, position: alone.position }).toEqual({ at, ok, position });

      // What only adds to the checkpointed history is like any later record.
      const isExtension = texts.every((text, index) => tampered[index] === text);
      const expected = { at, ok: ok && isExtension };
      expect({ at, ok: (await verifyRecords(tampered, { checkpoints })).ok }).toEqual(expected);
      expect({ at, ok: (await onThisMachine(tampered)).ok }).toEqual(expected);
    }
    if (rehashing === "with") expect(outcomes).toContain(true);
    else expect(outcomes).toContain(false);
  });
});

test("an edit of any record is named exactly, on this machine and in an export", async () => {
  const { texts, onThisMachine } = await sealedHistory();
  const lines = exportOf(texts);
  for (const at of texts.keys()) {
    const edited = texts[at].replace(/"writer":"\w+"/, '"writer":"someone"');
    const line = JSON.stringify({ ...JSON.parse(lines[at]), record: edited });
    const expected = { ok: false, position: at };
    expect(await verifyLines(lines.with(at, line))).toMatchObject(expected);
    expect(await onThisMachine(texts.with(at, edited))).toMatchObject(expected);
  }
}, 60_000);

test("an edit inside any statement is caught outright, with the hashes recomputed", async () => {
  const { records } = await sealedHistory();
  const signed = [...records.keys()].filter((at) => statementIn(records[at]));
  expect(signed.length).toBeGreaterThan(8);
  for (const at of signed) {
    const statement = statementIn(records[at]);
    const edited = JSON.stringify({ ...statement, expires: statement.expires + 1 });
    const events = [{ ...records[at].events[0], statement: edited }];
    const found = await verifyRecords(rechained(records.with(at, { ...records[at], events })));
    expect(found).toMatchObject({ ok: false, position: at });
    expect(found.faults[0].message).toContain("signature");
  }
});

test("a revocation that is taken out shows only against a later checkpoint", async () => {
  const { records, checkpoints } = await sealedHistory();
  const at = records.findIndex((record) => statementIn(record)?.type === "revoke");
  const tampered = rechained(records.toSpliced(at, 1));
  expect(await verifyRecords(tampered)).toMatchObject({ ok: true });
  expect(await verifyRecords(tampered, { checkpoints })).toMatchObject({
    ok: false,
    faults: [{ kind: "checkpoint" }],
  });
});

test("a cut at any position passes alone, and fails by a checkpoint or the last seen head", async () => {
  const { company, texts, checkpoints, onThisMachine } = await sealedHistory();
  for (let length = 1; length < texts.length; length++) {
    const cut = texts.slice(0, length);
    const expected = { ok: false, position: length };
    expect(await verifyRecords(cut)).toMatchObject({ ok: true, records: length });
    expect(await verifyRecords(cut, { checkpoints })).toMatchObject(expected);
    expect(await onThisMachine(cut)).toMatchObject(expected);
  }
  // Whoever can also write this machine's folder is found out by the checkpoint alone.
  rmSync(join(folderOf(company), "seen"));
  expect(await verifyLedger(company)).toMatchObject({ ok: true });
  expect(await verifyLedger(company, { checkpoints })).toMatchObject({ ok: false });
  expect(await onThisMachine([])).toMatchObject({ ok: false, position: 0 });
}, 60_000);

test("a forged operation at the head is not a matter of integrity", async () => {
  const { records, checkpoints } = await sealedHistory();
  const extended = rechained([...records, forgedAfter(records.at(-1))]);
  expect(await verifyRecords(extended, { checkpoints })).toMatchObject({ ok: true });
});

test("a wholly made-up history fails by its root key, a checkpoint, or the pinned first record", async () => {
  const { texts, checkpoints, onThisMachine } = await sealedHistory();
  const { root } = await verifyRecords(texts);
  const madeUp = recordsOf(await seededCompany());
  const expected = { ok: false, position: 0 };
  expect(await verifyRecords(madeUp)).toMatchObject({ ok: true });
  expect(await verifyRecords(texts, { root: ` ${root.toUpperCase()}` })).toMatchObject({
    ok: true,
  });
  expect(await verifyRecords(madeUp, { root })).toMatchObject(expected);
  expect(await verifyRecords(madeUp, { checkpoints })).toMatchObject(expected);
  expect(await onThisMachine(madeUp)).toMatchObject(expected);
});
