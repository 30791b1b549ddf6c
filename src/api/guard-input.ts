/** What a call of a guarded tool amounts to. */
import { MAX_LABEL_LENGTH, type Operation, readCall } from "../domain/gate/call.js";
import type { Caller } from "../domain/gate/gate.js";
import { isPlainObject } from "../domain/json.js";
import { GrantbookError, orThrow } from "../domain/refusal.js";
import { quoted } from "../domain/text.js";
import { ACTION } from "../domain/tools/intent.js";
import { sha256 } from "../ledger/crypto.js";

export type Description = Pick<Operation, "resource" | "args" | "key" | "run" | "requestedBy">;

interface Describer extends Caller {
  operation?(...given: unknown[]): Description;
}

export const badInput = (message: string) => new GrantbookError("bad_input", message);

/** The model's tool call, where the Vercel AI SDK, OpenAI Agents and LangChain put it. */
function toolCallIn(context: readonly unknown[]): { holder?: object; key?: string } {
  for (const each of context.map(Object)) {
    const id = each.toolCallId ?? each.toolCall?.callId ?? each.toolCall?.id;
    if (typeof id === "string" && id !== "")
      return { holder: each.toolCall ?? each, key: id.length > MAX_LABEL_LENGTH ? sha256(id) : id };
  }
  return {};
}

/** A field that was dropped unnoticed would leave something unchecked. */
export function checkFields(what: string, given: unknown, known: readonly string[]): void {
  const isObject = isPlainObject(given);
  const stray = isObject ? Object.keys(given).find((name) => !known.includes(name)) : undefined;
  if (isObject && stray === undefined) return;
  const found = stray === undefined ? "" : `, not ${quoted(stray)}`;
  throw badInput(`${what} must be a plain object with only ${known.join(", ")}${found}.`);
}

const DESCRIPTION = ["args", "resource", "key", "run", "requestedBy"];

/** Read before anything is awaited, so that the caller cannot change it meanwhile. */
export function describe({ agent, operation, run }: Describer, given: unknown[]) {
  const [input, ...context] = given;
  const { holder, key } = toolCallIn(context);
  const own = operation ? operation(...given) : {};
  checkFields('What "operation" returns', own, DESCRIPTION);
  const isFramework =
    key || context.map(Object).some((each) => each.toolCall ?? each.recursionLimit);
  if (!own.args && !isFramework && context.some((each) => each !== undefined)) {
    throw badInput(
      'The gate would see only the first argument. Give guard an "operation" that returns "args".',
    );
  }
  const isArgs = !own.args && isPlainObject(input);
  const args = own.args ?? (isArgs ? input : { input });
  const read = {
    ...own,
    agent,
    action: ACTION.tool,
    args,
    key: own.key ?? key,
    run: own.run ?? run,
  };
  return { ...orThrow(readCall(read)), holder, isArgs };
}
