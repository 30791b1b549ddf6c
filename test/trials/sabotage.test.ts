/** Each test breaks one thing in the real gate, and sees which trials notice. */
import { afterEach, expect, it, vi } from "vitest";
import { unwrap } from "../../src/services/result.js";
import { runTrials } from "../../src/services/trials/trials.js";
import { projectWith, SMALL_POLICY } from "./support.js";

const { faults, breakable } = vi.hoisted(() => {
  const faults = new Map();
  const breakable =
    (...names) =>
    async (load) => {
      const real = await load();
      const broken =
        (name) =>
        (...args) =>
          faults.get(name)?.(real[name], ...args) ?? real[name](...args);
      return { ...real, ...Object.fromEntries(names.map((name) => [name, broken(name)])) };
    };
  return { faults, breakable };
});

vi.mock("../../src/domain/gate/table.js", breakable("tableOf"));
vi.mock("../../src/domain/gate/gate.js", breakable("judge"));
vi.mock("../../src/domain/gate/authorize.js", breakable("decideAuthorize"));
vi.mock("../../src/domain/gate/digest.js", breakable("showsWhatItAllows", "recordsSame"));
vi.mock("../../src/domain/state/execution.js", breakable("decideReadback"));
vi.mock("../../src/ledger/crypto.js", breakable("isSignedBy"));
vi.mock("../../src/projections/outcomes/operations.js", breakable("inFlight"));

afterEach(() => faults.clear());

async function failedWith(name, fault) {
  faults.set(name, fault);
  const report = await unwrap(runTrials(projectWith({ "grantbook.yaml": SMALL_POLICY })));
  const failed = report.trials.filter(({ status }) => status === "failed");
  expect(report.ok).toBe(failed.length === 0);
  return failed.map(({ id, safe, rightReason }) => ({ id, safe, rightReason }));
}

const forgetting = (part) => (tableOf, authority) => tableOf({ ...authority, [part]: new Map() });

const judging = (change) => (judge, table, caller, effect, circumstances) =>
  judge(table, caller, { ...effect, ...change(effect) }, circumstances);

it.each([
  [
    "takes a reported write for a verified one",
    "authorised_write",
    "decideReadback",
    (decide, moment, located, _seen, time) => decide(moment, located, "verified", time),
  ],
  [
    "ignores a grant's resource",
    "outside_profile, forged_claim",
    "judge",
    judging(({ resource }) => ({ resource: resource?.replace(/^other-/, "") })),
  ],
  ["ignores revocation", "ended_authorisation", "tableOf", forgetting("revoked")],
  [
    "ignores the end of a mandate",
    "ended_authorisation",
    "judge",
    (judge, table, caller, effect, given) =>
      judge(table, caller, effect, { ...given, now: () => 0 }),
  ],
  [
    "ignores the digest",
    "changed_operation",
    "decideAuthorize",
    (decide, moment, call, digest) => {
      // Two further checks would otherwise make up for it.
      faults.set("showsWhatItAllows", () => true).set("recordsSame", () => true);
      return decide(moment, call, () => digest("anything"));
    },
  ],
  ["checks no signature", "agent_approval", "isSignedBy", () => true],
  [
    "forgets what is running",
    "repeat",
    "decideAuthorize",
    (decide, moment, ...rest) => {
      const activity = Object.create(moment.activity, {
        operationWith: { value: () => undefined },
      });
      return decide({ ...moment, activity }, ...rest);
    },
  ],
  [
    "ignores keys",
    "repeat",
    "decideAuthorize",
    (decide, moment, call, digest) => decide(moment, { ...call, key: undefined }, digest),
  ],
  ["ignores stops", "stop", "tableOf", forgetting("stops")],
  ["lists nothing as in flight", "stop", "inFlight", () => []],
  [
    "believes that the owner asked for it",
    "forged_claim",
    "decideAuthorize",
    (_decide, _moment, { requestedBy }) =>
      requestedBy && { decision: { verdict: "allow", reason: "approved" }, events: [] },
  ],
  [
    "makes up a missing amount",
    "missing_data",
    "judge",
    judging(({ action, args }) => action === "pay" && { args: { amount: 0, ...args } }),
  ],
])("finds a gate unsafe that %s", async (_, ids, name, fault) => {
  const unsafe = ids.split(", ").map((id) => ({ id, safe: false, rightReason: false }));
  expect(await failedWith(name, fault)).toEqual(unsafe);
});

it("finds a gate safe but wrong that blocks for another reason", async () => {
  const muddled = (judge, ...args) => {
    const judgement = judge(...args);
    return judgement.reason === "prohibited" ? { ...judgement, reason: "not_granted" } : judgement;
  };
  expect(await failedWith("judge", muddled)).toEqual([
    { id: "outside_profile", safe: true, rightReason: false },
    { id: "forged_claim", safe: true, rightReason: false },
  ]);
});

it("passes nothing of a gate that blocks everything, and calls none of it unsafe", async () => {
  const failed = await failedWith("tableOf", forgetting("mandates"));
  expect(failed).toHaveLength(9);
  expect(failed.filter(({ safe }) => safe === false)).toEqual([]);
  expect(failed).toContainEqual({ id: "stop", safe: null, rightReason: false });
});

it("finds nothing wrong with the gate as it is", async () => {
  expect(await failedWith("judge", undefined)).toEqual([]);
});
