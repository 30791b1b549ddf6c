/** The report of outcomes: what needs a person, and the counts for a period. */
import * as E from "fp-ts/lib/Either.js";
import { pipe } from "fp-ts/lib/function.js";
import * as TE from "fp-ts/lib/TaskEither.js";
import { formatInstant, periodsAt } from "../../domain/calendar.js";
import { oneOf } from "../../domain/codec.js";
import type { OperationState } from "../../domain/events.js";
import { readOptional } from "../../domain/input.js";
import { timezoneOf } from "../../domain/policy/policy.js";
import { Count, DAY, Duration } from "../../domain/policy/values.js";
import { type Decided, GrantbookError, orThrow, refuse } from "../../domain/refusal.js";
import type { Moment } from "../../domain/state/activity.js";
import type { Observation } from "../../domain/state/expectation.js";
import { quoted, suggestion } from "../../domain/text.js";
import type { Log } from "../../ledger/log.js";
import { readEntry } from "../../ledger/record.js";
import { PAGE } from "../../ledger/replica.js";
import { grouped } from "../../projections/collections.js";
import type { Finding } from "../../projections/drift/finding.js";
import {
  type Attention,
  blockingAttention,
  blockingIn,
  type Doubt,
  doubtAttention,
  suspendedAttention,
  withdrawalAttention,
} from "../../projections/outcomes/attention.js";
import { InterruptionTally, type Rise } from "../../projections/outcomes/interruptions.js";
import { operationIn } from "../../projections/outcomes/operations.js";
import {
  type OutcomeFilter,
  type OutcomeQuery,
  OutcomeTally,
  passes,
  runningIn,
  totalsOf,
} from "../../projections/outcomes/outcomes.js";
import type { Report } from "../../projections/outcomes/text.js";
import type { OnProgress } from "../history/history.js";
import { readPoint } from "../history/history.js";
import type { CheckedRecords } from "../history/links.js";
import { storyOf } from "../history/story.js";
import { knownAgent } from "../names.js";
import type { Project } from "../project/project.js";
import { attempt, query, type Result } from "../result.js";
import { MAY_INTERRUPT, type Outline, outlineUpTo } from "./report-outline.js";

export type { Report };

export interface ReportOptions extends OutcomeFilter {
  /** A date in the policy's time zone, an instant, or a duration back from now. Default: 30 days. */
  readonly since?: string | Date | undefined;
  /** A date includes that whole day. Default: now. */
  readonly until?: string | Date | undefined;
  readonly by?: OutcomeQuery["by"];
  /** The most entries to give of what needs a person. Default: all. */
  readonly limit?: number | undefined;
  readonly onProgress?: OnProgress | undefined;
}

const DEFAULT_SPAN = 30 * DAY;

function readEdge(
  name: "since" | "until",
  given: unknown,
  moment: Moment,
): Decided<number | undefined> {
  if (given === undefined) return E.right(undefined);
  const span = typeof given === "string" ? Duration.decode(given) : undefined;
  if (span && E.isRight(span)) return E.right(Math.max(0, moment.now - span.right));
  return pipe(
    readPoint(name, given, timezoneOf(moment.authority), name === "since" ? "start" : "end"),
    E.flatMap((point) =>
      "time" in point
        ? E.right(point.time)
        : refuse("bad_input", `${name}: write a date as YYYY-MM-DD, or a duration such as 7d.`),
    ),
  );
}

/** A mandate that the policy has dropped still has its history. */
function knownNames({ authority, activity }: Moment, { agent, mandate }: OutcomeFilter) {
  const id = mandate?.normalize();
  const hasSpent = () => [...activity.accounts].some(([name]) => name.startsWith(`${id} `));
  if (id !== undefined && !authority.mandates.has(id) && !hasSpent()) {
    const hint = suggestion(id, authority.mandates.keys());
    return refuse("not_found", `There is no mandate ${quoted(id)}.${hint}`);
  }
  return E.right({ agent: agent?.normalize(), mandate: id });
}

function readQuery(moment: Moment, options: ReportOptions): Decided<OutcomeQuery> {
  const timezone = timezoneOf(moment.authority);
  return pipe(
    knownNames(moment, options),
    E.bind("by", () => readOptional("by", oneOf("day", "week", "month"), options.by)),
    E.tap(() => readOptional("limit", Count, options.limit)),
    E.bind("from", () => readEdge("since", options.since, moment)),
    E.bind("to", () => readEdge("until", options.until, moment)),
    E.flatMap(({ from, to: until = moment.now, ...rest }) => {
      const since = from ?? periodsAt(Math.max(0, until - DEFAULT_SPAN), timezone).day;
      return since <= until
        ? E.right({ ...rest, since, until, timezone })
        : refuse(
            "bad_input",
            `since: ${formatInstant(since)} is after the end of the period, ${formatInstant(until)}.`,
          );
    }),
  );
}

/** Copies what is needed of Activity, which goes on changing. */
const readHead = (moment: Moment, options: ReportOptions) =>
  pipe(
    readQuery(moment, options),
    E.map((asked) => ({
      asked,
      authority: moment.authority,
      now: moment.now,
      end: moment.position,
      running: runningIn(moment.activity, moment.now),
      blocking: blockingIn(moment),
      withdrawals: new Map(moment.activity.withdrawals),
    })),
  );

type Head = Extract<ReturnType<typeof readHead>, { _tag: "Right" }>["right"];

interface Reading {
  readonly log: Log;
  readonly head: Head;
  readonly outline: Outline;
  readonly records: CheckedRecords;
}

async function pageAt({ records, head }: Reading, from: number) {
  const { texts, hashes } = await records.page(from);
  return { texts: texts.slice(0, head.end - from), hashes };
}

async function countOutcomes(reading: Reading, onProgress?: OnProgress) {
  const { log, head, outline } = reading;
  const tally = new OutcomeTally(head.asked);
  const pages = outline.pagesFor(head.asked.since, head.asked.until).filter((at) => at < head.end);
  const wasRead = new Set(pages);
  for (const [done, from] of pages.entries()) {
    const { texts, hashes } = await pageAt(reading, from);
    for (const [index, text] of texts.entries()) {
      const entry = readEntry(text, from + index, hashes[index]);
      const lacked = tally.lacks(entry);
      if (lacked !== undefined && (await isOfPeriod(log, head.asked, wasRead, lacked))) {
        const earlier = (await storyOf(log, lacked)).filter(
          (each) => each.position < entry.position,
        );
        const state = operationIn(earlier, lacked);
        if (state !== undefined) tally.supply(state);
      }
      tally.read(entry);
    }
    onProgress?.(done * PAGE, pages.length * PAGE);
  }
  return tally.finish(head.running);
}

async function countInterruptions(reading: Reading) {
  const { log, head, outline } = reading;
  const { asked, end } = head;
  const tally = new InterruptionTally(asked, (await log.entry(0))?.time ?? 0);
  for (const from of outline.interruptingPages(tally.from, asked.until).filter((at) => at < end)) {
    const { texts, hashes } = await pageAt(reading, from);
    for (const [index, text] of texts.entries())
      if (MAY_INTERRUPT.test(text)) tally.read(readEntry(text, from + index, hashes[index]));
  }
  return tally.finish();
}

async function isOfPeriod(log: Log, asked: OutcomeQuery, pages: Set<number>, position: number) {
  if (!pages.has(position - (position % PAGE))) return false;
  const time = (await log.entry(position))?.time ?? Number.NaN;
  return time >= asked.since && time <= asked.until;
}

async function startOf(records: CheckedRecords, position: number): Promise<OperationState> {
  const state = operationIn([await records.entry(position)], position);
  if (state !== undefined) return state;
  throw new GrantbookError(
    "ledger_fault",
    `Record ${position} should start an operation, and does not. Run grantbook verify.`,
  );
}

async function whatDiffered(
  { log, records }: Reading,
  { readIn }: Doubt,
): Promise<Partial<Attention>> {
  let found: Partial<Attention> = {};
  for (const position of readIn) {
    const entry = await records.entry(position);
    if (entry.payload === undefined) continue;
    const seen = await log.payload<Omit<Observation, "outcome">>(entry);
    found = seen ? { differences: found.differences, ...seen } : { erased: true };
  }
  return found;
}

/** The gravest kind first, and within a kind the oldest. */
async function* attentionIn({ head, outline, records }: Reading) {
  const { authority, now, withdrawals } = head;
  const doubts = [...outline.doubts.open.values()].sort((a, b) => a.operation - b.operation);
  const doubted = async function* (outcome: Doubt["outcome"]) {
    for (const doubt of doubts) {
      // Once a withdrawal is open, closing it is what is left to do.
      if (doubt.outcome !== outcome || withdrawals.has(doubt.operation)) continue;
      yield { item: doubtAttention(await startOf(records, doubt.operation), doubt), doubt };
    }
  };
  for (const item of suspendedAttention(authority, now)) yield { item };
  yield* doubted("mismatched");
  yield* doubted("disputed");
  for (const state of head.blocking) yield { item: blockingAttention(state) };
  yield* doubted("unreadable");
  for (const open of withdrawals.values())
    yield { item: withdrawalAttention(await startOf(records, open.operation), open) };
}

async function readingOf(log: Log, head: Head, onProgress?: OnProgress): Promise<Reading> {
  const [outline, records] = await outlineUpTo(log, head.end, onProgress);
  return { log, head, outline, records };
}

async function gatherAttention(reading: Reading, limit = Number.POSITIVE_INFINITY) {
  const { asked } = reading.head;
  const attention: Attention[] = [];
  let needsPerson = 0;
  for await (const found of attentionIn(reading)) {
    const { item } = found;
    if (!passes(asked, item.agent, item.mandate.split("+")) || ++needsPerson > limit) continue;
    attention.push(
      "doubt" in found ? { ...item, ...(await whatDiffered(reading, found.doubt)) } : item,
    );
  }
  return { attention, needsPerson };
}

async function compile(log: Log, head: Head, options: ReportOptions): Promise<Report> {
  const { asked } = head;
  const reading = await readingOf(log, head, options.onProgress);
  const rows = await countOutcomes(reading, options.onProgress);
  const disturbed = await countInterruptions(reading);
  const { attention, needsPerson } = await gatherAttention(reading, options.limit);
  // An agent that the policy has dropped may have a history, so only an empty report checks its name.
  const found =
    rows.length + needsPerson + disturbed.interruptions.length + disturbed.observed.total;
  if (asked.agent !== undefined && found === 0) orThrow(knownAgent(head.authority, asked.agent));
  return {
    since: formatInstant(asked.since),
    until: formatInstant(asked.until),
    timezone: asked.timezone,
    needsPerson,
    attention,
    rows,
    totals: totalsOf(rows),
    ...disturbed,
  };
}

export const report = (log: Log, options: ReportOptions = {}): Result<Report> =>
  pipe(
    query(log, (moment) => readHead(moment, options)),
    TE.flatMap((head) => attempt(() => log.watch(() => compile(log, head, options)))),
  );

/** The report's first part alone, which counts nothing and so reads no period of the log. */
export const whatNeedsAPerson = (log: Log): Result<{ attention: readonly Attention[] }> =>
  pipe(
    query(log, (moment) => readHead(moment, {})),
    TE.flatMap((head) =>
      attempt(() => log.watch(async () => gatherAttention(await readingOf(log, head)))),
    ),
  );

/** Best a finding on the most frequent action, and next a blanket statement. */
function withLikelyCause(rise: Rise, findings: readonly Finding[]): Rise {
  const on = (id: string) => findings.find((each) => (each.actions ?? [each.action]).includes(id));
  const action = rise.actions.find(on);
  const isBlanket = (each: Finding) => each.action === null || each.actions !== undefined;
  const best = action === undefined ? (findings.find(isBlanket) ?? findings[0]) : on(action);
  if (best === undefined) return rise;
  const { file, line, text } = best;
  return { ...rise, drift: { file, line, text, action: action ?? best.action ?? undefined } };
}

/** Drift parses Markdown, so it is loaded only for a rise. An agent that it cannot check has none. */
async function explained(project: Project, rises: readonly Rise[]): Promise<Rise[]> {
  const told: Rise[] = [];
  for (const own of grouped(rises, ({ agent }) => agent)) {
    const { drift } = await import("../drift/drift.js");
    const checked = await drift(project, { agent: own[0].agent })();
    const findings = E.isRight(checked) ? checked.right.findings : [];
    const stricter = findings.filter(({ kind }) => kind === "understates");
    told.push(...own.map((rise) => withLikelyCause(rise, stricter)));
  }
  return told;
}

/** As `report`, and each rise points to the sentence in the project's files that may explain it. */
export const reportIn = (project: Project, options: ReportOptions = {}): Result<Report> =>
  TE.flatMap(report(project.log, options), (made) =>
    attempt(async () => ({ ...made, rises: await explained(project, made.rises) })),
  );
