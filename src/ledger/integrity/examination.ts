/** Checks records from position 0, wherever they come from, and against what is known elsewhere. */

import { formatInstant } from "../../domain/calendar.js";
import { scalar } from "../../domain/codec.js";
import type { Entry } from "../../domain/entry.js";
import { describeHold } from "../../domain/state/admission.js";
import type { Authority } from "../../domain/state/authority.js";
import { quoted } from "../../domain/text.js";
import { Fold } from "../fold.js";
import { BrokenLink, Damage, NewerFormat } from "../record.js";
import type { Sighting } from "../witness.js";
import { type Checkpoint, isAsSigned } from "./checkpoint.js";

export interface Fault {
  readonly kind:
    | "record"
    | "newer_format"
    | "root"
    | "rollback"
    | "checkpoint"
    | "payload"
    | "cache";
  /** Absent where no record is to blame. */
  readonly position?: number | undefined;
  readonly message: string;
}

/** A signed `recover`. */
export interface Recovery {
  readonly position: number;
  readonly time: string;
  readonly by: string | undefined;
  readonly cause: string;
  /** It accepted a head that had gone back, rather than a corrected clock. */
  readonly restored: boolean;
}

/** Either names a ledger. */
export const Root = scalar<string>(
  "the first key's fingerprint (24 hexadecimal digits) or the first record's hash (64)",
  (value) => typeof value === "string" && /^(?:[\da-f]{24}|[\da-f]{64})$/.test(value),
  { type: "string" },
  (value) => (typeof value === "string" ? value.trim().toLowerCase() : value),
);

export interface Expectations {
  /** The fingerprint of the first key, or the hash of the first record. */
  readonly root?: string | undefined;
  readonly checkpoints?: readonly Checkpoint[] | undefined;
  /** The hash of the first record. */
  readonly first?: string | undefined;
  /** The furthest head that this machine has seen. */
  readonly seen?: Sighting | undefined;
}

function faultOf(damage: Damage): Fault {
  const { position, problem } = damage;
  if (damage instanceof NewerFormat) {
    return {
      kind: "newer_format",
      position,
      message: `Record ${position} cannot be read. ${problem}`,
    };
  }
  if (!(damage instanceof BrokenLink))
    return { kind: "record", position, message: `Record ${position} is damaged. ${problem}` };
  // An edit that leaves the hashes alone shows only at the next record.
  const message =
    position === 0
      ? "Record 0 is damaged. It names a record before it."
      : `Record ${position - 1} cannot be trusted. Record ${position} does not name its hash, so one of the two has been altered.`;
  return { kind: "record", position: Math.max(0, position - 1), message };
}

export class Examination {
  readonly fold = new Fold();
  readonly faults: Fault[] = [];
  readonly recoveries: Recovery[] = [];
  /** The checkpoints that the history extends, earliest first. */
  readonly extended: Checkpoint[] = [];
  statements = 0;
  root: string | undefined;
  rootHash: string | undefined;
  /** A record was refused, and nothing after it can be checked. */
  isBroken = false;
  /** Of the positions that something is expected of. */
  private readonly hashes = new Map<number, string | undefined>();

  constructor(private readonly expected: Expectations) {
    const { checkpoints = [], seen } = expected;
    for (const { position } of seen ? [seen, ...checkpoints] : checkpoints)
      this.hashes.set(position, undefined);
  }

  /** Nothing, from the first record that is refused. */
  read(text: string): Entry | undefined {
    if (this.isBroken) return undefined;
    let entry: Entry;
    try {
      entry = this.fold.read(text);
    } catch (error) {
      if (!(error instanceof Damage)) throw error;
      this.refuse(error);
      return undefined;
    }
    if (this.hashes.has(entry.position)) this.hashes.set(entry.position, entry.hash);
    if (entry.signer !== undefined) this.noteStatement(entry);
    return entry;
  }

  refuse(damage: Damage): void {
    this.faults.push(faultOf(damage));
    this.isBroken = true;
  }

  /** Call once, after the last record. */
  conclude(): void {
    if (!this.isBroken && this.fold.head.position < 0) {
      this.faults.push({ kind: "record", position: 0, message: "There are no records at all." });
      this.isBroken = true;
    }
    const { seen, checkpoints = [] } = this.expected;
    const rollback = seen && this.rollbackFrom(seen, this.fold.authority);
    if (rollback) this.faults.push(rollback);
    for (const checkpoint of checkpoints.toSorted((a, b) => a.position - b.position)) {
      const fault = this.departureFrom(checkpoint, this.extended.at(-1)?.position);
      if (fault) this.faults.push(fault);
      else if (this.holds(checkpoint)) this.extended.push(checkpoint);
    }
  }

  /** Whether the history that was read holds this very record. */
  private holds({ position, hash }: Pick<Sighting, "position" | "hash">): boolean {
    return this.hashes.get(position) === hash;
  }

  private noteStatement(entry: Entry): void {
    const { position, time, signer, events } = entry;
    this.statements++;
    if (position === 0) this.checkRoot(entry);
    const [event] = events;
    if (event?.type !== "recovered") return;
    const { cause, restored } = event;
    this.recoveries.push({
      position,
      time: formatInstant(time),
      by: signer?.person,
      cause,
      restored,
    });
  }

  private checkRoot({ hash, signer }: Entry): void {
    const { root, first } = this.expected;
    this.root = signer?.key;
    this.rootHash = hash;
    if (root !== undefined && root !== this.root && root !== hash) {
      const own =
        root.length === hash.length ? `has hash ${hash}` : `is signed by key ${this.root}`;
      const message = `Record 0 ${own}, not ${root}. This is another ledger, or a made-up history.`;
      this.faults.push({ kind: "root", position: 0, message });
    }
    if (first !== undefined && first !== hash) {
      const message =
        "Record 0 is not the first record of the ledger that this project was attached to.";
      this.faults.push({ kind: "root", position: 0, message });
    }
  }

  private rollbackFrom(seen: Sighting, { restoredAt, hold }: Authority): Fault | undefined {
    if (this.isBroken) return undefined;
    // A restore moves this machine's last seen head, but nobody has signed for it yet.
    if (hold?.kind === "restored")
      return { kind: "rollback", position: this.fold.head.position, message: describeHold(hold) };
    if (restoredAt > seen.restoredAt) return undefined;
    const next =
      "If the ledger was restored on purpose, an admin must run grantbook recover --cause TEXT.";
    const found = this.difference(seen, "this machine saw", undefined);
    return found && { kind: "rollback", ...found, message: `${found.message} ${next}` };
  }

  private departureFrom(checkpoint: Checkpoint, agreed: number | undefined): Fault | undefined {
    const kind = "checkpoint";
    const name = `checkpoint of ${quoted(checkpoint.time)}`;
    if (!isAsSigned(checkpoint))
      return { kind, message: `The ${name} has been edited: its signature does not match.` };
    if (this.root === undefined) return undefined;
    const { ledger } = this.fold.authority;
    if (checkpoint.ledger !== ledger || checkpoint.root !== this.root) {
      const message = `The ${name} is of another ledger, ${quoted(checkpoint.ledger)} with root key ${quoted(checkpoint.root)}. This is ${quoted(ledger)}, with root key ${this.root}.`;
      return { kind, position: 0, message };
    }
    const found = this.difference(checkpoint, `the ${name} names`, agreed);
    return found && { kind, ...found };
  }

  /** A hash shows that history was changed at or before its record, but not where. */
  private difference(
    known: Pick<Sighting, "position" | "hash">,
    source: string,
    agreed: number | undefined,
  ): Omit<Fault, "kind"> | undefined {
    const { position } = known;
    const last = this.fold.head.position;
    if (this.holds(known) || (position > last && this.isBroken)) return undefined;
    if (position > last) {
      const message = `Record ${last + 1} is missing. The history ends at record ${last}, and ${source} record ${position}: it was cut or rewritten, or this is an older copy.`;
      return { position: last + 1, message };
    }
    const since = agreed === undefined || agreed === position ? "" : `, and after record ${agreed}`;
    const message = `Record ${position} is not the one that ${source}. The history was changed there or earlier${since}.`;
    return { position, message };
  }
}
