import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { BUILT_CLI } from "../support/company.js";
import { send } from "../support/server.js";

test("npm start -- --serve gives a link to the built console, and cleans up after Ctrl-C", async () => {
  const demo = spawn(process.execPath, [
    "--import",
    "tsx",
    "scripts/demo.ts",
    "--serve",
    BUILT_CLI,
  ]);
  onTestFinished(() => void demo.kill());
  let told = "";
  demo.stdout.setEncoding("utf8").on("data", (text) => {
    told += text;
  });
  await expect.poll(() => told, { timeout: 100_000 }).toContain("Ctrl-C");
  const [, url] = /(http:\S+)\/#\/enrol\/gbi_[\da-f]{64}/.exec(told);
  const [, folder] = /cd (\S+)/.exec(told);
  const [, script] = /<script [^>]*src="\.([^"]+)"/.exec((await send(url, "GET", "/")).text);
  expect((await send(url, "GET", script)).text).toContain("Enrol this browser");
  expect(existsSync(folder)).toBe(true);
  demo.kill("SIGINT");
  expect(await once(demo, "close")).toEqual([0, null]);
  expect(existsSync(folder)).toBe(false);
});
