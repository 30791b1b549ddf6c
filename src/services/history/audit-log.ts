/** The log, filtered and a page at a time. */
import { setTimeout as sleep } from "node:timers/promises";
import type * as t from "io-ts";
import { scalar, string, struct } from "../../domain/codec.js";
import type { Entry } from "../../domain/entry.js";
import { globMatcher } from "../../domain/gate/pattern.js";
import { Position, readInput } from "../../domain/input.js";
import { mandateOf } from "../../domain/policy/policy.js";
import { Count, SECOND } from "../../domain/policy/values.js";
import { GrantbookError, orThrow } from "../../domain/refusal.js";
import { emptyAuthority } from "../../domain/state/authority.js";
import { quoted, suggestion } from "../../domain/text.js";
import { Verdict } from "../../domain/verdict.js";
import { AuditIndex } from "../../ledger/audit/audit-index.js";
import type { AuditTables, Sought, Span } from "../../ledger/audit/tables.js";
import { sha256 } from "../../ledger/crypto.js";
import type { Log } from "../../ledger/log.js";
import { BrokenLink, readEntry } from "../../ledger/record.js";
import { storeFault } from "../../ledger/store.js";
import { type LogEntry, logEntry } from "../../projections/audit/audit.js";
import {
  ALL_AGENTS,
  continued,
  FACETS,
  type Facet,
  LISTED,
  Topics,
  topic,
} from "../../projections/audit/topics.js";
import type { Result } from "../result.js";
import {
  type History,
  historyOf,
  inHistory,
  type OnProgress,
  type Point,
  readPoint,
} from "./history.js";

const DEFAULT_PAGE = 50;
const MAX_PAGE = 10_000;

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

export interface LogPage {
  /** Oldest first. */
  readonly entries: readonly LogEntry[];
  /** Add it to the filter to get the next page: an earlier one, or with `after` a later one. */
  readonly next: { readonly before: number } | { readonly after: number } | null;
  /** The position of the last record that was checked. */
  readonly head: number;
  /** Why this may not be the whole, true history. */
  readonly fault?: string | undefined;
}

interface Search {
  readonly sought: Sought;
  readonly since: number;
  readonly until: number;
  readonly span: Span;
  readonly isForward: boolean;
  /** One more than a page holds, to learn whether there is another. */
  readonly wanted: number;
}

function readFilter(given: unknown): LogFilter {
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

function searchFor(history: History, filter: LogFilter): Search {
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

const hasAll = (sought: Sought, topics: readonly string[]) =>
  sought.every((group) => group.some((each) => topics.includes(each)));

/** In ascending order. */
function findChecked(index: AuditIndex, search: Search, last: number): number[] {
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

/** Of a record with several changes, such as a policy, the summary shows what was asked about. */
function shown(index: AuditIndex, entry: Entry, { sought }: Search): LogEntry {
  const { position, events } = entry;
  if (!entry.signer || events.length === 1 || continued(entry) !== undefined)
    return logEntry(entry);
  const signer = topic("person", entry.signer.person);
  const rest = sought.filter((group) => !group.includes(LISTED) && !group.includes(signer));
  if (rest.length === 0) return logEntry(entry);
  // These do not say whose the mandate is.
  const lacksAgent = events.some(({ type }) => type === "mandate_removed" || type === "regranted");
  const topics = new Topics(lacksAgent ? index.authorityAt(position - 1) : emptyAuthority());
  return logEntry(
    entry,
    events.filter((event) => hasAll(rest, topics.ofEvent(event, position))),
  );
}

/** A record at the position that it claims, since those around it may be missing. */
function salvaged(text: string): Entry | undefined {
  try {
    const entry = readEntry(text, JSON.parse(text).position);
    return Number.isNaN(new Date(entry.time).getTime()) ? undefined : entry;
  } catch {
    return undefined;
  }
}

/** Past damage there is no index, and each record is matched by what it says itself. */
async function findUnchecked(log: Log, search: Search, from: number): Promise<Entry[]> {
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
        time <= until;
      if (isWithin && hasAll(sought, topics.ofEntry(entry))) found.set(position, entry);
      if (isForward && found.size === wanted) return [...found.values()];
      if (found.size > wanted) found.delete(found.keys().next().value as number);
    }
  }
  return [...found.values()];
}

async function pageOf(log: Log, history: History, filter: LogFilter): Promise<LogPage> {
  const { index, fault } = history;
  const search = searchFor(history, filter);
  const { isForward, wanted } = search;
  // Where a link is broken, the record before it may be the one that was altered.
  const head =
    index.damage instanceof BrokenLink
      ? Math.max(-1, index.damage.position - 2)
      : index.head.position;
  const checked = await index.entries(findChecked(index, search, head));
  const found = [...checked, ...(index.damage ? await findUnchecked(log, search, head + 1) : [])];
  const page = isForward ? found.slice(0, wanted - 1) : found.slice(1 - wanted);
  const edge = (isForward ? page.at(-1) : page[0])?.position ?? 0;
  return {
    entries: page.map((entry) =>
      entry.position > head ? { ...logEntry(entry), unchecked: true } : shown(index, entry, search),
    ),
    next: found.length < wanted ? null : isForward ? { after: edge } : { before: edge },
    head,
    fault,
  };
}

export const readLog = (log: Log, filter: LogFilter, onProgress?: OnProgress): Result<LogPage> =>
  inHistory(log, onProgress, (history) => pageOf(log, history, readFilter(filter)));

export interface FollowOptions {
  readonly signal?: AbortSignal | undefined;
  readonly onProgress?: OnProgress | undefined;
  /** Told once each time that the store goes away. Default: a warning of the process. */
  readonly onOutage?: ((message: string) => void) | undefined;
}

async function hasMoved({ store }: Log, { head }: AuditIndex): Promise<boolean> {
  await store.changed(SECOND);
  const texts = await store.read(head.position, 2);
  return texts.length !== 1 || sha256(texts[0] as string) !== head.hash;
}

/** Outlasts any failure of the store but damage. Nothing, once the follower is to stop. */
async function patiently<A>(
  work: () => Promise<A>,
  isOver: () => boolean,
  onOutage: (message: string) => void,
): Promise<A | undefined> {
  for (let failures = 0; !isOver(); failures++) {
    try {
      return await work();
    } catch (error) {
      if (isOver()) break;
      const { code, details, message } = storeFault("The ledger's store", error);
      if (code !== "ledger_fault" || details !== undefined) throw error;
      if (failures === 0) onOutage(`${message} Trying again every second.`);
      await sleep(SECOND);
    }
  }
  return undefined;
}

/**
 * The filter's first page, and then every entry that matches, once and in order, until the signal
 * or the closing of the ledger. It throws at a fault in the history, after giving what it could.
 */
export async function* followLog(
  log: Log,
  given: LogFilter,
  { signal, onProgress, onOutage = (message) => process.emitWarning(message) }: FollowOptions = {},
): AsyncGenerator<readonly LogEntry[]> {
  let filter = readFilter(given);
  if (filter.until !== undefined || filter.before !== undefined)
    throw new GrantbookError("bad_input", "Following has no end: leave out until and before.");
  const isOver = () => signal?.aborted === true || log.isClosed;
  const index = new AuditIndex(log);
  const nextPage = () =>
    index.use(async () => pageOf(log, await historyOf(log, index, onProgress), filter));
  try {
    for (;;) {
      const page = await patiently(nextPage, isOver, onOutage);
      if (page === undefined) return;
      const { entries, next, head, fault } = page;
      yield entries;
      const later = next !== null && "after" in next ? next.after : undefined;
      filter = { ...filter, after: later ?? Math.max(head, filter.after ?? 0), limit: MAX_PAGE };
      if (later !== undefined) continue;
      if (fault !== undefined) throw new GrantbookError("ledger_fault", fault);
      while ((await patiently(() => hasMoved(log, index), isOver, onOutage)) === false);
    }
  } finally {
    index.close();
  }
}
