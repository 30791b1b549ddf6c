/** Tool calls through the gate: each is one operation, however many rounds it takes. */

import { randomUUID } from "node:crypto";
import { fileURLToPath } from "node:url";
import { isDeepStrictEqual } from "node:util";
import { readCall } from "../../domain/gate/call.js";
import { type Caller, judge } from "../../domain/gate/gate.js";
import { ledgerFault } from "../../domain/gate/notices.js";
import { DEFAULT_LEASE, isRepeatable } from "../../domain/policy/policy.js";
import { GrantbookError, messageOf, orThrow } from "../../domain/refusal.js";
import { quoted } from "../../domain/text.js";
import { ACTION } from "../../domain/tools/intent.js";
import type { Decision } from "../../domain/verdict.js";
import { mismatchNotice, refusalNotice } from "../../projections/outcomes/tool-notices.js";
import { boundName, callEffects } from "../../services/mcp/call-effects.js";
import { realPath } from "../../services/mcp/disk.js";
import type { Gateway } from "../../services/operations/gateway.js";
import type { ToolServer } from "../../services/operations/probes.js";
import { NoEffectError, run } from "../../services/operations/run.js";
import { asPlainJson, parseExact } from "./exact-json.js";
import { cutOff, type Fields, fieldsOf, type Incoming, type Peer, RpcError } from "./peer.js";
import { envelope, readToolCall, textBlock, textOf, toolError, versionOf } from "./protocol.js";

export interface Gated extends Caller {
  readonly gateway: Gateway;
  /** The server's name in `mcp__NAME__tool`. */
  readonly name: string;
  readonly folders: readonly string[];
}

/** One request of the client's, and the way to answer it. */
interface Round extends Incoming {
  answer(result: Fields | Promise<never>): void;
}

interface Exchange {
  readonly name: string;
  readonly args: Fields;
  round: Round;
}

/** The tool answered, and said that it failed. */
class ToolFailed extends Error {}

/** Sampling would let a server run its tools at a model's word, with no call to check. */
export const SERVER_MAY_ASK = ["elicitation/create", "roots/list", "ping"];

function refusal(params: Fields, tool: string, decision: Decision): Fields {
  const isUnlisted =
    decision.reason === "unknown_action" && decision.message.includes(quoted(ACTION.tool));
  const message = isUnlisted
    ? `No action of the policy lists ${quoted(tool)} under "tools". If it is needed, tell your owner.`
    : decision.message;
  const told = { ...decision, message };
  return toolError(params, refusalNotice(told), { "grantbook/decision": told });
}

/** What `{result.id}` reads. An overlong id keeps its digits as text. */
function gistOf(result: Fields): unknown {
  const text = textOf(result);
  try {
    return asPlainJson(parseExact(text), String);
  } catch {
    return asPlainJson(result.structuredContent, String) ?? text;
  }
}

export class Calls {
  /** Calls that wait for the client's input, by the `requestState` that it was given. */
  private readonly waiting = new Map<unknown, (next: Round | Error) => void>();
  private readonly running = new Set<Promise<void>>();
  private roots: string[] = [];

  constructor(
    private readonly gated: Gated,
    private readonly server: Peer,
  ) {}

  call(incoming: Incoming): Promise<Fields> {
    const { params } = incoming;
    const { name, args } = readToolCall(params);
    return new Promise((answer) => {
      const round = { ...incoming, answer };
      if (params.requestState === undefined && params.inputResponses === undefined) {
        const exchange = { name, args, round };
        const running = this.operate(exchange).then(
          (result) => exchange.round.answer(result),
          (error) => exchange.round.answer(Promise.reject(error)),
        );
        this.running.add(running);
        running.then(() => this.running.delete(running));
      } else if (this.waiting.has(params.requestState)) {
        this.waiting.get(params.requestState)?.(round);
      } else answer(toolError(params, "This continues no call that is waiting for input."));
    });
  }

  /** The server may go on using an earlier root, so none is forgotten. */
  learnRoots({ roots }: Fields): void {
    const folders = [roots].flat().flatMap((root) => {
      const { uri } = fieldsOf(root);
      if (typeof uri !== "string") return [];
      return uri.startsWith("file:") ? fileURLToPath(uri) : uri;
    });
    this.roots = [...new Set([...folders, ...this.roots])];
  }

  /** Once the server is closed: waits until every operation's end is recorded. */
  async drain(why: string): Promise<void> {
    for (const resume of this.waiting.values()) resume(cutOff(why));
    await Promise.all(this.running);
  }

  private async weigh({ name: tool, args }: Exchange) {
    const { gateway, name: server, agent, run } = this.gated;
    const given = [...this.roots, ...this.gated.folders];
    const folders = (given.length > 0 ? given : ["."]).map((each) => realPath(process.cwd(), each));
    const head = await gateway.head();
    const input = asPlainJson(args) as Fields;
    const call = { agent, run, root: gateway.root, remote: gateway.remote, server, tool, input };
    return {
      ...head,
      ...(await callEffects({ ...head, ...call, folders: [...new Set(folders)] })),
    };
  }

  private async operate(exchange: Exchange): Promise<Fields> {
    const { gateway, agent, run: runId } = this.gated;
    const { params } = exchange.round;
    const tool = boundName(this.gated.name, exchange.name);
    let roots = this.roots;
    const weighed = await this.weigh(exchange).catch((error) => {
      if (error instanceof GrantbookError) return ledgerFault(error.message);
      throw error;
    });
    if ("verdict" in weighed) return refusal(params, tool, weighed);
    if ("refused" in weighed)
      return toolError(params, `Grantbook did not run this. ${weighed.refused}`);
    const { table, effects } = weighed;
    const call = { ...orThrow(readCall({ agent, run: runId, effects })), canObserve: true };
    // What is only read stays out of the ledger.
    const keepsResult = effects.some(({ action }) => {
      const definition = table.action(action)?.definition;
      return definition !== undefined && (definition.readback ?? !isRepeatable(definition));
    });
    const rulings = ({ table, now }: Pick<typeof weighed, "table" | "now">) =>
      effects.map((each) => judge(table, call, each, { now: () => now }));
    // An allow that has become an ask has no approval behind it.
    const stands = async () => {
      const [first, later] = [rulings(weighed), await this.weigh(exchange)];
      const holds = rulings(later).every(
        ({ verdict, reason }, index) => verdict === "allow" || reason === first[index]?.reason,
      );
      return "effects" in later && isDeepStrictEqual(later.effects, effects) && holds;
    };
    const isUnstopped = async () =>
      rulings(await gateway.head()).every(({ reason }) => reason !== "stopped");
    const server = this.toolServer(exchange);
    let result: Fields = {};
    let started = "";
    try {
      const execute = async (_: unknown, { operationId }: { operationId: string }) => {
        started = operationId;
        // A root that came while the call was being recorded may change what its paths mean.
        while (roots !== this.roots) {
          roots = this.roots;
          if (!(await stands())) throw new NoEffectError("The client's roots changed. Try again.");
        }
        result = await this.converse(exchange, stands);
        if (result.isError === true) throw new ToolFailed(textOf(result));
        return keepsResult ? gistOf(result) : undefined;
      };
      const ran = await run(gateway, call, { execute }, server);
      if (ran.observed) return await this.converse(exchange, isUnstopped);
      if (ran.verdict !== "allow") return refusal(params, tool, ran);
      const { operationId, outcome, readbackDue } = ran;
      if (readbackDue !== undefined) {
        const wait = Number.POSITIVE_INFINITY;
        gateway.finish(operationId, { status: "succeeded", wait }, { server }).catch(() => {});
      }
      const notice = mismatchNotice(ran);
      return {
        ...result,
        ...(notice && { isError: true, content: [result.content ?? [], textBlock(notice)].flat() }),
        _meta: { ...fieldsOf(result._meta), "grantbook/operation": { operationId, outcome } },
      };
    } catch (error) {
      if (error instanceof ToolFailed) return result;
      if (error instanceof RpcError) throw error;
      if (error instanceof NoEffectError) return toolError(params, error.message);
      const advice = "It may or may not have had its effect: find out before you try again.";
      return toolError(
        params,
        `${messageOf(error)} ${started || "The call"} got no answer. ${advice}`,
      );
    }
  }

  /** Forwards the call that was checked, and with each further round only the client's input. */
  private async converse(exchange: Exchange, stands: () => Promise<boolean>): Promise<Fields> {
    const { name, args } = exchange;
    if (exchange.round.signal.aborted || this.server.isClosed)
      throw new NoEffectError("The call ended before it reached the server.");
    for (let requestState: unknown; ; ) {
      const { params, signal } = exchange.round;
      const { _meta, inputResponses } = params;
      const sent = { name, arguments: args, _meta, inputResponses, requestState };
      const result = await this.server.request("tools/call", sent, signal);
      if ((result.resultType ?? "complete") === "complete" && result.task === undefined)
        return result;
      const isAllowed = Object.values(fieldsOf(result.inputRequests)).every((each) =>
        SERVER_MAY_ASK.includes(String(fieldsOf(each).method)),
      );
      if (result.resultType !== "input_required" || !isAllowed)
        throw cutOff("The server asked for something that is not offered through Grantbook.");
      requestState = result.requestState;
      exchange.round = await this.nextRound(exchange, result);
      for (const each of Object.values(fieldsOf(exchange.round.params.inputResponses)))
        this.learnRoots(fieldsOf(each));
      if (!(await stands())) throw cutOff("What allowed this call changed while it waited.");
    }
  }

  private nextRound({ name, args, round }: Exchange, question: Fields): Promise<Round> {
    return new Promise((resolve, reject) => {
      if (this.server.isClosed) throw cutOff("The server has ended.");
      const requestState = randomUUID();
      const resume = (next: Round | Error) => {
        if (!(next instanceof Error)) {
          if (!isDeepStrictEqual(readToolCall(next.params), { name, args })) {
            next.answer(toolError(next.params, "A call cannot change between its rounds."));
            return;
          }
          resolve(next);
        } else reject(next);
        clearTimeout(timer);
        this.waiting.delete(requestState);
      };
      const timer = setTimeout(() => resume(cutOff("The client gave no input.")), DEFAULT_LEASE);
      this.waiting.set(requestState, resume);
      round.answer({ ...question, requestState });
    });
  }

  /** Readbacks go to the server under the gate's own ids, so the client never sees them. */
  private toolServer({ args, round }: Exchange): ToolServer {
    const call: ToolServer["call"] = async (name, given, signal) => {
      const params = { name, arguments: given, ...envelope(versionOf(round.params)) };
      const result = await this.server.request("tools/call", params, signal);
      if (result.isError === true || (result.resultType ?? "complete") !== "complete")
        throw new Error(`${name} failed: ${quoted(textOf(result))}`);
      return { text: textOf(result), data: result.structuredContent };
    };
    return { args, call };
  }
}
