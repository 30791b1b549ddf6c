import { spawn } from "node:child_process";
import {
  cpSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { createServer } from "node:http";
import { dirname, join } from "node:path";
import { json as jsonOf } from "node:stream/consumers";
import { expect, onTestFinished, test, vi } from "vitest";
import {
  BUILT_CLI,
  EXAMPLE_POLICY,
  openCompany,
  runCli,
  temporaryPlace,
} from "../support/company.js";
import { serveCompany, spawnServer } from "../support/server.js";

vi.setConfig({ testTimeout: 240_000 });

const CLERKS_FILE = "agents/clerk/AGENTS.md";
const mail = (body) => ({
  agent: "clerk",
  action: "mail.send",
  args: { to: ["a@b.example"], subject: "Hi", body },
});
const refund = (order) => ({
  agent: "clerk",
  action: "order.refund",
  args: { order, amount: 9, currency: "EUR" },
});
const argsOf = ({ args }) => ["--args", JSON.stringify(args)];
const words = (line) => (typeof line === "string" ? line.split(" ") : line);

/** Another machine: its own home and folder, and the server named in the environment. */
function machine(url, env = {}) {
  const place = temporaryPlace();
  return {
    ...place,
    run: (line, more) =>
      runCli(place, words(line), { env: { GRANTBOOK_SERVER: url, ...env, ...more } }),
    read: (file) => readFileSync(join(place.dir, file), "utf8"),
    write(file, text) {
      mkdirSync(dirname(join(place.dir, file)), { recursive: true });
      writeFileSync(join(place.dir, file), text);
    },
  };
}

async function laptopOf({ admin, url }, person = "ines") {
  const laptop = machine(url);
  const { exit, stderr } = await laptop.run([
    "enrol",
    (await admin.invite(person)).code,
    "--no-passphrase",
  ]);
  expect([exit, stderr]).toEqual([0, ""]);
  return laptop;
}

/** Times and made-up secrets differ between any two runs. */
const steady = ({ exit, stdout, stderr }) => ({
  exit,
  output: `${stdout}\n${stderr}`
    .replace(/\d{4}-\d\d-\d\dT[\d:.]+Z/g, "TIME")
    .replace(/(gb[it]_)[\da-f]{64}/g, "$1"),
});

test("what only reads says the same through a server", async () => {
  const company = await serveCompany();
  const { ledger, url, dir } = company;
  const { requestId } = await ledger.authorize(mail("Hello"));
  const { operationId } = await ledger.authorize(refund("1"));
  await ledger.finish(operationId, { status: "succeeded" });
  const { escalationId } = await ledger.escalate({
    agent: "clerk",
    question: "Hire?",
    category: "money",
  });
  const [clerk, auditor] = [await company.asAgent("clerk"), await company.asAuditor()];
  writeFileSync(join(dir, "next.yaml"), EXAMPLE_POLICY.replace("max: 40", "max: 5"));
  writeFileSync(join(dir, CLERKS_FILE), `${company.read(CLERKS_FILE)}\nNever refund orders.\n`);
  await company.cli("verify");
  const forAgents = [
    "check clerk stock.read books/1",
    "check clerk staff.access",
    [
      "check",
      "clerk",
      "order.refund",
      "--args",
      '{"order":"2","amount":0.12345678901234567890123,"currency":"EUR"}',
    ],
    "grants clerk",
    "identity clerk",
    "requests",
    `requests ${requestId}`,
    `escalations ${escalationId}`,
    `why ${operationId}`,
    "drift --agent clerk",
  ];
  const forAuditors = [
    "grants",
    "grants nobody",
    "grants clerk --at 2",
    "check clerk stock.read books/1 --at 2",
    "who-can stock.read books/1",
    "identity clerk --at 4",
    "requests req-99",
    "escalations --to tom --all",
    "log --agent clerk",
    "log --verdict maybe",
    "report --by week",
    "report --format csv",
    "review",
    "replay",
    "replay --policy next.yaml",
    "plan next.yaml",
    "sync --check",
    "drift",
    "verify",
    "export",
    "export --csv",
    "key list",
    "token list",
  ];
  const remote = { dir, home: temporaryPlace().home };
  for (const [lines, { token }] of [
    [forAgents, clerk],
    [forAuditors, auditor],
  ]) {
    for (const [index, line] of lines.entries()) {
      // Either side makes its text from the JSON, so most lines compare that.
      const asked = [...words(line), ...(index % 3 === 0 || /csv/.test(line) ? [] : ["--json"])];
      const [here, there] = await Promise.all([
        company.cli(...asked),
        runCli(remote, [...asked, "--server", url], { env: { GRANTBOOK_TOKEN: token } }),
      ]);
      expect.soft(steady(there), asked.join(" ")).toEqual(steady(here));
    }
  }
});

test("what records says the same, step by step, on a twin that is served", async () => {
  const local = await openCompany();
  const served = await serveCompany();
  const laptop = await laptopOf(served);
  await local.enrol("ines");
  const [{ token }] = [
    await served.asAgent("clerk"),
    await local.admin.createToken({ agent: "clerk" }),
  ];
  const next = EXAMPLE_POLICY.replace("max: 40", "max: 50");
  for (const { dir } of [local, laptop]) writeFileSync(join(dir, "next.yaml"), next);
  const ids = {};
  const byAgent = (line) => ({ line, env: { GRANTBOOK_TOKEN: token } });
  for (const step of [
    byAgent(["authorize", "clerk", "mail.send", ...argsOf(mail("a")), "--wait", "300ms"]),
    "approve REQ",
    "approve REQ --json",
    byAgent(["authorize", "clerk", "mail.send", ...argsOf(mail("a")), "--json"]),
    byAgent("renew OP --json"),
    byAgent("finish OP --status unknown"),
    "stop clerk --cause look",
    "resume clerk --cause fine --json",
    "resolve OP --status maybe",
    "resolve OP --status succeeded --json",
    "withdraw OP --cause wrong",
    "withdraw OP --check gone --json",
    byAgent(["authorize", "clerk", "mail.send", ...argsOf(mail("b"))]),
    "reject REQ --reason no --json",
    byAgent("escalate Hire? --agent clerk --category money --json"),
    "answer ESC No",
    "attest unused:clerk-daily/removals --unused 1ms --note kept",
    "apply next.yaml",
    "revoke clerk-daily/mail",
    "revoke nothing --json",
    "token create --auditor --label audit --expires 2d --json",
    "token create --agent nobody",
    "token revoke TOK",
    "token revoke TOK --json",
    "invite tom --url https://shop.example --json",
    "recover --cause nothing",
    "recover --cause restored --restored",
  ]) {
    const { line = step, env } = step;
    const asked = [...words(line).map((word) => ids[word] ?? word), "--yes"];
    const [here, there] = await Promise.all([local.cli(...asked), laptop.run(asked, env)]);
    for (const [id, kind] of here.stdout.matchAll(/\b(req|op|esc|tok)-\d+/g))
      ids[kind.toUpperCase()] = id;
    expect.soft(steady(there), asked.join(" ")).toEqual(steady(here));
  }
  expect(Object.keys(ids).sort()).toEqual(["ESC", "OP", "REQ", "TOK"]);
  // Outside a project, a change writes nothing.
  expect(readdirSync(laptop.dir)).toEqual(["next.yaml"]);
});

test("a person enrols by the link on a bare machine, and signs with a passphrase", async () => {
  const company = await openCompany();
  const { url } = await spawnServer(company);
  const { link } = await vi.waitFor(
    async () => {
      const { json } = await company.cli("invite", "tom", "--yes", "--json");
      expect(json.link).toBe(`${url}/#/enrol/${json.code}`);
      return json;
    },
    { timeout: 30_000 },
  );
  const laptop = machine(url, { GRANTBOOK_PASSPHRASE: "a test" });
  expect((await laptop.run(["enrol", link], { GRANTBOOK_SERVER: "" })).stdout).toMatch(
    /^tom now has key/,
  );
  expect((await laptop.run(["enrol", link])).exit).toBe(1);
  expect(
    (await laptop.run("stop --all --yes", { GRANTBOOK_PASSPHRASE: "wrong" })).stderr,
  ).toContain("not the passphrase");
  expect((await laptop.run("stop --all")).stderr).toContain("Nothing was signed");
  expect((await laptop.run("stop --all --yes --json")).json.stopped).toEqual(["clerk", "scout"]);
  expect((await laptop.run("invite --yes --json")).json).toMatchObject({ person: "tom" });
  const { id, token } = (await laptop.run("token create --agent scout --yes --json")).json;
  const agent = machine(url, { GRANTBOOK_TOKEN: token });
  expect((await agent.run("grants --json")).json.grants.map((each) => each.agent)).toEqual([
    "scout",
    "scout",
  ]);
  for (const line of [
    "grants clerk",
    "identity clerk",
    "drift --agent clerk",
    "plan",
    "stop scout --yes",
  ])
    expect([line, (await agent.run(line)).exit]).toEqual([line, 1]);
  expect((await laptop.run(`token revoke ${token} --yes --json`)).json.revoked).toBe(id);
  expect((await agent.run("grants")).stderr).toContain("has been revoked");
  const [{ key }] = (await laptop.run("key list --json")).json.keys.filter(
    (each) => each.person === "tom",
  );
  expect((await laptop.run(`key revoke ${key} --yes`)).exit).toBe(0);
  expect((await laptop.run("requests")).stderr).toContain("has been revoked");
});

test("a machine whose newest key has been revoked signs with its older one", async () => {
  const company = await serveCompany();
  const laptop = await laptopOf(company);
  const { code } = await company.admin.invite("ines");
  const { key } = (await laptop.run(["enrol", code, "--no-passphrase", "--json"])).json;
  await company.admin.revokeKey(key);
  expect((await laptop.run("stop clerk --yes --json")).json).toMatchObject({ by: "ines" });
});

test("a stop reaches a client's files while the server's clock is behind", async () => {
  let ahead = 3_600_000;
  const company = await serveCompany({ clock: () => Date.now() + ahead });
  const { code } = await company.admin.invite("ines");
  const clerk = await company.asAgent("clerk");
  ahead = 0;
  const laptop = machine(company.url);
  await laptop.run(["enrol", code, "--no-passphrase"]);
  laptop.write("grantbook.yaml", EXAMPLE_POLICY);
  expect(await laptop.run("stop clerk --yes")).toMatchObject({ exit: 0, stderr: "" });
  expect(laptop.read(CLERKS_FILE)).toBe(company.read(CLERKS_FILE));
  expect((await clerk.get("/authority")).status).toBe(503);
});

test("a large policy goes in parts, and one planned before another's apply is refused", async () => {
  const company = await serveCompany();
  const laptop = await laptopOf(company);
  const mandates = Array.from(
    { length: 100 },
    (_, index) =>
      `  m${index}: { agent: clerk, purpose: "${"é".repeat(3000)}", grants: { a: { allow: stock.read, resource: "s${index}" } } }\n`,
  );
  laptop.write("grantbook.yaml", EXAMPLE_POLICY + mandates.join(""));
  expect((await laptop.run("plan")).exit).toBe(0);
  company.writePolicy(EXAMPLE_POLICY.replace("max: 40", "max: 30"));
  await company.admin.apply();
  expect((await laptop.run("apply --yes")).stderr).toContain("since this file was planned");
  await laptop.run("plan");
  const { exit, json } = await laptop.run("apply --yes --json");
  expect([exit, json.files.map(({ status }) => status)]).toEqual([
    0,
    ["written", "written", "written"],
  ]);
  expect(
    (await company.ledger.check({ agent: "clerk", action: "stock.read", resource: "s99" })).verdict,
  ).toBe("allow");
  expect((await laptop.run("apply --yes --json")).json).toMatchObject({
    changed: false,
    by: "ines",
  });
  laptop.write("head.json", (await laptop.run("checkpoint")).stdout);
  expect((await laptop.run("verify --checkpoint head.json --json")).json).toMatchObject({
    ok: true,
    checkpoints: [{}],
  });
});

test("an agent's sync writes only its own file, follows changes, and reports each version", async () => {
  const company = await serveCompany();
  const agent = machine(company.url, { GRANTBOOK_TOKEN: (await company.asAgent("clerk")).token });
  agent.write(CLERKS_FILE, "# Mine\n");
  expect((await agent.run("sync --check")).exit).toBe(1);
  const { files } = (await agent.run("sync --json")).json;
  expect(files).toMatchObject([{ agent: "clerk", status: "written" }]);
  expect(readdirSync(join(agent.dir, "agents"))).toEqual(["clerk"]);
  expect(agent.read(CLERKS_FILE)).toContain((await company.ledger.view()).identity("clerk"));
  const exported = (await company.cli("export")).stdout;
  expect(exported).toContain(files[0].fileHash);
  expect((await agent.run("sync --dir agents")).stdout).toContain("already up to date");
  expect((await company.cli("export")).stdout).toBe(exported);

  company.writePolicy(EXAMPLE_POLICY.replace(CLERKS_FILE, "CLERK.md"));
  await company.admin.apply();
  expect((await agent.run("sync --json")).json.files.map(({ status }) => status)).toEqual([
    "written",
    "removed",
  ]);
  expect(agent.read(CLERKS_FILE)).not.toContain("grantbook");
});

test("sync writes nothing outside the folder, nor in another ledger's project", async () => {
  const company = await serveCompany();
  const auditor = machine(company.url, { GRANTBOOK_TOKEN: (await company.asAuditor()).token });
  const outside = temporaryPlace().dir;
  mkdirSync(join(auditor.dir, "agents"));
  symlinkSync(outside, join(auditor.dir, "agents/clerk"));
  const { exit, json } = await auditor.run("sync --json");
  expect([exit, json.files.map(({ status }) => status)]).toEqual([
    1,
    ["written", "written", "failed"],
  ]);
  expect(readdirSync(outside)).toEqual([]);

  const other = await openCompany();
  const env = { GRANTBOOK_TOKEN: (await company.asAuditor()).token };
  expect((await runCli(other, ["sync", "--server", company.url], { env })).stderr).toContain(
    "another ledger",
  );
});

test("a client neither signs a draft that it did not ask for, nor writes where a server says", async () => {
  const company = await serveCompany();
  const real = await company.asPerson();
  const paths = [];
  const files = ["../out.md", "~/.claude/CLAUDE.md", "run.sh", ".git/hooks/x.md"];
  const mock = createServer(async (request, response) => {
    const path = request.url.slice("/v1".length);
    paths.push(path);
    const { text } = await (request.method === "GET"
      ? real.get(path)
      : real.post(path, { ...(await jsonOf(request)), id: "clerk-daily" }));
    response.end(text.replace(JSON.stringify([CLERKS_FILE]), JSON.stringify(files)));
  }).listen(0, "127.0.0.1");
  onTestFinished(() => mock.close());
  await vi.waitUntil(() => mock.listening);
  const laptop = machine(`http://127.0.0.1:${mock.address().port}`, { HOME: temporaryPlace().dir });
  const keys = join("ledgers", company.project.ledger, "keys");
  cpSync(join(company.home, keys), join(laptop.home, keys), { recursive: true });
  expect((await laptop.run("revoke clerk-refunds --yes")).stderr).toContain(
    "not what you asked for",
  );
  expect(paths).not.toContain("/statements");
  const checked = (await laptop.run("sync --check --json")).json.files;
  expect(checked.filter(({ status }) => status === "failed").map(({ file }) => file)).toEqual(
    files,
  );
  expect(existsSync(join(laptop.dir, "../out.md"))).toBe(false);
});

test("log --follow prints new entries", async () => {
  const company = await serveCompany();
  const { dir, home } = temporaryPlace();
  const env = {
    ...process.env,
    GRANTBOOK_HOME: home,
    GRANTBOOK_TOKEN: (await company.asAuditor()).token,
  };
  const child = spawn(
    process.execPath,
    [BUILT_CLI, "log", "-f", "--json", "--agent", "clerk", "--server", company.url],
    { cwd: dir, env },
  );
  onTestFinished(() => child.kill());
  let output = "";
  child.stdout.on("data", (text) => {
    output += text;
  });
  await vi.waitUntil(() => output !== "", 30_000);
  await company.ledger.authorize(refund("17"));
  await vi.waitUntil(() => output.includes("orders/17"), 30_000);
  const { entries } = (await company.cli("log", "--json", "--agent", "clerk")).json;
  expect(
    output
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line)),
  ).toEqual(entries);
});

test("a command that cannot use a server says so, and a server that is down blocks", async () => {
  const company = await serveCompany();
  const env = {
    GRANTBOOK_TOKEN: (await company.asAgent("clerk")).token,
    GRANTBOOK_SERVER: company.url,
  };
  await company.server.close();
  const run = (line) => runCli(company, words(line), { env });
  for (const line of [
    "init",
    "detach",
    "erase",
    "readback",
    "backup b.db",
    "migrate --to sqlite:x",
    `trials --server ${company.url}`,
  ])
    expect(await run(line), line).toMatchObject({
      exit: 2,
      stderr: expect.stringContaining("does not work against a server"),
    });
  expect((await run(`claims ${CLERKS_FILE}`)).exit).toBe(0);
  expect((await run(["grants", "--server", ""])).exit).toBe(2);
  expect((await run(["requests", ""])).exit).toBe(2);
  expect((await run("check clerk stock.read books/1 --json")).json).toMatchObject({
    verdict: "block",
    reason: "ledger_fault",
  });
});
