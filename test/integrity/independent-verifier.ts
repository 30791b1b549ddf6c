/** What docs/format.md says of the chain, signatures and checkpoints. It imports nothing from src. */
import assert from "node:assert";
import { createHash, createPublicKey, verify } from "node:crypto";

const sha256 = (text) => createHash("sha256").update(text, "utf8").digest("hex");

function assertSigned(publicKey, text, signature) {
  const x = Buffer.from(publicKey, "hex").toString("base64url");
  const key = createPublicKey({ key: { kty: "OKP", crv: "Ed25519", x }, format: "jwk" });
  assert(verify(null, Buffer.from(text), key, Buffer.from(signature, "base64url")), "signature");
}

const AUTHORITY_EVENTS =
  /_set$|^(person|action|agent|mandate)_removed$|^(ledger|key|token)_|^(revoked|regranted|stopped|resumed|invited|recovered|mandate_suspended)$/;

function openStatement(state, record, { statement: text, signature }) {
  const statement = JSON.parse(text);
  let { events } = statement;
  if (record.position === 0) state.ledger = events[0].ledger;
  const holders = statement.type === "enrol" ? state.invitations : state.keys;
  const holder = record.position === 0 ? events[2] : holders.get(statement.key);
  assert.equal(holder?.publicKey.slice(0, 24), statement.key, "key");
  assertSigned(holder.publicKey, text, signature);
  assert.equal(record.actor, `person:${holder.person}`, "actor");
  assert.equal(statement.ledger, state.ledger, "ledger");
  assert(record.time <= statement.expires && !state.used.has(statement.id), "single use");
  state.used.add(statement.id);
  state.root ??= statement.key;
  if (statement.type === "enrol") state.invitations.delete(statement.key);
  if (events[0].type === "parts_activated") {
    const whole = state.parts.get(events[0].hash).join("");
    assert.equal(sha256(whole), events[0].hash, "parts");
    events = JSON.parse(whole);
  }
  return events;
}

function evolve({ keys, invitations, parts }, event) {
  const { type } = event;
  if (type === "invited") invitations.set(event.publicKey.slice(0, 24), event);
  if (type === "key_enrolled") keys.set(event.publicKey.slice(0, 24), event);
  if (type === "key_revoked") keys.delete(event.key);
  if (type === "person_removed")
    for (const [key, { person }] of keys) if (person === event.id) keys.delete(key);
  if (type === "statement_part")
    parts.set(event.hash, (parts.get(event.hash) ?? []).toSpliced(event.index, 1, event.text));
}

/** Throws at the first thing that is wrong. */
export function verifyIndependently(lines, checkpoint) {
  const state = { keys: new Map(), invitations: new Map(), parts: new Map(), used: new Set() };
  const hashes = [];
  let authority = 0;
  for (const [position, line] of lines.entries()) {
    const { record: text, hash } = JSON.parse(line);
    const record = JSON.parse(text);
    const previous = hashes.at(-1) ?? "0".repeat(64);
    assert.equal(sha256(text), hash, "hash");
    assert.deepEqual(
      [record.format, record.position, record.previous, record.authority],
      [1, position, previous, authority],
      "chain",
    );
    const events = record.events.flatMap((event) =>
      event.type === "signed" ? openStatement(state, record, event) : event,
    );
    for (const event of events) evolve(state, event);
    if (events.some(({ type }) => AUTHORITY_EVENTS.test(type))) authority = position;
    hashes.push(hash);
  }
  if (checkpoint !== undefined) {
    const { signature, ...body } = checkpoint;
    assertSigned(body.machine, JSON.stringify(body, Object.keys(body).sort()), signature);
    assert.deepEqual(
      [body.ledger, body.root, body.hash],
      [state.ledger, state.root, hashes[body.position]],
      "checkpoint",
    );
  }
  return { root: state.root, hash: hashes.at(-1) };
}
