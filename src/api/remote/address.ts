/** Which server a client asks, and with which token. Nothing here loads the network's modules. */
import { closeSync, openSync, readSync } from "node:fs";
import { isLoopback } from "../../domain/policy/alerts.js";
import { GrantbookError, messageOf } from "../../domain/refusal.js";

/** The command line's `--server` and `--token-file`. */
export interface ServerOptions {
  readonly server?: string | undefined;
  readonly tokenFile?: string | undefined;
}

const TOKEN = /gbt_[0-9a-f]{64}(?!\w)/g;

export const withoutTokens = (text: string): string => text.replace(/(gb[ts]_)[\w.-]{16,}/g, "$1…");

const badInput = (message: string) => new GrantbookError("bad_input", withoutTokens(message));

/** An address that is wrong is not repeated: it may hold a password. */
export function baseUrl(
  text: string,
  allowHttp = process.env.GRANTBOOK_ALLOW_HTTP === "1",
): string {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (url === undefined || !/^https?:$/.test(url.protocol)) {
    throw badInput("The server's address must be a URL, such as https://grantbook.example.com.");
  }
  if (url.username || url.password || url.search || url.hash) {
    throw badInput("The server's address cannot have a user, a password, a query or a fragment.");
  }
  if (url.protocol === "http:" && !isLoopback(url.hostname) && !allowHttp) {
    throw badInput(
      `Plain http would show the credential to the network on its way to ${url.host}. Use https or, on a network that you trust, set GRANTBOOK_ALLOW_HTTP=1.`,
    );
  }
  return `${url.origin}${url.pathname.replace(/\/+$/, "").replace(/\/v1$/, "")}`;
}

/** Nothing means the ledger on this machine. */
export const serverOf = ({ server }: ServerOptions): string | undefined =>
  server ?? (process.env.GRANTBOOK_SERVER || undefined);

/** The text may be what `token create` printed, with or without `--json`. */
export function tokenIn(text: unknown, source: string): string {
  const [token, other] = new Set(typeof text === "string" ? text.match(TOKEN) : []);
  if (token !== undefined && other === undefined) return token;
  throw badInput(
    `${source} must hold one token: gbt_ and 64 hex digits, from grantbook token create.`,
  );
}

const MAX_TOKEN_FILE = 65_536;

/** It may be a pipe, whose size cannot be asked. */
function readTokenFile(file: string): string {
  try {
    const [descriptor, bytes] = [openSync(file, "r"), Buffer.alloc(MAX_TOKEN_FILE + 1)];
    let size = 0;
    try {
      for (let count = 1; count > 0 && size < bytes.length; size += count)
        count = readSync(descriptor, bytes, size, bytes.length - size, null);
    } finally {
      closeSync(descriptor);
    }
    if (size > MAX_TOKEN_FILE) throw new Error("it is larger than 64 KiB");
    return bytes.toString("utf8", 0, size);
  } catch (error) {
    throw badInput(`The token's file cannot be read: ${messageOf(error)}.`);
  }
}

/** From `--token-file`, or else `GRANTBOOK_TOKEN`. */
export function tokenOf({ tokenFile }: ServerOptions): string | undefined {
  if (tokenFile !== undefined) return tokenIn(readTokenFile(tokenFile), tokenFile);
  const given = process.env.GRANTBOOK_TOKEN;
  return given ? tokenIn(given, "GRANTBOOK_TOKEN") : undefined;
}

export function requiredToken(options: ServerOptions): string {
  const token = tokenOf(options);
  if (token !== undefined) return token;
  throw badInput("A server needs a token. Set GRANTBOOK_TOKEN, or give --token-file FILE.");
}
