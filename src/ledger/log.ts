/** The commit loop. Commands that arrive together share one append. */
import { setTimeout as sleep } from "node:timers/promises";
import * as E from "fp-ts/lib/Either.js";
import type { Entry } from "../domain/entry.js";
import { type Decided, refuse, toRefusal } from "../domain/refusal.js";
import type { Authority } from "../domain/state/authority.js";
import { appendSurely } from "./append.js";
import { Batch, type Command, FULL, type Present } from "./batch.js";
import { type Cache, isCorruption } from "./cache.js";
import { randomId } from "./crypto.js";
import { damageIn, failOnPayload } from "./damage.js";
import { elapsed } from "./elapsed.js";
import type { Fold } from "./fold.js";
import { openPayload, readEntry } from "./record.js";
import { DAMAGE_NOTE, pagesOf, Replica, type ReplicaOptions } from "./replica.js";
import { type Store, storeFault } from "./store.js";

export interface LogOptions extends ReplicaOptions {
  readonly clock?: (() => number) | undefined;
  /** The URL at which the store was opened. */
  readonly address?: string;
}

interface Job {
  readonly command: Command<unknown>;
  readonly writes: boolean;
  readonly settle: (answer: Decided<unknown>) => void;
}

const MAX_BATCH = 1024;
const CONFLICT_PATIENCE = 10_000;

export class Log {
  readonly store: Store;
  readonly folder: string;
  readonly address: string | undefined;
  readonly clock: () => number;
  /** As of the last answer given. It may be stale, so nothing may be allowed on its word. */
  lastAuthority: Authority | undefined;
  private readonly replica: Replica;
  private readonly writer = randomId(4);
  private readonly queue: Job[] = [];
  private draining: Promise<void> | undefined;
  private closing: Promise<void> | undefined;

  constructor(options: LogOptions) {
    this.store = options.store;
    this.folder = options.folder;
    this.address = options.address;
    this.clock = options.clock ?? Date.now;
    this.replica = new Replica(options);
  }

  get isClosed(): boolean {
    return this.closing !== undefined;
  }

  get cache(): Cache {
    return this.replica.cache;
  }

  /**
   * Decides the command against the head, and answers once its record is durable. It may be
   * decided again after a conflict, so it must have no effects of its own.
   */
  commit<A>(command: Command<A>): Promise<Decided<A>> {
    return this.enqueue(command, true);
  }

  /**
   * Answers from the head. Readers queue with the writers, so they never learn of a record that
   * is not yet durable; they must not keep `activity`, which goes on changing.
   */
  query<A>(read: (present: Present) => Decided<A>): Promise<Decided<A>> {
    return this.enqueue((present) => E.map((result: A) => ({ result }))(read(present)), false);
  }

  /** Stored records from a position to the head, a page at a time. Nothing is checked. */
  pages(from: number): AsyncGenerator<{ readonly from: number; readonly texts: string[] }> {
    return pagesOf(this.store, from);
  }

  entry(position: number): Promise<Entry | undefined> {
    return this.watch(async () => {
      const [text] = await this.store.read(position, 1);
      return text === undefined ? undefined : readEntry(text, position);
    });
  }

  /**
   * Give it any error or refusal from reading this log. On damage to the chain the caches are
   * dropped: the gate, which starts from a snapshot, then meets it too, in every process.
   */
  async notice(error: unknown): Promise<void> {
    const position = damageIn(error);
    if (position === undefined || this.isClosed) return;
    const { dropCaches } = await import("./integrity/cache-check.js");
    try {
      // Once, or each blocked call would read the whole log again.
      if (this.cache.note(DAMAGE_NOTE) === position) return;
    } catch (failure) {
      if (!isCorruption(failure)) throw failure;
      this.replica.recoverFrom(failure);
    }
    dropCaches(this.folder);
    this.cache.setNote(DAMAGE_NOTE, position);
  }

  /** Runs work that reads this log, and notices whatever it throws. */
  async watch<A>(work: () => Promise<A>): Promise<A> {
    try {
      return await work();
    } catch (error) {
      await this.notice(error);
      throw error;
    }
  }

  /** Nothing, if the record never had a payload or it has been erased. */
  async payload<A>({
    position,
    payload: hash,
  }: Pick<Entry, "position" | "payload">): Promise<A | undefined> {
    if (hash === undefined) return undefined;
    const text = await this.store.readPayload({ position, hash });
    if (text === undefined) return undefined;
    return E.getOrElseW(failOnPayload)(openPayload({ position, hash, text })) as A;
  }

  close(): Promise<void> {
    this.closing ??= (async () => {
      await this.draining;
      try {
        this.replica.close();
      } finally {
        await this.store.close();
      }
    })();
    return this.closing;
  }

  private enqueue<A>(command: Command<A>, writes: boolean): Promise<Decided<A>> {
    if (this.closing) return Promise.resolve(refuse("ledger_fault", "The ledger has been closed."));
    return new Promise((settle) => {
      this.queue.push({ command, writes, settle: settle as Job["settle"] });
      this.draining ??= this.drain();
    });
  }

  private async drain(): Promise<void> {
    const { queue } = this;
    while (queue.length > 0) {
      // One turn of the event loop lets every waiting caller and socket join the batch.
      await new Promise(setImmediate);
      try {
        const answers = await this.settleSome();
        for (const [index, job] of queue.splice(0, answers.length).entries()) {
          job.settle(answers[index] as Decided<unknown>);
        }
      } catch (error) {
        // Whatever becomes of the caches, the callers must have their answer.
        await this.notice(error).catch(() => undefined);
        const fault = E.left(storeFault("The ledger's store", error));
        for (const job of queue.splice(0)) job.settle(fault);
      }
    }
    this.draining = undefined;
  }

  /** The answers to as many jobs, from the front of the queue, as fit in one append. */
  private async settleSome(): Promise<Decided<unknown>[]> {
    const { replica, store } = this;
    // A long first catch-up must not hold the write lock.
    const writes = this.queue.some((job) => job.writes);
    if (writes && !replica.isLoaded) await replica.catchUp();
    const deadline = elapsed() + CONFLICT_PATIENCE;
    for (let conflicts = 0; elapsed() < deadline; conflicts++) {
      // Only jobs that were waiting before the catch-up began are sure to see what preceded them.
      const attempt = () => this.attempt(this.queue.slice(0, MAX_BATCH));
      const answers = await (writes ? store.exclusively(attempt) : attempt());
      if (replica.isCopy) await replica.adoptCopy();
      if (answers !== undefined) return answers;
      if (conflicts > 0) await sleep(Math.random() * 4);
    }
    throw new Error("Other writers kept getting there first.");
  }

  /** Nothing, if the head moved or the state must be loaded again. */
  private async attempt(jobs: readonly Job[]): Promise<Decided<unknown>[] | undefined> {
    const { replica, writer } = this;
    const fold: Fold = await replica.catchUp();
    const { digest, rollback, seenRestore } = replica;
    const batch = new Batch(fold, { digest, rollback, seenRestore, writer, clock: this.clock() });
    let isDurable = false;
    try {
      const answers = this.decideAll(batch, jobs);
      if (answers === undefined) return undefined;
      isDurable = batch.records.length === 0 || (await appendSurely(this.store, batch));
      return isDurable ? answers : undefined;
    } finally {
      if (!isDurable) batch.undo();
      fold.activity.journal.keep();
      this.lastAuthority = fold.authority;
      if (isDurable && batch.bytes > 0) replica.advanced(fold, batch.bytes);
    }
  }

  private decideAll(batch: Batch, jobs: readonly Job[]): Decided<unknown>[] | undefined {
    const answers: Decided<unknown>[] = [];
    for (const { command } of jobs) {
      try {
        const answer = batch.decide(command);
        if (answer === FULL) break;
        answers.push(answer);
      } catch (error) {
        if (this.replica.recoverFrom(error)) return undefined;
        answers.push(E.left(toRefusal(error)));
      }
    }
    return answers;
  }
}
