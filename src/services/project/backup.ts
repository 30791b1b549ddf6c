/** Copies the ledger aside. */

import * as E from "fp-ts/lib/Either.js";
import { GrantbookError, orThrow } from "../../domain/refusal.js";
import { Copy, occupied, otherHistory } from "../../ledger/copy.js";
import { isBackup } from "../../ledger/copy-mark.js";
import { damageIn } from "../../ledger/damage.js";
import type { Log } from "../../ledger/log.js";
import { Damage } from "../../ledger/record.js";
import { type Copyable, hasRecord } from "../../ledger/store.js";
import { withStore } from "../../ledger/stores/open.js";
import { readFileOrUrl, type StoreUrl } from "../../ledger/stores/url.js";
import { attempt, type Result } from "../result.js";
import { type Copied, copied } from "./copied.js";
import { pinnedStore } from "./home.js";
import type { Project } from "./project.js";

export interface BackedUp extends Copied {
  readonly added: number;
  /** Why the gate does not trust the log that was copied. */
  readonly fault?: string | undefined;
}

async function backUpTo(log: Log, url: StoreUrl, target: Copyable) {
  if ((await hasRecord(target, 0)) && !(await isBackup(target)))
    throw occupied("is a ledger, not a backup of one");
  const copy = new Copy(log.store, target, pinnedStore(log.folder).root, "backup");
  await copy.advance().catch(async (error) => {
    if (!(error instanceof Damage) || !(await hasRecord(target, 0))) throw error;
    const kept = `${url.label} holds all that comes before the damage. Unless another backup goes further, restore that one.`;
    throw new GrantbookError(error.code, `${error.message} ${kept}`, error.details);
  });
  const [newer] = await copy.beyond();
  if (newer) throw otherHistory(newer.position);
  await copy.matchErasures();
  return { ...copied(copy, url), added: copy.added };
}

/** An earlier backup in the same place is checked and brought up to date. */
export const backup = ({ log }: Project, destination: string): Result<BackedUp> =>
  attempt(async () => {
    const url = readFileOrUrl(destination);
    const head = await log.query(({ rollback }) => E.right(rollback));
    // A damaged log still has a start that is worth keeping.
    const isDamaged = E.isLeft(head) && damageIn(head.left) !== undefined;
    const fault = isDamaged ? head.left.message : orThrow(head);
    const done = await log.watch(() =>
      withStore(url, "create", (target) => backUpTo(log, url, target)),
    );
    return { ...done, fault };
  });
