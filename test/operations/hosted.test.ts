/** `approve_in_host` and `mode: observe`: in the gate, and in everything that tells of them. */
import { describe, expect, test } from "vitest";
import { DAY, HOUR } from "../../src/domain/policy/values.js";
import { describeStory } from "../../src/projections/audit/story-text.js";
import { reportText } from "../../src/projections/outcomes/text.js";
import { check } from "../../src/services/operations/gate.js";
import { authorizeIn } from "../../src/services/operations/upkeep.js";
import { replayPolicy } from "../../src/services/oversight/replay.js";
import { unwrap } from "../../src/services/result.js";
import { openClocked } from "../replay/support.js";

const policyWith = (card, push = "ask") => `
people:
  ines: { admin: true }
  tom: {}
actions:
  read: { risk: R0 }
  push: { risk: R2, recovery: revert it }
  publish: { risk: R3 }
  pay: { risk: R3, category: money }
  deploy: { risk: R3, approvers: [ines] }
  wipe: { risk: R3, quorum: 2 }
  sudo: { risk: R4 }
  browse: { risk: R0 }
agents:
  clerk: { owner: ines, deputy: tom, ${card} }
never:
  - { action: push, resource: main }
mandates:
  work:
    agent: clerk
    stop_after: { failed: 2 }
    grants:
      look: { allow: read }
      pushes: { ${push}: push }
      risky: { ask: [publish, pay, deploy, wipe] }
`;

const IN_HOST = "approve_in_host: true";
const OBSERVE = "mode: observe";
const FLAGS = { canPrompt: true, canObserve: true };

const callOf = (effects) => ({
  agent: "clerk",
  effects: effects
    .map((each) => each.split(" "))
    .map(([action, resource]) => ({ action, resource })),
});

async function open(card) {
  const company = await openClocked({ policy: policyWith(card) });
  const { project, ledger } = company;
  return {
    ...company,
    hosted: (...effects) => authorizeIn(project, { ...callOf(effects), ...FLAGS }),
    plain: (...effects) => ledger.authorize(callOf(effects)),
    said: async (filter = {}) =>
      (await ledger.log(filter)).entries.flatMap(({ summary }) => summary).join("\n"),
    prose: async () => (await ledger.view()).identity("clerk"),
  };
}

const SUCCEEDED = { status: "succeeded" };

describe("the host's prompt", () => {
  test("serves only an eligible action, for a card that allows it", async () => {
    const { hosted } = await open(IN_HOST);
    expect(await hosted("read", "push topic")).toMatchObject({
      verdict: "needs_approval",
      inHost: true,
      operationId: expect.any(String),
    });
    for (const action of ["pay", "deploy", "wipe"]) {
      for (const decision of [await hosted(action), await hosted("push x", action)]) {
        expect(decision.requestId).toMatch(/^req-/);
        expect(decision.inHost ?? decision.operationId).toBeUndefined();
      }
    }
    for (const effects of [["push main"], ["sudo"], ["push topic", "browse"]]) {
      const decision = await hosted(...effects);
      expect([decision.verdict, decision.inHost]).toEqual(["block", undefined]);
    }
    expect((await (await open("")).hosted("push topic")).inHost).toBeUndefined();
  });

  test("never overrules a rejection, even joined to another effect", async () => {
    const { hosted, plain, admin, clock, ledger } = await open(IN_HOST);
    await admin.reject((await plain("push topic")).requestId);
    expect((await hosted("push topic")).reason).toBe("rejected");
    const joined = await hosted("read", "push topic");
    expect([joined.inHost, joined.requestId]).toEqual([undefined, expect.any(String)]);
    expect((await hosted("push other")).inHost).toBe(true);
    clock.advance(DAY);
    expect((await hosted("push topic")).inHost).toBe(true);
    expect(await ledger.replay()).toMatchObject({ different: 0, undecided: 0 });
  });

  test("takes the place of a pending request, and is not needed after an approval", async () => {
    const { hosted, plain, admin, ledger } = await open(IN_HOST);
    const { requestId } = await plain("push a");
    expect((await hosted("push a")).inHost).toBe(true);
    await expect(admin.approve(requestId)).rejects.toThrow("already been used");
    await admin.approve((await plain("push b")).requestId);
    expect(await hosted("push b")).toMatchObject({ verdict: "allow", reason: "approved" });
    expect(await ledger.replay()).toMatchObject({ different: 0, undecided: 0 });
  });

  test("if declined, blocks nothing and needs nobody; once it has run, it is like any other", async () => {
    const { hosted, ledger, clock } = await open(IN_HOST);
    await hosted("publish");
    clock.advance(HOUR);
    expect(await ledger.report()).toMatchObject({
      needsPerson: 0,
      rows: [],
      interruptions: [{ prompts: 1 }],
    });
    const { operationId } = await hosted("publish");
    await ledger.finish(operationId, { status: "failed" });
    expect((await hosted("publish")).reason).toBe("outcome_unknown");
    expect(await ledger.report()).toMatchObject({
      needsPerson: 1,
      totals: { failed: 1, total: 1 },
    });
  });

  test("is told as only asked, until the host reports that it ran", async () => {
    const { hosted, ledger, said, clock } = await open(IN_HOST);
    const { operationId } = await hosted("push topic");
    expect(await said({ verdict: "needs_approval" })).toContain(
      "asked in the host's prompt for push on topic",
    );
    expect(await said({ verdict: "allow" })).toBe("");
    const asked = await ledger.why(operationId);
    expect(asked).toMatchObject({ verdict: "needs_approval", outcome: "asked" });
    expect(describeStory(asked).join("\n") + (await said())).not.toMatch(/approved|was allowed/);

    clock.advance(HOUR);
    await ledger.finish(operationId, SUCCEEDED);
    const phrase = "approved in the host's prompt, unsigned";
    expect(await said()).toContain(phrase);
    expect(describeStory(await ledger.why(operationId)).join("\n")).toContain(phrase);
    expect((await ledger.report()).totals).toMatchObject({ claimed: 1, total: 1 });

    const declined = await hosted("push other");
    await ledger.finish(declined.operationId, { status: "failed", noEffect: true });
    expect(describeStory(await ledger.why(declined.operationId)).join("\n")).not.toContain(phrase);
  });

  test("replays the same, also under another policy, and a forged one is found", async () => {
    const { hosted, ledger, log, forge, draft, admin, writePolicy } = await open(IN_HOST);
    const { operationId } = await hosted("push topic");
    await ledger.finish((await hosted("push topic")).operationId, SUCCEEDED);
    expect(await ledger.replay()).toMatchObject({ same: 2, different: 0 });
    const under = (policy) => unwrap(replayPolicy(log, draft(policy)));
    expect(await under(policyWith(IN_HOST))).toMatchObject({ same: 2 });
    expect(await under(policyWith(IN_HOST, "allow"))).toMatchObject({
      wouldBe: { allow: 2, block: 0 },
    });

    const start = (await log.entry(Number(operationId.slice(3)))).events.at(-1);
    const as = (effect) => ({ ...start, effects: [{ ...start.effects[0], ...effect }] });
    const forged = [
      await forge([as({ action: "pay", grant: "work/risky", risk: "R3" })]),
      await forge([as({ resource: "main" })]),
    ];
    writePolicy(policyWith(""));
    await admin.apply();
    forged.push(await forge([start]));
    expect((await ledger.replay()).findings.map(({ position }) => position)).toEqual(forged);
  });

  test("counts in the review when it was approved, for the effect that asked", async () => {
    const { hosted, ledger } = await open(IN_HOST);
    const items = async () =>
      (await ledger.review()).items.filter(({ kind }) => kind === "approvals");
    const asked = [];
    for (const branch of ["a", "b", "c", "d"]) asked.push(await hosted("read", `push ${branch}`));
    expect(await items()).toEqual([]);
    for (const { operationId } of asked.slice(0, 3)) await ledger.finish(operationId, SUCCEEDED);
    expect(await items()).toMatchObject([
      {
        id: "approvals:clerk:push",
        message: expect.stringContaining(
          "3 times in the last 30 days (3 in the host's prompt, unsigned)",
        ),
        yaml: expect.stringContaining("[a, b, c]"),
      },
    ]);
  });
});

describe("an observed agent", () => {
  test("is refused on the record only, and opens no request", async () => {
    const { hosted, ledger, said, log } = await open(`${OBSERVE}, ${IN_HOST}`);
    expect((await hosted("read")).observed).toBeUndefined();
    for (const effect of ["browse", "browse", "push main", "push topic", "pay", "fly"]) {
      const decision = await hosted(effect);
      expect(decision.observed).toBe(true);
      expect(decision.inHost ?? decision.operationId ?? decision.requestId).toBeUndefined();
    }
    expect((await check(log, { ...callOf(["pay"]), ...FLAGS })).observed).toBe(true);
    expect(await ledger.requests()).toEqual([]);
    expect(await said()).toContain(
      "tried push on main, which would have been refused; not enforced",
    );
    expect(await ledger.replay()).toMatchObject({ different: 0, undecided: 0 });

    const report = await ledger.report();
    expect(report).toMatchObject({ interruptions: [], observed: { total: 6 } });
    expect(reportText(report).join("\n")).toContain("2 × clerk: browse, block (not_granted)");
    const story = await ledger.why(report.observed.groups[0].examples[0].position);
    expect(describeStory(story).join("\n")).toContain(
      "Outcome: observed. It would have been refused; not enforced.",
    );
  });

  test("is bound by a stop and a suspension, whatever else is wrong with the call", async () => {
    const { hosted, admin, ledger } = await open(OBSERVE);
    const areBound = async (...calls) => {
      for (const effects of calls) {
        const decision = await hosted(...effects);
        expect([effects, decision.verdict, decision.observed]).toEqual([
          effects,
          "block",
          undefined,
        ]);
      }
    };
    await admin.stop("clerk");
    await areBound(["read"], ["fly"], ["fly", "read"]);
    await admin.resume("clerk", "A drill");
    for (const _ of [1, 2])
      await ledger.finish((await hosted("read")).operationId, { status: "failed" });
    await areBound(["read"], ["browse", "read"]);
  });

  test("is bound by a rejection, a used key and a ledger fault", async () => {
    const { hosted, plain, admin, project, clock } = await open(OBSERVE);
    await admin.reject((await plain("push topic")).requestId);
    expect((await hosted("push topic")).reason).toBe("rejected");
    for (const effects of [["push topic"], ["browse", "push topic"]])
      expect((await hosted(...effects)).observed).toBeUndefined();

    const keyed = () => authorizeIn(project, { ...callOf(["read"]), ...FLAGS, key: "once" });
    await keyed();
    const again = await keyed();
    expect([again.reason, again.observed]).toEqual(["in_progress", undefined]);

    clock.advance(-HOUR);
    const faulty = await hosted("browse");
    expect([faulty.reason, faulty.observed]).toEqual(["ledger_fault", undefined]);
  });

  test("a forged mark is found by replay", async () => {
    const { hosted, log, forge, ledger } = await open("");
    expect((await hosted("browse")).observed).toBeUndefined();
    const [refusal] = (await log.entry((await ledger.log({})).head)).events;
    const position = await forge([{ ...refusal, observed: true }]);
    expect((await ledger.replay()).findings).toMatchObject([{ position }]);
  });
});

test("a caller of the library cannot claim either", async () => {
  const { ledger } = await open(`${OBSERVE}, ${IN_HOST}`);
  const claims = { ...FLAGS, inHost: true, observed: true };
  for (const action of ["push", "browse"]) {
    const operation = { agent: "clerk", action, resource: "topic", ...claims };
    const execute = () => expect.unreachable();
    for (const decision of [
      await ledger.check(operation),
      await ledger.authorize(operation, claims),
      await ledger.run(operation, { execute, ...claims }),
    ])
      expect(decision.inHost ?? decision.observed ?? decision.operationId).toBeUndefined();
  }
});

test("the prose says so", async () => {
  expect(await (await open("")).prose()).not.toMatch(/observed|Your host/);
  expect(await (await open(IN_HOST)).prose()).toContain(
    "Your host may ask its user in place of a request, though never for `deploy`, `pay` or `wipe`.",
  );
  const observed = await (await open(`${OBSERVE}, ${IN_HOST}`)).prose();
  expect(observed).toContain("You are being observed, not gated.");
  expect(observed).not.toMatch(/the gate holds it|Your host/);
});

test("plan marks turning either on as a widening, and turning it off as none", async () => {
  const { ledger, admin, writePolicy } = await open("");
  const planned = async (card) => {
    writePolicy(policyWith(card));
    const { changes } = await ledger.plan();
    await admin.apply();
    return changes.map(({ widens }) => widens);
  };
  for (const card of [IN_HOST, OBSERVE]) {
    expect(await planned(card)).toEqual([true]);
    expect(await planned("")).toEqual([false]);
  }
  expect(await planned("mode: enforce, approve_in_host: false")).toEqual([false, false]);
});
