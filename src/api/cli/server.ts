/** The server that `--server` names, with a token or else with a person's key on this machine. */
import { keyedDigest } from "../../ledger/crypto.js";
import { keptTokenFor } from "../../services/hosts/kept-tokens.js";
import { realFolder } from "../../services/project/project.js";
import { baseUrl, tokenOf } from "../remote/address.js";
import { Client } from "../remote/client.js";
import type { Session } from "../remote/session.js";
import type { GlobalOptions } from "./command.js";

export type Server = Client;

export async function personAt(options: GlobalOptions): Promise<Session> {
  const { signIn } = await import("../remote/session.js");
  const { unlockKey } = await import("./prompts.js");
  return signIn(options.server as string, options, unlockKey);
}

/** A token that was given, else one that `install` kept, else a key. `--as` asks for the key. */
export async function reachServer(options: GlobalOptions): Promise<Server> {
  const url = options.server as string;
  if (options.as !== undefined) return (await personAt(options)).client;
  const given = tokenOf(options);
  if (given !== undefined) return new Client({ url, bearer: given });
  const kept = keptTokenFor(options, baseUrl(url, true));
  // Whoever installed it has already agreed to its address.
  if (kept !== undefined) return new Client({ url, bearer: kept, allowHttp: true });
  return (await personAt(options)).client;
}

/** What an agent's library would call, so that arguments travel and waits behave in one way. */
export async function gatewayOn(server: Server, { dir }: GlobalOptions) {
  const { RemoteGateway } = await import("../remote/gateway.js");
  const root = realFolder(dir);
  return new RemoteGateway(server, { root, folder: root }, keyedDigest(server.url));
}
