import { spawnSync } from "node:child_process";
import { fileURLToPath } from "node:url";

export const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

/** Medians in milliseconds. The contestants take turns, so that a noisy moment hits them all. */
export async function race(rounds, contestants) {
  const times = Object.fromEntries(Object.keys(contestants).map((name) => [name, []]));
  // Round 0 only warms up.
  for (let round = 0; round <= rounds; round++) {
    for (const [name, work] of Object.entries(contestants)) {
      const start = performance.now();
      await work(round);
      if (round > 0) times[name].push(performance.now() - start);
    }
  }
  return Object.fromEntries(Object.entries(times).map(([name, each]) => [name, median(each)]));
}

export const figure = (value) => Number(value.toPrecision(3)).toLocaleString("en");

let misses = 0;
export const missedTargets = () => misses;

/** `target` is `{ atLeast }` or `{ atMost }`. */
export function row(work, ours, peer, value, { atLeast, atMost, unit = "×" }) {
  const isMet = atLeast === undefined ? value <= atMost : value >= atLeast;
  if (!isMet) misses++;
  const target = `${atLeast === undefined ? `≤ ${atMost}` : `≥ ${atLeast}`}${unit}`;
  console.log(
    `| ${work} | ${ours} | ${peer} | ${figure(value)}${unit} | ${target}${isMet ? "" : " MISSED"} |`,
  );
}

export const fileOf = (name) => fileURLToPath(new URL(name, import.meta.url));
export const CLI = fileOf("../../dist/cli.cjs");

/** Runs Node in a project. Extra CA certificates would add their parsing to every start. */
export function node({ dir, home }, words, { stdout = "pipe", input = "" } = {}) {
  const { NODE_EXTRA_CA_CERTS: _, ...env } = process.env;
  const done = spawnSync(process.execPath, words, {
    cwd: dir,
    env: { ...env, GRANTBOOK_HOME: home },
    stdio: ["pipe", stdout, "pipe"],
    input,
    encoding: "utf8",
  });
  if (done.status !== 0)
    throw new Error(`${words.join(" ")} gave ${done.status}: ${done.stderr}${done.stdout}`);
  return done;
}

/** As `race`, for whole processes. A small process starts them, since a large one is slow to fork. */
export const raceProcesses = ({ dir, home }, rounds, commands) =>
  JSON.parse(
    node({ dir, home }, [fileOf("processes.js")], {
      input: JSON.stringify({ place: { dir, home }, rounds, commands }),
    }).stdout,
  );

/** Seconds and peak memory in MB of a whole process. */
export function profile(place, words, stdout) {
  const start = performance.now();
  const { stderr } = node(place, ["--require", fileOf("peak-memory.cjs"), ...words], { stdout });
  return {
    seconds: (performance.now() - start) / 1000,
    megabytes: Number(/peak (\d+)/.exec(stderr)[1]) / 1024,
  };
}
