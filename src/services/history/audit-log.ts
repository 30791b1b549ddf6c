/** The log, filtered: a page at a time, or followed as it grows. */

import { setTimeout as sleep } from "node:timers/promises";
import type { Entry } from "../../domain/entry.js";
import { SECOND } from "../../domain/policy/values.js";
import { GrantbookError } from "../../domain/refusal.js";
import { emptyAuthority } from "../../domain/state/authority.js";
import { AuditIndex } from "../../ledger/audit/audit-index.js";
import { sha256 } from "../../ledger/crypto.js";
import type { Log } from "../../ledger/log.js";
import { BrokenLink } from "../../ledger/record.js";
import { storeFault } from "../../ledger/store.js";
import { type LogEntry, logEntry } from "../../projections/audit/audit.js";
import { continued, LISTED, Topics, topic } from "../../projections/audit/topics.js";
import type { Result } from "../result.js";
import { type History, historyOf, inHistory, type OnProgress } from "./history.js";
import {
  findChecked,
  findUnchecked,
  hasAll,
  LogFilter,
  MAX_PAGE,
  readFilter,
  type Search,
  searchFor,
} from "./log-search.js";

export { LogFilter };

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
