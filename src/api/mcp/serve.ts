/** Speaks MCP on standard input and output, for one agent. */

import { randomUUID } from "node:crypto";
import { readCall } from "../../domain/gate/call.js";
import { GrantbookError, orThrow } from "../../domain/refusal.js";
import { knownAgent } from "../../services/names.js";
import type { Enquiries } from "../../services/operations/enquiries.js";
import type { Gateway } from "../../services/operations/gateway.js";
import { serveGate } from "./gate.js";
import { serveOwnTools } from "./own-tools.js";
import { Peer } from "./peer.js";
import { foldersIn, serverName } from "./server-process.js";

export interface ServeOptions {
  readonly agent: string;
  readonly name?: string | undefined;
  readonly run?: string | undefined;
}

export async function serve(
  gateway: Gateway & Enquiries,
  options: ServeOptions,
  command: readonly string[],
) {
  if (command.length === 0 && options.name !== undefined)
    throw new GrantbookError("bad_input", "--name names a server. Give its command after --.");
  const { table } = await gateway.head(options.agent);
  const agent = orThrow(knownAgent(table.authority, options.agent));
  const { run } = orThrow(readCall({ agent, action: "mcp", run: options.run ?? randomUUID() }));
  // Operations in flight must be recorded before the process ends, however it is told to.
  process.stdout.removeAllListeners("error");
  const stopped = new Promise((stop) => {
    for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.once(signal, stop);
  });
  const client = new Peer(process.stdin, process.stdout);
  if (command.length === 0) return serveOwnTools(gateway, { agent, run }, client, stopped);
  const name = serverName(command, options.name);
  const gated = { gateway, agent, run, name, folders: foldersIn(command) };
  return serveGate(gated, command, client, stopped);
}
