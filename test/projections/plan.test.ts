import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { describeChange } from "../../src/projections/plan/plan.js";
import {
  ACTIONS,
  DAY,
  mandate,
  NOW,
  OPERATIONS,
  randomPolicy,
  revoked,
  suspended,
  tableFrom,
  verdictOf,
} from "./support.js";

const BASE = {
  settings: { never: [{ action: ["mail.send"], when: { to: { like: ["*@out"] } } }] },
  people: { ann: { name: "Ann", admin: true }, bob: { name: "Bob" } },
  actions: {
    ...ACTIONS,
    pay: { ...ACTIONS.pay, approvers: ["ann", "bob"], quorum: 2, readback: { file: "paid" } },
  },
  agents: { bot: { owner: "ann", files: ["AGENTS.md"] } },
  mandates: {
    docs: mandate({
      all: { allow: ["doc.*"], resource: ["a/**"] },
      care: { ask: ["doc.edit"], resource: ["a/legal/*"] },
      mail: { allow: ["mail.send"] },
    }),
    money: mandate(
      { small: { allow: ["pay"], when: { amount: { max: 50 } }, otherwise: "ask" } },
      {
        ends: Date.UTC(2050, 1, 1),
        stop_after: { failed: 2 },
        budgets: { daily: { actions: ["pay"], sum: "amount", max: "200", per: "day" } },
      },
    ),
  },
  events: [],
};

/** Sets the value at a slash-separated path, or removes it. */
function edited(policy, path, value) {
  const copy = structuredClone(policy);
  const keys = path.split("/");
  const parent = keys.slice(0, -1).reduce((part, key) => part[key], copy);
  if (value === undefined) delete parent[keys.at(-1)];
  else parent[keys.at(-1)] = value;
  return copy;
}

const plan = (before, after) => describeChange(tableFrom(before), tableFrom(after), NOW);
const lines = (before, after) =>
  plan(before, after).map(({ widens, sentence }) => `${widens ? "!" : "-"} ${sentence}`);
const SMALL = "mandates/money/grants/small";
const DAILY = "mandates/money/budgets/daily";

describe("describeChange", () => {
  it.each([
    ["a higher max", `${SMALL}/when/amount/max`, 60],
    ["a later end", "mandates/money/ends", Date.UTC(2050, 2, 1)],
    ["a higher budget", `${DAILY}/max`, "201"],
    ["a shorter budget period", `${DAILY}/per`, "hour"],
    ["a new time zone under a daily budget", "settings/timezone", "Asia/Tokyo"],
    ["a removed stop_after", "mandates/money/stop_after", undefined],
    ["a removed ask", "mandates/docs/grants/care", undefined],
    ["a wider pattern", "mandates/docs/grants/all/resource", ["**"]],
    ["a lifted prohibition", "settings/never", []],
    ["a new action under an old wildcard", "actions/doc.burn", { risk: "R1" }],
    ["a new optional argument", "actions/mail.send/args/bcc", "string[]?"],
    ["undeclared arguments", "actions/mail.send/args", undefined],
    ["a resource template", "actions/pay/resource", "{tag}"],
    ["fewer approvers", "actions/pay/approvers", ["bob"]],
    ["a smaller quorum", "actions/pay/quorum", 1],
    ["a new owner", "agents/bot/owner", "bob"],
  ])("marks %s for the agent", (_, path, value) => {
    const changes = plan(BASE, edited(BASE, path, value));
    expect(changes).toContainEqual(expect.objectContaining({ agent: "bot", widens: true }));
  });

  it.each([
    ["people/bob/admin", true, "! Person bob now has admin true."],
    ["actions/pay/risk", "R2", '! Action pay now has risk "R2" (before: "R3").'],
    [
      "actions/pay/readback",
      undefined,
      '! Action pay no longer has readback (before: { file: "paid" }).',
    ],
    [
      "actions/doc.read/readback",
      { command: ["b", "a"] },
      '! Action doc.read now has readback { command: ["b", "a"] }.',
    ],
    ["settings/approval_expiry", 2 * DAY, "! The policy now has approval_expiry 2d."],
    ["agents/bot/files", ["B.md"], '- Agent bot now has files ["B.md"] (before: ["AGENTS.md"]).'],
    ["mandates/docs/purpose", "A\u202eB", '- Mandate docs now has purpose "A\\u{202e}B".'],
    [
      `${SMALL}/when/amount/max`,
      60,
      "! bot gains more of pay without asking under money: when amount is at most 60 (before: when amount is at most 50).",
    ],
    [
      "mandates/docs/grants/mail",
      undefined,
      '- bot loses mail.send without asking, except when any item of to matches "*@out" (ignoring case) (docs/mail).',
    ],
  ])("says a change of %s", (path, value, line) => {
    expect(lines(BASE, edited(BASE, path, value))).toContain(line);
  });

  it.each([
    ["a lower max", `${SMALL}/when/amount/max`, 40],
    ["an earlier end", "mandates/money/ends", NOW + DAY],
    ["a lower budget", `${DAILY}/max`, "199.5"],
    ["a longer budget period", `${DAILY}/per`, "week"],
    ["a removed otherwise", `${SMALL}/otherwise`, undefined],
    ["a removed grant", "mandates/docs/grants/all", undefined],
    ["a removed mandate", "mandates/money", undefined],
    ["a narrower prefix", "mandates/docs/grants/all/resource", ["a/b/**", "a/*.md"]],
    ["an allow made an ask", "mandates/docs/grants/mail", { ask: ["mail.send"] }],
    ["an added prohibition", "agents/bot/never", [{ action: ["doc.*"], resource: ["a/x/**"] }]],
    ["a wider prohibition", "settings/never/0/when/to/like", ["*out"]],
    ["a dropped optional argument", "actions/mail.send/args/tag", undefined],
    ["a needless prohibition", "agents/bot/never", BASE.settings.never],
    ["a revoked ask", "events", [revoked("docs/care")]],
    ["a stop", "events", [{ type: "stopped", agent: "*" }]],
  ])("says %s, and does not mark it", (_, path, value) => {
    const changes = plan(BASE, edited(BASE, path, value));
    expect(changes).not.toEqual([]);
    expect(changes.filter(({ widens }) => widens)).toEqual([]);
  });

  it("finds no effect in a rename or a reordering", () => {
    const { docs, money } = BASE.mandates;
    expect(lines(BASE, { ...BASE, mandates: { money, docs } })).toEqual([]);
    expect(lines(BASE, { ...BASE, mandates: { money, papers: docs } })).toEqual([
      "- Mandate docs is removed, with no effect on what bot may do.",
      "- Mandate papers is added, with no effect on what bot may do.",
    ]);
  });

  it("marks a rename that would reset a budget, or escape a hole or a suspension", () => {
    const { docs, money } = BASE.mandates;
    const widenings = (events, mandates) =>
      lines({ ...BASE, events }, { ...BASE, events, mandates }).filter((line) => line[0] === "!");
    expect(widenings([], { docs, cash: money })[0]).toContain("has spent does not count here");
    expect(widenings([revoked("docs/care")], { papers: docs, money })).not.toEqual([]);
    expect(widenings([suspended("docs")], { papers: docs, money })).not.toEqual([]);
  });

  it("marks what a stopped agent will gain once it is resumed", () => {
    const stopped = { ...BASE, events: [{ type: "stopped", agent: "bot" }] };
    expect(plan(stopped, edited(stopped, `${DAILY}/max`, "900"))).toMatchObject([{ widens: true }]);
    expect(lines(stopped, BASE)).toEqual(["! bot is resumed."]);
  });

  it("finds the one change among thousands of grants of one action", () => {
    const grant = (max) => ({ allow: ["mail.send"], when: { tag: { in: [`t${max}`] } } });
    const grants = Object.fromEntries(Array.from({ length: 3000 }, (_, n) => [`g${n}`, grant(n)]));
    const before = { mandates: { m: mandate(grants) } };
    expect(plan(before, edited(before, "mandates/m/grants/g2500", grant(-1)))).toHaveLength(1);
  });
});

const PATHS = [
  ...["settings/never", "agents/bot/never", "events", "mandates/n", "actions/pay"],
  ...["actions/doc.read", "actions/doc.edit", "actions/mail.send"],
  ...["budgets", "starts", "ends", "run", "grants/g", "grants/h", "grants/i"].map(
    (key) => `mandates/m/${key}`,
  ),
  ...["resource", "when"].flatMap((key) => [
    `mandates/m/grants/g/${key}`,
    `mandates/m/grants/h/${key}`,
  ]),
];
const valueAt = (policy, path) => path.split("/").reduce((part, key) => part?.[key], policy);

const CIRCUMSTANCES = [
  {},
  { run: "r1" },
  { run: "r1", spent: 1 },
  { run: "r2", spent: 50 },
  { run: "r1", now: NOW + 3 * DAY },
  { run: "r1", now: NOW + 9 * DAY },
];

const isWider = (was, is) =>
  is === "allow" ? was !== "allow" : is === "needs_approval" && was === "block";

it("marks every change that makes the gate more permissive, and leaves none silent", () => {
  const counts = { marked: 0, unmarked: 0 };
  const property = fc.property(
    randomPolicy,
    randomPolicy,
    fc.constantFrom(...PATHS),
    (policy, other, path) => {
      fc.pre(valueAt(policy, path.replace(/\/?[^/]*$/, "") || "settings") !== undefined);
      const changed = edited(policy, path, valueAt(other, path));
      for (const pair of [
        [policy, changed],
        [changed, policy],
      ]) {
        const [before, after] = pair.map(tableFrom);
        const changes = describeChange(before, after, NOW);
        const isMarked = changes.some(({ agent, widens }) => agent === "bot" && widens);
        counts[isMarked ? "marked" : "unmarked"]++;
        for (const circumstances of isMarked ? [] : CIRCUMSTANCES) {
          for (const operation of OPERATIONS) {
            const [was, is] = [before, after].map((table) =>
              verdictOf(table, operation, circumstances),
            );
            const isSilent =
              changes.length === 0 && was !== is && ![was, is].includes("insufficient_data");
            if (isWider(was, is) || isSilent) {
              expect({ operation, circumstances, was, is, changes }).toBeUndefined();
            }
          }
        }
      }
    },
  );
  fc.assert(property, { seed: 21, numRuns: 600 });
  expect(Math.min(counts.marked, counts.unmarked)).toBeGreaterThan(100);
});
