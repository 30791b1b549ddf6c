import { expect, test } from "vitest";
import { openCompany } from "../support/company.js";
import { connect, ERAS } from "./support.js";

const policy = `
people: { ines: { admin: true } }
actions: { order.refund: { risk: R3, args: { amount: number } } }
agents: { clerk: { owner: ines }, chief: { owner: ines } }
mandates:
  desk: { agent: clerk, grants: { refund: { ask: order.refund } } }
  top: { agent: chief, grants: { refund: { ask: order.refund } } }
`;

test.each(ERAS)("in the %s era an agent looks up only itself", async (_, mode) => {
  const company = await openCompany({ policy });
  const { ledger, admin } = company;
  const { names, call } = await connect(company, [], { mode });
  const data = async (...given) => (await call(...given)).structuredContent;
  expect((await names()).join(" ")).toBe(
    "my_grants check request_status escalate escalation_status",
  );
  expect(await call("my_grants")).toMatchObject({
    text: (await ledger.view()).identity("clerk"),
    structuredContent: { grants: [{ id: "desk/refund" }] },
  });

  const refund = { action: "order.refund", args: { amount: 5 } };
  expect((await data("check", { ...refund, resource: null })).verdict).toBe("needs_approval");
  expect(await ledger.requests()).toEqual([]);
  expect((await call("check", { ...refund, agent: "chief" })).isError).toBe(true);

  const { requestId: id } = await ledger.authorize({ agent: "clerk", ...refund });
  await admin.approve(id);
  expect(await data("request_status", { id })).toMatchObject({ status: "approved", ...refund });
  const other = await ledger.authorize({ agent: "chief", ...refund });
  expect((await call("request_status", { id: other.requestId })).text).toContain("is not yours");
  await expect(call("approve", { id })).rejects.toThrow("There is no tool");

  const { escalationId } = await data("escalate", { question: "May I offer a voucher?" });
  expect(await ledger.escalations()).toMatchObject([{ escalationId, agent: "clerk" }]);
  await admin.answer(escalationId, "Yes");
  expect((await data("escalation_status", { id: escalationId })).answer.text).toBe("Yes");
  expect((await ledger.escalation(escalationId)).status).toBe("answered");
  const theirs = await ledger.escalate({ agent: "chief", question: "Hire?" });
  expect((await call("escalation_status", { id: theirs.escalationId })).isError).toBe(true);
});
