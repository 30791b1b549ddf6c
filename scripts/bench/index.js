/** `npm run bench [check|authorize|http|large|sweep]...` prints a Markdown table, and exits 1 on a missed target. */
import { spawnSync } from "node:child_process";
import { cpus } from "node:os";
import { fileOf, missedTargets } from "./measure.js";

const SUITES = {
  check: async () => (await import("./check.js")).benchCheck(),
  authorize: async () => (await import("./authorize.js")).benchAuthorize(),
  http: async () => (await import("./http.js")).benchHttp(),
  large: async () => (await import("./large.js")).benchLarge(),
  sweep: async () => (await import("./sweep.js")).benchSweep(),
};

/** The sweep has no targets, and takes long, so it runs only by name. */
const WITH_TARGETS = ["check", "authorize", "http", "large"];

const names = process.argv.slice(2);
if (names[0] === "--suite") {
  await SUITES[names[1]]();
  process.exitCode = missedTargets() > 0 ? 1 : 0;
} else {
  const unknown = names.find((name) => !Object.hasOwn(SUITES, name));
  if (unknown)
    throw new Error(`No suite "${unknown}". There are ${Object.keys(SUITES).join(", ")}.`);
  console.log(`Node ${process.version}, ${cpus().length} × ${cpus()[0].model}\n`);
  if (names.join() !== "sweep")
    console.log("| Work | Grantbook | Beside | Result | Target |\n|---|---|---|---|---|");
  // A process each, so that one suite's heap and compiled code do not colour the next.
  for (const name of names.length > 0 ? names : WITH_TARGETS) {
    const { status } = spawnSync(process.execPath, [fileOf("index.js"), "--suite", name], {
      stdio: "inherit",
    });
    if (status !== 0) process.exitCode = 1;
  }
}
