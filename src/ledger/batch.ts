/** Commands decided one after another, to be made durable by one append. */
import * as E from "fp-ts/lib/Either.js";
import type { RecordEvent } from "../domain/events.js";
import type { Digest } from "../domain/gate/secrets.js";
import { type Decided, refuse } from "../domain/refusal.js";
import type { Moment } from "../domain/state/activity.js";
import { describeHold } from "../domain/state/admission.js";
import type { Fold } from "./fold.js";
import { FORMAT, StoredRecord, sealPayload } from "./record.js";
import { MAX_APPEND_BYTES, type Payload } from "./store.js";

/** The head of the ledger, as a command meets it. */
export interface Present extends Moment {
  readonly digest: Digest;
  /** This machine's clock. `now` is the same, except that it never runs backwards. */
  readonly clock: number;
  /** Why the head is not to be trusted: it went back, was restored, or has moved to another store. */
  readonly rollback: string | undefined;
  /** The signed time of the last restore that this machine saw, in whichever history. */
  readonly seenRestore: number;
}

/** A command's answer, and the record that must be durable before the answer is given. */
export interface Proposal<A> {
  readonly result: A;
  readonly record?: {
    readonly actor: string;
    readonly events: readonly RecordEvent[];
    readonly payload?: unknown;
    /** Only a recovery may be dated before the head. It may follow one that is not trusted. */
    readonly recovers?: boolean;
    /** So may the records of a migration or a restore. */
    readonly moves?: boolean;
  };
}

export type Command<A> = (present: Present) => Decided<Proposal<A>>;

const MAX_PAYLOAD_LENGTH = 32 * 1024 * 1024;

/** The command's record does not fit in this batch, and belongs in the next. */
export const FULL = Symbol("full");

export class Batch {
  readonly expected: number;
  readonly records: string[] = [];
  readonly payloads: Payload[] = [];
  /** Takes back every command, should the append not happen. */
  readonly undo: () => void;
  bytes = 0;
  private payloadLength = 0;

  constructor(
    private readonly fold: Fold,
    private readonly setting: Pick<Present, "digest" | "clock" | "rollback" | "seenRestore"> & {
      readonly writer: string;
    },
  ) {
    this.expected = fold.head.position + 1;
    this.undo = fold.savepoint();
  }

  decide<A>(command: Command<A>): Decided<A> | typeof FULL {
    const { authority, activity, head } = this.fold;
    const { digest, clock, seenRestore } = this.setting;
    const rollback = authority.hold ? describeHold(authority.hold) : this.setting.rollback;
    const position = head.position + 1;
    const now = Math.max(clock, head.time);
    const proposal = command({
      authority,
      activity,
      now,
      position,
      head: head.hash,
      digest,
      clock,
      rollback,
      seenRestore,
    });
    if (E.isLeft(proposal)) return proposal;
    const { record, result } = proposal.right;
    if (record === undefined || record.events.length === 0) return E.right(result);
    if (rollback !== undefined && !record.recovers && !record.moves)
      return refuse("ledger_fault", rollback);

    const payload =
      record.payload === undefined ? undefined : sealPayload(position, record.payload);
    const added = this.add(
      {
        format: FORMAT,
        position,
        time: record.recovers ? clock : now,
        actor: record.actor,
        writer: this.setting.writer,
        previous: head.hash,
        authority: authority.version,
        payload: payload?.hash,
        events: record.events,
      },
      payload,
    );
    return added === FULL || E.isLeft(added) ? added : E.right(result);
  }

  private add(record: StoredRecord, payload: Payload | undefined): Decided<unknown> | typeof FULL {
    // A record that could not be read back would block the gate for good.
    if (!StoredRecord.is(record))
      return refuse("bad_input", "This cannot be recorded: it is not well formed.");
    const text = JSON.stringify(record);
    const bytes = Buffer.byteLength(text);
    if (bytes >= MAX_APPEND_BYTES)
      return refuse("bad_input", "This cannot be recorded: it exceeds 512 KiB.");
    if (this.bytes + bytes >= MAX_APPEND_BYTES || this.payloadLength > MAX_PAYLOAD_LENGTH)
      return FULL;

    const undo = this.fold.savepoint();
    const entry = this.fold.accept(record, text);
    if (E.isLeft(entry)) {
      undo();
      return entry;
    }
    this.records.push(text);
    this.bytes += bytes;
    if (payload !== undefined) {
      this.payloads.push(payload);
      this.payloadLength += payload.text.length;
    }
    return entry;
  }
}
