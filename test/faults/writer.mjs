/**
 * Works until it is killed. The file `doing` names the write that it is inside at any moment, and
 * it prints a line as it begins a write of the kind that the test aims at.
 */
import fs from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import Database from "better-sqlite3";
import { adminStep, agentStep, openLedger } from "./work.mjs";

const { place, isAdmin, aim, passes, firstStep, ...paths } = JSON.parse(process.argv[2]);
const told = fs.openSync(paths.told, "a");
const doing = fs.openSync(paths.doing, "w");
const tell = (fact) => fs.writeSync(told, `${fact}\n`);

let begun = 0;
const leave = () => fs.writeSync(doing, "".padEnd(32), 0);
function enter(write) {
  fs.writeSync(doing, write.padEnd(32), 0);
  if (write === aim && begun++ === passes) fs.writeSync(1, "now\n");
}

/** SQLite touches the disk only when it commits, so only that counts as a write. */
function watchCommits() {
  const statements = Object.getPrototypeOf(new Database(":memory:").prepare("SELECT 1"));
  const { run } = statements;
  let pending;
  statements.run = function (...values) {
    if (this.source.includes("INTO states")) pending = "snapshot";
    if (this.source.includes("INTO records"))
      pending = String(values).includes('"type":"signed"') ? "signed act" : "records";
    if (this.source !== "COMMIT" || pending === undefined) return run.apply(this, values);
    enter(pending);
    pending = undefined;
    try {
      return run.apply(this, values);
    } finally {
      leave();
    }
  };
}

function watchFiles() {
  const { openSync, renameSync } = fs;
  fs.openSync = (path, flags, mode) => {
    const file = openSync(path, flags, mode);
    if (flags === "w" && String(path).includes(".grantbook-draft-")) enter("instruction file");
    return file;
  };
  fs.renameSync = (from, to) => {
    renameSync(from, to);
    if (String(to).endsWith("AGENTS.md")) leave();
  };
  syncBuiltinESMExports();
}

watchCommits();
watchFiles();
for (let step = firstStep; ; ) {
  // Closing saves a snapshot, and the last to close empties the write-ahead log.
  const ledger = await openLedger(place);
  for (const end = step + 4; step < end; step++)
    await (isAdmin ? adminStep(ledger, place.dir, step, tell) : agentStep(ledger, step, tell));
  await ledger.close();
}
