/**
 * The database has no locks, and a writer with payloads to store first would lose every race to a
 * busy one without. So one that keeps losing asks the others to pause. Nothing else depends on it.
 */
import { setTimeout as sleep } from "node:timers/promises";
import { randomId } from "../crypto.js";
import type { Streams } from "./eventstoredb-client.js";

const LOSSES_BEFORE_ASKING = 3;
const LOOK_INTERVAL = 50;
const MAX_PAUSE = 2000;

export class Turns {
  private readonly stream: string;
  private readonly self = randomId(8);
  private losses = 0;
  private attemptLength = 0;
  private lookedAt = Number.NEGATIVE_INFINITY;
  private lastRequest: number | undefined;
  private pausedUntil = 0;

  constructor(
    private readonly streams: Streams,
    ledger: string,
  ) {
    this.stream = `grantbook_turns-${ledger}`;
  }

  create(): Promise<void> {
    return this.streams.amendMetadata(this.stream, { maxCount: 1 });
  }

  raced(hasWon: boolean): void {
    this.losses = hasWon ? 0 : this.losses + 1;
  }

  async take<A>(work: () => Promise<A>): Promise<A> {
    const pause = this.pausedUntil - performance.now();
    if (pause > 0) await sleep(pause);
    if (this.losses >= LOSSES_BEFORE_ASKING) await this.ask();
    const start = performance.now();
    // Beside the work, so that it costs no round trip; the pause comes before the next turn.
    if (start > this.lookedAt + LOOK_INTERVAL) this.look().catch(() => undefined);
    try {
      return await work();
    } finally {
      this.attemptLength = performance.now() - start;
    }
  }

  private async ask(): Promise<void> {
    this.losses = 0;
    const request = { by: this.self, pause: LOOK_INTERVAL + 3 * this.attemptLength };
    await this.streams.append(this.stream, "any", [
      {
        type: "grantbook-turn",
        identity: randomId(16),
        data: Buffer.from(JSON.stringify(request)),
      },
    ]);
  }

  private async look(): Promise<void> {
    this.lookedAt = performance.now();
    const last = await this.streams.last(this.stream);
    const isNew = last !== undefined && last.revision > (this.lastRequest ?? last.revision);
    this.lastRequest = last?.revision ?? -1;
    if (!isNew) return;
    const { by, pause } = JSON.parse(last.data.toString());
    if (by !== this.self) this.pausedUntil = performance.now() + Math.min(pause, MAX_PAUSE);
  }
}
