/** A lock between a client's processes. The ledger's is SQLite's, and a client loads no native code. */
import { readdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { randomId } from "../../ledger/crypto.js";
import { clearIfLeft } from "../../services/files/leftovers.js";
import { makePrivateFolder } from "../../services/project/home.js";

const stillHolds = (folder: string, name: string): boolean =>
  !clearIfLeft(join(folder, name), Number.parseInt(name, 10));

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
