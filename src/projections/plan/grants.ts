/** What one agent gains and loses, as sentences. */

import type { Table, TableAgent, TableBudget } from "../../domain/gate/table.js";
import { entryOf } from "../../domain/memo.js";
import { describeBudget } from "../../domain/phrases.js";
import { timezoneOf } from "../../domain/policy/policy.js";
import { listed, someOf, visible } from "../../domain/text.js";
import { distinct, grouped, present } from "../collections.js";
import {
  holdingsOf,
  type Permit,
  type Restriction,
  restrictionsOn,
} from "../permissions/effective.js";
import { isApart, MAX_COMPARED, type Reach } from "../permissions/reach.js";
import { describeReach, describeStopAfter, describeWindow } from "../permissions/wording.js";
import { type Change, inFull, QUOTES } from "./fields.js";
import { isCalendar, lackedBy, Permits } from "./permits.js";

/** One agent in one table. */
export interface Side {
  readonly permits: Permits;
  readonly zone: string;
  readonly showsZone: boolean;
}

export function sideOf(
  table: Table,
  other: Table,
  agent: TableAgent | undefined,
  now: number,
): Side {
  const zone = timezoneOf(table.authority);
  const isSameZone = zone === timezoneOf(other.authority);
  const permits = (agent ? holdingsOf(table, agent, now) : []).flatMap((each) => each.permits);
  return { permits: new Permits(permits, { now, isSameZone }), zone, showsZone: !isSameZone };
}

const MAX_EXCEPTIONS = 3;
const sharings = new WeakMap<TableBudget, string>();

function budgetText(budget: TableBudget, { zone, showsZone }: Side): string {
  const { definition, actions } = budget;
  return present([
    describeBudget(definition),
    showsZone && isCalendar(definition) && `in ${visible(zone)} time`,
    actions.length > 1 && entryOf(sharings, budget, () => `for ${someOf(actions)} together`),
  ]).join(" ");
}

/** A permit's limits, each with the words for its absence. */
function termsOf(permit: Permit, side: Side): [said: string, absent: string][] {
  const { action, mandate, budgets } = permit.holding;
  const { definition } = mandate;
  const limits = permit.effect === "allow" ? budgets.map((each) => budgetText(each, side)) : [];
  const stopAfter = describeStopAfter(definition);
  return [
    [describeReach(action, permit.reach, QUOTES), "with no limit on resource or arguments"],
    [distinct(limits).sort().join(" and "), "with no budget"],
    [describeWindow(definition, side.zone, visible), "with no end"],
    [definition.run === undefined ? "" : `only in run ${inFull(definition.run)}`, "in any run"],
    [stopAfter && `suspended after ${stopAfter}`, "never suspended for bad outcomes"],
    [mandate.suspended ? "once the mandate is resumed" : "", "no longer suspended"],
  ];
}

function exceptionsText(permit: Permit, sets: (readonly Restriction[])[], lead: string): string {
  const { action } = permit.holding;
  const near = sets.map((items) =>
    items.length > MAX_COMPARED
      ? items
      : items.filter(({ reach }) => !isApart(action, permit.reach, reach)),
  );
  const shown = near.flatMap((items) => items.slice(0, MAX_EXCEPTIONS)).slice(0, MAX_EXCEPTIONS);
  const more = near.reduce((count, items) => count + items.length, 0) - shown.length;
  const texts = shown.map(({ reach }) => describeReach(action, reach, QUOTES) || "anywhere");
  if (more > 0) texts.push(`in ${more} more cases`);
  return texts.length === 0 ? "" : `${lead} ${texts.join(", or ")}`;
}

function wholeTerms(permit: Permit, side: Side): string {
  const [scope = "", ...rest] = termsOf(permit, side).map(([said]) => said);
  const sets = restrictionsOn(permit.holding, permit.effect).map(({ items }) => items);
  const others = present([exceptionsText(permit, sets, "except"), ...rest]);
  return [scope && ` ${scope}`, ...others.map((text) => `, ${text}`)].join("");
}

/** Only what differs between two versions of a permit. */
function changedTerms(was: Permit, is: Permit, before: Side, after: Side): string {
  const earlier = termsOf(was, before);
  const changes = termsOf(is, after).map(([said, absent], index) => {
    const old = earlier[index]?.[0];
    return said !== old && `${said || absent} (before: ${old || "no such limit"})`;
  });
  return present([
    ...changes,
    exceptionsText(is, lackedBy(is.holding, was.holding, is.effect), "now also"),
    exceptionsText(is, lackedBy(was.holding, is.holding, is.effect), "no longer"),
  ]).join("; ");
}

/** A sentence with a gap for its actions, so that equal sentences can share one. */
interface Draft {
  readonly widens: boolean;
  readonly lead: string;
  readonly action: string;
  readonly tail: string;
  readonly mandate: string;
}

const HOW = { allow: "without asking", ask: "with approval" } as const;

const draft = (widens: boolean, lead: string, { holding }: Permit, tail: string): Draft => ({
  widens,
  lead,
  action: holding.action.id,
  tail,
  mandate: holding.mandate.id,
});

function whole(widens: boolean, permit: Permit, side: Side): Draft {
  const terms = permit.isFallback ? " past the limits of its grant" : wholeTerms(permit, side);
  const tail = `${HOW[permit.effect]}${terms} (${permit.rule.grant})`;
  return draft(widens, widens ? "gains" : "loses", permit, tail);
}

function amended(widens: boolean, was: Permit, is: Permit, before: Side, after: Side): Draft {
  const terms = changedTerms(was, is, before, after);
  if (terms === "") return widens ? whole(true, is, after) : whole(false, was, before);
  const tail = `${HOW[is.effect]} under ${is.holding.mandate.id}: ${terms}`;
  return draft(widens, widens ? "gains more of" : "keeps less of", is, tail);
}

const exactly = (reach: Reach): Reach => ({ ...reach, loose: false, whenKey: `=${reach.whenKey}` });

function gain(permit: Permit, before: Side, after: Side): Draft {
  const was = before.permits.counterpart(permit);
  if (was !== undefined) return amended(true, was, permit, before, after);
  const gained = whole(true, permit, after);
  if (before.permits.isCountedElsewhere(permit)) {
    return {
      ...gained,
      tail: `${gained.tail}; what another mandate has spent does not count here`,
    };
  }
  if (!permit.reach.loose || !before.permits.give(permit, exactly(permit.reach))) return gained;
  const why = "this is new only for other spellings and partly matching lists, which were blocked";
  return { ...gained, tail: `${gained.tail}; ${why}` };
}

function loss(permit: Permit, before: Side, after: Side): Draft {
  const is = after.permits.counterpart(permit);
  if (is !== undefined) return amended(false, permit, is, before, after);
  const lost = whole(false, permit, before);
  const stillAsks = permit.effect === "allow" && after.permits.give({ ...permit, effect: "ask" });
  return stillAsks ? { ...lost, tail: `${lost.tail}; it now needs approval` } : lost;
}

/** A fallback that moves with its `allow` needs no sentence of its own. */
function withoutEchoes(moved: readonly Permit[], own: Side, other: Side): Permit[] {
  const all = new Set(moved);
  return moved.filter((permit) => {
    const allow = permit.isFallback && own.permits.counterpart(permit, "allow");
    return !(allow && all.has(allow) && other.permits.counterpart(permit));
  });
}

/** The sentences, and the ids of the mandates that they speak of. */
export function grantChanges(agent: string, before: Side, after: Side) {
  const gained = after.permits.all.filter((permit) => !before.permits.give(permit));
  const widened = new Set(gained.map((permit) => before.permits.counterpart(permit)));
  // That an `ask` took in other spellings is no loss worth a sentence when an `allow` replaces it.
  const isKept = (permit: Permit) =>
    after.permits.give(permit) ||
    (permit.reach.loose && after.permits.give(permit, exactly(permit.reach)));
  const lost = before.permits.all.filter((permit) => !isKept(permit));
  const drafts = [
    ...withoutEchoes(gained, after, before).map((permit) => gain(permit, before, after)),
    ...withoutEchoes(lost, before, after)
      .filter((permit) => !widened.has(permit))
      .map((permit) => loss(permit, before, after)),
  ];
  const changes = grouped(drafts, ({ lead, tail }) => `${lead} ${tail}`).map((group): Change => {
    const [{ widens, lead, tail }] = group;
    const actions = listed(distinct(group.map(({ action }) => action)), "and");
    return { agent, widens, sentence: `${agent} ${lead} ${actions} ${tail}.` };
  });
  return { changes, mandates: new Set(drafts.map(({ mandate }) => mandate)) };
}
