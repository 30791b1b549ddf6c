import { expect, test } from "vitest";
import { openCompany } from "../support/company.js";

test("a revocation changes the gate, the grants and the instruction file at once", async () => {
  const { ledger, admin, read, cli } = await openCompany();
  const operation = { agent: "clerk", action: "stock.read", resource: "books/1" };
  const grantIds = async () => (await ledger.view()).grants("clerk").map(({ id }) => id);
  expect(await ledger.check(operation)).toMatchObject({
    verdict: "allow",
    grant: "clerk-daily/stock",
  });
  expect(await grantIds()).toContain("clerk-daily/stock");
  expect(read("agents/clerk/AGENTS.md")).toContain("`stock.read`");

  await admin.revoke("clerk-daily/stock");

  expect(await ledger.check(operation)).toMatchObject({ verdict: "block", reason: "revoked" });
  expect(await grantIds()).not.toContain("clerk-daily/stock");
  expect(read("agents/clerk/AGENTS.md")).not.toContain("`stock.read`");
  expect(await cli("check", "clerk", "stock.read", "books/1", "--json")).toMatchObject({
    exit: 3,
    json: { verdict: "block", reason: "revoked" },
  });
});
