import { randomId, sha256 } from "../crypto.js";
import type { Payload, PayloadRef, Store } from "../store.js";
import { Streams } from "./eventstoredb-client.js";
import { PayloadStreams } from "./eventstoredb-payloads.js";
import { Turns } from "./eventstoredb-turns.js";
import type { ServerUrl } from "./url.js";
import { Bell, inGroups } from "./waiting.js";

const RETENTION_CHECK_INTERVAL = 60_000;

/** A record is one binary event, and its position is the event's revision. */
export class EventStoreDbStore implements Store {
  private readonly stream: string;
  private readonly slotStream: (name: string) => string;
  private readonly streams: Streams;
  private readonly payloads: PayloadStreams;
  private readonly turns: Turns;
  private readonly bell = new Bell();
  private isWatching = false;
  private checkedAt = Number.NEGATIVE_INFINITY;
  private tidying: Promise<unknown> | undefined;

  constructor(url: ServerUrl) {
    this.stream = `grantbook-${url.ledger}`;
    this.slotStream = (name) => `grantbook_slot-${url.ledger}-${sha256(name)}`;
    this.streams = new Streams(url);
    this.payloads = new PayloadStreams(this.streams, url.ledger, this);
    this.turns = new Turns(this.streams, url.ledger);
  }

  async create() {
    await this.checkRetention();
    await this.turns.create();
  }

  async append(expected: number, records: readonly string[], payloads: readonly Payload[]) {
    await this.checkRetention();
    await this.payloads.write(payloads);
    // A record names its writer, so another writer's is never taken for a repeat of this one.
    const events = records.map((record, index) => ({
      type: "grantbook-record",
      identity: `${this.stream} ${expected + index} ${record}`,
      data: Buffer.from(record),
    }));
    const answer = await this.streams.append(this.stream, expected, events);
    if (answer === "deleted") throw new Error(`stream ${this.stream} has been deleted`);
    this.turns.raced(answer === "stored");
    if (answer === "stored") return true;
    // The next attempt need not wait for this, and what it misses stays listed for the sweep.
    const settling = this.payloads.settle(payloads).catch(() => undefined);
    this.tidying = this.tidying?.then(() => settling) ?? settling;
    return false;
  }

  async read(from: number, limit: number) {
    const [events] = await Promise.all([
      this.streams.read(this.stream, { fromRevision: BigInt(from), maxCount: limit }),
      this.checkRetention(),
    ]);
    return events.map(({ revision, data }, index) => {
      if (revision === from + index) return data.toString();
      throw new Error(`stream ${this.stream} has lost record ${from + index}`);
    });
  }

  readPayload(ref: PayloadRef) {
    return this.payloads.read(ref);
  }

  async erasePayloads(refs: readonly PayloadRef[]) {
    await this.payloads.sweep();
    return this.payloads.erase(refs);
  }

  readSlots(names: readonly string[]) {
    return inGroups(names, async (name) => {
      const last = await this.streams.last(this.slotStream(name));
      return last && { version: last.revision + 1, text: last.data.toString() };
    });
  }

  async swapSlot(name: string, version: number, text: string) {
    const stream = this.slotStream(name);
    if (version === 0) await this.streams.amendMetadata(stream, { maxCount: 1 });
    // At random, so that of two writers of the same text only one is told that it won.
    const event = { type: "grantbook-slot", identity: randomId(16), data: Buffer.from(text) };
    const answer = await this.streams.append(stream, version, [event]);
    if (answer === "deleted") throw new Error(`stream ${stream} has been deleted`);
    return answer === "stored";
  }

  exclusively<A>(work: () => Promise<A>) {
    return this.turns.take(work);
  }

  /** The subscription only rings: records are always read, so a gap between two loses nothing. */
  changed(limit: number) {
    if (!this.isWatching) {
      this.isWatching = true;
      const dropped = () => {
        this.isWatching = false;
      };
      this.streams.watch(this.stream, this.bell.ring).then(dropped, dropped);
    }
    return this.bell.wait(limit);
  }

  async close() {
    await this.tidying;
    this.streams.close();
    this.bell.ring();
  }

  /** The server would hide the oldest records without any error, and then erase them. */
  private async checkRetention(): Promise<void> {
    if (performance.now() < this.checkedAt + RETENTION_CHECK_INTERVAL) return;
    const { maxAge, maxCount, truncateBefore } = await this.streams.metadata(this.stream);
    if (maxAge || maxCount || truncateBefore) {
      throw new Error(
        `stream ${this.stream} is deleted, or set to drop its oldest events. Remove $maxAge, $maxCount and $tb from its metadata`,
      );
    }
    this.checkedAt = performance.now();
  }
}
