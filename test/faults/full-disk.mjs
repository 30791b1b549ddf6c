/** Runs in a mount namespace of its own, where the project and the home are two small disks. */
import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { mkdirSync, readdirSync, rmSync, statfsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { audit, foundShop, instructionsIn, none } from "./shop.mjs";
import { adminStep, agentStep, openLedger, payment } from "./work.mjs";

const { place, rooms } = JSON.parse(process.argv[2]);
const DISK_SIZE = 8 * 1024 * 1024;
const IS_FULL = /disk is full/;

function mountEmptyDisk(folder) {
  mkdirSync(folder, { recursive: true });
  execFileSync("mount", ["-t", "tmpfs", "-o", `size=${DISK_SIZE},mode=700`, "tmpfs", folder]);
}

async function whileFull(disk, room, work) {
  const { blocks, bavail, bsize } = statfsSync(disk);
  assert.equal(blocks * bsize, DISK_SIZE, "Only a disk that was mounted here may be filled.");
  writeFileSync(join(disk, "filler"), Buffer.alloc(bavail * bsize - room));
  await work();
  rmSync(join(disk, "filler"));
}

const cli = (words, input) =>
  spawnSync(process.execPath, [join(process.env.GRANTBOOK_TEST_BUILD, "cli.cjs"), ...words], {
    cwd: place.dir,
    env: { ...process.env, GRANTBOOK_HOME: place.home },
    encoding: "utf8",
    input,
  });

class Shift {
  told = [];
  step = 0;
  tell = (fact) => this.told.push(fact);

  async work(ledger) {
    await agentStep(ledger, ++this.step, this.tell);
    await adminStep(ledger, place.dir, this.step, this.tell);
  }

  /** The last room goes to whichever write comes first. After that the gate must say why it blocks. */
  async workUntilBlocked(ledger) {
    await assert.rejects(async () => {
      for (;;) await this.work(ledger);
    }, IS_FULL);
    await this.payUntilBlocked((operation) => ledger.authorize(operation));
  }

  async pay(authorize) {
    const operation = payment(++this.step, 0);
    const decision = await authorize(operation);
    if (decision.verdict === "allow") this.tell(`allowed ${decision.operationId} ${operation.key}`);
    return decision;
  }

  async payUntilBlocked(authorize) {
    let decision = await this.pay(authorize);
    while (decision.verdict === "allow") decision = await this.pay(authorize);
    assert.deepEqual([decision.verdict, decision.reason], ["block", "ledger_fault"]);
    assert.match(decision.message, IS_FULL);
  }
}

function authorizeByCommand({ agent, action, run, key, args }) {
  const options = ["--run", run, "--key", key, "--args", JSON.stringify(args), "--json"];
  const { status, stdout } = cli(["authorize", agent, action, ...options]);
  const decision = JSON.parse(stdout);
  assert.equal(status, decision.verdict === "allow" ? 0 : 3);
  return decision;
}

function checkHookBlocks() {
  const call = { tool_name: "Bash", tool_input: { command: "ls" }, cwd: place.dir };
  const input = JSON.stringify({ hook_event_name: "PreToolUse", session_id: "s", ...call });
  const { status, stderr } = cli(["hook", "claude-code", "--agent", "bot"], input);
  assert.equal(status, 2);
  assert.match(stderr, IS_FULL);
}

/** A process that stays, one that ends while the disk is full, and commands that start then. */
async function fillLedgerDisk(shift, room) {
  const ledger = await openLedger(place);
  await whileFull(place.home, room, () => shift.workUntilBlocked(ledger));
  await shift.work(ledger);
  await whileFull(place.home, room, async () => {
    await shift.workUntilBlocked(ledger);
    await ledger.close();
    await shift.payUntilBlocked(authorizeByCommand);
  });
  await audit(place, shift.told);

  await whileFull(place.home, room, () => shift.payUntilBlocked(authorizeByCommand));
  await whileFull(place.home, 0, checkHookBlocks);
  const drafts = readdirSync(join(place.home, "code")).filter((n) => !n.endsWith(process.version));
  none("drafts left in the home", drafts);
  assert.equal((await shift.pay(authorizeByCommand)).verdict, "allow");
}

/** The change stands, the file stays as it was, and the next sync brings it level. */
async function fillProjectDisk(shift, editions, room) {
  assert.equal(cli(["apply", "0.yaml", "--yes"]).status, 0);
  const names = readdirSync(place.dir);
  await whileFull(place.dir, room % editions[1].length, () => {
    const { status, stdout } = cli(["apply", "1.yaml", "--yes", "--json"]);
    const { position, files } = JSON.parse(stdout);
    shift.tell(`applied in ${position}`);
    assert.deepEqual([status, files[0].status], [1, "failed"]);
    assert.match(files[0].message, IS_FULL);
  });
  assert.ok(instructionsIn(place) === editions[0], "The instruction file was left as it was.");
  assert.deepEqual(readdirSync(place.dir), names);
  assert.equal(cli(["sync"]).status, 0);
  assert.ok(instructionsIn(place) === editions[1], "The instruction file was brought level.");
}

for (const room of rooms) {
  for (const disk of [place.dir, place.home]) mountEmptyDisk(disk);
  const editions = await foundShop(place);
  const shift = new Shift();
  await fillLedgerDisk(shift, room);
  await fillProjectDisk(shift, editions, room);
  await audit(place, shift.told);
  console.log(JSON.stringify({ room, acknowledged: shift.told.length }));
  execFileSync("umount", [place.dir, place.home]);
}
