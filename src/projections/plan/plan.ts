/** What signing a change would do, in sentences. It compares effects, not spellings. */

import type { Table, TableAction, TableAgent } from "../../domain/gate/table.js";
import { entryOf } from "../../domain/memo.js";
import { isSame } from "../../domain/objects.js";
import { describeApprovers } from "../../domain/phrases.js";
import {
  type Agent,
  approversOf,
  type Category,
  holdersOf,
  type Policy,
  timezoneOf,
  watchesOf,
} from "../../domain/policy/policy.js";
import { EVERY_AGENT } from "../../domain/state/authority.js";
import { listed, visible } from "../../domain/text.js";
import { distinct, grouped, present } from "../collections.js";
import { prohibitionsOn } from "../permissions/effective.js";
import { describeReach } from "../permissions/wording.js";
import {
  ACTION,
  AGENT,
  type Change,
  fieldChanges,
  isSameInAnyOrder,
  loosensArguments,
  NEW_ACTION,
  NEW_AGENT,
  PERSON,
  QUOTES,
  SETTINGS,
  WATCH,
} from "./fields.js";
import { grantChanges, type Side, sideOf } from "./grants.js";

export type { Change };

interface Plan {
  readonly before: Table;
  readonly after: Table;
  readonly now: number;
}

function changedKeys<V>(before: ReadonlyMap<string, V>, after: ReadonlyMap<string, V>): string[] {
  const changed = [...after.keys()].filter((id) => !isSame(before.get(id), after.get(id)));
  return [...changed, ...[...before.keys()].filter((id) => !after.has(id))].sort();
}

const withoutNever = <Entity extends Pick<Agent, "never">>(entity: Entity | undefined) =>
  entity && { ...entity, never: undefined };

const plainSettings = ({ settings }: Policy) => ({ ...withoutNever(settings), watches: undefined });

function policyChanges({ authority: was }: Table, { authority: is }: Table): Change[] {
  const [watched, watches] = [watchesOf(was), watchesOf(is)];
  return [
    ...fieldChanges("The policy", plainSettings(was), plainSettings(is), SETTINGS),
    ...changedKeys(watched, watches).flatMap((id) =>
      fieldChanges(`Watch ${id}`, watched.get(id), watches.get(id), WATCH).map((change) => ({
        ...change,
        widens: change.widens || !watches.has(id),
      })),
    ),
    ...changedKeys(was.people, is.people).flatMap((person) =>
      fieldChanges(`Person ${person}`, was.people.get(person), is.people.get(person), PERSON).map(
        (change) => ({ person, ...change }),
      ),
    ),
    ...changedKeys(was.actions, is.actions).flatMap((id) => {
      const old = was.actions.get(id);
      return fieldChanges(`Action ${id}`, old, is.actions.get(id), old ? ACTION : NEW_ACTION);
    }),
  ];
}

const stopChange = (agent: string, isStopped: boolean): Change => ({
  widens: !isStopped,
  sentence: `${agent} is ${isStopped ? "stopped" : "resumed"}.`,
});

type Version = readonly [Table, TableAgent | undefined];

/** The policy's prohibitions or, given an agent's two versions, that agent's own. */
function prohibitionChanges(
  { before, after }: Plan,
  whom: string,
  actionIds: readonly string[],
  [was, is]: readonly (TableAgent | undefined)[] = [],
): Change[] {
  const declared = (agent: TableAgent | undefined, action: TableAction) =>
    new Set(is === undefined ? action.prohibitions : agent?.prohibitions?.get(action));
  const only = (id: string, [table, agent]: Version, [otherTable, otherAgent]: Version) => {
    const [action, other] = [table.action(id), otherTable.action(id)];
    if (action === undefined || after.action(id) === undefined) return [];
    const own = declared(agent, action);
    const others = other && prohibitionsOn(other, otherAgent);
    return prohibitionsOn(action, agent)
      .items.filter(({ test, reach }) => own.has(test) && !others?.covers(reach))
      .map(({ reach }) => ({ id, scope: describeReach(action, reach, QUOTES) }));
  };
  const said = (widens: boolean, from: Version, to: Version) =>
    grouped(
      actionIds.flatMap((id) => only(id, from, to)),
      ({ scope }) => scope,
    ).map((group) => {
      const what = present([listed(distinct(group.map(({ id }) => id)), "and"), group[0].scope]);
      const lead = widens ? "Prohibition lifted, wholly or in part," : "New prohibition";
      return { widens, sentence: `${lead} for ${whom}: ${what.join(" ")}.` };
    });
  const [old, current] = [
    [before, was],
    [after, is],
  ] as const;
  const changes = [...said(true, old, current), ...said(false, current, old)];
  const written = ([table, agent]: Version) => (is ? agent?.card : table.authority.settings)?.never;
  if (changes.length > 0 || isSameInAnyOrder(written(old), written(current))) return changes;
  return [{ widens: false, sentence: `The prohibitions for ${whom} change, with no effect.` }];
}

const actionsOf = ({ permits }: Side, asksOnly: boolean): Set<string> =>
  new Set(
    permits.all
      .filter(({ effect }) => !asksOnly || effect === "ask")
      .map(({ holding }) => holding.action.id),
  );

/** The actions that the agent holds on both sides, each in its two versions. */
function keptActions(plan: Plan, sides: readonly [Side, Side], asksOnly: boolean) {
  const earlier = actionsOf(sides[0], asksOnly);
  return [...actionsOf(sides[1], asksOnly)]
    .filter((id) => earlier.has(id))
    .sort()
    .map((id) => ({
      id,
      old: (plan.before.action(id) as TableAction).definition,
      current: (plan.after.action(id) as TableAction).definition,
    }));
}

function declarationChanges(plan: Plan, agent: string, sides: readonly [Side, Side]): Change[] {
  const ids = keptActions(plan, sides, false)
    .filter(
      ({ old, current }) => loosensArguments(old, current) || old.resource !== current.resource,
    )
    .map(({ id }) => id);
  const sentence = `${agent} gains ${listed(ids, "and")} with arguments or resources that were refused, or read differently.`;
  return ids.length === 0 ? [] : [{ widens: true, sentence }];
}

function approverChanges(
  plan: Plan,
  was: TableAgent,
  is: TableAgent,
  sides: readonly [Side, Side],
) {
  const [before, after] = [plan.before.authority, plan.after.authority];
  const moved = keptActions(plan, sides, true).flatMap(({ id, old, current }) => {
    const [from, to] = [approversOf(before, was.card, old), approversOf(after, is.card, current)];
    const hasSamePeople = isSameInAnyOrder(from.people, to.people);
    if (hasSamePeople && from.quorum === to.quorum) return [];
    const who = `${describeApprovers(after, to)} (before: ${describeApprovers(before, from)})`;
    return [{ id, who, widens: !hasSamePeople || to.quorum < from.quorum }];
  });
  return grouped(moved, ({ who, widens }) => `${widens}${who}`).map((group): Change => {
    const [{ who, widens }] = group;
    const ids = listed(
      group.map(({ id }) => id),
      "and",
    );
    return { widens, sentence: `${is.id} now needs approval for ${ids} from ${who}.` };
  });
}

/** What is left to say of a changed mandate, once gains and losses are said. */
function mandateChanges({ before, after }: Plan, agent: string, id: string, isSaid: boolean) {
  const [was, is] = [before, after].map(({ authority }) => {
    const mandate = authority.mandates.get(id);
    return mandate?.agent === agent ? mandate : undefined;
  });
  const subject = `Mandate ${id}`;
  const purpose =
    is && (was || is.purpose)
      ? fieldChanges(subject, was && { purpose: was.purpose }, { purpose: is.purpose }, {})
      : [];
  const hasOtherChanges = !was || !is || !isSame({ ...was, purpose: "" }, { ...is, purpose: "" });
  if (isSaid || (purpose.length > 0 && !hasOtherChanges)) return purpose;
  const verb = was && is ? "changes" : `is ${is ? "added" : "removed"}`;
  const sentence = `${subject} ${verb}, with no effect on what ${agent} may do.`;
  return [...(was ? purpose : []), { widens: false, sentence }];
}

function agentChanges(plan: Plan, id: string, mandates: readonly string[]): Change[] {
  const { before, after, now } = plan;
  const [was, is] = [before.agent(id), after.agent(id)];
  if (was === undefined && is === undefined) return [];
  const sides = [sideOf(before, after, was, now), sideOf(after, before, is, now)] as const;
  const grants = grantChanges(id, ...sides);
  const restricted = [was, is].flatMap((agent) => [...(agent?.prohibitions?.keys() ?? [])]);
  const actionIds = distinct(restricted.map((action) => action.id)).sort();
  const cards = [withoutNever(was?.card), withoutNever(is?.card)] as const;
  const changes = [
    ...fieldChanges(`Agent ${id}`, ...cards, was ? AGENT : NEW_AGENT),
    ...(was && is && !was.stop !== !is.stop ? [stopChange(id, is.stop !== undefined)] : []),
    ...(is ? prohibitionChanges(plan, id, actionIds, [was, is]) : []),
    ...mandates.flatMap((each) => mandateChanges(plan, id, each, grants.mandates.has(each))),
    ...grants.changes,
    ...declarationChanges(plan, id, sides),
    ...(was && is ? approverChanges(plan, was, is, sides) : []),
  ];
  return changes.map((change) => ({ agent: id, ...change }));
}

/** By agent: the mandates whose text, revocations or suspension changed. */
function changedMandates({ authority: was }: Table, { authority: is }: Table) {
  const ids = [
    ...changedKeys(was.mandates, is.mandates),
    ...changedKeys(was.suspended, is.suspended),
    ...changedKeys(was.revoked, is.revoked).map((id) => id.split("/")[0] as string),
  ];
  const byAgent = new Map<string, string[]>();
  for (const id of distinct(ids).sort()) {
    const agents = present([was.mandates.get(id)?.agent, is.mandates.get(id)?.agent]);
    for (const agent of distinct(agents)) entryOf(byAgent, agent, () => []).push(id);
  }
  return byAgent;
}

/** The actions whose definition, general prohibitions or approvers changed. */
function changedActions(before: Table, after: Table): Set<string> {
  const moved = new Map<Category, boolean>();
  const hasNewHolders = (category: Category) =>
    entryOf(
      moved,
      category,
      () => !isSame(holdersOf(before.authority, category), holdersOf(after.authority, category)),
    );
  const prohibited = (action: TableAction | undefined) =>
    action && prohibitionsOn(action).items.map(({ reach }) => reach.key);
  const affected = after
    .catalogue()
    .filter(
      (action) =>
        (action.definition.category && hasNewHolders(action.definition.category)) ||
        !isSame(prohibited(before.action(action.id)), prohibited(action)),
    );
  const ids = changedKeys(before.authority.actions, after.authority.actions);
  return new Set([...ids, ...affected.map(({ id }) => id)]);
}

/** Changes to the policy as a whole first, and then agent by agent. Empty if nothing changes. */
export function describeChange(before: Table, after: Table, now: number): Change[] {
  const plan = { before, after, now };
  const [was, is] = [before.authority, after.authority];
  const mandates = changedMandates(before, after);
  const actions = changedActions(before, after);
  const touched = new Set([
    ...mandates.keys(),
    ...changedKeys(was.agents, is.agents),
    ...changedKeys(was.stops, is.stops),
  ]);
  const holdsChanged = (agent: TableAgent | undefined) =>
    [...(agent?.granted ?? []), ...(agent?.prohibitions?.keys() ?? [])].some(({ id }) =>
      actions.has(id),
    );
  const isAffected = (id: string) =>
    touched.has(id) ||
    touched.has(EVERY_AGENT) ||
    timezoneOf(was) !== timezoneOf(is) ||
    (actions.size > 0 && (holdsChanged(before.agent(id)) || holdsChanged(after.agent(id))));
  const agents = distinct([...was.agents.keys(), ...is.agents.keys()])
    .filter(isAffected)
    .sort();
  return [
    ...policyChanges(before, after),
    ...prohibitionChanges(plan, "every agent", [...actions].sort()),
    ...agents.flatMap((id) => agentChanges(plan, id, mandates.get(id) ?? [])),
  ].map((change) => ({ ...change, sentence: visible(change.sentence) }));
}
