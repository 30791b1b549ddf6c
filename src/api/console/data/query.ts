import { useEffect, useState } from "preact/hooks";
import { messageOf } from "../../../domain/refusal.js";
import { get } from "./client.js";
import { onChange, pause } from "./live.js";
import { useSession } from "./session.js";

export interface Reading<A> {
  readonly data?: A | undefined;
  readonly error?: string | undefined;
  /** `data` is still the answer to the question before this one. */
  readonly isStale?: boolean;
}

const MIN_REST = 250;
const MAX_REST = 5000;
/** On a busy ledger, the costlier an answer is, the less often it is asked for. */
const REST_PER_WORK = 4;

/** Reads a path, and again whenever the ledger changes. The last answer stays up meanwhile. */
export function useQuery<A>(path: string, ask: typeof get<A> = get): Reading<A> {
  const { key } = useSession();
  const [reading, setReading] = useState<Reading<A> & { path?: string }>({});
  useEffect(() => {
    const leaving = new AbortController();
    const { signal } = leaving;
    let [isDue, isBusy] = [false, false];
    async function read() {
      isDue = true;
      if (isBusy) return;
      isBusy = true;
      while (isDue && !signal.aborted) {
        isDue = false;
        const began = performance.now();
        const answer = await ask(key, path, signal).then(
          (data) => ({ data }),
          (error) => ({ error: messageOf(error) }),
        );
        if (signal.aborted) return;
        setReading((last) => ({
          data: last.path === path ? last.data : undefined,
          path,
          ...answer,
        }));
        const rest = REST_PER_WORK * (performance.now() - began);
        await pause(Math.min(MAX_REST, Math.max(MIN_REST, rest)));
      }
      isBusy = false;
    }
    void read();
    const unsubscribe = onChange(read);
    return () => {
      leaving.abort();
      unsubscribe();
    };
  }, [key, path]);
  return reading.path === path ? reading : { data: reading.data, isStale: true };
}
