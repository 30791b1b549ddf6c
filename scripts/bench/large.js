/** Rebuilding, starting up and auditing, on a ledger of a million records. */
import { closeSync, openSync, readdirSync, rmSync } from "node:fs";
import { devNull } from "node:os";
import { join } from "node:path";
import { openLedger } from "../../dist/library.js";
import { eventOf, openEmmett } from "./emmett.js";
import { CLI, figure, median, node, profile, race, raceProcesses, row } from "./measure.js";
import { addHistory, agentsOf, applyAgents, historyOf, requestsOf } from "./workload.js";

const RECORDS = Number(process.env.BENCH_RECORDS ?? 1_000_000);
const AGENTS = agentsOf(50);
const SIZE = `${figure(RECORDS)} records`;

const BARE = { words: ["-e", "0"] };

function dropCache({ home }) {
  const [ledger] = readdirSync(join(home, "ledgers"));
  rmSync(join(home, "ledgers", ledger, "cache"), { recursive: true });
}

/** On fewer events than ours: it holds them all in memory, and is no faster per event on more. */
async function emmettPerEvent() {
  const count = 200_000;
  const emmett = openEmmett();
  const events = requestsOf(AGENTS, count).map(eventOf);
  for (let start = 0; start < count; start += 1000)
    await emmett.append(events.slice(start, start + 1000));
  const { aggregate } = await race(3, {
    async aggregate() {
      const { state } = await emmett.store.aggregateStream("ledger", {
        initialState: () => 0,
        evolve: (seen) => seen + 1,
      });
      if (state !== count) throw new Error("Emmett lost events.");
    },
  });
  emmett.close();
  return aggregate / 1000 / count;
}

async function rebuild(history) {
  const grants = [CLI, "grants", "agent-7", "--json"];
  const before = node(history, grants).stdout;
  const runs = [1, 2, 3].map(() => {
    dropCache(history);
    return profile(history, grants);
  });
  if (node(history, grants).stdout !== before) throw new Error("The rebuilt state differs.");
  const ours = median(runs.map(({ seconds }) => seconds)) / history.length;
  const theirs = await emmettPerEvent();
  const work = `Rebuild from ${SIZE}, 1% signed, all checked`;
  row(
    work,
    `${figure(1 / ours)}/s`,
    `Emmett \`aggregateStream\`, ${figure(1 / theirs)}/s`,
    theirs / ours,
    { atLeast: 2 },
  );
  row("Its peak memory", "", "", Math.max(...runs.map(({ megabytes }) => megabytes)), {
    atMost: 300,
    unit: " MB",
  });
}

function startUp(history, agents) {
  const [{ id, grants }] = agents;
  const operation = [id, grants[0].actions[0], `${grants[0].folder}/x`, "--args", '{"amount":1}'];
  const times = raceProcesses(history, 21, {
    bare: BARE,
    check: { words: [CLI, "check", ...operation] },
    "grants AGENT": { words: [CLI, "grants", id] },
  });
  for (const command of ["check", "grants AGENT"]) {
    const work = `\`${command}\`, whole process, ${SIZE}, ${agents.length} agents`;
    row(
      work,
      `${figure(times[command])} ms`,
      `\`node -e 0\`, ${figure(times.bare)} ms`,
      times[command] / times.bare,
      { atMost: 4 },
    );
  }
}

const TOOL_CALLS = {
  "a file read": { tool_name: "Read", tool_input: { file_path: "AGENTS.md" } },
  "a shell command": {
    tool_name: "Bash",
    tool_input: { command: "git status && npm test 2>&1 | tail -5" },
  },
};

function hook(history) {
  const event = {
    hook_event_name: "PreToolUse",
    session_id: "s",
    cwd: history.dir,
    permission_mode: "default",
  };
  const ask = (name) => ({
    words: [CLI, "hook", "claude-code", "--agent", "coder"],
    input: JSON.stringify({ ...event, ...TOOL_CALLS[name], tool_use_id: `${name} ROUND` }),
  });
  const names = Object.keys(TOOL_CALLS);
  const times = raceProcesses(history, 31, {
    bare: BARE,
    ...Object.fromEntries(names.map((name) => [name, ask(name)])),
  });
  for (const name of names) {
    row(
      `\`hook\` for ${name}, whole process, ${SIZE}, 50 agents`,
      `${figure(times[name])} ms`,
      `\`node -e 0\`, ${figure(times.bare)} ms`,
      times[name] / times.bare,
      { atMost: 3 },
    );
  }
}

function audit(large, small) {
  const questions = (history) => {
    const middle = String(history.length >> 1);
    const page = JSON.parse(
      node(history, [CLI, "log", "--agent", "teller", "--verdict", "allow", "--json"]).stdout,
    );
    return {
      why: ["why", `op-${page.entries[0].position}`],
      "log --agent --verdict": ["log", "--agent", "agent-7", "--verdict", "block"],
      "grants --at": ["grants", "agent-7", "--at", middle],
    };
  };
  const [ofLarge, ofSmall] = [questions(large), questions(small)];
  for (const name of Object.keys(ofLarge)) {
    const times = raceProcesses(large, 9, {
      large: { words: [CLI, ...ofLarge[name]] },
      small: { words: [CLI, ...ofSmall[name]], where: small },
    });
    row(
      `\`${name}\`, warm cache, ${SIZE}`,
      `${figure(times.large)} ms`,
      `on 10,000, ${figure(times.small)} ms`,
      times.large / times.small,
      { atMost: 2 },
    );
  }
  const nowhere = openSync(devNull, "w");
  for (const command of ["verify", "export"]) {
    const [whole, brief] = [large, small].map((history) =>
      profile(history, [CLI, command], nowhere),
    );
    row(
      `\`${command}\`, peak memory, ${SIZE}`,
      `${figure(whole.seconds)} s`,
      `on 10,000, ${figure(brief.megabytes)} MB`,
      whole.megabytes,
      { atMost: 300, unit: " MB" },
    );
  }
  closeSync(nowhere);
}

export async function benchLarge() {
  const history = await historyOf(AGENTS, RECORDS);
  await rebuild(history);
  startUp(history, AGENTS);
  hook(history);
  audit(history, await historyOf(AGENTS, 10_000));

  const many = agentsOf(500);
  const ledger = await openLedger(history);
  await applyAgents({ ...history, ledger }, many);
  await addHistory(ledger, many, 50_000);
  await ledger.close();
  startUp(history, many);
}
