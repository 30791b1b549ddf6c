/** How the stores on servers wait: for an answer, and for news. */

/** A server that says nothing for this many milliseconds counts as unreachable. */
export const PATIENCE = 3000;
const TICK = 250;

export class Silence extends Error {
  constructor() {
    super(`it has not answered for ${PATIENCE / 1000} seconds`);
  }
}

/**
 * Rejects once `progress` has stood still for `patience` milliseconds. They are counted in ticks,
 * so that time in which this process was too busy to listen is not held against the server.
 */
export function unlessSilent<A>(
  work: Promise<A>,
  progress: () => unknown,
  patience = () => PATIENCE,
): Promise<A> {
  return new Promise((resolve, reject) => {
    let [last, quiet] = [progress(), 0];
    const timer = setInterval(() => {
      const now = progress();
      [last, quiet] = [now, now === last ? quiet + TICK : 0];
      if (quiet < patience()) return;
      clearInterval(timer);
      reject(new Silence());
    }, TICK);
    work.then(resolve, reject).finally(() => clearInterval(timer));
  });
}

/** Wakes whoever waits. A ring that nobody heard is kept for the next to wait. */
export class Bell {
  private readonly waiting = new Set<() => void>();
  private hasRung = false;

  readonly ring = (): void => {
    this.hasRung = this.waiting.size === 0;
    for (const wake of this.waiting) wake();
  };

  wait(limit: number): Promise<void> {
    return new Promise((resolve) => {
      const wake = () => {
        clearTimeout(timer);
        this.waiting.delete(wake);
        resolve();
      };
      const timer = setTimeout(wake, Math.max(limit, 0));
      this.waiting.add(wake);
      if (this.hasRung) this.ring();
    });
  }
}

const AT_ONCE = 16;

/** Like `Promise.all` over `items`, a few at a time. */
export async function inGroups<A, B>(
  items: readonly A[],
  work: (item: A) => Promise<B>,
): Promise<B[]> {
  const results: B[] = [];
  for (let start = 0; start < items.length; start += AT_ONCE) {
    results.push(...(await Promise.all(items.slice(start, start + AT_ONCE).map(work))));
  }
  return results;
}
