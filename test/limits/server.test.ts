import { expect, test } from "vitest";
import { policyOf } from "../operations/support.js";
import { clientFor, serveCompany, spawnServer } from "../support/server.js";
import { chainSize, flood, HEAP, MIB, nested, text } from "./support.js";

const call = (args) => `{"action": "look", "args": {"a": ${args}}}`;
const looks = (count) => ({ effects: Array(count).fill({ action: "look" }) });

test("a server in a small heap refuses requests past a limit, and serves those within", async () => {
  const company = await serveCompany({ policy: policyOf() });
  const { token } = await company.asAgent("bot");
  const { url } = await spawnServer(company, [], { NODE_OPTIONS: HEAP });
  const agent = clientFor(url, token);
  const refused = [
    ["/authorize", text(16 * MIB + 1), 413, "16 MiB"],
    ["/authorize", call(nested(1000)), 400, "1,000 levels"],
    ["/authorize", call(nested(7 * MIB)), 400, "1,000 levels"],
    ["/authorize", call(flood(5 * MIB)), 400, "1,000,000 values"],
    ["/authorize", looks(257), 400, "256"],
    ["/authorize", { action: "look", wait: 60_001 }, 400, "60000"],
    ["/escalations", { question: text(15 * MIB) }, 400, "65"],
    ["/requests?limit=1001", undefined, 400, "1000"],
    [`/requests?agent=${text(20_000)}`, undefined, 431, ""],
  ];
  for (const [path, body, status, limit] of refused) {
    const answer = await (body === undefined ? agent.get(path) : agent.post(path, body));
    expect.soft([answer.status, answer.text]).toEqual([status, expect.stringContaining(limit)]);
  }
  expect((await company.ledger.log({ agent: "bot", verdict: "block" })).entries).toEqual([]);
  expect(await chainSize(company.ledger)).toBeLessThan(20_000);

  const answered = [
    [call(`"${text(15 * MIB)}"`), "insufficient_data"],
    [call(`"${text(8 * MIB - 16)}"`), "allow"],
    [call(flood(499_000)), "allow"],
    [looks(256), "allow"],
  ];
  for (const [body, verdict] of answered)
    expect.soft((await agent.post("/authorize", body)).json.verdict).toBe(verdict);
});
