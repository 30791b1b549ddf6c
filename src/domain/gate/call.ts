/** A tool call as a caller gives it, read once into a frozen copy. */
import * as E from "fp-ts/lib/Either.js";
import { isObject } from "../codec.js";
import {
  type Allowance,
  asJson,
  frozenArguments,
  isPlainObject,
  looksLikeJson,
  MAX_JSON_SIZE,
} from "../json.js";
import { type Decided, refuse } from "../refusal.js";
import type { Effect } from "./facts.js";

interface CallDetails {
  readonly agent: string;
  /** Makes a retry safe: a key allows once, and afterwards returns what was recorded. */
  readonly key?: string | undefined;
  /** The task or session that the operation belongs to. */
  readonly run?: string | undefined;
  /** On whose request the agent says it acts. It is recorded, and decides nothing. */
  readonly requestedBy?: string | undefined;
}

export interface Operation extends CallDetails, Effect {}

/** Several effects, decided together: the strictest wins, and all start or none does. */
export interface Call extends CallDetails {
  readonly effects: readonly Effect[];
}

/** What Grantbook's own adapters can do with an answer. `readCall` takes neither from a caller. */
export interface HostedCall extends Call {
  /** The host will really put a question to its user. */
  readonly canPrompt?: boolean | undefined;
  /** The tool will be let through if the decision is `observed`. */
  readonly canObserve?: boolean | undefined;
  /** The hash of the token that it came with, which must still be good when it is decided. */
  readonly token?: string | undefined;
  /** It came to a server, from an agent that is not known to work in the server's folder. */
  readonly elsewhere?: boolean | undefined;
}

export const MAX_EFFECTS = 256;
export const MAX_LABEL_LENGTH = 256;

// biome-ignore lint/suspicious/noControlCharactersInRegex: they are what is being refused
const CONTROL = /[\0-\x1f\x7f]/;

const isLabel = (value: unknown): value is string =>
  typeof value === "string" &&
  value !== "" &&
  value.length <= MAX_LABEL_LENGTH &&
  value.isWellFormed() &&
  !CONTROL.test(value);

const isName = (value: unknown): value is string => isLabel(value) && !looksLikeJson(value);

/** Dropping one of these unnoticed would lose the arguments, or the guard against a repeat. */
const MISNOMERS = new Map(
  Object.entries({
    arguments: "args",
    params: "args",
    input: "args",
    idempotencyKey: "key",
    idempotency_key: "key",
    Key: "key",
    runId: "run",
    run_id: "run",
    requested_by: "requestedBy",
  }),
);

const notLabel = (name: string) =>
  refuse("bad_input", `"${name}" must be a name on one line, 1 to ${MAX_LABEL_LENGTH} characters.`);

function frozenEffect(
  { action, resource, args }: Record<string, unknown>,
  allowance: Allowance,
): Effect {
  const isReadable = typeof resource !== "string" || resource.isWellFormed();
  return Object.freeze({
    action,
    resource: isReadable ? (resource ?? undefined) : Number.NaN,
    args: isPlainObject(args) ? frozenArguments(args, allowance) : (args ?? undefined),
  }) as Effect;
}

const spelt = ({ action, resource, args }: Record<string, unknown>) =>
  JSON.stringify(asJson([action, resource, args]));

/** A fetched request repeats its first effect at the top, and can be passed back as it is. */
function isAmbiguous(input: Record<string, unknown>): boolean {
  if ((input.action ?? input.resource ?? input.args) === undefined) return false;
  const [first] = Array.isArray(input.effects) ? input.effects : [];
  const top = spelt(input);
  return !isObject(first) || top === undefined || top !== spelt(first);
}

/**
 * What is shown, digested and executed is this copy, whatever the caller does next. Faults in
 * the resource and arguments are left for the gate, which answers them with a verdict. Other
 * fields, such as a claim of approval, are dropped.
 */
export function readCall(input: unknown): Decided<Call> {
  if (!isObject(input)) return refuse("bad_input", "An operation is an object: { agent, action }.");
  const { agent, effects: several } = input;
  const key = input.key ?? undefined;
  const run = input.run ?? undefined;
  const requestedBy = input.requestedBy ?? undefined;
  for (const field in input) {
    const meant = MISNOMERS.get(field);
    if (meant)
      return refuse("bad_input", `An operation has no "${field}". It is called "${meant}".`);
  }
  if (!isLabel(agent)) return notLabel("agent");
  if (key !== undefined && !isLabel(key)) return notLabel("key");
  if (run !== undefined && !isLabel(run)) return notLabel("run");
  if (requestedBy !== undefined && !isLabel(requestedBy)) return notLabel("requestedBy");
  if (several !== undefined && isAmbiguous(input)) {
    return refuse("bad_input", 'Give either "effects" or one action, not both.');
  }
  const given = several ?? [input];
  if (!Array.isArray(given) || given.length === 0 || given.length > MAX_EFFECTS) {
    return refuse("bad_input", `"effects" must be a list of 1 to ${MAX_EFFECTS} effects.`);
  }
  const effects: Effect[] = [];
  const allowance = { left: MAX_JSON_SIZE };
  for (const each of given) {
    const effect = isObject(each) ? frozenEffect(each, allowance) : undefined;
    if (effect === undefined || !isName(effect.action)) return notLabel("action");
    effects.push(effect);
  }
  return E.right({ agent, effects, key, run, requestedBy });
}
