/** What the console's pages read, beyond the library's own answers. */
import * as E from "fp-ts/lib/Either.js";
import { pipe } from "fp-ts/lib/function.js";
import * as TE from "fp-ts/lib/TaskEither.js";
import { formatWallClock } from "../../domain/calendar.js";
import { timezoneOf } from "../../domain/policy/policy.js";
import { DAY } from "../../domain/policy/values.js";
import { shortened } from "../../domain/text.js";
import type { Log } from "../../ledger/log.js";
import { type InboxRow, inboxOf } from "../../projections/console/inbox.js";
import { type Trends, trendsOf } from "../../projections/console/trends.js";
import { findEscalation } from "../escalations/escalations.js";
import { reportIn, whatNeedsAPerson } from "../oversight/report.js";
import type { Project } from "../project/project.js";
import { query, type Result } from "../result.js";

export interface Inbox {
  readonly items: readonly InboxRow[];
  readonly next?: string | undefined;
  /** Of all its pages. */
  readonly total: number;
  readonly yours: number;
}

const EXCERPT_LENGTH = 160;

const withQuestion = (log: Log, row: InboxRow): Result<InboxRow> =>
  row.kind === "escalation"
    ? pipe(
        findEscalation(log, row.id),
        TE.map(({ question }) => ({
          ...row,
          question: question && shortened(question, EXCERPT_LENGTH),
        })),
      )
    : TE.right(row);

const waiting = (log: Log, reader: string | undefined): Result<InboxRow[]> =>
  pipe(
    whatNeedsAPerson(log),
    TE.flatMap(({ attention }) =>
      query(log, (moment) => E.right(inboxOf(moment, attention, reader))),
    ),
  );

/** `cut` picks the page. Only its questions are read. */
export const inbox = (
  log: Log,
  reader: string | undefined,
  cut: (rows: readonly InboxRow[]) => Pick<Inbox, "items" | "next">,
): Result<Inbox> =>
  TE.flatMap(waiting(log, reader), (rows) => {
    const { items, next } = cut(rows);
    const yours = rows.filter((row) => row.yours).length;
    return pipe(
      items,
      TE.traverseSeqArray((row) => withQuestion(log, row)),
      TE.map((items) => ({ items, next, total: rows.length, yours })),
    );
  });

/** Whole days of the policy's calendar, the last of them today. */
export const trends = (project: Project, days: number, agent?: string): Result<Trends> =>
  pipe(
    query(project.log, ({ authority, now }) => {
      const today = Date.parse(formatWallClock(now, timezoneOf(authority)).slice(0, 10));
      return E.right(new Date(today - (days - 1) * DAY).toISOString().slice(0, 10));
    }),
    TE.flatMap((since) => reportIn(project, { since, agent, by: "day", limit: 1 })),
    TE.map(trendsOf),
  );
