/** Copies the ledger aside, and brings a copy back. Neither ever removes a record. */
import { basename, dirname, join } from "node:path";
import * as E from "fp-ts/lib/Either.js";
import type { RecordEvent } from "../../domain/events.js";
import { GrantbookError, orThrow, toRefusal } from "../../domain/refusal.js";
import type { Proposal } from "../../ledger/batch.js";
import { removeDatabase } from "../../ledger/cache.js";
import { Copy, occupied, otherHistory } from "../../ledger/copy.js";
import { isCopy, promote } from "../../ledger/copy-mark.js";
import { randomId } from "../../ledger/crypto.js";
import { SYSTEM_ACTOR } from "../../ledger/record.js";
import type { Copyable } from "../../ledger/store.js";
import { withStore } from "../../ledger/stores/open.js";
import { readFileOrUrl, type StoreUrl } from "../../ledger/stores/url.js";
import { Witness } from "../../ledger/witness.js";
import { attempt, type Result } from "../result.js";
import { link } from "./founding.js";
import { homeOf, makePrivateFolder, pinnedStore, storeOf, writeAddress } from "./home.js";
import { type Recognised, recognise } from "./joining.js";
import { locate, type OpenOptions, openLog, type Project, realFolder } from "./project.js";

export interface Copied {
  /** Where the copy is, without any password. */
  readonly store: string;
  readonly records: number;
  /** The hash of the last record that was copied. */
  readonly head: string;
}

export const copied = ({ fold: { head } }: Copy, { label }: StoreUrl): Copied => ({
  store: label,
  records: head.position + 1,
  head: head.hash,
});

export interface BackedUp extends Copied {
  readonly added: number;
  /** Why the gate does not trust the log that was copied. */
  readonly fault?: string | undefined;
}

/** An earlier backup in the same place is checked and brought up to date. */
export const backup = ({ log }: Project, destination: string): Result<BackedUp> =>
  attempt(async () => {
    const url = readFileOrUrl(destination);
    const fault = orThrow(await log.query(({ rollback }) => E.right(rollback)));
    return withStore(url, true, async (target) => {
      if ((await target.read(0, 1)).length > 0 && !(await isCopy(target)))
        throw occupied("is a ledger, not a backup of one");
      const copy = new Copy(log.store, target, pinnedStore(log.folder).root);
      await copy.advance();
      const [newer] = await copy.beyond();
      if (newer) throw otherHistory(newer.position);
      await copy.matchErasures();
      return { ...copied(copy, url), added: copy.added, fault };
    });
  });

export interface RestoreOptions extends OpenOptions {
  /** The backup: a file or a URL. */
  readonly from: string;
  /** Default: a new file beside the ledger's or, if it is on a server, its own store. */
  readonly to?: string | undefined;
}

export interface Restored extends Copied {
  readonly ledger: string;
  /** The store that was in use until now. Its records are all still there. */
  readonly setAside?: string;
  /** Why that store could not be closed to those who still use it. */
  readonly notClosed?: string | undefined;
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

/** Otherwise whoever still has it open would go on, out of reach of any revocation. */
async function closeReplaced(folder: string, by: StoreUrl, last: string, clock?: () => number) {
  try {
    const log = await openLog(folder, clock);
    const answer = await log.commit(({ authority, head }) => {
      // The same head: it is the restored store itself, under another name.
      const isOpen = head !== last && (authority.hold?.kind ?? "restored") === "restored";
      return E.right(
        isOpen ? unsigned({ type: "ledger_replaced", by: by.label }) : { result: undefined },
      );
    });
    await log.close();
    return orThrow(answer);
  } catch (error) {
    return toRefusal(error).message;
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

async function restoreFrom(source: Copyable, from: StoreUrl, options: RestoreOptions) {
  const { clock = Date.now } = options;
  const home = homeOf(options.home);
  const project = locate(options)?.attached ?? realFolder(options.dir);
  const found = await recognise(home, project, source, from);
  const { ledger, root, folder, address } = found;
  const { url, file } = targetOf(found, options.to);
  if (url.label === from.label && (await isCopy(source)))
    throw new GrantbookError(
      "bad_input",
      "That would use up the backup. Restore to another store.",
    );
  makePrivateFolder(folder);
  const { last, ...copy } = await withStore(url, true, async (target) => {
    const copy = new Copy(source, target, root);
    await copy.advance();
    const done = { ...copied(copy, url), last: await markRestored(copy, from, clock()) };
    await promote(target);
    return done;
  }).catch((error) => {
    if (file !== undefined) removeDatabase(file);
    throw error;
  });
  const before = address && storeOf(folder, address.store).label;
  const replaced =
    before === undefined || before === url.label
      ? {}
      : { setAside: before, notClosed: await closeReplaced(folder, url, last, clock) };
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
    return withStore(from, false, (source) => restoreFrom(source, from, options));
  });
