import { spawn } from "node:child_process";
import { once } from "node:events";
import { resolve } from "node:path";
import { createInterface } from "node:readline";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { onTestFinished, vi } from "vitest";
import { BUILT_CLI } from "../support/company.js";

const node = (script) => [process.execPath, resolve(script)];
export const FILESYSTEM = node(
  "node_modules/@modelcontextprotocol/server-filesystem/dist/index.js",
);
export const SHOP = node("test/mcp/shop-server.mjs");
export const ECHO = node("test/mcp/echo-server.mjs");

export const MODERN = { pin: "2026-07-28" };
export const ERAS = [
  ["older", "legacy"],
  ["newer", MODERN],
];

export const eventually = (check) => vi.waitFor(check, { timeout: 60_000, interval: 50 });

const launch = ({ dir, home }, words, env) => ({
  command: process.execPath,
  args: [BUILT_CLI, "mcp", "--agent", "clerk", ...words],
  cwd: dir,
  env: { ...process.env, GRANTBOOK_HOME: home, ...env },
});

/** The real client, on `grantbook mcp --agent clerk WORDS`. */
export async function connect(company, words, { mode = "legacy", env, handlers = {} } = {}) {
  const kinds = Object.keys(handlers).map((method) => [method.split("/")[0], {}]);
  const client = new Client(
    { name: "test", version: "1" },
    { versionNegotiation: { mode }, capabilities: Object.fromEntries(kinds) },
  );
  for (const [method, handler] of Object.entries(handlers))
    client.setRequestHandler(method, handler);
  const changes = vi.fn();
  client.setNotificationHandler("notifications/tools/list_changed", changes);
  await client.connect(
    new StdioClientTransport({ ...launch(company, words, env), stderr: "ignore" }),
  );
  onTestFinished(() => client.close());
  if (mode === MODERN) await client.listen({ toolsListChanged: true });
  return {
    client,
    changes,
    names: async () => (await client.listTools()).tools.map(({ name }) => name),
    async call(name, args = {}, options = undefined) {
      const result = await client.callTool({ name, arguments: args }, options);
      return {
        ...result,
        ...result._meta?.["grantbook/decision"],
        ...result._meta?.["grantbook/operation"],
        text: result.content.map(({ text }) => text).join("\n"),
      };
    },
  };
}

/** The gate, spoken to a line at a time. */
export function openWire(company, words, env) {
  const { command, args, ...options } = launch(company, words, env);
  const child = spawn(command, args, { ...options, stdio: ["pipe", "pipe", "ignore"] });
  const closed = once(child, "close").then(([exit]) => exit);
  onTestFinished(() => child.kill() && closed);
  const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  const line = async (text) => {
    child.stdin.write(`${text}\n`);
    return (await lines.next()).value;
  };
  const ask = async (method, params) =>
    JSON.parse(await line(JSON.stringify({ jsonrpc: "2.0", id: 1, method, params })));
  return { child, closed, line, ask };
}

export async function operationsIn({ ledger }) {
  const started = [];
  for await (const { position, events } of ledger.export()) {
    if (events.some(({ type }) => type === "operation_started"))
      started.push(await ledger.operation(`op-${position}`));
  }
  return started;
}
