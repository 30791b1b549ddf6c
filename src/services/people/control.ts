/** Acts that end, halt or restore authority. */
import * as E from "fp-ts/lib/Either.js";
import { pipe } from "fp-ts/lib/function.js";
import { formatInstant } from "../../domain/calendar.js";
import type { SignedEvent } from "../../domain/events.js";
import { tableOf } from "../../domain/gate/table.js";
import { readInput, readOptional } from "../../domain/input.js";
import { noLongerSuspended } from "../../domain/intent.js";
import { lists } from "../../domain/policy/amendment.js";
import { grantId } from "../../domain/policy/policy.js";
import { Text } from "../../domain/policy/values.js";
import { type Decided, refuse } from "../../domain/refusal.js";
import type { Moment } from "../../domain/state/activity.js";
import {
  type Authority,
  authorityAfter,
  EVERY_AGENT,
  stopOf,
} from "../../domain/state/authority.js";
import { isAdmin, isSteward } from "../../domain/state/roles.js";
import { listed, quoted, sortedByKey, suggestion } from "../../domain/text.js";
import { inFlight, type OperationSummary } from "../../projections/outcomes/operations.js";
import { type Change, describeChange } from "../../projections/plan/plan.js";
import { knownAgent } from "../names.js";
import { clockFault } from "../operations/gate.js";
import { query } from "../result.js";
import { because, draft, type Preparation } from "./signing.js";

function knownGrant(authority: Authority, id: string): Decided<string> {
  if (lists(authority, id)) return E.right(id);
  const ids = [...authority.mandates].flatMap(([mandate, { grants }]) => [
    mandate,
    ...Object.keys(grants).map((grant) => grantId(mandate, grant)),
  ]);
  const hint = authority.agents.has(id)
    ? ` To halt the agent, run grantbook stop ${id}.`
    : suggestion(id, ids) || " grantbook grants lists their ids.";
  return refuse("not_found", `There is no mandate or grant ${quoted(id)}.${hint}`);
}

function changesOf({ authority, position, now }: Moment, events: readonly SignedEvent[]): Change[] {
  const after = authorityAfter(authority, events, { position, time: now });
  return describeChange(tableOf(authority), tableOf(after), now);
}

export const revoke =
  (id: string, cause?: string): Preparation<{ revoked: string; changes: Change[] }> =>
  ({ log }, signer) =>
    query(log, (moment) =>
      pipe(
        E.Do,
        E.bind("id", () => knownGrant(moment.authority, id.normalize())),
        E.bind("cause", () => readOptional("cause", Text, cause)),
        E.let("events", (fields): SignedEvent[] =>
          moment.authority.revoked.has(fields.id) ? [] : [{ type: "revoked", ...fields }],
        ),
        E.bind("draft", ({ events }) => draft(moment, signer, "revoke", events)),
        E.map(({ id, cause, events, draft }) => {
          const changes = changesOf(moment, events);
          const sentences = changes.map(({ sentence }) => `  ${sentence}`);
          const summary =
            events.length > 0
              ? [`Revoke ${id}.`, ...because(cause), ...sentences]
              : [`${id} has already been revoked.`];
          return { signer, draft, summary, answer: () => ({ revoked: id, changes }) };
        }),
      ),
    );

/** For anyone but an admin, "every agent" is every agent of theirs. */
function agentsMeant(authority: Authority, person: string, agent: string): Decided<string[]> {
  if (agent !== EVERY_AGENT) return E.map((id: string) => [id])(knownAgent(authority, agent));
  if (isAdmin(authority, person)) return E.right([EVERY_AGENT]);
  const own = [...authority.agents.keys()].filter((id) => isSteward(authority, person, id));
  return own.length > 0
    ? E.right(own)
    : refuse("forbidden", `${person} is owner or deputy of no agent.`);
}

const nameAgents = (agents: readonly string[]) =>
  agents.includes(EVERY_AGENT) ? "every agent" : listed(agents, "and");

type Stopped = { stopped: readonly string[]; inFlight: OperationSummary[] };

const stopping =
  (
    meant: (authority: Authority, person: string) => Decided<readonly string[]>,
    cause: string | undefined,
  ): Preparation<Stopped> =>
  ({ log }, signer) =>
    query(log, (moment) =>
      pipe(
        E.Do,
        E.bind("agents", () => meant(moment.authority, signer.person)),
        E.bind("cause", () => readOptional("cause", Text, cause)),
        E.bind("draft", ({ agents, cause }) =>
          draft(
            moment,
            signer,
            "stop",
            agents.map((id) => ({ type: "stopped", agent: id, cause })),
          ),
        ),
        E.map(({ agents, cause, draft }) => ({
          signer,
          draft,
          summary: [
            `Stop ${nameAgents(agents)}: nothing new starts until a person resumes.`,
            ...because(cause),
          ],
          answer: (head: Moment) => {
            const stopped = agents.includes(EVERY_AGENT)
              ? [...head.authority.agents.keys()]
              : agents;
            return { stopped, inFlight: inFlight(head, new Set(stopped)) };
          },
        })),
      ),
    );

export const stop = (agent: string, cause?: string): Preparation<Stopped> =>
  stopping((authority, person) => agentsMeant(authority, person, agent), cause);

/** Those that a statement already names, though its signer may since have gained another. */
export const stopEach = (agents: readonly string[], cause?: string): Preparation<Stopped> =>
  stopping(
    (authority) =>
      E.traverseArray((id: string) =>
        id === EVERY_AGENT ? E.right(id) : knownAgent(authority, id),
      )(agents),
    cause,
  );

function resumption(authority: Authority, agent: string, cause: string) {
  const isEvery = agent === EVERY_AGENT;
  const mandates = [...authority.suspended.keys()]
    .filter((id) => isEvery || authority.mandates.get(id)?.agent === agent)
    .sort();
  const isStopped = isEvery ? authority.stops.size > 0 : stopOf(authority, agent) !== undefined;
  return isStopped || mandates.length > 0
    ? E.right({ type: "resumed", agent, cause, mandates } as const)
    : refuse("conflict", `Nothing of ${nameAgents([agent])} is stopped or suspended.`);
}

/** Resuming every agent also lifts the stops that others made, each for a cause of its own. */
function stopsLifted(authority: Authority, agent: string): string[] {
  const agents = agent === EVERY_AGENT ? sortedByKey(authority.stops).map(([id]) => id) : [agent];
  return agents.flatMap((id) => {
    const mark = stopOf(authority, id);
    if (mark === undefined) return [];
    const [by, cause] = [mark.by ? ` by ${mark.by}` : "", mark.cause && `: ${quoted(mark.cause)}`];
    return `  It lifts the stop of ${nameAgents([id])}${by}${cause ?? ""}.`;
  });
}

export const resume =
  (agent: string, cause: string): Preparation<{ resumed: string; mandates: readonly string[] }> =>
  ({ log }, signer) =>
    query(log, (moment) =>
      pipe(
        E.Do,
        E.bind("agent", () =>
          agent === EVERY_AGENT ? E.right(agent) : knownAgent(moment.authority, agent),
        ),
        E.bind("cause", () => readInput("cause", Text, cause)),
        E.bind("event", ({ agent, cause }) => resumption(moment.authority, agent, cause)),
        E.bind("draft", ({ event }) => draft(moment, signer, "resume", [event])),
        E.map(({ agent, cause, event: { mandates }, draft }) => ({
          signer,
          draft,
          summary: [
            `Resume ${nameAgents([agent])}.`,
            ...because(cause),
            ...stopsLifted(moment.authority, agent),
            ...mandates.map(noLongerSuspended),
          ],
          answer: () => ({ resumed: agent, mandates }),
        })),
      ),
    );

/** `restored` is for a machine that never saw the lost records, and so cannot tell. */
export const recover =
  (
    cause: string,
    options: { readonly restored?: boolean | undefined } = {},
  ): Preparation<{ restored: boolean }> =>
  ({ log }, signer) =>
  () =>
    log.query((present) => {
      const restored = options.restored === true || present.rollback !== undefined;
      if (!restored && clockFault(present) === undefined) {
        return refuse(
          "conflict",
          "The ledger and the clock are in order. After a restore that this machine cannot see, give --restored.",
        );
      }
      const summary = restored
        ? [
            `Accept the ledger as it now stands, ending at record ${present.position - 1}.`,
            "Every agent is stopped until a person resumes it, and open approvals are void.",
          ]
        : [
            `Accept that the time is ${formatInstant(present.clock)}, though the ledger has reached ${formatInstant(present.now)}.`,
            "Open approvals are void.",
          ];
      // It must outrank a restore in the history that was lost, whatever the clock said then.
      const at = restored ? Math.max(present.clock, present.seenRestore + 1) : present.clock;
      return pipe(
        readInput("cause", Text, cause),
        E.flatMap((text) =>
          draft(present, signer, "recover", [{ type: "recovered", cause: text, restored, at }]),
        ),
        E.map((draft) => ({
          signer,
          draft,
          summary: [...summary, ...because(cause)],
          answer: () => ({ restored }),
        })),
      );
    });
