/** Brings a copy back, and sets aside the log that it replaces. No record is ever removed. */

import { basename, dirname, join } from "node:path";
import * as E from "fp-ts/lib/Either.js";
import type { RecordEvent } from "../../domain/events.js";
import { type Decided, GrantbookError, messageOf, orThrow } from "../../domain/refusal.js";
import { visible } from "../../domain/text.js";
import type { Proposal } from "../../ledger/batch.js";
import { removeDatabase } from "../../ledger/cache.js";
import { Copy, otherHistory } from "../../ledger/copy.js";
import { promote } from "../../ledger/copy-mark.js";
import { randomId } from "../../ledger/crypto.js";
import { SYSTEM_ACTOR } from "../../ledger/record.js";
import { type Copyable, hashAt } from "../../ledger/store.js";
import { withStore } from "../../ledger/stores/open.js";
import { readFileOrUrl, type StoreUrl } from "../../ledger/stores/url.js";
import { Witness } from "../../ledger/witness.js";
import { attempt, type Result } from "../result.js";
import { type Copied, copied, spareBackup } from "./copied.js";
import { knownLedgers, link } from "./founding.js";
import { homeOf, makePrivateFolder, storeOf, writeAddress } from "./home.js";
import { type Recognised, recognise } from "./joining.js";
import { locate, type OpenOptions, openLog, realFolder } from "./project.js";
import { describeLost, eraseSetAside, type Lost, survey } from "./set-aside.js";

export interface RestoreOptions extends OpenOptions {
  /** The backup: a file or a URL. */
  readonly from: string;
  /** Default: a new file beside the ledger's or, if it is on a server, its own store. */
  readonly to?: string | undefined;
  /** Told what will happen, in words that are safe for a terminal. If it throws, nothing does. */
  readonly confirm?: ((summary: readonly string[]) => Promise<void>) | undefined;
}

export interface Restored extends Copied {
  readonly ledger: string;
  /** The store that was in use until now. Its records are all still there. */
  readonly setAside?: string;
  /** What it holds and the backup does not, where it can be read. */
  readonly lost?: Lost | undefined;
  /** Why another store of this ledger may still be open to those who use it. */
  readonly notClosed?: string | undefined;
  /** Why the store that was set aside may still hold payloads of operations. */
  readonly notErased?: string | undefined;
}

const unsigned = (event: RecordEvent): Proposal<undefined> => ({
  result: undefined,
  record: { actor: SYSTEM_ACTOR, events: [event], moves: true },
});

/** The record that ends the copy is what blocks the gate, on every machine, until `recover`. */
async function markRestored(copy: Copy, from: StoreUrl, clock: number): Promise<string> {
  await copy.matchErasures();
  const [next, further] = await copy.beyond();
  const isDone = next?.events[0]?.type === "ledger_restored" && further === undefined;
  if (next && !isDone) throw otherHistory(next.position);
  const event = { type: "ledger_restored", from: from.label } as const;
  return next?.hash ?? copy.conclude(() => E.right(unsigned(event)), clock);
}

const UNKNOWN_STORE =
  "This machine knows no earlier store of the ledger, so it closes none. One that still exists stays open.";

const movedOn = (store: string) =>
  `The log that this machine knows had already moved to ${store}. That store is not closed.`;

/** Otherwise whoever still has it open would go on, out of reach of any revocation. */
async function closeReplaced(folder: string, by: StoreUrl, clock?: () => number) {
  const log = await openLog(folder, clock);
  const answer = await log.commit(
    ({ authority: { hold } }): Decided<Proposal<string | undefined>> =>
      E.right(
        hold && hold.kind !== "restored"
          ? { result: movedOn(hold.store) }
          : unsigned({ type: "ledger_replaced", by: by.label }),
      ),
  );
  await log.close();
  return orThrow(answer);
}

interface Replacement extends Recognised {
  readonly source: Copyable;
  readonly url: StoreUrl;
  /** The place and the hash of the record that ends the restored log. */
  readonly position: number;
  readonly last: string;
  readonly clock: () => number;
}

async function setAside(old: StoreUrl, by: Replacement): Promise<Partial<Restored>> {
  const { folder, root, source, url, position, last, clock } = by;
  try {
    // Two stores can share a label, and one can have two. Only the restored one has this record.
    if ((await withStore(old, "read", (store) => hashAt(store, position))) === last) return {};
  } catch (error) {
    return { setAside: old.label, notClosed: messageOf(error), notErased: messageOf(error) };
  }
  const notClosed = await closeReplaced(folder, url, clock).catch(messageOf);
  // Read again, since more may have been revoked before it was closed.
  const read = await withStore(old, "read", (store) => survey(store, source)).catch(
    () => undefined,
  );
  return {
    setAside: old.label,
    lost: read?.lost,
    notClosed,
    notErased: await eraseSetAside(old, root),
  };
}

async function consequences(old: StoreUrl | undefined, source: Copyable): Promise<string[]> {
  if (old === undefined) return [UNKNOWN_STORE];
  try {
    const { lost, movedTo } = await withStore(old, "read", (store) => survey(store, source));
    return [
      `The log in ${visible(old.label)} will be closed, and the payloads of its operations erased.`,
      ...describeLost(lost),
      ...(movedTo ? [visible(movedOn(movedTo))] : []),
    ];
  } catch (error) {
    return [
      `The present log will be set aside, and what is lost is unknown. ${visible(messageOf(error))}`,
    ];
  }
}

/** Halts this machine's processes that still have the old log open, even if it could not be closed. */
function witnessRestore(folder: string, position: number, hash: string): void {
  const witness = new Witness(folder);
  witness.saw({ position, hash, restoredAt: (witness.last()?.restoredAt ?? 0) + 1 });
  witness.close();
}

function targetOf({ folder, address }: Recognised, to: string | undefined) {
  const current = storeOf(folder, address?.store);
  if (to !== undefined) return { url: readFileOrUrl(to) };
  if (current.kind !== "sqlite") return { url: current };
  // A file that others have open cannot safely be renamed or replaced.
  const file = join(dirname(current.path), `ledger-${randomId(4)}.db`);
  return { url: readFileOrUrl(`sqlite:${file}`), file };
}

/** A trial in a scratch folder would close the log of the real project, and move that too. */
function refuseDrill(home: string, ledger: string, project: string): void {
  const projects = knownLedgers(home).find((each) => each.ledger === ledger)?.projects ?? [];
  const other = projects.find(({ exists }) => exists);
  if (other === undefined || projects.some(({ path }) => path === project)) return;
  throw new GrantbookError(
    "conflict",
    `That ledger is in use by ${other.path}, and a restore would close its log. If you mean to, run it there. To test the backup, run grantbook verify BACKUP, or restore it with another GRANTBOOK_HOME.`,
  );
}

async function restoreFrom(source: Copyable, from: StoreUrl, options: RestoreOptions) {
  const { clock = Date.now } = options;
  const home = homeOf(options.home);
  const project = locate(options)?.attached ?? realFolder(options.dir);
  const found = await recognise(home, project, source, from);
  const { ledger, root, folder, address } = found;
  refuseDrill(home, ledger, project);
  const { url, file } = targetOf(found, options.to);
  const old = address && storeOf(folder, address.store);
  await options.confirm?.([
    `Restore the ledger of ${visible(project)} from ${visible(from.label)}, into ${visible(url.label)}.`,
    ...(old?.url === url.url ? [] : await consequences(old, source)),
  ]);
  makePrivateFolder(folder);
  const { last, ...copy } = await withStore(url, "create", async (target) => {
    await spareBackup(target, url);
    const copy = new Copy(source, target, root, "successor");
    await copy.advance();
    const done = { ...copied(copy, url), last: await markRestored(copy, from, clock()) };
    await promote(target);
    return done;
  }).catch((error) => {
    if (file !== undefined) removeDatabase(file);
    throw error;
  });
  const replaced = old
    ? await setAside(old, { ...found, source, url, position: copy.records, last, clock })
    : { notClosed: UNKNOWN_STORE };
  // By its name alone, so that the home folder can be moved.
  const isAtHome = file !== undefined && dirname(file) === folder;
  writeAddress(folder, { root, store: isAtHome ? `sqlite:${basename(file)}` : url.url });
  witnessRestore(folder, copy.records, last);
  link(home, { ledger, project });
  return { ledger, ...copy, ...replaced };
}

/** Needs no working ledger, nor any on this machine. */
export const restore = (options: RestoreOptions): Result<Restored> =>
  attempt(() => {
    const from = readFileOrUrl(options.from);
    return withStore(from, "read", (source) => restoreFrom(source, from, options));
  });
