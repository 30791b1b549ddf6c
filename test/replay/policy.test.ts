import { describe, expect, test } from "vitest";
import { DAY, HOUR, MINUTE } from "../../src/domain/policy/values.js";
import { describeTrial } from "../../src/projections/replay/text.js";
import { replayPolicy } from "../../src/services/oversight/replay.js";
import { describePlan } from "../../src/services/policy/apply.js";
import { unwrap } from "../../src/services/result.js";
import { EXAMPLE_POLICY, manualClock } from "../support/company.js";
import { Random } from "../support/random-policy.js";
import { liveRandomly, policyWith, randomCall } from "./random-history.js";
import { mail, openClocked, read, refund } from "./support.js";

function edited(from, to, policy = EXAMPLE_POLICY) {
  expect(policy).toContain(from);
  return policy.replace(from, to);
}

const tryOut = ({ log, draft }, policy) => unwrap(replayPolicy(log, draft(policy)));

const moves = ({ groups }) =>
  groups.map(({ count, recorded, replayed }) => `${count} ${recorded.reason} > ${replayed.reason}`);

describe("replay --policy", () => {
  test("changes nothing under the policy that was in force", { timeout: 120_000 }, async () => {
    for (let seed = 1; seed <= Number(process.env.SEEDS ?? 3); seed++) {
      const company = await openClocked({ policy: policyWith() });
      const living = { steps: 250, governs: false };
      const { decisions } = await liveRandomly(company, new Random(seed), living);
      const trial = await tryOut(company, policyWith());
      expect(trial, `seed ${seed}`).toMatchObject({ groups: [], decisions: decisions.length });
      expect(trial.same).toBeGreaterThan(0.85 * decisions.length);
    }
  });

  test("agrees with a real ledger that had the other policy", { timeout: 120_000 }, async () => {
    const other = policyWith({ daily: 60, limit: 70, perRun: 4, mail: "allow" });
    for (let seed = 1; seed <= Number(process.env.SEEDS ?? 2); seed++) {
      const random = new Random(seed);
      const clock = manualClock();
      const was = await openClocked({ policy: policyWith(), clock });
      const would = await openClocked({ policy: other, clock });
      const wouldBe = { allow: 0, needs_approval: 0, block: 0, insufficient_data: 0 };
      for (let step = 0; step < 200; step++) {
        const call = randomCall(random, { faults: 0, keys: 0 });
        if (/web\.|https|\.\.\/up/.test(JSON.stringify(call))) continue;
        // Each call is new, so that none is the retry of a request.
        call.effects.push({ action: "web.get", args: { url: `https://in.example/${step}` } });
        const [a, b] = [await was.ledger.authorize(call), await would.ledger.authorize(call)];
        const refunded = a.verdict === "allow" && random.chance(0.3);
        const ending = refunded ? { status: "failed", noEffect: true } : { status: "succeeded" };
        if (a.verdict === "allow") await was.ledger.finish(a.operationId, ending);
        if (b.verdict === "allow") await would.ledger.finish(b.operationId, ending);
        if (a.verdict !== b.verdict) wouldBe[b.verdict]++;
        clock.advance(random.pick([0, MINUTE, HOUR]));
      }
      expect(wouldBe.allow).toBeGreaterThan(3);
      expect(await tryOut(was, other), `seed ${seed}`).toMatchObject({ wouldBe, undecided: 0 });
    }
  });

  test("counts a budget as that policy would have", async () => {
    const company = await openClocked();
    for (const order of [1, 2, 3, 4]) await company.perform(refund(order, 30));
    company.clock.advance(DAY);
    await company.perform(refund(5, 30));
    const trial = await tryOut(company, edited("max: 200", "max: 60"));
    expect(moves(trial)).toEqual(["2 granted > approval_required"]);
    expect(trial).toMatchObject({ decisions: 5, same: 3, groups: [{ widens: false }] });
  });

  test("gives a late refund back to the mandate that would have paid", async () => {
    const company = await openClocked();
    const first = await company.perform(refund(1, 40));
    const second = await company.perform(refund(2, 40));
    await company.admin.resolve(second, { status: "failed", noEffect: true });
    await company.perform(refund(3, 40));
    await company.admin.resolve(first, { status: "failed", noEffect: true });
    await company.perform(refund(4, 40));
    const renamed = edited("clerk-refunds:", "other:", edited("max: 200", "max: 40"));
    // The second and third would not have started, so only the first has anything to give back.
    expect(moves(await tryOut(company, renamed))).toEqual(["2 granted > approval_required"]);
  });

  test("spends once for a request that would have been allowed", async () => {
    const company = await openClocked();
    await company.ledger.authorize(refund(1, 100));
    await company.perform(refund(1, 100));
    await company.perform(refund(2, 100));
    await company.admin.reject((await company.ledger.authorize(refund(3, 45))).requestId);
    const trial = await tryOut(
      company,
      edited("max: 200", "max: 245", edited("max: 40", "max: 100")),
    );
    expect(moves(trial)).toEqual(["3 approval_required > granted"]);
    expect(trial).toMatchObject({ rejectedButAllowed: 1, groups: [{ widens: true }] });
    expect(describeTrial(trial).at(-1)).toContain("1 request that a person rejected");
  });

  test("holds past approvals to the new quorum", async () => {
    const company = await openClocked();
    await company.perform(refund(1, 100));
    const trial = await tryOut(company, edited("lease: 2m", "lease: 2m\n    quorum: 2"));
    expect(moves(trial)).toEqual(["1 approved > approval_pending"]);
  });

  test("keeps revocations and stops as they were", async () => {
    const company = await openClocked();
    const { ledger, admin } = company;
    const elsewhere = { ...read(1), resource: "maps/1" };
    await ledger.authorize(elsewhere);
    await admin.stop("clerk");
    await ledger.authorize(elsewhere);
    await admin.resume("clerk", "fine");
    await admin.revoke("clerk-daily/stock");
    await ledger.authorize(elsewhere);
    const trial = await tryOut(company, edited('resource: "books/*"', 'resource: "**"'));
    expect(moves(trial)).toEqual(["1 outside_limits > granted"]);
  });

  test("says which argument it lacks, instead of guessing", async () => {
    const company = await openClocked();
    await company.perform(mail("a@example.org"));
    await company.perform({ ...read(1), args: { shelf: "top" } });
    await company.perform(read(2));
    const policy = edited(
      "title: read stock levels",
      'title: read stock levels\n    args: { shelf: "string?" }',
      edited("subject: text", "subject: string"),
    );
    const trial = await tryOut(company, policy);
    expect(trial).toMatchObject({ decisions: 4, same: 1, different: 0, undecided: 3 });
    expect(describeTrial(trial).join("\n")).toMatch(
      /mail\.send, allow \(approved\): subject was not recorded[\s\S]*shelf was not recorded/,
    );
  });

  test("needs no argument to see that an action would be prohibited", async () => {
    const company = await openClocked();
    await company.perform({ agent: "scout", action: "wishlist.add", args: { title: "Emma" } });
    const policy = edited(
      "enforced: false",
      "args: { title: string }",
      edited('      wishes: { allow: "wishlist.*" }\n', ""),
    );
    expect(moves(await tryOut(company, policy))).toEqual(["1 granted > not_granted"]);
  });

  test("bounds its output", async () => {
    const company = await openClocked();
    const agents = Array.from({ length: 150 }, (_, index) => `new-${index}`);
    await Promise.all(agents.map((agent) => company.ledger.authorize({ ...read(1), agent })));
    const cards = agents.map((id) => `  ${id}: { owner: ines }\n`).join("");
    const mandates = agents.map(
      (id) => `  ${id}: { agent: ${id}, grants: { g: { allow: stock.read } } }\n`,
    );
    const trial = await tryOut(
      company,
      edited("\nagents:\n", `\nagents:\n${cards}`) + mandates.join(""),
    );
    expect([trial.different, trial.groups.length]).toEqual([150, 100]);
    expect(describeTrial(trial)).toContain("  And 50 more, in smaller groups.");
  });

  test("is a command that exits 0, or 2 for a policy with errors", async () => {
    const { cli, perform, draft } = await openClocked({ clock: manualClock(Date.now()) });
    await perform(refund(1, 30));
    const tried = await cli("replay", "--policy", draft(edited("max: 40", "max: 10")), "--json");
    expect(tried).toMatchObject({
      exit: 0,
      json: { different: 1, wouldBe: { needs_approval: 1 } },
    });
    expect(await cli("replay", "--policy", draft("agnets: {}"))).toMatchObject({ exit: 2 });
  });
});

describe("plan", () => {
  test("leads with each agent, and ends with history and a count of widenings", async () => {
    const { ledger, perform, writePolicy, admin } = await openClocked();
    await perform(refund(1, 50));
    await perform(read(1));
    expect(describePlan(await ledger.plan())).toEqual(["The ledger already holds this policy."]);
    writePolicy(
      edited(
        "name: Clara",
        "name: Cleo",
        edited("name: Tom Okafor", "name: Tom", edited("max: 40", "max: 60")),
      ),
    );
    const plan = await ledger.plan();
    expect(describePlan(plan)).toEqual([
      "Agent clerk",
      expect.stringMatching(/^ {2}WIDENS {2}clerk gains more of order\.refund/),
      expect.stringMatching(/^ {10}Agent clerk now has name "Cleo"/),
      "",
      "Other changes",
      expect.stringMatching(/^ {10}Person tom now has name "Tom"/),
      "",
      "Of 3 recent decisions, under this policy: 2 the same, 1 different (1 allowed).",
      "grantbook replay --policy FILE shows which.",
      "3 changes; 1 widens authority.",
    ]);
    expect((await admin.apply()).history).toBeUndefined();
  });

  test("counts only the last 30 days, and takes --regrant into account", async () => {
    const { ledger, admin, clock } = await openClocked();
    await admin.revoke("clerk-daily/stock");
    await ledger.authorize(read(1));
    clock.advance(31 * DAY);
    const regrant = ["clerk-daily/stock"];
    expect((await ledger.plan({ regrant })).history).toBeUndefined();
    await ledger.authorize(read(2));
    expect((await ledger.plan({ regrant })).history).toMatchObject({ decisions: 1, different: 1 });
  });

  test("follows every kind of change to Authority", async () => {
    const { ledger, admin, enrol, perform, clock, writePolicy } = await openClocked();
    await enrol("tom");
    for (const order of [1, 2]) await perform(refund(order, 5), { status: "failed" });
    await admin.resolve(await perform(refund(3, 5)), { status: "failed" });
    expect((await ledger.authorize(refund(4, 5))).reason).toBe("stopped");
    await admin.resume("clerk", "the bank is back");
    await admin.stop("scout");
    clock.advance(DAY);
    await perform(read(1));
    clock.advance(-DAY);
    await admin.recover("the clock ran ahead");
    writePolicy(edited("name: Clara", "name: Cleo"));
    expect(await ledger.plan()).toMatchObject({ warnings: [], history: { same: 5, different: 0 } });
  });

  test("reads only the tail of a long ledger, from the spending and authority of the time", {
    timeout: 60_000,
  }, async () => {
    // Large enough to be signed in parts.
    const filler = Array.from(
      { length: 200 },
      (_, i) => `  x.${i}: { risk: R0, title: ${"t".repeat(3500)} }\n`,
    );
    const policy = edited("\nactions:\n", `\nactions:\n${filler.join("")}`);
    const { ledger, admin, perform, writePolicy } = await openClocked({ policy });
    for (const order of [1, 2, 3]) await perform(refund(order, 40));
    await admin.revoke("scout-research");
    const { requestId } = await ledger.authorize(mail("a@example.org"));
    await admin.approve(requestId);
    await Promise.all(
      Array.from({ length: 5100 }, () => ledger.authorize({ ...read(1), agent: "scout" })),
    );
    await perform(mail("a@example.org"));
    for (const order of [4, 5]) await perform(refund(order, 40));
    await ledger.authorize(refund(6, 40));
    writePolicy(edited("max: 200", "max: 160", policy));
    const { history, warnings } = await ledger.plan();
    expect(warnings).toEqual([]);
    expect(history.decisions).toBeLessThan(5000);
    expect(history).toMatchObject({ different: 1, undecided: 1, wouldBe: { needs_approval: 1 } });
  });
});
