/** Whoever can write the store must not be able to exceed what people have signed. */
import { expect, test } from "vitest";
import { DAY } from "../../src/domain/policy/values.js";
import { fingerprintOf } from "../../src/domain/state/authority.js";
import { signingKey } from "../../src/ledger/crypto.js";
import {
  changesAuthority,
  rechained,
  recordAfter,
  recordsOf,
  refund,
  seededCompany,
  sha256,
  signedAfter,
  signersOf,
  statementIn,
  storeRecords,
  verifyRecords,
} from "./support.js";

const PROMOTION = { type: "person_set", id: "tom", person: { admin: true } };
const STOP = { type: "stop", events: [{ type: "stopped", agent: "*" }] };

async function history() {
  const company = await seededCompany();
  const records = recordsOf(company).map((text) => JSON.parse(text));
  return { company, records, ...signersOf(company) };
}

/** Forgeries come last, so that nothing after them can give them away. */
async function refusalOf(records) {
  const { position, faults } = await verifyRecords(rechained(records));
  if (position !== undefined) expect(position).toBe(records.length - 1);
  return faults[0]?.message ?? "accepted";
}

test("forged statements are refused at every position", async () => {
  const { records, ines, tom } = await history();
  const stranger = { ...ines, key: signingKey("7".repeat(64)) };
  const enrolled = records.findIndex((record) => statementIn(record)?.type === "enrol");
  for (let at = 1; at <= records.length; at++) {
    const before = records.slice(0, at);
    const last = before.at(-1);
    const basis = `${before.findLastIndex(changesAuthority)}`;
    const promote = (signer) =>
      signedAfter(last, signer, { type: "apply", basis, events: [PROMOTION] });
    const refusal = (record) => refusalOf([...before, record]);

    expect(await refusal(promote(ines))).toBe("accepted");
    expect(await refusal(promote(stranger))).toContain("not enrolled");
    expect(await refusal(promote({ ...ines, ledger: "another" }))).toContain("another ledger");
    expect(await refusal(promote(tom))).toContain(at > enrolled ? "Only an admin" : "not enrolled");
    expect(await refusal(promote({ ...ines, person: "tom" }))).toContain("signature");
    const inHerName = { ...ines, key: { ...stranger.key, publicKey: ines.key.publicKey } };
    expect(await refusal(promote(inHerName))).toContain("signature");
    for (const actor of ["system", "person:ines"])
      expect(await refusal(recordAfter(last, actor, [PROMOTION]))).toContain("not a well-formed");
    const disguised = signedAfter(last, ines, { ...STOP, events: [PROMOTION] });
    expect(await refusal(disguised)).toContain('do not make a "stop"');
  }
}, 60_000);

test("no statement can be replayed, at any later position or after it is forgotten", async () => {
  const { records } = await history();
  for (const [at, record] of records.entries()) {
    if (statementIn(record) === undefined) continue;
    for (let length = at + 1; length <= records.length; length += 3)
      expect(await refusalOf([...records.slice(0, length), record])).toMatch(/used/);
    const late = { ...record, time: record.time + DAY };
    expect(await refusalOf([...records, late])).toMatch(/expired|used/);
  }
}, 60_000);

test("turning the time back does not revive a statement that was forgotten", async () => {
  const { records, ines } = await history();
  const stop = signedAfter(records.at(-1), ines, STOP);
  const tick = recordAfter(stop, "system", [{ type: "payloads_erased", count: 1, through: 0 }]);
  const ahead = [...records, stop, { ...tick, time: stop.time + DAY }];
  const now = { ...tick, time: stop.time + 1000 };
  const recovery = signedAfter(now, ines, {
    type: "recover",
    basis: sha256(rechained(ahead).at(-1)),
    events: [{ type: "recovered", cause: "a wrong clock", restored: false, at: now.time }],
  });
  expect(await refusalOf([...ahead, recovery, signedAfter(now, ines, STOP)])).toBe("accepted");
  expect(await refusalOf([...ahead, recovery, stop])).toContain("older than the last recovery");
});

test("a revoked key signs nothing", async () => {
  const { records, ines, tom } = await history();
  const last = records.at(-1);
  const stop = signedAfter(last, tom, {
    type: "stop",
    events: [{ type: "stopped", agent: "scout" }],
  });
  const revocation = signedAfter(last, ines, {
    type: "revoke_key",
    events: [{ type: "key_revoked", key: fingerprintOf(tom.key.publicKey) }],
  });
  expect(await refusalOf([...records, stop])).toBe("accepted");
  expect(await refusalOf([...records, revocation, stop])).toContain("has been revoked");
});

test("a second request cannot hide in the record of one that will be approved", async () => {
  const { company } = await history();
  const ledger = await company.reopen();
  await ledger.authorize(refund("dear"));
  await ledger.authorize(refund("cheap"));
  await ledger.close();
  const records = recordsOf(company).map((text) => JSON.parse(text));
  const [dear, cheap] = records.slice(-2);
  const both = { ...cheap, events: [...dear.events, ...cheap.events] };
  expect(await refusalOf([...records, both])).toContain("more than one operation or request");

  storeRecords(company, rechained([...records, both]));
  expect(await (await company.reopen()).authorize(refund("dear"))).toMatchObject({
    reason: "ledger_fault",
  });
});

test("nothing unsigned can pass for a person's act", async () => {
  const { records, ines } = await history();
  const last = records.at(-1);
  const stop = signedAfter(last, ines, STOP);
  const refusal = (record) => refusalOf([...records, record]);
  for (const events of [
    [...stop.events, ...last.events],
    [...last.events, ...stop.events],
    [...stop.events, ...stop.events],
  ])
    expect(await refusal({ ...stop, events })).toContain("beside its statement");
  expect(await refusal({ ...last, actor: "person:ines" })).toContain("lacks the signature");
  for (const actor of ["ines", "Person:ines", " person:ines", "system:ines"])
    expect(await refusal({ ...last, actor })).toContain("not a well-formed");
});

test("only the very text that was signed passes, with the very signature", async () => {
  const { records, ines } = await history();
  const events = [{ type: "stopped", agent: "*", cause: "caf\ufffd" }];
  const stop = signedAfter(records.at(-1), ines, { type: "stop", events });
  const [signed] = stop.events;
  const refusal = (changes) =>
    refusalOf([...records, { ...stop, events: [{ ...signed, ...changes }] }]);
  const spare = String.fromCharCode(signed.signature.charCodeAt(85) + 1);
  expect(await refusal({})).toBe("accepted");
  expect(await refusal({ statement: signed.statement.replace("\ufffd", "\ud800") })).toContain(
    "signature",
  );
  expect(await refusal({ signature: signed.signature.slice(0, 85) + spare })).toContain(
    "signature",
  );
});

test("the parts of a statement cannot be changed or left out", async () => {
  const { records, ines } = await history();
  const last = records.at(-1);
  const text = JSON.stringify([{ type: "stopped", agent: "*", cause: "caf\ufffd" }]);
  const hash = sha256(text);
  const part = (index, text) =>
    recordAfter(last, "system", [{ type: "statement_part", hash, index, text }]);
  const activation = signedAfter(last, ines, {
    type: "stop",
    events: [{ type: "parts_activated", hash }],
  });
  const refusal = (...parts) => refusalOf([...records, ...parts, activation]);
  const [first, rest] = [part(0, text.slice(0, 9)), text.slice(9)];
  expect(await refusal(first, part(1, rest))).toBe("accepted");
  expect(await refusal(first)).toContain("missing or altered");
  expect(await refusal(first, part(1, rest.replace("*", "x")))).toContain("missing or altered");
  expect(await refusal(first, part(1, rest.replace("\ufffd", "\ud800")))).toContain(
    "missing or altered",
  );
});

test("a record that no writer would make is damage, never a crash", async () => {
  const { records, tom } = await history();
  const last = records.at(-1);
  const refusal = (changes) => refusalOf([...records, { ...last, ...changes }]);
  expect(await refusal({ time: 9e15 })).toContain("not a well-formed");
  expect(await refusal({ writer: "é".repeat(300_000) })).toContain("not a well-formed");
  expect(await refusal({ events: [] })).toContain("no events");

  const asked = records.find(({ events }) => events[0].type === "approval_requested");
  const request = recordAfter(last, asked.actor, [{ ...asked.events[0], expires: -9e15 }]);
  const events = [{ type: "rejected", request: records.length }];
  const rejection = signedAfter(last, tom, { type: "reject", events });
  expect(await refusalOf([...records, request, rejection])).toContain("is damaged");
});
