/** A machine's signed statement of a ledger's head, to be kept where the store's writers are not. */
import canonicalize from "canonicalize";
import * as E from "fp-ts/lib/Either.js";
import type * as t from "io-ts";
import { integer, isObject, oneOf, string, struct } from "../../domain/codec.js";
import { floodIn } from "../../domain/json.js";
import { type Decided, refuse } from "../../domain/refusal.js";
import { isSignedBy, type SigningKey } from "../crypto.js";
import { FORMAT, parseUnambiguous } from "../record.js";

export const Checkpoint = struct({
  type: oneOf("checkpoint"),
  format: integer,
  ledger: string,
  /** The fingerprint of the ledger's first key. */
  root: string,
  position: integer,
  hash: string,
  /** When it was made, by the machine's clock. */
  time: string,
  /** The machine's public key. */
  machine: string,
  signature: string,
});
export type Checkpoint = t.TypeOf<typeof Checkpoint>;

export function signCheckpoint(
  fields: Pick<Checkpoint, "ledger" | "root" | "position" | "hash" | "time">,
  key: SigningKey,
): Checkpoint {
  const body = { type: "checkpoint", format: FORMAT, ...fields, machine: key.publicKey } as const;
  return { ...body, signature: key.sign(canonicalize(body) as string) };
}

/** The canonical form is what is signed, so that laying the file out anew changes nothing. */
export function isAsSigned({ signature, ...body }: Checkpoint): boolean {
  const isText = Object.values(body).every((value) => String(value).isWellFormed());
  return isText && isSignedBy(body.machine, canonicalize(body) as string, signature);
}

export function readCheckpoint(value: unknown): Decided<Checkpoint> {
  const format = isObject(value) && value.type === "checkpoint" ? value.format : undefined;
  if (typeof format === "number" && format > FORMAT) {
    const cause = `The checkpoint is in format ${format}, and this Grantbook reads format ${FORMAT}.`;
    return refuse("bad_input", `${cause} Upgrade Grantbook.`);
  }
  return Checkpoint.is(value) && value.position >= 0
    ? E.right(value)
    : refuse("bad_input", "That is not a checkpoint as grantbook checkpoint prints it.");
}

/** A checkpoint holds no brace of its own. */
const FLAT_OBJECT = /\{[^{}]*\}/g;

/** One or more, in any layout: one after another, or as a JSON array. */
export function readCheckpoints(text: string): Decided<readonly Checkpoint[]> {
  if (text.includes("\0")) return refuse("bad_input", "It is UTF-16 or binary. Save it as UTF-8.");
  const flood = floodIn(text);
  if (flood !== undefined) return refuse("bad_input", `It ${flood}.`);
  const objects = text.match(FLAT_OBJECT) ?? [];
  if (objects.length === 0 || /[^\s,[\]]/.test(text.replace(FLAT_OBJECT, ""))) {
    return refuse(
      "bad_input",
      "It must hold what grantbook checkpoint prints, whole, and nothing else.",
    );
  }
  return E.traverseArray((each: string) => readCheckpoint(parseUnambiguous(each)))(objects);
}
