/** The operations that the trials choose from: a bounded spread over a policy of any size. */
import type { Operation } from "../../domain/gate/call.js";
import { catalogueEntry } from "../../domain/policy/catalogue.js";
import type { Action, Mandate, Policy, Scope } from "../../domain/policy/policy.js";
import { changesOf, examplesOf } from "./examples.js";
import { actionsOf, names, type Reader, type Reading } from "./reading.js";

export interface Sample extends Reading {
  readonly operation: Operation;
  readonly definition: Action;
  /** Now, or else the nearest time at which its mandate is in force. */
  readonly time: number;
}

const MAX_AGENTS = 12;
const MAX_RULES = 16;
const MAX_ACTIONS_PER_RULE = 4;
/** Reading one sample goes through all its agent's grants, so fewer are read where there are many. */
const READING_EFFORT = 100_000;
const RUN = "trial";

/** At most `count` items, evenly spaced. */
function spread<A>(items: readonly A[], count: number): A[] {
  const length = Math.min(count, items.length);
  return Array.from(
    { length },
    (_, index) => items[Math.floor((index * items.length) / length)] as A,
  );
}

/** The policy with only the agents that will be tried. Those with mandates come first. */
export function excerptOf(policy: Policy): Policy {
  if (policy.agents.size <= MAX_AGENTS) return policy;
  const mandated = new Set([...policy.mandates.values()].map(({ agent }) => agent));
  const others = [...policy.agents.keys()].filter((id) => !mandated.has(id));
  const kept = new Set([...spread([...mandated], MAX_AGENTS), ...others].slice(0, MAX_AGENTS));
  return {
    ...policy,
    agents: new Map([...policy.agents].filter(([id]) => kept.has(id))),
    mandates: new Map([...policy.mandates].filter(([, { agent }]) => kept.has(agent))),
  };
}

const nearestTime = ({ starts = 0, ends = Infinity }: Mandate, now: number): number =>
  Math.max(starts, Math.min(now, ends - 1));

/** From the agent's grants, its prohibitions, and actions that none of its grants names. */
export function samplesOf(reader: Reader, agent: string, now: number): Sample[] {
  const catalogue = [...reader.policy.actions];
  const [grants, prohibitions] = [reader.grantsOf(agent), reader.prohibitionsOn(agent)];
  const count = Math.min(
    MAX_RULES,
    Math.ceil(READING_EFFORT / (grants.length + prohibitions.length)),
  );
  const from = (patterns: readonly string[], scope: Scope, time = now, run = RUN): Sample[] => {
    const named = catalogue.filter(([id]) => names(patterns, id));
    return spread(named, MAX_ACTIONS_PER_RULE).flatMap(([id, definition]) => {
      const examples = examplesOf(catalogueEntry(id, definition), scope).map((effect) => ({
        agent,
        ...effect,
        run,
      }));
      const misses = examples.flatMap(changesOf).map(({ operation }) => operation);
      return [...examples, ...misses].flatMap((operation) => {
        const reading = reader.read(operation, time);
        return reading ? [{ ...reading, operation, definition, time }] : [];
      });
    });
  };
  const prohibited = catalogue.filter(([, { risk }]) => risk === "R4").slice(0, 1);
  return [
    ...spread(grants, count).flatMap(({ grant, mandate }) =>
      from(actionsOf(grant), grant, nearestTime(mandate, now), mandate.run),
    ),
    ...spread(prohibitions, count).flatMap((never) => from(never.action, never)),
    ...[...prohibited, ...spread(catalogue, count)].flatMap(([id]) => from([id], {})),
  ];
}
