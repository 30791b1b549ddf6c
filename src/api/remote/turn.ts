/** A lock between a client's processes. The ledger's is SQLite's, and a client loads no native code. */
import { readdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { MINUTE } from "../../domain/policy/values.js";
import { randomId } from "../../ledger/crypto.js";
import { makePrivateFolder } from "../../services/project/home.js";

/** Another process may since have been given a dead holder's id. */
const LONGEST_TURN = MINUTE;

/** Clears away the claim of a process that has gone. */
function stillHolds(folder: string, name: string): boolean {
  const claim = join(folder, name);
  try {
    process.kill(Number.parseInt(name, 10), 0);
    if (Math.abs(Date.now() - statSync(claim).mtimeMs) < LONGEST_TURN) return true;
  } catch {
    // No such process, or it has just withdrawn its claim.
  }
  rmSync(claim, { force: true });
  return false;
}

/** Each files a claim and then looks for others, so two can both withdraw but never both go on. */
export async function alone<A>(folder: string, work: () => Promise<A>): Promise<A> {
  makePrivateFolder(folder);
  for (; ; await sleep(10 + 40 * Math.random())) {
    const own = `${process.pid}-${randomId(4)}`;
    writeFileSync(join(folder, own), "");
    try {
      if (!readdirSync(folder).some((name) => name !== own && stillHolds(folder, name)))
        return await work();
    } finally {
      rmSync(join(folder, own), { force: true });
    }
  }
}
