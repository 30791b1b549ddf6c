/** Seeded policies, requests and ledgers for the benchmark. */
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { load } from "js-yaml";
import { initLedger } from "../../dist/library.js";

const SYSTEMS = "crm mail billing tasks docs repo deploy chat calendar storage ads support".split(
  " ",
);
const VERBS = "read list create update archive comment assign export".split(" ");
export const ACTIONS = SYSTEMS.flatMap((system) => VERBS.map((verb) => `${system}.${verb}`));

export const SEED = Number(process.env.BENCH_SEED ?? 1);

export function seeded(seed) {
  let state = seed * 2654435761;
  const below = (limit) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return Math.floor((state / 2 ** 32) * limit);
  };
  return { below, pick: (items) => items[below(items.length)] };
}

/** Twenty grants an agent: a quarter with a wildcard action, each with a prefix, a third bounded. */
export function agentsOf(count) {
  const { below, pick } = seeded(SEED + count);
  const grant = (index) => {
    const system = pick(SYSTEMS);
    const actions = VERBS.map((verb) => `${system}.${verb}`);
    const action = index % 4 === 0 ? `${system}.*` : pick(actions);
    return {
      action,
      actions: action.endsWith("*") ? actions : [action],
      folder: `${system}/team-${below(200)}`,
      max: index % 3 === 0 ? 50 * (1 + below(20)) : undefined,
    };
  };
  return Array.from({ length: count }, (_, number) => ({
    id: `agent-${number}`,
    grants: Array.from({ length: 20 }, (_, index) => grant(index)),
  }));
}

/** About half are allowed. They pass through JSON, so their strings are as a server would get them. */
export function requestsOf(agents, count, seed = 0) {
  const { below, pick } = seeded(SEED + seed);
  const requests = Array.from({ length: count }, (_, number) => {
    const agent = pick(agents);
    const grant = pick(agent.grants);
    const miss = below(2) === 0 ? pick(["action", "folder", grant.max ? "amount" : "folder"]) : "";
    return {
      agent: agent.id,
      action: pick(miss === "action" ? ACTIONS : grant.actions),
      resource: `${grant.folder}${miss === "folder" ? "x" : ""}/item-${seed}-${number}`,
      args: { amount: miss === "amount" ? grant.max + 1 : 1 + below(grant.max ?? 1000) },
    };
  });
  return JSON.parse(JSON.stringify(requests));
}

/** The coding preset, as `init` writes it. */
async function codingPolicy() {
  const place = { dir: scratchFolder(), home: scratchFolder() };
  await (
    await initLedger({ ...place, owner: "ines", passphrase: false, preset: "coding" })
  ).close();
  return load(readFileSync(join(place.dir, "grantbook.yaml"), "utf8"));
}

function policyOf(agents, coding) {
  const byId = (items, entry) => Object.fromEntries(items.map(entry));
  const action = (id) => ({
    ...(/read|list/.test(id) ? { risk: "R0" } : { risk: "R2", recovery: "undo it" }),
    args: { amount: "number" },
  });
  const grant = ({ action, folder, max }, index) => [
    `g${index}`,
    { allow: action, resource: `${folder}/**`, when: max && { amount: { max } } },
  ];
  return JSON.stringify({
    timezone: "Europe/Lisbon",
    people: { ines: { admin: true } },
    actions: {
      ...coding.actions,
      ...byId(ACTIONS, (id) => [id, action(id)]),
      "bank.pay": { risk: "R3" },
    },
    agents: {
      ...coding.agents,
      ...byId(agents, ({ id, files }) => [id, { owner: "ines", files }]),
      teller: { owner: "ines" },
    },
    mandates: {
      ...coding.mandates,
      ...byId(agents, ({ id, grants }) => [
        `${id}-work`,
        { agent: id, grants: byId(grants, grant) },
      ]),
      payments: { agent: "teller", grants: { pay: { ask: "bank.pay" } } },
    },
  });
}

let scratch;

export function scratchFolder() {
  if (scratch === undefined) {
    scratch = mkdtempSync(join(tmpdir(), "grantbook-bench-"));
    process.on("exit", () => rmSync(scratch, { recursive: true, force: true }));
  }
  return mkdtempSync(join(scratch, "run-"));
}

export async function applyAgents({ ledger, dir }, agents) {
  writeFileSync(join(dir, "grantbook.yaml"), policyOf(agents, await codingPolicy()));
  await (await ledger.signAs("ines")).apply();
}

export async function companyOf(agents, clock) {
  const folder = scratchFolder();
  const place = { dir: join(folder, "project"), home: join(folder, "home") };
  mkdirSync(place.dir);
  const ledger = await initLedger({ ...place, owner: "ines", passphrase: false, clock });
  await applyAgents({ ...place, ledger }, agents);
  return { ...place, ledger };
}

const ROUND = 1000;

/**
 * Adds about so many records. Of each thousand, ten are signed: eight approvals, a stop and a
 * resume. Every allowed operation is finished, and one in ten has a key.
 */
export async function addHistory(ledger, agents, records, tick = () => {}) {
  const ines = await ledger.signAs("ines");
  const perform = async (operation) => {
    const { operationId, verdict } = await ledger.authorize(operation);
    if (verdict === "allow") await ledger.finish(operationId, { status: "succeeded" });
  };
  const approveAndPerform = async (operation) => {
    await ines.approve((await ledger.authorize(operation)).requestId);
    await perform(operation);
  };
  let position = 0;
  for (let round = 0; round < records / ROUND; round++) {
    tick(ROUND);
    const label = `${agents.length}-${round}`;
    const payments = Array.from({ length: 8 }, (_, number) => ({
      agent: "teller",
      action: "bank.pay",
      resource: `invoices/${label}-${number}`,
    }));
    const requests = requestsOf(agents, 645, round + 1).map((request, number) =>
      number % 10 === 0 ? { ...request, key: `step-${label}-${number}` } : request,
    );
    await Promise.all([...requests.map(perform), ...payments.map(approveAndPerform)]);
    await ines.stop("teller");
    ({ position } = await ines.resume("teller", "a drill"));
  }
  return position + 1;
}

/** A ledger whose history runs at a record a second, up to now. */
export async function historyOf(agents, records) {
  let now = Date.now() - records * 1000;
  const company = await companyOf(agents, () => now);
  const length = await addHistory(company.ledger, agents, records, (count) => {
    now += count * 1000;
  });
  await company.ledger.close();
  return { dir: company.dir, home: company.home, length };
}
