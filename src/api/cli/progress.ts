/** A progress bar on standard error. Only a terminal shows it, and only if the work takes a while. */
import type { OnProgress } from "../../services/history/history.js";

const FIRST_DRAW_AFTER = 300;
const REDRAW_AFTER = 100;
const WIDTH = 24;
const CLEAR_LINE = "\r\x1b[2K";

export interface ProgressBar {
  /** Without a total, it shows only the count. */
  update(done: number, total?: number): void;
  /** Removes the bar. Call it before printing anything else. */
  stop(): void;
}

function gauge(done: number, total: number | undefined): string {
  if (!total) return done.toLocaleString("en-US");
  const share = Math.min(1, done / total);
  const bar = "#".repeat(Math.floor(share * WIDTH)).padEnd(WIDTH, "-");
  return `[${bar}] ${Math.floor(share * 100)}%`;
}

export function progressBar(label: string): ProgressBar {
  const { stderr } = process;
  let due = stderr.isTTY && process.env.TERM !== "dumb" ? performance.now() + FIRST_DRAW_AFTER : 0;
  let isShown = false;
  return {
    update(done, total) {
      if (due === 0 || performance.now() < due) return;
      due = performance.now() + REDRAW_AFTER;
      isShown = true;
      // A line that wrapped could not be cleared.
      const line = `${label} ${gauge(done, total)}`.slice(0, (stderr.columns || 80) - 1);
      stderr.write(CLEAR_LINE + line);
    },
    stop() {
      if (isShown) stderr.write(CLEAR_LINE);
      isShown = false;
      due = 0;
    },
  };
}

export async function withProgress<A>(label: string, work: (onProgress: OnProgress) => Promise<A>) {
  const bar = progressBar(label);
  try {
    return await work(bar.update);
  } finally {
    bar.stop();
  }
}
