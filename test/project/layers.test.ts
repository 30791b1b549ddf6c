import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { importFaults } from "../../scripts/check-imports.js";
import { VERSION } from "../../src/domain/version.js";
import { temporaryPlace } from "../support/company.js";

test("the import check finds what points up, and what is impure in a pure layer", () => {
  const { dir } = temporaryPlace();
  const files = {
    "api/fine.ts": 'import "../domain/up.js";\nimport "node:fs";\nDate.now();',
    "domain/up.ts": 'import type { A } from "../ledger/lazy.js";',
    "ledger/lazy.ts": 'await import("../api/fine.js");',
    "projections/clock.ts": 'import { x } from "node:fs";\nDate.now();',
    "stray/file.ts": "",
  };
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(dir, name)), { recursive: true });
    writeFileSync(join(dir, name), text);
  }
  expect(
    importFaults(dir)
      .map((fault) => fault.replace(`${dir}/`, ""))
      .sort(),
  ).toEqual([
    "domain/up.ts imports ../ledger/lazy.js",
    "ledger/lazy.ts imports ../api/fine.js",
    "projections/clock.ts imports node:fs",
    "projections/clock.ts uses Date.now",
    "stray/file.ts is in no layer",
  ]);
});

test("the command reports the package's version", () => {
  expect(VERSION).toBe(JSON.parse(readFileSync("package.json", "utf8")).version);
});
