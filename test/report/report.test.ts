import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fromMarkdown } from "mdast-util-from-markdown";
import { describe, expect, test, vi } from "vitest";
import { DAY, HOUR, MINUTE, SECOND } from "../../src/domain/policy/values.js";
import { csvText } from "../../src/projections/csv.js";
import { reportCells, reportMarkdown, reportText } from "../../src/projections/outcomes/text.js";
import { report } from "../../src/services/oversight/report.js";
import { unwrap } from "../../src/services/result.js";
import { liveRandomly, policyWith } from "../replay/random-history.js";
import { mail, openClocked, read, refund } from "../replay/support.js";
import { EXAMPLE_POLICY, manualClock } from "../support/company.js";
import { Random } from "../support/random-policy.js";

async function open(options) {
  const company = await openClocked(options);
  mkdirSync(join(company.dir, "drafts"));
  return {
    ...company,
    report: (asked) => unwrap(report(company.log, asked)),
    /** Authorises `content`, and leaves `written` in the file. */
    review(name, content, written = content) {
      writeFileSync(join(company.dir, "drafts", name), written);
      const args = { path: `drafts/${name}`, content };
      return company.perform({ agent: "scribe", action: "review.draft", args });
    },
    unreadable: (order) =>
      company.ledger.run(refund(order, 1), {
        execute: () => "done",
        readback: () => Promise.reject(new Error("the bank is closed")),
      }),
  };
}

const kinds = ({ attention }) => attention.map(({ kind }) => kind);
const readMany = (ledger, count) =>
  Promise.all(Array.from({ length: count }, (_, index) => ledger.authorize(read(index))));

describe("counts", () => {
  test("tell every outcome apart, with those that need a person first", async () => {
    const company = await open();
    const { ledger, perform, clock, review } = company;
    await review("a.md", "good");
    const mismatched = await review("b.md", "five stars", "one star");
    await company.unreadable(1);
    await perform(refund(2, 5));
    await perform(refund(3, 5), { status: "failed" });
    await perform(refund(4, 5), { status: "failed", noEffect: true });
    await ledger.authorize(refund(5, 5));
    await ledger.authorize(read(1));
    clock.advance(HOUR);
    await ledger.authorize(read(2));
    await ledger.authorize({ ...read(3), agent: "scribe" });

    const made = await company.report();
    const none = {
      verified: 0,
      mismatched: 0,
      unreadable: 0,
      claimed: 0,
      failed: 0,
      unknown: 0,
      running: 0,
    };
    expect(made.rows).toEqual([
      { agent: "clerk", mandate: "clerk-daily", ...none, unknown: 1, running: 1, total: 2 },
      {
        agent: "clerk",
        mandate: "clerk-refunds",
        ...none,
        unreadable: 1,
        claimed: 1,
        failed: 2,
        unknown: 1,
        total: 5,
      },
      { agent: "scribe", mandate: "scribe-reviews", ...none, verified: 1, mismatched: 1, total: 2 },
    ]);
    expect(made.totals.total).toBe(9);
    expect(kinds(made)).toEqual(["mismatched", "failed", "unknown", "unreadable"]);
    expect(made.attention[0]).toMatchObject({
      differences: [{ at: "content", expected: "five stars", observed: "one star" }],
      command: `grantbook resolve ${mismatched} --status succeeded`,
      alternative: `grantbook resolve ${mismatched} --status failed`,
    });
    expect(made.attention[3].problem).toContain("the bank is closed");
    expect(kinds(await company.report({ agent: "scribe" }))).toEqual(["mismatched"]);
    expect((await company.report({ mandate: "clerk-daily" })).totals.total).toBe(2);
    expect(await company.report({ limit: 1 })).toMatchObject({ needsPerson: 4, attention: [{}] });
  });

  test("equal each operation's own story, in a random history", { timeout: 120_000 }, async () => {
    for (const seed of [1, 2, 3]) {
      const company = await open({ policy: policyWith() });
      const random = new Random(seed);
      const started = [];
      for (let round = 0; round < 3; round++) {
        started.push(...(await liveRandomly(company, random, { steps: 200 })).started);
        const stories = await Promise.all(started.map((id) => company.ledger.operation(id)));
        const times = random.some(stories, 2, 2).map(({ startedAt }) => new Date(startedAt));
        const [since, until] = times.sort((a, b) => a - b);
        const expected = { total: 0 };
        for (const { startedAt, outcome } of stories) {
          if (new Date(startedAt) < since || new Date(startedAt) > until) continue;
          const name = outcome === "started" ? "running" : outcome;
          expected[name] = (expected[name] ?? 0) + 1;
          expected.total++;
        }
        const { totals } = await company.report({ since, until, by: "day" });
        expect(Object.fromEntries(Object.entries(totals).filter(([, n]) => n !== 0))).toEqual(
          expected,
        );
      }
    }
  });

  test("fall in the periods of the policy's time zone", async () => {
    // Lisbon is an hour ahead in summer, and this is the last evening of a week and of a month.
    const { perform, clock, report } = await open({
      clock: manualClock(Date.parse("2030-06-30T22:59:00Z")),
    });
    await perform(read(1));
    clock.advance(MINUTE);
    await perform(read(2));
    const periods = async (by) => (await report({ by })).rows.map(({ period }) => period);
    expect(await periods("day")).toEqual(["2030-06-30", "2030-07-01"]);
    expect(await periods("week")).toEqual(["2030-06-24", "2030-07-01"]);
    expect(await periods("month")).toEqual(["2030-06", "2030-07"]);
    for (const asked of [{ until: "2030-06-30" }, { since: "2030-07-01" }, { since: "30s" }])
      expect((await report(asked)).totals.total).toBe(1);
  });

  test("count a call under two mandates once", async () => {
    const { perform, report } = await open();
    const effects = [refund(1, 5), read(1)].map(({ agent: _, ...effect }) => effect);
    await perform({ agent: "clerk", effects });
    for (const asked of [{}, { mandate: "clerk-refunds" }])
      expect((await report(asked)).rows).toMatchObject([
        { mandate: "clerk-daily+clerk-refunds", total: 1 },
      ]);
  });

  test("take in a late word on a past period, without reading what lies between", async () => {
    const { ledger, admin, perform, clock, log, report } = await open();
    const [late, resolved] = [await ledger.authorize(read(1)), await perform(refund(1, 5))];
    clock.advance(DAY);
    await readMany(ledger, 6000);
    const past = { since: "2030-01-07", until: "2030-01-07" };
    expect((await report(past)).totals).toMatchObject({ unknown: 1, claimed: 1, total: 2 });
    await ledger.finish(late.operationId, { status: "succeeded" });
    await admin.resolve(resolved, { status: "failed" });

    const reading = vi.spyOn(log.store, "read");
    expect((await report(past)).totals).toMatchObject({
      unknown: 0,
      claimed: 1,
      failed: 1,
      total: 2,
    });
    const pages = await Promise.all(reading.mock.results.map(({ value }) => value));
    expect(pages.flat().length).toBeLessThan(2200);
  });

  test("take in a finish that comes just after its lease, among many that lapsed", async () => {
    const { ledger, clock, report } = await open();
    const [first] = await readMany(ledger, 1000);
    clock.advance(15 * MINUTE - 10 * SECOND);
    await ledger.authorize(read("a"));
    clock.advance(20 * SECOND);
    await readMany(ledger, 50);
    await ledger.finish(first.operationId, { status: "succeeded" });
    expect((await report()).totals).toMatchObject({ claimed: 1, unknown: 999, running: 51 });
  });

  test("survive a clock that was set back", async () => {
    const { perform, admin, clock, report } = await open();
    await perform(read(1));
    clock.advance(400 * DAY);
    await perform(read(2));
    clock.advance(-399 * DAY);
    await admin.recover("the clock ran ahead");
    await perform(read(3));
    expect((await report()).totals.total).toBe(2);
  });
});

describe("what needs a person", () => {
  test("is shown however old, and says when its differences are erased", async () => {
    const { review, ledger, clock, report } = await open();
    await review("a.md", "five stars", "one star");
    await ledger.authorize(refund(1, 5));
    clock.advance(100 * DAY);
    await ledger.erase();
    const made = await report();
    expect([made.rows, kinds(made)]).toEqual([[], ["mismatched", "unknown"]]);
    expect(made.attention[0].erased).toBe(true);
    expect(JSON.stringify(made)).not.toContain("star");
    expect(reportText(made).join("\n")).toContain("What differed has been erased");
  });

  test("does not say that an unreadable system differed", async () => {
    const { unreadable, ledger, clock, report } = await open();
    await unreadable(1);
    clock.advance(100 * DAY);
    await ledger.erase();
    const made = await report();
    for (const lines of [reportText(made), reportMarkdown(made)])
      expect(lines.join("\n")).toMatch(
        /Why it could not be read has been erased.*--status failed/s,
      );
  });

  test("goes once it is resolved or withdrawn", async () => {
    const { review, admin, report } = await open();
    const [first, second] = [await review("a.md", "x", "y"), await review("b.md", "x", "y")];
    expect(kinds(await report())).toEqual(["mismatched", "mismatched"]);
    await admin.resolve(first, { status: "failed" });
    await admin.withdraw(second, { cause: "wrong text" });
    expect((await report()).attention).toMatchObject([
      { kind: "withdrawal", command: `grantbook withdraw ${second} --check TEXT` },
    ]);
    await admin.withdraw(second, { check: "the file is gone" });
    expect(await report()).toMatchObject({ attention: [], totals: { failed: 1, mismatched: 1 } });
  });

  test("is to be withdrawn, if a reading contradicts a person's resolution", async () => {
    const { ledger, admin, clock, report, dir } = await open();
    const args = { path: "drafts/a.md", content: "x" };
    writeFileSync(join(dir, args.path), "y");
    const { operationId } = await ledger.authorize({
      agent: "scribe",
      action: "review.draft",
      args,
    });
    clock.advance(HOUR);
    await admin.resolve(operationId, { status: "succeeded" });
    await ledger.readback();
    expect((await report()).attention).toMatchObject([
      { kind: "mismatched", command: `grantbook withdraw ${operationId} --cause TEXT` },
    ]);
  });

  test("may be only a lagging system", async () => {
    const policy = EXAMPLE_POLICY.replace('expect: "{content}"', 'expect: "{content}", within: 1h');
    const { review, ledger, report, dir } = await open({ policy });
    await review("a.md", "x", "y");
    expect((await report()).attention).toMatchObject([{ command: "grantbook readback" }]);
    writeFileSync(join(dir, "drafts/a.md"), "x");
    await ledger.readback();
    expect(await report()).toMatchObject({ attention: [], totals: { verified: 1, total: 1 } });
  });

  test("includes a suspended mandate, until it is resumed", async () => {
    const { perform, admin, report } = await open();
    for (const order of [1, 2, 3])
      await perform(refund(order, 5), { status: "failed", noEffect: true });
    expect((await report()).attention).toMatchObject([
      {
        kind: "suspended",
        mandate: "clerk-refunds",
        command: "grantbook resume clerk --cause TEXT",
      },
    ]);
    await admin.resume("clerk", "the bank is back");
    expect((await report()).attention).toEqual([]);
  });

  test("does not rest on a summary of other records", async () => {
    const { review, log, report } = await open();
    await review("a.md", "x", "y");
    await report();
    const { marks, kept } = log.cache.note("report 3");
    const other = [[marks[0][0], "other"]];
    log.cache.setNote("report 3", { marks: other, kept: { ...kept, doubts: [] } });
    expect(kinds(await report())).toEqual(["mismatched"]);
  });
});

describe("formats", () => {
  const HOSTILE = "=1+1 <img src=x> [a](http://b) `c` **d** |\n# e \u001b[2J\u202e";

  async function hostileReport() {
    const company = await open();
    await company.review("`<b>*x*.md", "plain", HOSTILE);
    await company.admin.withdraw(await company.perform(mail("a@example.org")), { cause: HOSTILE });
    return company.report();
  }

  test("keep users' text as text", async () => {
    const made = await hostileReport();
    const [text, markdown] = [reportText(made).join("\n"), reportMarkdown(made).join("\n")];
    const csv = csvText(reportCells(made));
    for (const output of [text, markdown, csv]) {
      expect(output).toContain("img src=x");
      for (const unseen of ["\u001b", "\u202e", "\n# e"]) expect(output).not.toContain(unseen);
    }
    const nodes = (node) => [node, ...(node.children ?? []).flatMap(nodes)];
    const types = nodes(fromMarkdown(markdown)).map(({ type }) => type);
    expect(new Set(types)).toEqual(
      new Set(["root", "heading", "text", "list", "listItem", "paragraph", "strong", "inlineCode"]),
    );
    expect(types.filter((type) => type === "strong")).toHaveLength(2);
    expect(csv).not.toMatch(/(^|,)"?[=+@-]/m);
  });

  test("are chosen on the command line", async () => {
    const { cli, review } = await open({ clock: manualClock(Date.now()) });
    await review("a.md", "x", "y");
    const output = async (...words) => (await cli("report", ...words)).stdout;
    expect(await output()).toMatch(
      /^Needs a person: 1\n\n {2}MISMATCHED[\s\S]*\nscribe +scribe-reviews +0 +1 /,
    );
    expect(await output("--format", "markdown")).toContain(
      "| `scribe` | `scribe-reviews` | 0 | 1 |",
    );
    expect(await output("--format", "csv")).toContain(
      "\r\ncount,scribe,scribe-reviews,,0,1,0,0,0,0,0,1,",
    );
    expect(JSON.parse(await output("--format", "json")).totals.mismatched).toBe(1);
    expect(await cli("report", "scribe", "--json")).toMatchObject({
      exit: 0,
      json: { needsPerson: 1 },
    });
    expect((await cli("report", "--json", "--format", "csv")).exit).toBe(2);
  });
});

test.each([
  [{ agent: "clerck" }, 'Did you mean "clerk"'],
  [{ mandate: "clerk-refund" }, 'Did you mean "clerk-refunds"'],
  [{ since: "01/02/2030" }, "ambiguous"],
  [{ since: "2030" }, "YYYY-MM-DD"],
  [{ since: "2030-01-02", until: "2030-01-01" }, "is after the end"],
  [{ by: "year" }, "by:"],
])("%j is refused", async (asked, message) => {
  await expect((await open()).report(asked)).rejects.toThrow(message);
});
