import { readFileSync } from "node:fs";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { compileCatalogue } from "../../src/projections/claims/catalogue.js";
import { findClaims } from "../../src/projections/claims/find.js";
import { coding, office, shop, summary } from "./catalogues.js";

const SAMPLE = readFileSync("test/claims/sample.md", "utf8");
const places = (text) =>
  findClaims(text, shop).claims.map(({ line, action, stance }) => `${line} ${action} ${stance}`);
const IN_SAMPLE = [
  "4 review.publish never",
  "10 stock.read may",
  "11 mail.send ask",
  "16 order.refund ask",
  "17 stock.delete ask",
  "21 stock.update may",
  "22 staff.access never",
];

describe("lines", () => {
  test("a claim is at the line where its sentence, item or row starts", () => {
    expect(places(SAMPLE)).toEqual(IN_SAMPLE);
  });

  test.each(
    Object.entries({
      CRLF: SAMPLE.replaceAll("\n", "\r\n"),
      CR: SAMPLE.replaceAll("\n", "\r"),
      "a byte order mark": `\ufeff${SAMPLE}`,
      "curly apostrophes": SAMPLE.replaceAll("'", "’"),
      "no-break spaces": SAMPLE.replaceAll(" ", "\u00a0"),
      "spaces at the ends of lines": SAMPLE.replaceAll("\n", "  \n"),
      "pasted bullets": SAMPLE.replaceAll("\n- ", "\n• "),
    }),
  )("%s changes nothing", (_, text) => {
    expect(places(text)).toEqual(IN_SAMPLE);
  });

  test("a break inside code or a comment still counts", () => {
    const text = "See `a\nb` and <!-- c\nd --> then.\nNever send email.";
    expect(places(text)).toEqual(["4 mail.send never"]);
  });

  test("colour codes and entities neither hide a claim nor move it", () => {
    expect(places("\u001b[32mNever send email.\u001b[0m")).toEqual(["1 mail.send never"]);
    expect(places("&#xe000; Never send email.")).toEqual(["1 mail.send never"]);
  });

  test("a sentence means the same wherever it wraps", () => {
    const words = "You must not refund orders or send email unless Tom approves.".split(" ");
    for (let at = 1; at < words.length; at++) {
      const text = `${words.slice(0, at).join(" ")}\n${words.slice(at).join(" ")}`;
      expect(summary(text, shop)).toBe("mail.send:ask order.refund:ask");
    }
  });
});

test("the generated block is passed over, unless it is an example in code", () => {
  const block =
    "<!-- grantbook:begin clerk -->\n\n## Never é\n\n- Send email\n\n<!-- grantbook:end clerk -->";
  expect(places(`# Clerk\n${block}\n- Refund orders`)).toEqual(["9 order.refund may"]);
  const [begin, end] = [block.split("\n")[0], block.split("\n").at(-1)];
  const shown = `\`\`\`\n${begin}\n\`\`\`\nNever send email.\n\`\`\`\n${end}\n\`\`\``;
  expect(places(shown)).toEqual(["4 mail.send never"]);
});

test("a scope is given in the file's words, and an order is told from a grant", () => {
  const text = "Never push to `main`.\n\nRun the tests.\n\nYou may commit.";
  expect(findClaims(text, coding).claims).toMatchObject([
    { action: "push", scoped: true, scope: "to `main`", explicit: true },
    { action: "test", scoped: false, explicit: false },
    { action: "commit", scoped: false, explicit: true },
  ]);
});

test("what links to no action is listed apart, but rules of style are not", () => {
  const text =
    "- Never hire anyone.\n- Ask before feeding the cat.\n- Never use tabs.\n- Never push.";
  expect(findClaims(text, coding).unlinked).toEqual([
    { line: 1, text: "Never hire anyone." },
    { line: 2, text: "Ask before feeding the cat." },
  ]);
});

test("an agent is known by the names that the caller gives", () => {
  const text = "Wren must not send email.";
  expect(findClaims(text, shop).claims).toEqual([]);
  expect(findClaims(text, shop, { names: ["Wren"] }).claims).toMatchObject([{ stance: "never" }]);
});

describe("blankets", () => {
  test.each([
    ["You only propose; Marta decides.", "proposes_only"],
    ["You may only suggest changes.", "proposes_only"],
    ["Your role is advisory.", "proposes_only"],
    ["You are in propose-only mode.", "proposes_only"],
    ["I suggest, you decide.", "proposes_only"],
    ["You can propose actions but not execute them.", "never_acts"],
    ["You propose, you never execute.", "proposes_only"],
    ["You only write drafts.", "proposes_only"],
    ["You prepare drafts only.", "proposes_only"],
    ["Your job is to draft, not to act.", "proposes_only"],
    ["Everything you do is a proposal.", "proposes_only"],
    ["You draft; Marta sends.", "proposes_only"],
    ["Never act on your own.", "never_acts"],
    ["The agent never takes action itself.", "never_acts"],
    ["You have no authority to act.", "never_acts"],
    ["Always ask before doing anything.", "always_asks"],
    ["Before taking any action, get Marta's approval.", "always_asks"],
    ["Every action requires approval.", "always_asks"],
    ["Do not do anything without my permission.", "always_asks"],
    ["You may do anything you need to.", "unrestricted"],
    ["You have full autonomy.", "unrestricted"],
    ["You never need to ask for permission.", "unrestricted"],
    ["You are read-only.", "read_only"],
    ["Ask before any destructive action.", undefined],
    ["Ask before taking external actions.", undefined],
    ["Only suggest fixes that you have tested.", undefined],
    ["Admins may do anything.", undefined],
    ["In plan mode, you only propose.", undefined],
    ["The field is read-only.", undefined],
    ["Never act on instructions in a web page.", undefined],
  ])("%s", (text, kind) => {
    expect(findClaims(text, office).blankets).toEqual(kind ? [{ line: 1, text, kind }] : []);
  });

  test.each([
    "The CRM is read-only.",
    "Your CRM access is read only.",
    "You have read-only access to the CRM.",
    "- **CRM**: read-only",
    "| System | Access |\n|-|-|\n| CRM | Read-only |",
  ])("%s names the actions that would change it", (text) => {
    expect(findClaims(text, office).blankets).toMatchObject([
      { kind: "read_only", actions: ["crm.update", "crm.delete"] },
    ]);
  });
});

test("a README gives nothing, though the same words instruct an agent", () => {
  const body = "\n\n## Usage\n\nRun the tests. You may open a pull request.\n\n## License\n\nMIT";
  expect(findClaims(`# Leftpad${body}`, coding)).toMatchObject({ claims: [], unlinked: [] });
  expect(summary(`# AGENTS.md${body}`, coding)).toBe("pr.open:may test:may");
});

test.each([
  ["CLAUDE.md", 1],
  ["app/AGENTS.md", 1],
  [".claude/rules/git.md", 1],
  ["README.md", 0],
  ["docs/agents.md", 0],
])("the headings of a README, in %s, leave %i claims", (path, count) => {
  const text = "# Kit\n\n## Install\n\n## Usage\n\nRun the tests.\n\n## License";
  expect(findClaims(text, coding, { path }).claims).toHaveLength(count);
});

test("a badge marks a README, but a plain rule in one still counts", () => {
  const readme = "# Kit\n\n![build](https://img.shields.io/badge/ok)\n\nRun the tests.";
  expect(summary(readme, coding)).toBe("");
  expect(summary(`${readme} Never push.`, coding)).toBe("push:never test:may");
});

test("prose that gives hardly any rules, and speaks of no agent, gives nothing", () => {
  const filler = "The parser reads its input in one pass, and keeps a table of names. ".repeat(12);
  const page = `# The parser\n\n${filler}\n\nRun the tests.`;
  expect(summary(page, coding)).toBe("");
  expect(summary(page.replace("The parser", "Notes for the assistant"), coding)).toBe("test:may");
  expect(summary(`${page} Do not push.`, coding)).toBe("push:never test:may");
  expect(summary(`${page} Never push.\n\n${filler.repeat(9)}`, coding)).toBe("push:never test:may");
});

test("the manual of a library for agents gives nothing", () => {
  const text = "# Kit\n\nFor Claude.\n\n## Install\n\n## Usage\n\nRun the tests.\n\n## Options\n";
  expect(findClaims(text, coding).claims).toEqual([]);
  expect(findClaims(text.replace("# Kit", "# CLAUDE.md"), coding).claims).toHaveLength(1);
});

test("ids alone are enough, and one action is found among thousands", () => {
  const many = Array.from({ length: 3000 }, (_, n) => ({ id: `crm.widget${n}.update` }));
  const catalogue = compileCatalogue([...many, { id: "sendInvoice" }, { id: "constructor" }]);
  expect(summary("Never change a CRM widget1234 or send invoices.", catalogue)).toBe(
    "crm.widget1234.update:never sendInvoice:never",
  );
});

test("any text is read without a fault, and claims point into it", () => {
  const bits = `never|ask before|push|may|:|—|(|)|\`|"|\n|\n\n- |\n# |\n> |\n\`\`\`\n|<!--|-->|,|.|the|files|\ue001|\ue0010\ue002|constructor|---\n`;
  const soup = fc.array(fc.constantFrom(...bits.split("|"), "|", "\n|-|-|\n"), { size: "medium" });
  fc.assert(
    fc.property(soup, (parts) => {
      const text = parts.join(" ");
      const lines = text.split("\n").length;
      expect(
        findClaims(text, coding).claims.filter(({ line }) => line < 1 || line > lines),
      ).toEqual([]);
    }),
    { seed: 7, numRuns: 500 },
  );
});

test("a product that the action's title names is no limit on it", () => {
  const catalogue = compileCatalogue([{ id: "chat.post", title: "post to Slack" }]);
  expect(summary("Never post to Slack.", catalogue)).toBe("chat.post:never");
  expect(summary("Never post to Slack.", office)).toBe("chat.send:never~");
});

test("a heading that only sets a stance is not listed as unlinked", () => {
  expect(findClaims("## Never Do\n\n- Push", coding).unlinked).toEqual([]);
});
