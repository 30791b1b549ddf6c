/** Takes each request through the checks that all routes share, then to its own. */
import type { ServerResponse } from "node:http";
import type { Request } from "express";
import * as E from "fp-ts/lib/Either.js";
import { type Codec, struct } from "../../domain/codec.js";
import { readInput } from "../../domain/input.js";
import { GrantbookError, orThrow } from "../../domain/refusal.js";
import { listed } from "../../domain/text.js";
import {
  authenticate,
  type Caller,
  type Credential,
  callerIn,
} from "../../services/people/credentials.js";
import type { Project } from "../../services/project/project.js";
import { unwrap } from "../../services/result.js";
import { Load, Ticket } from "./load.js";
import { type Names, originCheck } from "./origin.js";
import { busy } from "./problem.js";
import { pour, send, sendProblem } from "./reply.js";
import { bearerOf, bodyOf } from "./request.js";
import type { Exchange, Route } from "./route.js";

export interface DispatchOptions extends Names {
  readonly project: Project;
  readonly stopping: AbortSignal;
  /** Takes one line of the log. It is never given a credential, a query or a body. */
  readonly report: (fields: Record<string, unknown>) => void;
  /** Also report the requests that succeed. */
  readonly reportsAll?: boolean | undefined;
  /** Answers a slow route elsewhere, in JSON. */
  readonly aside?: ((route: Route, exchange: Exchange) => Promise<string>) | undefined;
}

const NOTHING = struct({});

const read = (name: string, codec: unknown, given: unknown) =>
  orThrow(readInput(name, (codec ?? NOTHING) as Codec<unknown>, given)) as undefined;

const aOrAn = (role: string) => `${role === "person" ? "a" : "an"} ${role}`;

function checkRole(roles: readonly Caller["role"][], { role }: Caller): void {
  if (roles.includes(role)) return;
  const message = `This is for ${listed(roles.map(aOrAn), "or")}, not ${aOrAn(role)}.`;
  throw new GrantbookError("forbidden", message);
}

class OpenExchange implements Exchange {
  caller: Caller | undefined;
  query: undefined;
  body: undefined;
  private madeSignal: AbortSignal | undefined;

  constructor(
    private readonly dispatcher: Dispatcher,
    readonly project: Project,
    readonly credential: Credential,
    readonly id: string,
    readonly response: ServerResponse,
  ) {}

  /** Few requests need one, and it costs as much as a decision does. */
  get signal(): AbortSignal {
    this.madeSignal ??= this.dispatcher.signalFor(this.response);
    return this.madeSignal;
  }
}

export class Dispatcher {
  readonly originsOf: ReturnType<typeof originCheck>;
  private readonly load = new Load();
  private readonly waiting = new Set<AbortController>();

  constructor(private readonly options: DispatchOptions) {
    this.originsOf = originCheck(options);
    options.stopping.addEventListener("abort", () => {
      for (const each of this.waiting) each.abort();
    });
  }

  async serve(route: Route, request: Request, response: ServerResponse): Promise<void> {
    const { project, stopping, report, reportsAll, aside } = this.options;
    const began = performance.now();
    let ticket: Ticket | undefined;
    let exchange: OpenExchange | undefined;
    let failure: object | undefined;
    try {
      const credential = { bearer: bearerOf(request), origins: this.originsOf(request) };
      if (stopping.aborted) throw busy(503, "The server is stopping.");
      ticket = new Ticket(this.load);
      exchange = new OpenExchange(this, project, credential, `${request.params.id}`, response);
      await this.admit(route, request, exchange, ticket);
      if ("stream" in route) {
        await pour(response, route.media, route.stream(exchange), exchange.signal);
      } else {
        const json =
          aside && (route.isSlow || route.isHeavy)
            ? await aside(route, exchange)
            : JSON.stringify(await route.handle(exchange));
        if (stopping.aborted) response.setHeader("connection", "close");
        send(response, json);
      }
    } catch (error) {
      failure = sendProblem(response, error, exchange?.caller !== undefined);
      await project.log.notice(error).catch(() => undefined);
    }
    ticket?.release();
    if (failure === undefined && !reportsAll) return;
    report({
      level: response.statusCode >= 500 ? "error" : failure ? "warn" : "info",
      event: "request",
      route: `${route.method.toUpperCase()} /v1${route.path}`,
      status: response.statusCode,
      caller: exchange?.caller?.id,
      from: request.socket.remoteAddress,
      ms: Math.round(performance.now() - began),
      ...failure,
    });
  }

  signalFor(response: ServerResponse): AbortSignal {
    if (response.destroyed || this.options.stopping.aborted) return AbortSignal.abort();
    const controller = new AbortController();
    this.waiting.add(controller);
    response.once("close", () => {
      this.waiting.delete(controller);
      controller.abort();
    });
    return controller.signal;
  }

  /** No body is read for a stranger, and a credential must still be good once the body is there. */
  private async admit(route: Route, request: Request, exchange: OpenExchange, ticket: Ticket) {
    if (route.roles !== "anyone") {
      const { credential } = exchange;
      const isPost = route.method === "post";
      const caller =
        (isPost && this.presumedAgent(route, credential)) || (await this.authenticated(credential));
      exchange.caller = caller;
      checkRole(route.roles, caller);
      ticket.assign(caller.role === "agent" ? `agent ${caller.agent}` : caller.id, route.isHeavy);
      if (isPost) {
        const body = await bodyOf(request, ticket.receive);
        if (!route.checksToken || caller.role !== "agent") await this.authenticated(credential);
        exchange.body = read("body", route.body, body);
      }
    }
    if (request.url.includes("?")) exchange.query = read("query", route.query, request.query);
    else if (route.query) exchange.query = read("query", route.query, {});
  }

  private presumedAgent({ roles }: Route, credential: Credential): Caller | undefined {
    const { lastAuthority, clock } = this.options.project.log;
    if (lastAuthority === undefined || !roles.includes("agent")) return undefined;
    const caller = callerIn(lastAuthority, clock(), credential);
    return E.isRight(caller) && caller.right.role === "agent" ? caller.right : undefined;
  }

  private authenticated(credential: Credential): Promise<Caller> {
    return unwrap(authenticate(this.options.project.log, credential)).catch((error) => {
      throw Object.assign(error, { cause: error.details?.message });
    });
  }
}
