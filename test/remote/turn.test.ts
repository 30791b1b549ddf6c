import { spawnSync } from "node:child_process";
import { readdirSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { alone } from "../../src/api/remote/turn.js";
import { temporaryPlace } from "../support/company.js";

test("one works at a time, and a claim that is dead or old holds up nobody", async () => {
  const { dir } = temporaryPlace();
  writeFileSync(join(dir, `${spawnSync("true").pid}-dead`), "");
  writeFileSync(join(dir, `${process.pid}-old`), "");
  utimesSync(join(dir, `${process.pid}-old`), 0, 0);
  let count = 0;
  const addOne = async () => {
    count = (await sleep(5, count)) + 1;
  };
  await Promise.all(Array.from({ length: 8 }, () => alone(dir, addOne)));
  expect(count).toBe(8);
  await expect(alone(dir, () => Promise.reject(new Error("no")))).rejects.toThrow("no");
  expect(readdirSync(dir)).toEqual([]);
});
