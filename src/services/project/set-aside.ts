/** The log that a restore or a migration leaves behind: what is lost with it, and its erasure. */

import type { Entry } from "../../domain/entry.js";
import { type Event, SignedEvents } from "../../domain/events.js";
import { GrantbookError, messageOf } from "../../domain/refusal.js";
import { counted, visible } from "../../domain/text.js";
import { refOf } from "../../ledger/copy.js";
import { salvaged } from "../../ledger/damage.js";
import { keptForGood } from "../../ledger/integrity/payload-check.js";
import { parseStored } from "../../ledger/record.js";
import { pagesOf } from "../../ledger/replica.js";
import { type Copyable, hashAt } from "../../ledger/store.js";
import { withStore } from "../../ledger/stores/open.js";
import type { StoreUrl } from "../../ledger/stores/url.js";
import { partsOf } from "../history/parts.js";

const legible = (texts: readonly string[]): Entry[] =>
  texts.flatMap((text) => salvaged(text) ?? []);

export interface Lost {
  readonly records: number;
  /** How many of them are damaged, and so may hide a revocation. */
  readonly unreadable: number;
  readonly revocations: readonly { readonly position: number; readonly of: string }[];
}

function revokedBy(event: Event): string | undefined {
  if (event.type === "revoked" || event.type === "mandate_removed") return event.id;
  if (event.type === "person_removed") return `person ${event.id}`;
  return event.type === "key_revoked" ? `key ${event.key}` : undefined;
}

/** A large statement is put together from its parts. Nothing, if they are damaged. */
async function eventsOf(store: Copyable, entry: Entry): Promise<readonly Event[] | undefined> {
  if (entry.events[0]?.type !== "parts_activated") return entry.events;
  const parts = await partsOf(entry, async (position) => legible(await store.read(position, 1))[0]);
  return parseStored(SignedEvents, parts.map(({ text }) => text).join(""));
}

function successorIn(last: Entry | undefined): string | undefined {
  const event = last?.events[0];
  if (event?.type === "ledger_closed") return event.to;
  return event?.type === "ledger_replaced" ? event.by : undefined;
}

/** What the old log holds and the backup does not, and where it went on if it is closed. */
export async function survey(old: Copyable, backup: Copyable) {
  const revocations: Lost["revocations"][number][] = [];
  let [records, unreadable] = [0, 0];
  let movedTo: string | undefined;
  for await (const { from, texts } of pagesOf(old, 0)) {
    if (texts.length === 0) break;
    movedTo = successorIn(salvaged(texts.at(-1) as string));
    const kept = await backup.read(from, texts.length);
    const others = texts.filter((text, index) => text !== kept[index]);
    const entries = legible(others);
    unreadable += others.length - entries.length;
    for (const entry of entries) {
      const events = await eventsOf(old, entry);
      if (events === undefined) unreadable++;
      else if (events[0]?.type !== "ledger_replaced") records++;
      for (const of of events?.flatMap((event) => revokedBy(event) ?? []) ?? [])
        revocations.push({ position: entry.position, of });
    }
  }
  const lost: Lost = { records: records + unreadable, unreadable, revocations };
  return { lost, movedTo };
}

export const describeLost = ({ records, unreadable, revocations }: Lost): string[] => [
  `Lost, since the backup lacks them: ${counted(records, "record")}.`,
  ...revocations.map(({ position, of }) => `  Record ${position} revoked ${visible(of)}.`),
  ...(unreadable > 0 ? [`  ${unreadable} cannot be read, and may revoke more.`] : []),
];

async function eraseIn(store: Copyable, root: string): Promise<void> {
  if ((await hashAt(store, 0)) !== root)
    throw new GrantbookError("conflict", "It does not begin with this ledger's first record.");
  let unreadable = 0;
  for await (const { texts } of pagesOf(store, 0)) {
    const entries = legible(texts);
    unreadable += texts.length - entries.length;
    const refs = entries.flatMap((entry) => (!keptForGood(entry) && refOf(entry)) || []);
    if (refs.length > 0) await store.erasePayloads(refs);
  }
  if (unreadable > 0) throw new Error(`${counted(unreadable, "record")} in it cannot be read.`);
}

/** Retention never runs there again, so all that it would erase goes now. Gives why not, if not. */
export const eraseSetAside = (url: StoreUrl, root: string): Promise<string | undefined> =>
  withStore(url, "write", (store) => eraseIn(store, root)).then(() => undefined, messageOf);
