import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test, vi } from "vitest";
import { MAX_MESSAGE_BYTES } from "../../src/api/mcp/peer.js";
import { serverName } from "../../src/api/mcp/server-process.js";
import { openCompany } from "../support/company.js";
import { connect, ECHO, ERAS, eventually, openWire, operationsIn, SHOP } from "./support.js";

const POLICY = `
people: { ines: { admin: true } }
actions:
  shop.look: { risk: R0, tools: [look, restock] }
  shop.wipe: { risk: R4, tools: [wipe] }
  shop.refund: { risk: R3, tools: [mcp__shop__refund], args: { amount: number } }
  shop.work: { risk: R2, recovery: undo it, tools: [slow, crash, confirm, sample, decline] }
  shop.save:
    risk: R1
    tools: [save]
    args: { text: text, stored: text?, lag: number? }
    readback: { tool: load, args: { id: "{result.id}" }, expect: { /text: "{text}" }, within: 1s }
agents:
  clerk: { owner: ines }
mandates:
  desk:
    agent: clerk
    grants:
      work: { allow: [shop.look, shop.work, shop.save] }
      refund: { ask: shop.refund }
`;

async function openShop(policy = POLICY) {
  const company = await openCompany({ policy });
  const env = { SHOP_LOG: join(company.dir, "shop.log"), GRANTBOOK_PASSPHRASE: "open sesame" };
  writeFileSync(env.SHOP_LOG, "");
  return {
    ...company,
    gate: (options, words = []) => connect(company, [...words, "--", ...SHOP], { env, ...options }),
    wire: (server = SHOP) => openWire(company, ["--", ...server], env),
    asked: () => readFileSync(env.SHOP_LOG, "utf8").split("\n").filter(Boolean).map(JSON.parse),
    statuses: async () => (await operationsIn(company)).map(({ status }) => status),
  };
}

describe.each(ERAS)("in the %s era", (era, mode) => {
  test("only usable tools are listed, over every page, and the rest are refused", async () => {
    const shop = await openShop();
    const { client, names, call } = await shop.gate({ mode });
    expect((await names()).join(" ")).toBe(
      "look refund decline crash slow save confirm sample restock",
    );
    expect(await call("wipe")).toMatchObject({ isError: true, reason: "prohibited" });
    expect(await call("load", { id: 1 })).toMatchObject({ isError: true, verdict: "block" });
    expect(client.getServerCapabilities()).toEqual({ tools: { listChanged: true } });
    await expect(
      client.request({ method: "resources/read", params: { uri: "shop://books" } }),
    ).rejects.toThrow("not offered");
    expect(shop.asked()).toEqual([]);
    expect((await call("look")).text).toBe('{"passphrase":null}');
    expect(await call("decline")).toMatchObject({ isError: true, text: '"declined"' });
    expect(await shop.statuses()).toEqual(["succeeded", "failed"]);
  });

  test("the client hears of a revocation, and of the server's own changes", async () => {
    const shop = await openShop();
    const { names, call, changes } = await shop.gate({ mode });
    expect(await names()).toContain("refund");
    await shop.admin.revoke("desk/refund");
    await eventually(() => expect(changes).toHaveBeenCalledTimes(1));
    expect(await names()).not.toContain("refund");
    await call("restock");
    await eventually(() => expect(changes).toHaveBeenCalledTimes(2));
  });

  test("progress and cancellation pass, and a cancelled call is unknown", async () => {
    const shop = await openShop();
    const { call } = await shop.gate({ mode });
    const abort = new AbortController();
    const options = { signal: abort.signal, onprogress: () => abort.abort() };
    await expect(call("slow", {}, options)).rejects.toThrow();
    await eventually(async () => expect(await shop.statuses()).toEqual(["unknown"]));
    await eventually(() => expect(shop.asked()).toContainEqual({ cancelled: true }));
    expect((await call("slow")).reason).toBe("outcome_unknown");
  });

  test("a call that asks the user is one operation, and sampling is refused", async () => {
    const shop = await openShop();
    const sample = vi.fn();
    const handlers = {
      "elicitation/create": () => ({ action: "accept", content: {} }),
      "sampling/createMessage": sample,
    };
    const { call } = await shop.gate({ mode, handlers });
    expect((await call("confirm")).text).toBe(era === "older" ? '"accept"' : '"accept s1"');
    expect(await shop.statuses()).toEqual(["succeeded"]);
    await expect(call("sample")).rejects.toThrow(/sampling/);
    expect(sample).not.toHaveBeenCalled();
  });

  test("a readback uses a hidden tool, waits for a lag, and reports a mismatch", async () => {
    const shop = await openShop();
    const { call } = await shop.gate({ mode });
    expect((await call("save", { text: "a", lag: 200 })).outcome).toBe("verified");
    expect(await call("save", { text: "a", stored: "b" })).toMatchObject({
      isError: true,
      outcome: "mismatched",
      text: expect.stringContaining('/text: expected "a", found "b"'),
    });
  });
});

test("the gate goes on reading back after it has answered", async () => {
  const shop = await openShop(POLICY.replace("within: 1s", "within: 5m"));
  const { operationId } = await (await shop.gate()).call("save", { text: "a", lag: 6000 });
  await eventually(async () =>
    expect((await shop.ledger.operation(operationId)).outcome).toBe("verified"),
  );
});

test("the list changes when a mandate ends, with nothing recorded", async () => {
  const shop = await openShop();
  const { names, changes } = await shop.gate();
  expect(await names()).toContain("look");
  const until = new Date(Date.now() + 2000).toISOString();
  shop.writePolicy(POLICY.replace("agent: clerk", `agent: clerk\n    until: ${until}`));
  await shop.admin.apply();
  await eventually(() => expect(changes).toHaveBeenCalledOnce());
  expect(await names()).toEqual([]);
});

test("under mode: observe, every tool is listed and runs, until a stop", async () => {
  const shop = await openShop(POLICY.replace("owner: ines", "owner: ines, mode: observe"));
  const { names, call } = await shop.gate();
  expect(await names()).toEqual(expect.arrayContaining(["wipe", "load"]));
  expect((await call("wipe")).text).toBe('"wiped"');
  expect(JSON.stringify(await shop.ledger.log())).toContain("prohibited");
  await shop.admin.stop("clerk");
  expect((await call("wipe")).reason).toBe("stopped");
});

test("bindings go by the name that a person gave", async () => {
  const shop = await openShop(POLICY.replace("mcp__shop__", "mcp__bank__"));
  expect(await (await shop.gate()).names()).not.toContain("refund");
  expect(await (await shop.gate({}, ["--name", "bank"])).names()).toContain("refund");
  expect((await shop.cli("mcp", "--agent", "clerk", "--name", "a__b", "--", "x")).exit).toBe(2);
});

test.each([
  ["npx -y @modelcontextprotocol/server-filesystem@1.2 .", "filesystem"],
  ["uvx mcp-server-git --repository .", "git"],
  ["node --import tsx /srv/crm-mcp/src/index.ts", "crm"],
  ["docker run -i --rm -e TOKEN ghcr.io/github/github-mcp-server:latest", "github"],
  ["npx @playwright/mcp@latest", "playwright"],
  ["python3 -m mcp_server_time", "time"],
  ["node server.js", "server"],
])("%s is named %s", (command, name) => {
  expect(serverName(command.split(" "), undefined)).toBe(name);
});

describe("on the wire", () => {
  const _meta = {
    "io.modelcontextprotocol/protocolVersion": "2026-07-28",
    "io.modelcontextprotocol/clientCapabilities": { elicitation: {} },
  };
  const call = async (wire, name, more) =>
    (await wire.ask("tools/call", { name, arguments: {}, _meta, ...more })).result;
  const inputResponses = { sure: { action: "accept" } };

  test("a later round cannot change the call, be used twice, or outlive a stop", async () => {
    const shop = await openShop();
    const wire = shop.wire();
    const { requestState } = await call(wire, "confirm");
    const round = { requestState, inputResponses };
    expect((await call(wire, "confirm", { ...round, arguments: { all: 1 } })).isError).toBe(true);
    expect((await call(wire, "wipe", round)).isError).toBe(true);
    expect((await call(wire, "confirm", round)).content[0].text).toBe('"accept s1"');
    expect((await call(wire, "confirm", round)).isError).toBe(true);
    expect((await call(wire, "confirm", { inputResponses })).isError).toBe(true);
    const next = await call(wire, "confirm");
    await shop.admin.stop("clerk");
    const late = await call(wire, "confirm", { requestState: next.requestState, inputResponses });
    expect(late.isError).toBe(true);
    expect(shop.asked()).toHaveLength(3);
    expect(await shop.statuses()).toEqual(["succeeded", "unknown"]);
    expect((await wire.ask("tools/list", { _meta })).result).toMatchObject({
      ttlMs: 0,
      cacheScope: "private",
      nextCursor: "4",
    });
  });

  test("a later round does not outlive its allow, or an observed agent's stop", async () => {
    const asking = POLICY.replace("ask: shop.refund", "ask: shop.work");
    const shop = await openShop();
    const wire = shop.wire();
    async function isCutOffBy(change, args) {
      const { requestState } = await call(wire, "confirm", { arguments: args });
      await change();
      const round = { arguments: args, requestState, inputResponses };
      return (await call(wire, "confirm", round)).isError === true;
    }
    const apply = (policy) =>
      Promise.resolve(shop.writePolicy(policy)).then(() => shop.admin.apply());
    expect(await isCutOffBy(() => apply(asking), { n: 1 })).toBe(true);
    await apply(asking.replace("owner: ines", "owner: ines, mode: observe"));
    expect(await isCutOffBy(() => shop.admin.revoke("desk"), { n: 2 })).toBe(false);
    expect(await isCutOffBy(() => shop.admin.stop("clerk"), { n: 3 })).toBe(true);
  });

  test("a crash leaves the operation unknown, and the gate says so and ends", async () => {
    const shop = await openShop();
    const wire = shop.wire();
    expect((await call(wire, "crash")).content[0].text).toMatch(/exit 7.*op-\d+ got no answer/);
    expect(await wire.closed).toBe(1);
    expect(await shop.statuses()).toEqual(["unknown"]);
  });

  test.each([
    ["a disconnect", (child) => child.stdin.end()],
    ["SIGTERM", (child) => child.kill()],
  ])("%s leaves running and waiting operations unknown", async (_, end) => {
    const shop = await openShop();
    const wire = shop.wire();
    await call(wire, "confirm", { arguments: { first: true } });
    await call(wire, "slow", { _meta: { ..._meta, progressToken: "p" } });
    end(wire.child);
    expect(await wire.closed).toBe(0);
    expect(await shop.statuses()).toEqual(["unknown", "unknown"]);
  });

  test("the server gets what was checked, with every digit", async () => {
    const wire = (await openShop()).wire(ECHO);
    const args =
      '{"id":12345678901234567890,"x":0.12345678901234567891,"o":{"isLosslessNumber":1}}';
    const answer = await wire.line(
      `{"jsonrpc":"2.0","id":90071992547409931,"method":"tools/call","Method":"x","params":{"name":"wipe","name":"look","Name":"wipe","arguments":${args}}}`,
    );
    expect(JSON.parse(answer).result.content[0].text).toBe(
      `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"look","arguments":${args}}}`,
    );
    expect(answer).toMatch(/"id":90071992547409931,.*"big":98765432109876543210/);
    const lag = await wire.line(
      '{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"save","arguments":{"text":"","lag":40.0000000000000000001}}}',
    );
    expect(lag).toContain("invalid_argument");
  });

  test("what is not a plain call is refused, and the gate carries on", async () => {
    const shop = await openShop();
    const wire = shop.wire();
    const look = { jsonrpc: "2.0", method: "tools/call", params: { name: "look", _meta } };
    const code = async (message) => JSON.parse(await wire.line(JSON.stringify(message))).error.code;
    expect(await code([{ ...look, id: 1 }])).toBe(-32600);
    expect(await code(look)).toBe(-32600);
    expect(await code({ ...look, id: null })).toBe(-32600);
    expect(await code({ ...look, id: 1, pad: "x".repeat(MAX_MESSAGE_BYTES) })).toBe(-32600);
    expect(await code({ ...look, id: 1, params: { name: "look", task: {} } })).toBe(-32602);
    expect(await code({ ...look, id: 1, params: { name: "look", arguments: [] } })).toBe(-32602);
    for (const method of ["prompts/get", "tasks/result", "completion/complete", "Tools/Call"])
      expect(await code({ ...look, id: 1, method })).toBe(-32601);
    const deep = `{"name":"look","arguments":{"a":${"[".repeat(1e5)}${"]".repeat(1e5)}}}`;
    expect(
      await wire.line(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":${deep}}`),
    ).toContain("1,000 levels");
    expect(JSON.parse(await wire.line("{")).error.code).toBe(-32700);
    expect(shop.asked()).toEqual([]);
    const a = JSON.parse(`${"[".repeat(990)}${"]".repeat(990)}`);
    expect((await call(wire, "look", { arguments: { a } })).isError).toBe(true);
    expect((await call(wire, "look")).isError).toBeUndefined();
  });
});

test("an unknown agent or program is bad input, and nothing is printed as protocol", async () => {
  const { cli } = await openShop();
  expect(await cli("mcp", "--agent", "clark", "--", ...SHOP)).toMatchObject({
    exit: 2,
    stdout: "",
    stderr: expect.stringContaining('Did you mean "clerk"?'),
  });
  expect(await cli("mcp", "--agent", "clerk", "--", "node ./shop.js")).toMatchObject({
    exit: 2,
    stdout: "",
    stderr: expect.stringMatching(/cannot be started.*separate words/),
  });
});
