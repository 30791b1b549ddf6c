import { join } from "node:path";
import { expect, it } from "vitest";
import { orThrow } from "../../src/domain/refusal.js";
import { parsePolicy } from "../../src/services/policy/policy-file.js";
import { unwrap } from "../../src/services/result.js";
import { readCases } from "../../src/services/trials/cases.js";
import { runTrials } from "../../src/services/trials/trials.js";
import { projectWith, SMALL_POLICY } from "./support.js";

const POLICY = orThrow(parsePolicy(`timezone: Europe/Warsaw${SMALL_POLICY}`, "grantbook.yaml"));

const read = (text) => readCases(join(projectWith({ "c.yaml": text }).dir, "c.yaml"), POLICY);
const faultsIn = (text) =>
  read(text).left.details.map(({ line, column, message }) => `${line}:${column} ${message}`);

const CLEAN = `- agent: bot
  action: pay
  resource: "007"
  args: { to: [a], amount: 1.5, urgent: true }
  at: 2030-01-01
  expect: block
`;
const OPERATION = {
  agent: "bot",
  action: "pay",
  resource: "007",
  args: { to: ["a"], amount: 1.5, urgent: true },
};

it.each([
  ["clean", CLEAN],
  ["with a BOM and CRLF", `\ufeff${CLEAN.replaceAll("\n", "\r\n")}`],
  [
    "loosely typed",
    CLEAN.replace("[a], amount: 1.5, urgent: true", 'a, amount: "1.50", urgent: Yes').replace(
      "block",
      "Block",
    ),
  ],
  [
    "as JSON",
    JSON.stringify([{ ...OPERATION, at: "2029-12-31T23:00:00Z", expect: "block" }], null, "\t"),
  ],
  ["as a lone case", CLEAN.replace("- ", "  ")],
])("types a case by its action's declaration: %s", (_, text) => {
  expect(orThrow(read(text))).toEqual([
    {
      name: "case 1",
      operation: OPERATION,
      verdict: "block",
      reasons: [],
      at: Date.UTC(2029, 11, 31, 23),
    },
  ]);
});

it("gives all faults at once, each with its line, column and fix", () => {
  const faults = faultsIn(`- { agent: bot, action: pay, expcet: allow }
- { agent: bto, action: burn, expect: block }
- agent: bot
  action: pay
  args: { amuont: 1, amount: "1,000", to: "a, b" }
  at: 03/04/2099
  expect: allow
  expect: allow
- { agent: bot, action: pay, expect: needs approval }
`);
  expect(faults).toEqual(
    [
      /^1:30 Unknown key "expcet"\. Did you mean "expect"\?/,
      /^2:12 The policy has no agent "bto"\. Did you mean "bot"\?/,
      /^2:25 The policy has no action "burn"\..*reason: unknown_action/,
      /^5:11 pay declares no argument "amuont"\. Did you mean "amount"\?/,
      /^5:30 amount: Expected a number/,
      /^5:43 to: This could be one value or several/,
      /^6:7 "03\/04\/2099" is ambiguous/,
      /^8:3 Duplicate key "expect"/,
      /^9:38 expect: .*Did you mean "needs_approval"\?/,
    ].map((pattern) => expect.stringMatching(pattern)),
  );
});

it.each([
  ["", /There are no cases/],
  ["[]", /There are no cases/],
  [`${CLEAN}---\n${CLEAN}`, /only one is read/],
  ["- { agent: bot", /not valid YAML/],
  [CLEAN.replace("1.5", ""), /amount: No value is given/],
  [Buffer.from("- { name: caf\xe9 }", "latin1"), /^1:14 The file is not UTF-8/],
])("refuses what cannot be read %#", (text, message) => {
  expect(faultsIn(text)).toEqual([expect.stringMatching(message)]);
});

it("judges each case on a fresh state at its own time, and shows no secret", async () => {
  const paying = "agent: bot, action: pay, resource: accounts/1";
  const args = "args: { to: a, amount: 1, card: 4111-1111 }";
  const cases = `
- { ${paying}, ${args}, at: 2199-01-02, expect: block, reason: expired }
- { ${paying}, ${args}, at: 2199-01-01, expect: needs_approval, reason: approval_required }
- { ${paying}, ${args}, expect: needs_approval, reason: approval_required }
- { ${paying}, args: { to: a, amount: lots }, expect: insufficient_data, reason: invalid_argument }
- { ${paying}, args: { to: a, amount: 1, bcc: b }, expect: insufficient_data, reason: unexpected_argument }
- { agent: stranger, action: pay, expect: block, reason: unknown_agent }`;
  const place = projectWith({ "grantbook.yaml": SMALL_POLICY, "trials.yaml": cases });
  const report = await unwrap(runTrials(place));
  expect(report.trials.at(-1)).toMatchObject({
    id: "cases",
    status: "passed",
    checks: { length: 6 },
  });
  expect(JSON.stringify(report)).not.toContain("4111-1111");
});
