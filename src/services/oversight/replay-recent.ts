/** Tries a policy on the last few thousand records, at a cost that does not grow with the ledger. */

import * as E from "fp-ts/lib/Either.js";
import type { Entry } from "../../domain/entry.js";
import { mandateOf, type Policy } from "../../domain/policy/policy.js";
import { DAY } from "../../domain/policy/values.js";
import { type Activity, evolveActivity } from "../../domain/state/activity.js";
import { changesAuthority } from "../../domain/state/authority.js";
import { type Account, accountName, refund } from "../../domain/state/spending.js";
import { sha256 } from "../../ledger/crypto.js";
import { EMPTY_HEAD, Fold } from "../../ledger/fold.js";
import type { Log } from "../../ledger/log.js";
import { Damage, parseRecord, readEntry, SYSTEM_ACTOR } from "../../ledger/record.js";
import { isCall } from "../../projections/audit/topics.js";
import { Trial, type TrialTotals } from "../../projections/replay/trial.js";
import { checkLink, pagesBetween } from "../history/links.js";
import { partsOf } from "../history/parts.js";
import { withScratch } from "./replay-scratch.js";

const RECENT_RECORDS = 5000;
const RECENT_TIME = 30 * DAY;

export interface RecentHead {
  readonly position: number;
  readonly now: number;
  readonly accounts: ReadonlyMap<string, Account>;
}

/** Puts a change of Authority to a fold that is shown nothing else. It checks signature and role. */
async function foldChange(log: Log, fold: Fold, position: number): Promise<void> {
  const [text = "", next] = await log.store.read(position, 2);
  if (next !== undefined) checkLink(next, position + 1, sha256(text));
  const [record, entry] = [parseRecord(text, position), readEntry(text, position)];
  for (const part of await partsOf(entry, (earlier) => log.entry(earlier)))
    evolveActivity(fold.activity, part, entry);
  fold.head = { ...EMPTY_HEAD, hash: record.previous };
  // A suspension is unsigned, and shares its record with a step that this fold could not judge.
  const events = record.events.filter((event) => event.type === "mandate_suspended");
  const change = events.length > 0 ? { ...record, actor: SYSTEM_ACTOR, events } : record;
  const folded = fold.accept(change, text);
  if (E.isLeft(folded)) throw new Damage(position, folded.left.message);
}

/** Each record names the last change before it. A cold audit index would read the whole log. */
async function foldBefore(log: Log, entry: Entry): Promise<Fold> {
  const changes: number[] = [];
  let next: Entry | undefined = entry;
  while (next && next.authority >= 0 && next.authority < next.position) {
    changes.push(next.authority);
    next = await log.entry(next.authority);
  }
  const fold = new Fold();
  for (const position of changes.reverse()) await foldChange(log, fold, position);
  return fold;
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

async function tryRecent(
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
  if (!entries.some(({ time, events }) => time >= since && events.some(isCall))) return undefined;

  const fold = await foldBefore(log, entries[0] as Entry);
  return withScratch(async (scratch) => {
    const { activity } = scratch;
    openAccounts(activity, head, entries);
    const trial = new Trial({ policy, regrant, activity, scratch, from, since });
    for (const entry of entries) {
      trial.read(entry, () => fold.authority);
      if (entry.events.some((event) => changesAuthority(event) || event.type === "parts_activated"))
        await foldChange(log, fold, entry.position);
    }
    return trial.totals();
  });
}

/** Nothing, if no decision is recent. */
export const replayRecent: typeof tryRecent = (log, ...rest) =>
  log.watch(() => tryRecent(log, ...rest));
