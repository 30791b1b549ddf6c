/** Points this machine at a ledger that is already in a store. */

import * as E from "fp-ts/lib/Either.js";
import { readOptional } from "../../domain/input.js";
import { GrantbookError, orThrow } from "../../domain/refusal.js";
import { describeHold } from "../../domain/state/admission.js";
import { visible } from "../../domain/text.js";
import { isCopy } from "../../ledger/copy-mark.js";
import { Fold } from "../../ledger/fold.js";
import { Root } from "../../ledger/integrity/examination.js";
import { Log } from "../../ledger/log.js";
import { Damage } from "../../ledger/record.js";
import type { Copyable } from "../../ledger/store.js";
import { openStore, withStore } from "../../ledger/stores/open.js";
import { readStoreUrl, type StoreUrl } from "../../ledger/stores/url.js";
import { attempt, type Result } from "../result.js";
import { type Attachment, alreadyAttached, isLedgerId, link } from "./founding.js";
import {
  type Address,
  homeOf,
  ledgerFolder,
  makePrivateFolder,
  readAddress,
  writeAddress,
} from "./home.js";
import { locateAt, type OpenOptions, realFolder } from "./project.js";

/** A store's ledger, and its place on this machine. */
export interface Recognised {
  readonly ledger: string;
  readonly root: string;
  /** The fingerprint of the first key. */
  readonly key: string | undefined;
  readonly folder: string;
  /** Where this machine has kept that ledger until now, if it knows it. */
  readonly address: Address | undefined;
}

/** Refuses a ledger other than the project's, or than the one pinned under the same id. */
export async function recognise(
  home: string,
  project: string,
  store: Copyable,
  { label }: StoreUrl,
): Promise<Recognised> {
  const [first] = await store.read(0, 1);
  if (first === undefined) throw new GrantbookError("not_found", `${label} holds no ledger.`);
  const fold = new Fold();
  const { hash: root, signer } = fold.read(first);
  const { ledger } = fold.authority;
  // It is about to name a folder.
  if (!isLedgerId(ledger)) throw new Damage(0, "It does not give the ledger a valid id.");
  if ((locateAt(home, project).ledger ?? ledger) !== ledger) orThrow(alreadyAttached(project));
  const folder = ledgerFolder(home, ledger);
  const address = readAddress(folder);
  if ((address?.root ?? root) !== root)
    throw new Damage(0, "It is not the first record that this machine pinned for that ledger.");
  return { ledger, root, key: signer?.key, folder, address };
}

export interface JoinOptions extends OpenOptions {
  readonly store: string;
  /** The first record's hash, or the first key's fingerprint. Without it, the store is taken at its word. */
  readonly root?: string | undefined;
}

export interface Joined extends Attachment {
  readonly root: string;
  /** Without any password. */
  readonly store: string;
  readonly records: number;
  /** Why the gate blocks until an admin's `recover`. */
  readonly fault?: string | undefined;
}

/** Reads what this machine has not read yet, so that a log it cannot use is refused now. */
async function readThrough(url: StoreUrl, { folder, root }: Recognised, options: OpenOptions) {
  makePrivateFolder(folder);
  const log = new Log({
    store: await openStore(url.url, false),
    folder,
    root,
    clock: options.clock,
  });
  try {
    const { hold, ...head } = orThrow(
      await log.query(({ authority, position, rollback }) =>
        E.right({ hold: authority.hold, records: position, fault: rollback }),
      ),
    );
    if (hold && hold.kind !== "restored") throw new GrantbookError("conflict", describeHold(hold));
    return head;
  } finally {
    await log.close();
  }
}

/** For a further machine, a ledger that has moved, or a password that has changed. */
export const attachStore = (options: JoinOptions): Result<Joined> =>
  attempt(async () => {
    const [home, project] = [homeOf(options.home), realFolder(options.dir)];
    const url = readStoreUrl(options.store);
    const expected = orThrow(readOptional("root", Root, options.root));
    const found = await withStore(url, "read", async (store) => {
      if (!(await isCopy(store))) return recognise(home, project, store, url);
      const problem = "is a backup or an unfinished copy. Only restore or migrate puts it to use.";
      throw new GrantbookError("conflict", `${visible(url.label)} ${problem}`);
    });
    const { ledger, root, key, folder } = found;
    if (expected !== undefined && expected !== root && expected !== key) {
      const problem = `holds another ledger: its root hash is ${root}, and its root key ${key}. Nothing was attached.`;
      throw new GrantbookError("conflict", `${visible(url.label)} ${problem}`);
    }
    const head = await readThrough(url, found, options);
    writeAddress(folder, { root, store: url.url });
    link(home, { ledger, project });
    return { ledger, project, root, store: url.label, ...head };
  });
