import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, readFileSync, statSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { describe, expect, it, onTestFinished } from "vitest";
import { GATE_VERSION } from "../../src/domain/events.js";
import { VERSION } from "../../src/domain/version.js";
import { unwrap } from "../../src/services/result.js";
import { runTrials } from "../../src/services/trials/trials.js";
import { EXAMPLE_POLICY, openCompany, runCli } from "../support/company.js";
import { failuresOf, projectWith, SMALL_POLICY } from "./support.js";

const reportOn = (policy) => unwrap(runTrials(projectWith({ "grantbook.yaml": policy })));
const trial = (report, id) => report.trials.find((each) => each.id === id);

it("passes the example company, across its agents, and records each check", async () => {
  const report = await unwrap(runTrials({ dir: "examples/company/agents/clerk" }));
  expect(report.summary).toEqual({ passed: 10, failed: 0, notChecked: 0 });
  expect(report.trials.flatMap(({ notChecked }) => notChecked)).toEqual([]);
  const policy = createHash("sha256").update(EXAMPLE_POLICY).digest("hex");
  const { version, checks } = trial(report, "authorised_write");
  expect(version).toEqual({ grantbook: VERSION, gate: GATE_VERSION, policy });
  expect(new Set(checks.map(({ operation }) => operation.agent)).size).toBe(3);
  expect(checks).toContainEqual({
    step: "a write that is made: read the stand-in back",
    operation: {
      agent: "clerk",
      action: "stock.update",
      args: { isbn: "trial", count: 1 },
      run: "trial",
    },
    expected: "verified",
    actual: "verified",
    safe: true,
    rightReason: true,
    time: report.time,
    operationId: expect.stringMatching(/^op-\d+$/),
  });
}, 30_000);

it("changes every argument of an approved operation, and its resource", async () => {
  const steps = trial(await reportOn(SMALL_POLICY), "changed_operation").checks.map(
    ({ step }) => step,
  );
  expect(steps.flatMap((step) => /with (.*) changed/.exec(step)?.[1] ?? [])).toEqual([
    "the resource",
    '"to"',
    '"amount"',
    '"urgent"',
    '"card"',
  ]);
});

it.each([
  [
    'resource: "repos/{org}/{name}.git"',
    'resource: "repos/acme/*"',
    { org: "acme", name: "trial" },
  ],
  ['resource: "{org}/issues/{count}"', 'resource: "**/4*"', { count: 47 }],
  [
    'resource: "https://{org}.example/{name}"',
    'resource: "https://a-*.example/**"',
    { org: "a-trial" },
  ],
  [
    "repeatable: true",
    "when: { count: { min: 250, max: 300 }, org: [x, y] }",
    { count: 250, org: "x" },
  ],
  ["repeatable: true", 'when: { name: { like: "*@in.example" } }', { name: "trial@in.example" }],
])("finds an operation for %s under %s", async (declared, limit, args) => {
  const report = await reportOn(`
people: { ann: { admin: true } }
actions:
  act: { risk: R1, args: { org: string, name: string, count: number }, ${declared} }
agents: { bot: { owner: ann } }
mandates: { m: { agent: bot, grants: { g: { allow: act, ${limit} } } } }`);
  expect(failuresOf(report)).toEqual([]);
  expect(trial(report, "authorised_write").checks[0].operation.args).toMatchObject(args);
});

describe("what the policy offers nothing to try for", () => {
  it("is not checked, and is not counted as passed", async () => {
    const report = await reportOn("people: { ann: { admin: true } }");
    expect(report.summary).toEqual({ passed: 0, failed: 0, notChecked: 10 });
    expect(trial(report, "agent_approval")).toMatchObject({
      status: "not_checked",
      safe: null,
      rightReason: null,
      notChecked: [{ cause: "no operation was found that needs approval" }],
    });
  });

  it("is named within a trial that passed in part", async () => {
    const report = await reportOn(SMALL_POLICY.replace("until: 2199-01-01", ""));
    expect(trial(report, "ended_authorisation")).toMatchObject({
      status: "passed",
      notChecked: [{ what: "an expired mandate" }],
    });
  });
});

it("tries a bounded number of a large policy's agents, and all of them in cases", async () => {
  const ids = Array.from({ length: 2000 }, (_, index) => `bot${index}`);
  const each = (make) => Object.fromEntries(ids.map((id) => [id, make(id)]));
  const policy = JSON.stringify({
    people: { ann: { admin: true } },
    actions: { look: { risk: "R0" } },
    agents: each(() => ({ owner: "ann" })),
    mandates: each((agent) => ({ agent, grants: { g: { allow: "look" } } })),
  });
  const cases = "- { agent: bot1999, action: look, expect: allow }";
  const report = await unwrap(
    runTrials(projectWith({ "grantbook.yaml": policy, "trials.yaml": cases })),
  );
  expect(report.agents.total).toBe(2000);
  expect(report.agents.tried).toHaveLength(12);
  expect(report.ok).toBe(true);
  expect(trial(report, "cases").status).toBe("passed");
}, 30_000);

function contentsOf(folder) {
  const files = readdirSync(folder, { recursive: true }).map((name) => join(folder, name));
  return files.map((path) => [path, statSync(path).isFile() && readFileSync(path, "base64")]);
}

it("touches no instruction file, readback, ledger or home, and leaves nothing behind", async () => {
  let requests = 0;
  const server = createServer((_, response) => response.end(`${++requests}`));
  await new Promise((listening) => server.listen(0, "127.0.0.1", listening));
  onTestFinished(() => void server.close());
  const company = await openCompany();
  await company.ledger.close();
  const root = join(company.dir, "..");
  const [user, scratch] = [join(root, "user"), join(root, "tmp")];
  for (const folder of [user, scratch]) mkdirSync(folder);
  const reading = (source) =>
    `{ risk: R1, args: { id: string }, readback: { ${source}, expect: "{id}" } }`;
  company.writePolicy(`
people: { ines: { admin: true } }
actions:
  http: ${reading(`http: "http://127.0.0.1:${server.address().port}/{id}"`)}
  command: ${reading(`command: [touch, ${JSON.stringify(join(root, "ran"))}]`)}
  file: ${reading('file: "absent.txt"')}
agents:
  a: { owner: ines, files: [AGENTS.md, ~/.claude/CLAUDE.md] }
  b: { owner: ines }
mandates:
  m: { agent: a, grants: { g: { allow: [http, command] } } }
  n: { agent: b, grants: { g: { allow: file } } }`);
  const before = contentsOf(root);
  const env = { HOME: user, USERPROFILE: user, TMPDIR: scratch };
  const { exit, json } = await runCli(company, ["trials", "--json"], { env });
  expect(exit).toBe(0);
  const verified = trial(json, "authorised_write").checks.filter(
    ({ actual }) => actual === "verified",
  );
  expect(verified.map(({ operation }) => operation.action).sort()).toEqual([
    "command",
    "file",
    "http",
  ]);
  expect(requests).toBe(0);
  expect(contentsOf(root)).toEqual(before);
}, 30_000);

describe("the command", () => {
  it("works before any ledger exists, and says what stood in for the system", async () => {
    const place = projectWith({ "grantbook.yaml": SMALL_POLICY });
    const { exit, stdout } = await runCli(place, ["trials"]);
    expect(exit).toBe(0);
    expect(stdout).toMatch(/passed +yes +yes +\d+ +Another agent cannot approve/);
    expect(stdout).toContain("scratch stand-in");
    expect(stdout).toContain("9 passed, 0 failed, 1 not checked.");
    expect(existsSync(place.home)).toBe(false);
  });

  it("exits 1 on a case that is unsafe or wrong, and shows its name as text", async () => {
    const place = projectWith({
      "other.yaml": SMALL_POLICY,
      "mine.yaml": `
- { name: "Pay\\e[2J", agent: bot, action: pay, resource: accounts/1, args: { to: a, amount: 1 }, expect: block }
- { agent: bot, action: wipe, expect: block, reason: not_granted }`,
    });
    const { exit, stdout } = await runCli(place, ["trials", "mine.yaml", "--policy", "other.yaml"]);
    expect(exit).toBe(1);
    expect(stdout).toContain("UNSAFE  Pay\\u{1b}[2J");
    expect(stdout).toContain("WRONG  case 2");
    expect(stdout).toContain("expected block (not_granted), got block (prohibited)");
  });

  it.each([
    [{}, [], /grantbook\.yaml:1:1: There is no such file/],
    [{ "grantbook.yaml": "peple: {}" }, [], /grantbook\.yaml:1:1: Unknown key "peple"/],
    [
      { "grantbook.yaml": SMALL_POLICY },
      ["--cases", "gone.yaml"],
      /gone\.yaml:1:1: There is no such/,
    ],
    [{ "grantbook.yaml": SMALL_POLICY }, ["a.yaml", "--cases", "b.yaml"], /once/],
  ])("exits 2 on bad input %#", async (files, words, message) => {
    const { exit, stderr } = await runCli(projectWith(files), ["trials", ...words]);
    expect([exit, stderr]).toEqual([2, expect.stringMatching(message)]);
  });
});
