import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { connect, GuardError, NoEffectError } from "../../src/api/library.js";
import { run } from "../hooks/support.js";
import { BUILT_LIBRARY, manualClock, temporaryPlace } from "../support/company.js";
import { serveCompany, spawnServer } from "../support/server.js";

const refund = (amount, more = {}) => ({
  action: "order.refund",
  args: { order: "a", amount, currency: "EUR", ...more },
});
const update = { action: "stock.update", args: { isbn: "1", count: 3 } };

async function connected(url, token, options = {}) {
  const remote = await connect({ url, token, ...options });
  onTestFinished(() => remote.close());
  return remote;
}

async function openClerk(options = {}) {
  const company = await serveCompany(options);
  const { token, revoke } = await company.asAgent("clerk");
  return { ...company, token, revoke, clerk: await connected(company.url, token) };
}

const pending = ({ ledger }) =>
  vi.waitFor(async () => (await ledger.requests())[0].requestId, 60_000);

test("an agent authorizes, renews and finishes as itself, and as nobody else", async () => {
  const { clerk, ledger } = await openClerk();
  expect(await clerk.check(update)).toMatchObject({ verdict: "allow" });
  const { operationId } = await clerk.authorize({ ...update, key: "k" });
  expect(await clerk.renew(operationId)).toMatchObject({ status: "started" });
  await clerk.finish(operationId, { status: "succeeded", result: { id: 7 } });
  expect(await clerk.operation(operationId)).toEqual(await ledger.operation(operationId));
  expect(await clerk.why(operationId)).toMatchObject({ agent: "clerk", outcome: "claimed" });
  expect((await clerk.authorize({ ...update, agent: "clerk", key: "k" })).recorded).toMatchObject({
    result: { id: 7 },
  });
  await expect(clerk.authorize({ ...update, agent: "scout" })).rejects.toMatchObject({
    code: "forbidden",
  });
  await expect(clerk.log()).rejects.toMatchObject({ code: "forbidden" });
  const [here, there] = [await ledger.view(), await clerk.view()];
  expect(there.identity("clerk")).toBe(here.identity("clerk"));
  expect(there.grants("scout")).toEqual([]);
});

test("a value that JSON would change gets the same verdict as beside the ledger", async () => {
  const { clerk, ledger } = await openClerk();
  for (const operation of [
    refund(5, { card: new Set(["4242"]) }),
    refund(5, { card: Number.NaN }),
    refund(5n),
    { action: "stock.read", resource: "books/1", args: new Map([["a", 1]]) },
    { action: "stock.read", resource: { toJSON: () => "books/1" } },
  ]) {
    const { verdict, reason } = await ledger.check({ ...operation, agent: "clerk" });
    expect(verdict).not.toBe("allow");
    expect(await clerk.authorize(operation)).toMatchObject({ verdict, reason });
  }
});

test("a wait ends with the approval, with the request, or with its own time", async () => {
  const clock = manualClock();
  const company = await openClerk({ clock });
  const { clerk, admin, ledger } = company;
  const waiting = clerk.authorize(refund(90), { wait: Number.POSITIVE_INFINITY });
  await admin.approve(await pending(company));
  expect(await waiting).toMatchObject({ verdict: "allow", reason: "approved" });

  const expiring = clerk.authorize(refund(91), { wait: Number.POSITIVE_INFINITY });
  expect(await clerk.request(await pending(company))).toEqual((await clerk.requests())[0]);
  expect((await clerk.authorize(refund(91), { wait: 50 })).message).toContain("wait ended");
  clock.advance(25 * 3600_000);
  expect((await expiring).message).toContain("expired with no decision");
  expect(await ledger.requests()).toEqual([]);
});

test("a wait outlasts a restart of the server, and not the token", async () => {
  const company = await openClerk();
  const first = await spawnServer(company);
  const clerk = await connected(first.url, company.token);
  const waiting = clerk.authorize(refund(90), { wait: Number.POSITIVE_INFINITY });
  const id = await pending(company);
  await clerk.request(id);
  first.child.kill("SIGKILL");
  await first.exited;
  await company.admin.approve(id);
  await spawnServer(company, ["--port", new URL(first.url).port]);
  expect(await waiting).toMatchObject({ verdict: "allow" });

  const doomed = clerk.authorize(refund(91), { wait: Number.POSITIVE_INFINITY });
  await pending(company);
  await company.revoke();
  expect(await doomed).toMatchObject({ verdict: "block", reason: "ledger_fault" });
});

test("a wait outlasts a fault of the server's ledger", async () => {
  const company = await openClerk();
  const waiting = company.clerk.authorize(refund(90), { wait: Number.POSITIVE_INFINITY });
  const id = await pending(company);
  await company.clerk.request(id);
  const away = { _tag: "Left", left: { code: "ledger_fault", message: "The store is away." } };
  const [reads, writes] = ["query", "commit"].map((call) =>
    vi.spyOn(company.project.log, call).mockResolvedValue(away),
  );
  await expect.poll(() => reads.mock.calls.length, { timeout: 30_000 }).toBeGreaterThan(1);
  for (const spy of [reads, writes]) spy.mockRestore();
  await company.admin.approve(id);
  expect(await waiting).toMatchObject({ verdict: "allow" });
});

test("an id cannot name another route", async () => {
  const { clerk } = await openClerk();
  for (const id of ["", ".", "..", "../me"])
    await expect(clerk.request(id)).rejects.toMatchObject({ code: "not_found" });
});

test("the agent's own readback never verifies, and a mismatch goes to a person", async () => {
  const { clerk, ledger } = await openClerk();
  const execute = () => "done";
  const lagging = vi.fn().mockReturnValueOnce({ count: 2 }).mockReturnValue({ count: 3 });
  const good = await clerk.run(update, { execute, readback: lagging, within: 60_000 });
  expect(good).toMatchObject({ status: "succeeded", outcome: "claimed", result: "done" });

  const readback = () => ({ amount: 50, currency: "EUR", card: "1111" });
  const bad = await clerk.run(refund(5, { card: "4242" }), { execute, readback });
  expect(bad).toMatchObject({ outcome: "mismatched", result: "done" });
  expect(bad.differences[0]).toEqual({ at: "amount", expected: 5, observed: 50 });
  expect(JSON.stringify(bad)).not.toMatch(/"(4242|1111)"/);
  expect(await ledger.operation(bad.operationId)).toMatchObject({ status: "unknown" });
  expect((await clerk.check(refund(5, { card: "4242" }))).reason).toBe("outcome_unknown");
});

test("NoEffectError is a plain failure", async () => {
  const { clerk } = await openClerk();
  const execute = () => Promise.reject(new NoEffectError("Declined."));
  await expect(clerk.run(refund(5), { execute })).rejects.toThrow("Declined.");
  expect((await clerk.check(refund(5))).reason).toBe("outcome_unknown");
});

test("guards and the tool list follow authority", async () => {
  const { clerk, admin } = await openClerk();
  const tools = {
    update: clerk.guard(({ count }) => count, { action: "stock.update" }),
    publish: clerk.guard(() => {}, { action: "review.publish" }),
  };
  expect(Object.keys(await clerk.allowedTools(tools))).toEqual(["update"]);
  expect(await tools.update(update.args)).toBe(3);
  await admin.revoke("clerk-daily/stock");
  expect(await clerk.allowedTools(tools)).toEqual({});
  await expect(tools.update(update.args)).rejects.toBeInstanceOf(GuardError);
});

test("connect rejects a bad token, and later faults block with their cause", async () => {
  const { clerk, url, token, revoke, server } = await openClerk();
  const execute = vi.fn();
  const guarded = clerk.guard(execute, { action: "stock.update" });
  const blocks = async (cause) => {
    const fault = {
      verdict: "block",
      reason: "ledger_fault",
      message: expect.stringMatching(cause),
    };
    expect(await clerk.run(update, { execute })).toMatchObject(fault);
    await expect(guarded(update.args)).rejects.toMatchObject({ decision: fault });
  };
  await revoke();
  await blocks(/revoked/);
  await expect(connect({ url, token })).rejects.toMatchObject({ code: "unauthenticated" });
  await expect(connect({ url, token: "tok-3" })).rejects.toMatchObject({ code: "bad_input" });
  await server.close();
  await blocks(/cannot be reached/);
  await expect(connect({ url, token })).rejects.toMatchObject({ code: "ledger_fault" });
  expect(execute).not.toHaveBeenCalled();
});

test("an agent hears that its identity changed, and syncs its own files", async () => {
  const { url, token, admin, ledger } = await openClerk();
  const { dir, home } = temporaryPlace();
  vi.stubEnv("GRANTBOOK_HOME", home);
  onTestFinished(() => void vi.unstubAllEnvs());
  const clerk = await connected(url, token, { dir });
  const identities = clerk.followIdentity();
  const { value: first } = await identities.next();
  expect((await clerk.check(update)).identityVersion).toBe(first.version);
  await admin.revoke("clerk-daily/mail");
  const { value: second } = await identities.next();
  expect(second.text).toBe((await ledger.view()).identity("clerk"));
  expect(second.version).not.toBe(first.version);
  expect(await clerk.sync()).toMatchObject([{ agent: "clerk", status: "written" }]);
  expect(readFileSync(join(dir, "agents/clerk/AGENTS.md"), "utf8")).toContain(second.text.trim());
  const last = identities.next();
  await clerk.close();
  expect((await last).done).toBe(true);
});

test("an escalation goes out and its answer comes back", async () => {
  const { clerk, admin } = await openClerk();
  const { escalationId } = await clerk.escalate({ question: "Refund it?", operation: refund(90) });
  expect(await clerk.escalations()).toMatchObject([{ escalationId }]);
  await admin.answer(escalationId, "Yes.");
  expect(await clerk.escalation(escalationId)).toMatchObject({ status: "answered" });
});

test("a heartbeat reaches the watch, remotely and beside the ledger", async () => {
  const policy = `
people: { ines: { admin: true } }
agents: { clerk: { owner: ines } }
watches: { inbox: { agent: clerk, every: 5m } }`;
  const { clerk, ledger } = await openClerk({ policy });
  await clerk.heartbeat("inbox", { failed: "No mailbox." });
  expect(await ledger.jobs()).toMatchObject([{ name: "inbox", state: "failing" }]);
  expect(await ledger.heartbeat("inbox")).toMatchObject({ state: "ok" });
});

test("an auditor reads what the ledger gives, and changes nothing", async () => {
  const { url, ledger, clerk, asAuditor } = await openClerk();
  const auditor = await connected(url, (await asAuditor()).token);
  const entries = auditor.follow({ agent: "clerk", verdict: "allow" });
  for (const count of [1, 2]) {
    const { operationId } = await clerk.authorize({ ...update, args: { isbn: "1", count } });
    expect(`op-${(await entries.next()).value.position}`).toBe(operationId);
  }
  await entries.return();
  const plain = async (answer) => JSON.parse(JSON.stringify(await answer));
  for (const call of ["log", "keys", "replay", "review", "jobs"])
    expect(await auditor[call]()).toEqual(await plain(ledger[call]()));
  const lines = [];
  for await (const line of auditor.export()) lines.push(line);
  expect(await auditor.verify()).toMatchObject({ ok: true, records: lines.length });
  expect((await auditor.view({ at: 0 })).agents()).toEqual([]);
  expect((await auditor.check({ ...update, agent: "scout" })).reason).toBe("not_granted");
  await expect(auditor.authorize({ ...update, agent: "clerk" })).rejects.toMatchObject({
    code: "forbidden",
  });
});

test("connect loads no native code, reads the environment, and lets the process end", async () => {
  const { url, token } = await openClerk();
  const script = `
    process.dlopen = () => { throw new Error("native code"); };
    const remote = await (await import(${JSON.stringify(BUILT_LIBRARY)})).connect({ dir: process.env.HOME });
    console.log((await remote.sync())[0].status);
    console.log((await remote.run(${JSON.stringify(update)}, { execute() {} })).outcome);`;
  const { dir, home } = temporaryPlace();
  const env = { GRANTBOOK_SERVER: url, GRANTBOOK_TOKEN: token, HOME: dir, GRANTBOOK_HOME: home };
  const ran = await run(process.execPath, ["--input-type=module", "-e", script], { env });
  expect(ran).toEqual({ exit: 0, stdout: "written\nclaimed\n", stderr: "" });
});
