/** Folds records into state. It checks everything, and in the same way on write as on read. */
import * as E from "fp-ts/lib/Either.js";
import { pipe } from "fp-ts/lib/function.js";
import { beginsSubject, type Entry } from "../domain/entry.js";
import {
  type Event,
  MAX_STATEMENT_LIFETIME,
  type RecordEvent,
  type SignedEvent,
  SignedEvents,
  type Signer,
  type Stamp,
  Statement,
} from "../domain/events.js";
import { accepted, type Decided, refuse, toRefusal } from "../domain/refusal.js";
import { Activity, evolveActivity, type Moment, sweep } from "../domain/state/activity.js";
import { admit, checkGovernable, signerOf } from "../domain/state/admission.js";
import {
  type Authority,
  type AuthorityDraft,
  changesAuthority,
  draftOf,
  emptyAuthority,
  evolveAuthority,
} from "../domain/state/authority.js";
import { isSignedBy, sha256 } from "./crypto.js";
import {
  BrokenLink,
  Damage,
  NO_HASH,
  parseRecord,
  parseStored,
  personActor,
  type StoredRecord,
  toEntry,
} from "./record.js";

/** Raised whenever the same records would fold to a different state, or it is kept differently. */
export const FOLD_VERSION = 5;

export interface Head {
  readonly position: number;
  readonly hash: string;
  readonly time: number;
}

export const EMPTY_HEAD: Head = { position: -1, hash: NO_HASH, time: 0 };

type Signed = Extract<RecordEvent, { type: "signed" }>;

interface Admitted {
  readonly signer: Signer;
  readonly events: readonly SignedEvent[];
}

const forbidden = (message: string) => refuse("forbidden", message);
const foreign = forbidden("It was signed for another ledger.");

/** What resolving an operation can bring about. No other unsigned event shares a signed record. */
const CONSEQUENCES: readonly string[] = ["operation_reopened", "run_spent", "mandate_suspended"];

/** Kept among the used statements: whatever expires before its value may have been forgotten. */
const FORGOTTEN = "";

export class Fold {
  /** Whether nobody else has seen the present Authority, so that it can change in place. */
  private isPrivate = false;

  constructor(
    public head: Head = EMPTY_HEAD,
    private current: Authority = emptyAuthority(),
    readonly activity = new Activity(),
  ) {}

  /** Immutable from now on. */
  get authority(): Authority {
    this.isPrivate = false;
    return this.current;
  }

  /** Folds the next stored record, or throws `Damage` and must not be used again. */
  read(text: string): Entry {
    const position = this.head.position + 1;
    const record = parseRecord(text, position);
    if (record.previous !== this.head.hash) throw new BrokenLink(position);
    const entry = this.accept(record, text);
    if (E.isLeft(entry)) throw new Damage(position, entry.left.message);
    return entry.right;
  }

  /** A refusal leaves the state half changed: restore a savepoint. */
  accept(record: StoredRecord, text: string): Decided<Entry> {
    try {
      return this.checkAndFold(record, text);
    } catch (error) {
      // Folding reads nothing but records, so a value that it cannot handle came from this one.
      return E.left(toRefusal(error));
    }
  }

  private checkAndFold(record: StoredRecord, text: string): Decided<Entry> {
    const { position, time } = record;
    if (record.authority !== this.current.version)
      return forbidden("It names the wrong Authority.");
    if (record.events.length === 0) return forbidden("It holds no events.");
    // Two requests in one record would share their approvals.
    if (record.events.length > 1 && record.events.filter(beginsSubject).length > 1)
      return forbidden("It begins more than one operation or request.");
    let stamp: Stamp = record;
    let events = record.events as readonly Event[];
    for (const [index, event] of record.events.entries()) {
      if (event.type !== "signed") {
        this.evolve(event, stamp);
        continue;
      }
      const admitted = this.fold(event, record);
      if (E.isLeft(admitted)) return admitted;
      stamp = { position, time, signer: admitted.right.signer };
      events = [...events.slice(0, index), ...admitted.right.events, ...events.slice(index + 1)];
    }
    if (stamp.signer === undefined && (position === 0 || record.actor.startsWith("person:"))) {
      return forbidden("It lacks the signature of the person that it speaks for.");
    }
    if (time < this.head.time && !events.some(({ type }) => type === "recovered")) {
      return forbidden("It is dated before the record that it follows.");
    }
    sweep(this.activity, stamp);
    this.head = { position, hash: sha256(text), time };
    return E.right(toEntry(record, this.head.hash, events, stamp.signer));
  }

  /** Returns a function that takes the state back to this point, until `journal.keep()`. */
  savepoint(): () => void {
    const { head, authority, activity } = this;
    const { periods, swept } = activity;
    const mark = activity.journal.mark();
    return () => {
      activity.journal.undoTo(mark);
      Object.assign(activity, { periods, swept });
      Object.assign(this, { head, current: authority, isPrivate: false });
    };
  }

  private evolve(event: Event, stamp: Stamp): void {
    evolveActivity(this.activity, event, stamp);
    if (!changesAuthority(event)) return;
    if (!this.isPrivate) this.current = draftOf(this.current);
    this.isPrivate = true;
    evolveAuthority(this.current as AuthorityDraft, event, stamp);
  }

  private fold(signed: Signed, record: StoredRecord): Decided<Admitted> {
    const statement = parseStored(Statement, signed.statement);
    if (statement === undefined) return forbidden("Its statement is not well formed.");
    const isInPlace = (event: RecordEvent) =>
      event === signed || (statement.type === "resolve" && CONSEQUENCES.includes(event.type));
    if (!record.events.every(isInPlace))
      return forbidden("It holds events beside its statement, which nobody signed.");
    const { position, time } = record;
    if (position > 0 && statement.ledger !== this.current.ledger) return foreign;
    const { current: authority, activity, head } = this;
    const moment: Moment = { authority, activity, now: time, position, head: head.hash };
    return pipe(
      E.Do,
      E.bind("signer", () => this.authenticate(statement, signed, record)),
      E.tap(() => this.useOnce(statement, time)),
      E.bind("events", () => this.eventsOf(statement)),
      E.tap(({ signer, events }) => admit(moment, signer, { ...statement, events })),
      E.tap(({ signer, events }) => {
        for (const event of events) this.evolve(event, { position, time, signer });
        if (statement.ledger !== this.current.ledger) return foreign;
        const touchesAdmins = events.some(({ type }) => /^(person|key)_/.test(type));
        return touchesAdmins ? checkGovernable(this.current) : accepted;
      }),
    );
  }

  private authenticate(
    statement: Statement,
    signed: Signed,
    record: StoredRecord,
  ): Decided<Signer> {
    return pipe(
      signerOf(this.current, statement),
      E.flatMap(({ person, key, publicKey }) =>
        isSignedBy(publicKey, signed.statement, signed.signature) &&
        record.actor === personActor(person)
          ? E.right({ person, key })
          : forbidden("Its signature is not that of the person it names."),
      ),
    );
  }

  private useOnce({ type, id, expires }: Statement, time: number): Decided<void> {
    const { statements } = this.activity;
    if (time > expires) return forbidden("The statement had expired. Sign it again.");
    if (expires > time + MAX_STATEMENT_LIFETIME)
      return forbidden("The statement expires too far ahead.");
    if (id === FORGOTTEN || statements.get(id) !== undefined)
      return forbidden("The statement has been used before.");
    // A record dated ahead makes the fold forget ids, and a recovery then turns the time back.
    if (type !== "recover" && expires < (statements.get(FORGOTTEN) ?? 0))
      return forbidden("The statement is older than the last recovery. Sign it again.");
    if (time < this.head.time) statements.set(FORGOTTEN, expires);
    statements.set(id, expires);
    return accepted;
  }

  private eventsOf({ events }: Statement): Decided<readonly SignedEvent[]> {
    const [first] = events;
    if (first?.type !== "parts_activated" || events.length > 1) return E.right(events);
    const { parts } = this.activity;
    const text = parts.get(first.hash)?.texts.join("") ?? "";
    parts.delete(first.hash);
    const isIntact = text.isWellFormed() && sha256(text) === first.hash;
    const whole = isIntact ? parseStored(SignedEvents, text) : undefined;
    return whole
      ? E.right(whole)
      : forbidden("The parts that the statement names are missing or altered.");
  }
}
