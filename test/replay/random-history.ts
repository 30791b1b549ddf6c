/** Seeded calls of every awkward kind, and a policy that they land on the edges of. */
import { HOUR, MINUTE } from "../../src/domain/policy/values.js";

export const policyWith = ({ daily = 100, limit = 40, perRun = 2, mail = "ask" } = {}) => `
timezone: Europe/Lisbon
people: { ines: { admin: true } }
actions:
  doc.read: { risk: R0 }
  doc.edit:
    risk: R2
    recovery: undo
    args: { path: string, body: text, meta: "json?", note: "text?", urgent: "boolean?" }
    resource: "{path}"
  web.get: { risk: R0, args: { url: string }, resource: "{url}" }
  web.post:
    risk: R2
    recovery: undo
    args: { host: string, path: string, token: secret }
    resource: "https://{host}/{path}"
  pay.refund:
    risk: R3
    lease: 2m
    args: { order: string, amount: number, card: "secret?" }
    resource: "orders/{order}"
  mail.send: { risk: R3, args: { to: "string[]", body: text } }
  keys.export: { risk: R4 }
agents:
  ops: { owner: ines, never: [{ action: doc.edit, resource: "docs/locked/**" }] }
never: [{ action: mail.send, when: { to: { like: "*@rival.example" } } }]
mandates:
  daily:
    agent: ops
    until: 2099-01-01
    budgets:
      edits: { actions: doc.edit, max: ${perRun}, per: run }
      reads: { actions: doc.read, max: 6, per: hour }
      mails: { actions: mail.send, max: 2, per: day }
    grants:
      read: { allow: doc.read, resource: ["docs/**", "https://**"] }
      edit: { allow: doc.edit, resource: "docs/**" }
      get: { allow: web.get, resource: "https://in.example/**" }
      post: { allow: web.post, when: { host: in.example }, otherwise: ask }
      mail: { ${mail}: mail.send }
  refunds:
    agent: ops
    until: 2099-01-01
    budgets: { cap: { actions: pay.refund, sum: amount, max: ${daily}, per: day } }
    grants: { small: { allow: pay.refund, when: { amount: { max: ${limit} } } } }
`;

const URLS = [
  "https://in.example/a",
  "https://in.example/a?token=1",
  "https://me:pw@in.example/b#top",
  "https://out.example/a?q=1",
  "https://IN.example/x/../caf%C3%A9",
  "https://in.example/trailing%20",
  "https://in.example/%%34%31",
];
const PATHS = ["docs/a", "docs/b", "docs/x/../c", "docs/locked/a", "other/a", "../up"];
const CARD = "4111111111111111";

const EFFECTS = [
  (random) => ({
    action: "doc.read",
    resource: random.pick([...PATHS, ...URLS, "./https://in.example/odd"]),
    ...(random.chance(0.3) && { args: { anything: [1, { deep: true }] } }),
  }),
  (random) => ({
    action: "doc.edit",
    args: {
      path: random.pick(PATHS),
      body: random.pick(["one", "two"]),
      ...(random.chance(0.3) && { meta: random.pick([null, { a: 1 }]) }),
      ...(random.chance(0.3) && { urgent: random.pick([true, null]) }),
    },
  }),
  (random) => ({ action: "web.get", args: { url: random.pick(URLS) } }),
  (random) => ({
    action: "web.post",
    args: {
      host: random.pick(["in.example", "out.example"]),
      path: random.pick(["a", "a?key=1"]),
      token: "sesame-street",
    },
  }),
  ...Array(2).fill((random) => ({
    action: "pay.refund",
    args: {
      order: random.pick(["1", "2", "3"]),
      amount: random.pick([0.15, 25, 40, 60]),
      ...(random.chance(0.3) && { card: CARD }),
    },
  })),
  (random) => ({
    action: "mail.send",
    args: { to: [random.pick(["a@in.example", "b@in.example", "c@rival.example"])], body: "Hi" },
  }),
];

const FAULTS = [
  (effect) => ({ ...effect, action: "doc.burn" }),
  (effect) => ({ ...effect, action: "keys.export" }),
  (effect) => ({ ...effect, resource: "docs/elsewhere" }),
  (effect) => ({ ...effect, resource: "line\nbreak" }),
  (effect) => ({ ...effect, resource: undefined }),
  (effect) => ({ ...effect, args: { ...effect.args, approved: true } }),
  (effect) => ({ ...effect, args: { ...effect.args, body: undefined } }),
  (effect) => ({ ...effect, args: { ...effect.args, body: 7 } }),
  (effect) => ({ ...effect, args: { ...effect.args, amount: -1 } }),
  (effect) => ({ ...effect, args: "none" }),
  () => ({ action: "pay.refund", args: { order: CARD, amount: 5, card: CARD } }),
  () => ({ action: "pay.refund", args: { order: CARD, amount: 500, card: CARD } }),
  () => ({ action: "mail.send", args: { to: Array(10).fill("x".repeat(8000)), body: "Hi" } }),
];

export function randomCall(random, { faults = 0.2, keys = 0.2 } = {}) {
  const effect = () => {
    const sound = random.pick(EFFECTS)(random);
    return random.chance(faults) ? random.pick(FAULTS)(sound) : sound;
  };
  return {
    agent: random.chance(faults / 10) ? "stranger" : "ops",
    effects: random.many(1, random.chance(0.25) ? 3 : 1, effect),
    ...(!random.chance(faults) && { run: `run-${random.between(1, 6)}` }),
    ...(random.chance(keys) && { key: `key-${random.between(1, 12)}` }),
  };
}

const ENDINGS = [
  { status: "succeeded" },
  { status: "succeeded" },
  { status: "failed" },
  { status: "failed", noEffect: true },
  { status: "unknown" },
];

/** What people and agents try is sometimes refused; that is part of an honest history too. */
const ifPossible = (work) =>
  work.catch((error) => {
    if (error.code !== "conflict") throw error;
  });

/** Calls, retries, answers, late reports and, with `governs`, changes of Authority. */
export async function liveRandomly(company, random, { steps, governs = true }) {
  const { ledger, admin, clock, writePolicy } = company;
  const [calls, started, decisions] = [[], [], []];
  const authorize = async (call) => {
    const decision = await ledger.authorize(call);
    decisions.push(decision);
    if (decision.verdict === "allow") started.push(decision.operationId);
    return decision;
  };
  const govern = [
    () =>
      admin
        .stop("ops")
        .then(() => authorize(randomCall(random)))
        .then(() => admin.resume("ops", "fine")),
    () => admin.revoke(random.pick(["daily/mail", "daily/get"])),
    () => {
      writePolicy(
        policyWith({ daily: random.pick([50, 200]), mail: random.pick(["ask", "allow"]) }),
      );
      return admin.apply();
    },
  ];
  for (let step = 0; step < steps; step++) {
    const isRetry = calls.length > 0 && random.chance(0.25);
    const call = isRetry ? random.pick(calls.slice(-5)) : randomCall(random);
    calls.push(call);
    let decision = await authorize(call);
    if (decision.verdict === "needs_approval" && random.chance(0.7)) {
      await ifPossible(admin[random.chance(0.75) ? "approve" : "reject"](decision.requestId));
      decision = await authorize(call);
    }
    if (decision.verdict === "allow" && random.chance(0.6))
      await ledger.finish(decision.operationId, random.pick(ENDINGS));
    if (started.length > 0 && random.chance(0.15)) {
      const ending = random.pick(ENDINGS.slice(0, -1));
      const id = random.pick(started);
      await ifPossible(random.chance(0.5) ? ledger.finish(id, ending) : admin.resolve(id, ending));
    }
    if (governs && random.chance(0.03)) await random.pick(govern)();
    clock.advance(random.pick([0, 0, 1000, MINUTE, MINUTE, 20 * MINUTE, 3 * HOUR]));
  }
  return { decisions, started };
}
