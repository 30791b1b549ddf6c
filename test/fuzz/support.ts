/** `FUZZ_RUNS=100000 npx vitest run test/fuzz` goes longer, and `FUZZ_SEED` elsewhere. */
import fc from "fast-check";
import { test } from "vitest";

const { FUZZ_RUNS, FUZZ_SEED = 1 } = process.env;

export const fuzz = (name, runs, property) =>
  test(name, { timeout: FUZZ_RUNS ? 0 : undefined }, () =>
    fc.assert(property, { seed: Number(FUZZ_SEED), numRuns: Number(FUZZ_RUNS ?? runs) }),
  );

export const oneOf = (items) => fc.constantFrom(...items);

export const upTo = (maxLength, item) => fc.array(item, { maxLength, size: "max" });

export const textOf = (maxLength, pieces) =>
  upTo(maxLength, oneOf(pieces)).map((parts) => parts.join(""));
