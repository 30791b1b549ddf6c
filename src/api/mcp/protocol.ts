/** What differs between the two eras of MCP, and the shapes that both share. */
import { once } from "node:events";
import { isObject } from "../../domain/codec.js";
import { quoted } from "../../domain/text.js";
import { VERSION } from "../../domain/version.js";
import { CODE, type Fields, fieldsOf, type Incoming, type Peer, RpcError } from "./peer.js";

export const MODERN = "2026-07-28";
export const LEGACY = ["2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"];
export const IMPLEMENTATION = { name: "grantbook", version: VERSION };

export const META = {
  version: "io.modelcontextprotocol/protocolVersion",
  capabilities: "io.modelcontextprotocol/clientCapabilities",
  client: "io.modelcontextprotocol/clientInfo",
  server: "io.modelcontextprotocol/serverInfo",
  subscription: "io.modelcontextprotocol/subscriptionId",
} as const;

export const TOOLS_CHANGED = "notifications/tools/list_changed";

/** What it holds depends on the agent's grants, which can change at any time. */
export const UNCACHED = { ttlMs: 0, cacheScope: "private" } as const;

export const versionOf = (params: Fields): unknown => fieldsOf(params._meta)[META.version];

/** The `_meta` of a request that Grantbook makes for itself. The older era needs none. */
export const envelope = (version: unknown): Fields =>
  version === undefined
    ? {}
    : {
        _meta: { [META.version]: version, [META.capabilities]: {}, [META.client]: IMPLEMENTATION },
      };

/** A result in the era of its request. */
export const complete = (params: Fields, result: Fields, modern?: Fields): Fields =>
  versionOf(params) === undefined ? result : { ...result, resultType: "complete", ...modern };

export const textBlock = (text: string) => ({ type: "text", text });

export const toolError = (params: Fields, text: string, _meta?: Fields): Fields =>
  complete(params, { content: [textBlock(text)], isError: true, _meta });

export const textOf = ({ content }: Fields): string =>
  [content]
    .flat()
    .map(fieldsOf)
    .map((block) => block.text ?? fieldsOf(block.resource).text ?? "")
    .join("");

export function readToolCall(params: Fields): { name: string; args: Fields } {
  const { name } = params;
  const args = params.arguments ?? {};
  if (typeof name !== "string" || !/^[^\p{C}]{1,200}$/u.test(name) || !isObject(args))
    throw new RpcError(CODE.params, "A call needs a tool's name, and an object of arguments.");
  if (params.task !== undefined) throw new RpcError(CODE.params, "Tasks are not offered.");
  return { name, args };
}

export const notOffered = (method: string) =>
  new RpcError(CODE.method, `${quoted(method)} is not offered through Grantbook.`);

/** Acknowledges a subscription to the list of tools, and holds it open until it is cancelled. */
export async function subscription(
  client: Peer,
  { id, params, signal }: Incoming,
  subscribers?: Set<unknown>,
): Promise<Fields> {
  const _meta = { [META.subscription]: id };
  const wantsTools = subscribers && fieldsOf(params.notifications).toolsListChanged === true;
  const notifications = wantsTools ? { toolsListChanged: true } : {};
  client.notify("notifications/subscriptions/acknowledged", { _meta, notifications });
  if (wantsTools) {
    subscribers.add(id);
    await once(signal, "abort");
    subscribers.delete(id);
  }
  return { resultType: "complete", _meta };
}
