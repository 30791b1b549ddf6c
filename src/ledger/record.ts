/** The stored form of records, statements and payloads. */
import { randomUUID } from "node:crypto";
import * as E from "fp-ts/lib/Either.js";
import type * as t from "io-ts";
import { type Codec, integer, isObject, list, scalar, string, struct } from "../domain/codec.js";
import type { Entry } from "../domain/entry.js";
import { type Event, RecordEvent, type Signer, Statement } from "../domain/events.js";
import { repeatedKey } from "../domain/json.js";
import { GrantbookError } from "../domain/refusal.js";
import { sha256 } from "./crypto.js";
import { MAX_APPEND_BYTES, type Payload } from "./store.js";

export const FORMAT = 1;
export const NO_HASH = "0".repeat(64);

export const personActor = (person: string): string => `person:${person}`;
export const agentActor = (agent: string): string => `agent:${agent}`;
export const SYSTEM_ACTOR = "system";

/** Any other text could pass for a person's name, and need no signature. */
const Actor = scalar<string>(
  "an actor",
  (value) => typeof value === "string" && /^(?:agent:|person:|system$)/.test(value),
  { type: "string" },
);

const YEAR_10000 = 253_402_300_800_000;

const Time = scalar<number>(
  "an instant that can be written as a date",
  (value) => integer.is(value) && value >= 0 && value < YEAR_10000,
  { type: "integer" },
);

export const StoredRecord = struct(
  {
    format: integer,
    position: integer,
    time: Time,
    actor: Actor,
    // Without it, two processes could write the same bytes and both believe that they had won.
    writer: string,
    previous: string,
    authority: integer,
    events: list(RecordEvent),
  },
  { payload: string },
);
export type StoredRecord = t.TypeOf<typeof StoredRecord>;

/** The log cannot be trusted from this position on. */
export class Damage extends GrantbookError {
  constructor(
    readonly position: number,
    readonly problem: string,
  ) {
    super("ledger_fault", `The ledger cannot be read past record ${position}: ${problem}`, {
      position,
    });
  }
}

/** The record does not name the hash of the one before it, so either may be the altered one. */
export class BrokenLink extends Damage {
  constructor(position: number) {
    super(
      position,
      "It does not follow from the record before it: one of the two has been altered.",
    );
  }
}

export class NewerFormat extends Damage {
  constructor(position: number, format: number) {
    super(
      position,
      `It is in format ${format}, and this Grantbook reads format ${FORMAT}. Upgrade Grantbook.`,
    );
  }
}

export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** For files that people read too: given a key twice, they could take the other value. */
export function parseUnambiguous(text: string): unknown {
  const value = parseJson(text);
  return value === undefined || repeatedKey(text) !== undefined ? undefined : value;
}

/** Reads JSON that is already in its stored form. */
export function parseStored<A>(codec: Codec<A>, text: string): A | undefined {
  const value = parseJson(text);
  return codec.is(value) ? value : undefined;
}

/** Counts bytes only where the text is long enough to need it. */
const isOversized = (text: string): boolean =>
  text.length * 3 >= MAX_APPEND_BYTES && Buffer.byteLength(text) >= MAX_APPEND_BYTES;

export function parseRecord(text: string, position: number): StoredRecord {
  const record = parseJson(text);
  if (isObject(record) && typeof record.format === "number" && record.format > FORMAT) {
    throw new NewerFormat(position, record.format);
  }
  const isStorable = record !== undefined && text.isWellFormed() && !isOversized(text);
  if (!isStorable || !StoredRecord.is(record) || record.format !== FORMAT) {
    throw new Damage(position, "It is not a well-formed record.");
  }
  if (record.position !== position) {
    throw new Damage(position, `The record that stands there is number ${record.position}.`);
  }
  return record;
}

export const toEntry = (
  { position, time, actor, authority, payload }: StoredRecord,
  hash: string,
  events: readonly Event[],
  signer: Signer | undefined,
): Entry => ({ position, time, actor, hash, authority, payload, events, signer });

/** Reads one record alone, for display. Only the fold can check its place, signature and role. */
export function readEntry(text: string, position: number, hash = sha256(text)): Entry {
  const record = parseRecord(text, position);
  let signer: Signer | undefined;
  const events = record.events.flatMap((event): readonly Event[] => {
    if (event.type !== "signed") return [event];
    const statement = parseStored(Statement, event.statement);
    if (statement === undefined) throw new Damage(position, "Its statement is not well formed.");
    signer = { person: record.actor.slice(personActor("").length), key: statement.key };
    return statement.events;
  });
  return toEntry(record, hash, events, signer);
}

/** The salt keeps anyone from guessing an erased payload from its hash. */
export function sealPayload(position: number, data: unknown): Payload {
  const text = JSON.stringify({ salt: randomUUID(), data });
  return { position, hash: sha256(text), text };
}

export function openPayload({ position, hash, text }: Payload): E.Either<Damage, unknown> {
  return sha256(text) === hash
    ? E.right(JSON.parse(text).data)
    : E.left(new Damage(position, "Its payload has been altered."));
}
