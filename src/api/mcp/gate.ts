/** Stands between a client and a server. Only what is named here gets through. */
import { setTimeout as sleep } from "node:timers/promises";
import { SECOND } from "../../domain/policy/values.js";
import { GrantbookError } from "../../domain/refusal.js";
import { counted, quoted } from "../../domain/text.js";
import { actionsOf, mayUseTool, usabilityStamp } from "../../projections/permissions/usable.js";
import { boundName } from "../../services/mcp/call-effects.js";
import { UPKEEP_INTERVAL } from "../../services/operations/upkeep.js";
import { note } from "../cli/command.js";
import { Calls, type Gated, SERVER_MAY_ASK } from "./calls.js";
import { type Fields, fieldsOf, type Handlers, type Incoming, type Peer } from "./peer.js";
import {
  complete,
  envelope,
  META,
  notOffered,
  subscription,
  TOOLS_CHANGED,
  UNCACHED,
  versionOf,
} from "./protocol.js";
import { startServer } from "./server-process.js";

/** For answers that are on their way when one end closes. */
const GRACE = SECOND;

const FROM_CLIENT = /^notifications\/(?:initialized|progress|roots\/list_changed)$/;
const FROM_SERVER = /^notifications\/(?:progress|message|elicitation\/complete)$/;

function offeredByClient(capabilities: unknown): Fields {
  const { elicitation, roots } = fieldsOf(capabilities);
  return { elicitation, roots };
}

function offeredByServer(result: Fields): Fields {
  const { logging } = fieldsOf(result.capabilities);
  return { ...result, capabilities: { logging, tools: { listChanged: true } } };
}

function narrowed(params: Fields): Fields {
  const meta = fieldsOf(params._meta);
  if (meta[META.capabilities] === undefined) return params;
  const capabilities = offeredByClient(meta[META.capabilities]);
  return { ...params, _meta: { ...meta, [META.capabilities]: capabilities } };
}

class Gate {
  readonly calls: Calls;
  /** Every tool that the server has listed, and whether the client was last to have it. */
  private readonly offered = new Map<string, boolean>();
  private readonly subscribers = new Set<unknown>();
  private isLegacy = false;
  private isSubscribed = false;

  constructor(
    private readonly gated: Gated,
    private readonly client: Peer,
    private readonly server: Peer,
  ) {
    this.calls = new Calls(gated, server);
  }

  readonly fromClient: Handlers = {
    request: (incoming) => this.answer({ ...incoming, params: narrowed(incoming.params) }),
    notification: (method, params) => {
      if (FROM_CLIENT.test(method)) this.server.notify(method, params);
    },
    invalid: (error) => this.client.fail(null, error),
  };

  readonly fromServer: Handlers = {
    request: async ({ method, params, signal }) => {
      if (!SERVER_MAY_ASK.includes(method)) throw notOffered(method);
      const result = await this.client.request(method, params, signal);
      if (method === "roots/list") this.calls.learnRoots(result);
      return result;
    },
    notification: (method, params) => {
      if (method === TOOLS_CHANGED) this.announce();
      else if (FROM_SERVER.test(method)) this.client.notify(method, params);
    },
    invalid: ({ message }) => note(`Ignored the server's output. ${message}`),
  };

  /** Grants change by a person's act, in any process, and by the clock. */
  async watch(signal: AbortSignal): Promise<void> {
    const { gateway } = this.gated;
    let stamp = "";
    while (await sleep(gateway.pollInterval, true, { signal }).catch(() => false)) {
      // While the ledger is out of reach the list stays, and every call is blocked.
      const head = await gateway.head().catch(() => undefined);
      const latest = head && usabilityStamp(head.table, this.gated, head.now);
      if (head === undefined || latest === stamp) continue;
      stamp = latest as string;
      const changed = [...this.offered].filter(
        ([tool, was]) => mayUseTool(head.table, this.gated, tool, head.now) !== was,
      );
      for (const [tool, was] of changed) this.offered.set(tool, !was);
      if (changed.length > 0) this.announce();
    }
  }

  private announce(): void {
    if (this.isLegacy) this.client.notify(TOOLS_CHANGED);
    for (const id of this.subscribers)
      this.client.notify(TOOLS_CHANGED, { _meta: { [META.subscription]: id } });
  }

  private async answer(incoming: Incoming): Promise<Fields> {
    const { method, params, signal } = incoming;
    const forward = (sent = params) => this.server.request(method, sent, signal);
    switch (method) {
      case "initialize": {
        const capabilities = offeredByClient(params.capabilities);
        const result = await forward({ ...params, capabilities });
        this.isLegacy = true;
        return offeredByServer(result);
      }
      case "server/discover":
        return { ...offeredByServer(await forward()), ...UNCACHED };
      case "ping":
      case "logging/setLevel":
        return forward();
      case "tools/list":
        return complete(params, await this.filtered(await forward()), UNCACHED);
      case "tools/call":
        return this.calls.call(incoming);
      case "subscriptions/listen":
        this.subscribeToServer(params);
        return subscription(this.client, incoming, this.subscribers);
      default:
        throw notOffered(method);
    }
  }

  /** The gate holds the client's subscription itself, since a server may have none to offer. */
  private subscribeToServer(params: Fields): void {
    if (this.isSubscribed) return;
    this.isSubscribed = true;
    const own = { notifications: { toolsListChanged: true }, ...envelope(versionOf(params)) };
    this.server.request("subscriptions/listen", own).catch(() => {});
  }

  private async filtered(page: Fields): Promise<Fields> {
    const { table, now } = await this.gated.gateway.head();
    const unbound: string[] = [];
    const tools = [page.tools ?? []].flat().flatMap((given) => {
      const { execution, ...tool } = fieldsOf(given);
      if (fieldsOf(execution).taskSupport === "required") return [];
      const name = boundName(this.gated.name, String(tool.name));
      const isUsable = mayUseTool(table, this.gated, name, now);
      if (!isUsable && !this.offered.has(name) && actionsOf(table, name).length === 0)
        unbound.push(name);
      this.offered.set(name, isUsable);
      return isUsable ? [tool] : [];
    });
    if (unbound[0] !== undefined) {
      const count = counted(unbound.length, "tool");
      note(`Hid ${count} that no action lists, such as ${quoted(unbound[0])}. See import mcp.`);
    }
    return { ...page, tools };
  }
}

/** Serves until the client leaves, the server ends, or `stopped` does. */
export async function serveGate(
  gated: Gated,
  command: readonly string[],
  client: Peer,
  stopped: Promise<unknown>,
): Promise<void> {
  const { peer: server, exited, stop } = await startServer(command);
  const gate = new Gate(gated, client, server);
  const ending = new AbortController();
  const grace = () => sleep(GRACE, undefined, { signal: ending.signal }).catch(() => {});
  const watching = gate.watch(ending.signal);
  let keeping = gated.gateway.upkeep();
  const keeper = setInterval(() => {
    keeping = keeping.then(() => gated.gateway.upkeep());
  }, UPKEEP_INTERVAL);
  const serverClosed = server.listen(gate.fromServer);
  const crash = await Promise.race([
    client.listen(gate.fromClient).then(() => Promise.race([client.idle(), grace()])),
    serverClosed.then(() => Promise.race([exited, grace().then(() => "The server fell silent.")])),
    // A process that it started may be holding its output open.
    exited.then(grace).then(() => exited),
    stopped.then(() => undefined),
  ]);
  const why = crash ?? "The gate was closed.";
  ending.abort();
  clearInterval(keeper);
  server.close(why);
  client.close(why);
  await Promise.all([gate.calls.drain(why), stop(), client.idle(), watching, keeping]);
  if (crash) throw new GrantbookError("failed", crash);
}
