/** Puts a function, or a framework's tool, behind the gate. Frameworks are known by shape alone. */

import { isAsyncFunction, isGeneratorFunction } from "node:util/types";
import { type Operation, readCall } from "../domain/gate/call.js";
import type { Caller } from "../domain/gate/gate.js";
import { ledgerFault } from "../domain/gate/notices.js";
import type { Table } from "../domain/gate/table.js";
import { messageOf, orThrow } from "../domain/refusal.js";
import { ACTION } from "../domain/tools/intent.js";
import { mismatchNotice, refusalNotice } from "../projections/outcomes/tool-notices.js";
import { actionsOf, mayUse, mayUseTool } from "../projections/permissions/usable.js";
import { knownAgent } from "../services/names.js";
import type { Gateway } from "../services/operations/gateway.js";
import { type Ran, type RunOptions, run } from "../services/operations/run.js";
import { badInput, checkFields, type Description, describe } from "./guard-input.js";

// biome-ignore lint/suspicious/noExplicitAny: only `any` is met by every function's parameters
type AnyFunction = (...args: any[]) => any;

type FunctionOf<T> = T extends AnyFunction
  ? T
  : T extends { execute?: infer F extends AnyFunction | undefined }
    ? NonNullable<F>
    : AnyFunction;

/** A tool keeps its type. A function keeps its parameters, and answers later. */
export type Guarded<T> = T extends (...args: infer Args) => infer R
  ? R extends AsyncGenerator | Promise<unknown>
    ? T
    : (...args: Args) => Promise<R>
  : T;

export interface GuardOptions<T = unknown>
  extends Caller,
    Pick<RunOptions<Awaited<ReturnType<FunctionOf<T>>>>, "readback" | "within" | "wait"> {
  /** Default: the action that lists the tool's name under `tools`. */
  readonly action?: string | undefined;
  /** What a call amounts to, if its first argument is not the action's `args` as they stand. */
  operation?(...args: Parameters<FunctionOf<T>>): Description;
}

/** The tool was refused, or its readback did not match. The message is meant for the model. */
export class GuardError extends Error {
  override readonly name = "GuardError";

  constructor(
    message: string,
    /** With `outcome` and `result`, if the tool ran. */
    readonly decision: Ran<unknown>,
  ) {
    super(message);
  }
}

interface Guard {
  readonly gateway: Gateway;
  readonly options: GuardOptions;
  readonly name: string | undefined;
  /** Told after each call. */
  readonly after: () => void;
}

/** What does the work in a tool of LangChain, of the Vercel AI SDK and of OpenAI Agents. */
const methodOf = (tool: object) =>
  ["_call", "execute", "invoke"].find((name) => typeof Object(tool)[name] === "function") ?? "";

const functionOf = (tool: object): AnyFunction =>
  typeof tool === "function" ? (tool as AnyFunction) : Object(tool)[methodOf(tool)];

/** By function, so that a copy of a guarded tool is known as one too. */
const guards = new WeakMap<object, Guard>();
const guardOf = (tool: object) => guards.get(functionOf(tool));

const OPTIONS = ["agent", "action", "operation", "run", "readback", "within", "wait"];

/** OpenAI Agents' `invoke` gives this in place of whatever the tool threw. */
const SWALLOWED_ERROR = /^An error occurred while running the tool\. Please try again\./;
class SwallowedError extends Error {}

function effectsFor(
  { options, name = "" }: Guard,
  table: Table,
  { resource, args }: Partial<Operation>,
) {
  const actions = options.action === undefined ? actionsOf(table, name) : [options.action];
  return actions.length > 0
    ? actions.map((action) => ({ action, resource, args }))
    : [{ action: ACTION.tool, resource: name, args }];
}

const refused = (decision: Ran<unknown>) => new GuardError(refusalNotice(decision), decision);

/** Tool calls that a guard is performing. A framework may swallow what a second guard throws. */
const underWay = new WeakMap<object, { key: string | undefined; mistake?: Error }>();

async function enforce(guard: Guard, given: unknown[], perform: (given: unknown[]) => unknown) {
  const { gateway, options } = guard;
  const { readback, within, wait } = options;
  const { effects, holder = {}, isArgs, ...details } = describe(options, given);
  const outer = underWay.get(holder);
  if (outer && outer.key === details.key) {
    outer.mistake = badInput(
      "This tool call is guarded twice. Leave a tool that is guarded inside out of allowedTools.",
    );
    throw outer.mistake;
  }
  const { table } = await gateway.head().catch((error) => {
    throw refused(ledgerFault(messageOf(error)));
  });
  const effectsNow = effectsFor(guard, table, { ...effects[0] }).map((each) => Object.freeze(each));
  const call = { ...details, effects: effectsNow, canObserve: true };
  const execute = async () => {
    const own: typeof outer = { key: details.key };
    underWay.set(holder, own);
    try {
      const result = await perform(
        isArgs ? given.with(0, structuredClone(effects[0]?.args)) : given,
      );
      if (own.mistake) throw own.mistake;
      return result;
    } finally {
      underWay.delete(holder);
    }
  };
  const ran = await run(gateway, call, { execute, readback, within, wait }).finally(guard.after);
  if (ran.observed) return perform(given);
  const notice = mismatchNotice({ ...ran, ...ran.recorded });
  if (notice !== undefined) throw new GuardError(notice, ran);
  if (ran.verdict === "allow") return ran.result;
  if (ran.recorded?.status === "succeeded") return ran.recorded.result;
  throw refused(ran);
}

/** A tool that streams has not finished until its stream has. */
async function outputOf(pending: unknown): Promise<unknown> {
  const result = Object(await pending);
  if (typeof result.next !== "function" || !(Symbol.asyncIterator in result)) return pending;
  for (let last: unknown; ; ) {
    const { done, value } = await result.next();
    if (done) return value ?? last;
    last = value;
  }
}

/** The tool goes only as fast, and as far, as it is read. */
const streaming = (guard: Guard, original: AnyFunction) =>
  async function* (...given: unknown[]) {
    type Started = {
      stream: AsyncGenerator;
      end(result: unknown): void;
      fail(error: unknown): void;
    };
    let ended!: Promise<unknown>;
    const started = await new Promise<Started | undefined>((start, refuse) => {
      const perform = (args: unknown[]) =>
        new Promise((end, fail) => start({ stream: original(...args), end, fail }));
      ended = enforce(guard, given, perform);
      ended.then(() => start(undefined), refuse);
    });
    if (started === undefined) {
      yield await ended;
      return ended;
    }
    const { stream, end, fail } = started;
    try {
      let [step, last] = [await stream.next(), undefined as unknown];
      for (; !step.done; step = await stream.next()) {
        last = step.value;
        yield last;
      }
      end(step.value ?? last);
    } catch (error) {
      fail(error);
    } finally {
      await stream.return(undefined).catch(fail);
      fail(new DOMException("The stream was not read to its end.", "AbortError"));
      await ended.catch(() => {});
    }
    return ended;
  };

function guardFunction(guard: Guard, original: AnyFunction, owner?: object): AnyFunction {
  if (isGeneratorFunction(original) && isAsyncFunction(original))
    return streaming(guard, original.bind(owner));
  return function (this: unknown, ...given: unknown[]) {
    const perform = (args: unknown[]) => outputOf(original.apply(owner ?? this, args));
    return enforce(guard, given, perform).catch((error) => {
      // OpenAI Agents hides an error's message from the model. The others show it.
      const isOpenAi = Object(given[2]).toolCall?.callId !== undefined;
      if (error instanceof SwallowedError || (isOpenAi && error instanceof GuardError))
        return error.message;
      throw error;
    });
  };
}

/** OpenAI Agents passes the context first, and the input as JSON. */
const guardInvoke =
  (guard: Guard, invoke: AnyFunction, tool: object) =>
  async (context: unknown, json: string, details: unknown = { toolCall: { callId: "" } }) => {
    let input: unknown;
    try {
      input = JSON.parse(json);
    } catch {
      return "The tool did not run: its input is not JSON.";
    }
    const execute = async () => {
      const result = await invoke.call(tool, context, json, details);
      if (typeof result === "string" && SWALLOWED_ERROR.test(result))
        throw new SwallowedError(result);
      return result;
    };
    return guardFunction(guard, execute)(input, context, details);
  };

function wrapped(guard: Guard, tool: object): object {
  if (typeof tool === "function") return guardFunction(guard, tool as AnyFunction);
  const method = methodOf(tool);
  if (method === "" || (method === "invoke" && Object(tool).type !== "function"))
    throw badInput("Only a function, or a tool that runs in this process, can be guarded.");
  const value = (method === "invoke" ? guardInvoke : guardFunction)(guard, functionOf(tool), tool);
  return Object.create(Object.getPrototypeOf(tool), {
    ...Object.getOwnPropertyDescriptors(tool),
    [method]: { value, enumerable: true, writable: true, configurable: true },
  });
}

export function guard<T extends object>(
  { gateway, after }: Pick<Guard, "gateway" | "after">,
  tool: T,
  options: GuardOptions<T>,
  name: string | undefined = Object(tool).name || undefined,
): Guarded<T> {
  checkFields("A guard's options", options, OPTIONS);
  const { agent, run, action = name } = options;
  if (action === undefined) throw badInput('This tool has no name. Give guard its "action".');
  orThrow(readCall({ agent, run, action }));
  if (guardOf(tool) !== undefined) throw badInput("This tool is guarded already.");
  const made = { gateway, after, name, options: options as GuardOptions };
  const result = wrapped(made, tool);
  guards.set(functionOf(result), made);
  return result as Guarded<T>;
}

export type ToolSet = readonly object[] | Readonly<Record<string, object>>;

export type AllowedTools<Tools extends ToolSet> = Tools extends readonly (infer Tool)[]
  ? Guarded<Tool>[]
  : { [Name in keyof Tools]?: Guarded<Tools[Name]> };

export async function allowedTools<Tools extends ToolSet>(
  ledger: Pick<Guard, "gateway" | "after">,
  tools: Tools,
  caller: Caller,
): Promise<AllowedTools<Tools>> {
  const { table, now } = await ledger.gateway.head();
  orThrow(knownAgent(table.authority, caller?.agent));
  const { agent, run } = caller;
  const isList = Array.isArray(tools);
  if (!isList && (Symbol.iterator in Object(tools) || tools instanceof Promise))
    throw badInput("Give the tools as an array, or as a record by name.");
  const allowed = Object.entries(tools).flatMap(([key, given]) => {
    const tool = guardOf(given)
      ? given
      : guard(ledger, given, { agent, run }, isList ? undefined : key);
    const { options, name = "" } = guardOf(tool) as Guard;
    if (options.agent !== agent)
      throw badInput(`Tool ${key} is guarded for another agent, ${options.agent}.`);
    const asker = { agent, run: options.run ?? run };
    const isUsable =
      options.action === undefined
        ? mayUseTool(table, asker, name, now)
        : mayUse(table, asker, options.action, now);
    return isUsable ? [[key, tool] as const] : [];
  });
  return (
    isList ? allowed.map(([, tool]) => tool) : Object.fromEntries(allowed)
  ) as AllowedTools<Tools>;
}
