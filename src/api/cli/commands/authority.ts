import type { Command } from "commander";
import { tableOf } from "../../../domain/gate/table.js";
import { orThrow } from "../../../domain/refusal.js";
import { stopOf } from "../../../domain/state/authority.js";
import { visible } from "../../../domain/text.js";
import { grouped } from "../../../projections/collections.js";
import {
  grantsOf,
  holesOf,
  prohibitionsOf,
  whoCan,
} from "../../../projections/permissions/permissions.js";
import type { Lag, PastIdentity, WrittenFile } from "../../../services/history/past-identity.js";
import { knownAt, type Standpoint } from "../../../services/history/standpoint.js";
import { knownAction, knownAgent } from "../../../services/names.js";
import { type Answer, answering, define, fromLedger } from "../command.js";
import { describeGrant, describeHole, describeProhibition, describeStop } from "../grant-text.js";
import { type AtOptions, asOf, atOption, indexing, standpointFor } from "../past.js";

function grantsAnswer({ authority, now, at }: Standpoint, only: string | undefined): Answer {
  const table = tableOf(authority);
  const time = now();
  const ids =
    only === undefined
      ? [...authority.agents.keys()].sort()
      : [knownAt(at, knownAgent(authority, only))];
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
  { authority, now, at }: Standpoint,
  name: string,
  resource: string | undefined,
): Answer {
  const action = knownAt(at, knownAction(authority, name));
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

const LAGS: Record<Lag, string> = {
  authority_changed: "Authority had changed",
  mandate_dates: "a mandate had started or ended",
};

function describeFile({ file, writtenAt, position, text, lag }: WrittenFile): string {
  const state = lag
    ? `It lagged behind the table: ${LAGS[lag]}, and no sync had followed.`
    : "It was level with the table.";
  const lost = text === undefined ? " Its text is missing from the store." : "";
  return `${visible(file)} had been written at ${writtenAt} (record ${position}). ${state}${lost}`;
}

function pastIdentityAnswer(identity: PastIdentity): Answer {
  const { agent, at, source, text, files, unwritten } = identity;
  const isWritten = source === "written";
  const differ = isWritten && files.some((each) => each.text !== undefined && each.text !== text);
  const why =
    files.length + unwritten.length === 0 ? `${agent} had no instruction file, so this` : "This";
  return asOf(at, {
    json: identity,
    text: () =>
      differ
        ? files.flatMap((each) => [`==> ${visible(each.file)} <==`, each.text ?? ""])
        : [text.trimEnd()],
    warnings: [
      ...files.map(describeFile),
      ...unwritten.map(
        (file) => `${visible(file)} lagged behind the table: no sync had written it yet.`,
      ),
      ...(isWritten ? [] : [`${why} text is rendered from that Authority, in today's wording.`]),
    ],
  });
}

async function identityAnswer({ authority, now }: Standpoint, name: string): Promise<Answer> {
  const agent = orThrow(knownAgent(authority, name));
  const { renderIdentity } = await import("../../../projections/identity/identity.js");
  const text = renderIdentity(tableOf(authority), agent, now());
  return { json: { agent, version: authority.version, text }, text: () => [text.trimEnd()] };
}

export function authorityCommands(program: Command): void {
  define(program, {
    usage: "grants [agent]",
    summary: "List what an agent holds, who signed it, when and why",
    examples: ["grants", "grants clerk", "grants clerk --at 2030-01-08"],
    server: "used",
  })
    .addOption(atOption())
    .action(
      answering<[string | undefined], AtOptions>(async (options, agent) => {
        const standpoint = await standpointFor(options, agent);
        return asOf(standpoint.at, grantsAnswer(standpoint, agent ?? standpoint.agent));
      }),
    );

  define(program, {
    usage: "who-can <action> [resource]",
    summary: "List the agents that can do an action",
    examples: [
      "who-can order.refund",
      "who-can stock.update books/rare-1",
      "who-can order.refund --at 2030-01-08T14:00:00Z",
    ],
    server: "used",
  })
    .addOption(atOption())
    .action(
      answering<[string, string | undefined], AtOptions>(async (options, action, resource) => {
        const standpoint = await standpointFor(options);
        const answer = whoCanAnswer(standpoint, action, resource);
        const warnings = standpoint.agent
          ? [`This token sees only the grants of ${standpoint.agent}.`]
          : [];
        return asOf(standpoint.at, { ...answer, warnings });
      }),
    );

  define(program, {
    usage: "identity <agent>",
    summary: "Print an agent's authority as prose; with --at, as it had been written",
    examples: ["identity clerk", "identity clerk --at 2030-01-08"],
    server: "used",
  })
    .addOption(atOption())
    .action(
      answering<[string], AtOptions>(async (options, agent) => {
        const { at } = options;
        if (at === undefined) return identityAnswer(await standpointFor(options, agent), agent);
        const { identityAt } = await import("../../../services/history/past-identity.js");
        const { PATIENT } = await import("../../remote/authority.js");
        const identity = await fromLedger(
          options,
          ({ log }) => indexing((onProgress) => identityAt(log, agent, at, onProgress)),
          (server) => server.get(["agents", agent, "identity", "written"], { at }, PATIENT),
        );
        return pastIdentityAnswer(identity);
      }),
    );
}
