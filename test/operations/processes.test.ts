import { join } from "node:path";
import { expect, test } from "vitest";
import { openLedger } from "../../src/api/library.js";
import { manualClock } from "../support/company.js";
import { budget, linesOf, MINUTE, openShop, pay, send, startAgent } from "./support.js";

async function race(shop, bodyOf) {
  const agents = await Promise.all(
    Array.from({ length: 16 }, (_, index) => startAgent(shop, bodyOf(index))),
  );
  return Promise.all(agents.map((agent) => agent.go()));
}

test("sixteen processes racing for one approval make one effect", async () => {
  const shop = await openShop({ live: true });
  const requestId = await shop.ask(send());
  await shop.tom.approve(requestId);

  const answers = await race(
    shop,
    () => `say(await ledger.run(${JSON.stringify(send())}, {
      execute: () => fs.appendFileSync("outbox", "sent\\n"),
    }))`,
  );

  expect(linesOf(join(shop.dir, "outbox"))).toEqual(["sent"]);
  const [winner, ...others] = answers.filter(({ verdict }) => verdict === "allow");
  expect([winner.requestId, others]).toEqual([requestId, []]);
  for (const { reason } of answers) expect(reason).toMatch(/^(approv|in_progress)/);
});

test("sixteen processes racing for a budget spend exactly that, and none starves", async () => {
  const shop = await openShop({
    live: true,
    mandate: budget({ sum: "amount", max: 15, per: "total" }),
  });

  const answers = await race(
    shop,
    (index) => `
      const reasons = [];
      for (let turn = 0; turn < 25; turn++) {
        const args = { to: "p${index}-" + turn, amount: 0.1 };
        const execute = () => fs.appendFileSync("payments", args.to + "\\n");
        reasons.push((await ledger.run({ agent: "bot", action: "pay", args }, { execute })).reason);
      }
      say(reasons)`,
  );

  expect(new Set(linesOf(join(shop.dir, "payments"))).size).toBe(150);
  // A process that never got its turn would have been told ledger_fault.
  expect(answers.flat().sort()).toEqual([
    ...Array(250).fill("approval_required"),
    ...Array(150).fill("granted"),
  ]);
});

test("a process killed before finish leaves unknown, which blocks the repeat until resolved", async () => {
  const shop = await openShop({ live: true });
  const payment = pay(60);
  const agent = await startAgent(
    shop,
    `await ledger.run(${JSON.stringify(payment)}, {
      execute: (_, { operationId }) => new Promise(() => say(operationId)),
    })`,
  );
  const id = await agent.go();
  await agent.kill();
  expect(await shop.reason(payment)).toBe("in_progress");

  const clock = manualClock(Date.now() + 3 * MINUTE);
  const later = await openLedger({ dir: shop.dir, home: shop.home, clock });
  expect(await later.operation(id)).toMatchObject({ status: "unknown" });
  clock.advance(400 * 24 * 60 * MINUTE);
  expect(await later.authorize(payment)).toMatchObject({
    reason: "outcome_unknown",
    operationId: id,
  });
  expect((await later.authorize({ ...payment, agent: "other" })).reason).toBe("outcome_unknown");

  await (await later.signAs("tom")).resolve(id, { status: "failed", noEffect: true });
  expect((await later.authorize(payment)).verdict).toBe("allow");
  await later.close();
});
