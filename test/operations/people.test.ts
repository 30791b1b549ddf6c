import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { allLedgers, ledgerFolder } from "../../src/services/project/home.js";
import { runCli } from "../support/company.js";
import { DAY, everythingIn, HOUR, openShop, pay, policyOf, refusal, send } from "./support.js";

const OPEN = { passphrase: false };
const FORBIDDEN = refusal("forbidden");
const keysOf = async (ledger, person) =>
  (await ledger.keys()).filter((key) => key.person === person);

test("an invitation works once, for a while, and its code is kept nowhere", async () => {
  const { ledger, admin, clock, home } = await openShop();
  const replaced = await admin.invite("uma");
  const { code } = await admin.invite("uma");
  const late = await admin.invite("vic");
  await expect(ledger.enrol(replaced.code, OPEN)).rejects.toMatchObject(FORBIDDEN);
  await expect(ledger.enrol("gbi_12", OPEN)).rejects.toMatchObject(refusal("bad_input"));

  const both = await Promise.allSettled([
    ledger.enrol(` ${code}\n`, OPEN),
    ledger.enrol(code, OPEN),
  ]);
  expect(both.map(({ status }) => status)).toEqual(["fulfilled", "rejected"]);
  clock.advance(HOUR);
  await expect(ledger.enrol(late.code, OPEN)).rejects.toThrow("expired");
  expect(readdirSync(join(ledgerFolder(home, allLedgers(home)[0]), "keys"))).toHaveLength(3);
  expect(await everythingIn(home)).not.toContain(code.slice(4));
});

test("only an admin invites, only people are invited, and for at most a week", async () => {
  const { admin, tom } = await openShop();
  await expect(tom.invite("uma")).rejects.toMatchObject(FORBIDDEN);
  await expect(admin.invite("bot")).rejects.toMatchObject(refusal("not_found"));
  for (const expiresIn of [8 * DAY, 0, Number.NaN, "60"]) {
    await expect(admin.invite("uma", { expiresIn })).rejects.toMatchObject(refusal("bad_input"));
  }
});

test("a further key needs the person's own signature, or a recovery that is marked", async () => {
  const { ledger, admin, tom } = await openShop();
  await expect(admin.invite("tom")).rejects.toThrow("--recover");
  await ledger.enrol((await tom.invite("tom")).code, OPEN);
  await ledger.enrol((await admin.invite("tom", { recover: true })).code, OPEN);
  expect((await keysOf(ledger, "tom")).map(({ enrolled, by }) => `${enrolled} ${by}`)).toEqual([
    "invitation ines",
    "device tom",
    "recovery ines",
  ]);
});

test("a revoked key signs nothing, and its invitations lapse", async () => {
  const { ledger, admin, tom } = await openShop();
  const { code } = await tom.invite("tom");
  const [[mine], [admins]] = [await keysOf(ledger, "tom"), await keysOf(ledger, "ines")];
  await expect(tom.revokeKey(admins.key)).rejects.toMatchObject(FORBIDDEN);
  await admin.revokeKey(mine.key, "stolen");
  await expect(tom.stop("bot")).rejects.toThrow("has been revoked");
  await expect(ledger.enrol(code, OPEN)).rejects.toMatchObject(FORBIDDEN);
  await expect(ledger.signAs("tom")).rejects.toThrow("no valid key");
});

test("the last admin's last key cannot be revoked", async () => {
  const { ledger, admin } = await openShop();
  const [first] = await keysOf(ledger, "ines");
  await expect(admin.revokeKey(first.key)).rejects.toThrow("no admin with a key");
  const second = await ledger.enrol((await admin.invite("ines")).code, OPEN);
  const results = await Promise.allSettled([
    admin.revokeKey(second.key),
    admin.revokeKey(first.key),
  ]);
  expect(results.map(({ status }) => status)).toEqual(["fulfilled", "rejected"]);
});

test("a key is private and locked, and --yes never skips its passphrase", async () => {
  const shop = await openShop({ live: true });
  const { json } = await shop.cli("invite", "uma", "--as", "ines", "--yes", "--json");
  expect(await shop.cli("enrol", json.code)).toMatchObject({ exit: 2 });
  const withPassphrase = (passphrase, ...words) =>
    runCli(shop, words, { env: { GRANTBOOK_PASSPHRASE: passphrase } });
  const { key } = (await withPassphrase("caf\u00e9 noir", "enrol", json.code, "--json")).json;
  const path = join(ledgerFolder(shop.home, allLedgers(shop.home)[0]), "keys", `${key}.json`);
  expect(statSync(path).mode & 0o777).toBe(0o600);
  expect(JSON.parse(readFileSync(path, "utf8"))).toHaveProperty("lock");

  const stop = ["stop", "bot", "--as", "uma", "--yes"];
  expect((await shop.cli(...stop)).stderr).toContain("needs its passphrase");
  expect((await withPassphrase("wrong", ...stop)).stderr).toContain("not the passphrase");
  expect((await shop.cli("stop", "bot", "--yes")).stderr).toContain("--as PERSON");
  await shop.start(pay(1));
  expect((await withPassphrase("cafe\u0301 noir", ...stop)).exit).toBe(0);
  expect(await shop.reason(pay(1))).toBe("stopped");
});

test.each(["tom", "uma"])("%s, as owner or deputy, governs that agent and no other", async (id) => {
  const shop = await openShop();
  const { ask, start, writePolicy } = shop;
  const person = id === "tom" ? shop.tom : await shop.enrol(id);
  const acts = async (agent, mandate) => {
    const [request, operation] = [
      await ask(send("a", { agent })),
      await start(pay(1, {}, { agent })),
    ];
    const changed = { agent, grants: { free: { allow: "look" } } };
    return [
      () => person.approve(request),
      () => person.reject(request),
      () => person.resolve(operation, { status: "succeeded" }),
      () => person.withdraw(operation, { cause: "wrong" }),
      () => person.stop(agent),
      () => {
        writePolicy(policyOf({ mandates: { [mandate]: changed } }));
        return person.apply();
      },
      () => person.revoke(mandate),
    ];
  };
  for (const act of await acts("other", "side"))
    await expect(act()).rejects.toMatchObject(FORBIDDEN);
  await shop.admin.stop("other");
  await expect(person.resume("other", "fine")).rejects.toMatchObject(FORBIDDEN);
  writePolicy(policyOf({ retention: "1d" }));
  await expect(person.apply()).rejects.toMatchObject(FORBIDDEN);

  for (const act of await acts("bot", "work")) expect((await act()).by).toBe(id);
  expect((await person.resume("bot", "fine")).by).toBe(id);
});

test("being an admin does not make someone an approver", async () => {
  const { admin, ask } = await openShop();
  await expect(admin.approve(await ask(send()))).rejects.toThrow("for tom or uma to decide");
});
