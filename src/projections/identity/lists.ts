/** The three lists of the identity prose, as Markdown. */

import type { Table, TableAction, TableMandate } from "../../domain/gate/table.js";
import { timezoneOf } from "../../domain/policy/policy.js";
import { counted, listed } from "../../domain/text.js";
import { distinct, grouped, present } from "../collections.js";
import { capitalised, code, plain } from "../markdown.js";
import { describeWindow } from "../permissions/wording.js";
import type { Entry, Rules } from "./rules.js";

/** From the fullest to the most compact. None of them leaves out a limit. */
export const FORMS = ["full", "grouped", "minimal"] as const;
export type Form = (typeof FORMS)[number];

/** Everything after the action: on one line if it is simple, and otherwise as a list. */
function limitsOf({ scopes, exceptions, notes }: Entry): string {
  const excepted = exceptions.map((text) => `except ${text}`);
  if (scopes.length <= 1 && exceptions.length <= 1) {
    const limits = [...scopes.map((text) => ` ${text}`), ...excepted.map((text) => `, ${text}`)];
    return [`${limits.join("")}.`, ...notes].join(" ");
  }
  const alternatives = scopes.map((text, index) => (index === 0 ? text : `or ${text}`));
  return [":", ...present([...alternatives, ...excepted, notes.join(" ")])].join("\n  - ");
}

function titled({ id, definition: { title } }: TableAction, isFirst = true): string {
  if (title === undefined) return code(id);
  return `${plain(isFirst ? capitalised(title) : title)} (${code(id)})`;
}

/** A limit after several actions could be taken to bind only the last. */
const hasTrailingLimit = (entry: Entry): boolean => /^[ ,]/.test(limitsOf(entry));

function renderEntries(entries: readonly Entry[], form: Form): string[] {
  if (form === "full") return entries.map((entry) => `- ${titled(entry.action)}${limitsOf(entry)}`);
  return grouped(entries, limitsOf).map((group) => {
    const ids = distinct(group.map(({ action }) => action.id)).sort();
    const notes = group[0].notes.map((note) =>
      ids.length > 1 ? note.replace(/^Budget:/, "Budget for each:") : note,
    );
    const each = ids.length > 1 && hasTrailingLimit(group[0]) ? "Each of " : "";
    return `- ${each}${ids.map(code).join(", ")}${limitsOf({ ...group[0], notes })}`;
  });
}

/** A limit that forbids several actions is said once. */
export function renderProhibitions(entries: readonly Entry[], form: Form): string[] {
  if (form !== "full") return renderEntries(entries, form);
  const groups = grouped(entries, (entry) => (entry.scopes.length > 0 ? limitsOf(entry) : entry));
  return groups.map((group) => {
    const [entry] = group;
    const limitLeads = group.length > 1 && hasTrailingLimit(entry);
    const actions = listed(
      group.map(({ action }, index) => titled(action, index === 0 && !limitLeads)),
      "or",
    );
    return limitLeads
      ? `- ${capitalised(entry.scopes.join(""))}: ${actions}${limitsOf({ ...entry, scopes: [] })}`
      : `- ${actions}${limitsOf(entry)}`;
  });
}

function termsOf({ definition, starts }: TableMandate, zone: string, now: number): string {
  const terms = present([
    now < starts && "not yet in force",
    describeWindow(definition, zone, plain),
    definition.run !== undefined && `only in run ${code(definition.run)}`,
  ]);
  return terms.map((term) => `, ${term}`).join("");
}

const purposeOf = ({ definition: { purpose } }: TableMandate): string =>
  purpose === undefined ? "" : ` ("${plain(purpose.replace(/\.$/, "").replaceAll('"', "'"))}")`;

function suspensionOf({ definition }: TableMandate): string | false {
  const { mismatched, failed } = definition.stop_after ?? {};
  const causes = present([
    mismatched !== undefined &&
      `${counted(mismatched, "result that does", "results that do")} not match what was authorised`,
    failed !== undefined && counted(failed, "failed operation"),
  ]);
  return causes.length > 0 && `This mandate will be suspended after ${causes.join(", or ")}.`;
}

/** One list, mandate by mandate, as paragraphs. A mandate's purpose is given where it first appears. */
export function renderByMandate(
  table: Table,
  rules: Rules,
  list: "allowed" | "asked",
  { form, now }: { form: Form; now: number },
): string[] {
  const zone = timezoneOf(table.authority);
  const introduced = new Set(list === "asked" ? rules.allowed.map(({ mandate }) => mandate) : []);
  const parts = grouped(rules[list], ({ mandate }) => mandate).map((entries) => {
    const mandate = entries[0].mandate as TableMandate;
    return { mandate, entries, terms: termsOf(mandate, zone, now) };
  });
  // Each mandate has budgets of its own, so one with any is never merged with another.
  const merged = grouped(parts, ({ mandate, terms }) =>
    form === "minimal" && !mandate.definition.budgets && !mandate.definition.stop_after
      ? terms
      : mandate,
  );
  return merged.flatMap((group) => {
    const [{ mandate, terms }] = group;
    const ids = group.map((part) => code(part.mandate.id)).join(", ");
    const isFirst = !introduced.has(mandate);
    const purpose = isFirst && form === "full" ? purposeOf(mandate) : "";
    const entries = group.flatMap((part) => part.entries);
    return present([
      `Under ${group.length > 1 ? "mandates" : "mandate"} ${ids}${purpose}${terms}:`,
      renderEntries(entries, form).join("\n"),
      ...(list === "allowed" ? (rules.sharedBudgets.get(mandate) ?? []) : []),
      isFirst && suspensionOf(mandate),
    ]);
  });
}
