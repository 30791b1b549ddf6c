/** This process's copy of the state: loaded from the cache, and kept level with the store. */

import { GrantbookError, orThrow } from "../domain/refusal.js";
import type { Digest } from "../domain/secrets.js";
import { Cache, isCorruption, StaleCache } from "./cache.js";
import { keyedDigest, sha256 } from "./crypto.js";
import type { Fold, Head } from "./fold.js";
import { Damage, openPayload, readEntry } from "./record.js";
import type { Store } from "./store.js";
import { type Sighting, Witness } from "./witness.js";

export interface ReplicaOptions {
  readonly store: Store;
  /** This machine's folder for the ledger. */
  readonly folder: string;
  /** The hash of the first record, where it has been pinned. */
  readonly root?: string | undefined;
  /** The least tail, in characters, that is worth a snapshot. */
  readonly snapshotAfter?: number | undefined;
}

export const PAGE = 1024;
const SNAPSHOT_AFTER = 32 * 1024;
const SNAPSHOT_INTERVAL = 1000;

export class Replica {
  readonly cache: Cache;
  /** Why the store's head is not to be trusted, until an admin signs `recover`. */
  rollback: string | undefined;
  private readonly witness: Witness;
  private loaded: Fold | undefined;
  private keyed: Digest | undefined;
  private unsaved = 0;
  private savedAt = performance.now();

  constructor(private readonly options: ReplicaOptions) {
    this.cache = new Cache(options.folder);
    this.witness = new Witness(options.folder);
  }

  get isLoaded(): boolean {
    return this.loaded !== undefined;
  }

  readonly digest: Digest = (text) => {
    if (this.keyed) return this.keyed(text);
    throw new GrantbookError("ledger_fault", "The ledger's digest key is missing from its store.");
  };

  /** The state at the store's head. Throws `Damage`, or whatever the store throws. */
  async catchUp(): Promise<Fold> {
    // Read first: whatever was seen before this point, the store must already hold.
    const seen = this.witness.last();
    let fold = this.loaded;
    try {
      if (fold === undefined || !(await this.follow(fold))) fold = await this.load();
    } catch (error) {
      if (error instanceof Damage) this.loaded = undefined;
      throw error;
    }
    if (this.keyed === undefined) await this.readRoot();
    this.loaded = fold;
    this.rollback = seen && (await this.contradiction(seen, fold));
    if (this.rollback === undefined && seen?.hash !== fold.head.hash) this.advanced(fold, 0);
    return fold;
  }

  /** Tells of durable records, with their length, that the fold now holds. */
  advanced(fold: Fold, length: number): void {
    const { position, hash } = fold.head;
    if (position >= 0) this.witness.saw({ position, hash, restoredAt: fold.authority.restoredAt });
    this.unsaved += length;
    this.saveIfDue(fold, SNAPSHOT_INTERVAL);
  }

  /** Whether the error came from the cache; if so, the next catch-up loads afresh. */
  recoverFrom(error: unknown): boolean {
    if (isCorruption(error)) this.cache.replace();
    else if (!(error instanceof StaleCache)) return false;
    this.loaded = undefined;
    return true;
  }

  close(): void {
    if (this.loaded) this.saveIfDue(this.loaded, 0);
    this.cache.close();
    this.witness.close();
  }

  private async load(): Promise<Fold> {
    this.loaded = undefined;
    this.keyed = undefined;
    const cached = this.cache.load();
    if (await this.follow(cached)) return cached;
    const rebuilt = this.cache.drop();
    await this.follow(rebuilt);
    return rebuilt;
  }

  /** Folds what is new. False if the store no longer holds the fold's head. */
  private async follow(fold: Fold): Promise<boolean> {
    const { store } = this.options;
    // The head is read again with the first page, to see that it is still there.
    let known = fold.head.position < 0 ? 0 : 1;
    for (;;) {
      const page = await store.read(fold.head.position + 1 - known, PAGE);
      if (known === 1 && !isHead(page[0], fold.head)) return false;
      for (let index = known; index < page.length; index++) {
        const text = page[index] as string;
        fold.read(text);
        this.unsaved += text.length;
      }
      if (page.length < PAGE) return true;
      known = 0;
      this.saveIfDue(fold, SNAPSHOT_INTERVAL);
    }
  }

  private async readRoot(): Promise<void> {
    const { store, root } = this.options;
    const [text] = await store.read(0, 1);
    if (text === undefined) return;
    const { hash, payload, events } = readEntry(text, 0);
    if (root !== undefined && hash !== root) {
      throw new Damage(
        0,
        "It is not the first record of the ledger that this project was attached to.",
      );
    }
    const sealed = payload && (await store.readPayload({ position: 0, hash: payload }));
    if (!payload || !sealed) return;
    const key = orThrow(openPayload({ position: 0, hash: payload, text: sealed }));
    const [created] = events;
    if (
      typeof key === "string" &&
      created?.type === "ledger_created" &&
      created.digestKey === sha256(key)
    ) {
      this.keyed = keyedDigest(key);
    }
  }

  private async contradiction(
    seen: Sighting,
    { head, authority }: Fold,
  ): Promise<string | undefined> {
    if (seen.hash === head.hash || authority.restoredAt > seen.restoredAt) return undefined;
    if (seen.position < head.position) {
      const [text] = await this.options.store.read(seen.position, 1);
      if (isHead(text, seen)) return undefined;
    }
    return `The ledger no longer holds record ${seen.position} as this machine saw it: it was restored, cut or rewritten. If that was intended, an admin must run grantbook recover --cause TEXT.`;
  }

  /** A snapshot waits for a tail of half its own size, so saving costs a constant per record. */
  private saveIfDue(fold: Fold, interval: number): void {
    const { snapshotAfter } = this.options;
    if (this.unsaved < (snapshotAfter ?? Math.max(SNAPSHOT_AFTER, this.cache.size / 2))) return;
    if (snapshotAfter === undefined && performance.now() < this.savedAt + interval) return;
    try {
      this.cache.save(fold);
    } catch {
      // The log is the truth. Without this snapshot, a later start merely reads a longer tail.
    }
    this.unsaved = 0;
    this.savedAt = performance.now();
  }
}

const isHead = (text: string | undefined, { hash }: Pick<Head, "hash">): boolean =>
  text !== undefined && sha256(text) === hash;
