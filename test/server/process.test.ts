import { expect, it, vi } from "vitest";
import { openCompany } from "../support/company.js";
import { clientFor, open, send, spawnServer } from "../support/server.js";

const MAIL = { action: "mail.send", args: { to: ["a@b.example"], subject: "Hi", body: "Words" } };

async function running(words) {
  const company = await openCompany();
  const server = await spawnServer(company, words);
  const { json } = await company.cli("token", "create", "--agent", "clerk", "--yes", "--json");
  return { company, server, clerk: clientFor(server.url, json.token), ...json };
}

it("listens on loopback, and serves the console under a strict policy", async () => {
  const { server } = await running();
  expect(server.url).toMatch(/^http:\/\/127\.0\.0\.1:\d+$/);
  const { status, headers } = await send(server.url, "GET", "/");
  expect(status).toBe(200);
  expect(headers["content-security-policy"]).toMatch(
    /^default-src 'none';.*frame-ancestors 'none'/,
  );
  expect(headers["content-security-policy"]).not.toContain("unsafe");
  expect((await send(server.url, "GET", "/%2e%2e/cli.cjs")).status).toBe(404);
});

it("answers what is in flight when it is told to stop, and logs only JSON", async () => {
  const { company, server, clerk, id, token } = await running(["--log-requests"]);
  const stream = (await open(server.url, "GET", "/v1/events", clerk)).resume();
  const waiting = clerk.post("/authorize", { ...MAIL, wait: 60_000 });
  await vi.waitFor(async () => expect(await company.ledger.requests()).toHaveLength(1), 20_000);
  server.child.kill("SIGTERM");
  expect((await waiting).json.verdict).toBe("needs_approval");
  expect(await server.exited).toBe(0);
  expect(stream.complete).toBe(true);
  const lines = server
    .log()
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  expect(lines).toContainEqual(
    expect.objectContaining({ route: "POST /v1/authorize", caller: id }),
  );
  expect(lines.at(-1).event).toBe("stopped");
  expect(server.log()).not.toMatch(new RegExp(`${token}|Words|a@b`));
});

it("answers slow routes from its second thread, refusals too", async () => {
  const { company, server, clerk } = await running();
  const auditor = clientFor(server.url, (await company.admin.createToken({ auditor: true })).token);
  await clerk.post("/authorize", { action: "stock.read", resource: "books/1" });
  expect((await auditor.get("/replay")).json).toMatchObject({ decisions: 1, same: 1 });
  expect((await auditor.get("/report")).json.totals.total).toBe(1);
  expect((await auditor.get("/report?agent=clrek")).json).toMatchObject({
    status: 404,
    detail: expect.stringContaining('"clerk"'),
  });
});

it("says why it cannot start", async () => {
  const { company, server } = await running();
  const cases = [
    [["--port", new URL(server.url).port], 1, "is in use"],
    [["--port", "http"], 2, "a port from 0"],
    [["--port", "0", "--host", ""], 2, "--host needs"],
    [["--port", "0", "--public-url", "grantbook.example"], 2, "public URL"],
  ];
  for (const [words, exit, cause] of cases)
    expect(await company.cli("serve", ...words)).toMatchObject({
      exit,
      stderr: expect.stringContaining(cause),
    });
});
