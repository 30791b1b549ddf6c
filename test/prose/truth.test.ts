import { beforeAll, describe, expect, it } from "vitest";
import { judge } from "../../src/domain/gate/gate.js";
import { tableOf } from "../../src/domain/gate/table.js";
import { renderIdentity } from "../../src/projections/identity/identity.js";
import { Random, randomTime } from "../support/random-policy.js";
import { laterTime, richAuthority, richOperation } from "./policies.js";
import { predict } from "./predict.js";
import { readIdentity } from "./reader.js";

const POLICIES = 1000;
const OPERATIONS = 40;
const PERIODS = ["hour", "day", "week", "month", "total"];

/** The full, grouped and minimal texts. */
function textsOf(table, now) {
  const texts = [];
  renderIdentity(table, "ops", now, { fits: (text) => texts.push(text) < 0 });
  return texts;
}

/** What the gate let through so far, each in this hour, day, week or month, or before. */
const spending = (history, run) => (mandate, action, per, sum) =>
  history
    .filter((each) => each.mandate === mandate && each.action === action)
    .filter((each) => (per === "run" ? each.run === run : each.age <= PERIODS.indexOf(per)))
    .reduce((total, { args }) => total + (sum ? args[sum] : 1), 0);

function gateVerdict(table, operation, time, used) {
  let wasSpent = false;
  const hasRoom = ({ budgets, mandate }, { args }) => {
    const isRoom = budgets.every(({ definition: { sum, max, per }, actions }) => {
      const spent = actions.reduce((total, id) => total + used(mandate.id, id, per, sum), 0);
      return spent + (sum ? args[sum] : 1) <= Number(max);
    });
    wasSpent ||= !isRoom;
    return isRoom;
  };
  const { verdict, rule, facts } = judge(table, operation, operation, { now: () => time, hasRoom });
  const budget = wasSpent ? "budget spent" : rule?.budgets ? "budget has room" : "no budget";
  return {
    verdict,
    rule,
    budget,
    isSound: verdict !== "insufficient_data" && !facts?.resource?.escapes,
  };
}

/** A policy's texts, and operations with the gate's verdicts. Each one that passes spends. */
function scene(seed) {
  const random = new Random(seed);
  const [authority, now] = [richAuthority(random), randomTime(random)];
  const table = tableOf(authority);
  let history = [];
  const cases = Array.from({ length: OPERATIONS }, () => {
    const [operation, time] = [richOperation(random, authority), laterTime(random, now)];
    if (random.chance(0.1)) delete operation.args[random.pick(["urgent", "body"])];
    const used = spending(history, operation.run);
    const { verdict, rule, ...rest } = gateVerdict(table, operation, time, used);
    if (verdict === "allow" || verdict === "needs_approval") {
      history = [...history, { ...operation, mandate: rule.mandate.id, age: random.between(0, 4) }];
    }
    return { operation, time, used, verdict, ...rest };
  });
  return { seed, texts: textsOf(table, now), cases };
}

/** Of an operation that lacks a fact or climbs out, the text says only whether it is allowed. */
const agrees = (predicted, { verdict, isSound }) =>
  isSound ? predicted === verdict : (predicted === "allow") === (verdict === "allow");

function firstMisreading(text, cases, forms?) {
  const identity = readIdentity(text, forms);
  for (const { operation, time, used, verdict, isSound } of cases) {
    let predicted: string;
    try {
      predicted = predict(identity, operation, time, used);
    } catch (error) {
      predicted = error.message;
    }
    if (!agrees(predicted, { verdict, isSound })) return { operation, time, verdict, predicted };
  }
  return undefined;
}

const FORMS =
  `on, matches, at most, at least, from … to, is, every item, any item, or any item of it,
  two tests, two conditions, ignoring case, except, nested list, nested except, alternative,
  as listed under Never, several actions, each of, one limit for several actions,
  own budget, budget for each, shared budget, two budgets, summed budget, counted budget,
  ask always, ask unless allowed, ask unless within budget, quorum, draft, confidential,
  instruction only, several mandates, purpose, not yet in force, from, until, until the end of,
  time zone, run, nothing, stop after, how to ask, how to ask by command, except waives nothing,
  no prohibitions, stopped, suspended, template, legend: star, legend: stars, legend: folders,
  legend: like, legend: dots, legend: url, legend: give, legend: exact, legend: loose,
  legend: escapes, legend: every, legend: budget, legend: approvedSpend, legend: calendar,
  legend: unenforced, legend: route`.split(/,\s+/);

function tally(names) {
  const counts = {};
  for (const name of names) counts[name] = (counts[name] ?? 0) + 1;
  return counts;
}

let scenes = [];
beforeAll(() => {
  scenes = Array.from({ length: POLICIES }, (_, seed) => scene(seed));
});

describe("a reader of the text alone predicts the gate", () => {
  it.each(["full", "grouped", "minimal"].map((form, index) => [form, index]))(
    "in the %s form",
    (_, form) => {
      for (const { seed, texts, cases } of scenes) {
        expect(firstMisreading(texts[form], cases), `seed ${seed}\n${texts[form]}`).toBeUndefined();
      }
    },
  );

  it("meets every verdict often, with budgets that have room and budgets that are spent", () => {
    const counts = tally(
      scenes.flatMap(({ cases }) => cases.map(({ verdict, budget }) => `${verdict}, ${budget}`)),
    );
    for (const verdict of ["allow", "needs_approval", "block"]) {
      expect(counts[`${verdict}, no budget`], verdict).toBeGreaterThan(2000);
      expect(counts[`${verdict}, budget has room`], verdict).toBeGreaterThan(500);
      expect(counts[`${verdict}, budget spent`], verdict).toBeGreaterThan(50);
    }
  });

  it("meets every sentence form in many policies", () => {
    const counts = tally(
      scenes.flatMap(({ texts }) => {
        const forms = new Set<string>();
        for (const text of texts) readIdentity(text, forms);
        return [...forms];
      }),
    );
    expect(Object.keys(counts).sort()).toEqual(FORMS.toSorted());
    expect(Object.entries(counts).filter(([, count]) => count < 15)).toEqual([]);
  });
});

describe("the reader catches a false text", () => {
  it.each([
    ["an exception is cut", /, except on `[^`]+` \(ignoring case\)/, ""],
    ["a nested exception is cut", /\n {2}- except .*(?=\n {2}- )/, ""],
    ["a resource limit is cut", /(?<=\)) on `[^`]+`(?=\.)/, ""],
    ["a condition is cut", /(?<=\)) when `amount` is at most 100(?=\.)/, ""],
    ["a budget is cut", / Budget: at most once per \w+\./, ""],
    ["a budget's period is wrong", /(?<=once )per hour/, "per month"],
    ["an end is cut", /, until the end of [^)]+\)/, ""],
    ["a run is cut", /, only in run `run-1`/, ""],
    ["case is said to matter", / \(ignoring case\)/g, ""],
    ["every item becomes any", /every item/, "any item"],
    ["it says to ask for what is allowed", /Unless it is allowed above, ask/, "Ask"],
    [
      "the legend leaves out dot segments",
      /`\.` and `\.\.` are [^\n]+? out with `\.\.`\./,
      "Text must match exactly.",
    ],
  ])("when %s", (_, cut, replacement) => {
    const isCaught = ({ texts: [text], cases }) =>
      text.search(cut) >= 0 && firstMisreading(text.replace(cut, replacement), cases) !== undefined;
    expect(scenes.some(isCaught)).toBe(true);
  });

  it.each([
    "Your authority",
    "Do these without asking",
    "These need approval",
    "Never",
    "Reading these lists",
  ])("and refuses an unknown sentence under %s", (title) => {
    const [text] = scenes.find(({ texts }) => texts[0].includes("### These need approval")).texts;
    for (const added of ["Mondays are different.", "- Mondays are different."]) {
      const changed = text.replace(`# ${title}\n\n`, `$&${added}\n\n`);
      expect(() => readIdentity(changed)).toThrow("Not understood");
    }
  });
});
