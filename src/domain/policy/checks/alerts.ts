/** Channels and watches. What a policy says of a channel stays in the ledger for good. */

import { type Channels, keepsSecrets } from "../alerts.js";
import { watchesOf } from "../policy.js";
import { holdsCredentials, httpFault, PERMANENT, variableFault } from "./credentials.js";
import type { Review } from "./review.js";

/** Services whose address is itself the credential. */
const SECRET_ADDRESS = /\/\/hooks\.(slack|zapier)\.com\/|\/api\/webhooks\/\d+\/|\/bot\d+:/i;

const isSecret = (address: string) => holdsCredentials(address) || SECRET_ADDRESS.test(address);

function webhookFault(url: string): string | undefined {
  if (isSecret(url)) return `${PERMANENT} Write { env: NAME }, and set that variable.`;
  return httpFault(url);
}

function apiFault(api: string): string | undefined {
  if (isSecret(api)) return `${PERMANENT} Write only https://host.`;
  return keepsSecrets(api) && !/[?#]/.test(api)
    ? undefined
    : "The bot's token is sent to this address. Write it as https://host, or name this machine.";
}

function* faultsOf(channels: Channels): Generator<[string[], string | undefined]> {
  const { webhook, telegram } = channels;
  for (const [kind, fields] of Object.entries(channels)) {
    for (const [key, value] of Object.entries(fields ?? {}))
      if (typeof value === "object") yield [[kind, key, "env"], variableFault(value.env)];
  }
  if (typeof webhook?.url === "string") yield [["webhook", "url"], webhookFault(webhook.url)];
  if (telegram?.api !== undefined) yield [["telegram", "api"], apiFault(telegram.api)];
  if (telegram && !/^(-?\d+|@\w+)$/.test(telegram.chat))
    yield [["telegram", "chat"], 'This is not a chat. Write its id, or "@name" for a channel.'];
}

export function checkChannels(review: Review): void {
  for (const [id, { notify = {} }] of review.policy.people) {
    for (const [at, fault] of faultsOf(notify))
      if (fault !== undefined) review.report(["people", id, "notify", ...at], fault);
  }
}

export function checkWatches(review: Review): void {
  for (const [id, { agent }] of watchesOf(review.policy))
    review.refer(["watches", id, "agent"], agent, "agents");
}
