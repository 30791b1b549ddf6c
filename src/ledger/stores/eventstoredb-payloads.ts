/**
 * Each payload has a stream of its own, so that it can be erased alone. It is written before the
 * record that names it, which may then never come; so it is first listed as pending.
 */
import { randomId } from "../crypto.js";
import type { Payload, PayloadRef, Store } from "../store.js";
import type { Streams } from "./eventstoredb-client.js";
import { inGroups } from "./waiting.js";

/** Servers before 25.1 take 1 MiB in one append. */
const CHUNK_BYTES = 512 * 1024;
const LISTS_AT_ONCE = 256;

export class PayloadStreams {
  private readonly pending: string;

  constructor(
    private readonly streams: Streams,
    private readonly ledger: string,
    private readonly log: Pick<Store, "read">,
  ) {
    this.pending = `grantbook_pending-${ledger}`;
  }

  async write(payloads: readonly Payload[]): Promise<void> {
    if (payloads.length === 0) return;
    const refs = payloads.map(({ position, hash }) => ({ position, hash }));
    const data = Buffer.from(JSON.stringify(refs));
    await this.streams.append(this.pending, "any", [
      { type: "grantbook-pending", identity: randomId(16), data },
    ]);
    await inGroups(payloads, (payload) => this.writeOne(payload));
  }

  async read(ref: PayloadRef): Promise<string | undefined> {
    const chunks = await this.streams.read(this.streamOf(ref));
    return chunks.length === 0
      ? undefined
      : Buffer.concat(chunks.map(({ data }) => data)).toString();
  }

  async erase(refs: readonly PayloadRef[]): Promise<number> {
    const found = await inGroups(refs, async (ref) => {
      const stream = this.streamOf(ref);
      const isThere = (await this.streams.last(stream)) !== undefined;
      if (isThere) await this.streams.tombstone(stream);
      return isThere;
    });
    return found.filter(Boolean).length;
  }

  /** Erases those whose position another record took. False if some position is still free. */
  async settle(listed: readonly PayloadRef[]): Promise<boolean> {
    const refs = listed.filter(({ position }) => position >= 0);
    if (refs.length === 0) return true;
    const positions = refs.map(({ position }) => position);
    const first = Math.min(...positions);
    const records = await this.log.read(first, Math.max(...positions) - first + 1);
    await this.erase(
      refs.filter(({ position, hash }) => records[position - first]?.includes(hash) === false),
    );
    return positions.every((position) => position - first < records.length);
  }

  /** Settles what is pending, for writers that crashed or never learnt how their append ended. */
  async sweep(): Promise<void> {
    const { streams, pending } = this;
    const { truncateBefore = 0 } = await streams.metadata(pending);
    let next = Number(truncateBefore);
    for (let isOpen = false; ; ) {
      const range = { fromRevision: BigInt(next), maxCount: LISTS_AT_ONCE };
      const lists = await streams.read(pending, range);
      const settled = await inGroups(lists, ({ data }) => this.settle(JSON.parse(data.toString())));
      next = (lists.at(-1)?.revision ?? next - 1) + 1;
      const firstOpen = lists[settled.indexOf(false)]?.revision;
      if (!isOpen && lists.length > 0)
        await streams.amendMetadata(pending, { truncateBefore: firstOpen ?? next });
      isOpen ||= firstOpen !== undefined;
      if (lists.length < LISTS_AT_ONCE) return;
    }
  }

  private async writeOne(payload: Payload): Promise<void> {
    const stream = this.streamOf(payload);
    const bytes = Buffer.from(payload.text);
    for (let index = 0; index * CHUNK_BYTES < bytes.length; index++) {
      const data = bytes.subarray(index * CHUNK_BYTES, (index + 1) * CHUNK_BYTES);
      const answer = await this.streams.append(stream, index, [
        { type: "grantbook-payload", identity: `${stream} ${index}`, data },
      ]);
      // What has been erased stays erased.
      if (answer === "deleted") return;
      if (answer === "conflict") throw new Error(`stream ${stream} holds something else`);
    }
  }

  private streamOf({ position, hash }: PayloadRef): string {
    return `grantbook_payload-${this.ledger}-${position}-${hash}`;
  }
}
