/** Takes each request through the checks that all routes share, then to its own. */
import { once } from "node:events";
import express, { type Express, type NextFunction, type Request, type Response } from "express";
import * as E from "fp-ts/lib/Either.js";
import { type Codec, struct } from "../../domain/codec.js";
import { readInput } from "../../domain/input.js";
import { GrantbookError, messageOf, orThrow } from "../../domain/refusal.js";
import { listed } from "../../domain/text.js";
import { grouped } from "../../projections/collections.js";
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
import { busy, HttpRefusal, problemOf } from "./problem.js";
import { bearerOf, bodyOf } from "./request.js";
import type { Exchange, Route } from "./route.js";
import { ROUTES } from "./routes/all.js";

export interface AppOptions extends Names {
  readonly project: Project;
  /** The console's built files. */
  readonly consoleFolder: string;
  readonly stopping: AbortSignal;
  /** Takes one line of the log. It is never given a credential, a query or a body. */
  readonly report: (fields: Record<string, unknown>) => void;
  /** Also report the requests that succeed. */
  readonly reportsAll?: boolean | undefined;
}

const PAGE_HEADERS = {
  "content-security-policy":
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; font-src 'self'; connect-src 'self'; manifest-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
  "cross-origin-opener-policy": "same-origin",
  "referrer-policy": "no-referrer",
  "x-content-type-options": "nosniff",
};

const dataHeaders = (media: string) => ({
  "content-type": media,
  "cache-control": "no-store",
  "content-security-policy": "default-src 'none'",
  "x-content-type-options": "nosniff",
});

const NOTHING = struct({});
const ROLE_NAMES = {
  agent: "an agent",
  auditor: "an auditor",
  person: "a person",
  invitee: "an invitee",
};

function send(response: Response, status: number, media: string, value: unknown): void {
  const text = JSON.stringify(value);
  const headers = { ...dataHeaders(media), "content-length": Buffer.byteLength(text) };
  response.writeHead(status, headers).end(text);
}

async function pour(
  response: Response,
  media: string,
  texts: AsyncIterable<string>,
  signal: AbortSignal,
) {
  // A proxy must pass each event on at once.
  const headers = { ...dataHeaders(media), "x-accel-buffering": "no" };
  for await (const text of texts) {
    if (!response.headersSent) response.writeHead(200, headers);
    if (response.destroyed) return;
    if (!response.write(text)) await once(response, "drain", { signal });
  }
  response.end();
}

class Api {
  private readonly load = new Load();
  private readonly waiting = new Set<AbortController>();
  readonly originsOf: ReturnType<typeof originCheck>;

  constructor(private readonly options: AppOptions) {
    this.originsOf = originCheck(options);
    options.stopping.addEventListener("abort", () => {
      for (const each of this.waiting) each.abort();
    });
  }

  async serve(route: Route, request: Request, response: Response): Promise<void> {
    const began = performance.now();
    let ticket: Ticket | undefined;
    let caller: Caller | undefined;
    let failure: Record<string, unknown> | undefined;
    try {
      const credential = { bearer: bearerOf(request), origins: this.originsOf(request.headers) };
      if (this.options.stopping.aborted) throw busy(503, "The server is stopping.");
      ticket = new Ticket(this.load);
      if (route.roles !== "anyone") {
        caller = this.presumed(route, credential) ?? (await this.authenticated(credential));
        checkRole(route.roles, caller);
        ticket.assign(caller.role === "agent" ? `agent ${caller.agent}` : caller.id, route.isHeavy);
      }
      const body = route.method === "post" ? await bodyOf(request, ticket.receive) : undefined;
      await this.answer(route, request, response, { caller, credential, body });
    } catch (error) {
      failure = this.refuse(response, error, caller !== undefined);
    }
    ticket?.release();
    if (failure === undefined && !this.options.reportsAll) return;
    this.options.report({
      level: response.statusCode >= 500 ? "error" : failure ? "warn" : "info",
      event: "request",
      route: `${route.method.toUpperCase()} /v1${route.path}`,
      status: response.statusCode,
      caller: caller?.id,
      from: request.socket.remoteAddress,
      ms: Math.round(performance.now() - began),
      ...failure,
    });
  }

  /** Answers with a problem, and gives what the log may say of it. */
  refuse(response: Response, error: unknown, isKnown = false): Record<string, unknown> {
    const { headers, problem } = problemOf(error, isKnown);
    // A stream that has begun can show its failure only by breaking off.
    if (response.headersSent) response.destroy();
    else send(response.set(headers), problem.status, "application/problem+json", problem);
    // Other refusals can quote what the caller sent.
    const cause = problem.status >= 500 ? messageOf(Object(error).cause ?? error) : undefined;
    return { code: problem.code, cause };
  }

  private presumed({ checksToken }: Route, credential: Credential): Caller | undefined {
    const { lastAuthority, clock } = this.options.project.log;
    if (!checksToken || lastAuthority === undefined) return undefined;
    const caller = callerIn(lastAuthority, clock(), credential);
    return E.isRight(caller) && caller.right.role === "agent" ? caller.right : undefined;
  }

  private authenticated(credential: Credential): Promise<Caller> {
    return unwrap(authenticate(this.options.project.log, credential)).catch((error) => {
      throw Object.assign(error, { cause: error.details?.message });
    });
  }

  /** Few requests need one, and it costs as much as a decision does. */
  private signalFor(response: Response): AbortSignal {
    if (response.destroyed || this.options.stopping.aborted) return AbortSignal.abort();
    const controller = new AbortController();
    this.waiting.add(controller);
    response.once("close", () => {
      this.waiting.delete(controller);
      controller.abort();
    });
    return controller.signal;
  }

  private async answer(
    route: Route,
    request: Request,
    response: Response,
    { caller, credential, body: sent }: Pick<Exchange, "caller" | "credential" | "body">,
  ): Promise<void> {
    const { project, stopping } = this.options;
    const read = (name: "query" | "body", given: unknown) =>
      orThrow(readInput(name, (route[name] ?? NOTHING) as Codec<unknown>, given)) as undefined;
    const query = read("query", request.url.includes("?") ? request.query : {});
    const body = route.method === "post" ? read("body", sent) : undefined;
    let signal: AbortSignal | undefined;
    const signalOnce = () => (signal ??= this.signalFor(response));
    const exchange = {
      project,
      caller,
      credential,
      id: `${request.params.id}`,
      query,
      body,
      response,
      get signal() {
        return signalOnce();
      },
    };
    if ("stream" in route)
      return pour(response, route.media, route.stream(exchange), exchange.signal);
    const output = await project.log.watch(() => route.handle(exchange));
    if (stopping.aborted) response.setHeader("connection", "close");
    send(response, response.statusCode, "application/json", output);
  }
}

function checkRole(roles: readonly Caller["role"][], { role }: Caller): void {
  if (roles.includes(role)) return;
  const allowed = listed(
    roles.map((each) => ROLE_NAMES[each]),
    "or",
  );
  throw new GrantbookError("forbidden", `This is for ${allowed}, not ${ROLE_NAMES[role]}.`);
}

const expressPath = ({ path }: Route) => `/v1${path.replace(/\{\w+\}/, ":id")}`;

export function createApp(options: AppOptions): Express {
  const api = new Api(options);
  const app = express().disable("etag").disable("x-powered-by");
  for (const route of ROUTES)
    app[route.method](expressPath(route), (request, response) =>
      api.serve(route, request, response),
    );
  app.use((request, _, next) => {
    api.originsOf(request.headers);
    next();
  });
  for (const routes of grouped(ROUTES, expressPath)) {
    const allow = routes.map(({ method }) => method.toUpperCase()).join(", ");
    app.all(expressPath(routes[0]), () => {
      throw new HttpRefusal(405, "bad_input", `This route takes ${allow}.`, { allow });
    });
  }
  app.use(
    express.static(options.consoleFolder, { setHeaders: (response) => response.set(PAGE_HEADERS) }),
  );
  app.use(() => {
    throw new GrantbookError("not_found", "There is no such route. /v1/openapi.json lists them.");
  });
  app.use((error: unknown, _: Request, response: Response, _next: NextFunction) => {
    api.refuse(response, error);
  });
  return app;
}
