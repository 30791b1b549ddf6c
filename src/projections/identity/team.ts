/** The part of the identity prose about other people and agents. */

import type { TableAgent } from "../../domain/gate/table.js";
import { entryOf } from "../../domain/memo.js";
import { personName } from "../../domain/phrases.js";
import { type Category, holdersOf } from "../../domain/policy/policy.js";
import type { Authority } from "../../domain/state/authority.js";
import { listed, someOf, sortedByKey } from "../../domain/text.js";
import { distinct, present } from "../collections.js";
import { capitalised, code, plain } from "../markdown.js";

/** In a large organisation, one agent's file is no place for the whole directory. */
const MAX_NAMES = 8;
const MAX_OTHER_DOMAINS = 20;

const CATEGORIES: Readonly<Record<Category, string>> = {
  money: "money",
  "client-commitment": "commitments to clients",
  headcount: "headcount",
  irreversible: "anything irreversible",
};

interface Directory {
  /** By domain: those whose decision it is, people first, as the prose names them. */
  readonly domains: ReadonlyMap<string, readonly string[]>;
  readonly domainIds: readonly string[];
  /** By agent: the agents that report to it. */
  readonly reports: ReadonlyMap<string, readonly string[]>;
}

export const namePerson = (authority: Authority, id: string): string =>
  plain(personName(authority, id));

function nameAgent(authority: Authority, id: string): string {
  const name = authority.agents.get(id)?.name;
  return name === undefined ? `agent ${code(id)}` : `${plain(name)} (agent ${code(id)})`;
}

const directories = new WeakMap<Authority, Directory>();

/** Built once for all agents, so that rendering every one of them stays linear. */
function directoryOf(authority: Authority): Directory {
  return entryOf(directories, authority, () => {
    const domains = new Map<string, string[]>();
    const reports = new Map<string, string[]>();
    const add = (map: Map<string, string[]>, keys: readonly string[] = [], name: string) => {
      for (const key of distinct(keys)) entryOf(map, key, () => []).push(name);
    };
    for (const [id, person] of sortedByKey(authority.people)) {
      add(domains, person.domains, namePerson(authority, id));
    }
    for (const [id, card] of sortedByKey(authority.agents)) {
      add(domains, card.domains, nameAgent(authority, id));
      add(reports, present([card.reports_to]), nameAgent(authority, id));
    }
    return { domains, domainIds: [...domains.keys()].sort(), reports };
  });
}

function domainLines(authority: Authority, agent: TableAgent, withOthers: boolean): string[] {
  const { domains, domainIds } = directoryOf(authority);
  const own = new Set(agent.card.domains);
  const near = present(agent.granted.map(({ definition }) => definition.domain));
  const others = withOthers ? domainIds.slice(0, MAX_OTHER_DOMAINS) : [];
  const self = nameAgent(authority, agent.id);
  return distinct([...[...own].sort(), ...[...near, ...others].sort()]).flatMap((domain) => {
    const holders = domains.get(domain) ?? [];
    const rest = holders.slice(0, MAX_NAMES + 1).filter((name) => name !== self);
    const who = someOf(own.has(domain) ? ["you", ...rest] : rest, "or", MAX_NAMES, holders.length);
    return who === "" ? [] : [`- ${plain(capitalised(domain))}: ${who}.`];
  });
}

function categoryLines(authority: Authority): string[] {
  const byHolders = new Map<string, string[]>();
  for (const [category, words] of Object.entries(CATEGORIES)) {
    const holders = holdersOf(authority, category as Category);
    const names = holders.map((id) => namePerson(authority, id));
    const who = someOf(names, "or", MAX_NAMES);
    if (who !== "") entryOf(byHolders, who, () => []).push(words);
  }
  return [...byHolders].map(([who, kinds]) => `- ${capitalised(listed(kinds, "and"))}: ${who}.`);
}

/** Paragraphs, or none if the policy gives out no domains or categories. */
export function decisionsOf(
  authority: Authority,
  agent: TableAgent,
  withOthers: boolean,
): string[] {
  const lines = [...domainLines(authority, agent, withOthers), ...categoryLines(authority)];
  if (lines.length === 0) return [];
  const advice = agent.card.domains?.length
    ? "Make your own decisions, within the lists above. Take the others to whoever holds them."
    : "Take a decision to whoever holds it.";
  const command = code(`grantbook escalate QUESTION --agent ${agent.id}`);
  const how = `To put a question, run ${command} with ${code("--action")}, ${code("--domain")} or ${code("--category")}; an answer grants nothing.`;
  return [lines.join("\n"), `${advice} ${how}`];
}

function superiorOf(authority: Authority, id: string): string {
  return authority.agents.has(id)
    ? `You report to ${nameAgent(authority, id)}, who may give you work but cannot approve anything or add to these lists.`
    : `You report to ${namePerson(authority, id)}, who may give you work. Being asked to do something does not add it to these lists.`;
}

export function reportingOf(authority: Authority, agent: TableAgent): string[] {
  const superior = agent.card.reports_to;
  const reports = directoryOf(authority).reports.get(agent.id) ?? [];
  const [verb, whom] = reports.length === 1 ? ["reports", "that agent"] : ["report", "them"];
  return present([
    superior !== undefined && superiorOf(authority, superior),
    reports.length > 0 &&
      `${capitalised(someOf(reports, "and", MAX_NAMES))} ${verb} to you. You may give ${whom} work, but you cannot approve it or lend your authority.`,
  ]);
}
