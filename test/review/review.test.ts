import * as E from "fp-ts/lib/Either.js";
import { describe, expect, test, vi } from "vitest";
import { DAY } from "../../src/domain/policy/values.js";
import { describeReview } from "../../src/projections/review/text.js";
import { attest, review } from "../../src/services/oversight/review.js";
import { unlock } from "../../src/services/people/keyring.js";
import { draft, keyFor, perform } from "../../src/services/people/signing.js";
import { query, unwrap } from "../../src/services/result.js";
import { mail, openClocked, read, refund } from "../replay/support.js";
import { EXAMPLE_POLICY, manualClock } from "../support/company.js";

async function open(options = {}) {
  const company = await openClocked(options);
  const { project, log, admin, writePolicy } = company;
  let policy = options.policy ?? EXAMPLE_POLICY;
  const signAs = async (person, prepare) => {
    const file = await unwrap(keyFor(project, person));
    const act = await unwrap(prepare(project, { person, key: file.key }));
    return unwrap(perform(project, act, () => E.toUnion(unlock(file, undefined))));
  };
  const items = async (kind, asked) =>
    (await unwrap(review(log, asked))).items.filter((item) => item.kind === kind);
  return {
    ...company,
    signAs,
    items,
    ids: async (kind, asked) => (await items(kind, asked)).map(({ id }) => id),
    attest: (id, person = "ines", unused = undefined) =>
      signAs(person, attest(id, "Looked at it.", unused)),
    amend(from, to) {
      expect(policy).toContain(from);
      policy = policy.replace(from, () => to);
      writePolicy(policy);
      return admin.apply();
    },
  };
}

describe("unused grants", () => {
  test("are those idle for the period, and never one that is younger", async () => {
    const { ids, items, clock, ledger, admin, amend } = await open();
    const asked = { agent: "clerk" };
    clock.advance(29 * DAY);
    expect(await ids("unused", asked)).toEqual([]);
    expect(await ids("unused", { ...asked, unused: 7 * DAY })).toHaveLength(4);
    await ledger.authorize(read(1));
    await ledger.authorize(mail("a@example.org"));
    await ledger.authorize(refund(1, -1));
    await amend("      mail: {", "      more: { allow: wishlist.add }\n      mail: {");
    clock.advance(DAY);
    expect(await items("unused", asked)).toMatchObject([
      {
        id: "unused:clerk-daily/removals",
        command: "grantbook revoke clerk-daily/removals --cause unused",
      },
      { id: "unused:clerk-refunds/small" },
    ]);
    await admin.revoke("clerk-daily/removals");
    await admin.revoke("clerk-refunds");
    expect(await ids("unused", asked)).toEqual([]);
    await admin.apply({ regrant: ["clerk-refunds", "clerk-daily/removals"] });
    expect(await ids("unused", asked)).toEqual([]);
  });

  test("come back a period after they are attested", async () => {
    const { ids, clock, attest } = await open();
    const id = "unused:scout-research/look";
    clock.advance(8 * DAY);
    await expect(attest(id)).rejects.toThrow(/no open review item.*--unused/);
    await attest(id, "ines", 7 * DAY);
    expect(await ids("unused", { unused: 7 * DAY })).not.toContain(id);
    clock.advance(7 * DAY);
    expect(await ids("unused", { unused: 7 * DAY })).toContain(id);
  });
});

describe("repeated approvals", () => {
  const verdictOf = async ({ ledger }, operation) => (await ledger.check(operation)).verdict;
  const paste = ({ amend }, { yaml }) => amend("\nmandates:\n", `\nmandates:\n${yaml}`);

  test("give a mandate that applies, allows them, and allows little else", async () => {
    const company = await open();
    const approved = [refund("007", 50), refund("no", 75.1), refund("a: b #c", 60.2)];
    for (const [index, operation] of approved.entries()) {
      expect(await company.ids("approvals"), `after ${index}`).toEqual([]);
      await company.perform(operation);
      company.clock.advance(DAY);
    }
    const [item] = await company.items("approvals");
    expect(item.id).toBe("approvals:clerk:order.refund");
    expect(item.proposal).toContain("does not limit card");
    expect(describeReview([item]).join("\n")).toContain(item.yaml);
    expect(await verdictOf(company, approved[0])).toBe("needs_approval");

    await paste(company, item);
    const dollars = { ...approved[0], args: { ...approved[0].args, currency: "USD" } };
    for (const other of [refund("007", 76), refund("007", 49), refund("8", 50), dollars])
      expect(await verdictOf(company, other)).toBe("needs_approval");
    for (const operation of approved) {
      const ran = await company.ledger.run(operation, { execute() {} });
      expect(ran).toMatchObject({ verdict: "allow", reason: "granted" });
    }
    expect(await verdictOf(company, approved[0])).toBe("needs_approval");
    expect(await company.ids("approvals")).toEqual([]);
  });

  test("name a folder once there are many resources in it, and list each recipient", async () => {
    const company = await open();
    for (let order = 1; order <= 9; order++) await company.perform(refund(order, 50));
    for (const to of ["a@example.org", "*b@example.org", "a@example.org"])
      await company.perform(mail(to));
    for (const item of await company.items("approvals")) await paste(company, item);
    expect(await verdictOf(company, refund(99, 50))).toBe("allow");
    expect(await verdictOf(company, refund("x/99", 50))).toBe("needs_approval");
    expect(await verdictOf(company, mail("*b@example.org"))).toBe("allow");
    expect(await verdictOf(company, mail("ab@example.org"))).toBe("needs_approval");
  });

  test("cover only the part of a call that needed approval", async () => {
    const company = await open();
    const effects = [mail("a@example.org"), read(1)].map(({ agent: _, ...effect }) => effect);
    for (let time = 0; time < 3; time++) await company.perform({ agent: "clerk", effects });
    expect(await company.ids("approvals")).toEqual(["approvals:clerk:mail.send"]);
    await paste(company, (await company.items("approvals"))[0]);
    expect(await verdictOf(company, { agent: "clerk", effects })).toBe("allow");
  });

  test("propose nothing that would allow what a person rejected", async () => {
    const { perform, ledger, admin, items } = await open();
    const reject = async (operation) => admin.reject((await ledger.authorize(operation)).requestId);
    for (const body of ["a", "b", "c"]) await perform(mail("a@example.org", body));
    await reject(mail("other@example.org"));
    expect((await items("approvals"))[0].yaml).toContain("a@example.org");
    await reject(mail("a@example.org", "something rude"));
    const [item] = await items("approvals");
    expect(item.yaml).toBeUndefined();
    expect(item.proposal).toMatch(/would also allow req-\d+, which a person rejected/);
  });

  test("do not count an operation that was withdrawn", async () => {
    const { perform, admin, ids } = await open();
    for (const body of ["a", "b"]) await perform(mail("a@example.org", body));
    await admin.withdraw(await perform(mail("b@example.org")), { cause: "sent in error" });
    expect(await ids("approvals")).toEqual([]);
  });

  test("never replace a quorum", async () => {
    const { ledger, admin, enrol, items } = await open();
    const tom = await enrol("tom");
    for (const book of [1, 2, 3]) {
      const removal = { agent: "clerk", action: "stock.delete", resource: `books/${book}` };
      const { requestId } = await ledger.authorize(removal);
      await Promise.all([admin.approve(requestId), tom.approve(requestId)]);
      await ledger.authorize(removal);
    }
    const [item] = await items("approvals");
    expect([item.yaml, item.proposal]).toEqual([
      undefined,
      expect.stringContaining("2 people must agree"),
    ]);
  });

  test.each(["*", "{a,b}", "a\u202eb"])("propose no rule for the resource %j", async (order) => {
    const { perform, items } = await open();
    for (const amount of [50, 51, 52]) await perform(refund(order, amount));
    const [item] = await items("approvals");
    expect([item.yaml, item.proposal]).toEqual([undefined, expect.stringContaining("narrow rule")]);
  });

  test("start afresh after an attestation, and fade after 30 days", async () => {
    const { perform, ids, attest, clock } = await open();
    const thrice = async () => {
      for (const body of ["a", "b", "c"]) await perform(mail("a@example.org", body));
    };
    await thrice();
    await attest("approvals:clerk:mail.send");
    expect(await ids("approvals")).toEqual([]);
    await thrice();
    expect(await ids("approvals")).toHaveLength(1);
    clock.advance(31 * DAY);
    expect(await ids("approvals")).toEqual([]);
  });
});

test("a card is due after its date, and again after a new one", async () => {
  const { ids, clock, attest, amend } = await open();
  await amend("name: Skye", "name: Skye\n    review_by: 2030-01-07");
  expect(await ids("card")).toEqual([]);
  clock.advance(DAY);
  expect(await ids("card")).toEqual(["card:scout:2030-01-07"]);
  await attest("card:scout:2030-01-07");
  expect(await ids("card")).toEqual([]);
  await amend("review_by: 2030-01-07", "review_by: 2030-01-08");
  clock.advance(DAY);
  expect(await ids("card")).toEqual(["card:scout:2030-01-08"]);
});

test("a mandate is listed in its last 14 days, and again with a new end", async () => {
  const { ids, clock, attest, amend } = await open();
  await amend("until: 2099-03-31", "until: 2030-01-21");
  expect(await ids("ending")).toEqual([]);
  clock.advance(DAY);
  await attest("ending:scribe-reviews:2030-01-22T00:00:00Z");
  expect(await ids("ending")).toEqual([]);
  await amend("until: 2030-01-21", "until: 2030-01-20");
  expect(await ids("ending")).toEqual(["ending:scribe-reviews:2030-01-21T00:00:00Z"]);
  clock.advance(20 * DAY);
  expect(await ids("ending")).toEqual([]);
});

test("a recovery route is untried until a withdrawal closes or a person attests it", async () => {
  const { ids, perform, admin, attest, amend } = await open();
  const actions = async () => (await ids("recovery")).map((id) => id.split(":")[1]);
  expect(await actions()).toEqual(["mail.send", "review.publish", "stock.update", "wishlist.add"]);
  const sent = await perform(mail("a@example.org"));
  await admin.withdraw(sent, { cause: "a drill" });
  expect(await actions()).toContain("mail.send");
  await admin.withdraw(sent, { check: "the correction arrived" });
  await admin.revoke("scribe-reviews/picks");
  await attest((await ids("recovery"))[0]);
  expect(await actions()).toEqual(["wishlist.add"]);
  await amend("put back the count from the stock history", "restore last night's backup");
  expect(await actions()).toEqual(["stock.update", "wishlist.add"]);
});

test("ungated access is listed each time that its mandate ends", async () => {
  const { items, ids, admin, attest, amend, clock } = await open();
  await amend(
    "name: Sam",
    "name: Sam\n    ungated_routes: [{ actions: review.publish, route: has the blog's password }]",
  );
  expect(await ids("ungated")).toEqual([]);
  await admin.revoke("scribe-reviews");
  await admin.revoke("scout-research/wishes");
  const [unenforced, routed] = await items("ungated");
  expect(unenforced.message).toMatch(/scout holds no mandate for wishlist\.add.*no tool asks/);
  expect(routed.message).toContain("has the blog's password");
  await attest(routed.id);
  expect(await ids("ungated")).toEqual([unenforced.id]);
  clock.advance(DAY);
  await admin.apply({ regrant: ["scribe-reviews"] });
  await admin.revoke("scribe-reviews");
  expect(await ids("ungated")).toEqual([unenforced.id, routed.id]);
});

describe("attest", () => {
  test("is for an admin, or the stewards of the item's own agent", async () => {
    const { enrol, attest, signAs, ids, clock } = await open();
    await enrol("tom");
    clock.advance(30 * DAY);
    const foreign = "unused:scribe-reviews/picks";
    await attest("unused:scout-research/look", "tom");
    await expect(attest(foreign, "tom")).rejects.toMatchObject({ code: "forbidden" });
    await expect(attest((await ids("recovery"))[0], "tom")).rejects.toMatchObject({
      code: "forbidden",
    });

    const mislabelled = [{ type: "attested", item: foreign, note: "Fine.", agent: "scout" }];
    await signAs("tom", ({ log }, signer) =>
      query(log, (moment) =>
        E.map((drafted) => ({ signer, draft: drafted, summary: [], answer: () => ({}) }))(
          draft(moment, signer, "attest", mislabelled),
        ),
      ),
    );
    expect(await ids("unused")).toContain(foreign);
    expect(await ids("unused")).not.toContain("unused:scout-research/look");
  });

  test("closes an item from the command line, which review itself never does", async () => {
    const { cli, log } = await open({ clock: manualClock(Date.now()) });
    const head = () => unwrap(query(log, ({ head }) => E.right(head)));
    const before = await head();
    const { exit, json } = await cli("review", "--json");
    expect([exit, json.items.length, await head()]).toEqual([0, 4, before]);
    const [{ id }] = json.items;
    expect(await cli("attest", id, "--note", " ", "--yes")).toMatchObject({ exit: 2 });
    expect(await cli("attest", `${id}x`, "--note", "Tried.", "--yes")).toMatchObject({
      exit: 2,
      stderr: expect.stringContaining(`Did you mean "${id}"`),
    });
    expect(await cli("attest", id, "--note", "Tried.", "--yes", "--json")).toMatchObject({
      exit: 0,
      json: { item: id, by: "ines" },
    });
    expect((await cli("review")).stdout).toMatch(/^Recovery routes never tried: 3\n/);
  });
});

test("a later review reads only what is new", async () => {
  const { ledger, log, ids, clock } = await open();
  clock.advance(30 * DAY);
  await Promise.all(Array.from({ length: 2000 }, (_, index) => ledger.authorize(read(index))));
  await ids("unused");
  await ledger.authorize(refund(1, 5));
  const reading = vi.spyOn(log.store, "read");
  expect(await ids("unused", { agent: "clerk" })).toEqual([
    "unused:clerk-daily/mail",
    "unused:clerk-daily/removals",
  ]);
  const pages = await Promise.all(reading.mock.results.map(({ value }) => value));
  expect(pages.flat().length).toBeLessThan(10);
});
