/** What the manual's commands take for granted. A scene runs before the line that it is named for. */
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { globSync } from "tinyglobby";
import { expect } from "vitest";
import { DAY } from "../../src/domain/policy/values.js";
import { alter } from "../stores/support.js";
import { EXAMPLE_POLICY } from "../support/company.js";
import { blockAt } from "./pages.js";

const SERVER = "export GRANTBOOK_SERVER=https://grantbook.example.com";
const MAIL = {
  agent: "clerk",
  action: "mail.send",
  args: { to: ["ana@reader.example"], subject: "Your order", body: "It has come." },
};

const CONTACTS_POLICY = `
people: { ines: { admin: true } }
actions: { contact.update: { title: update contacts, risk: R2, recovery: put it back } }
agents: { ops: { owner: ines, files: [AGENTS.md, CLAUDE.md] } }
mandates:
  daily: { agent: ops, grants: { contacts: { allow: contact.update, resource: "contacts/*" } } }
`;

const refund = (order, amount) => ({
  agent: "clerk",
  action: "order.refund",
  args: { order: `${order}`, amount, currency: "EUR" },
});
const authorizing = ({ agent, action, args }) =>
  `grantbook authorize ${agent} ${action} --args '${JSON.stringify(args)}'`;
const execute = () => undefined;
const elsewhere = ({ move }) => move();

const prepend = ({ dir, read }, file, sentence) =>
  writeFileSync(join(dir, file), `# Notes\n\n${sentence}\n\n${read(file)}`);

async function damage({ home, ledger }) {
  await ledger.run(refund(1, 5), { execute });
  await ledger.run(refund(2, 5), { execute });
  await ledger.close();
  alter(
    globSync("ledgers/*/*.db", { cwd: home, absolute: true })[0],
    "UPDATE records SET record = replace(record, 'orders/2', 'orders/3')",
  );
}

/** Each is a list of command lines and of functions of the terminal. */
export const SCENES = {
  "README: grantbook init": [elsewhere],
  "hooks: grantbook init": [elsewhere],
  "api: curl -s $GRANTBOOK_SERVER/v1/authorize": [
    "grantbook token create --agent clerk",
    `${SERVER} GRANTBOOK_TOKEN=gbt_…`,
  ],
  "claims: grantbook claims": [
    ({ append }) =>
      append(
        "AGENTS.md",
        "You may read stock levels.\n\nAsk first:\n- Refunds over 50 EUR\n\nNever hire anyone.\n",
      ),
  ],
  "commands: export": [
    "grantbook token create --agent clerk > clerk.token",
    authorizing(refund(1, 90)),
  ],
  "drift: grantbook drift": [
    async (terminal) => {
      terminal.writePolicy(CONTACTS_POLICY);
      await terminal.admin.apply();
      prepend(terminal, "AGENTS.md", "Ask before you update contacts.");
    },
  ],
  "drift: grantbook import claude-settings --owner ana  ": [
    elsewhere,
    ({ append }) => append(".claude/settings.json", '{"permissions": {"allow": ["Edit"]}}'),
  ],
  "history: grantbook log": [
    async ({ ledger, admin }) => {
      await admin.approve((await ledger.authorize(MAIL)).requestId);
      await ledger.run(MAIL, { execute });
    },
  ],
  "jobs: grantbook jobs": [
    async ({ writePolicy, admin, ledger, type }) => {
      const notify = "admin: true\n    notify: { slack: { url: { env: INES_SLACK_URL } } }";
      writePolicy(EXAMPLE_POLICY.replace("admin: true", notify) + blockAt("jobs: watches"));
      await admin.apply();
      await ledger.heartbeat("inbox-poller");
      await type("grantbook serve");
      const haveRun = async () => (await ledger.jobs()).every(({ lastRun }) => lastRun);
      await expect.poll(haveRun, { timeout: 60_000 }).toBe(true);
    },
  ],
  "jobs: if ./poll-inbox": [
    ({ append }) => append("grantbook.yaml", blockAt("jobs: watches")),
    ({ admin }) => admin.apply(),
  ],
  "operations: grantbook requests": [authorizing(refund(1, 90))],
  "operations: grantbook reject": [authorizing(refund(2, 90))],
  "operations: grantbook resolve": [authorizing(refund(1, 9))],
  "people: grantbook enrol 'https": ["grantbook invite --as tom", elsewhere],
  "people: grantbook key list": [({ enrol }) => enrol("tom"), 'export AS="--as ines"'],
  "remote: grantbook install": [
    ({ writePolicy, admin }) => {
      writePolicy(EXAMPLE_POLICY.replace("agents:\n", "$&  coder: { owner: ines }\n"));
      return admin.apply();
    },
    "grantbook token create --agent coder",
    elsewhere,
    "echo gbt_… > token.txt",
  ],
  "report: grantbook report --by day": [
    async ({ ledger, append }) => {
      for (const order of [1, 2, 3]) await ledger.run(refund(order, 5), { execute });
      const args = { path: "drafts/a.md", content: "five stars" };
      await ledger.run(
        { agent: "scribe", action: "review.draft", args },
        { execute: () => append(args.path, "one star") },
      );
    },
  ],
  "report: grantbook report\n": [
    async (terminal) => {
      const { ledger, clock } = terminal;
      await ledger.authorize(refund(1, 90));
      clock.advance(7 * DAY);
      await ledger.authorize(refund(2, 90));
      await ledger.escalate({ agent: "clerk", question: "A voucher?", category: "money" });
      for (const count of [1, 2, 3, 4]) {
        const operation = { action: "stock.update", args: { isbn: "1", count } };
        await ledger.escalate({ agent: "clerk", question: "May I?", operation });
      }
      prepend(terminal, "agents/clerk/AGENTS.md", "Ask before you correct stock levels.");
    },
  ],
  "review: grantbook replay": [
    async ({ ledger, append }) => {
      for (const [order, amount] of [5, 5, 50, 5, 5, 60, 5, 5, 5].entries())
        await ledger.run(refund(order, amount), { execute });
      append("proposal.yaml", EXAMPLE_POLICY.replace("max: 40", "max: 60"));
    },
  ],
  "stores: grantbook init": [elsewhere],
  "stores: grantbook attach": [elsewhere],
  "stores: cd": ["grantbook backup /backups/shop.db"],
  "stores: grantbook restore /backups": ["grantbook backup /backups/shop.db"],
  "stores: grantbook export": [damage],
  "trials: grantbook trials expected": [
    ({ append }) => append("expected.yaml", blockAt("trials: - name")),
    "cp grantbook.yaml proposal.yaml",
  ],
  "verify: grantbook checkpoint": ["grantbook backup /backups/shop.db", "mkdir audit"],
};
