/** The stored form of records, statements and payloads. */
import { randomUUID } from "node:crypto";
import * as E from "fp-ts/lib/Either.js";
import type * as t from "io-ts";
import { type Codec, integer, isObject, list, string, struct } from "../domain/codec.js";
import type { Entry } from "../domain/entry.js";
import { type Event, RecordEvent, type Signer, Statement } from "../domain/events.js";
import { GrantbookError } from "../domain/refusal.js";
import { sha256 } from "./crypto.js";
import type { Payload } from "./store.js";

export const FORMAT = 1;
export const NO_HASH = "0".repeat(64);

export const StoredRecord = struct(
  {
    format: integer,
    position: integer,
    time: integer,
    actor: string,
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

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** Reads JSON that is already in its stored form. */
export function parseStored<A>(codec: Codec<A>, text: string): A | undefined {
  const value = parseJson(text);
  return codec.is(value) ? value : undefined;
}

export function parseRecord(text: string, position: number): StoredRecord {
  const record = parseJson(text);
  if (isObject(record) && typeof record.format === "number" && record.format > FORMAT) {
    const problem = `It is in format ${record.format}, and this Grantbook reads format ${FORMAT}. Upgrade Grantbook.`;
    throw new Damage(position, problem);
  }
  if (!StoredRecord.is(record) || record.format !== FORMAT) {
    throw new Damage(position, "It is not a well-formed record.");
  }
  if (record.position !== position) {
    throw new Damage(position, `The record that stands there is number ${record.position}.`);
  }
  return record;
}

export const personActor = (person: string): string => `person:${person}`;
export const agentActor = (agent: string): string => `agent:${agent}`;
export const SYSTEM_ACTOR = "system";

export const toEntry = (
  { position, time, actor, authority, payload }: StoredRecord,
  hash: string,
  events: readonly Event[],
  signer: Signer | undefined,
): Entry => ({ position, time, actor, hash, authority, payload, events, signer });

/** Reads one record alone, for display. Only the fold can check its place, signature and role. */
export function readEntry(text: string, position: number): Entry {
  const record = parseRecord(text, position);
  let signer: Signer | undefined;
  const events = record.events.flatMap((event): readonly Event[] => {
    if (event.type !== "signed") return [event];
    const statement = parseStored(Statement, event.statement);
    if (statement === undefined) throw new Damage(position, "Its statement is not well formed.");
    signer = { person: record.actor.slice(personActor("").length), key: statement.key };
    return statement.events;
  });
  return toEntry(record, sha256(text), events, signer);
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
