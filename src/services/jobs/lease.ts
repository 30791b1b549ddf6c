/** One server's hold on a job. It lapses soon after that server dies, and another takes over. */
import { SECOND } from "../../domain/policy/values.js";
import type { Log } from "../../ledger/log.js";
import { isMisdated } from "./schedule.js";
import type { Held, Run } from "./scheduler-state.js";

export const LEASE = 15 * SECOND;

export const isTaken = ({ takenUntil = 0 }: Run, now: number): boolean =>
  now < takenUntil && !isMisdated(takenUntil, now);

export class Lease {
  private readonly lost = new AbortController();
  /** Aborts once another server may have the job. */
  readonly signal: AbortSignal = this.lost.signal;
  private writing: Promise<unknown> = Promise.resolve();
  private renewal: NodeJS.Timeout | undefined;

  private constructor(
    private readonly log: Log,
    private readonly slot: string,
    private held: Held<Run>,
  ) {}

  /** Nothing, if the slot has been written since it was read. */
  static async take(log: Log, slot: string, held: Held<Run>): Promise<Lease | undefined> {
    const lease = new Lease(log, slot, held);
    if (!(await lease.save())) return undefined;
    lease.renewal = setInterval(() => lease.save().catch(() => undefined), LEASE / 3);
    return lease;
  }

  get run(): Run {
    return this.held.value;
  }

  /** Keeps progress, and renews. False if the lease has been lost. */
  save(progress?: Run): Promise<boolean> {
    return this.write((run) => ({ ...run, ...progress, takenUntil: this.log.clock() + LEASE }));
  }

  release(change: (run: Run) => Run): Promise<boolean> {
    clearInterval(this.renewal);
    return this.write((run) => ({ ...change(run), takenUntil: undefined }));
  }

  /** One at a time, since each needs the version that the last one left. */
  private write(change: (run: Run) => Run): Promise<boolean> {
    const written = this.writing.then(async () => {
      const { version } = this.held;
      const value = change(this.held.value);
      const isKept = await this.log.store.swapSlot(this.slot, version, JSON.stringify(value));
      if (isKept) this.held = { version: version + 1, value };
      else this.lost.abort();
      return isKept;
    });
    this.writing = written.catch(() => undefined);
    return written;
  }
}
