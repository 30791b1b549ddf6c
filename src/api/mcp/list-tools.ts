/** Starts a server only to ask for its tools. None is called. */
import { MINUTE } from "../../domain/policy/values.js";
import { GrantbookError, messageOf } from "../../domain/refusal.js";
import { type Fields, fieldsOf, type Peer, RpcError } from "./peer.js";
import { envelope, IMPLEMENTATION, LEGACY, MODERN, notOffered } from "./protocol.js";
import { startServer } from "./server-process.js";

const MAX_TOOLS = 10_000;
/** A runner such as npx may first have to fetch the server. */
const TIME_LIMIT = 2 * MINUTE;

/** What every later request must carry. Only a server of the newer era refuses the handshake. */
async function greet(server: Peer, signal: AbortSignal): Promise<Fields> {
  const params = { protocolVersion: LEGACY[0], capabilities: {}, clientInfo: IMPLEMENTATION };
  try {
    await server.request("initialize", params, signal);
  } catch (error) {
    if (error instanceof RpcError) return envelope(MODERN);
    throw error;
  }
  server.notify("notifications/initialized");
  return {};
}

export async function listTools(command: readonly string[]): Promise<Fields[]> {
  const { peer: server, stop } = await startServer(command);
  const signal = AbortSignal.timeout(TIME_LIMIT);
  const request = ({ method }: { method: string }) =>
    method === "ping" ? {} : Promise.reject(notOffered(method));
  server
    .listen({ request, notification() {}, invalid() {} })
    .then(() => server.close("It ended without answering."));
  try {
    const meta = await greet(server, signal);
    const tools: Fields[] = [];
    for (let pages = 0, cursor: unknown; Math.max(pages, tools.length) < MAX_TOOLS; pages++) {
      const page = await server.request("tools/list", { cursor, ...meta }, signal);
      for (const tool of [page.tools ?? []].flat()) tools.push(fieldsOf(tool));
      cursor = page.nextCursor ?? undefined;
      if (cursor === undefined) return tools;
    }
    throw new Error(`It lists over ${MAX_TOOLS} tools or pages.`);
  } catch (error) {
    throw new GrantbookError("failed", `The server's tools cannot be listed. ${messageOf(error)}`);
  } finally {
    await stop();
  }
}
