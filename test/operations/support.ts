import { spawn } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { expect, onTestFinished } from "vitest";
import { BUILT_LIBRARY, manualClock, openCompany } from "../support/company.js";

export { DAY, HOUR, MINUTE } from "../../src/domain/policy/values.js";

const ACTIONS = {
  look: { risk: "R0" },
  note: { risk: "R2", recovery: "delete it", args: { id: "string", body: "text?" } },
  pay: {
    risk: "R3",
    args: { to: "string", amount: "number", card: "secret?", memo: "text?" },
    resource: "payees/{to}",
    lease: "2m",
    withdrawal: "ask for it back; what was spent cannot be recalled",
  },
  send: { risk: "R3", args: { message: "text", to: "string?", token: "secret?" } },
  wipe: { risk: "R3", approvers: ["ines", "tom", "uma"], quorum: 2 },
  fetch: { risk: "R1" },
  banned: { risk: "R4" },
};

/** Ines is the admin, Tom owns `bot` with Uma as his deputy, and Vic owns `other`. */
export function policyOf({ actions, grants, mandate, mandates, ...settings } = {}) {
  const work = (agent) => ({
    agent,
    until: "2099-12-31",
    budgets: { money: { actions: "pay", sum: "amount", max: 100, per: "day" } },
    grants: {
      free: { allow: ["look", "note"] },
      pay: { allow: "pay" },
      careful: { ask: ["send", "wipe", "fetch"] },
      ...grants,
    },
    ...mandate,
  });
  return JSON.stringify({
    ...settings,
    people: { ines: { admin: true }, tom: {}, uma: {}, vic: {} },
    actions: { ...ACTIONS, ...actions },
    agents: { bot: { owner: "tom", deputy: "uma" }, other: { owner: "vic" } },
    mandates: { work: work("bot"), side: work("other"), ...mandates },
  });
}

/** On a manual clock, unless `live`, which tests that start processes need. */
export async function openShop({ live, start, ...changes } = {}) {
  const clock = live ? undefined : manualClock(start && Date.parse(start));
  const company = await openCompany({ policy: policyOf(changes), clock });
  const { ledger, admin, writePolicy } = company;
  return {
    ...company,
    clock,
    tom: await company.enrol("tom"),
    reason: async (operation) => (await ledger.authorize(operation)).reason,
    async start(operation) {
      const decision = await ledger.authorize(operation);
      expect(decision).toMatchObject({ verdict: "allow" });
      return decision.operationId;
    },
    async ask(operation) {
      const decision = await ledger.authorize(operation);
      expect(decision).toMatchObject({ reason: "approval_required" });
      return decision.requestId;
    },
    amend(more) {
      writePolicy(policyOf({ ...changes, ...more }));
      return admin.apply();
    },
  };
}

let payees = 0;

/** Each is to a new payee unless it says otherwise, so that none is a repeat. */
export const pay = (amount, args, details) => ({
  agent: "bot",
  action: "pay",
  args: { to: `p${payees++}`, amount, ...args },
  ...details,
});

export const send = (message = "hello", details = {}) => ({
  agent: "bot",
  action: "send",
  args: { message },
  ...details,
});

export const note = (id, body) => ({ agent: "bot", action: "note", args: { id, body } });

export const budget = (terms) => ({ budgets: { money: { actions: "pay", ...terms } } });

export const refusal = (code, words = "") => ({ code, message: expect.stringContaining(words) });

/** The bytes of every file under the folders, to search. Another process reads, since closing a
 * file here would drop this process's locks on it. */
export async function everythingIn(...folders) {
  const files = folders.flatMap((folder) =>
    readdirSync(folder, { recursive: true, withFileTypes: true })
      .filter((entry) => entry.isFile())
      .map((entry) => join(entry.parentPath, entry.name)),
  );
  const reader = spawn("cat", files);
  return Buffer.concat(await reader.stdout.toArray()).toString("latin1");
}

export const linesOf = (path) => readFileSync(path, "utf8").split("\n").filter(Boolean);

/** A real process with `ledger` open. It runs `body` on `go()`; `say` sends a value back. */
export async function startAgent({ dir, home }, body) {
  const script = `
    import { once } from "node:events";
    import * as fs from "node:fs";
    import { openLedger } from ${JSON.stringify(BUILT_LIBRARY)};
    const say = (value) => console.log(JSON.stringify(value));
    const ledger = await openLedger(${JSON.stringify({ dir, home })});
    await ledger.view();
    say("ready");
    await once(process.stdin, "data");
    ${body};
    await ledger.close();
    process.exit();`;
  const child = spawn(process.execPath, ["--input-type=module", "-e", script], {
    cwd: dir,
    stdio: ["pipe", "pipe", "inherit"],
  });
  const ended = new Promise((resolve) => child.on("close", resolve));
  const kill = () => child.kill("SIGKILL") && ended;
  onTestFinished(kill);
  const lines = createInterface(child.stdout)[Symbol.asyncIterator]();
  const next = async () => JSON.parse((await lines.next()).value);
  await next();
  return { kill, go: () => child.stdin.write("go\n") && next() };
}
