import { writeFileSync } from "node:fs";
import { join } from "node:path";
import * as E from "fp-ts/lib/Either.js";
import { onTestFinished } from "vitest";
import { openProject } from "../../src/services/project/project.js";
import { unwrap } from "../../src/services/result.js";
import { manualClock, openCompany } from "../support/company.js";

/** A company whose clock moves only when told to, with its log at hand. */
export async function openClocked({ clock = manualClock(), ...options } = {}) {
  const company = await openCompany({ ...options, clock });
  const { dir, home, ledger, admin } = company;
  const project = await unwrap(openProject({ dir, home, clock }));
  onTestFinished(() => project.log.close());
  return {
    ...company,
    clock,
    project,
    log: project.log,
    /** Writes a policy beside the one in force, and gives its path. */
    draft(text) {
      writeFileSync(join(dir, "draft.yaml"), text);
      return join(dir, "draft.yaml");
    },
    /** Appends what the gate never decided, as anyone who can write the store could. */
    forge: (events) =>
      unwrap(() =>
        project.log.commit(({ position }) =>
          E.right({ result: position, record: { actor: "agent:clerk", events } }),
        ),
      ),
    async perform(operation, how = { status: "succeeded" }) {
      let decision = await ledger.authorize(operation);
      if (decision.verdict === "needs_approval") {
        await admin.approve(decision.requestId);
        decision = await ledger.authorize(operation);
      }
      await ledger.finish(decision.operationId, { wait: 0, ...how });
      return decision.operationId;
    },
  };
}

export const refund = (order, amount, more = {}) => ({
  agent: "clerk",
  action: "order.refund",
  args: { order: String(order), amount, currency: "EUR" },
  ...more,
});

export const mail = (to, body = "Hello") => ({
  agent: "clerk",
  action: "mail.send",
  args: { to: [to], subject: "Your order", body },
});

export const read = (book) => ({ agent: "clerk", action: "stock.read", resource: `books/${book}` });

/** A well-formed start of a refund, to be altered. */
export const refundStart = (clock, amount, effect = {}, fields = {}) => ({
  type: "operation_started",
  gate: 1,
  agent: "clerk",
  effects: [
    {
      action: "order.refund",
      resource: "orders/f",
      args: { order: "f", amount, currency: "EUR" },
      grant: "clerk-refunds/small",
      risk: "R3",
      amounts: { amount: String(amount) },
      ...effect,
    },
  ],
  reason: "granted",
  digest: "f".repeat(64),
  leaseEnds: clock() + 120_000,
  ...fields,
});
