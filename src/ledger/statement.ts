/** Signing what a person has agreed to. */

import type { Draft, RecordEvent, Statement } from "../domain/events.js";
import { MINUTE } from "../domain/policy/values.js";
import { fingerprintOf } from "../domain/state/authority.js";
import { randomId, type SigningKey, sha256 } from "./crypto.js";

export const STATEMENT_LIFETIME = 15 * MINUTE;

/** Escaped inside a record, a character takes at most three bytes, which keeps this under the limit. */
const MAX_PART_LENGTH = 128 * 1024;

export interface SignedStatement {
  /** Inert until the statement names their hash. Each goes in a record of its own, before it. */
  readonly parts: readonly RecordEvent[];
  readonly signed: RecordEvent;
}

/** A statement as it travels to a server. */
export interface Unsigned {
  /** The exact text to sign. */
  readonly statement: string;
  /** The events of a statement that is too large for one record, as JSON cut into pieces. */
  readonly parts?: readonly string[] | undefined;
}

function splitIntoParts(text: string): string[] {
  const parts: string[] = [];
  for (let start = 0; start < text.length; ) {
    let part = text.slice(start, start + MAX_PART_LENGTH);
    if (!part.isWellFormed()) part = part.slice(0, -1);
    parts.push(part);
    start += part.length;
  }
  return parts;
}

/** `key` is a fingerprint. `mark` ends the id, so that it is signed too. */
export function wordStatement(
  draft: Draft,
  { ledger, key, now, mark = "" }: { ledger: string; key: string; now: number; mark?: string },
): Unsigned {
  const events = JSON.stringify(draft.events);
  const hash = events.length > MAX_PART_LENGTH ? sha256(events) : undefined;
  const statement = JSON.stringify({
    type: draft.type,
    ledger,
    id: randomId(12) + mark,
    key,
    basis: draft.basis,
    expires: now + STATEMENT_LIFETIME,
    events: hash === undefined ? draft.events : [{ type: "parts_activated", hash }],
  } satisfies Statement);
  return { statement, parts: hash === undefined ? undefined : splitIntoParts(events) };
}

/** The parts are cut afresh, so that each fits its record however they arrived. */
export function recordable(
  { statement, parts = [] }: Unsigned,
  signature: string,
): SignedStatement {
  const events = parts.join("");
  const hash = sha256(events);
  return {
    parts: splitIntoParts(events).map((text, index) => ({
      type: "statement_part",
      hash,
      index,
      text,
    })),
    signed: { type: "signed", statement, signature },
  };
}

export function signStatement(
  draft: Draft,
  ledger: string,
  key: SigningKey,
  now: number,
): SignedStatement {
  const unsigned = wordStatement(draft, { ledger, key: fingerprintOf(key.publicKey), now });
  return recordable(unsigned, key.sign(unsigned.statement));
}
