/** Tells the pages when to read again. They keep no copy of the ledger, so nothing can be missed. */
import { SECOND } from "../../../domain/policy/values.js";
import type { DeviceKey } from "../signing/keys.js";
import { call, isUnauthenticated, Problem } from "./client.js";

const RETRY = 2 * SECOND;
/** Requests expire, budgets renew and jobs fall overdue with no record to say so. */
const CLOCK_TICK = 30 * SECOND;
/** The server gives a sign of life every 15 seconds. */
const LONGEST_SILENCE = 40 * SECOND;

const listeners = new Set<() => void>();

export function onChange(listener: () => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

export function announceChange(): void {
  for (const listener of listeners) listener();
}

export const pause = (milliseconds: number) =>
  new Promise((resolve) => setTimeout(resolve, milliseconds));

export interface Connection {
  readonly state: "connecting" | "live" | "lost" | "refused";
  /** What the server said, if it answered at all. */
  readonly cause?: string | undefined;
}

async function listen(key: DeviceKey, stop: AbortSignal, onOpen: () => void): Promise<void> {
  const silence = new AbortController();
  const giveUp = () => setTimeout(() => silence.abort(), LONGEST_SILENCE);
  let timer = giveUp();
  const { body } = await call(key, "events", { signal: AbortSignal.any([stop, silence.signal]) });
  const reader = (body as ReadableStream).pipeThrough(new TextDecoderStream()).getReader();
  onOpen();
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    clearTimeout(timer);
    timer = giveUp();
    // Any line but a comment is part of an event, and what the event says does not matter here.
    if (/^[^:\n]/m.test(chunk.value)) announceChange();
  }
}

/** Follows the ledger while the tab is in view: a browser allows a server only six connections. */
export function follow(key: DeviceKey, report: (connection: Connection) => void): () => void {
  let running = new AbortController();
  async function run({ signal }: AbortController) {
    while (!signal.aborted && !document.hidden) {
      // A stream ends by itself when its session does, which is no loss of connection.
      const error = await listen(key, signal, () => report({ state: "live" })).catch(
        (cause) => cause,
      );
      if (signal.aborted) return;
      const cause = error instanceof Problem ? error.message : undefined;
      if (error) report({ state: isUnauthenticated(error) ? "refused" : "lost", cause });
      await pause(error ? RETRY : RETRY / 10);
    }
  }
  function restart() {
    running.abort();
    running = new AbortController();
    void run(running);
  }
  const stopping = new AbortController();
  const { signal } = stopping;
  document.addEventListener("visibilitychange", restart, { signal });
  addEventListener("online", restart, { signal });
  addEventListener("offline", restart, { signal });
  const ticking = setInterval(announceChange, CLOCK_TICK);
  restart();
  return () => {
    stopping.abort();
    running.abort();
    clearInterval(ticking);
  };
}
