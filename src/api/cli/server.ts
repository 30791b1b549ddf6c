/** The server that `--server` names, with a token or else with a person's key on this machine. */
import { tokenOf } from "../remote/address.js";
import { Client } from "../remote/client.js";
import type { Session } from "../remote/session.js";
import type { GlobalOptions } from "./command.js";

export type Server = Client;

export async function personAt(options: GlobalOptions): Promise<Session> {
  const { signIn } = await import("../remote/session.js");
  const { unlockKey } = await import("./prompts.js");
  return signIn(options.server as string, options, unlockKey);
}

/** `--as` asks for the key, though there is a token. */
export async function reachServer(options: GlobalOptions): Promise<Server> {
  const bearer = options.as === undefined ? tokenOf(options) : undefined;
  return bearer === undefined
    ? (await personAt(options)).client
    : new Client({ url: options.server as string, bearer });
}
