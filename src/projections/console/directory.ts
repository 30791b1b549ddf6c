/** The names and titles by which the console speaks of people, agents and actions. */
import { type Action, timezoneOf } from "../../domain/policy/policy.js";
import type { Authority } from "../../domain/state/authority.js";
import { isSteward } from "../../domain/state/roles.js";
import { sortedByKey } from "../../domain/text.js";

export interface Named {
  readonly id: string;
  readonly name: string;
}

export interface ActionRow
  extends Named,
    Pick<Action, "risk" | "category" | "enforced" | "recovery" | "withdrawal"> {}

export interface Directory {
  /** The name of the project's folder. */
  readonly project: string;
  readonly timezone: string;
  readonly people: readonly Named[];
  /** `yours`: the reader may stop and resume it, and revoke its grants. */
  readonly agents: readonly (Named & { readonly yours: boolean })[];
  readonly actions: readonly ActionRow[];
}

export const actionRows = ({ actions }: Authority): ActionRow[] =>
  sortedByKey(actions).map(([id, { title, risk, category, enforced, recovery, withdrawal }]) => ({
    id,
    name: title ?? id,
    risk,
    category,
    enforced,
    recovery,
    withdrawal,
  }));

export const agentNames = ({ agents }: Authority): Named[] =>
  sortedByKey(agents).map(([id, { name = id }]) => ({ id, name }));

const folded = (text: string) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();

/** Those whose id or name holds the words, whatever their case and accents. */
export function matching<Row extends Named>(rows: readonly Row[], words = ""): Row[] {
  const sought = folded(words.trim());
  return rows.filter(({ id, name }) => folded(`${id}\n${name}`).includes(sought));
}

export const directoryOf = (authority: Authority, project: string, reader?: string): Directory => ({
  project,
  timezone: timezoneOf(authority),
  people: sortedByKey(authority.people).map(([id, { name = id }]) => ({ id, name })),
  agents: agentNames(authority).map((agent) => ({
    ...agent,
    yours: reader !== undefined && isSteward(authority, reader, agent.id),
  })),
  actions: actionRows(authority),
});
