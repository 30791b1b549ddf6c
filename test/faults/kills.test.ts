/** FAULT_KILLS=500 lands that many kills inside writes. */
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { runCli, temporaryPlace } from "../support/company.js";
import { audit, foundShop, instructionsIn } from "./shop.mjs";

const KILLS = Number(process.env.FAULT_KILLS ?? 8);
const AGENT_WRITES = ["records", "snapshot"];
const ADMIN_WRITES = ["signed act", "instruction file"];
const ROUNDS_PER_AUDIT = 25;

/** Resolves to the write that the process was inside when it died, by its own last word. */
async function killWriter(options) {
  const child = spawn(process.execPath, ["test/faults/writer.mjs", JSON.stringify(options)]);
  const kill = () => void child.kill("SIGKILL");
  onTestFinished(kill);
  child.stdout.on("data", kill);
  let errors = "";
  child.stderr.on("data", (text) => {
    errors += text;
  });
  const [, signal] = await once(child, "close");
  expect({ signal, errors }).toEqual({ signal: "SIGKILL", errors: "" });
  return readFileSync(options.doing, "utf8").trim() || "between writes";
}

test(`${KILLS} kills inside writes lose nothing acknowledged, and allow nothing twice`, {
  timeout: 120_000 + KILLS * 10_000,
}, async () => {
  const place = temporaryPlace();
  const editions = await foundShop(place);
  const told = join(place.dir, "told");
  const facts = () => readFileSync(told, "utf8").split("\n").slice(0, -1);
  const kills = Object.fromEntries([...AGENT_WRITES, ...ADMIN_WRITES].map((write) => [write, 0]));
  const rarest = (writes) => writes.toSorted((a, b) => kills[a] - kills[b])[0];

  let firstStep = 0;
  for (let round = 1; kills[rarest([...AGENT_WRITES, ...ADMIN_WRITES])] < KILLS / 4; round++) {
    // Each dies while those that are left go on, and the last leaves the store for recovery.
    const aims = [rarest(AGENT_WRITES), rarest(AGENT_WRITES), rarest(ADMIN_WRITES)];
    const deaths = aims.map((aim, index) =>
      killWriter({
        place,
        told,
        doing: join(place.dir, `doing-${index}`),
        isAdmin: ADMIN_WRITES.includes(aim),
        aim,
        passes: aim === "snapshot" ? 0 : (round + 3 * index) % 7,
        firstStep,
      }),
    );
    for (const write of await Promise.all(deaths)) kills[write] = (kills[write] ?? 0) + 1;
    expect(editions.includes(instructionsIn(place)), "the instruction file is whole").toBe(true);
    if (round % ROUNDS_PER_AUDIT === 0) await audit(place, facts());
    // The next agents race for the same keys, and begin by retrying some that are used.
    const lastPayment = facts().findLast((fact) => fact.includes(" key-"));
    firstStep = Number(lastPayment?.split("-").at(-2) ?? 0);
  }

  const found = await audit(place, facts());
  expect(found.payments).toBeGreaterThan(0);
  expect(found.approvalsUsed).toBeGreaterThan(0);
  expect((await runCli(place, ["sync"])).exit).toBe(0);
  expect((await runCli(place, ["sync", "--check"])).exit).toBe(0);
  expect(readdirSync(place.dir).filter((name) => name.includes("draft"))).toEqual([]);
  if (process.env.FAULT_KILLS) {
    const paid = facts().filter((fact) => fact.includes(" key-")).length;
    const unanswered = found.payments - paid;
    console.log({ kills, acknowledged: facts().length, ...found, unanswered });
  }
});
