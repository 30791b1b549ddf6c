import type { Command } from "commander";
import { stopOf } from "../../../domain/authority.js";
import { orThrow } from "../../../domain/refusal.js";
import { tableOf } from "../../../domain/table.js";
import { grouped } from "../../../projections/collections.js";
import { renderIdentity } from "../../../projections/identity.js";
import { grantsOf, holesOf, prohibitionsOf, whoCan } from "../../../projections/permissions.js";
import { knownAction, knownAgent } from "../../../services/names.js";
import { unwrap } from "../../../services/result.js";
import { atHead, type Standpoint } from "../../../services/standpoint.js";
import { type Answer, define, inProject } from "../command.js";
import { describeGrant, describeHole, describeProhibition, describeStop } from "../grant-text.js";

function grantsAnswer({ authority, now }: Standpoint, only: string | undefined): Answer {
  const table = tableOf(authority);
  const time = now();
  const ids =
    only === undefined
      ? [...authority.agents.keys()].sort()
      : [orThrow(knownAgent(authority, only))];
  const agents = ids.map((agent) => ({
    agent,
    grants: grantsOf(table, agent, time),
    holes: holesOf(table, agent, time),
    prohibitions: prohibitionsOf(table, agent),
    stop: stopOf(authority, agent),
  }));
  const lines = () =>
    agents.flatMap(({ agent, grants, holes, prohibitions, stop }) => [
      agent,
      ...(stop ? [describeStop(stop)] : []),
      ...(grants.length === 0 ? ["  no grants: everything is blocked"] : []),
      ...grants.flatMap((row) => describeGrant(authority, row)),
      ...holes.map(describeHole),
      ...prohibitions.map(describeProhibition),
    ]);
  return {
    json: {
      grants: agents.flatMap(({ grants }) => grants),
      holes: agents.flatMap(({ holes }) => holes),
      prohibitions: agents.flatMap(({ agent, prohibitions }) =>
        prohibitions.map((row) => ({ agent, ...row })),
      ),
    },
    text: () =>
      agents.length > 0 ? lines() : ["There are no agents yet, so everything is blocked."],
  };
}

function whoCanAnswer(
  { authority, now }: Standpoint,
  name: string,
  resource: string | undefined,
): Answer {
  const action = orThrow(knownAction(authority, name));
  const grants = whoCan(tableOf(authority), action, resource, now());
  const lines = () =>
    grouped(grants, ({ agent }) => agent).flatMap((rows) => [
      rows[0].agent,
      ...rows.flatMap((row) => describeGrant(authority, row)),
    ]);
  return {
    json: { action, resource, grants },
    text: () => (grants.length > 0 ? lines() : ["No agent can."]),
  };
}

export function authorityCommands(program: Command): void {
  define(program, {
    usage: "grants [agent]",
    summary: "List what an agent holds, who signed it, when and why",
    examples: ["grants", "grants clerk"],
  }).action(
    inProject<[string | undefined]>(async ({ log }, _, agent) =>
      grantsAnswer(await unwrap(atHead(log)), agent),
    ),
  );

  define(program, {
    usage: "who-can <action> [resource]",
    summary: "List the agents that can do an action",
    examples: ["who-can order.refund", "who-can stock.update books/rare-1"],
  }).action(
    inProject<[string, string | undefined]>(async ({ log }, _, action, resource) =>
      whoCanAnswer(await unwrap(atHead(log)), action, resource),
    ),
  );

  define(program, {
    usage: "identity <agent>",
    summary: "Print an agent's authority as prose",
    examples: ["identity clerk"],
  }).action(
    inProject<[string]>(async ({ log }, _, name) => {
      const { authority, now } = await unwrap(atHead(log));
      const agent = orThrow(knownAgent(authority, name));
      const text = renderIdentity(tableOf(authority), agent, now());
      return { json: { agent, version: authority.version, text }, text: () => [text.trimEnd()] };
    }),
  );
}
