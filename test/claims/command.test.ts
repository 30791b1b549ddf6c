import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { readCatalogue } from "../../src/services/drift/claims.js";
import { EXAMPLE_POLICY, openCompany, runCli, temporaryPlace } from "../support/company.js";

function placeWith(files) {
  const place = temporaryPlace();
  for (const [name, text] of Object.entries(files)) writeFileSync(join(place.dir, name), text);
  return place;
}

const LIST = JSON.stringify([{ id: "mail.send", title: "send email", aliases: [], risk: "R3" }]);
const RULES = "Never send email.\n\nNever hire anyone.\n";

test("claims needs no ledger, and names files as they were given", async () => {
  const place = placeWith({ "a.md": RULES, "c.json": LIST });
  const { exit, json } = await runCli(place, ["claims", "./a.md", "--actions", "c.json", "--json"]);
  expect(exit).toBe(0);
  expect(json).toEqual({
    claims: [
      {
        file: "./a.md",
        line: 1,
        text: "Never send email.",
        action: "mail.send",
        stance: "never",
        scoped: false,
      },
    ],
    unlinked: [{ file: "./a.md", line: 3, text: "Never hire anyone." }],
  });
});

test("a doubtful claim is marked", async () => {
  const actions = JSON.stringify([{ id: "push", title: "push a branch" }]);
  const place = placeWith({ "a.md": "There is no point in pushing, so don't.", "c.json": actions });
  const claims = (...flags) => runCli(place, ["claims", "a.md", "--actions", "c.json", ...flags]);
  expect((await claims()).stdout).toContain("never  push (doubtful)");
  expect((await claims("--json")).json.claims).toMatchObject([{ doubtful: true }]);
});

test("the policy file serves without a ledger, and a terminal is shown only text", async () => {
  const place = placeWith({
    "a.md": "Never send email to \u001b[2J.",
    "grantbook.yaml": EXAMPLE_POLICY,
  });
  const { stdout } = await runCli(place, ["claims", "a.md"]);
  expect(stdout).toBe(
    "a.md:1  never  mail.send (in part)  Never send email to \\u{1b}[2J.\n1 claim, 0 unlinked.\n",
  );
});

test("the ledger outranks the policy file, and its own block holds no claims", async () => {
  const company = await openCompany();
  company.writePolicy("version: 1\n");
  const file = "agents/clerk/AGENTS.md";
  const synced = company.read(file);
  expect(synced).toContain("mail.send");
  writeFileSync(join(company.dir, file), `${synced}\nNever refund orders.\n`);
  const { json } = await company.cli("claims", file, "--json");
  expect(json.claims).toMatchObject([{ action: "order.refund", stance: "never" }]);
});

test.each([
  [["gone.md", "--actions", "c.json"], "gone.md: There is no such file."],
  [["wide.md", "--actions", "c.json"], "UTF-16"],
  [["old.md", "--actions", "c.json"], "not UTF-8"],
  [["torn.md", "--actions", "c.json"], "Line 1: this begin marker has no end marker"],
])("%j is refused", async (words, cause) => {
  const place = placeWith({
    "a.md": RULES,
    "c.json": LIST,
    "wide.md": Buffer.from(`\ufeff${RULES}`, "utf16le"),
    "old.md": Buffer.from("Don\x92t send email.", "latin1"),
    "torn.md": "<!-- grantbook:begin clerk -->\n",
  });
  const { exit, stderr } = await runCli(place, ["claims", ...words]);
  expect([exit, stderr]).toEqual([2, expect.stringContaining(cause)]);
});

const catalogueIn = (text) => readCatalogue(join(placeWith({ c: text }).dir, "c"));

test.each([
  `\ufeff${LIST}`,
  '{"mail.send": {"title": "send email"}}',
  '{"mail.send": "send email"}',
  `{"actions": ${LIST}}`,
  "version: 1\nactions:\n  mail.send: { title: send email, risk: R3 }",
])("%s is a catalogue", (text) => {
  expect(catalogueIn(text)).toMatchObject([{ id: "mail.send", title: "send email" }]);
});

test.each([
  ["[]", "holds no actions"],
  ['[{"title": "send email"}]', "0.id: This key is missing"],
  ['[{"id": "a"}, {"id": "a"}]', '"a" is listed twice'],
  ['[\n{"id": "a"', "c:2:"],
])("%s is not", (text, cause) => {
  expect(() => catalogueIn(text)).toThrow(cause);
});
