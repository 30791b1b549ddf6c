/** Asks for the same refunds as its rivals, and notes each that it is allowed before it goes on. */
import { appendFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";

const { library, dir, home, effects, orders, now } = JSON.parse(process.argv[2]);
const { openLedger } = await import(library);
const ledger = await openLedger({ dir, home, clock: () => now });
let [next, faults] = [0, 0];

async function work() {
  while (next < orders) {
    const order = `${next++}`;
    const operation = {
      agent: "clerk",
      action: "order.refund",
      args: { order, amount: 1, note: order },
    };
    let decision;
    for (;;) {
      decision = await ledger.authorize({ ...operation, key: order });
      if (decision.reason !== "ledger_fault") break;
      faults++;
      await sleep(20);
    }
    if (decision.verdict !== "allow") continue;
    appendFileSync(effects, `${order} ${decision.operationId}\n`);
    await ledger.finish(decision.operationId, { status: "succeeded" }).catch(() => faults++);
  }
}

await Promise.all([work(), work(), work(), work()]);
await ledger.close();
console.log(faults);
