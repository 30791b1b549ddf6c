import { appendFileSync, cpSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import {
  EXAMPLE_POLICY,
  manualClock,
  openCompany,
  runCli,
  temporaryPlace,
} from "../support/company.js";

const edited = (from, to) => {
  expect(EXAMPLE_POLICY).toContain(from);
  return EXAMPLE_POLICY.replace(from, to);
};
const refund = (amount) => ({
  agent: "clerk",
  action: "order.refund",
  args: { order: "1", amount, currency: "EUR" },
});
const READ_STOCK = { agent: "clerk", action: "stock.read", resource: "books/1" };
const CLERK_FILE = "agents/clerk/AGENTS.md";

describe("two changes planned from the same starting point", () => {
  async function twoProposals() {
    const company = await openCompany();
    const tom = await company.enrol("tom");
    const [first, second] = [join(company.dir, "first.yaml"), join(company.dir, "second.yaml")];
    writeFileSync(first, edited("max: 40", "max: 20"));
    writeFileSync(second, edited("max: 200", "max: 300"));
    return { ...company, tom, first, second };
  }

  test("the second is told to plan again, and the first stands", async () => {
    const { cli, ledger, first, second } = await twoProposals();
    await cli("plan", first);
    await cli("plan", second);
    expect((await cli("apply", first, "--yes", "--as", "ines")).exit).toBe(0);

    appendFileSync(second, "# Edited since, but not merged.\n");
    const refused = await cli("apply", second, "--yes", "--as", "tom");
    expect(refused.exit).toBe(1);
    expect(refused.stderr).toContain("plan again");
    expect((await ledger.check(refund(30))).verdict).toBe("needs_approval");

    const { json } = await cli("plan", second, "--json");
    expect(json.changes.some(({ widens, sentence }) => widens && sentence.includes("40"))).toBe(
      true,
    );
    expect((await cli("apply", second, "--yes", "--as", "tom")).exit).toBe(0);
  });

  test("also when they sign at the same moment", async () => {
    const { ledger, admin, tom, first, second } = await twoProposals();
    const { basis } = await ledger.plan({ file: first });
    const results = await Promise.allSettled([
      admin.apply({ file: first, basis }),
      tom.apply({ file: second, basis }),
    ]);
    expect(results.map(({ status }) => status).sort()).toEqual(["fulfilled", "rejected"]);
    expect(results.find(({ reason }) => reason).reason.message).toMatch(/plan again/);
  });
});

test("with no grants, everything blocks on every surface", async () => {
  const empty = temporaryPlace();
  await runCli(empty, ["init", "--owner", "ines", "--no-passphrase"]);
  expect(await runCli(empty, ["authorize", "assistant", "file.read", "--json"])).toMatchObject({
    exit: 3,
    json: { verdict: "block", reason: "unknown_agent" },
  });

  const { ledger, cli, read } = await openCompany({
    policy: EXAMPLE_POLICY.slice(0, EXAMPLE_POLICY.indexOf("mandates:")),
  });
  const view = await ledger.view();
  const blocked = { verdict: "block", reason: "not_granted" };
  expect(view.check(READ_STOCK)).toMatchObject(blocked);
  expect(await ledger.check(READ_STOCK)).toMatchObject(blocked);
  expect(await ledger.authorize(READ_STOCK)).toMatchObject(blocked);
  expect(await ledger.run(READ_STOCK, { execute: () => expect.unreachable() })).toMatchObject(
    blocked,
  );
  expect(await cli("check", "clerk", "stock.read", "books/1", "--json")).toMatchObject({
    exit: 3,
    json: blocked,
  });
  expect(view.grants()).toEqual([]);
  expect((await cli("who-can", "stock.read", "--json")).json.grants).toEqual([]);
  expect(read(CLERK_FILE)).not.toContain("`stock.read`");
});

test("grants names the signer, the time and the purpose, which a neighbour's amendment leaves alone", async () => {
  const clock = manualClock(Date.parse("2020-05-05T10:00:00Z"));
  const { cli, enrol, writePolicy } = await openCompany({ clock });
  const tom = await enrol("tom");
  clock.advance(60_000);
  writePolicy(
    edited(
      "      mail: { ask: mail.send }",
      "      mail: { ask: mail.send }\n      wishes: { allow: wishlist.add }",
    ),
  );
  await tom.apply();

  const { grants } = (await cli("grants", "clerk", "--json")).json;
  const purpose = "Keep the stock list right and answer customers.";
  expect(grants.find(({ id }) => id === "clerk-daily/stock")).toMatchObject({
    signer: "ines",
    signedAt: "2020-05-05T10:00:00.000Z",
    purpose,
  });
  expect(grants.find(({ id }) => id === "clerk-daily/wishes")).toMatchObject({
    signer: "tom",
    signedAt: "2020-05-05T10:01:00.000Z",
  });
  expect((await cli("grants", "clerk")).stdout).toContain(
    `signed by ines at 2020-05-05T10:00:00Z: ${purpose}`,
  );
});

test("a prohibition lifted while an agent runs gives back the action", async () => {
  const { ledger, cli, read, writePolicy } = await openCompany({
    policy: edited('{ action: stock.update, resource: "books/rare-*" }', "{ action: stock.read }"),
  });
  const actions = async () => (await ledger.view()).grants("clerk").flatMap((row) => row.actions);
  const allowed = () => read(CLERK_FILE).split("### These need approval")[0];
  expect(await ledger.authorize(READ_STOCK)).toMatchObject({ reason: "prohibited" });
  expect(await actions()).not.toContain("stock.read");
  expect(allowed()).not.toContain("`stock.read`");

  writePolicy(EXAMPLE_POLICY);
  expect((await cli("apply", "--yes")).stdout).toMatch(/WIDENS.*stock\.read/);

  expect(await ledger.authorize(READ_STOCK)).toMatchObject({ verdict: "allow" });
  expect(await actions()).toContain("stock.read");
  expect(allowed()).toContain("`stock.read`");
});

test("plan previews a policy before there is a ledger", async () => {
  const place = temporaryPlace();
  writeFileSync(join(place.dir, "grantbook.yaml"), EXAMPLE_POLICY);
  const { exit, stdout } = await runCli(place, ["plan"]);
  expect(exit).toBe(0);
  expect(stdout).toMatch(/WIDENS.*clerk gains stock\.read.*no ledger here/s);
});

describe("apply", () => {
  test("editing the file changes nothing until it is applied, and a faulty file applies nothing", async () => {
    const { ledger, cli, writePolicy } = await openCompany();
    writePolicy(edited("max: 40", "max: 90").replace("otherwise:", "otherwize:"));
    expect((await ledger.check(refund(80))).verdict).toBe("needs_approval");
    const { exit, stderr } = await cli("apply", "--yes");
    expect(exit).toBe(2);
    expect(stderr).toMatch(/grantbook\.yaml:\d+:\d+: .*"otherwise"/);
    expect((await ledger.check(refund(80))).verdict).toBe("needs_approval");
  });

  test("the same policy again signs nothing", async () => {
    const { admin } = await openCompany();
    const again = await admin.apply();
    expect(again).toMatchObject({ changed: false, changes: [] });
    expect(again.position).toBeUndefined();
  });

  test("never brings back what was revoked, even if dropped and added again, unless told to", async () => {
    const { ledger, admin, writePolicy } = await openCompany();
    await admin.revoke("clerk-daily/stock");
    writePolicy(EXAMPLE_POLICY.replace(/^ {6}stock: .*\n/m, ""));
    await admin.apply();
    writePolicy(edited("max: 40", "max: 90"));

    expect(await admin.apply()).toMatchObject({ leftOut: ["clerk-daily/stock"] });
    expect(await ledger.check(READ_STOCK)).toMatchObject({ reason: "revoked" });
    expect(await ledger.check(refund(80))).toMatchObject({ verdict: "allow" });

    await expect(admin.apply({ regrant: ["clerk-daily/mail"] })).rejects.toThrow("not a revoked");
    expect(await admin.apply({ regrant: ["clerk-daily/stock"] })).toMatchObject({ leftOut: [] });
    expect(await ledger.check(READ_STOCK)).toMatchObject({ verdict: "allow" });
  });

  test("cannot leave the ledger without an admin who has a key", async () => {
    const { admin, writePolicy } = await openCompany();
    writePolicy(edited("    admin: true\n", "").replace("domains: [finance]", "admin: true"));
    await expect(admin.apply()).rejects.toThrow("List ines under people, with admin: true");
  });

  test("a deputy changes the agent's mandates and nothing else", async () => {
    const { enrol, writePolicy } = await openCompany();
    const tom = await enrol("tom");
    for (const [from, to] of [
      ["max: 3, per: week", "max: 9, per: week"],
      ["    quorum: 2\n", ""],
      ["domains: [finance]", "admin: true"],
    ]) {
      writePolicy(edited(from, to));
      await expect(tom.apply()).rejects.toMatchObject({ code: "forbidden" });
    }
    await expect(tom.revoke("scribe-reviews")).rejects.toMatchObject({ code: "forbidden" });
    writePolicy(edited("max: 40", "max: 90"));
    expect(await tom.apply()).toMatchObject({ by: "tom", changed: true });
  });
});

describe("instruction files", () => {
  test("one that cannot be written is reported, and the revocation stands", async () => {
    const { dir, cli, ledger } = await openCompany();
    rmSync(join(dir, CLERK_FILE));
    mkdirSync(join(dir, CLERK_FILE));
    const { exit, stderr } = await cli("revoke", "clerk-daily", "--yes");
    expect(exit).toBe(1);
    expect(stderr).toContain(CLERK_FILE);
    expect(await ledger.check(READ_STOCK)).toMatchObject({ reason: "revoked" });
  });

  test("sync --check finds an edited block, and sync mends it", async () => {
    const { dir, cli, read } = await openCompany();
    const original = read(CLERK_FILE);
    expect((await cli("sync", "--check")).exit).toBe(0);
    writeFileSync(join(dir, CLERK_FILE), original.replace("to 40", "to 400"));
    expect(await cli("sync", "--check")).toMatchObject({
      exit: 1,
      stdout: expect.stringContaining(CLERK_FILE),
    });
    expect(read(CLERK_FILE)).toContain("to 400");
    expect((await cli("sync")).exit).toBe(0);
    expect(read(CLERK_FILE)).toBe(original);
  });

  test("a fresh clone checks them against the policy file, and says so", async () => {
    const { dir } = await openCompany();
    const clone = temporaryPlace();
    cpSync(dir, clone.dir, { recursive: true });
    expect(await runCli(clone, ["sync", "--check"])).toMatchObject({
      exit: 0,
      stderr: expect.stringContaining("no ledger"),
    });
    writeFileSync(join(clone.dir, "grantbook.yaml"), edited("max: 40", "max: 20"));
    expect((await runCli(clone, ["sync", "--check"])).exit).toBe(1);
  });

  test("a file that the policy drops loses its block", async () => {
    const { admin, read, writePolicy } = await openCompany();
    writePolicy(edited(CLERK_FILE, "CLAUDE.md"));
    await admin.apply();
    expect(read(CLERK_FILE)).not.toContain("grantbook:begin");
    expect(read("CLAUDE.md")).toContain("grantbook:begin clerk");
  });

  test("revocations from several processes at once leave the file at the head", async () => {
    const { cli } = await openCompany();
    const ids = ["clerk-daily/stock", "clerk-daily/mail", "clerk-daily/removals", "clerk-refunds"];
    const runs = await Promise.all(ids.map((id) => cli("revoke", id, "--yes")));
    expect(runs.map(({ exit }) => exit)).toEqual([0, 0, 0, 0]);
    expect((await cli("grants", "clerk", "--json")).json.grants).toEqual([]);
    expect((await cli("sync", "--check")).exit).toBe(0);
  });
});
