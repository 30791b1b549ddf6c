/** Takes one channel from its cursor to the head: in order, and each notice at least once. */

import * as E from "fp-ts/lib/Either.js";
import { DAY } from "../../domain/policy/values.js";
import { sha256 } from "../../ledger/crypto.js";
import type { Log } from "../../ledger/log.js";
import { readEntry } from "../../ledger/record.js";
import { hashAt } from "../../ledger/store.js";
import type { Channel } from "../jobs/schedule.js";
import type { Cursor } from "../jobs/scheduler-state.js";
import type { Project } from "../project/project.js";
import { query, unwrap } from "../result.js";
import { formOf, send } from "./channels.js";
import { MAY_NOTIFY, type Notice, noticeOf } from "./notices.js";
import { matterOf, openMatters } from "./open-matters.js";

/** What has closed is no longer news after this long. */
const STALE_AFTER = DAY;

export interface Delivery {
  /** The console's address. */
  readonly url: string;
  readonly cursor: Cursor | undefined;
  readonly signal: AbortSignal;
  save(cursor: Cursor): Promise<unknown>;
}

/** The records in a range that may give a notice. */
async function* candidates(log: Log, first: number, last: number, signal: AbortSignal) {
  for await (const { from, texts } of log.pages(first)) {
    signal.throwIfAborted();
    for (const [index, text] of texts.entries()) {
      if (from + index > last) return;
      if (MAY_NOTIFY.test(text)) yield readEntry(text, from + index);
    }
  }
}

/** Where none was kept, or it is of a history that a restore has lost: at the oldest open matter. */
async function newCursor(log: Log, open: ReadonlyMap<string, number>, head: number) {
  const position = [...open.values()].reduce((first, each) => Math.min(first, each - 1), head);
  return { position, hash: (await hashAt(log.store, position)) ?? "", began: head };
}

/** Resolves to how many were sent. After a failure the cursor stands just before that notice. */
export async function deliver(
  { log, ledger }: Project,
  { person, kind }: Channel,
  { url, cursor: kept, signal, save }: Delivery,
): Promise<number> {
  const { authority, now, head, hash } = await unwrap(
    query(log, ({ authority, now, position, head: hash }) =>
      E.right({ authority, now, head: position - 1, hash }),
    ),
  );
  const channels = authority.people.get(person)?.notify;
  if (channels?.[kind] === undefined) return 0;
  let matters: ReturnType<typeof openMatters> | undefined;
  const open = () => (matters ??= openMatters(log));
  const isSound = kept !== undefined && (await hashAt(log.store, kept.position)) === kept.hash;
  const cursor: Cursor = isSound ? kept : await newCursor(log, await open(), head);
  if (!isSound) await save(cursor);
  const form = formOf(channels, kind);

  const { began } = cursor;
  const isNews = async (notice: Notice, position: number, time: number) =>
    (position > began && now < time + STALE_AFTER) ||
    position >= ((await open()).get(matterOf(notice)) ?? Number.POSITIVE_INFINITY);
  let sent = 0;
  for await (const entry of candidates(log, cursor.position, head, signal)) {
    const { position, time, events } = entry;
    const done = position === cursor.position ? (cursor.events ?? events.length) : 0;
    for (const [index, event] of [...events.entries()].slice(done)) {
      const notice = await noticeOf(log, authority, event, entry);
      if (!notice?.people.includes(person) || !(await isNews(notice, position, time))) continue;
      const id = `msg_${sha256(`${entry.hash} ${index} ${person}`).slice(0, 32)}`;
      const link = `${url.replace(/\/+$/, "")}/#/${notice.page}`;
      await send(
        form({ ...notice, id, ledger, person, position, time, link }, log.clock()),
        signal,
      );
      sent++;
      await save({ position, hash: entry.hash, began, events: index + 1 });
    }
  }
  if (cursor.hash !== hash || cursor.events) await save({ position: head, hash, began });
  return sent;
}
