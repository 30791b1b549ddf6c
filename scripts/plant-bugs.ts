/**
 * Plants bugs one at a time in a scratch copy, and fails unless a test catches each.
 * `npx tsx scripts/plant-bugs.ts [WORDS…]` takes those whose description has any of the words.
 */
import { execFileSync, spawnSync } from "node:child_process";
import {
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import type { JsonTestResults } from "vitest/reporters";
import { PLANTS, type Plant } from "./plants.js";

const testFile = ({ test }: Plant) => `test/${test}.test.ts`;

function copyProject(scratch: string): void {
  const listing = execFileSync("git", ["ls-files", "-coz", "--exclude-standard"]).toString();
  for (const file of listing.split("\0")) {
    if (file !== "node_modules" && existsSync(file)) cpSync(file, join(scratch, file));
  }
  // Package by package, since the tests write their build into node_modules.
  mkdirSync(join(scratch, "node_modules"));
  for (const name of readdirSync("node_modules").filter((each) => !each.startsWith(".")))
    symlinkSync(resolve("node_modules", name), join(scratch, "node_modules", name));
}

function planted(source: string, { bug, file, change: [sound, broken] }: Plant): string {
  const parts = source.split(sound);
  if (parts.length === 2) return parts.join(broken);
  throw new Error(`"${bug}" no longer applies: src/${file} has ${parts.length - 1} of: ${sound}`);
}

/** A test that failed, if any did. A build that breaks catches nothing, so that throws. */
function failureIn(scratch: string, files: readonly string[]): string | undefined {
  const report = join(scratch, "report.json");
  rmSync(report, { force: true });
  const options = [
    "--bail=1",
    "--no-file-parallelism",
    "--reporter=json",
    `--outputFile=${report}`,
  ];
  const vitest = ["node_modules/vitest/vitest.mjs", "run", ...options, ...files];
  const { status, stderr } = spawnSync(process.execPath, vitest, { cwd: scratch });
  const results: JsonTestResults | undefined = existsSync(report)
    ? JSON.parse(readFileSync(report, "utf8"))
    : undefined;
  const tests = results?.testResults.flatMap((each) => each.assertionResults) ?? [];
  const failed = tests.find((each) => each.status === "failed");
  if (failed) return failed.fullName;
  if (status === 0 && tests.some((each) => each.status === "passed")) return undefined;
  throw new Error(`The tests did not run: ${files.join(" ")}\n${stderr}`);
}

function survivorsOf(scratch: string, plants: readonly Plant[]): Plant[] {
  const pathOf = ({ file }: Plant) => join(scratch, "src", file);
  for (const plant of plants) planted(readFileSync(pathOf(plant), "utf8"), plant);
  const files = [...new Set(plants.map(testFile))];
  const failure = failureIn(scratch, files);
  if (failure !== undefined) throw new Error(`This fails with no bug planted: ${failure}`);
  console.log(`With no bug planted, all ${files.length} test files pass.`);

  return plants.filter((plant) => {
    const sound = readFileSync(pathOf(plant), "utf8");
    writeFileSync(pathOf(plant), planted(sound, plant));
    const catcher = failureIn(scratch, [testFile(plant)]);
    writeFileSync(pathOf(plant), sound);
    console.log(`${catcher ? "caught  " : "SURVIVED"}  ${plant.bug}`);
    console.log(`          ${testFile(plant)}${catcher ? `: ${catcher}` : ""}`);
    return catcher === undefined;
  });
}

const words = process.argv.slice(2);
const chosen = PLANTS.filter(
  ({ bug }) => words.length === 0 || words.some((word) => bug.includes(word)),
);
if (chosen.length === 0) throw new Error(`No bug is described by: ${words.join(", ")}`);
const scratch = mkdtempSync(join(tmpdir(), "grantbook-plants-"));
try {
  copyProject(scratch);
  const survivors = survivorsOf(scratch, chosen);
  console.log(`${chosen.length - survivors.length} of ${chosen.length} bugs were caught.`);
  process.exitCode = survivors.length === 0 ? 0 : 1;
} finally {
  rmSync(scratch, { recursive: true });
}
