import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { DAY } from "../../src/domain/policy/values.js";
import { reportCells, reportMarkdown, reportText } from "../../src/projections/outcomes/text.js";
import { escalate } from "../../src/services/escalations/escalate.js";
import { reportIn } from "../../src/services/oversight/report.js";
import { unwrap } from "../../src/services/result.js";
import { openClocked, refund } from "../replay/support.js";

const FILE = "agents/clerk/AGENTS.md";
const UPDATE = { action: "stock.update", args: { isbn: "1", count: 3 } };

async function open() {
  const company = await openClocked();
  let order = 0;
  return {
    ...company,
    report: (options) => unwrap(reportIn(company.project, options)),
    ask: (about) =>
      unwrap(escalate(company.project, { agent: "clerk", question: "May I?", ...about })),
    request: (count) =>
      Promise.all(
        Array.from({ length: count }, () => company.ledger.authorize(refund(order++, 500))),
      ),
  };
}

test("each interruption counts once, in its week, and only if it reached a person", async () => {
  const { report, ask, request, ledger, clock } = await open();
  await request(2);
  await ledger.authorize(refund(0, 500));
  for (const about of [
    { category: "money" },
    { category: "money" },
    { domain: "buying" },
    { domain: "shop" },
  ])
    await ask(about);
  clock.advance(7 * DAY);
  await ask({ agent: "scout" });
  const none = { requests: 0, prompts: 0, needless: 0 };
  expect((await report()).interruptions).toEqual([
    {
      ...none,
      agent: "clerk",
      week: "2030-01-07",
      requests: 2,
      escalations: 1,
      interruptions: 3,
      needless: 1,
    },
    { ...none, agent: "scout", week: "2030-01-14", escalations: 1, interruptions: 1 },
  ]);
  expect((await report({ agent: "scout" })).interruptions).toHaveLength(1);
  expect((await report({ until: "2030-01-13" })).interruptions).toHaveLength(1);
  expect((await report({ mandate: "clerk-refunds" })).interruptions).toMatchObject([
    { interruptions: 2 },
  ]);
});

test("a rise doubles the week before, even where that week is outside the period", async () => {
  const { report, request, clock } = await open();
  for (const count of [4, 7, 14, 1, 3, 0, 3]) {
    await request(count);
    clock.advance(7 * DAY);
  }
  const rises = async (options) =>
    (await report(options)).rises.map(({ before, count }) => [before, count]);
  expect(await rises({ since: "2030-01-01" })).toEqual([
    [7, 14],
    [0, 3],
  ]);
  expect(await rises({ since: "2030-01-15", until: "2030-01-20" })).toEqual([]);
  expect(await rises({ since: "2030-01-23", until: "2030-01-27" })).toEqual([[7, 14]]);
});

test("a rise points to the stale sentence on the same action, in every format", async () => {
  const { report, ask, dir, read } = await open();
  for (let count = 0; count < 3; count++) await ask({ operation: UPDATE });
  expect((await report()).rises).toEqual([
    {
      agent: "clerk",
      week: "2030-01-07",
      of: "needless",
      count: 3,
      before: 0,
      actions: ["stock.update"],
    },
  ]);

  const stale = "Always ask before you correct stock levels.";
  const text = `${read(FILE)}\nAlways ask before you read stock levels.\n\n${stale}\n`;
  writeFileSync(join(dir, FILE), text);
  const line = text.split("\n").indexOf(stale) + 1;
  const made = await report();
  expect(made.rises[0].drift).toEqual({ file: FILE, line, text: stale, action: "stock.update" });
  for (const render of [reportText, reportMarkdown, reportCells]) {
    const shown = render(made).join("\n");
    expect(shown).toContain("3 needless escalations");
    expect(shown).toContain(`${FILE}:${line}`);
  }
  const [heading, ...rows] = reportCells(made);
  expect(rows.map((row) => [row[0], row[heading.indexOf("needless")]])).toEqual([
    ["week", 3],
    ["rise", undefined],
  ]);
});
