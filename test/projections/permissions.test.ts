import fc from "fast-check";
import { describe, expect, it } from "vitest";
import {
  compileConditions,
  conditionsFit,
  NO,
  UNKNOWN,
  YES,
} from "../../src/domain/gate/conditions.js";
import { readFacts } from "../../src/domain/gate/facts.js";
import { fold, pathMatcher } from "../../src/domain/gate/pattern.js";
import {
  holdingsOf,
  restrictionsOn,
  touching,
  withoutLiftedAsks,
} from "../../src/projections/permissions/effective.js";
import {
  grantsOf,
  holesOf,
  prohibitionsOf,
  whoCan,
} from "../../src/projections/permissions/permissions.js";
import {
  ACTIONS,
  DAY,
  mandate,
  NOW,
  OPERATIONS,
  randomPolicy,
  revoked,
  suspended,
  tableFrom,
  verdictOf,
} from "./support.js";

const brief = (rows) => rows.map(({ id, effect, actions }) => `${id} ${effect} ${actions}`);
const grants = (policy) => grantsOf(tableFrom(policy), "bot", NOW);

describe("grantsOf", () => {
  it("names the signer, the time and the purpose", () => {
    const set = mandate(
      { g: { allow: ["doc.*"], resource: ["a/*"] } },
      { purpose: "Tidy", ends: NOW + DAY },
    );
    expect(grants({ events: [{ type: "mandate_set", id: "m", mandate: set }] })).toStrictEqual([
      {
        id: "m/g",
        agent: "bot",
        mandate: "m",
        status: "active",
        effect: "allow",
        actions: ["doc.edit", "doc.read"],
        resource: ["a/*"],
        except: [],
        budgets: [],
        until: "2050-01-16T12:00:00.000Z",
        purpose: "Tidy",
        signer: "ann",
        signedAt: "2050-01-14T12:00:00.000Z",
      },
    ]);
  });

  it("splits a grant by effect, and leaves out what is prohibited", () => {
    const rows = grants({
      settings: { never: [{ action: ["doc.edit"] }] },
      mandates: { m: mandate({ g: { allow: ["*"] } }) },
    });
    expect(brief(rows)).toEqual(["m/g allow doc.read,mail.send", "m/g ask pay"]);
    expect(rows[1].approvers).toEqual({ people: ["ann"], quorum: 1 });
  });

  it("gives a status, and leaves out what has ended", () => {
    const read = { g: { allow: ["doc.read"] } };
    const mandates = {
      ended: mandate(read, { ends: NOW }),
      future: mandate(read, { starts: NOW + 1 }),
      paused: mandate(read),
      taken: mandate(read),
    };
    const events = [suspended("paused"), revoked("taken")];
    const statuses = (policy) => grants(policy).map(({ id, status }) => `${id} ${status}`);
    expect(statuses({ mandates, events })).toEqual([
      "future/g not_yet_valid",
      "paused/g suspended",
    ]);
    expect(statuses({ mandates, events: [...events, { type: "stopped", agent: "*" }] })).toEqual([
      "future/g stopped",
      "paused/g stopped",
    ]);
  });

  it("shows the hole that a revoked ask leaves, and each prohibition", () => {
    const table = tableFrom({
      settings: { never: [{ action: ["doc.*"], resource: ["c/*"] }] },
      agents: { bot: { owner: "ann", never: [{ action: ["pay"] }] } },
      mandates: {
        m: mandate({
          g: { allow: ["doc.read"], resource: ["a/*"] },
          h: { ask: ["doc.read"], resource: ["a/x*"] },
        }),
      },
      events: [revoked("m/h")],
    });
    expect(grantsOf(table, "bot", NOW)).toMatchObject([
      { id: "m/g", except: [{ kind: "hole", grant: "m/h", resource: ["a/x*"] }] },
    ]);
    expect(holesOf(table, "bot", NOW)).toMatchObject([{ id: "m/h", revokedBy: "ann" }]);
    expect(prohibitionsOf(table, "bot")).toEqual([
      { source: "policy", actions: ["doc.edit", "doc.read"], resource: ["c/*"] },
      { source: "agent", actions: ["pay"] },
      { source: "risk", actions: ["root"] },
    ]);
  });

  it("stays in proportion when thousands of asks carve into thousands of allows", () => {
    const many = Array.from({ length: 2000 }, (_, index) => [
      [`a${index}`, { allow: ["doc.read"], resource: [`d${index}/*`] }],
      [`q${index}`, { ask: ["doc.read"], resource: [`d${index}/x`] }],
    ]);
    const rows = grants({ mandates: { m: mandate(Object.fromEntries(many.flat())) } });
    expect(rows).toHaveLength(4000);
    expect(rows[0]).toMatchObject({ except: [], moreExceptions: 2000 });
  });
});

describe("whoCan", () => {
  const table = tableFrom({
    actions: ACTIONS,
    agents: { bot: { owner: "ann" }, aide: { owner: "bob" }, idle: { owner: "bob" } },
    mandates: {
      m: mandate({
        g: { allow: ["doc.edit"], resource: ["a/*"] },
        h: { ask: ["doc.edit"], resource: ["a/x*"] },
      }),
      n: mandate({ g: { ask: ["doc.*"] } }, { agent: "aide" }),
      later: mandate({ g: { allow: ["doc.edit"] } }, { agent: "idle", starts: NOW + 1 }),
    },
  });
  const ids = (resource) => whoCan(table, "doc.edit", resource, NOW).map(({ id }) => id);

  it("lists the grants that serve the resource now", () => {
    expect(ids(undefined)).toEqual(["n/g", "m/g", "m/h"]);
    expect(ids("a/y")).toEqual(["n/g", "m/g"]);
    expect(ids("b/../a/x")).toEqual(["n/g", "m/h"]);
    expect(ids("b")).toEqual(["n/g"]);
    expect(whoCan(table, "unknown", undefined, NOW)).toEqual([]);
  });
});

function fitOf({ patterns, when, loose }, { resource, args }) {
  const fit = conditionsFit(compileConditions(Object.fromEntries(when), loose), args);
  if (patterns === undefined) return fit;
  if (resource === undefined) return Math.min(fit, UNKNOWN);
  return pathMatcher(patterns, loose).matches(loose ? fold(resource.name) : resource.name)
    ? fit
    : NO;
}

describe("on random policies", () => {
  it("the permits give the gate's verdict, with or without room in the budgets", () => {
    const seen = new Set();
    const property = fc.property(randomPolicy, (policy) => {
      const table = tableFrom(policy);
      const held = holdingsOf(table, table.agent("bot"), NOW).flatMap(({ permits }) => permits);
      const permits = withoutLiftedAsks(held, NOW).filter(({ rule: { mandate } }) => {
        return !mandate.suspended && mandate.starts <= NOW && mandate.definition.run !== "r2";
      });
      for (const operation of OPERATIONS.filter(({ resource }) => resource !== "../x")) {
        const facts = readFacts(table.action(operation.action), operation, "r1");
        const serving = permits.filter(
          (permit) =>
            permit.holding.action.id === operation.action &&
            fitOf(permit.reach, facts) === YES &&
            !restrictionsOn(permit.holding, permit.effect)
              .flatMap((set) => touching([permit], set))
              .some(({ reach }) => fitOf(reach, facts) !== NO),
        );
        for (const spent of [-1000, 1000]) {
          const verdict = verdictOf(table, operation, { run: "r1", spent });
          if (verdict === "insufficient_data") continue;
          const effects = serving
            .filter(({ effect, holding }) => effect === "ask" || spent < 0 || !holding.budgets[0])
            .map(({ effect }) => effect);
          const said = effects.includes("allow")
            ? "allow"
            : effects[0]
              ? "needs_approval"
              : "block";
          if (said !== verdict) expect({ operation, spent, said }).toEqual({ said: verdict });
          seen.add(verdict);
        }
      }
    });
    fc.assert(property, { seed: 11, numRuns: 300 });
    expect(seen.size).toBe(3);
  });

  it("who-can misses nobody, and a row without limits left is what the gate answers", () => {
    const property = fc.property(randomPolicy, (policy) => {
      const table = tableFrom(policy);
      for (const operation of OPERATIONS.filter(({ resource }) => resource !== undefined)) {
        const verdict = verdictOf(table, operation, { run: "r1", spent: -1000 });
        if (verdict === "insufficient_data") continue;
        const rows = whoCan(table, operation.action, operation.resource, NOW);
        const sure = rows.filter((row) => !row.when && !row.run && row.except.length === 0);
        const allows = (some) => some.some(({ effect }) => effect === "allow");
        const agrees = {
          allow: allows(rows),
          needs_approval: rows.length > 0 && !allows(sure),
          block: sure.length === 0,
        };
        if (!agrees[verdict]) expect({ operation, verdict, rows }).toBeUndefined();
      }
    });
    fc.assert(property, { seed: 12, numRuns: 100 });
  });
});
