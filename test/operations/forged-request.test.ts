import { readdirSync } from "node:fs";
import { join } from "node:path";
import * as E from "fp-ts/lib/Either.js";
import { expect, test } from "vitest";
import { openLog } from "../../src/services/project/project.js";
import { EXAMPLE_POLICY, openCompany } from "../support/company.js";
import { openShop } from "./support.js";

/** Appends a copy of the request, as a writer of the store could, showing something else. */
async function forge({ home, clock }, requestId, alter) {
  const log = await openLog(join(home, "ledgers", readdirSync(join(home, "ledgers"))[0]), clock);
  const entry = await log.entry(Number(requestId.slice(4)));
  const record = { actor: entry.actor, events: entry.events, payload: await log.payload(entry) };
  const { right } = await log.commit(({ position }) =>
    E.right({ result: position, record: JSON.parse(alter(JSON.stringify(record))) }),
  );
  await log.close();
  return `req-${right}`;
}

test("a request that shows other text than it would allow cannot be approved", async () => {
  const company = await openCompany();
  const mail = {
    agent: "clerk",
    action: "mail.send",
    args: { to: ["a@b.example"], subject: "Hi", body: "Pay us twice" },
  };
  const { requestId } = await company.ledger.authorize(mail);
  const forged = await forge(company, requestId, (text) =>
    text.replace("Pay us twice", "Thank you"),
  );
  await expect(company.admin.approve(forged)).rejects.toThrow("does not show the operation");
  expect((await company.ledger.authorize(mail)).verdict).toBe("needs_approval");
});

test("beside a secret, an approval of a smaller amount does not allow the larger", async () => {
  const company = await openCompany();
  const refund = {
    agent: "clerk",
    action: "order.refund",
    args: { order: "x", amount: 9000, currency: "EUR", card: "4111111111111111" },
  };
  const { requestId } = await company.ledger.authorize(refund);
  const forged = await forge(company, requestId, (text) =>
    text.replace('"amount":9000', '"amount":41'),
  );
  await expect(company.admin.approve(forged)).rejects.toThrow("does not show the operation");
  expect(await company.ledger.authorize(refund)).toMatchObject({ reason: "approval_required" });
});

test("a URL in the middle of a resource keeps its credentials and query out of the chain", async () => {
  const { ledger, admin } = await openCompany({
    policy: EXAMPLE_POLICY.replace(
      "    title: remove books from the catalogue\n",
      '$&    args: { url: string }\n    resource: "pages/{url}"\n',
    ).replace("    quorum: 2\n", ""),
  });
  const removal = {
    agent: "clerk",
    action: "stock.delete",
    args: { url: "https://me:hunter2@a.example/b?token=TOKEN" },
  };
  await admin.approve((await ledger.authorize(removal)).requestId);
  expect((await ledger.authorize(removal)).verdict).toBe("allow");
  for await (const line of ledger.export())
    expect(JSON.stringify(line)).not.toMatch(/hunter2|TOKEN/);
  expect((await ledger.replay()).findings).toEqual([]);
});

test("beside a secret, an approval of other text does not allow the real one", async () => {
  const shop = await openShop();
  const call = (message) => ({
    agent: "bot",
    action: "send",
    args: { message, token: "hunter22" },
  });
  const [real, harmless] = [
    await shop.ask(call("Pay us twice")),
    await shop.ask(call("Thank you")),
  ];
  const retold = (text) => text.replace("Pay us twice", "Thank you");
  await expect(shop.tom.approve(await forge(shop, real, retold))).rejects.toThrow("does not show");

  const shown = /"shown":"[^"]+"/;
  let fitting: string;
  await forge(shop, harmless, (text) => {
    [fitting] = shown.exec(text);
    return text;
  });
  await shop.tom.approve(await forge(shop, real, (text) => retold(text).replace(shown, fitting)));
  await shop.tom.approve(await shop.ask(call("Pay us twice")));
  await shop.start(call("Pay us twice"));
});
