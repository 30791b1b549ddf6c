/** Authorize, execute, finish and read back, as one call. */

import { setTimeout as sleep } from "node:timers/promises";
import { isObject } from "../../domain/codec.js";
import type { Call, HostedCall, Operation } from "../../domain/gate/call.js";
import { readOptional } from "../../domain/input.js";
import type { Policy } from "../../domain/policy/policy.js";
import { SECOND } from "../../domain/policy/values.js";
import { GrantbookError, messageOf, orThrow } from "../../domain/refusal.js";
import { combine, compareMembers, type Observation } from "../../domain/state/expectation.js";
import type { Decision } from "../../domain/verdict.js";
import type { FinishOptions, Own } from "./finish.js";
import type { Gateway } from "./gateway.js";
import { Timeout, Window } from "./milliseconds.js";
import type { ToolServer } from "./probes.js";
import type { Finished } from "./readback.js";

/** Throw this from `execute` when it is certain that nothing happened. The budget comes back. */
export class NoEffectError extends Error {
  override readonly name = "NoEffectError";
}

export interface Execution {
  readonly operationId: string;
  /** Aborted when `timeout` runs out. */
  readonly signal: AbortSignal;
  /** Starts the lease again, for work that outlasts it. */
  renew(): Promise<void>;
}

/** The frozen copy that was authorised. A lone effect's fields also stand at the top. */
export type Authorised = Operation & Call;

export interface RunOptions<R> {
  execute(operation: Authorised, execution: Execution): R | Promise<R>;
  /**
   * Looks at the system itself. Return what it holds under the names of the arguments, to have
   * them compared; or true or false; or null if the thing is not there.
   */
  readback?(operation: Authorised, result: R | undefined): unknown;
  /** How long `readback` is retried while it does not match, in milliseconds. Default 0. */
  readonly within?: number | undefined;
  /** After this many milliseconds the outcome is `unknown`. A late result is still recorded. */
  readonly timeout?: number | undefined;
  /** How long to wait for people, if approval is needed, in milliseconds. Default 0. */
  readonly wait?: number | undefined;
}

/** Beyond the decision, the fields are present only if the operation ran. */
export type Ran<R> = Decision & Partial<Omit<Finished, "operationId">> & { readonly result?: R };

const READBACK_TIME_LIMIT = 10 * SECOND;
const TIMED_OUT = Symbol("timed out");

async function within<A>(
  limit: number | undefined,
  work: Promise<A>,
): Promise<A | typeof TIMED_OUT> {
  if (limit === undefined) return work;
  const timer = new AbortController();
  try {
    return await Promise.race([work, sleep(limit, TIMED_OUT, { signal: timer.signal })]);
  } finally {
    timer.abort();
  }
}

function interpret(seen: unknown, { effects }: Authorised, { actions }: Policy): Observation {
  if (seen === TIMED_OUT) return { outcome: "unreadable", problem: "The readback took too long." };
  if (seen === true) return { outcome: "verified" };
  if (seen === false || seen === null)
    return { outcome: "mismatched", problem: "The readback did not find it." };
  const objects = [seen].flat();
  if (objects.length !== effects.length || !objects.every(isObject)) {
    return {
      outcome: "unreadable",
      problem: "The readback must return true, false, null, or an object for each effect.",
    };
  }
  return combine(
    effects.map(({ action, args = {} }, index) =>
      compareMembers(actions.get(action), args, objects[index] ?? {}),
    ),
  );
}

function ownReadback<R>(
  operation: Authorised,
  options: RunOptions<R>,
  result?: R,
): Own | undefined {
  if (options.readback === undefined) return undefined;
  const look = async () => options.readback?.(operation, result);
  const readback = (policy: Policy) =>
    within(READBACK_TIME_LIMIT, look())
      .then((seen) => interpret(seen, operation, policy))
      .catch((error): Observation => ({ outcome: "unreadable", problem: messageOf(error) }));
  return { readback, within: Math.ceil(options.within ?? 0) };
}

const CUT_OFF =
  /timeout|timedout|abort|econnreset|epipe|und_err_socket|premature_close|apiconnection/i;

/** A request that timed out or was cut off may still have been carried out. */
function isCutOff(error: unknown, depth = 0): boolean {
  const { name, code, cause, constructor: kind } = Object(error);
  return (
    CUT_OFF.test(`${name} ${code} ${kind?.name}`) ||
    (cause !== undefined && depth < 8 && isCutOff(cause, depth + 1))
  );
}

function failureOf(error: unknown): FinishOptions {
  if (error instanceof NoEffectError) return { status: "failed", noEffect: true, error };
  return { status: isCutOff(error) ? "unknown" : "failed", error };
}

/** Before anything starts: a mistake found later would leave an operation in doubt. */
function checkOptions<R>(options: RunOptions<R> | undefined): void {
  const isCallable =
    typeof options?.execute === "function" &&
    (options.readback === undefined || typeof options.readback === "function");
  if (!isCallable) {
    throw new GrantbookError(
      "bad_input",
      '"execute" must be a function, and so must any "readback".',
    );
  }
  orThrow(readOptional("within", Window, options.within));
  orThrow(readOptional("timeout", Timeout, options.timeout));
}

/** What `execute` throws is thrown again, once it has been recorded. */
export async function run<R>(
  gateway: Gateway,
  call: HostedCall,
  options: RunOptions<R>,
  server?: ToolServer,
): Promise<Ran<R>> {
  checkOptions(options);
  const decision = await gateway.authorize(call, options.wait ?? 0);
  const { operationId } = decision;
  if (decision.verdict !== "allow" || operationId === undefined) return decision;

  const effects = Object.freeze([...call.effects]);
  const operation = Object.freeze({
    ...call,
    ...(effects.length === 1 && effects[0]),
    effects,
  }) as Authorised;
  // The work has been done, so a ledger that fails now must not hide its result or its error.
  const report = (how: FinishOptions, result?: R) =>
    gateway
      .finish(operationId, how, { ...ownReadback(operation, options, result), server })
      .catch(
        (error) => ({ status: "unknown", outcome: "unknown", problem: messageOf(error) }) as const,
      );
  const abort = new AbortController();
  const execution = {
    operationId,
    signal: abort.signal,
    renew: () => gateway.renew(operationId).then(() => {}),
  };
  const executing = (async () => options.execute(operation, execution))();
  const succeed = async (result: R) => ({
    ...decision,
    ...(await report({ status: "succeeded", result }, result)),
    result,
  });

  const result = await within(options.timeout, executing).catch(async (error) => {
    await report(failureOf(error));
    throw error;
  });
  if (result !== TIMED_OUT) return succeed(result);
  abort.abort(new DOMException("The operation timed out.", "TimeoutError"));
  const unknown = await report({ status: "unknown", error: abort.signal.reason });
  // Any other error after the abort may be the abort itself, and says nothing about the effect.
  executing.then(succeed).catch(async (error) => {
    if (error instanceof NoEffectError) await report(failureOf(error));
  });
  return { ...decision, ...unknown };
}
