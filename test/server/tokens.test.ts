import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { EXAMPLE_POLICY, manualClock } from "../support/company.js";
import { clientFor, serveCompany } from "../support/server.js";

const DAY = 86_400_000;
const LOOK = { action: "stock.read", resource: "books/1" };

/** Both ways in: the gate's own check of a token, and that of every other route. */
async function expectRefused(client, words) {
  for (const answer of [await client.post("/authorize", LOOK), await client.get("/me")])
    expect(answer.json).toMatchObject({ status: 401, detail: expect.stringContaining(words) });
}

async function working(client) {
  expect((await client.post("/authorize", LOOK)).json.verdict).toBe("allow");
  return client;
}

describe("a token", () => {
  it("is stored nowhere, and is in no line of the log", async () => {
    const company = await serveCompany({ server: { reportsAll: true } });
    const scout = await working(await company.asAgent("scout"));
    await scout.post("/authorize", `{"action":"${scout.token}`);
    await scout.get(`/requests/${scout.token}?agent=${scout.token}`);
    const files = readdirSync(company.home, { recursive: true, withFileTypes: true }).filter(
      (each) => each.isFile(),
    );
    const stored = files.map(({ parentPath, name }) =>
      readFileSync(join(parentPath, name), "latin1"),
    );
    expect(company.lines.map(({ caller }) => caller)).toEqual([scout.id, scout.id, scout.id]);
    for (const text of [...stored, JSON.stringify(company.lines)])
      expect(text).not.toContain(scout.token.slice(4));
  });

  it("stops at once when another process revokes it", async () => {
    const company = await serveCompany();
    const scout = await working(await company.asAgent("scout"));
    await company.admin.revokeToken(scout.id);
    const { head } = await company.ledger.log();
    await expectRefused(scout, "has been revoked");
    expect((await company.ledger.log()).head).toBe(head);
  });

  it("expires, after 90 days unless told otherwise, and after a year at most", async () => {
    const clock = manualClock();
    const company = await serveCompany({ clock });
    const scout = await company.asAgent("scout");
    clock.advance(90 * DAY - 1);
    await working(scout);
    clock.advance(1);
    await expectRefused(scout, "expired at");
    await expect(company.asAgent("scout", { expiresIn: 367 * DAY })).rejects.toThrow("366 days");
  });

  it("is issued only by those who answer for its agent", async () => {
    const company = await serveCompany();
    await company.enrol("tom");
    await working(await company.asAgent("scout", {}, "tom"));
    await expect(company.asAgent("scribe", {}, "tom")).rejects.toThrow("tom cannot");
    await expect(company.asAgent(undefined, { auditor: true }, "tom")).rejects.toThrow(
      "Only an admin",
    );
    await expect(company.asAgent("scuot")).rejects.toThrow('"scout"');
  });

  it("is void once the key that issued it is revoked", async () => {
    const company = await serveCompany();
    await company.enrol("tom");
    const scout = await working(await company.asAgent("scout", {}, "tom"));
    await company.admin.revokeKey((await company.asPerson("tom")).key);
    await expectRefused(scout, "is void");
  });

  it("does not come back with an agent of the same name", async () => {
    const company = await serveCompany();
    const scout = await working(await company.asAgent("scout"));
    for (const policy of [EXAMPLE_POLICY.replaceAll("scout", "seeker"), EXAMPLE_POLICY]) {
      company.writePolicy(policy);
      await company.admin.apply();
    }
    await expectRefused(scout, "has been revoked");
  });

  it("does not outlive a restore", async () => {
    const company = await serveCompany();
    const scout = await working(await company.asAgent("scout"));
    await company.admin.recover("restored", { restored: true });
    await company.admin.resume("*", "checked");
    await expectRefused(scout, "has been revoked");
    await working(await company.asAgent("scout"));
  });
});

describe("a session", () => {
  it("is good only for its server, its hour and its key", async () => {
    const clock = manualClock();
    const company = await serveCompany({ clock });
    await company.enrol("tom");
    const tom = await company.asPerson("tom");
    expect((await tom.get("/me")).json).toMatchObject({
      role: "person",
      person: "tom",
      admin: false,
    });
    const ines = await company.asPerson("ines");
    const refusals = [
      [await company.asPerson("tom", { origin: "http://127.0.0.1:1" }), "this server's address"],
      [await company.asPerson("tom", { lifetime: 2 * DAY }), "out of date"],
      [await company.asPerson("tom", { lifetime: 0 }), "out of date"],
      [clientFor(company.url, tom.bearer.replace(tom.key, ines.key)), "not signed"],
    ];
    for (const [client, words] of refusals) await expectRefused(client, words);
    await company.admin.revokeKey(tom.key);
    await expectRefused(tom, "has been revoked");
  });
});
