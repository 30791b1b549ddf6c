/** The project that the fault tests disturb, and the audit of what is left afterwards. */
import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { initLedger, openLedger } from "./work.mjs";

const PER_RUN = 3;
const TOTAL = 10_000_000;
const HAND_WRITTEN = `# Bot\n\n${"The shop opens at nine, and its shelves are dusted on Mondays.\n\n".repeat(1000)}`;

/** Applying one edition after the other rewrites the instruction file. */
const policy = (edition) => ({
  people: { ines: { admin: true } },
  actions: {
    pay: { risk: "R2", recovery: "refund it", args: { amount: "number", memo: "text" } },
    // Since it may be repeated, nothing but its approval keeps it from running twice.
    unlock: { risk: "R2", recovery: "lock it", repeatable: true },
  },
  agents: { bot: { owner: "ines", name: `Bot ${edition}`, files: ["AGENTS.md"] } },
  mandates: {
    work: {
      agent: "bot",
      budgets: {
        each: { actions: "pay", max: PER_RUN, per: "run" },
        all: { actions: "pay", sum: "amount", max: TOTAL, per: "total" },
      },
      grants: { pay: { allow: "pay" }, unlock: { ask: "unlock" } },
    },
  },
});

export const instructionsIn = ({ dir }) => readFileSync(join(dir, "AGENTS.md"), "utf8");

/** Leaves the ledger closed. Resolves to the only texts that the instruction file may ever hold. */
export async function foundShop(place) {
  const write = (name, text) => writeFileSync(join(place.dir, name), text);
  write("AGENTS.md", HAND_WRITTEN);
  write("grantbook.yaml", JSON.stringify(policy(0)));
  const ledger = await initLedger({ ...place, owner: "ines", passphrase: false });
  const admin = await ledger.signAs("ines");
  const editions = [];
  for (const edition of [0, 1]) {
    write(`${edition}.yaml`, JSON.stringify(policy(edition)));
    await admin.apply({ file: join(place.dir, `${edition}.yaml`) });
    editions.push(instructionsIn(place));
  }
  await ledger.close();
  assert.notEqual(editions[0], editions[1]);
  return editions;
}

export const none = (what, found) =>
  assert.ok(found.length === 0, `${what}: ${JSON.stringify(found.slice(0, 5))}`);

const repeats = (values) => {
  const seen = new Set();
  return values.filter((value) => seen.size === seen.add(value).size);
};

async function eventsIn(ledger) {
  const events = [];
  for await (const { position, events: some, record } of ledger.export()) {
    const hasPayload = JSON.parse(record).payload !== undefined;
    events.push(...some.map((event) => ({ ...event, position, hasPayload })));
  }
  return events;
}

/** A line for each fact that a writer can be told, in the words of `work.mjs`. */
function factOf({ type, position, key, operation, request }) {
  if (type === "operation_started") return `allowed op-${position} ${key ?? "unlock"}`;
  if (type === "operation_finished") return `finished op-${operation}`;
  if (type === "approval_requested") return `asked req-${position}`;
  if (type === "approved") return `approved req-${request} in ${position}`;
  return type === "agent_set" ? `applied in ${position}` : undefined;
}

async function checkLimits(ledger, events) {
  const started = events.filter(({ type }) => type === "operation_started");
  const payments = started.filter(({ key }) => key !== undefined);
  none("keys allowed twice", repeats(payments.map(({ key }) => key)));
  none(
    "payments without a payload",
    payments.filter(({ hasPayload }) => !hasPayload),
  );
  const perRun = new Map();
  for (const { run } of payments) perRun.set(run, (perRun.get(run) ?? 0) + 1);
  none(
    "runs over budget",
    [...perRun].filter(([, count]) => count > PER_RUN),
  );

  const used = started.filter(({ key }) => key === undefined).map(({ request }) => request);
  const approved = new Set(events.filter(({ type }) => type === "approved").map((e) => e.request));
  none("approvals used twice", repeats(used));
  none(
    "allowed without approval",
    used.filter((request) => !approved.has(request)),
  );

  // Each payment is of 1, so what the gate thinks is left follows from the log.
  const reasonFor = async (amount) =>
    (await ledger.check({ agent: "bot", action: "pay", run: "last", args: { amount, memo: "" } }))
      .reason;
  assert.equal(await reasonFor(TOTAL - payments.length), "granted");
  assert.equal(await reasonFor(TOTAL - payments.length + 1), "budget_exhausted");
  return { payments: payments.length, approvalsUsed: used.length };
}

/** `told` are the facts that writers were given as answers. */
export async function audit(place, told) {
  const ledger = await openLedger(place);
  try {
    const { faults, records, statements, payloads, cache } = await ledger.verify();
    none("faults", faults);
    assert.equal(payloads.erased, 0);
    assert.match(cache, /^(agrees|none)$/);
    const events = await eventsIn(ledger);
    const recorded = new Set(events.map(factOf));
    none(
      "acknowledged and lost",
      told.filter((fact) => !recorded.has(fact)),
    );
    none("acknowledged twice", repeats(told));
    return { records, statements, cache, ...(await checkLimits(ledger, events)) };
  } finally {
    await ledger.close();
  }
}
