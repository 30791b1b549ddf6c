/** The one HTTP client. It is built on node:http, since `fetch` would double a hook's start. */
import * as http from "node:http";
import * as https from "node:https";
import { setTimeout as sleep } from "node:timers/promises";
import { GrantbookError, messageOf, type RefusalCode } from "../../domain/refusal.js";
import { baseUrl, withoutTokens } from "./address.js";

export interface ClientOptions {
  readonly url: string;
  /** A token, or a function that is asked for a session before each request. */
  readonly bearer: string | (() => string);
  /** Lets the credential travel unencrypted beyond this machine. Default: `GRANTBOOK_ALLOW_HTTP=1`. */
  readonly allowHttp?: boolean | undefined;
  /** How long the server may be silent, in milliseconds. Default 30 seconds. */
  readonly timeout?: number | undefined;
}

export interface RequestOptions {
  readonly timeout?: number | undefined;
  readonly signal?: AbortSignal | undefined;
  readonly headers?: Readonly<Record<string, string>> | undefined;
}

/** A list holds names that a caller gave, and each is kept to one segment. */
export type Path = string | readonly unknown[];

/** A list repeats its name, and what is undefined is left out. */
export type Query = object;

interface Sending extends RequestOptions {
  readonly query?: Query | undefined;
  readonly body?: string;
}

const TIMEOUT = 30_000;
/** Servers close an idle connection after five seconds or more. */
const LONGEST_IDLE = 4000;
/** In all, for the pauses that `Retry-After` asks of one request. */
const PATIENCE = 3000;

const now = () => process.uptime() * 1000;

function segmentOf(name: unknown): string {
  const text = String(name).toWellFormed();
  // These would lead to another route.
  if (/^\.{0,2}$/.test(text))
    throw new GrantbookError("not_found", "An id cannot be empty, or only dots.");
  return `/${encodeURIComponent(text)}`;
}

const searchOf = (query: Query = {}): string =>
  new URLSearchParams(
    Object.entries(query).flatMap(([name, value]) =>
      [value ?? []]
        .flat()
        .map((each): [string, string] => [
          name,
          each instanceof Date ? each.toISOString() : `${each}`,
        ]),
    ),
  ).toString();

function parsed(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

export const hasCode = (error: unknown, ...codes: RefusalCode[]): boolean =>
  error instanceof GrantbookError && codes.includes(error.code);

/** It may pass by itself. */
export const isOutage = (error: unknown): boolean => hasCode(error, "ledger_fault", "overloaded");

/** Paths are those under `/v1`. Whatever fails rejects with a `GrantbookError`. */
export class Client {
  /** Without a closing slash. */
  readonly url: string;
  #isClosed = false;
  readonly #bearer: ClientOptions["bearer"];
  readonly #timeout: number;
  readonly #transport: typeof http | typeof https;
  readonly #agent: http.Agent;
  readonly #idleSince = new WeakMap<object, number>();

  constructor({ url, bearer, allowHttp, timeout = TIMEOUT }: ClientOptions) {
    this.url = baseUrl(url, allowHttp);
    this.#bearer = bearer;
    this.#timeout = timeout;
    this.#transport = this.url.startsWith("https:") ? https : http;
    this.#agent = new this.#transport.Agent({ keepAlive: true, timeout: LONGEST_IDLE });
    this.#agent.on("free", (socket) => this.#idleSince.set(socket, now()));
  }

  async get<A>(path: Path, query?: Query, options?: RequestOptions): Promise<A> {
    return this.#json(await this.#send(path, { ...options, query }));
  }

  async post<A>(path: Path, body: unknown = {}, options?: RequestOptions): Promise<A> {
    return this.#json(await this.#send(path, { ...options, body: JSON.stringify(body) }));
  }

  /** Every page of a list. */
  async all<A>(path: Path, query?: Query): Promise<A[]> {
    const pages: A[][] = [];
    let after: unknown;
    do {
      const page = await this.get<{ items: A[]; next?: unknown }>(path, { ...query, after });
      pages.push(page.items);
      after = page.next;
    } while (after !== undefined && after !== null);
    return pages.flat();
  }

  /** The lines of a long answer as they come, empty ones too. */
  async *stream(path: Path, query?: Query, options?: RequestOptions): AsyncGenerator<string> {
    let rest = "";
    for await (const chunk of this.#chunks(await this.#send(path, { ...options, query }))) {
      const lines = chunk.split("\n");
      lines[0] = rest + lines[0];
      rest = lines.pop() as string;
      yield* lines;
    }
    if (rest !== "") yield rest;
  }

  get isClosed(): boolean {
    return this.#isClosed;
  }

  /** Ends every connection. An idle one never keeps a process alive. */
  close(): void {
    this.#isClosed = true;
    this.#agent.destroy();
  }

  #fault(what: string, code: RefusalCode = "ledger_fault"): GrantbookError {
    return new GrantbookError(code, withoutTokens(`The server at ${this.url} ${what}`));
  }

  #lost(error: unknown): GrantbookError {
    const cause = messageOf(error) || `${(error as NodeJS.ErrnoException).code}`;
    return this.#fault(`cannot be reached (${cause.trim()}).`);
  }

  async *#chunks(response: http.IncomingMessage): AsyncGenerator<string> {
    try {
      yield* response.setEncoding("utf8");
    } catch (error) {
      throw this.#lost(error);
    }
  }

  async #body(response: http.IncomingMessage): Promise<unknown> {
    let text = "";
    for await (const chunk of this.#chunks(response)) text += chunk;
    return parsed(text);
  }

  async #json<A>(response: http.IncomingMessage): Promise<A> {
    const body = await this.#body(response);
    if (body === undefined) throw this.#fault("did not answer with JSON. Is it Grantbook's?");
    return body as A;
  }

  /** Only what the server turned away unread is sent again: anything else may have been recorded. */
  async #send(path: Path, sending: Sending, patience = PATIENCE): Promise<http.IncomingMessage> {
    const response = await this.#exchange(path, sending);
    const status = response.statusCode ?? 0;
    if (status >= 200 && status < 300) return response;
    const { code, detail, details } = Object(await this.#body(response));
    const isProblem = typeof code === "string" && typeof detail === "string";
    const isBusy = status === 429 || status === 503;
    const isUnread = status === 429 || isProblem || sending.body === undefined;
    const pause = Math.max(Number(response.headers["retry-after"]) * 1000, 250);
    if (isBusy && isUnread && pause <= patience) {
      await sleep(pause);
      return this.#send(path, sending, patience - pause);
    }
    if (status >= 300 && status < 400) throw this.#fault("redirects. Give its final address.");
    if (!isProblem) throw this.#fault(`answered ${status} ${http.STATUS_CODES[status] ?? ""}.`);
    if (status === 401) throw this.#fault(`refused the credential. ${detail}`, "unauthenticated");
    if (isBusy) throw this.#fault(`cannot take this now. ${detail}`, code as RefusalCode);
    throw new GrantbookError(code as RefusalCode, withoutTokens(detail), details);
  }

  /** While synchronous work holds the event loop, no timer closes what the server has given up. */
  #dropStaleConnections(): void {
    for (const socket of Object.values(this.#agent.freeSockets).flat()) {
      if (socket && now() - (this.#idleSince.get(socket) ?? 0) > LONGEST_IDLE) socket.destroy();
    }
  }

  #exchange(path: Path, sending: Sending): Promise<http.IncomingMessage> {
    if (this.#isClosed) throw this.#fault("cannot be asked: this connection has been closed.");
    const { body, signal, timeout = this.#timeout } = sending;
    const route = typeof path === "string" ? path : path.map(segmentOf).join("");
    const search = searchOf(sending.query);
    const bearer = typeof this.#bearer === "string" ? this.#bearer : this.#bearer();
    const headers = {
      ...sending.headers,
      authorization: `Bearer ${bearer}`,
      ...(body !== undefined && { "content-type": "application/json" }),
    };
    const method = body === undefined ? "GET" : "POST";
    const options = { method, headers, agent: this.#agent, timeout, ...(signal && { signal }) };
    this.#dropStaleConnections();
    return new Promise<http.IncomingMessage>((resolve, reject) => {
      let response: http.IncomingMessage | undefined;
      const request = this.#transport
        .request(`${this.url}/v1${route}${search && `?${search}`}`, options, (answer) => {
          response = answer;
          resolve(answer);
        })
        .on("timeout", () =>
          (response ?? request).destroy(new Error(`no answer in ${timeout / 1000} s`)),
        )
        .on("error", reject)
        .end(body);
    }).catch((error) => {
      throw this.#lost(error);
    });
  }
}
