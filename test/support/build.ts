/** Builds the package once for the tests that start real processes. */
import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";

export default function setup() {
  // Inside node_modules, so that the build finds its dependencies.
  mkdirSync("node_modules/.cache", { recursive: true });
  const folder = resolve(mkdtempSync("node_modules/.cache/grantbook-"));
  execFileSync(process.execPath, ["--import", "tsx", "scripts/build.ts", folder], {
    stdio: "inherit",
  });
  writeFileSync(join(folder, "package.json"), '{ "type": "module" }');
  process.env.GRANTBOOK_TEST_BUILD = folder;
  // No test may reach the real home, even by a mistake.
  process.env.GRANTBOOK_HOME = join(folder, "home");
  delete process.env.GRANTBOOK_PASSPHRASE;
  return () => rmSync(folder, { recursive: true });
}
