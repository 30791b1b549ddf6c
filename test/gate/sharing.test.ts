import { expect, it } from "vitest";
import { judge } from "../../src/domain/gate/gate.js";
import { Table, tableOf } from "../../src/domain/gate/table.js";
import { authorityAfter, emptyAuthority } from "../../src/domain/state/authority.js";
import { identityVersion } from "../../src/services/files/identity-version.js";

const mandate = (resource) => ({
  type: "mandate_set",
  id: "m",
  mandate: { agent: "a", grants: { g: { allow: ["read"], resource: [resource] } } },
});

const CHANGES = [
  { type: "stopped", agent: "*" },
  { type: "resumed", agent: "a", mandates: [] },
  { type: "stopped", agent: "a" },
  { type: "resumed", agent: "*", mandates: [] },
  { type: "person_set", id: "ann", person: { name: "Anna" } },
  { type: "revoked", id: "m/g" },
  { type: "regranted", id: "m/g" },
  { type: "mandate_suspended", mandate: "m", after: "failed", count: 1 },
  { type: "resumed", agent: "a", mandates: ["m"] },
  mandate("other/**"),
  mandate("docs/**"),
  { type: "action_set", id: "read", action: { risk: "R4" } },
  { type: "action_set", id: "read", action: { risk: "R0" } },
  { type: "agent_set", id: "a", agent: { owner: "ann", never: [{ action: ["read"] }] } },
  { type: "agent_set", id: "a", agent: { owner: "ann" } },
  { type: "settings_set", settings: { never: [{ action: ["read"] }] } },
];

const after = (authority, events) =>
  authorityAfter(authority, events, { position: authority.version + 1, time: 0 });

const answersOf = (table) => ({
  reason: judge(table, { agent: "a" }, { action: "read", resource: "docs/x" }, { now: () => 1 })
    .reason,
  prose: identityVersion(table, "a", 1),
});

it("answers from shared rules as from fresh ones, after each change and for each earlier state", () => {
  const history = [
    after(emptyAuthority(), [
      { type: "person_set", id: "ann", person: { name: "Ann" } },
      { type: "action_set", id: "read", action: { risk: "R0" } },
      { type: "agent_set", id: "a", agent: { owner: "ann" } },
      mandate("docs/**"),
    ]),
  ];
  for (const change of CHANGES) {
    const before = answersOf(tableOf(history.at(-1)));
    history.push(after(history.at(-1), [change]));
    expect(answersOf(tableOf(history.at(-1)))).not.toEqual(before);
    for (const each of history)
      expect(answersOf(tableOf(each))).toEqual(answersOf(new Table(each)));
  }
  expect(tableOf(history[1]).action("read")).toBe(tableOf(history[0]).action("read"));
});
