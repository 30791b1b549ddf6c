/** Keeps a long-lived process level with its ledger, in whichever store this machine has it. */
import { setTimeout as sleep } from "node:timers/promises";
import * as E from "fp-ts/lib/Either.js";
import { SECOND } from "../../domain/policy/values.js";
import { messageOf } from "../../domain/refusal.js";
import type { Log } from "../../ledger/log.js";
import { pinnedStore } from "./home.js";
import { openLog } from "./project.js";

interface Follower {
  readonly signal: AbortSignal;
  /** After `restore`, `migrate` or `attach`. The old log is closed once this resolves. */
  onMoved(log: Log): Promise<void>;
  /** Told once of each reason why the new store cannot be opened. */
  onTrouble(cause: string): void;
}

/** Resolves after the signal, to the log that is open by then. */
export async function followLedger(first: Log, follower: Follower): Promise<Log> {
  const { signal, onMoved, onTrouble } = follower;
  let log = first;
  let trouble: string | undefined;
  while (await sleep(SECOND, true, { signal }).catch(() => false)) {
    // Else an idle process would fold all that others wrote in its next commit, holding the write lock.
    void log.query(E.right);
    try {
      if (pinnedStore(log.folder).url.url === log.address) continue;
      const old = log;
      log = await openLog(log.folder, log.clock);
      trouble = undefined;
      await onMoved(log);
      await old.close();
    } catch (error) {
      if (trouble !== messageOf(error)) onTrouble(messageOf(error));
      trouble = messageOf(error);
    }
  }
  return log;
}
