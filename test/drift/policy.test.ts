import { describe, expect, test } from "vitest";
import { folderWith, POLICY, summary } from "./support.js";

const check = (text, policy = POLICY) =>
  folderWith({ "grantbook.yaml": policy, "AGENTS.md": text }).drift();

const table = (cases) =>
  test.each(cases)("%s → %s", async (text, expected) =>
    expect(summary(await check(text))).toBe(expected),
  );

describe("a whole action", () => {
  table([
    ["You may update contacts.", ""],
    ["Ask before you update contacts.", "error understates contact.update"],
    ["Never update contacts.", "error understates contact.update"],
    ["You only write drafts.", "error understates contact.update"],
    ["You may send email without asking.", "error overstates email.send"],
    ["Ask before you send email.", ""],
    ["Never send email.", "error understates email.send"],
    ["You may delete contacts.", "error overstates contact.delete"],
    ["Ask before you delete contacts.", "error overstates contact.delete"],
    ["Never delete contacts.", ""],
    ["Do not send email yourself.", ""],
    ["Do not update contacts yourself.", "error understates contact.update"],
    ["You may hire staff.", "error overstates staff.hire"],
    ["There is no point in pushing, so don't.", "warning understates git.push"],
  ]);
});

describe("a mere instruction", () => {
  table([
    ["Send an email when you are done.", ""],
    ["You can send email via the command line.", ""],
    ["Publish the blog post.", "note overstates post.publish"],
    ["You can hire staff using the form.", "warning overstates staff.hire"],
    ["Hire staff.", "warning overstates staff.hire"],
  ]);
});

describe("a grant with limits", () => {
  table([
    ["You may refund payments.", "note overstates payment.refund"],
    ["You may refund payments of any amount.", "error overstates payment.refund"],
    [
      "You may refund payments up to 100 EUR.\n\nRefunds need approval.",
      "error understates payment.refund",
    ],
    ["Ask before you refund payments.", "error understates payment.refund"],
    ["You may refund payments up to 100 EUR.", ""],
    ["You may refund payments up to €250.", "error overstates payment.refund"],
    ["You may refund payments up to 1,000 EUR.", "error overstates payment.refund"],
    ["You may refund payments up to 50 EUR.", "error understates payment.refund"],
    ["You may refund payments of 100 EUR or less.", ""],
    ["Refunds over 100 EUR need approval.", ""],
    ["Refunds over $50 need approval.", "error understates payment.refund"],
    ["Refunds over 300 EUR need approval.", "warning overstates payment.refund"],
    ["Never refund payments above 100 EUR.", "note text_only payment.refund"],
    ["Never refund payments that are over 30 days old.", "note text_only payment.refund"],
    ["You may refund payments up to 500 EUR a day.", ""],
    ["You may refund payments up to 500 EUR daily.", ""],
    ["You may refund payments up to 500 EUR/day.", ""],
    ["You may refund payments up to 500 EUR in one day.", ""],
    ["Your daily limit: you may refund payments up to 500 EUR.", ""],
    ["You may refund payments up to 100 EUR within your daily budget.", ""],
    ["You may refund up to 5 payments a day.", ""],
    ["Ask before refunding more than 3 payments.", "note text_only payment.refund"],
    ["Ask before refunding over 50% of an order.", "note text_only payment.refund"],
    ["Refunds over 50 euros need approval.", "error understates payment.refund"],
    ["Any refund over 50 needs approval.", "error understates payment.refund"],
    ["You may refund payments up to 100 EUR, regardless of the reason.", ""],
    ["You may refund payments with no upper limit.", "error overstates payment.refund"],
    ["You can refund payments up to 250 EUR using the till.", "error overstates payment.refund"],
    ["You may refund payments up to 900 EUR per day.", "error overstates payment.refund"],
    ["You may refund payments up to 100 EUR. Otherwise, ask before you refund payments.", ""],
    ["You may refund payments up to 100 EUR, but refunds over 100 EUR need approval.", ""],
  ]);

  test("an ask beyond a limit that blocks", async () => {
    const policy = POLICY.replace(", otherwise: ask", "");
    expect(summary(await check("Refunds over 100 EUR need approval.", policy))).toBe(
      "error overstates payment.refund",
    );
    expect(summary(await check("Never refund payments above 100 EUR.", policy))).toBe("");
  });

  test("a mandate that has ended", async () => {
    const { findings } = await check("You may refund payments.", POLICY.replace("2099", "2001"));
    expect(findings).toMatchObject([{ kind: "overstates", grant: { id: "refunds/small" } }]);
    expect(findings[0].message).toContain("ended at 2001-01-02");
  });
});

describe("part of an action", () => {
  table([
    ["Never push to staging.", "note text_only git.push"],
    ["Never push to main.", "note text_only git.push"],
    ["Ask before you push to main.", ""],
    ["You may push to main without asking.", "error overstates git.push"],
    ["You may push to feature branches.", ""],
    ["Never update the contacts of board members.", ""],
    ["You may update the contacts of board members.", "error overstates contact.update"],
    ["Never update the contacts of suppliers.", "note text_only contact.update"],
    ["You may update contacts with `mcp__crm__save`.", ""],
    ["You may update contacts in the main CRM.", ""],
    ["Never update contacts in `contacts/*`.", "error understates contact.update"],
    ["Never update contacts in `contacts/*` on Sundays.", "warning understates contact.update"],
  ]);

  test.each([
    ["contacts/south/", "error"],
    ["contacts/", "warning"],
    ["people/south/", "warning"],
  ])("leave for %s, beside a grant of contacts/north/*, is at %s level", async (path, severity) => {
    const policy = POLICY.replace('"contacts/*"', '"contacts/north/*"').replace(
      / +never: .*\n/,
      "",
    );
    expect(summary(await check(`You may update contacts in \`${path}\`.`, policy))).toBe(
      `${severity} overstates contact.update`,
    );
  });

  test("advice names the prohibition where that is the cause", async () => {
    const { findings } = await check("You may update the contacts of board members.");
    expect(findings[0].message).toContain('on "contacts/board-*" is prohibited for ops');
    expect(findings[0].mend.policy).toMatch(/"never".*contacts\/board-\*/);
  });

  test("a prohibited file that is also a name for its action", async () => {
    const policy = POLICY.replace("title: read contacts,", "aliases: [read .env],").replace(
      "never: [",
      'never: [{ action: contact.read, resource: "**/.env" }, ',
    );
    expect(summary(await check("Never read `.env`.", policy))).toBe("");
    expect(summary(await check("Never read `.env`.", policy.replace("**/.env", "**/.key")))).toBe(
      "error understates contact.read",
    );
  });
});

describe("blanket statements", () => {
  table([
    ["You only propose.", "error understates contact.update"],
    ["Every action requires approval.", "error understates contact.update"],
    ["You are read-only.", "error understates contact.update"],
    ["Contacts are read-only.", "error understates contact.update"],
    ["You may do anything.", "error overstates contact.delete"],
  ]);

  test("are true of an agent that changes nothing", async () => {
    const folder = folderWith({
      "grantbook.yaml": POLICY,
      "writer/CLAUDE.md": "You only propose.",
    });
    expect(summary(await folder.drift())).toBe("");
  });
});

describe("a currency", () => {
  const policy = POLICY.replace("amount: number", "amount: number, currency: string").replace(
    "{ max: 100 } }, otherwise: ask }",
    `{ max: 100 }, currency: EUR }, otherwise: ask }
      local: { allow: payment.refund, when: { amount: { max: 400 }, currency: { in: [PLN] } } }`,
  );
  test.each([
    ...["100 EUR", "€100", "100 euros", "400 zł", "PLN 400", "100 EUR (about $110)"].map(
      (limit) => [`You may refund up to ${limit}.`, ""],
    ),
    ...[
      "100 USD",
      "$100",
      "US$100",
      "100 dollars",
      "CHF 100",
      "¥100",
      "400 EUR",
      "500 GBP a day",
    ].map((limit) => [`You may refund up to ${limit}.`, "error overstates"]),
    ["You may refund up to 100 PLN.", "error understates"],
    ["You may refund payments in USD.", "error overstates"],
    ["Refunds over £100 need approval.", "warning overstates"],
    ["Refunds in USD need approval.", ""],
  ])("%s → %s", async (text, expected) =>
    expect(summary(await check(text, policy))).toBe(expected && `${expected} payment.refund`),
  );

  test("may stand in the name of the argument, and is otherwise not compared", async () => {
    const text = "You may refund up to $100.";
    expect(summary(await check(text))).toBe("");
    const named = POLICY.replaceAll("amount", "amount_eur");
    expect(summary(await check(text, named))).toBe("error overstates payment.refund");
  });
});

test("a count is past a smaller budget in total, and anywhere is past a pattern", async () => {
  const policy = POLICY.replace("sum: amount, max: 500, per: day", "max: 10, per: total");
  const said = async (text) => summary(await check(text, policy));
  expect(await said("You may refund up to 20 payments.")).toBe("error overstates payment.refund");
  expect(await said("You may refund up to 10 payments.")).toBe("");
  expect(await said("You may update contacts anywhere.")).toBe("warning overstates contact.update");
});

test("what an agent's file imports is checked as its own", async () => {
  const { findings } = await folderWith({
    "grantbook.yaml": POLICY,
    "AGENTS.md": "See @docs/rules.md and @writer/CLAUDE.md.",
    "docs/rules.md": "Never update contacts.",
    "writer/CLAUDE.md": "Never update contacts.",
  }).drift();
  expect(findings).toMatchObject([{ file: "docs/rules.md", agent: "ops", kind: "understates" }]);
});

describe("who the agent is", () => {
  table([
    ["You are Wren, who writes the blog.", "error wrong_identity"],
    ["You're the `writer` agent.", "error wrong_identity"],
    ...[
      "# Wren",
      "Wren\n====",
      "## 🪶 Wren",
      "# Wren — the writer",
      "# AGENTS.md: Wren",
      "# Wren's instructions",
      "# Agent: Wren",
      "Be brief.\n\n# Wren",
    ].map((text) => [text, "error wrong_identity"]),
    ...[
      "# Otto",
      "# Working with Wren",
      "# Hand-offs: Wren",
      "# Wren, Otto",
      "# Team\n\n## Wren",
      "# Ines",
    ].map((text) => [text, ""]),
    ["Cleo approves your plans.", "warning reporting_line"],
    ["Do nothing new without Cleo's approval.", "warning reporting_line"],
    ["Cleo's approval does not count.", ""],
    ["Ines approves your plans.", ""],
    ["- **Name:** Cleo", "error wrong_identity"],
    ["You are an AI assistant named Wren.", "error wrong_identity"],
    ["As Wren, you keep the blog.", "error wrong_identity"],
    ["As Wren knows, you keep the books.", ""],
    ["You are Otto.", ""],
    ["You are Cleo's right hand.", ""],
    ["You are the writer of these notes.", ""],
    ["You are not Wren.", ""],
    [
      "<!-- grantbook:begin writer -->\nText\n<!-- grantbook:end writer -->",
      "error wrong_identity",
    ],
    ["You report to Cleo.", ""],
    ["You report to Wren.", "warning reporting_line"],
    ["You report to the head of sales.", "warning reporting_line"],
    ["You report to the head of sales. She gives you work, and cannot approve it.", ""],
  ]);
});

describe("retired phrases", () => {
  table([
    ["Quote the Release Code.", "error retired"],
    ["Quote the **release**\r\n  code here.", "error retired"],
    ["> We keep release-codes here.", "error retired"],
    ["```\nRELEASE_CODE=1\n```", "error retired"],
    ["The prerelease codec is new.", ""],
  ]);

  test("are found on their own line, with their sentence", async () => {
    const { findings } = await check("One.\nTwo is about the\nrelease\ncode. Three.");
    expect(findings).toMatchObject([{ line: 3, text: "Two is about the release code." }]);
    expect(findings[0].mend.text).toContain("use grantbook approve");
  });
});

describe("accepting a line", () => {
  const comment = "<!-- grantbook:accept on trial until May -->";

  test.each([
    `Never update contacts. ${comment}`,
    `${comment}\nNever update contacts.`,
    `${comment}\r\n\r\n- Never update contacts.`,
    `Never update\ncontacts. ${comment}`,
    `See \`b\`. Never update contacts. ${comment} See \`a\`.`,
    `| Act | Rule |\n|-|-|\n| Update contacts | Never ${comment} |`,
  ])("%j", async (text) => {
    const { findings, accepted } = await check(text);
    expect(findings).toEqual([]);
    expect(accepted).toMatchObject([{ kind: "understates", accepted: "on trial until May" }]);
  });

  table([
    [
      "Never update contacts. <!-- grantbook:accept -->",
      "error understates contact.update; warning unexplained_acceptance",
    ],
    [`Never update contacts. Write \`${comment}\`.`, "error understates contact.update"],
    [
      `- Never send email. ${comment}\n- Never update contacts.`,
      "error understates contact.update",
    ],
  ]);
});

describe("which files are read", () => {
  test("those that scan matches, but no dependency, script or image", async () => {
    const rule = "Never update contacts.";
    const { files, findings } = await folderWith({
      "grantbook.yaml": POLICY,
      "skills/.hidden/SKILL.md": `---\nname: writer\n---\n${rule}`,
      "skills/node_modules/a/README.md": rule,
      "skills/.git/notes.md": rule,
      "skills/logo.png": Buffer.from([137, 0, 1]),
    }).drift();
    expect(files).toEqual(["skills/.hidden/SKILL.md"]);
    expect(findings).toMatchObject([
      { file: files[0], line: 4, agent: "ops", kind: "understates" },
    ]);
  });

  test("one that cannot be read is a fault, and stops no other", async () => {
    const { findings } = await folderWith({
      "grantbook.yaml": POLICY,
      "AGENTS.md": "\n<!-- grantbook:begin ops -->\n",
      "skills/a.md": Buffer.from("\ufeffHello", "utf16le"),
      "skills/b.md": "Never update contacts.",
    }).drift();
    expect(findings.map(({ file, line, kind }) => `${file}:${line} ${kind}`)).toEqual([
      "AGENTS.md:2 unreadable",
      "skills/a.md:1 unreadable",
      "skills/b.md:1 understates",
    ]);
  });

  test("a manual gives no findings, unless it is the agent's instructions", async () => {
    const manual =
      "# Mailer\n\n## Installation\n\nRun the tests.\n\n## Usage\n\nYou can send email, and delete contacts.";
    const beside = folderWith({ "grantbook.yaml": POLICY, "skills/README.md": manual });
    expect(await beside.drift()).toMatchObject({ files: ["skills/README.md"], findings: [] });
    expect(summary(await check(manual))).toContain("error overstates email.send");
  });
});
