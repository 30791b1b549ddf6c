import { join } from "node:path";
import Database from "better-sqlite3";
import { describe, expect, test } from "vitest";
import { DAY } from "../../src/domain/policy/values.js";
import { describeAudit } from "../../src/projections/replay/text.js";
import { replay } from "../../src/services/oversight/replay.js";
import { unwrap } from "../../src/services/result.js";
import { EXAMPLE_POLICY, manualClock } from "../support/company.js";
import { Random } from "../support/random-policy.js";
import { liveRandomly, policyWith } from "./random-history.js";
import { openClocked, read, refund, refundStart } from "./support.js";

describe("an honest ledger", () => {
  test("shows no difference, whatever was asked of the gate", { timeout: 120_000 }, async () => {
    const reasons = new Set();
    const excuses = new Set();
    for (let seed = 1; seed <= Number(process.env.SEEDS ?? 5); seed++) {
      const company = await openClocked({ policy: policyWith() });
      const { decisions } = await liveRandomly(company, new Random(seed), { steps: 250 });
      const audit = await unwrap(replay(company.log));
      expect(audit, `seed ${seed}`).toMatchObject({ findings: [], decisions: decisions.length });
      expect(audit.same).toBeGreaterThan(decisions.length / 2);
      for (const { reason } of decisions) reasons.add(reason);
      for (const { recorded, lacking } of audit.undecidedGroups)
        if (recorded.verdict === "allow") for (const name of lacking) excuses.add(name);
    }
    expect([...reasons]).toEqual(
      expect.arrayContaining(
        `granted approved unknown_agent unknown_action stopped prohibited revoked outside_limits
         budget_exhausted rejected in_progress outcome_unknown already_done key_reused
         approval_required approval_pending missing_argument invalid_argument unexpected_argument
         missing_resource`.split(/\s+/),
      ),
    );
    // A start goes unchecked only where a rule looks at a withheld part of its URL.
    expect([...excuses].sort()).toEqual(["host"]);
  });

  test("remembers keys that have left memory", { timeout: 60_000 }, async () => {
    const { ledger, log } = await openClocked();
    const keyed = (index) => ledger.authorize({ ...read(1), key: `key-${index}` });
    await Promise.all(Array.from({ length: 9500 }, (_, index) => keyed(index)));
    expect(await keyed(3)).toMatchObject({ reason: "in_progress" });
    const progress = [];
    const audit = await unwrap(replay(log, { onProgress: (...told) => progress.push(told) }));
    expect(audit).toMatchObject({ decisions: 9501, same: 9501 });
    expect(progress.at(-1)).toEqual([audit.records, audit.records]);
  });
});

describe("a forged start that is well chained", () => {
  async function findingsAfter(forgery) {
    const company = await openClocked();
    await company.perform(refund(1, 40));
    const position = await company.forge([await forgery(company)]);
    const audit = await unwrap(replay(company.log));
    expect(audit.findings.map(({ id }) => id)).toEqual([`op-${position}`]);
    return audit.findings[0];
  }

  test("passes if it is just what the gate would have written", async () => {
    const { perform, forge, clock, log } = await openClocked();
    await perform(refund(1, 40));
    await forge([refundStart(clock, 30)]);
    expect(await unwrap(replay(log))).toMatchObject({ decisions: 2, same: 2 });
  });

  test("is found outside its grant", async () => {
    expect(await findingsAfter(({ clock }) => refundStart(clock, 5000))).toMatchObject({
      recorded: { verdict: "allow", reason: "granted" },
      replayed: { verdict: "needs_approval" },
    });
  });

  test("is found past its budget", async () => {
    const finding = await findingsAfter(async ({ clock, perform }) => {
      for (const order of [2, 3, 4, 5]) await perform(refund(order, 40));
      return refundStart(clock, 1);
    });
    expect(finding.replayed.verdict).toBe("needs_approval");
  });

  test("is found after a revocation", async () => {
    const finding = await findingsAfter(async ({ clock, admin }) => {
      await admin.revoke("clerk-refunds");
      return refundStart(clock, 1);
    });
    expect(finding.replayed).toEqual({ verdict: "block", reason: "revoked" });
  });

  test("is found if it understates what it spends", async () => {
    const finding = await findingsAfter(({ clock }) =>
      refundStart(clock, 30, { amounts: { amount: "0" } }),
    );
    expect(finding.message).toContain("other amounts");
  });

  test("is found if its resource is not the one that its arguments name", async () => {
    const finding = await findingsAfter(({ clock }) =>
      refundStart(clock, 30, { resource: "orders/other" }),
    );
    expect(finding.message).toContain("other resource");
  });

  test("is found with no effects at all", async () => {
    const finding = await findingsAfter(({ clock }) => refundStart(clock, 1, {}, { effects: [] }));
    expect(finding.message).toBe("It names no action.");
  });

  test.each([
    ["nobody has approved", async () => {}, "needs_approval"],
    ["was rejected", ({ admin }, id) => admin.reject(id), "block"],
    [
      "has a lapsed approval",
      async ({ admin, clock }, id) => admin.approve(id).then(() => clock.advance(DAY + 1)),
      "needs_approval",
    ],
    [
      "has been used",
      async ({ admin, perform }, id) => admin.approve(id).then(() => perform(refund("f", 500))),
      "needs_approval",
    ],
  ])("is found if it cites a request that %s", async (_, prepare, verdict) => {
    const finding = await findingsAfter(async (company) => {
      const { requestId } = await company.ledger.authorize(refund("f", 500));
      const request = Number(requestId.slice(4));
      const { digest } = (await company.log.entry(request)).events[0];
      await prepare(company, requestId);
      return refundStart(company.clock, 500, {}, { reason: "approved", request, digest });
    });
    expect(finding.replayed.verdict).toBe(verdict);
  });

  test("is found if it borrows the approval of another operation", async () => {
    const finding = await findingsAfter(async ({ ledger, admin, log, clock }) => {
      const { requestId } = await ledger.authorize(refund("f", 50));
      await admin.approve(requestId);
      const request = Number(requestId.slice(4));
      const { digest } = (await log.entry(request)).events[0];
      return refundStart(clock, 5000, {}, { reason: "approved", request, digest });
    });
    expect(finding.message).toMatch(/not the operation that req-\d+ put to people/);
  });
});

describe("the command", () => {
  test("exits 1 on a finding, and shows its text harmlessly", async () => {
    const { cli, perform, forge, clock, log } = await openClocked({
      clock: manualClock(Date.now()),
    });
    await perform(refund(1, 40));
    expect(await cli("replay")).toMatchObject({
      exit: 0,
      stdout: expect.stringMatching(/^Replayed 1 decision in \d+ records: 1 the same, 0 different/),
    });
    await forge([refundStart(clock, 1, { action: "wipe\u001b[2J" })]);
    expect(await cli("replay", "--json")).toMatchObject({ exit: 1, json: { different: 1 } });
    const text = describeAudit(await unwrap(replay(log))).join("\n");
    expect(text).toContain("wipe\\u{1b}[2J");
    expect(text).not.toContain("\u001b");
  });

  test("stops at damage, and leaves it to verify", async () => {
    const { cli, perform, log, draft } = await openClocked({ clock: manualClock(Date.now()) });
    await perform(refund(1, 40));
    for (let book = 0; book < 3; book++) await perform(read(book));
    const db = new Database(join(log.folder, "ledger.db"));
    db.exec(`UPDATE records SET record = replace(record, '"amount":40', '"amount":4')`);
    db.close();
    for (const words of [[], ["--policy", draft(EXAMPLE_POLICY)]]) {
      const { exit, json } = await cli("replay", ...words, "--json");
      expect([exit, json.error.code]).toEqual([1, "ledger_fault"]);
      expect(json.error.message).toMatch(/not a finding.*grantbook verify/);
    }
  });
});
