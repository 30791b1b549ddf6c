/** Every other command, route and library call, on a small, a usual and a tenfold ledger. */
import { spawnSync } from "node:child_process";
import { appendFileSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { connect, openLedger } from "../../dist/library.js";
import { started } from "./http.js";
import { CLI, figure, median } from "./measure.js";
import { agentsOf, applyAgents, historyOf, scratchFolder } from "./workload.js";

const SIZES = [
  [5, 1000],
  [50, 100_000],
  [500, 1_000_000],
].slice(0, Number(process.env.BENCH_SIZES ?? 3));

const PROSE = `
## Working here
Keep notes short, and say what you did not check.
- Never export contacts without approval.
- You may read the calendar, and list open tasks.
`.repeat(10);

const times = new Map();

/** The median of five, or a single run of what is slow or can be done only once. */
async function time(name, work, { once = false, before = () => {} } = {}) {
  const runs = [];
  do {
    const input = await before(runs.length);
    const start = performance.now();
    await work(input);
    runs.push(performance.now() - start);
  } while (!once && runs.length < 5 && runs[0] < 1000);
  times.set(name, [...(times.get(name) ?? []), median(runs)]);
}

function commandIn({ dir, home }, extra = {}) {
  const { NODE_EXTRA_CA_CERTS: _, ...env } = process.env;
  return (words, { mayFind = false, input } = {}) => {
    const { status, stderr } = spawnSync(process.execPath, [CLI, ...words], {
      cwd: dir,
      env: { ...env, GRANTBOOK_HOME: home, ...extra },
      stdio: ["pipe", "ignore", "pipe"],
      input,
    });
    if (status !== 0 && !(mayFind && status === 1 && stderr.length === 0))
      throw new Error(`${words.join(" ")} gave ${status}: ${stderr}`);
  };
}

function subjects(ledger, [agent]) {
  let count = 0;
  const [{ actions, folder }] = agent.grants;
  const operation = () => ({
    agent: agent.id,
    action: actions[0],
    resource: `${folder}/sweep-${count++}`,
    args: { amount: 1 },
  });
  const payment = () => ({ agent: "teller", action: "bank.pay", resource: `sweep/${count++}` });
  return {
    operation,
    running: async () => (await ledger.authorize(operation())).operationId,
    pending: async () => (await ledger.authorize(payment())).requestId,
    question: () => `Shall we hire number ${count++}?`,
  };
}

async function commands(history, ledger, agents, { operation, running, pending, question }) {
  const run = commandIn(history);
  const plain = (line, options) =>
    time(`\`${line}\``, () => run(line.split(" "), { mayFind: true }), options);
  const on = (name, before, wordsOf) => time(`\`${name}\``, (it) => run(wordsOf(it)), { before });
  const { action, resource } = operation();
  const policy = join(history.dir, "grantbook.yaml");
  const amend = (round) =>
    writeFileSync(
      policy,
      readFileSync(policy, "utf8").replace(/"max":\d+/, `"max":${7001 + round}`),
    );

  await time("`log`, the first on a machine", () => run(["log"]), { once: true });
  const lines = `grants|who-can ${action} ${resource}|identity agent-1|requests|escalations|key list|log|report|review|replay|replay --policy grantbook.yaml|verify|checkpoint|export|export --csv|sync|drift|trials|doctor|jobs|readback|erase`;
  for (const line of lines.split("|"))
    await time(`\`${line.replace(/ (\S+\/|agent-|grantbook\.).*| \w+\.\w+ .*/, "")}\``, () =>
      run(line.split(" "), { mayFind: true }),
    );
  await time("`claims`, on every agent's file", () =>
    run(["claims", ...agents.flatMap(({ files }) => files)]),
  );
  await on("authorize", operation, (it) => [
    "authorize",
    it.agent,
    it.action,
    it.resource,
    "--args",
    '{"amount":1}',
  ]);
  await on("finish", running, (id) => ["finish", id, "--status", "succeeded"]);
  await on("resolve", running, (id) => ["resolve", id, "--status", "failed", "--yes"]);
  await on("why", running, (id) => ["why", id]);
  await on("approve", pending, (id) => ["approve", id, "--yes"]);
  await on("escalate", question, (text) => ["escalate", text, "--agent", "agent-1"]);
  await on("plan", amend, () => ["plan"]);
  await on(
    "apply",
    (round) => amend(round + 5),
    () => ["apply", "--yes"],
  );
  await on(
    "revoke",
    (round) => `agent-2-work/g${round}`,
    (id) => ["revoke", id, "--yes"],
  );
  await plain("stop teller --yes", { once: true });
  await (await ledger.signAs("ines")).resume("teller", "a drill");
  await plain("token create --auditor --yes");
  await time("`backup`", () => run(["backup", join(scratchFolder(), "copy.db")]), { once: true });
}

async function calls(kind, ledger, agents, { operation, running }) {
  const call = (name, work, before) => time(`${kind}: \`${name}\``, work, { before });
  await call("view().identity", async () => (await ledger.view()).identity(agents[0].id));
  await call("check", (it) => ledger.check(it), operation);
  await call("run", (it) => ledger.run(it, { execute: () => 1 }), operation);
  await call("operation", (id) => ledger.operation(id), running);
  await call("why", (id) => ledger.why(id), running);
  await call("requests", () => ledger.requests());
}

async function served(history, ledger, agents, made) {
  const ines = await ledger.signAs("ines");
  const { token } = await ines.createToken({ agent: agents[0].id });
  const auditor = (await ines.createToken({ auditor: true })).token;
  let server;
  await time(
    "`serve`, until it listens",
    async () => {
      server = await started(history, [CLI, "serve", "--port", "0", "--json"]);
    },
    { once: true },
  );
  const { url } = server;
  const get = async (path) => {
    const answer = await fetch(`${url}/v1${path}`, {
      headers: { authorization: `Bearer ${auditor}` },
    });
    if (!answer.ok) throw new Error(`${path}: ${await answer.text()}`);
    await answer.arrayBuffer();
  };
  // Its first round of jobs reads the whole log, and must not be counted against a route.
  while ((await ledger.jobs()).some(({ state }) => state === "starting"))
    await new Promise((wake) => setTimeout(wake, 500));
  const paths =
    "me operations requests escalations grants authority log report drift inbox agents agents/agent-1 agents/agent-1/identity matrix trends directory tokens jobs health";
  for (const path of paths.split(" "))
    await time(`\`GET /${path.replace("agent-1", "{id}")}\``, () => get(`/${path}`));
  const remote = await connect({ url, token });
  await calls("`connect`", remote, agents, made);
  await remote.close();
  const coder = (await ines.createToken({ agent: "coder" })).token;
  const run = commandIn({ dir: history.dir, home: scratchFolder() }, { GRANTBOOK_TOKEN: coder });
  const input = JSON.stringify({
    hook_event_name: "PreToolUse",
    session_id: "s",
    cwd: history.dir,
    tool_name: "Read",
    tool_input: { file_path: "AGENTS.md" },
  });
  await time("`hook --server`", () =>
    run(["hook", "claude-code", "--agent", "coder", "--server", url], { input }),
  );
  await server.stop();
}

export async function benchSweep() {
  for (const [count, records] of SIZES) {
    const agents = agentsOf(count).map((agent) => ({ ...agent, files: [`agents/${agent.id}.md`] }));
    // The files come last, or each of the history's stops would rewrite them.
    const history = await historyOf(agentsOf(count), records);
    const ledger = await openLedger(history);
    await applyAgents({ ...history, ledger }, agents);
    for (const { files } of agents) appendFileSync(join(history.dir, files[0]), PROSE);
    const made = subjects(ledger, agents);
    await commands(history, ledger, agents, made);
    await calls("Library", ledger, agents, made);
    await served(history, ledger, agents, made);
    await ledger.close();
  }
  const heads = SIZES.map(([count, records]) => `${count} agents, ${figure(records)} records`);
  console.log(`\n| Milliseconds | ${heads.join(" | ")} |\n|---|${"---|".repeat(heads.length)}`);
  for (const [name, each] of times) console.log(`| ${name} | ${each.map(figure).join(" | ")} |`);
}
