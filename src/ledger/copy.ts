/** Copies a log from any store to any other, while it is in use, and checks it on the way. */
import * as E from "fp-ts/lib/Either.js";
import { isObject } from "../domain/codec.js";
import type { Entry } from "../domain/entry.js";
import { GrantbookError, orThrow } from "../domain/refusal.js";
import { appendSurely } from "./append.js";
import { Batch, type Command, FULL } from "./batch.js";
import { COPY_MARK, isCopy, SUCCESSOR_MARK } from "./copy-mark.js";
import { randomId, sha256 } from "./crypto.js";
import { failOnPayload } from "./damage.js";
import { Fold } from "./fold.js";
import { keptForGood, PayloadCheck } from "./integrity/payload-check.js";
import { BrokenLink, Damage, openPayload, parseJson, readEntry } from "./record.js";
import { PAGE } from "./replica.js";
import { type Copyable, MAX_APPEND_BYTES, type Payload, type PayloadRef } from "./store.js";
import { inGroups } from "./stores/waiting.js";

const PAYLOADS_AT_ONCE = 16;
const MAX_PAYLOAD_LENGTH = 4 * 1024 * 1024;

export const occupied = (problem: string) =>
  new GrantbookError(
    "conflict",
    `The target ${problem}, and is left as it is. Name a new file, or another ledger=NAME in the URL.`,
  );

export const otherHistory = (position: number) =>
  occupied(`holds other records, from record ${position} on`);

export const refOf = ({ position, payload: hash }: Entry): PayloadRef | undefined =>
  hash === undefined ? undefined : { position, hash };

export class Copy {
  /** The source, as far as it has been copied. */
  readonly fold = new Fold();
  /** How many records the target did not have. */
  added = 0;
  /** Of the source's payloads that are never erased. */
  readonly kept: PayloadCheck;
  private erasedThrough = -1;
  /** Positions whose payload the target is known not to have. */
  private readonly bare = new Set<number>();
  private unsent = {
    records: [] as string[],
    payloads: [] as Payload[],
    bytes: 0,
    payloadLength: 0,
  };

  constructor(
    private readonly source: Copyable,
    private readonly target: Copyable,
    /** The hash of the first record. */
    private readonly root: string,
    private readonly purpose: "backup" | "successor",
  ) {
    this.kept = new PayloadCheck(source);
  }

  /**
   * Copies up to the source's head. Whatever the target has already is compared instead.
   * `Damage` is thrown once all that precedes it has been copied.
   */
  async advance(): Promise<void> {
    for (;;) {
      const from = this.fold.head.position + 1;
      // The target first: were it the source itself, it could otherwise seem to be ahead.
      const held = await this.target.read(from, PAGE);
      const page = await this.source.read(from, PAGE + 1);
      const { entries, damage } = this.soundStartOf(page);
      const texts = page.slice(0, entries.length);
      const differs = texts.findIndex((text, index) => text !== (held[index] ?? text));
      if (differs >= 0) throw otherHistory(from + differs);
      await inGroups(entries.slice(0, held.length), (entry) => this.comparePayload(entry));
      await this.carry(texts.slice(held.length), entries.slice(held.length));
      if (damage) throw damage;
      await this.kept.check(entries.filter(keptForGood));
      this.fold.activity.unarchived.clear();
      if (texts.length < PAGE) return;
    }
  }

  /** What the target holds past the copy: at most the first two records. */
  async beyond(): Promise<Entry[]> {
    const next = this.fold.head.position + 1;
    const texts = await this.target.read(next, 2);
    try {
      return texts.map((text, index) => readEntry(text, next + index));
    } catch {
      throw otherHistory(next);
    }
  }

  /** Appends a record to the target alone, and gives its hash. The copy cannot advance after it. */
  async conclude(command: Command<unknown>, clock: number): Promise<string> {
    const digest = () => {
      throw new Error("A copy decides no operations.");
    };
    const setting = { digest, clock, rollback: undefined, seenRestore: 0, writer: randomId(4) };
    const batch = new Batch(this.fold, setting);
    const answer = batch.decide(command);
    if (answer !== FULL) orThrow(answer);
    if (!(await appendSurely(this.target, batch))) throw otherHistory(batch.expected);
    return this.fold.head.hash;
  }

  /** Erases what the source has erased since it was copied. A payload that it merely lost is kept. */
  async matchErasures(): Promise<void> {
    const { source, target, erasedThrough } = this;
    // Once the target is the ledger, the source has been set aside and has lost them all.
    if (!(await isCopy(target))) return;
    for (let from = 1; from <= erasedThrough; from += PAGE) {
      const texts = await source.read(from, Math.min(PAGE, erasedThrough + 1 - from));
      const refs = texts
        .flatMap((text, index) => refOf(readEntry(text, from + index)) ?? [])
        .filter(({ position }) => !this.bare.has(position));
      const isDue = await inGroups(
        refs,
        async (ref) => !(await source.readPayload(ref)) && !!(await target.readPayload(ref)),
      );
      if (isDue.includes(true)) await target.erasePayloads(refs.filter((_, index) => isDue[index]));
    }
  }

  /** An altered record shows only in the next, so that one is looked at too, even past the page. */
  private soundStartOf(page: readonly string[]): { entries: Entry[]; damage?: Damage } {
    const entries: Entry[] = [];
    try {
      for (const text of page.slice(0, PAGE)) entries.push(this.check(text));
      const [next, { position, hash }] = [parseJson(page[PAGE] ?? ""), this.fold.head];
      if (isObject(next) && next.previous !== hash) throw new BrokenLink(position + 1);
      return { entries };
    } catch (damage) {
      if (!(damage instanceof Damage)) throw damage;
      return { entries: damage instanceof BrokenLink ? entries.slice(0, -1) : entries, damage };
    }
  }

  private check(text: string): Entry {
    const entry = this.fold.read(text);
    if (entry.position === 0 && entry.hash !== this.root)
      throw new Damage(0, "It is not the first record of this project's ledger.");
    for (const event of entry.events) {
      if (event.type === "payloads_erased")
        this.erasedThrough = Math.max(this.erasedThrough, Math.min(event.through, entry.position));
    }
    return entry;
  }

  /** An earlier copy must not pass for whole once it has lost or changed a payload. */
  private async comparePayload(entry: Entry): Promise<void> {
    const ref = refOf(entry);
    if (ref === undefined) return;
    const text = await this.target.readPayload(ref);
    if (text === undefined) this.bare.add(ref.position);
    const isWhole =
      text === undefined
        ? (await this.source.readPayload(ref)) === undefined || !(await isCopy(this.target))
        : sha256(text) === ref.hash;
    if (!isWhole) throw occupied(`has lost or changed the payload of record ${ref.position}`);
  }

  private async payloadOf(entry: Entry): Promise<Payload[]> {
    const ref = refOf(entry);
    if (ref === undefined) return [];
    const text = await this.source.readPayload(ref);
    if (text === undefined) {
      if (ref.position === 0)
        failOnPayload(new Damage(0, "Its payload, the digest key, is missing."));
      this.bare.add(ref.position);
      return [];
    }
    E.getOrElseW(failOnPayload)(openPayload({ ...ref, text }));
    const marks = this.purpose === "backup" ? [COPY_MARK] : [COPY_MARK, SUCCESSOR_MARK];
    return [{ ...ref, text }, ...(ref.position === 0 ? marks : [])];
  }

  private async carry(texts: readonly string[], entries: readonly Entry[]): Promise<void> {
    for (let start = 0; start < texts.length; start += PAYLOADS_AT_ONCE) {
      const group = entries.slice(start, start + PAYLOADS_AT_ONCE);
      const payloads = await Promise.all(group.map((entry) => this.payloadOf(entry)));
      for (const [index, { position }] of group.entries()) {
        const text = texts[start + index] as string;
        const bytes = Buffer.byteLength(text);
        if (
          this.unsent.bytes + bytes >= MAX_APPEND_BYTES ||
          this.unsent.payloadLength > MAX_PAYLOAD_LENGTH
        )
          await this.send(position);
        const { unsent } = this;
        unsent.records.push(text);
        unsent.bytes += bytes;
        for (const payload of payloads[index] ?? []) {
          unsent.payloads.push(payload);
          unsent.payloadLength += payload.text.length;
        }
      }
    }
    await this.send((entries.at(-1)?.position ?? 0) + 1);
  }

  private async send(end: number): Promise<void> {
    const { records, payloads } = this.unsent;
    if (records.length === 0) return;
    const expected = end - records.length;
    // Whoever still uses that ledger would meanwhile be answered from part of its history.
    if (this.added === 0 && expected > 0 && !(await isCopy(this.target)))
      throw occupied("is a ledger that has been in use");
    if (!(await appendSurely(this.target, { expected, records, payloads })))
      throw new GrantbookError("conflict", "Something else is writing to the target. Try again.");
    this.added += records.length;
    this.unsent = { records: [], payloads: [], bytes: 0, payloadLength: 0 };
  }
}
