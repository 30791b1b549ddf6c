/** What each new record is about, read once for everyone who is listening. */
import { setTimeout as sleep } from "node:timers/promises";
import * as E from "fp-ts/lib/Either.js";
import { formatInstant } from "../../domain/calendar.js";
import { beginsSubject, type Entry } from "../../domain/entry.js";
import { entryOf } from "../../domain/memo.js";
import { SECOND } from "../../domain/policy/values.js";
import { type Authority, changesAuthority } from "../../domain/state/authority.js";
import { escalationId } from "../../domain/state/escalation.js";
import { operationId, requestId } from "../../domain/verdict.js";
import type { Log } from "../../ledger/log.js";
import { readEntry } from "../../ledger/record.js";
import { PAGE } from "../../ledger/replica.js";
import { continued, isCall } from "../../projections/audit/topics.js";
import { distinct } from "../../projections/collections.js";
import { query, unwrap } from "../result.js";

export interface Change {
  readonly position: number;
  readonly time: string;
  readonly types: readonly string[];
  /** The operation, request or escalation that it begins or continues. */
  readonly subject?: string | undefined;
  /** The agents whose subject that is. */
  readonly agents: readonly string[];
  /** It changed Authority. */
  readonly authority: boolean;
}

export interface News {
  readonly changes: readonly Change[];
  /** The position of the last record. */
  readonly head: number;
  /** At the head. */
  readonly authority: Authority;
}

/** A busy ledger is read in pages, and a quiet one still gives a sign of life. */
const PAUSE = 25;
const LONGEST_WAIT = SECOND;

function subjectOf({ events, position }: Entry): Pick<Change, "subject" | "agents"> | undefined {
  for (const event of events) {
    if (event.type === "escalated")
      return { subject: escalationId(position), agents: [event.agent, ...event.agents] };
    if (!isCall(event)) continue;
    const idOf = event.type === "approval_requested" ? requestId : operationId;
    return { subject: beginsSubject(event) ? idOf(position) : undefined, agents: [event.agent] };
  }
  return undefined;
}

async function changeOf(log: Log, entry: Entry): Promise<Change> {
  const { position, time, events } = entry;
  const earlier = continued(entry);
  const first = earlier === undefined ? entry : await log.entry(earlier);
  return {
    position,
    time: formatInstant(time),
    types: distinct(events.map(({ type }) => type)),
    agents: [],
    ...(first && subjectOf(first)),
    authority: events.some((event) => changesAuthority(event) || event.type === "parts_activated"),
  };
}

export const headOf = (log: Log) =>
  unwrap(query(log, ({ authority, position }) => E.right({ authority, head: position - 1 })));

async function read(log: Log, after: number): Promise<News> {
  const deadline = performance.now() + LONGEST_WAIT;
  await sleep(PAUSE);
  let latest = await headOf(log);
  while (latest.head === after && performance.now() < deadline) {
    await log.store.changed(deadline - performance.now());
    latest = await headOf(log);
  }
  const count = Math.min(PAGE, latest.head - after);
  const texts = count > 0 ? await log.store.read(after + 1, count) : [];
  const changes: Change[] = [];
  for (const [index, text] of texts.entries())
    changes.push(await changeOf(log, readEntry(text, after + 1 + index)));
  return { ...latest, changes };
}

const readings = new WeakMap<Log, Map<number, Promise<News>>>();

/** The records after a position, once there are any or a second has passed. */
export function newsAfter(log: Log, position: number): Promise<News> {
  const shared = entryOf(readings, log, () => new Map());
  return entryOf(shared, position, () =>
    read(log, position).finally(() => shared.delete(position)),
  );
}
