import { expect, onTestFinished, test, vi } from "vitest";
import { heartbeat } from "../../src/services/jobs/health.js";
import { runDueJobs, startJobs } from "../../src/services/jobs/scheduler.js";
import { unwrap } from "../../src/services/result.js";
import { HOUR, MINUTE } from "../operations/support.js";
import { manualClock, openCompany, runCli, temporaryPlace } from "../support/company.js";
import { clientFor, serveCompany } from "../support/server.js";
import { CONSOLE, openWorks, policyWith, projectAt } from "./support.js";

const watches = { inbox: { every: "15m", agent: "bot" }, backup: { every: "1d" } };

const jobFindings = async ({ cli }) =>
  (await cli("doctor", "--json")).json.findings.filter(({ check }) => check === "jobs");

test("a ledger that was never served expects nothing", async () => {
  const works = await openWorks({ live: true });
  expect(await works.cli("jobs", "--json")).toMatchObject({ exit: 0, json: [] });
  expect(await jobFindings(works)).toEqual([]);
});

test("a server that has gone shows in jobs and doctor, until it is forgotten", async () => {
  const clock = manualClock(Date.now() - 2 * HOUR);
  const company = await openCompany({ clock });
  await runDueJobs(await projectAt(company, clock), { url: CONSOLE });
  const listed = await company.cli("jobs");
  expect(listed).toMatchObject({ exit: 1, stdout: expect.stringMatching(/sync +overdue/) });
  expect(await jobFindings(company)).toContainEqual({
    check: "jobs",
    status: "fault",
    message: expect.stringContaining("Job checkpoint is overdue"),
  });
  expect(await company.cli("jobs", "--forget-server")).toMatchObject({ exit: 0 });
  expect(await jobFindings(company)).toEqual([]);
});

test("a channel that no server delivers is overdue", async () => {
  const works = await openWorks({ notify: { tom: { slack: { url: { env: "SLACK" } } } } });
  expect(await works.health()).toMatchObject({ "notify/tom/slack": { state: "overdue" } });
  // Forgetting the server would not help.
  expect((await jobFindings(works)).map(({ message }) => message)).toEqual([
    expect.stringContaining("Job notify/tom/slack is overdue"),
    expect.stringContaining('take "notify" out'),
  ]);
});

test("a server that is forgotten while it runs shows its jobs again", async () => {
  const { project, options, health, cli } = await openWorks({ live: true });
  onTestFinished(startJobs(project, options).stop);
  const shown = () => vi.waitFor(async () => expect(await health()).toHaveProperty("sync"), 30_000);
  await shown();
  await cli("jobs", "--forget-server");
  await shown();
});

test("a watch goes by its last heartbeat", async () => {
  const { project, clock, health, records } = await openWorks({ watches });
  const before = await records();
  const state = async () => (await health()).inbox.state;
  expect(await state()).toBe("overdue");
  await unwrap(heartbeat(project.log, "inbox"));
  clock.advance(15 * MINUTE);
  expect(await state()).toBe("ok");
  clock.advance(1);
  expect(await state()).toBe("overdue");
  const failed = await unwrap(heartbeat(project.log, "inbox", { failed: "x".repeat(9000) }));
  expect(failed).toMatchObject({ state: "failing", problem: `${"x".repeat(500)}…` });
  expect(failed.lastSuccess).not.toBe(failed.lastRun);
  await Promise.all([1, 2, 3, 4].map(() => unwrap(heartbeat(project.log, "inbox"))));
  expect(await state()).toBe("ok");
  expect(await records()).toEqual(before);
});

test("the commands feed and show a watch", async () => {
  const works = await openWorks({ live: true, watches: { inbox: watches.inbox } });
  const { cli } = works;
  expect(await cli("jobs")).toMatchObject({ exit: 1, stdout: expect.stringContaining("never") });
  expect(await cli("heartbeat", "inbx")).toMatchObject({
    exit: 2,
    stderr: expect.stringContaining('Did you mean "inbox"?'),
  });
  expect((await cli("heartbeat", "inbox", "--agent", "other")).exit).toBe(2);
  await cli("heartbeat", "inbox", "--agent", "bot", "--failed", "no\u001b[2J login");
  expect((await cli("jobs")).stdout).toMatch(/inbox +failing .* no\\u\{1b\}\[2J login/);
  expect(await jobFindings(works)).toMatchObject([{ status: "fault" }]);
  expect((await cli("heartbeat", "inbox", "--failed", "", "--json")).json.state).toBe("failing");
  expect(await cli("heartbeat", "inbox")).toMatchObject({
    exit: 0,
    stdout: "Watch inbox is ok.\n",
  });
  expect(await cli("jobs", "--json")).toMatchObject({ exit: 0, json: [{ state: "ok" }] });
});

test("over HTTP only a watch's own agent feeds it, and health gives no detail", async () => {
  const served = await serveCompany({ policy: policyWith({ watches }) });
  const { url, project } = served;
  const [bot, other] = [await served.asAgent("bot"), await served.asAgent("other")];
  const auditor = await served.asAuditor();
  const anyone = clientFor(url);
  expect(await anyone.get("/health")).toMatchObject({ status: 503, text: '{"status":"degraded"}' });
  expect(await anyone.get("/health?only=gate")).toMatchObject({ status: 200 });
  for (const [client, watch, status] of [
    [other, "inbox", 404],
    [bot, "backup", 404],
    [auditor, "inbox", 403],
    [anyone, "inbox", 401],
  ])
    expect((await client.post(`/watches/${watch}/heartbeat`)).status).toBe(status);

  const remote = ({ token }, ...words) =>
    runCli(temporaryPlace(), [...words, "--server", url, "--json"], {
      env: { GRANTBOOK_TOKEN: token },
    });
  expect((await remote(bot, "heartbeat", "inbox")).json).toMatchObject({ state: "ok" });
  expect(await remote(auditor, "jobs")).toMatchObject({
    exit: 1,
    json: [{ name: "backup", state: "overdue" }, { name: "inbox" }],
  });
  expect(await remote(bot, "jobs")).toMatchObject({ exit: 0, json: [{ name: "inbox" }] });
  expect((await remote(bot, "heartbeat", "inbox", "--agent", "other")).json.error.code).toBe(
    "forbidden",
  );
  const { next } = (await auditor.get("/jobs?limit=1")).json;
  expect((await auditor.get(`/jobs?after=${next}`)).json).toMatchObject({
    items: [{ name: "inbox" }],
  });
  await unwrap(heartbeat(project.log, "backup"));
  expect(await anyone.get("/health")).toMatchObject({ status: 200, json: { status: "ok" } });
  await project.log.close();
  expect(await anyone.get("/health?only=gate")).toMatchObject({
    status: 503,
    json: { status: "down" },
  });
});
