/** A server of both eras, on the real SDK. It notes what it is asked in the file SHOP_LOG. */
import { appendFileSync } from "node:fs";
import { inputRequired, Server } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";

const log = (entry) => appendFileSync(process.env.SHOP_LOG, `${JSON.stringify(entry)}\n`);
const say = (value) => ({ content: [{ type: "text", text: JSON.stringify(value) }] });
const notes = new Map();
const CONFIRM = { message: "Sure?", requestedSchema: { type: "object", properties: {} } };
const SAMPLE = { messages: [], maxTokens: 1 };

function shop({ era }) {
  const server = new Server(
    { name: "bank", version: "1" },
    { capabilities: { tools: { listChanged: true }, resources: {}, prompts: {} } },
  );
  const tools = {
    look: () => say({ passphrase: process.env.GRANTBOOK_PASSPHRASE ?? null }),
    wipe: () => say("wiped"),
    refund: () => say("refunded"),
    decline: () => ({ ...say("declined"), isError: true }),
    crash: () => process.exit(7),
    async slow(_, { _meta, notify, signal }) {
      const params = { progressToken: _meta.progressToken, progress: 1 };
      await notify({ method: "notifications/progress", params });
      await new Promise((resolve) => signal.addEventListener("abort", resolve));
      log({ cancelled: true });
      return say("late");
    },
    save({ text, stored = text, lag = 0 }) {
      const id = notes.size + 1;
      notes.set(id, "");
      setTimeout(() => notes.set(id, stored), lag);
      return say({ id });
    },
    load: ({ id }) => ({ content: [], structuredContent: { text: notes.get(id) } }),
    async confirm(_, { inputResponses, requestState }) {
      if (era === "legacy") return say((await server.elicitInput(CONFIRM)).action);
      if (inputResponses) return say(`${inputResponses.sure.action} ${requestState()}`);
      const inputRequests = { sure: inputRequired.elicit(CONFIRM) };
      return inputRequired({ inputRequests, requestState: "s1" });
    },
    sample: async () =>
      era === "legacy"
        ? say(await server.request({ method: "sampling/createMessage", params: SAMPLE }))
        : inputRequired({ inputRequests: { word: inputRequired.createMessage(SAMPLE) } }),
    async restock() {
      await server.sendToolListChanged();
      return say("restocked");
    },
  };
  const all = Object.keys(tools).map((name) => ({ name, inputSchema: { type: "object" } }));
  server.setRequestHandler("tools/list", ({ params }) => {
    const start = Number(params?.cursor ?? 0);
    const nextCursor = start + 4 < all.length ? String(start + 4) : undefined;
    return { tools: all.slice(start, start + 4), nextCursor, ttlMs: 60_000, cacheScope: "public" };
  });
  server.setRequestHandler("tools/call", ({ params }, { mcpReq }) => {
    log({ tool: params.name });
    return tools[params.name](params.arguments, mcpReq);
  });
  server.setRequestHandler("resources/read", ({ params: { uri } }) => ({
    contents: [{ uri, text: "the books" }],
  }));
  return server;
}

serveStdio(shop, { legacy: process.argv.includes("--modern") ? "reject" : "serve" });
