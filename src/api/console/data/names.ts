/** Plain words for ids. An id that the policy has dropped, or never had, is shown as it is. */
import { createContext } from "preact";
import { useContext } from "preact/hooks";
import { listed, someOf, visible } from "../../../domain/text.js";
import { distinct } from "../../../projections/collections.js";
import type { Directory, Named } from "../../../projections/console/directory.js";
import { capitalised } from "../../../projections/markdown.js";

const byId = <Row extends Named>(rows: readonly Row[]) => new Map(rows.map((row) => [row.id, row]));

export function namesOf(directory: Directory) {
  const [people, agents, actions] = [
    byId(directory.people),
    byId(directory.agents),
    byId(directory.actions),
  ];
  const namer = (rows: ReadonlyMap<string, Named>) => (id: string) =>
    visible(rows.get(id)?.name ?? id);
  const person = namer(people);
  const action = namer(actions);
  const hasTitle = (id: string) => (actions.get(id)?.name ?? id) !== id;
  /** It follows "to": `refund orders`. A caller can name any action, so an id is set apart. */
  const verb = (id: string) => (hasTitle(id) ? action(id) : `use “${action(id)}”`);
  return {
    directory,
    person,
    agent: namer(agents),
    people: (ids: readonly string[], joint: "and" | "or") => listed(ids.map(person), joint),
    verb,
    /** All that a call does: the caller chooses which effect comes first. */
    verbs: (effects: readonly { readonly action: string }[]) =>
      someOf(distinct(effects.map((effect) => effect.action)).map(verb)),
    /** It stands alone: `Refund orders`. */
    title: (id: string) => (hasTitle(id) ? capitalised(action(id)) : action(id)),
    action: (id: string) => actions.get(id),
    isAgent: (id: string) => agents.has(id),
    isYours: (agent: string) => agents.get(agent)?.yours === true,
  };
}

export type Names = ReturnType<typeof namesOf>;

export const NamesContext = createContext<Names | undefined>(undefined);

export const useNames = () => useContext(NamesContext) as Names;
