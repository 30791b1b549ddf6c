/** The parts of a policy that the server's jobs act on: people's channels, and watches. */
import * as t from "io-ts";
import { isObject, struct, valueOrMapping } from "../codec.js";
import { Duration, Id, Text } from "./values.js";

const Variable = struct({ env: Text.about("The name of a variable in the server's environment.") });

const Secret = Variable.typedAs((value, context) =>
  isObject(value)
    ? Variable.validate(value, context)
    : t.failure(
        value,
        context,
        "This is a secret, and the ledger is permanent. Write { env: NAME }, and set that variable.",
      ),
);

export const Channels = struct(
  {},
  {
    webhook: struct({
      url: valueOrMapping(Text, Variable).about(
        "Where to POST. A secret address is { env: NAME }.",
      ),
      secret: Secret.about("The signing secret: whsec_ and 24 or more random bytes in base64."),
    }).about("A signed webhook, in the Standard Webhooks form."),
    slack: struct({ url: Secret.about("The address of an incoming webhook.") }),
    telegram: struct(
      { token: Secret.about("The bot's token."), chat: Text.about("The chat's id.") },
      { api: Text.about("Another Bot API server. Default https://api.telegram.org.") },
    ),
  },
);
export type Channels = t.TypeOf<typeof Channels>;

export const Watch = struct(
  { every: Duration.about("The longest that it may go without a heartbeat.") },
  {
    agent: Id.about("The agent whose token may send the heartbeat to a server."),
    purpose: Text,
  },
);
export type Watch = t.TypeOf<typeof Watch>;

/** For a host as a URL spells it, or as a server is told to listen on it. */
export const isLoopback = (host: string): boolean =>
  /^(localhost|127(\.\d+){3}|\[::1\]|::1)$/i.test(host);

/** Whether a secret in a request to this address is hidden from the network. */
export function keepsSecrets(address: string): boolean {
  if (!URL.canParse(address)) return false;
  const { protocol, hostname } = new URL(address);
  return protocol === "https:" || (protocol === "http:" && isLoopback(hostname));
}

export const isHttp = (address: string): boolean =>
  /^https?:\/\/./i.test(address) && URL.canParse(address);
