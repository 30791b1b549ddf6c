import { once } from "node:events";
import { describe, expect, it, vi } from "vitest";
import { open, serveCompany } from "../support/server.js";

const MAIL = {
  action: "mail.send",
  args: { to: ["a@b.example"], subject: "Private", body: "Words" },
};

async function listen({ url }, { bearer }, headers) {
  const response = await open(url, "GET", "/v1/events", { bearer, headers });
  let text = "";
  response.setEncoding("utf8").on("data", (chunk) => {
    text += chunk;
  });
  const events = () =>
    [...text.matchAll(/^event: (\w+)\n(?:id: \d+\n)?data: (.*)\n\n/gm)].map(([, name, data]) => ({
      name,
      ...JSON.parse(data),
    }));
  const until = async (count) => {
    await vi.waitFor(() => expect(events().length).toBeGreaterThanOrEqual(count), 20_000);
    return events();
  };
  return { until, text: () => text, ended: once(response, "end") };
}

describe("the stream of changes", () => {
  it("tells an auditor of every record, from any process, without its content", async () => {
    const company = await serveCompany();
    const stream = await listen(company, await company.asAuditor());
    const { requestId: subject } = await company.ledger.authorize({ agent: "clerk", ...MAIL });
    await company.admin.approve(subject);
    expect(await stream.until(3)).toMatchObject([
      { name: "ready" },
      { name: "change", types: ["approval_requested"], subject, agents: ["clerk"] },
      { name: "change", types: ["approved"], subject, agents: ["clerk"], authority: false },
    ]);
    expect(stream.text()).not.toMatch(/Private|Words|a@b/);
  });

  it("tells an agent only of its own, and of a new identity", async () => {
    const company = await serveCompany();
    const scout = await company.asAgent("scout");
    const stream = await listen(company, scout);
    await company.ledger.authorize({ agent: "clerk", ...MAIL });
    const { operationId } = await company.ledger.authorize({
      agent: "scout",
      action: "stock.read",
    });
    await stream.until(2);
    await company.admin.revoke("scout-research/look");
    const { version } = (await scout.get("/agents/scout/identity")).json;
    expect(await stream.until(4)).toMatchObject([
      { name: "ready" },
      { name: "change", subject: operationId },
      { name: "change", authority: true, types: [] },
      { name: "identity", identityVersion: version },
    ]);
    expect(stream.text()).not.toContain("clerk");
  });

  it("resumes after the last event that was seen, across pages", async () => {
    const company = await serveCompany();
    const auditor = await company.asAuditor();
    const { head } = await company.ledger.log();
    await Promise.all(
      Array.from({ length: 1500 }, () =>
        company.ledger.authorize({ agent: "scout", action: "stock.read" }),
      ),
    );
    const [, ...changes] = await (await listen(company, auditor, { "last-event-id": head })).until(
      1501,
    );
    expect(changes.map(({ position }) => position - head)).toEqual(
      Array.from({ length: 1500 }, (_, index) => index + 1),
    );
  });

  it("ends with its token", async () => {
    const company = await serveCompany();
    const auditor = await company.asAuditor();
    const stream = await listen(company, auditor);
    await auditor.revoke();
    await company.ledger.authorize({ agent: "clerk", ...MAIL });
    await stream.ended;
    expect(await stream.until(1)).toMatchObject([{ name: "ready" }]);
  });
});
