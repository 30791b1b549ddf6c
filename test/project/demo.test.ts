import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { BUILT_CLI } from "../support/company.js";

test("npm start tells the whole story", () => {
  const told = execFileSync(process.execPath, ["--import", "tsx", "scripts/demo.ts", BUILT_CLI], {
    encoding: "utf8",
  });
  expect(told).toContain("allow (approved)");
  expect(told).toContain("succeeded, verified");
  expect(told).toContain('found "TODO"');
  expect(told).toContain("block (revoked)");
});
