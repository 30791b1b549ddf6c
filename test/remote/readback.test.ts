import { execSync } from "node:child_process";
import { mkdirSync, readFileSync, rmdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { connect } from "../../src/api/library.js";
import { HOUR, policyOf } from "../operations/support.js";
import { manualClock, runCli, temporaryPlace } from "../support/company.js";
import { serveCompany } from "../support/server.js";

const put = (id) => ({ action: "put", args: { id } });
const UNREAD = { outcome: "unreadable", problem: expect.stringContaining("server's own folder") };

const FILE = { file: "{id}" };
/** Prints x if the file is there, and succeeds either way. */
const COMMAND = { command: ["sh", "-c", 'test -f "$1" && echo x || echo no', "sh", "{id}"] };
const eachSource = test.each([
  ["files", FILE],
  ["commands", COMMAND],
]);

/** The server's folder holds `right`, which reads back as it should. */
async function serveFiles({ clock, source = FILE } = {}) {
  const readback = { expect: "x", ...source };
  const company = await serveCompany({
    clock,
    policy: policyOf({
      actions: {
        put: { risk: "R2", recovery: "undo", args: { id: "string", note: "string?" }, readback },
      },
      grants: { put: { allow: "put" } },
      mandate: { stop_after: { mismatched: 1 } },
    }),
  });
  writeFileSync(join(company.dir, "right"), "x");
  const agent = await company.asAgent("bot");
  async function agentIn(dir) {
    const remote = await connect({ url: company.url, token: agent.token, dir });
    onTestFinished(() => remote.close());
    return remote;
  }
  return { ...company, agent, agentIn };
}

eachSource("the server's %s neither verify nor refute work done elsewhere", async (_, source) => {
  const { agent, agentIn, ledger } = await serveFiles({ source });
  const { dir } = temporaryPlace();
  const remote = await agentIn(dir);
  for (const id of ["right", "new"]) {
    const execute = () => writeFileSync(join(dir, id), "x");
    expect(await remote.run(put(id), { execute })).toMatchObject(UNREAD);
  }
  const { operationId } = (await agent.post("/authorize", put("right"))).json;
  const finished = await agent.post(`/operations/${operationId}/finish`, { status: "succeeded" });
  expect(finished.json).toMatchObject(UNREAD);
  expect((await remote.check(put("more"))).verdict).toBe("allow");
  expect(await ledger.replay()).toMatchObject({ decisions: 3, same: 3 });
});

eachSource("nor do its %s later, in doubt or when a person resolves it", async (_, source) => {
  const clock = manualClock();
  const { agentIn, ledger, admin } = await serveFiles({ clock, source });
  const remote = await agentIn(temporaryPlace().dir);
  await remote.authorize(put("right"));
  const { operationId } = await remote.authorize(put("new"));
  clock.advance(HOUR);
  expect(await ledger.readback()).toMatchObject([{ outcome: "unknown" }, { outcome: "unknown" }]);
  expect(await admin.resolve(operationId, { status: "succeeded" })).toMatchObject(UNREAD);
});

test("a command that is right anywhere is run for any agent", async () => {
  const { agentIn } = await serveFiles({ source: { ...COMMAND, anywhere: true } });
  const remote = await agentIn(temporaryPlace().dir);
  expect((await remote.run(put("right"), { execute() {} })).outcome).toBe("verified");
  expect((await remote.run(put("new"), { execute() {} })).outcome).toBe("mismatched");
});

eachSource("with nothing to expect of its %s, work elsewhere is claimed", async (_, source) => {
  const { agentIn } = await serveFiles({ source: { ...source, expect: "{note}" } });
  const remote = await agentIn(temporaryPlace().dir);
  expect((await remote.run(put("right"), { execute() {} })).outcome).toBe("claimed");
});

eachSource("its %s read back an agent that works in its own folder", async (_, source) => {
  const { agent, agentIn, dir, url } = await serveFiles({ source });
  const place = { dir, home: temporaryPlace().home };
  const env = { GRANTBOOK_SERVER: url, GRANTBOOK_TOKEN: agent.token };
  const cli = async (...words) => (await runCli(place, [...words, "--json"], { env })).json;
  const { operationId } = await cli("authorize", "bot", "put", "--args", '{"id":"right"}');
  expect((await cli("finish", operationId, "--status", "succeeded")).outcome).toBe("verified");

  mkdirSync(join(dir, "inner"));
  const remote = await agentIn(join(dir, "inner"));
  expect((await remote.run(put("right"), { execute() {} })).outcome).toBe("verified");
  expect((await remote.run(put("new"), { execute() {} })).outcome).toBe("mismatched");
  expect((await remote.check(put("more"))).reason).toBe("stopped");
});

test("an agent whose folder has gone still gets its decisions", async () => {
  const { agentIn } = await serveFiles();
  const { dir } = temporaryPlace();
  const remote = await agentIn(dir);
  rmdirSync(dir);
  expect((await remote.check(put("right"))).verdict).toBe("allow");
  expect(await remote.run(put("right"), { execute() {} })).toMatchObject(UNREAD);
});

test.runIf(process.platform === "linux")("the manual's command prints the mark", async () => {
  const { agent, dir } = await serveFiles();
  const [command] = readFileSync("docs/api.md", "utf8").match(/^printf .*boot_id.*$/m);
  const folder = execSync(command, { cwd: dir, encoding: "utf8" }).trim();
  const { operationId } = (await agent.post("/authorize", { ...put("right"), folder })).json;
  const finished = await agent.post(`/operations/${operationId}/finish`, { status: "succeeded" });
  expect(finished.json.outcome).toBe("verified");
});
