/** One end of a JSON-RPC connection, a message to a line. Its requests have ids of its own. */
import type { Readable, Writable } from "node:stream";
import { isObject } from "../../domain/codec.js";
import { floodIn } from "../../domain/json.js";
import { messageOf } from "../../domain/refusal.js";
import { parseExact, stringifyExact } from "./exact-json.js";

export type Fields = Readonly<Record<string, unknown>>;

export const fieldsOf = (value: unknown): Fields => (isObject(value) ? value : {});

export const MAX_MESSAGE_BYTES = 32 * 1024 * 1024;
const TOO_LARGE = `was over ${MAX_MESSAGE_BYTES / 2 ** 20} MiB`;

export const CODE = {
  parse: -32700,
  request: -32600,
  method: -32601,
  params: -32602,
  internal: -32603,
} as const;

export class RpcError extends Error {
  constructor(
    readonly code: unknown,
    message: string,
    readonly data?: unknown,
  ) {
    super(message);
  }
}

/** No answer will come. By its name, `run` records the operation as unknown. */
export const cutOff = (why: string) => new DOMException(why, "AbortError");

export interface Incoming {
  readonly id: unknown;
  readonly method: string;
  readonly params: Fields;
  /** Aborted if the sender cancels, or the connection closes. */
  readonly signal: AbortSignal;
}

export interface Handlers {
  request(incoming: Incoming): Fields | Promise<Fields>;
  notification(method: string, params: Fields): void;
  invalid(error: RpcError): void;
}

/** An oversized line is never held whole, and comes as nothing. */
async function* linesOf(input: Readable): AsyncGenerator<Buffer | undefined> {
  let parts: Buffer[] = [];
  let size = 0;
  const add = (part: Buffer) => {
    size += part.length;
    if (size > MAX_MESSAGE_BYTES) parts = [];
    else parts.push(part);
  };
  for await (const chunk of input as AsyncIterable<Buffer>) {
    let start = 0;
    for (let end = chunk.indexOf(10); end >= 0; end = chunk.indexOf(10, start)) {
      add(chunk.subarray(start, end));
      yield size > MAX_MESSAGE_BYTES ? undefined : Buffer.concat(parts);
      [parts, size, start] = [[], 0, end + 1];
    }
    add(chunk.subarray(start));
  }
  if (parts.length > 0) yield Buffer.concat(parts);
}

export class Peer {
  private readonly awaited = new Map<unknown, (answer: Fields | Error) => void>();
  private readonly serving = new Map<string, AbortController>();
  private readonly answering = new Set<Promise<void>>();
  private lastId = 0;
  private closedBy: Error | undefined;

  constructor(
    private readonly input: Readable,
    private readonly output: Writable,
  ) {
    // The other end has gone, which the end of the input reports.
    output.on("error", () => input.destroy());
  }

  get isClosed(): boolean {
    return this.closedBy !== undefined;
  }

  /** Until the input ends. */
  async listen(handlers: Handlers): Promise<void> {
    const decoder = new TextDecoder("utf-8", { fatal: true });
    try {
      for await (const line of linesOf(this.input)) {
        try {
          const text = line === undefined ? "" : decoder.decode(line);
          const flood = line === undefined ? TOO_LARGE : floodIn(text);
          if (flood !== undefined) {
            // It may have been the answer to any of them.
            this.abandon(cutOff(`A message ${flood}.`));
            throw new RpcError(CODE.request, `A message ${flood}.`);
          }
          if (text.trim() !== "") this.receive(parseExact(text), handlers);
        } catch (error) {
          handlers.invalid(
            error instanceof RpcError ? error : new RpcError(CODE.parse, "A line was not JSON."),
          );
        }
      }
    } catch {
      // A broken pipe ends the input too.
    }
  }

  request(method: string, params: Fields, signal?: AbortSignal): Promise<Fields> {
    return new Promise((resolve, reject) => {
      if (this.closedBy !== undefined) throw this.closedBy;
      signal?.throwIfAborted();
      const id = ++this.lastId;
      this.send({ id, method, params });
      const settle = (answer: Fields | Error) => {
        this.awaited.delete(id);
        signal?.removeEventListener("abort", cancel);
        if (answer instanceof Error) reject(answer);
        else resolve(answer);
      };
      const cancel = () => {
        this.notify("notifications/cancelled", { requestId: id });
        settle(signal?.reason);
      };
      this.awaited.set(id, settle);
      signal?.addEventListener("abort", cancel);
    });
  }

  notify(method: string, params?: Fields): void {
    this.send({ method, params });
  }

  fail(id: unknown, error: unknown): void {
    const { code = CODE.internal, data = undefined } = error instanceof RpcError ? error : {};
    this.send({ id, error: { code, message: messageOf(error), data } });
  }

  /** Once every request received so far has been answered. */
  async idle(): Promise<void> {
    await Promise.all(this.answering);
  }

  /** Ends the requests in both directions. */
  close(why: string): void {
    this.closedBy ??= cutOff(why);
    this.abandon(this.closedBy);
    for (const controller of this.serving.values()) controller.abort(this.closedBy);
    this.input.destroy();
  }

  private abandon(error: Error): void {
    for (const settle of this.awaited.values()) settle(error);
  }

  private send(message: Fields): void {
    if (this.output.writable)
      this.output.write(`${stringifyExact({ jsonrpc: "2.0", ...message })}\n`);
  }

  private receive(message: unknown, handlers: Handlers): void {
    if (Array.isArray(message)) throw new RpcError(CODE.request, "Batches are refused.");
    const { jsonrpc, id, method, params = {}, result, error } = fieldsOf(message);
    if (jsonrpc !== "2.0") throw new RpcError(CODE.request, "A message was not JSON-RPC 2.0.");
    if (typeof method !== "string") {
      const { code, message: text = "The answer had no result.", data } = fieldsOf(error);
      this.awaited.get(id)?.(isObject(result) ? result : new RpcError(code, String(text), data));
    } else if (id !== undefined && id !== null) {
      this.serve({ id, method, params }, handlers);
    } else if (method === "notifications/cancelled") {
      const controller = this.serving.get(stringifyExact(fieldsOf(params).requestId));
      controller?.abort(cutOff("The request was cancelled."));
      this.serving.delete(stringifyExact(fieldsOf(params).requestId));
    } else if (method.startsWith("notifications/")) {
      handlers.notification(method, fieldsOf(params));
    } else throw new RpcError(CODE.request, "A request needs an id.");
  }

  private serve(request: { id: unknown; method: string; params: unknown }, handlers: Handlers) {
    const { id, method, params } = request;
    const key = stringifyExact(id);
    if (this.serving.has(key)) throw new RpcError(CODE.request, "A request's id is still in use.");
    const controller = new AbortController();
    this.serving.set(key, controller);
    // A request that its sender has cancelled gets no answer.
    const isWanted = () => this.serving.get(key) === controller;
    const answer = async () => {
      try {
        if (!isObject(params)) throw new RpcError(CODE.params, '"params" must be an object.');
        const result = await handlers.request({ id, method, params, signal: controller.signal });
        if (isWanted()) this.send({ id, result });
      } catch (error) {
        if (isWanted()) this.fail(id, error);
      }
      if (isWanted()) this.serving.delete(key);
    };
    const answered = answer().finally(() => this.answering.delete(answered));
    this.answering.add(answered);
  }
}
