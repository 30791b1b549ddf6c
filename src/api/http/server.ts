/** Listens, and stops without dropping an answer. */
import { once } from "node:events";
import { createServer, IncomingMessage, type Server, ServerResponse } from "node:http";
import type { AddressInfo, Socket } from "node:net";
import type { Express } from "express";
import { SECOND } from "../../domain/policy/values.js";
import { GrantbookError, messageOf } from "../../domain/refusal.js";
import type { Project } from "../../services/project/project.js";
import { type AppOptions, createApp } from "./app.js";

export interface ListenOptions extends Omit<AppOptions, "stopping"> {
  /** 0 takes any that is free. */
  readonly port: number;
}

export interface Listening {
  /** Where it can be reached from this machine. */
  readonly url: string;
  /** Later requests are answered from this one. Each in flight keeps the one that it began with. */
  use(project: Project): void;
  /** Ends waits and streams, and resolves once every other request has had its answer. */
  close(): Promise<void>;
}

/** Longer than a proxy keeps an idle connection, so that it never reuses one as it closes. */
const KEEP_ALIVE = 75 * SECOND;
const HEADERS_WITHIN = 10 * SECOND;
const BODY_WITHIN = 60 * SECOND;
const DRAIN_WITHIN = 20 * SECOND;
const MAX_CONNECTIONS = 8192;

/** Express would swap the prototypes of each request and response, which costs most of its speed. */
function serverFor(app: Express): Server {
  class Request extends IncomingMessage {}
  class Response extends ServerResponse<Request> {}
  app.request = Object.setPrototypeOf(Request.prototype, app.request);
  app.response = Object.setPrototypeOf(Response.prototype, app.response);
  const server = createServer(
    {
      IncomingMessage: Request,
      ServerResponse: Response as typeof ServerResponse,
      keepAliveTimeout: KEEP_ALIVE,
      headersTimeout: HEADERS_WITHIN,
      requestTimeout: BODY_WITHIN,
      connectionsCheckingInterval: 5 * SECOND,
    },
    app,
  );
  server.maxConnections = MAX_CONNECTIONS;
  return server;
}

function urlOf({ address, family, port }: AddressInfo): string {
  if (address === "0.0.0.0" || address === "::") return `http://127.0.0.1:${port}`;
  return `http://${family === "IPv6" ? `[${address}]` : address}:${port}`;
}

async function drain(server: Server, sockets: ReadonlySet<Socket>): Promise<void> {
  // Browsers connect ahead of need, and Node does not count such a connection as idle.
  for (const socket of sockets) if (socket.bytesRead === 0) socket.destroy();
  const closed = new Promise((done) => server.close(done));
  const idle = setInterval(() => server.closeIdleConnections(), 50);
  const deadline = setTimeout(() => server.closeAllConnections(), DRAIN_WITHIN);
  await closed;
  clearInterval(idle);
  clearTimeout(deadline);
}

export async function listen(options: ListenOptions): Promise<Listening> {
  const { host, port } = options;
  const stopping = new AbortController();
  const live = { ...options, stopping: stopping.signal };
  const server = serverFor(createApp(live));
  const sockets = new Set<Socket>();
  server.on("connection", (socket) =>
    sockets.add(socket.on("close", () => sockets.delete(socket))),
  );
  await once(server.listen(port, host), "listening").catch((error) => {
    const cause =
      error.code === "EADDRINUSE" ? "it is in use. Give another --port" : messageOf(error);
    throw new GrantbookError("failed", `Cannot listen on ${host}, port ${port}: ${cause}.`);
  });
  return {
    url: urlOf(server.address() as AddressInfo),
    use(project) {
      live.project = project;
    },
    close() {
      stopping.abort();
      return drain(server, sockets);
    },
  };
}
