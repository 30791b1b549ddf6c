/** From a filter to the records that match it. */

import type * as t from "io-ts";
import { scalar, string, struct } from "../../domain/codec.js";
import type { Entry } from "../../domain/entry.js";
import { globMatcher } from "../../domain/gate/pattern.js";
import { Position, readInput } from "../../domain/input.js";
import { mandateOf } from "../../domain/policy/policy.js";
import { Count } from "../../domain/policy/values.js";
import { GrantbookError, orThrow } from "../../domain/refusal.js";
import { emptyAuthority } from "../../domain/state/authority.js";
import { quoted, suggestion } from "../../domain/text.js";
import { Verdict } from "../../domain/verdict.js";
import type { AuditIndex } from "../../ledger/audit/audit-index.js";
import type { AuditTables, Sought, Span } from "../../ledger/audit/tables.js";
import { salvaged } from "../../ledger/damage.js";
import type { Log } from "../../ledger/log.js";
import {
  ALL_AGENTS,
  FACETS,
  type Facet,
  LISTED,
  Topics,
  topic,
} from "../../projections/audit/topics.js";
import { type History, type Point, readPoint } from "./history.js";

const DEFAULT_PAGE = 50;
export const MAX_PAGE = 10_000;

/** Read later, once the policy's time zone is known. */
const AnyPoint = scalar<Point>("an instant, a date or a position", (value) => value !== null, {});

export const LogFilter = struct(
  {},
  {
    agent: string,
    person: string,
    action: string,
    verdict: Verdict,
    mandate: string,
    since: AnyPoint,
    until: AnyPoint,
    before: Position,
    after: Position,
    limit: Count,
  },
);

/** All that is given must hold. A page is the latest entries, or with `after` the earliest. */
export type LogFilter = t.TypeOf<typeof LogFilter>;

export interface Search {
  readonly sought: Sought;
  readonly since: number;
  readonly until: number;
  readonly span: Span;
  readonly isForward: boolean;
  /** One more than a page holds, to learn whether there is another. */
  readonly wanted: number;
}

export function readFilter(given: unknown): LogFilter {
  const filter = orThrow(readInput("filter", LogFilter, given));
  if ((filter.limit ?? 0) <= MAX_PAGE) return filter;
  const message = `limit: a page holds at most ${MAX_PAGE} entries. grantbook export gives them all.`;
  throw new GrantbookError("bad_input", message);
}

function notFound(tables: AuditTables, facet: Facet, name: string): GrantbookError {
  const mandate = facet === "mandate" && name.includes("/") ? mandateOf(name) : "";
  return new GrantbookError(
    "not_found",
    tables.hasTopic(topic("mandate", mandate))
      ? `${quoted(name)} names a grant, and the log is searched by mandate. Give --mandate ${mandate}.`
      : `There has never been any ${facet} ${quoted(name)} in this ledger.${suggestion(name, tables.names(facet))}`,
  );
}

/** The actions that a name or wildcard stands for, and the mandates' wildcards that take them in. */
function actionTopics(tables: AuditTables, name: string): string[] {
  const asked = globMatcher([name]);
  const actions = name.includes("*")
    ? tables.names("action").filter((each) => asked.matches(each))
    : [name];
  const patterns = tables.names("pattern").filter((each) => {
    const matcher = globMatcher([each]);
    return actions.some((action) => matcher.matches(action));
  });
  return [
    ...actions.map((each) => topic("action", each)),
    ...patterns.map((each) => topic("pattern", each)),
  ];
}

/** An agent is also found in a stop of every agent. */
function topicsFor({ index, fault }: History, facet: Facet, name: string): string[] {
  return index.read((tables) => {
    const topics = facet === "action" ? actionTopics(tables, name) : [topic(facet, name)];
    if (facet !== "verdict" && fault === undefined && !tables.hasTopic(topics[0] ?? ""))
      throw notFound(tables, facet, name);
    return facet === "agent" ? [...topics, ALL_AGENTS] : topics;
  });
}

export function searchFor(history: History, filter: LogFilter): Search {
  const { timezone } = history.index.head;
  const [since, until] = (["since", "until"] as const).map((name) => {
    const edge = name === "since" ? "start" : "end";
    const given = filter[name];
    const point: { time?: number; position?: number } =
      given === undefined ? {} : orThrow(readPoint(name, given, timezone, edge));
    return point;
  });
  const sought = FACETS.flatMap((facet) => {
    const name = filter[facet];
    return name === undefined ? [] : [topicsFor(history, facet, name.trim().normalize())];
  });
  const search = {
    sought: sought.length > 0 ? sought : [[LISTED]],
    since: since?.time ?? -Infinity,
    until: until?.time ?? Infinity,
    span: {
      from: Math.max(since?.position ?? 0, (filter.after ?? -1) + 1),
      to: Math.min(until?.position ?? Infinity, (filter.before ?? Infinity) - 1),
    },
    isForward: filter.after !== undefined,
    wanted: (filter.limit ?? DEFAULT_PAGE) + 1,
  };
  if (search.since > search.until || (since?.position ?? 0) > (until?.position ?? Infinity))
    throw new GrantbookError("bad_input", "since is later than until, so nothing can match.");
  return search;
}

export const hasAll = (sought: Sought, topics: readonly string[]) =>
  sought.every((group) => group.some((each) => topics.includes(each)));

/** In ascending order. */
export function findChecked(index: AuditIndex, search: Search, last: number): number[] {
  const { sought, span, isForward, wanted } = search;
  const spans = index.spansBetween(search.since, search.until).map(({ from, to }) => ({
    from: Math.max(from, span.from),
    to: Math.min(to, span.to, last),
  }));
  return index.read((tables) => {
    const found: number[] = [];
    for (const each of isForward ? spans : spans.reverse()) {
      for (const position of tables.find(sought, each, isForward))
        if (found.push(position) === wanted) return isForward ? found : found.reverse();
    }
    return isForward ? found : found.reverse();
  });
}

/** Past damage there is no index, and each record is matched by what it says itself. */
export async function findUnchecked(log: Log, search: Search, from: number): Promise<Entry[]> {
  const { sought, since, until, span, isForward, wanted } = search;
  const topics = new Topics(emptyAuthority());
  const found = new Map<number, Entry>();
  for await (const { texts } of log.pages(from)) {
    for (const entry of texts.flatMap((text) => salvaged(text) ?? [])) {
      const { position, time } = entry;
      const isWithin =
        position >= Math.max(from, span.from) &&
        position <= span.to &&
        time >= since &&
        time <= until &&
        !Number.isNaN(new Date(time).getTime());
      if (isWithin && hasAll(sought, topics.ofEntry(entry))) found.set(position, entry);
      if (isForward && found.size === wanted) return [...found.values()];
      if (found.size > wanted) found.delete(found.keys().next().value as number);
    }
  }
  return [...found.values()];
}
