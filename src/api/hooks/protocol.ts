/** The JSON that each host sends to a hook, and the JSON that it takes back. */
import { isObject } from "../../domain/codec.js";
import { floodIn } from "../../domain/json.js";
import { GrantbookError } from "../../domain/refusal.js";
import { listed } from "../../domain/text.js";
import { parseJson } from "../../ledger/record.js";
import type { Reply } from "../../services/hosts/hook.js";
import { HOSTS, type HookHost } from "../../services/hosts/hosts.js";
import type { Ending, HookEvent } from "../../services/hosts/visit.js";

export type Message = Readonly<Record<string, unknown>>;

const badInput = (fault: string) => new GrantbookError("bad_input", `The hook's input ${fault}.`);

/** Errors never quote the input, which may hold a secret. */
export function readMessage(bytes: Uint8Array): Message {
  const text = new TextDecoder().decode(bytes);
  const flood = floodIn(text);
  if (flood !== undefined) throw badInput(flood);
  const message = parseJson(text);
  if (!isObject(message)) throw badInput("is not a JSON object");
  return message;
}

/** Hosts add fields with each release, so those that are not asked for here are ignored. */
function textIn(message: unknown, field: string): string | undefined {
  const value = isObject(message) ? (message[field] ?? "") : "";
  if (typeof value !== "string") throw badInput(`has a ${field} that is not text`);
  return value || undefined;
}

/** In its other modes Claude Code may answer a hook's question itself, and run the tool. */
const PROMPTING_MODES: readonly unknown[] = ["default", "plan"];

const canPrompt = (host: HookHost, { permission_mode }: Message): boolean =>
  host === "claude-code" &&
  PROMPTING_MODES.includes(permission_mode) &&
  !process.env.CLAUDE_CODE_ENTRYPOINT?.startsWith("sdk");

/** Cursor also runs the hooks that it finds in Claude Code's settings, with its own messages. */
export const senderOf = (host: HookHost, message: Message): HookHost =>
  host === "claude-code" && "cursor_version" in message ? "cursor" : host;

function serverIn(tool: string, message: Message): string | undefined {
  const [prefix, server, , ...more] = tool.split("__");
  const inName = prefix === "mcp" && more.length === 0 ? server : undefined;
  return textIn(message.mcp_context, "server_name") ?? inName;
}

export function readEvent(host: HookHost, message: Message): HookEvent {
  const { events } = HOSTS[host];
  const name = textIn(message, "hook_event_name") ?? "";
  const stage = Object.hasOwn(events, name) ? events[name] : undefined;
  if (stage === undefined)
    throw badInput(`must have a hook_event_name of ${listed(Object.keys(events), "or")}`);
  const tool = textIn(message, "tool_name") ?? "";
  if (stage === "before" && tool === "") throw badInput("has no tool_name");
  const { tool_input: input, workspace_roots: roots } = message;
  return {
    host,
    stage,
    session: textIn(message, "conversation_id") ?? textIn(message, "session_id"),
    subagent: textIn(message, "agent_id"),
    cwd: textIn(message, "cwd") ?? String((Array.isArray(roots) && roots[0]) || "."),
    tool,
    input: typeof input === "string" ? (parseJson(input) ?? input) : input,
    callId: textIn(message, "tool_use_id"),
    server: serverIn(tool, message),
    canPrompt: canPrompt(host, message),
    isCanary: message.grantbook_canary === true,
  };
}

/** The tool's own answer, out of the envelopes and the JSON text that it may come in. */
function unwrapped(value: unknown): unknown {
  if (typeof value === "string" && /^\s*[[{]/.test(value)) {
    const inner = parseJson(value);
    return inner === undefined ? value : unwrapped(inner);
  }
  if (Array.isArray(value) && value.length === 1 && typeof value[0]?.text === "string")
    return unwrapped(value[0].text);
  if (!isObject(value)) return value;
  const content = Array.isArray(value.content) ? value.content : undefined;
  const inner = value.structuredContent ?? value.llmContent ?? content;
  return inner === undefined ? value : unwrapped(inner);
}

/** Gemini tells of a command's failure only in the lines that it adds to the output. */
const FAILED_COMMAND =
  /\n(?:Exit Code: [1-9]\d*|Signal: \w+)(?:\n(?:Background PIDs|Process Group PGID): .*)*(?:\n<\/untrusted_context>)?\s*$/;

export function readEnding({ tool }: HookEvent, message: Message): Ending {
  if (String(message.hook_event_name).endsWith("Failure")) {
    const output = message.error ?? message.error_message;
    if (message.failure_type === "permission_denied")
      return { status: "failed", output, noEffect: true };
    const isCut = message.is_interrupt === true || message.failure_type === "timeout";
    return { status: isCut ? "unknown" : "failed", output };
  }
  const { tool_response: response, tool_output: text } = message;
  const given = typeof text === "string" ? (parseJson(text) ?? text) : response;
  const { error, isError, exitCode, interrupted, llmContent } = isObject(given)
    ? given
    : ({} as Message);
  const output = unwrapped(given);
  if (interrupted === true) return { status: "unknown", output };
  const hasFailed =
    isError === true ||
    (tool === "Shell" && Boolean(exitCode)) ||
    (llmContent !== undefined && Boolean(error)) ||
    (tool === "run_shell_command" && FAILED_COMMAND.test(String(llmContent).slice(-500)));
  return { status: hasFailed ? "failed" : "succeeded", output };
}

/** Says who is speaking. A heading needs a line of its own. */
function framed(paragraphs: readonly string[]): string | undefined {
  const text = paragraphs.join("\n\n");
  return text === "" ? undefined : `Grantbook:${text.startsWith("#") ? "\n\n" : " "}${text}`;
}

/** Nothing, where the host is to go on as it would have: to say "allow" would skip its prompts. */
export function replyFor(event: HookEvent, message: Message, reply: Reply): object | undefined {
  const { host, stage } = event;
  const { permission, context } = reply;
  const specific = (fields: object) => ({
    hookSpecificOutput: { hookEventName: message.hook_event_name, ...fields },
  });
  const news = framed(context);
  if (permission.answer === "pass") {
    if (host !== "cursor") return news ? specific({ additionalContext: news }) : undefined;
    // With failClosed, Cursor takes silence for a failure, and it has no answer between the two.
    return stage === "before" ? { permission: "allow" } : { additional_context: news };
  }
  const permissionDecision = permission.answer;
  const reason = framed([permission.reason]);
  // A host that met a field which it does not take here could drop the refusal with it.
  const whole = framed([permission.reason, ...context]);
  return {
    "claude-code": specific({
      permissionDecision,
      permissionDecisionReason: reason,
      additionalContext: news,
    }),
    codex: specific({ permissionDecision, permissionDecisionReason: whole }),
    gemini: { decision: "deny", reason: whole },
    cursor: { permission: "deny", user_message: reason, agent_message: whole },
  }[host];
}
