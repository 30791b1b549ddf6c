import type { Copyable, Payload } from "./store.js";

const ATTEMPTS = 2;

export interface Append {
  readonly expected: number;
  readonly records: readonly string[];
  readonly payloads: readonly Payload[];
}

/**
 * Whether the records were appended. An append with no answer is settled by reading back its last
 * record; while that is absent the very same append is sent again, which can land only once.
 */
export async function appendSurely(
  store: Copyable,
  { expected, records, payloads }: Append,
): Promise<boolean> {
  let failure: unknown;
  for (let attempt = 0; attempt < ATTEMPTS; attempt++) {
    let answer: boolean | undefined;
    try {
      answer = await store.append(expected, records, payloads);
      if (answer || attempt === 0) return answer;
    } catch (error) {
      failure = error;
    }
    const [found] = await store.read(expected + records.length - 1, 1);
    if (found !== undefined || answer === false) return found === records.at(-1);
  }
  throw failure;
}
