/** Signing what a person has agreed to. */

import type { Draft, RecordEvent, Statement } from "../domain/events.js";
import { DAY, MINUTE } from "../domain/policy/values.js";
import { fingerprintOf } from "../domain/state/authority.js";
import { randomId, type SigningKey, sha256 } from "./crypto.js";

const LIFETIME = 15 * MINUTE;
/** The fold remembers a statement's id until it expires, so that must not be far off. */
export const MAX_STATEMENT_LIFETIME = DAY;

/** Escaped inside a record, a character takes at most three bytes, which keeps this under the limit. */
const MAX_PART_LENGTH = 128 * 1024;

export interface SignedStatement {
  /** Inert until the statement names their hash. Each goes in a record of its own, before it. */
  readonly parts: readonly RecordEvent[];
  readonly signed: RecordEvent;
}

function splitIntoParts(text: string, hash: string): RecordEvent[] {
  const parts: RecordEvent[] = [];
  for (let start = 0; start < text.length; ) {
    let part = text.slice(start, start + MAX_PART_LENGTH);
    if (!part.isWellFormed()) part = part.slice(0, -1);
    parts.push({ type: "statement_part", hash, index: parts.length, text: part });
    start += part.length;
  }
  return parts;
}

export function signStatement(
  draft: Draft,
  ledger: string,
  key: SigningKey,
  now: number,
): SignedStatement {
  const events = JSON.stringify(draft.events);
  const hash = events.length > MAX_PART_LENGTH ? sha256(events) : undefined;
  const statement = JSON.stringify({
    type: draft.type,
    ledger,
    id: randomId(12),
    key: fingerprintOf(key.publicKey),
    basis: draft.basis,
    expires: now + LIFETIME,
    events: hash === undefined ? draft.events : [{ type: "parts_activated", hash }],
  } satisfies Statement);
  return {
    parts: hash === undefined ? [] : splitIntoParts(events, hash),
    signed: { type: "signed", statement, signature: key.sign(statement) },
  };
}
