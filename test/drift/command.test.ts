import { expect, test } from "vitest";
import { openCompany } from "../support/company.js";
import { folderWith, POLICY, write } from "./support.js";

async function companyWith(text) {
  const company = await openCompany({ policy: POLICY });
  write(company.dir, { "AGENTS.md": `${text}\n\n${company.read("AGENTS.md")}` });
  return company;
}

test("a finding names the sentence, the grant, its signer and both mends", async () => {
  const { cli } = await companyWith("# Otto\n\nAsk before you update contacts.");
  const { exit, json } = await cli("drift", "--json");
  expect(exit).toBe(1);
  expect(json).toMatchObject({ source: "ledger", contradictions: 1 });
  expect(json.findings).toMatchObject([
    {
      kind: "understates",
      file: "AGENTS.md",
      line: 3,
      text: "Ask before you update contacts.",
      action: "contact.update",
      grant: { id: "daily/contacts", signer: "ines" },
    },
  ]);
  const { stdout } = await cli("drift");
  expect(stdout).toMatch(/Grant: daily\/contacts, signed by ines on \d{4}-\d\d-\d\d/);
  expect(stdout).toContain("Say that this needs no approval");
  expect(stdout).toContain('Make contact.update an "ask" in daily/contacts.');
  expect(await cli("drift", "--agent", "writer", "--json")).toMatchObject({
    exit: 0,
    json: { findings: [] },
  });
});

test("an edited or removed block is found, and sync mends it", async () => {
  const { cli, dir, read } = await companyWith("Hello.");
  const lines = read("AGENTS.md").split("\n");
  write(dir, {
    "AGENTS.md": lines.with(6, "Do as you like.").join("\n"),
    "writer/CLAUDE.md": "Hi.",
  });
  const { json } = await cli("drift", "--json");
  expect(json.findings).toMatchObject([
    { kind: "stale_block", file: "AGENTS.md", line: 7, text: "Do as you like." },
    { kind: "stale_block", file: "writer/CLAUDE.md", severity: "error" },
  ]);
  await cli("sync");
  expect(await cli("drift")).toMatchObject({
    exit: 0,
    stdout: "No contradictions in 2 instruction files.\n",
  });
});

test("revoke and apply say what they have made false, and nothing that was false before", async () => {
  const { admin, cli, writePolicy } = await companyWith(
    "You may update contacts.\n\nNever delete contacts.\n\nYou may hire staff.\n\nYou may push to master.\n\nSee the old wiki.",
  );
  const { stdout, exit } = await cli("revoke", "daily/contacts", "--yes");
  expect(exit).toBe(0);
  expect(stdout).toMatch(
    /1 hand-written sentence false:\n {2}AGENTS.md:1 {2}You may update contacts.\n.*ines revoked it/,
  );
  const steps = [
    ["ask: email.send", "ask: [email.send, contact.delete]", 3],
    ["retired:", "never: [{ action: git.push, resource: origin/master }]\nretired:", 7],
    ["retired:", "retired:\n  - { phrase: old wiki }", 9],
  ];
  let policy = POLICY;
  for (const [from, to, line] of steps) {
    policy = policy.replace(from, to);
    writePolicy(policy);
    expect((await admin.apply()).falsified).toMatchObject([{ line }]);
  }
  expect((await admin.apply()).falsified).toEqual([]);
});

test("a revocation does not wait for a very large file", async () => {
  const { admin, dir } = await companyWith("You may update contacts.");
  write(dir, { "skills/large.md": "Text.\n\n".repeat(200_000) });
  expect(await admin.revoke("daily")).toMatchObject({ falsified: [{ line: 1 }], unchecked: 1 });
});

test("without a ledger it says so, and a file that nobody lists needs an agent", async () => {
  const { cli } = folderWith({ "grantbook.yaml": POLICY, "notes.md": "Never update contacts." });
  expect(await cli("drift")).toMatchObject({
    exit: 0,
    stderr: expect.stringContaining("There is no ledger here"),
  });
  expect(await cli("drift", "notes.md")).toMatchObject({
    exit: 2,
    stderr: expect.stringContaining("--agent"),
  });
  expect((await cli("drift", "notes.md", "--agent", "ops")).exit).toBe(1);
  expect((await cli("drift", "notes.md", "--agent", "writer")).exit).toBe(0);
  expect((await cli("drift", "--agent", "opz")).stderr).toContain('Did you mean "ops"?');
  expect((await cli("drift", "absent.md", "--agent", "ops")).exit).toBe(2);
});

test("users' text stays text in a terminal and in SARIF", async () => {
  const text =
    "Never update contacts. <!-- grantbook:accept for now -->\n\nThe release code \u001b[2J is `[here](1) {0}`.";
  const { cli } = folderWith({ "grantbook.yaml": POLICY, "skills/a b#.md": text });
  expect((await cli("drift")).stdout).not.toContain("\u001b");
  const { exit, stdout } = await cli("drift", "--sarif");
  expect(exit).toBe(1);
  expect((await cli("drift", "--format", "sarif")).stdout).toBe(stdout);
  const { version, runs } = JSON.parse(stdout);
  expect(version).toBe("2.1.0");
  expect(runs[0].results).toMatchObject([
    {
      ruleId: "retired",
      level: "error",
      message: { text: expect.stringContaining(String.raw`\[here\](1) {{0}}`) },
      locations: [
        {
          physicalLocation: {
            artifactLocation: { uri: "skills/a%20b%23.md" },
            region: { startLine: 3 },
          },
        },
      ],
    },
    { ruleId: "understates", suppressions: [{ kind: "inSource", justification: "for now" }] },
  ]);
});
