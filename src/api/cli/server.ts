/** The server that `--server` names, with a token or else with a person's key on this machine. */
import { GrantbookError } from "../../domain/refusal.js";
import { keyedDigest } from "../../ledger/crypto.js";
import { keptTokens, rootOf } from "../../services/hosts/kept-tokens.js";
import { homeOf } from "../../services/project/home.js";
import { realFolder } from "../../services/project/project.js";
import { baseUrl, tokenOf } from "../remote/address.js";
import { Client } from "../remote/client.js";
import type { Session } from "../remote/session.js";
import type { GlobalOptions } from "./command.js";

export type Server = Client;

const keptFor = (options: GlobalOptions) => keptTokens(homeOf(), rootOf(options));

/** The one that `install --server` named in this project, unless its hosts have several. */
export function keptServer(options: GlobalOptions): string | undefined {
  const [server, other] = new Set(keptFor(options).map((kept) => kept.server));
  return other === undefined ? server : undefined;
}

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
  const [kept, ...others] = keptFor(options).filter(({ server }) => server === baseUrl(url, true));
  if (kept === undefined) return (await personAt(options)).client;
  // Nothing tells which of them is asking, and none may read with another's token or a person's key.
  if (others.some(({ agent }) => agent !== kept.agent)) {
    throw new GrantbookError(
      "bad_input",
      "Several agents have hooks in this project. Give --server, and --token-file or --as.",
    );
  }
  // Whoever installed it has already agreed to its address.
  return new Client({ url, bearer: kept.token, allowHttp: true });
}

/** What an agent's library would call, so that arguments travel and waits behave in one way. */
export async function gatewayOn(server: Server, { dir }: GlobalOptions) {
  const { RemoteGateway } = await import("../remote/gateway.js");
  const root = realFolder(dir);
  return new RemoteGateway(server, { root, folder: root }, keyedDigest(server.url));
}
