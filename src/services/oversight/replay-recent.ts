/** Tries a policy on the last few thousand records, at a cost that does not grow with the ledger. */

import { list } from "../../domain/codec.js";
import type { Entry } from "../../domain/entry.js";
import { SignedEvent } from "../../domain/events.js";
import { mandateOf, type Policy } from "../../domain/policy/policy.js";
import { DAY } from "../../domain/policy/values.js";
import type { Activity } from "../../domain/state/activity.js";
import {
  type Authority,
  authorityAfter,
  changesAuthority,
  emptyAuthority,
  evolveAuthority,
} from "../../domain/state/authority.js";
import { type Account, accountName, refund } from "../../domain/state/spending.js";
import type { Log } from "../../ledger/log.js";
import { Damage, parseStored, readEntry } from "../../ledger/record.js";
import { isDecision } from "../../projections/replay/call.js";
import { Trial, type TrialTotals } from "../../projections/replay/trial.js";
import { withScratch } from "./replay-scratch.js";
import { pagesBetween } from "./running-summary.js";

const RECENT_RECORDS = 5000;
const RECENT_TIME = 30 * DAY;

export interface RecentHead {
  readonly position: number;
  readonly now: number;
  readonly accounts: ReadonlyMap<string, Account>;
}

/** A large statement stands for the events in the parts recorded shortly before it. */
async function withParts(log: Log, entry: Entry): Promise<Entry> {
  const [first] = entry.events;
  if (first?.type !== "parts_activated") return entry;
  const texts: string[] = [];
  for (let position = entry.position - 1; position > 0 && texts[0] === undefined; position--) {
    for (const event of (await log.entry(position))?.events ?? []) {
      if (event.type === "statement_part" && event.hash === first.hash)
        texts[event.index] = event.text;
    }
  }
  const events = parseStored(list(SignedEvent), texts.join(""));
  if (events === undefined) throw new Damage(entry.position, "Its parts are missing or altered.");
  return { ...entry, events };
}

/** Each record names the last change of Authority before it, so only those records are read. */
async function authorityBefore(log: Log, entry: Entry): Promise<Authority> {
  const changes: Entry[] = [];
  for (let next: Entry | undefined = entry; next && next.authority < next.position; ) {
    next = await log.entry(next.authority);
    if (next) changes.push(next);
  }
  const draft = emptyAuthority();
  for (const change of changes.reverse()) {
    for (const event of (await withParts(log, change)).events)
      evolveAuthority(draft, event, change);
  }
  return draft;
}

/** Spending as it stood before these records: the head's, less what they spent. */
function openAccounts({ accounts }: Activity, head: RecentHead, entries: readonly Entry[]): void {
  const [first] = entries;
  if (first === undefined || first.position === 0) return;
  for (const [name, account] of head.accounts) accounts.set(name, account);
  const refunded = new Set(
    entries.flatMap(({ events }) =>
      events.flatMap((event) => ("noEffect" in event && event.noEffect ? event.operation : [])),
    ),
  );
  for (const { events, position } of entries) {
    const started = events.find((event) => event.type === "operation_started");
    for (const { grant, action, amounts } of refunded.has(position)
      ? []
      : (started?.effects ?? [])) {
      const name = accountName(mandateOf(grant), action);
      const account = accounts.get(name);
      if (account) accounts.set(name, refund(account, amounts, position));
    }
  }
  // The head no longer knows what was spent in a period that has ended, so that counts as nothing.
  for (const [name, { last, total, baselines }] of accounts) {
    accounts.set(name, {
      last: Math.min(last, first.time),
      total,
      baselines: baselines.map(([until, spent, position]) =>
        position < first.position ? [until, spent, position] : [-1, spent, first.position],
      ),
    });
  }
}

/** Nothing, if no decision is recent. */
export async function replayRecent(
  log: Log,
  head: RecentHead,
  policy: Policy,
  regrant: readonly string[],
): Promise<TrialTotals | undefined> {
  const from = Math.max(0, head.position - RECENT_RECORDS);
  const since = head.now - RECENT_TIME;
  const entries: Entry[] = [];
  for await (const page of pagesBetween(log, from, head.position))
    entries.push(...page.texts.map((text, index) => readEntry(text, page.from + index)));
  if (!entries.some(({ time, events }) => time >= since && events.some(isDecision)))
    return undefined;

  let authority = await authorityBefore(log, entries[0] as Entry);
  return withScratch(async (scratch) => {
    const { activity } = scratch;
    openAccounts(activity, head, entries);
    const trial = new Trial({ policy, regrant, activity, scratch, from, since });
    for (const entry of entries) {
      trial.read(entry, () => authority);
      const { events } = await withParts(log, entry);
      if (events.some(changesAuthority)) authority = authorityAfter(authority, events, entry);
    }
    return trial.totals();
  });
}
