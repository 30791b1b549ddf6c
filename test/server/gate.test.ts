import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it, vi } from "vitest";
import { View } from "../../src/api/view.js";
import { authorityFromJson } from "../../src/domain/state/authority.js";
import { folderMark } from "../../src/services/project/folder-mark.js";
import { manualClock } from "../support/company.js";
import { open, send, serveCompany } from "../support/server.js";

const COUNT = { action: "stock.update", args: { isbn: "1", count: 4 } };
const mail = (subject = "Hello") => ({
  action: "mail.send",
  args: { to: ["a@b.example"], subject, body: "Your book is here." },
});
const refund = (order, amount = 10) => ({
  action: "order.refund",
  args: { order, amount, currency: "EUR" },
});

describe("the gate over HTTP", () => {
  it("decides and finishes for the token's agent", async () => {
    const company = await serveCompany();
    const clerk = await company.asAgent("clerk");
    const { json: decision } = await clerk.post("/authorize", COUNT);
    expect(decision).toMatchObject({ verdict: "allow", grant: "clerk-daily/stock" });
    const path = `/operations/${decision.operationId}`;
    expect((await clerk.get("/operations")).json.items).toMatchObject([{ status: "started" }]);
    expect((await clerk.post(`${path}/renew`)).json.status).toBe("started");
    expect((await clerk.post(`${path}/finish`, { status: "succeeded" })).json.outcome).toBe(
      "claimed",
    );
    expect((await company.ledger.operation(decision.operationId)).agent).toBe("clerk");
    expect((await clerk.get("/operations")).json.items).toEqual([]);
  });

  it("takes the agent from the token, never from the body", async () => {
    const company = await serveCompany();
    const scout = await company.asAgent("scout");
    const before = (await company.ledger.log()).head;
    for (const path of ["/authorize", "/check"])
      expect((await scout.post(path, { ...COUNT, agent: "clerk" })).status).toBe(403);
    expect((await scout.post("/escalations", { question: "?", agent: "clerk" })).status).toBe(403);
    expect((await company.ledger.log()).head).toBe(before);
    expect((await scout.post("/authorize", { ...COUNT, agent: "scout" })).json.reason).toBe(
      "not_granted",
    );
  });

  it("ignores a claim of approval, and lets a fetched request be sent back as it is", async () => {
    const company = await serveCompany();
    const clerk = await company.asAgent("clerk");
    const { requestId } = (await clerk.post("/authorize", mail())).json;
    const claimed = await clerk.post("/authorize", { ...mail(), approved: true, requestId });
    expect(claimed.json.reason).toBe("approval_pending");
    await company.admin.approve(requestId);
    const { json: request } = await clerk.get(`/requests/${requestId}`);
    expect((await clerk.post("/authorize", request)).json.reason).toBe("approved");
  });

  it("refuses an amount that lost digits, and a key given twice", async () => {
    const clerk = await (await serveCompany()).asAgent("clerk");
    const text = JSON.stringify(refund("1"));
    const lossy = await clerk.post("/authorize", text.replace("10", "10.00000000000000000001"));
    expect(lossy.json.reason).toBe("invalid_argument");
    const twice = await clerk.post("/authorize", text.replace('"amount"', '"amount":900,"amount"'));
    expect(twice.json).toMatchObject({ status: 400, detail: expect.stringContaining("twice") });
  });

  it("gives a token no way to get its budget back", async () => {
    const company = await serveCompany();
    const clerk = await company.asAgent("clerk");
    const { operationId } = (await clerk.post("/authorize", refund("1"))).json;
    const answer = await clerk.post(`/operations/${operationId}/finish`, {
      status: "failed",
      noEffect: true,
    });
    expect(answer.status).toBe(403);
    expect((await company.ledger.operation(operationId)).status).toBe("started");
  });

  it("keeps one budget between concurrent callers", async () => {
    const clerk = await (await serveCompany()).asAgent("clerk");
    const answers = await Promise.all(
      Array.from({ length: 12 }, (_, order) => clerk.post("/authorize", refund(`${order}`, 40))),
    );
    expect(answers.filter(({ json }) => json.verdict === "allow")).toHaveLength(5);
  });

  it("reads back for itself", async () => {
    const company = await serveCompany();
    const scribe = await company.asAgent("scribe");
    const outcomeOf = async (path) => {
      const args = { path, content: "Good." };
      const draft = { action: "review.draft", args, folder: folderMark(company.dir) };
      const { operationId } = (await scribe.post("/authorize", draft)).json;
      const report = { status: "succeeded", result: { verified: true }, wait: 0 };
      return (await scribe.post(`/operations/${operationId}/finish`, report)).json.outcome;
    };
    mkdirSync(join(company.dir, "drafts"));
    writeFileSync(join(company.dir, "drafts/a.md"), "Good.");
    expect(await outcomeOf("drafts/a.md")).toBe("verified");
    expect(existsSync(join(company.dir, "drafts/b.md"))).toBe(false);
    expect(await outcomeOf("drafts/b.md")).toBe("mismatched");
  });

  it("waits for an approval", async () => {
    const company = await serveCompany();
    const clerk = await company.asAgent("clerk");
    const waiting = clerk.post("/authorize", { ...mail(), wait: 60_000 });
    await vi.waitFor(async () => expect(await company.ledger.requests()).toHaveLength(1), 20_000);
    await company.admin.approve((await company.ledger.requests())[0].requestId);
    expect((await waiting).json.reason).toBe("approved");
  });

  it("spends no approval for a caller who has gone", async () => {
    const company = await serveCompany({ server: { reportsAll: true } });
    const clerk = await company.asAgent("clerk");
    const leaving = new AbortController();
    const waiting = fetch(`${company.url}/v1/authorize`, {
      method: "POST",
      headers: { authorization: `Bearer ${clerk.token}` },
      body: JSON.stringify({ ...mail(), wait: 60_000 }),
      signal: leaving.signal,
    }).catch(() => undefined);
    await vi.waitFor(async () => expect(await company.ledger.requests()).toHaveLength(1), 20_000);
    leaving.abort();
    await waiting;
    await vi.waitFor(() => expect(company.lines).toHaveLength(1), 20_000);
    await company.admin.approve((await company.ledger.requests())[0].requestId);
    expect((await clerk.post("/authorize", mail())).json.reason).toBe("approved");
  });

  it("lets no wait outlive its token", async () => {
    const company = await serveCompany();
    const clerk = await company.asAgent("clerk");
    const waiting = clerk.post("/authorize", { ...mail(), wait: 60_000 });
    await vi.waitFor(async () => expect(await company.ledger.requests()).toHaveLength(1), 20_000);
    await clerk.revoke();
    await company.admin.approve((await company.ledger.requests())[0].requestId);
    expect((await waiting).status).toBe(401);
  });

  it("changes the identity version just when that agent's prose changes", async () => {
    const clock = manualClock(Date.parse("2099-03-30T10:00:00Z"));
    const company = await serveCompany({ clock });
    const scribe = await company.asAgent("scribe");
    const version = async () =>
      (await scribe.post("/check", { action: "stock.read" })).json.identityVersion;
    const first = await version();
    expect((await scribe.get("/agents/scribe/identity")).json.version).toBe(first);
    await company.admin.revoke("clerk-daily");
    expect(await version()).toBe(first);
    await company.admin.revoke("scribe-reviews/picks");
    const second = await version();
    expect(second).not.toBe(first);
    clock.advance(3 * 86_400_000);
    expect([first, second]).not.toContain(await version());
    expect((await scribe.get("/agents/scribe/identity")).json.version).toBe(await version());
  });

  it("gives an agent the Authority behind its own prose, and no other's", async () => {
    const company = await serveCompany();
    await company.admin.revoke("clerk-daily/mail");
    await company.admin.stop("scout");
    const whole = await company.ledger.view();
    for (const agent of whole.agents()) {
      const { json, text } = await (await company.asAgent(agent)).get("/authority");
      const view = new View({ authority: authorityFromJson(json.authority), now: () => json.now });
      expect(view.identity(agent)).toBe(whole.identity(agent));
      expect(view.grants()).toEqual(whole.grants(agent));
      for (const other of whole.agents().filter((id) => id !== agent))
        expect(text).not.toContain(`${other}-`);
    }
  });

  it("bounds the requests and escalations that one agent leaves open", async () => {
    const company = await serveCompany();
    const [clerk, scout] = [await company.asAgent("clerk"), await company.asAgent("scout")];
    const ask = (number) => clerk.post("/authorize", mail(`${number}`));
    const escalate = (client, number) =>
      client.post("/escalations", { question: `Number ${number}?` });
    for (const [post, most] of [
      [ask, 100],
      [(number) => escalate(clerk, number), 25],
    ]) {
      const answers = await Promise.all(
        Array.from({ length: most + 4 }, (_, number) => post(number)),
      );
      expect(answers.filter(({ status }) => status === 200)).toHaveLength(most);
      expect(answers.filter(({ status }) => status === 429)).toHaveLength(4);
    }
    expect((await clerk.post("/authorize", COUNT)).json.verdict).toBe("allow");
    expect((await escalate(scout, 1)).status).toBe(200);
    await company.admin.reject((await company.ledger.requests())[0].requestId);
    expect((await ask("more")).json.reason).toBe("approval_required");
  });

  it("pages every list, with nothing lost or repeated", async () => {
    const company = await serveCompany();
    const [clerk, auditor] = [await company.asAgent("clerk"), await company.asAuditor()];
    await company.enrol("tom");
    for (const number of [1, 2, 3]) {
      await clerk.post("/authorize", mail(`${number}`));
      await clerk.post("/authorize", refund(`${number}`));
      await clerk.post("/escalations", { question: `Number ${number}?` });
    }
    for (const path of ["requests", "operations", "escalations", "grants", "keys", "tokens"]) {
      const { items: all } = (await auditor.get(`/${path}`)).json;
      const paged = [];
      for (let after = ""; after !== undefined; ) {
        const { items, next } = (await auditor.get(`/${path}?limit=1${after}`)).json;
        expect(items).toHaveLength(1);
        paged.push(...items);
        after = next && `&after=${encodeURIComponent(next)}`;
      }
      expect(paged, path).toEqual(all);
      expect(all.length, path).toBeGreaterThan(1);
    }
    expect((await auditor.get("/grants")).json.items).toEqual(
      (await company.ledger.view()).grants(),
    );
  });
});

describe("requests that are refused", () => {
  it("get a problem that names the cause", async () => {
    const company = await serveCompany();
    const { bearer } = await company.asAgent("clerk");
    const cases = [
      ["POST", "/v1/authorize", { body: '{"action":' }, 400, "not valid JSON"],
      ["POST", "/v1/authorize", { body: Buffer.from([0xff]) }, 400, "UTF-8"],
      ["POST", "/v1/authorize", { body: [] }, 400, "an object"],
      ["POST", "/v1/authorize", { body: { ...COUNT, wait: 1e9 } }, 400, "up to 60000"],
      ["POST", "/v1/authorize", { body: { action: "a", arguments: {} } }, 400, '"args"'],
      ["POST", "/v1/authorize", { headers: { "content-length": 2 ** 25 } }, 413, "16 MiB"],
      ["POST", "/v1/authorize", { headers: { "content-encoding": "gzip" } }, 415, "compression"],
      ["POST", "/v1/authorize", { body: { ...COUNT, idempotency_key: "a" } }, 400, '"key"'],
      ["POST", "/v1/authorize", { body: COUNT, headers: { "idempotency-key": "a" } }, 400, '"key"'],
      ["GET", "/v1/requests?agnet=clerk", {}, 400, '"agent"'],
      ["GET", "/v1/requests?limit=0", {}, 400, "1 to 1000"],
      ["GET", "/v1/requests/%E0%A4", {}, 400, "not well formed"],
      ["GET", "/v1/authorize", {}, 405, "POST"],
      ["GET", "/v1/nothing", {}, 404, "openapi.json"],
      ["GET", "/v1/me", { headers: { host: "rebound.example" } }, 421, "--public-url"],
      ["GET", "/", { headers: { host: "rebound.example" } }, 421, "--public-url"],
      ["GET", "/v1/me", { headers: { origin: "https://other.example" } }, 403, "other origins"],
      ["GET", "/v1/me", { headers: { origin: "null" } }, 403, "other origins"],
    ];
    for (const [method, path, options, status, words] of cases) {
      const answer = await send(company.url, method, path, { bearer, ...options });
      expect(answer.json, path).toMatchObject({ status, detail: expect.stringContaining(words) });
      expect([answer.status, answer.headers["content-type"]]).toEqual([
        status,
        "application/problem+json",
      ]);
    }
  });

  it("include a body that outgrows the limit without saying so beforehand", async () => {
    const company = await serveCompany();
    const { bearer } = await company.asAgent("clerk");
    const options = {
      bearer,
      body: Buffer.alloc(2 ** 24 + 1, 32),
      headers: { "transfer-encoding": "chunked" },
    };
    expect((await send(company.url, "POST", "/v1/check", options)).status).toBe(413);
  });

  it("include one too many from a caller, while others are still served", async () => {
    const company = await serveCompany();
    const [clerk, scout] = [await company.asAgent("clerk"), await company.asAgent("scout")];
    const streams = await Promise.all(
      Array.from({ length: 256 }, () => open(company.url, "GET", "/v1/events", clerk)),
    );
    const refused = await clerk.post("/authorize", COUNT);
    expect([refused.status, refused.headers["retry-after"]]).toEqual([429, "1"]);
    expect((await scout.get("/me")).status).toBe(200);
    for (const stream of streams) stream.destroy();
    await vi.waitFor(async () => expect((await clerk.get("/me")).status).toBe(200), 20_000);
  });

  it("do not include those for the public URL", async () => {
    const publicUrl = "https://grantbook.example";
    const company = await serveCompany({ server: { publicUrl } });
    const { bearer } = await company.asPerson("ines", { origin: publicUrl });
    for (const headers of [{ host: "grantbook.example", origin: publicUrl }, { origin: publicUrl }])
      expect((await send(company.url, "GET", "/v1/me", { bearer, headers })).json.person).toBe(
        "ines",
      );
  });
});
