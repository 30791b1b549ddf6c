/** A notice in each channel's form, and its sending. No error here quotes a secret or an address. */
import { createHmac } from "node:crypto";
import { formatInstant } from "../../domain/calendar.js";
import { type Channels, isHttp, keepsSecrets } from "../../domain/policy/alerts.js";
import { HOUR, SECOND } from "../../domain/policy/values.js";
import { type Notice, TITLES } from "./notices.js";

export interface Message extends Notice {
  /** The same at every attempt, from every server. */
  readonly id: string;
  readonly ledger: string;
  readonly person: string;
  /** Of its record. */
  readonly position: number;
  readonly time: number;
  readonly link: string;
}

interface Post {
  readonly url: string;
  readonly body: string;
  readonly headers?: Readonly<Record<string, string>>;
}

type Form = (message: Message, now: number) => Post;

const TIME_LIMIT = 15 * SECOND;
const LEAST_SECRET_BYTES = 24;

/** The receiver asked for a pause of so many milliseconds. */
export class Throttled extends Error {
  constructor(
    message: string,
    readonly pause: number,
  ) {
    super(message);
  }
}

function variable({ env }: { env: string }, expected: string, is: (value: string) => boolean) {
  const value = process.env[env]?.trim();
  if (!value) throw new Error(`${env} is not set in the server's environment.`);
  if (!is(value)) throw new Error(`${env} must hold ${expected}.`);
  return value;
}

const keyOf = (secret: string) => Buffer.from(secret.replace(/^whsec_/, ""), "base64");

const isSigningSecret = (secret: string) =>
  /^(whsec_)?[a-z\d+/]+={0,2}$/i.test(secret) && keyOf(secret).length >= LEAST_SECRET_BYTES;

/** `fetch` refuses a login in an address. */
const hasNoLogin = (address: string) => !/\/\/[^/?#]*@/.test(address);

function webhookForm(channel: NonNullable<Channels["webhook"]>): Form {
  const url =
    typeof channel.url === "string"
      ? channel.url
      : variable(
          channel.url,
          "an HTTP address with no login",
          (at) => isHttp(at) && hasNoLogin(at),
        );
  const expected = `whsec_ and ${LEAST_SECRET_BYTES} or more random bytes in base64`;
  const key = keyOf(variable(channel.secret, expected, isSigningSecret));
  return ({ id, type, time, ledger, position, person, agent, subject, summary, link }, now) => {
    const data = { ledger, position, person, agent, subject, summary, link };
    const body = JSON.stringify({ type, timestamp: formatInstant(time), data });
    const timestamp = `${Math.floor(now / SECOND)}`;
    const signature = createHmac("sha256", key).update(`${id}.${timestamp}.${body}`);
    const headers = {
      "webhook-id": id,
      "webhook-timestamp": timestamp,
      "webhook-signature": `v1,${signature.digest("base64")}`,
    };
    return { url, body, headers };
  };
}

const forSlack = (text: string) =>
  text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");

/** Slack reads the top-level `text` as markup, so that holds only our own words. */
function slackForm(channel: NonNullable<Channels["slack"]>): Form {
  const url = variable(channel.url, "an https address", (at) => keepsSecrets(at) && hasNoLogin(at));
  return ({ type, summary, link }) => {
    const texts = [
      { type: "mrkdwn", text: `*<${forSlack(link)}|${TITLES[type]}>*`, verbatim: true },
      { type: "plain_text", text: forSlack(summary), emoji: false },
    ];
    const blocks = texts.map((text) => ({ type: "section", text }));
    const text = `Grantbook: ${TITLES[type]}`;
    return {
      url,
      body: JSON.stringify({ text, blocks, unfurl_links: false, unfurl_media: false }),
    };
  };
}

/** Telegram finds links, mentions and commands even in plain text, but not inside `code`. */
function telegramForm(channel: NonNullable<Channels["telegram"]>): Form {
  const { chat, api = "https://api.telegram.org" } = channel;
  const token = variable(channel.token, "a bot's token", (each) => /^\d+:[\w-]+$/.test(each));
  return ({ type, summary, link }) => {
    const lead = `Grantbook: ${TITLES[type]}\n`;
    const body = JSON.stringify({
      chat_id: chat,
      text: `${lead}${summary}\n${link}`,
      entities: [{ type: "code", offset: lead.length, length: summary.length }],
      link_preview_options: { is_disabled: true },
    });
    return { url: `${api.replace(/\/+$/, "")}/bot${token}/sendMessage`, body };
  };
}

const FORMS = { webhook: webhookForm, slack: slackForm, telegram: telegramForm };

/** Throws if a variable that the channel names is missing or malformed. */
export const formOf = (channels: Channels, kind: keyof Channels): Form =>
  FORMS[kind](channels[kind] as never);

/** A receiver's own words could echo the address, so only its status is told. */
export async function send({ url, body, headers }: Post, stopped: AbortSignal): Promise<void> {
  const timeout = AbortSignal.timeout(TIME_LIMIT);
  const response = await fetch(url, {
    method: "POST",
    headers: { "content-type": "application/json", ...headers },
    body,
    redirect: "manual",
    signal: AbortSignal.any([stopped, timeout]),
  }).catch((error) => {
    if (timeout.aborted) throw new Error(`It did not answer in ${TIME_LIMIT / SECOND} seconds.`);
    const code = /^\w+$/.exec(error?.cause?.code ?? "");
    throw new Error(`It could not be reached${code ? ` (${code})` : ""}.`);
  });
  await response.body?.cancel().catch(() => undefined);
  const { ok, status } = response;
  if (ok) return;
  const problem = `It answered ${status}${status < 400 ? ", and redirects are not followed" : ""}.`;
  const pause = Number(response.headers.get("retry-after")) * SECOND;
  throw pause > 0 ? new Throttled(problem, Math.ceil(Math.min(pause, HOUR))) : new Error(problem);
}
