/** FAULT_DISKS=100 fills that many disks, each with one page more left free than the last. */
import { execFile, spawnSync } from "node:child_process";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { temporaryPlace } from "../support/company.js";

const PAGE = 4096;
const DISKS = process.env.FAULT_DISKS;
const FREE_PAGES = DISKS ? [...Array(Number(DISKS)).keys()] : [0, 10];
const OWN_MOUNTS = ["--map-root-user", "--mount"];

// It takes Linux, and a user who may make namespaces.
test.skipIf(spawnSync("unshare", [...OWN_MOUNTS, "true"]).status !== 0)(
  "on a full disk the gate blocks and says why, loses nothing, and carries on once there is room",
  { timeout: 60_000 + FREE_PAGES.length * 60_000 },
  async ({ signal }) => {
    const rooms = FREE_PAGES.map((pages) => pages * PAGE);
    const options = JSON.stringify({ place: temporaryPlace(), rooms });
    const script = [process.execPath, "test/faults/full-disk.mjs", options];

    const { stdout } = await promisify(execFile)("unshare", [...OWN_MOUNTS, ...script], { signal });

    const passed = stdout
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line));
    expect(passed.map(({ room }) => room)).toEqual(rooms);
    if (DISKS)
      console.log({ acknowledged: passed.reduce((sum, each) => sum + each.acknowledged, 0) });
  },
);
