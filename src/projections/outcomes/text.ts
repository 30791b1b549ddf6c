/** The report of outcomes, for a terminal, a Markdown page and a spreadsheet. */

import { formatWallClock } from "../../domain/calendar.js";
import type { Quote } from "../../domain/phrases.js";
import { counted, someOf, visible } from "../../domain/text.js";
import { present } from "../collections.js";
import type { Cell } from "../csv.js";
import { code, plain } from "../markdown.js";
import { type Group, restOf } from "../replay/groups.js";
import type { Attention } from "./attention.js";
import { type Interruptions, type Rise, WEEKLY } from "./interruptions.js";
import { describeEffects, describeFindings, indented } from "./operations.js";
import { type Counts, NUMBERS, type OutcomeRow } from "./outcomes.js";

export interface Report extends Interruptions {
  /** The counts are of operations that started from `since` to `until`, both included. */
  readonly since: string;
  readonly until: string;
  readonly timezone: string;
  /** How many things need a person, whatever their age. `attention` may be cut to a limit. */
  readonly needsPerson: number;
  readonly attention: readonly Attention[];
  readonly rows: readonly OutcomeRow[];
  readonly totals: Counts;
}

const NOBODY_NEEDED = "Nothing needs a person.";
const NOT_ENFORCED = "Would have been refused; not enforced";
const WEEKS = "Interruptions of people, by week";
const NONE_STARTED = "No operation started in this period.";

const local = (instant: string, { timezone }: Report) =>
  formatWallClock(Date.parse(instant), timezone).slice(0, 16);

const periodTitle = (report: Report) =>
  `Operations started from ${local(report.since, report)} to ${local(report.until, report)} (${report.timezone})`;

const erasureOf = ({ kind }: Attention) =>
  `${kind === "unreadable" ? "Why it could not be read" : "What differed"} has been erased: it was past its retention.`;

const findingsOf = (item: Attention): string[] =>
  item.erased ? [erasureOf(item)] : describeFindings(item);

const leftOut = ({ needsPerson, attention }: Report): string[] =>
  needsPerson > attention.length
    ? [`And ${needsPerson - attention.length} more. JSON and CSV list them all.`]
    : [];

/** A heading row and the others, whose first few cells are labels. */
interface CountTable {
  readonly labels: number;
  readonly cells: readonly (readonly string[])[];
}

/** It ends with the total. `name` makes an id safe. */
function countTable({ rows, totals }: Report, name: (id: string) => string): CountTable {
  const hasPeriods = rows[0]?.period !== undefined;
  const labels = hasPeriods ? ["agent", "mandate", "period"] : ["agent", "mandate"];
  const numbers = (counts: Counts) => NUMBERS.map((each) => String(counts[each]));
  return {
    labels: labels.length,
    cells: [
      [...labels, ...NUMBERS],
      ...rows.map((row) => [
        name(row.agent),
        name(row.mandate),
        ...present([row.period]),
        ...numbers(row),
      ]),
      [...labels.map((_, index) => (index === 0 ? "all" : "")), ...numbers(totals)],
    ],
  };
}

const weekTable = ({ interruptions }: Report, name: (id: string) => string): CountTable => ({
  labels: 2,
  cells: [
    ["agent", "week", ...WEEKLY],
    ...interruptions.map((row) => [
      name(row.agent),
      row.week,
      ...WEEKLY.map((each) => String(row[each])),
    ]),
  ],
});

/** `quote` makes a user's text safe. */
function describeRise({ agent, week, of, count, before, actions, drift }: Rise, quote: Quote) {
  const what = counted(count, of === "needless" ? "needless escalation" : "interruption");
  const about = actions.length > 0 ? `, about ${someOf(actions.map(quote))}` : "";
  return present([
    `${quote(agent)} had ${what} in the week of ${week}, up from ${before}${about}.`,
    drift &&
      `This may be why: ${quote(`${drift.file}:${drift.line}`)} is stricter than its grants: ${quote(JSON.stringify(drift.text))}. See ${quote(`grantbook drift --agent ${agent}`)}.`,
  ]);
}

function describeObserved({ count, agent, actions, recorded, examples }: Group, quote: Quote) {
  const [{ effects = [], position = 0 } = {}] = examples;
  const resource = effects.length === 1 ? effects[0]?.resource : undefined;
  const first = resource === undefined ? "" : ` on ${quote(resource)}`;
  return `${count} × ${quote(agent)}: ${someOf(actions.map(quote))}, ${recorded.verdict} (${recorded.reason}), first${first} in record ${position}`;
}

const observedTitle = ({ observed }: Report) => `${NOT_ENFORCED}: ${observed.total}`;

const observedLines = ({ observed: { total, groups } }: Report, quote: Quote): string[] => [
  ...groups.map((group) => describeObserved(group, quote)),
  ...restOf(total, groups),
];

const section = (title: string, lines: readonly string[]) =>
  lines.length === 0 ? [] : ["", title, "", ...lines];

function aligned({ labels, cells }: CountTable): string[] {
  const widths: number[] = [];
  for (const row of cells)
    for (const [index, { length }] of row.entries())
      widths[index] = Math.max(widths[index] ?? 0, length);
  return cells.map((row) =>
    row
      .map((cell, index) => cell[index < labels ? "padEnd" : "padStart"](widths[index] ?? 0))
      .join("  "),
  );
}

export function reportText(report: Report): string[] {
  const { needsPerson, attention, rows } = report;
  const entry = (item: Attention) => [
    "",
    `  ${present([
      item.kind.toUpperCase(),
      item.operationId,
      visible(`${item.agent} (${item.mandate})`),
      item.effects && describeEffects(item.effects),
      local(item.since, report),
    ]).join("  ")}`,
    ...[visible(item.message), ...findingsOf(item), `Settle it: ${visible(item.command)}`].map(
      (line) => `    ${line}`,
    ),
    ...present([item.alternative && `           or: ${item.alternative}`]),
  ];
  return [
    needsPerson === 0 ? NOBODY_NEEDED : `Needs a person: ${needsPerson}`,
    ...attention.flatMap(entry),
    ...leftOut(report).flatMap((line) => ["", `  ${line}`]),
    "",
    periodTitle(report),
    "",
    ...(rows.length === 0 ? [NONE_STARTED] : aligned(countTable(report, visible))),
    ...section(WEEKS, report.interruptions.length === 0 ? [] : aligned(weekTable(report, visible))),
    ...report.rises.flatMap((rise) => [
      "",
      ...describeRise(rise, visible).map(
        (line, index) => (index === 0 ? "  RISE  " : "    ") + line,
      ),
    ]),
    ...section(observedTitle(report), indented(observedLines(report, visible))),
  ];
}

function markdownEntry(item: Attention, report: Report): string[] {
  const effects = item.effects?.map(({ action, resource }) =>
    resource === undefined ? code(action) : `${code(action)} on ${code(resource)}`,
  );
  const value = (json: unknown) => (json === undefined ? "nothing" : code(JSON.stringify(json)));
  const subject = present([
    item.operationId,
    `${code(item.agent)} under ${code(item.mandate)}`,
    effects?.join(", "),
    local(item.since, report),
  ]);
  const details = present([
    plain(item.message),
    item.erased && erasureOf(item),
    item.problem && plain(item.problem),
    ...(item.differences ?? []).map(
      ({ at, expected, observed }) =>
        `At ${code(at)}: expected ${value(expected)}, found ${value(observed)}`,
    ),
    `Settle it: ${present([item.command, item.alternative]).map(code).join(" or ")}`,
  ]);
  return [`- **${item.kind}**: ${subject.join(", ")}`, ...details.map((line) => `  - ${line}`)];
}

const codeInCell = (id: string) => code(id).replaceAll("|", "\\u{7c}");

function markdownTable({ labels, cells }: CountTable): string[] {
  const [heading = [], ...body] = cells;
  const rule = heading.map((_, index) => (index < labels ? "---" : "--:"));
  return [heading, rule, ...body].map((row) => `| ${row.join(" | ")} |`);
}

export const reportMarkdown = (report: Report): string[] => [
  "# Outcomes",
  "",
  "## Needs a person",
  "",
  ...(report.needsPerson === 0 ? [NOBODY_NEEDED] : []),
  ...report.attention.flatMap((item) => markdownEntry(item, report)),
  ...leftOut(report).flatMap((line) => ["", line]),
  "",
  `## ${plain(periodTitle(report))}`,
  "",
  ...(report.rows.length === 0 ? [NONE_STARTED] : markdownTable(countTable(report, codeInCell))),
  ...section(
    `## ${WEEKS}`,
    report.interruptions.length === 0 ? [] : markdownTable(weekTable(report, codeInCell)),
  ),
  ...report.rises.flatMap((rise) => ["", `**Rise**: ${describeRise(rise, code).join(" ")}`]),
  ...section(
    `## ${observedTitle(report)}`,
    observedLines(report, code).map((line) => `- ${line}`),
  ),
];

const COLUMNS = [
  "kind",
  "agent",
  "mandate",
  "period",
  ...NUMBERS,
  "operation",
  "since",
  "effects",
  "message",
  "differences",
  "command",
  "alternative",
  ...WEEKLY,
  "observed",
] as const;

type CsvRow = Partial<Record<(typeof COLUMNS)[number], Cell>>;

/** One table. Each kind of row has only its own numbers, so a column adds up to its total. */
export function reportCells(report: Report): Cell[][] {
  const rows: CsvRow[] = [
    ...report.attention.map((item) => ({
      kind: item.kind,
      agent: item.agent,
      mandate: item.mandate,
      operation: item.operationId,
      since: item.since,
      effects: item.effects && describeEffects(item.effects),
      message: item.message,
      differences: findingsOf(item).join("; "),
      command: item.command,
      alternative: item.alternative,
    })),
    ...report.rows.map((row) => ({ kind: "count", ...row })),
    ...report.interruptions.map((row) => ({ kind: "week", period: row.week, ...row })),
    ...report.rises.map((rise) => ({
      kind: "rise",
      agent: rise.agent,
      period: rise.week,
      message: describeRise(rise, String).join(" "),
    })),
    ...report.observed.groups.map((group) => ({
      kind: "observed",
      agent: group.agent,
      effects: group.actions.join(", "),
      message: `${NOT_ENFORCED}: ${describeObserved(group, String)}`,
      observed: group.count,
    })),
  ];
  const safe = (cell: Cell) => (typeof cell === "string" ? visible(cell) : cell);
  return [[...COLUMNS], ...rows.map((row) => COLUMNS.map((name) => safe(row[name])))];
}
