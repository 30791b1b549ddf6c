/** The port that every database implements. All else is built above it, once. */

import { GrantbookError, messageOf } from "../domain/refusal.js";
import { sha256 } from "./crypto.js";

/** Records stay under this many bytes, and so does the sum of the records in one append. */
export const MAX_APPEND_BYTES = 512 * 1024;

export interface PayloadRef {
  /** The position of the record that it belongs to. */
  readonly position: number;
  /** SHA-256 of the text, as that record states it. */
  readonly hash: string;
}

export interface Payload extends PayloadRef {
  readonly text: string;
}

/** Operating state beside the log, such as a job's last run. It is not history, and is not copied. */
export interface Slot {
  /** How many times it has been written. */
  readonly version: number;
  readonly text: string;
}

/** Records, payloads and slots are UTF-8 text, and come back exactly as they went in. */
export interface Store {
  /**
   * Stores all or nothing, durably, if the log holds exactly `expected` records; so the first new
   * one takes that position. False means that it did not. A rejection means that nobody knows.
   * If these very records stand there already, the answer may be either.
   */
  append(
    expected: number,
    records: readonly string[],
    payloads: readonly Payload[],
  ): Promise<boolean>;
  /** Up to `limit` records from a position on. Fewer means that the head was reached. */
  read(from: number, limit: number): Promise<string[]>;
  readPayload(ref: PayloadRef): Promise<string | undefined>;
  /** Resolves to how many were still there. */
  erasePayloads(refs: readonly PayloadRef[]): Promise<number>;
  /** In the order of the names. Nothing, for one that has never been written. */
  readSlots(names: readonly string[]): Promise<(Slot | undefined)[]>;
  /** Writes it if it is still at this version, which for a new one is 0. Answers as `append` does. */
  swapSlot(name: string, version: number, text: string): Promise<boolean>;
  /** Keeps other writers out during `work`, where the database can, so that none starves. */
  exclusively<A>(work: () => Promise<A>): Promise<A>;
  /** Resolves when the log may have grown, and after `limit` milliseconds at the latest. */
  changed(limit: number): Promise<void>;
  close(): Promise<void>;
}

export type Copyable = Pick<Store, "append" | "read" | "readPayload" | "erasePayloads">;

export const hasRecord = async (store: Copyable, position: number): Promise<boolean> =>
  (await store.read(position, 1)).length > 0;

/** Nothing, if the store holds no record there. */
export async function hashAt(store: Copyable, position: number): Promise<string | undefined> {
  const [text] = await store.read(position, 1);
  return text && sha256(text);
}

export const storeFault = (name: string, error: unknown): GrantbookError =>
  error instanceof GrantbookError
    ? error
    : new GrantbookError(
        "ledger_fault",
        `${name} cannot be used: ${messageOf(error).trim().replace(/\.?$/, ".")}`,
      );
