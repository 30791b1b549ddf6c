import { vi } from "vitest";
import { z } from "zod";
import { openCompany } from "../support/company.js";

export const POLICY = `
people: { ines: { admin: true } }
actions:
  order.refund: { risk: R3, tools: [refund], args: { amount: number } }
  order.wipe: { risk: R4, tools: [wipe] }
agents:
  clerk: { owner: ines }
  chief: { owner: ines }
mandates:
  desk:
    agent: clerk
    until: 2099-01-01
    budgets: { daily: { actions: order.refund, max: 100, per: day } }
    grants: { small: { allow: order.refund, when: { amount: { max: 40 } }, otherwise: ask } }
`;

export const CLERK = { agent: "clerk" };
export const Refund = z.object({ amount: z.number() });

export async function openDesk(policy = POLICY) {
  const refund = vi.fn(async ({ amount }) => {
    if (amount === 13) throw new Error("The bank is closed.");
    return `refunded ${amount}`;
  });
  const company = await openCompany({ policy });
  return { ...company, refund, paid: () => refund.mock.calls.map(([{ amount }]) => amount) };
}
