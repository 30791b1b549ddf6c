import * as E from "fp-ts/lib/Either.js";
import { type Codec, describeErrors, scalar } from "./codec.js";
import { type Decided, refuse } from "./refusal.js";

/** Decodes something that a caller gave, under the name by which they know it. */
export function readInput<A>(name: string, codec: Codec<A>, input: unknown): Decided<A> {
  const decoded = codec.decode(input);
  return E.isRight(decoded)
    ? decoded
    : refuse("bad_input", `${name}: ${describeErrors(decoded.left)}`);
}

export const readOptional = <A>(
  name: string,
  codec: Codec<A>,
  input: unknown,
): Decided<A | undefined> =>
  input === undefined ? E.right(undefined) : readInput(name, codec, input);

export const Position = scalar<number>(
  "a position in the log",
  (value) => Number.isSafeInteger(value) && (value as number) >= 0,
  { type: "integer", minimum: 0 },
  (value) => (typeof value === "string" && /^\d+$/.test(value) ? Number(value) : value),
);
