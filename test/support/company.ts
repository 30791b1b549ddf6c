/** A project with a ledger, in temporary folders that go when the test ends. */
import { spawn } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { onTestFinished } from "vitest";
import { initLedger, openLedger } from "../../src/api/library.js";

export const EXAMPLE_POLICY = readFileSync("examples/company/grantbook.yaml", "utf8");

/** For tests that start real processes. */
export const BUILT_CLI = join(process.env.GRANTBOOK_TEST_BUILD, "cli.cjs");
export const BUILT_LIBRARY = pathToFileURL(
  join(process.env.GRANTBOOK_TEST_BUILD, "library.js"),
).href;

export function temporaryPlace() {
  const root = realpathSync(mkdtempSync(join(tmpdir(), "grantbook-")));
  onTestFinished(() => rmSync(root, { recursive: true, force: true }));
  const place = { dir: join(root, "project"), home: join(root, "home") };
  mkdirSync(place.dir);
  return place;
}

/** A clock that moves only when told to. */
export function manualClock(start = Date.parse("2030-01-07T10:00:00Z")) {
  let now = start;
  return Object.assign(() => now, {
    advance: (milliseconds) => {
      now += milliseconds;
    },
  });
}

/** Runs the real command. With `--json` among the words, `json` is its parsed output. */
export function runCli({ dir, home }, words, { env = {}, input = "" } = {}) {
  const child = spawn(process.execPath, [BUILT_CLI, ...words], {
    cwd: dir,
    env: { ...process.env, GRANTBOOK_HOME: home, ...env },
  });
  const output = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"]) {
    child[name].setEncoding("utf8").on("data", (text) => {
      output[name] += text;
    });
  }
  child.stdin.on("error", () => {}).end(input);
  return new Promise((resolve) => child.on("close", resolve)).then((exit) => ({
    exit,
    ...output,
    json: words.includes("--json") ? JSON.parse(output.stdout) : undefined,
  }));
}

/** The policy is applied by its admin `owner`, whose key has no passphrase. */
export async function openCompany({ policy = EXAMPLE_POLICY, owner = "ines", clock, store } = {}) {
  const place = temporaryPlace();
  const writePolicy = (text) => writeFileSync(join(place.dir, "grantbook.yaml"), text);
  const closedLater = (ledger) => {
    onTestFinished(() => ledger.close());
    return ledger;
  };
  writePolicy(policy);
  const ledger = closedLater(
    await initLedger({ ...place, owner, passphrase: false, clock, store }),
  );
  const admin = await ledger.signAs(owner);
  await admin.apply();
  return {
    ...place,
    ledger,
    admin,
    writePolicy,
    /** A second handle on the same ledger, as another process would have. */
    reopen: async () => closedLater(await openLedger({ ...place, clock })),
    async enrol(person) {
      await ledger.enrol((await admin.invite(person)).code, { passphrase: false });
      return ledger.signAs(person);
    },
    read: (file) => readFileSync(join(place.dir, file), "utf8"),
    cli: (...words) => runCli(place, words),
  };
}
