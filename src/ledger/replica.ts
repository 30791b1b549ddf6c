/** This process's copy of the state: loaded from the cache, and kept level with the store. */

import type { Digest } from "../domain/gate/secrets.js";
import { GrantbookError, orThrow } from "../domain/refusal.js";
import { Cache, isCorruption, StaleCache } from "./cache.js";
import { isCopy, promote } from "./copy-mark.js";
import { keyedDigest, sha256 } from "./crypto.js";
import { elapsed } from "./elapsed.js";
import type { Fold } from "./fold.js";
import { Damage, openPayload, readEntry } from "./record.js";
import { type Copyable, hashAt, type Store } from "./store.js";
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
const SNAPSHOT_AFTER = 8 * 1024;
/** About what a short-lived process adds to the log, in characters. */
const TAIL_PER_START = 1024;
/** Between snapshots, so that a busy process spends at most a fortieth of its time on them. */
const SHORTEST_PAUSE = 1000;
const PAUSE_PER_SAVE = 40;

/** The position of damage for which the caches were dropped. It stands until a load gets through. */
export const DAMAGE_NOTE = "damage";

/** Stored records from a position to the head, a page at a time. Nothing is checked. */
export async function* pagesOf(store: Copyable, from: number) {
  for (let next = from; ; next += PAGE) {
    const texts = await store.read(next, PAGE);
    yield { from: next, texts };
    if (texts.length < PAGE) return;
  }
}

const IS_COPY =
  "The ledger's store is a backup, or is still being restored. To go on from it as it stands, an admin must run grantbook recover --cause TEXT.";

export class Replica {
  readonly cache: Cache;
  /** Why the store's head is not to be trusted, until an admin signs `recover`. */
  rollback: string | undefined;
  seenRestore = 0;
  /** Whether the store bore the mark of a copy when it was last looked at. */
  isCopy = false;
  private readonly witness: Witness;
  private loaded: Fold | undefined;
  /** The last restore in the history that the cache was checked against. */
  private loadedAfter = 0;
  private keyed: Digest | undefined;
  private unsaved = 0;
  private pause = SHORTEST_PAUSE;
  private savedAt = elapsed();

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
    if (this.isCopy) this.isCopy = await isCopy(this.options.store);
    let fold = this.loaded && this.cache.isIntact ? this.loaded : undefined;
    if (fold === undefined || !(await this.follow(fold)) || this.hasMetRestore(fold))
      fold = await this.load();
    else if (this.keyed === undefined) await this.readRoot();
    this.loaded = fold;
    this.seenRestore = seen?.restoredAt ?? 0;
    this.rollback = this.isCopy ? IS_COPY : seen && (await this.contradiction(seen, fold));
    if (this.rollback === undefined && seen?.hash !== fold.head.hash) this.advanced(fold, 0);
    return fold;
  }

  /** Tells of durable records, with their length, that the fold now holds. */
  advanced(fold: Fold, length: number): void {
    const { position, hash } = fold.head;
    const { restoredAt } = fold.authority;
    if (restoredAt > this.seenRestore) this.cache.forgetNotes();
    if (position >= 0) this.witness.saw({ position, hash, restoredAt });
    this.unsaved += length;
    this.saveIfTrusted(fold, this.pause);
  }

  /** After this process's own commit: a restore that an admin has signed makes a copy the ledger. */
  async adoptCopy(): Promise<void> {
    if (this.loaded && this.hasMetRestore(this.loaded)) await promote(this.options.store);
  }

  /** Whether the error came from the cache; if so, the next catch-up loads afresh. */
  recoverFrom(error: unknown): boolean {
    if (isCorruption(error)) this.cache.replace();
    else if (!(error instanceof StaleCache)) return false;
    this.loaded = undefined;
    return true;
  }

  close(): void {
    if (this.loaded) this.saveIfTrusted(this.loaded, 0);
    this.cache.close();
    this.witness.close();
  }

  private async load(): Promise<Fold> {
    this.loaded = undefined;
    this.keyed = undefined;
    // First, so that a wrong store costs no long read.
    await this.readRoot();
    this.isCopy = await isCopy(this.options.store);
    let fold = this.cache.load();
    if (!(await this.follow(fold))) {
      fold = this.cache.drop();
      await this.follow(fold);
    }
    if (this.cache.note(DAMAGE_NOTE) !== undefined) this.cache.setNote(DAMAGE_NOTE, undefined);
    this.loadedAfter = fold.authority.restoredAt;
    return fold;
  }

  /** The cache may then hold what other processes saved of the history that was lost. */
  private hasMetRestore({ authority }: Fold): boolean {
    return authority.restoredAt !== this.loadedAfter;
  }

  /** Folds what is new. False if the store no longer holds the fold's head. */
  private async follow(fold: Fold): Promise<boolean> {
    const { store } = this.options;
    // The head is read again with the first page, to see that it is still there.
    let known = fold.head.position < 0 ? 0 : 1;
    for (;;) {
      const page = await store.read(fold.head.position + 1 - known, PAGE);
      if (known === 1 && sha256(page[0] ?? "") !== fold.head.hash) return false;
      try {
        for (let index = known; index < page.length; index++) {
          const text = page[index] as string;
          fold.read(text);
          this.unsaved += text.length;
        }
      } catch (error) {
        this.loaded = undefined;
        throw error;
      }
      if (page.length < PAGE) return true;
      known = 0;
      if (!this.isLoaded) this.saveIfDue(fold, this.pause);
    }
  }

  private async readRoot(): Promise<void> {
    const { store, root } = this.options;
    const [text] = await store.read(0, 1);
    if (text === undefined && root === undefined) return;
    if (text === undefined)
      throw new Damage(0, "The store is empty. Check its address, or run grantbook restore.");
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
    const { store } = this.options;
    if (seen.position < head.position && (await hashAt(store, seen.position)) === seen.hash)
      return undefined;
    return `The ledger no longer holds record ${seen.position} as this machine saw it: it was restored, cut or rewritten. If that was intended, an admin must run grantbook recover --cause TEXT.`;
  }

  private saveIfTrusted(fold: Fold, interval: number): void {
    if (this.rollback === undefined && !this.hasMetRestore(fold)) this.saveIfDue(fold, interval);
  }

  /** Each start reads the tail, and each save writes the snapshot: a mean of the two costs least. */
  private saveIfDue(fold: Fold, interval: number): void {
    const { snapshotAfter } = this.options;
    const mean = Math.sqrt(this.cache.size * TAIL_PER_START);
    if (this.unsaved < (snapshotAfter ?? Math.max(SNAPSHOT_AFTER, mean))) return;
    const began = elapsed();
    if (snapshotAfter === undefined && began < this.savedAt + interval) return;
    try {
      this.cache.save(fold);
    } catch (error) {
      // The log is the truth. Without this snapshot, a later start merely reads a longer tail.
      if (error instanceof StaleCache) this.loaded = undefined;
    }
    this.unsaved = 0;
    this.savedAt = elapsed();
    this.pause = Math.max(SHORTEST_PAUSE, PAUSE_PER_SAVE * (this.savedAt - began));
  }
}
