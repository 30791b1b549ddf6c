/** What the store's slots say of the server, and of each job, channel and watch. */
import type * as t from "io-ts";
import { type Codec, integer, string, struct } from "../../domain/codec.js";
import { shortened } from "../../domain/text.js";
import { parseStored } from "../../ledger/record.js";
import type { Store } from "../../ledger/store.js";
import type { Project } from "../project/project.js";

/** How far a channel has got. */
const Cursor = struct(
  {
    /** The last record that it has dealt with. The hash shows that the log is still the same one. */
    position: integer,
    hash: string,
    /** The head when the channel began. Up to here, only what is still open is told. */
    began: integer,
  },
  /** Where it stopped inside that record: how many of its events are done. */
  { events: integer },
);
export type Cursor = t.TypeOf<typeof Cursor>;

export const Run = struct(
  {},
  {
    /** When the last run ended, well or not. Taking a job is no run. */
    lastRun: integer,
    lastSuccess: integer,
    problem: string,
    /** Failed runs since the last success. */
    failures: integer,
    /** After a failure: when to try again. */
    retry: integer,
    /** A server is running it, and keeps moving this on while it lives. */
    takenUntil: integer,
    cursor: Cursor,
  },
);
export type Run = t.TypeOf<typeof Run>;

const MAX_PROBLEM_LENGTH = 500;

/** After a run, which failed if there is a problem. */
export const ended = (
  { cursor, lastSuccess, failures = 0 }: Run,
  now: number,
  problem?: string,
): Run =>
  problem === undefined
    ? { cursor, lastRun: now, lastSuccess: now }
    : {
        cursor,
        lastRun: now,
        lastSuccess,
        problem: shortened(problem, MAX_PROBLEM_LENGTH).toWellFormed(),
        failures: failures + 1,
      };

/** `since` is when the ledger was first served. */
export const Served = struct({}, { url: string, since: integer });
export const SERVER_SLOT = "server";

export interface Held<A> {
  readonly version: number;
  readonly value: Partial<A>;
}

/** One that cannot be read counts as lost, and is written over. */
export async function readSlots<A>(store: Store, codec: Codec<A>, names: readonly string[]) {
  return (await store.readSlots(names)).map(
    (slot): Held<A> => ({
      version: slot?.version ?? 0,
      value: (slot && parseStored(codec, slot.text)) ?? {},
    }),
  );
}

export const readSlot = async <A>(store: Store, codec: Codec<A>, name: string): Promise<Held<A>> =>
  (await readSlots(store, codec, [name]))[0] as Held<A>;

/** Every lost race is another writer's success, so it needs no limit. */
export async function updateSlot<A>(
  store: Store,
  codec: Codec<A>,
  name: string,
  change: (value: Partial<A>) => A,
): Promise<A> {
  for (;;) {
    const { version, value } = await readSlot(store, codec, name);
    const changed = change(value);
    if (await store.swapSlot(name, version, JSON.stringify(changed))) return changed;
  }
}

export const announce = ({ log }: Project, url: string) =>
  updateSlot(log.store, Served, SERVER_SLOT, ({ since = log.clock() }) => ({ url, since }));

/** The console's address, as the server that last started gave it. */
export const announcedUrl = async ({ log }: Project): Promise<string | undefined> =>
  (await readSlot(log.store, Served, SERVER_SLOT)).value.url;
