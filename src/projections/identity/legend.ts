/** How to read the lists of the identity prose. It explains only the notation that they use. */

import type { Table, TableAgent } from "../../domain/gate/table.js";
import { timezoneOf } from "../../domain/policy/policy.js";
import { listed } from "../../domain/text.js";
import { distinct, grouped, present } from "../collections.js";
import { code, plain } from "../markdown.js";
import { IGNORING_CASE } from "../permissions/wording.js";
import { type Entry, INSTRUCTION_ONLY, isInstruction, type Rules } from "./rules.js";

const limitsIn = ({ scopes, exceptions }: Entry): string[] => [...scopes, ...exceptions];

const uses = (texts: readonly string[], part: string) => texts.some((text) => text.includes(part));

function resourceLegend(limits: readonly string[]): string {
  const resources = present(limits.map((text) => /^on (?:`[^`]*`(?:, | or )?)+/.exec(text)?.[0]));
  const stars = present([
    uses(resources, "*") && "In a resource, `*` stands for any characters except `/`",
    uses(resources, "**") && "`**` for any characters at all",
    uses(resources, "**/") && "a leading or inner `**/` for any folders or none",
  ]);
  return present([
    stars.length > 0 && `${stars.join("; ")}.`,
    resources.length > 0 &&
      "`.` and `..` are resolved first; give no path that climbs out with `..`.",
    (uses(resources, "://") || uses(resources, "`*")) && "A URL is compared without its query.",
  ]).join(" ");
}

/** An agent that gives only arguments could not otherwise tell which resource it touches. */
function templateLegend(entries: readonly Entry[]): string | false {
  const located = entries.filter((entry) => limitsIn(entry).some((text) => text.startsWith("on ")));
  const actions = distinct(located.map(({ action }) => action)).filter(({ template }) => template);
  const templates = grouped(actions, ({ definition }) => definition.resource).map((group) => {
    const ids = group.map(({ id }) => code(id)).sort();
    return `${code(group[0].definition.resource as string)} for ${listed(ids, "and")}`;
  });
  return templates.length > 0 && `The arguments name the resource: ${templates.sort().join("; ")}.`;
}

function matchingLegend(limits: readonly string[]): string {
  const words = limits.map((text) => text.replace(/`[^`]*`/g, ""));
  const comparesText = limits.some((text) => /(?:^on|is|matches) `/.test(text));
  return present([
    limits.length > 0 && "Always give the resource and the arguments that a limit names.",
    uses(words, IGNORING_CASE)
      ? 'Text must match exactly, unless its limit ends in "ignoring case". All of that limit then ignores case, Unicode form and spaces around a value.'
      : comparesText && "Text must match exactly.",
    uses(words, " matches ") && 'After "matches", `*` stands for any characters.',
    uses(words, "every item") && '"Every item" needs at least one.',
    uses(limits, "\\u{") && "`\\u{…}` is the character with that hexadecimal code.",
  ]).join(" ");
}

function budgetLegend(table: Table, { permits }: Rules): string | false {
  const held = permits.filter(({ holding }) => holding.budgets.length > 0);
  const holdings = distinct(held.filter(({ effect }) => effect === "allow").map((p) => p.holding));
  const periods = new Set(holdings.flatMap(({ budgets }) => budgets.map((b) => b.definition.per)));
  const calendar = (["hour", "day", "week", "month"] as const)
    .filter((period) => periods.has(period))
    .map((period) => (period === "week" ? "weeks (from Monday)" : `${period}s`));
  const zone = timezoneOf(table.authority);
  const inZone = zone === "UTC" ? "in UTC" : `in ${plain(zone)} time`;
  return (
    periods.size > 0 &&
    present([
      "An entry with a budget does not cover an operation that would exceed it.",
      held.some(({ effect }) => effect === "ask") && "Approved operations use up budget too.",
      calendar.length > 0 && `Budgets go by calendar ${listed(calendar, "and")} ${inZone}.`,
    ]).join(" ")
  );
}

function routeLegend(table: Table, agent: TableAgent): string[] {
  const lines = (agent.card.ungated_routes ?? []).flatMap(({ actions, route }) => {
    const ids = listed(
      table.expand(actions).map(({ id }) => code(id)),
      "and",
    );
    return (
      ids &&
      `For ${ids} there is a route that the gate does not see (${plain(route)}). These lists bind you there too, as an instruction only.`
    );
  });
  return distinct(present(lines)).sort();
}

export function legendOf(table: Table, agent: TableAgent, rules: Rules): string[] {
  const entries = [...rules.allowed, ...rules.asked, ...rules.never];
  const limits = entries.flatMap(limitsIn);
  const lines = present([
    resourceLegend(limits),
    templateLegend(entries),
    matchingLegend(limits),
    budgetLegend(table, rules),
    entries.some(isInstruction) &&
      `"${INSTRUCTION_ONLY}" marks a rule that nothing enforces. Keep to it all the same.`,
    ...routeLegend(table, agent),
  ]);
  return present([lines.map((line) => `- ${line}`).join("\n")]);
}
