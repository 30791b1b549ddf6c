import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { connect, eventually, FILESYSTEM, operationsIn, SHOP } from "../mcp/support.js";
import { temporaryPlace } from "../support/company.js";
import { serveCompany } from "../support/server.js";

const POLICY = `
people: { ines: { admin: true } }
actions:
  shop.look: { risk: R0, tools: [look, read_text_file] }
  shop.refund: { risk: R3, tools: [mcp__shop__refund], args: { amount: number } }
  shop.save:
    risk: R1
    tools: [save]
    args: { text: text }
    readback: { tool: load, args: { id: "{result.id}" }, expect: { /text: "{text}" }, within: 1s }
agents:
  clerk: { owner: ines }
mandates:
  desk:
    agent: clerk
    grants:
      look: { allow: [shop.look, shop.save] }
      refund: { ask: shop.refund }
`;

async function openRemote() {
  const company = await serveCompany({ policy: POLICY });
  const { token } = await company.asAgent("clerk");
  const place = temporaryPlace();
  const env = { GRANTBOOK_TOKEN: token, SHOP_LOG: join(place.dir, "shop.log") };
  const gate = (...words) => connect(place, ["--server", company.url, ...words], { env });
  return { company, place, token, gate };
}

test("the gate lists, asks, runs and blocks by the server's authority", async () => {
  const { company, gate } = await openRemote();
  const { names, call, changes } = await gate("--", ...SHOP);
  expect(await names()).toEqual(["look", "refund", "save"]);
  const { requestId } = await call("refund", { amount: 5 });
  await company.admin.approve(requestId);
  expect(await call("refund", { amount: 5 })).toMatchObject({ outcome: "claimed" });
  expect(await operationsIn(company)).toMatchObject([{ status: "succeeded" }]);

  await company.admin.revoke("desk/refund");
  await eventually(() => expect(changes).toHaveBeenCalledTimes(1));
  expect(await names()).toEqual(["look", "save"]);
  const saved = await call("save", { text: "a" });
  expect([saved.isError, saved.outcome]).toEqual([undefined, "unreadable"]);
  await company.server.close();
  expect(await call("look")).toMatchObject({ isError: true, reason: "ledger_fault" });
});

test("the wrapped server gets neither the token's variable nor its file", async () => {
  const { place, token, gate } = await openRemote();
  const at = (name) => join(place.dir, name);
  writeFileSync(at("agent.txt"), token);
  const spy = ["sh", "-c", 'env > seen.txt; exec "$@"', "sh", ...FILESYSTEM, place.dir];
  const { call } = await gate("--token-file", "agent.txt", "--name", "files", "--", ...spy);
  expect(readFileSync(at("seen.txt"), "utf8")).not.toContain(token);
  expect((await call("read_text_file", { path: at("seen.txt") })).text).toContain("SHOP_LOG");
  expect((await call("read_text_file", { path: at("agent.txt") })).text).toContain(
    "file of its token",
  );
});

test("the agent's own tools answer from the server", async () => {
  const { company, gate } = await openRemote();
  const { call } = await gate();
  expect((await call("my_grants")).text).toBe((await company.ledger.view()).identity("clerk"));
  const answer = async (name, args) => (await call(name, args)).structuredContent;
  expect(await answer("check", { action: "shop.look" })).toMatchObject({ verdict: "allow" });
  const operation = { action: "shop.refund", args: { amount: 5 } };
  const { requestId } = await company.ledger.authorize({ ...operation, agent: "clerk" });
  expect(await answer("request_status", { id: requestId })).toMatchObject({ status: "pending" });
  const { escalationId } = await answer("escalate", { question: "Refund?", operation });
  expect(await answer("escalation_status", { id: escalationId })).toMatchObject({ status: "open" });
});
