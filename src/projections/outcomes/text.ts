/** The report of outcomes, for a terminal, a Markdown page and a spreadsheet. */
import { formatWallClock } from "../../domain/calendar.js";
import { counted, visible } from "../../domain/text.js";
import { present } from "../collections.js";
import type { Cell } from "../csv.js";
import { code, plain } from "../markdown.js";
import type { Attention } from "./attention.js";
import { describeEffects, describeFindings } from "./operations.js";
import { COUNTED, type Counts, type OutcomeRow } from "./outcomes.js";

export interface Report {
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

const NUMBERS = [...COUNTED, "total"] as const;
const ERASED = "What differed has been erased: it was past its retention.";
const NOBODY_NEEDED = "Nothing needs a person.";
const NONE_STARTED = "No operation started in this period.";

const local = (instant: string, { timezone }: Report) =>
  formatWallClock(Date.parse(instant), timezone).slice(0, 16);

const periodTitle = (report: Report) =>
  `Operations started from ${local(report.since, report)} to ${local(report.until, report)} (${report.timezone})`;

const findingsOf = (item: Attention): string[] => (item.erased ? [ERASED] : describeFindings(item));

const leftOut = ({ needsPerson, attention }: Report): string[] =>
  needsPerson > attention.length
    ? [
        `And ${counted(needsPerson - attention.length, "more", "more")}. JSON and CSV list them all.`,
      ]
    : [];

/** A heading row, the rows, and their total. `name` makes an id safe. */
function countTable({ rows, totals }: Report, name: (id: string) => string) {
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

function alignedCounts(report: Report): string[] {
  const { labels, cells } = countTable(report, visible);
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
  ];
  return [
    needsPerson === 0 ? NOBODY_NEEDED : `Needs a person: ${needsPerson}`,
    ...attention.flatMap(entry),
    ...leftOut(report).flatMap((line) => ["", `  ${line}`]),
    "",
    periodTitle(report),
    "",
    ...(rows.length === 0 ? [NONE_STARTED] : alignedCounts(report)),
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
    item.erased && ERASED,
    item.problem && plain(item.problem),
    ...(item.differences ?? []).map(
      ({ at, expected, observed }) =>
        `At ${code(at)}: expected ${value(expected)}, found ${value(observed)}`,
    ),
    `Settle it: ${code(item.command)}`,
  ]);
  return [`- **${item.kind}**: ${subject.join(", ")}`, ...details.map((line) => `  - ${line}`)];
}

function markdownCounts(report: Report): string[] {
  const { labels, cells } = countTable(report, (id) => code(id).replaceAll("|", "\\u{7c}"));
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
  ...(report.rows.length === 0 ? [NONE_STARTED] : markdownCounts(report)),
];

const DETAILS = ["operation", "since", "effects", "message", "differences", "command"];

/** One table. Rows that need a person have no numbers, so a column adds up to its total. */
export const reportCells = ({ attention, rows }: Report): Cell[][] => [
  ["kind", "agent", "mandate", "period", ...NUMBERS, ...DETAILS],
  ...attention.map((item) => [
    item.kind,
    visible(item.agent),
    visible(item.mandate),
    undefined,
    ...NUMBERS.map(() => undefined),
    item.operationId,
    item.since,
    item.effects && describeEffects(item.effects),
    visible(item.message),
    findingsOf(item).join("; "),
    visible(item.command),
  ]),
  ...rows.map((row) => [
    "count",
    visible(row.agent),
    visible(row.mandate),
    row.period,
    ...NUMBERS.map((name) => row[name]),
    ...DETAILS.map(() => undefined),
  ]),
];
