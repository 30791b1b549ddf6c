/** Runs what is due. Any number of servers may do so on one store: each job is taken by one. */
import { setMaxListeners } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import * as E from "fp-ts/lib/Either.js";
import { schedule } from "node-cron";
import { MINUTE, SECOND } from "../../domain/policy/values.js";
import { messageOf } from "../../domain/refusal.js";
import { Throttled } from "../notifications/channels.js";
import { deliver } from "../notifications/deliver.js";
import { MAY_NOTIFY } from "../notifications/notices.js";
import type { Project } from "../project/project.js";
import { query, unwrap } from "../result.js";
import { isTaken, Lease } from "./lease.js";
import { channelsOf, dueAt, JOBS, type JobName, jobSlot, type Scheduled } from "./schedule.js";
import {
  announce,
  announcedUrl,
  ended,
  type Held,
  Run,
  readSlot,
  readSlots,
} from "./scheduler-state.js";
import { type Done, WORK } from "./work.js";

export interface JobOptions {
  /** The console's address. */
  readonly url: string;
  /** Writes one structured log line. */
  readonly report?: ((fields: Readonly<Record<string, unknown>>) => void) | undefined;
}

const TICK = "*/5 * * * * *";
const FIRST_RETRY = 5 * SECOND;
const LONGEST_CHANNEL_RETRY = 5 * MINUTE;
/** Between two looks at a busy log. */
const BREATH = 100;

function afterFailure(job: Scheduled, run: Run, now: number, error: unknown): Run {
  const longest = job.channel ? LONGEST_CHANNEL_RETRY : job.every;
  const backoff = Math.min(FIRST_RETRY * 2 ** (run.failures ?? 0), longest);
  const pause = Math.max(backoff, error instanceof Throttled ? error.pause : 0);
  return { ...ended(run, now, messageOf(error)), retry: now + pause };
}

class Scheduler {
  private readonly stopping = new AbortController();
  private readonly running = new Map<string, Promise<void>>();
  private readonly looking = new Set<Promise<unknown>>();
  /** The last record that may give a notice. A channel whose cursor is before it is due. */
  private news = -1;
  /** The first record that has not been looked at for news. */
  private next: number | undefined;
  private hasAnnounced = false;
  private trouble: string | undefined;

  constructor(
    private readonly project: Project,
    private readonly options: JobOptions,
  ) {
    // Each run listens, and there is a run for each channel.
    setMaxListeners(0, this.stopping.signal);
  }

  /** Starts those that are due, and resolves to their runs. */
  async startDue(choose: (channels: Scheduled[]) => readonly Scheduled[]) {
    const { project, running } = this;
    const { log } = project;
    const { authority, position } = await unwrap(query(log, E.right));
    // Forgotten while it runs, a server's failing jobs would be hidden for good.
    if (!this.hasAnnounced || (await announcedUrl(project)) === undefined)
      await announce(project, this.options.url);
    this.hasAnnounced = true;
    if (this.next === undefined) [this.news, this.next] = [position - 1, position];
    const jobs = choose(channelsOf(authority));
    const slots = await readSlots(log.store, Run, jobs.map(jobSlot));
    return jobs.flatMap((job, index) => {
      const held = slots[index] as Held<Run>;
      if (running.has(job.name) || !this.isDue(job, held.value)) return [];
      const run = this.runWhileDue(job, held).finally(() => running.delete(job.name));
      running.set(job.name, run);
      return run;
    });
  }

  /** Never rejects, and does not wait for the runs. The same trouble is told once. */
  look(choose: Parameters<Scheduler["startDue"]>[0]): Promise<unknown> {
    const looking = this.startDue(choose).then(
      () => (this.trouble = undefined),
      (error) => {
        if (this.trouble !== messageOf(error))
          this.tell("scheduler", { problem: messageOf(error) });
        this.trouble = messageOf(error);
      },
    );
    this.looking.add(looking);
    return looking.finally(() => this.looking.delete(looking));
  }

  /** Delivers as soon as the log has something to tell. The tick reports a store that is away. */
  async followLog(): Promise<void> {
    const { signal } = this.stopping;
    while (!signal.aborted) {
      await this.project.log.store.changed(SECOND).catch(() => undefined);
      if (await this.hasNews().catch(() => false)) await this.look((channels) => channels);
      await sleep(BREATH);
    }
  }

  async stop(): Promise<void> {
    this.stopping.abort();
    await Promise.all(this.looking);
    await Promise.all(this.running.values());
  }

  private async hasNews(): Promise<boolean> {
    if (this.next === undefined) return false;
    const before = this.news;
    for await (const { from, texts } of this.project.log.pages(this.next)) {
      // A change to a person may have added a channel.
      const last = texts.findLastIndex((text) => MAY_NOTIFY.test(text) || /person_set/.test(text));
      if (last >= 0) this.news = from + last;
      this.next = from + texts.length;
    }
    return this.news > before;
  }

  private isDue(job: Scheduled, run: Run): boolean {
    const now = this.project.log.clock();
    if (this.stopping.signal.aborted || isTaken(run, now)) return false;
    const isBehind =
      job.channel && run.retry === undefined && (run.cursor?.position ?? -1) < this.news;
    return isBehind || now >= dueAt(job, run, now);
  }

  /** News may come during a run. A store that fails leaves the job to be taken over. */
  private async runWhileDue(job: Scheduled, first: Held<Run>): Promise<void> {
    const { log } = this.project;
    try {
      for (let held = first; this.isDue(job, held.value); ) {
        const lease = await Lease.take(log, jobSlot(job), held);
        if (lease === undefined) return;
        const { news } = this;
        await this.run(job, lease);
        if (this.news === news) return;
        held = await readSlot(log.store, Run, jobSlot(job));
      }
    } catch (error) {
      this.tell(job.name, { problem: messageOf(error) });
    }
  }

  private async run(job: Scheduled, lease: Lease): Promise<void> {
    const { clock } = this.project.log;
    // Not AbortSignal.any, which would leave a trace of every run on the scheduler's own signal.
    const interrupted = new AbortController();
    for (const source of [this.stopping.signal, lease.signal])
      source.addEventListener("abort", () => interrupted.abort(), { signal: interrupted.signal });
    if (this.stopping.signal.aborted) interrupted.abort();
    const outcome = await this.work(job, lease, interrupted.signal).then(E.right, E.left);
    const wasInterrupted = interrupted.signal.aborted;
    interrupted.abort();
    if (E.isRight(outcome)) {
      if (outcome.right) this.tell(job.name, outcome.right);
      await lease.release((run) => ended(run, clock()));
    } else if (wasInterrupted) await lease.release((run) => run);
    else {
      this.tell(job.name, { problem: messageOf(outcome.left) });
      await lease.release((run) => afterFailure(job, run, clock(), outcome.left));
    }
  }

  private async work(
    { name, channel }: Scheduled,
    lease: Lease,
    signal: AbortSignal,
  ): Promise<Done> {
    const { project } = this;
    if (channel === undefined) return WORK[name as JobName](project, signal);
    const sent = await deliver(project, channel, {
      url: this.options.url,
      cursor: lease.run.cursor,
      signal,
      save: (cursor) => lease.save({ cursor }),
    });
    return sent > 0 ? { sent } : undefined;
  }

  private tell(job: string, fields: NonNullable<Done>): void {
    const level = "problem" in fields ? "error" : "info";
    this.options.report?.({ level, event: "job", job, ...fields });
  }
}

/** Runs whatever is due by the project's clock, once: the jobs, and then the channels. */
export async function runDueJobs(project: Project, options: JobOptions): Promise<void> {
  await Promise.all(await new Scheduler(project, options).startDue(() => JOBS));
  await Promise.all(await new Scheduler(project, options).startDue((channels) => channels));
}

/** `stop` cuts deliveries short, waits for the other jobs, and gives up every lease. */
export function startJobs(project: Project, options: JobOptions): { stop(): Promise<void> } {
  const scheduler = new Scheduler(project, options);
  const tick = () => scheduler.look((channels) => [...JOBS, ...channels]);
  // A missed tick loses nothing: the next one finds the same jobs due.
  const task = schedule(TICK, tick, { timezone: "UTC", suppressMissedWarning: true });
  const following = tick().then(() => scheduler.followLog());
  return {
    async stop() {
      await Promise.all([task.destroy(), scheduler.stop(), following]);
    },
  };
}
