/**
 * Moves the ledger to another store: copy, close the old log, copy the rest, reopen in the new.
 * At no step are both open, and after a crash at any step the same command finishes the move.
 */

import { statSync } from "node:fs";
import * as E from "fp-ts/lib/Either.js";
import { pipe } from "fp-ts/lib/function.js";
import * as TE from "fp-ts/lib/TaskEither.js";
import type { SignedEvent, Signer } from "../../domain/events.js";
import { type Decided, GrantbookError, orThrow, refuse } from "../../domain/refusal.js";
import { isAdmin } from "../../domain/state/roles.js";
import { visible } from "../../domain/text.js";
import type { Command, Present } from "../../ledger/batch.js";
import { Copy, occupied, otherHistory } from "../../ledger/copy.js";
import { isCopy, promote } from "../../ledger/copy-mark.js";
import type { SigningKey } from "../../ledger/crypto.js";
import type { Log } from "../../ledger/log.js";
import { personActor } from "../../ledger/record.js";
import { signStatement } from "../../ledger/statement.js";
import { type Copyable, hashAt, hasRecord } from "../../ledger/store.js";
import { withStore } from "../../ledger/stores/open.js";
import { readFileOrUrl, type StoreUrl } from "../../ledger/stores/url.js";
import { draft, type KeySource } from "../people/signing.js";
import { attempt, type Result } from "../result.js";
import { type Copied, copied, spareBackup } from "./copied.js";
import { pinnedStore, writeAddress } from "./home.js";
import type { Project } from "./project.js";
import { eraseSetAside } from "./set-aside.js";

export interface Migrated extends Copied {
  /** The store that is now closed. */
  readonly from: string;
  readonly by: string;
  /** Why the closed store may still hold payloads of operations. */
  readonly notErased?: string | undefined;
}

export interface Migration {
  /** What will be signed, in words that are safe for a terminal. */
  readonly summary: readonly string[];
  readonly perform: (key: KeySource) => Result<Migrated>;
}

/** Whether the log still has to be closed; an interrupted move to the same store has done that. */
function needsClosing({ authority: { hold }, rollback }: Present, to: StoreUrl): Decided<boolean> {
  if (hold?.kind === "migrated" && hold.store === to.label) return E.right(false);
  return rollback === undefined ? E.right(true) : refuse("ledger_fault", rollback);
}

/** Judges a target by what it holds: two stores can share a label, and one can have two. */
async function checkTarget(log: Log, target: Copyable | undefined, to: StoreUrl): Promise<void> {
  const { position, head, rollback } = orThrow(
    await log.query(({ position, head, rollback }) => E.right({ position, head, rollback })),
  );
  if (target === undefined || !(await hasRecord(target, 0))) {
    // A move copies before it closes, so this is not where a closed log was going.
    if (rollback !== undefined) throw new GrantbookError("ledger_fault", rollback);
    return;
  }
  await spareBackup(target, to);
  if ((await hashAt(target, 0)) !== pinnedStore(log.folder).root) throw otherHistory(0);
  if (await isCopy(target)) return;
  if ((await hashAt(target, position - 1)) !== head)
    throw occupied("is a ledger that has been in use");
  // Unless this log is closed, and the move lacks only its last steps.
  if (rollback === undefined || !(await hasRecord(target, position)))
    throw new GrantbookError("conflict", `The ledger is already in ${to.label}.`);
}

const lookAtTarget = (log: Log, to: StoreUrl) =>
  to.kind === "sqlite" && !statSync(to.path, { throwIfNoEntry: false })?.size
    ? checkTarget(log, undefined, to)
    : withStore(to, "read", (target) => checkTarget(log, target, to));

async function move({ log, ledger }: Project, signer: Signer, key: SigningKey, to: StoreUrl) {
  const signing =
    (event: SignedEvent): Command<undefined> =>
    (present) =>
      pipe(
        draft(present, signer, "migrate", [event]),
        E.map((drafted) => [signStatement(drafted, ledger, key, present.now).signed]),
        E.map((events) => ({
          result: undefined,
          record: { actor: personActor(signer.person), events, moves: true },
        })),
      );
  const close: Command<undefined> = (present) =>
    E.flatMap(needsClosing(present, to), (isOpen) =>
      isOpen
        ? signing({ type: "ledger_closed", to: to.label })(present)
        : E.right({ result: undefined }),
    );
  const { root } = pinnedStore(log.folder);
  return withStore(to, "create", async (target) => {
    const copy = new Copy(log.store, target, root, "successor");
    // Twice, so that what came in during a long copy is not left for the time of closure.
    await copy.advance();
    await copy.advance();
    const [next] = await copy.beyond();
    if (next && next.events[0]?.type !== "ledger_opened") throw otherHistory(next.position);
    if (next === undefined) {
      orThrow(await log.commit(close));
      await copy.advance();
      await copy.conclude(signing({ type: "ledger_opened", store: to.label }), log.clock());
    }
    await copy.matchErasures();
    await promote(target);
    writeAddress(log.folder, { root, store: to.url });
    return copied(copy, to);
  });
}

/** Afterwards the project's log is the closed one: open the project again. */
export const prepareMigration = (
  project: Project,
  signer: Signer,
  destination: string,
): Result<Migration> =>
  pipe(
    attempt(async () => {
      const { log } = project;
      const [{ url: from, root }, to] = [pinnedStore(log.folder), readFileOrUrl(destination)];
      const refusal = `Only an admin can migrate the ledger; ${signer.person} cannot.`;
      orThrow(
        await log.query((present) =>
          isAdmin(present.authority, signer.person)
            ? needsClosing(present, to)
            : refuse("forbidden", refusal),
        ),
      );
      await lookAtTarget(log, to);
      return { from, to, root };
    }),
    TE.map(({ from, to, root }) => ({
      summary: [
        `Close the ledger in ${visible(from.label)}, and reopen it in ${visible(to.label)}.`,
        "Other machines are blocked until they attach to it, and running processes other than serve until they restart.",
        "The payloads of operations move with it, and are then erased from the old store.",
      ],
      perform: (key) =>
        attempt(async () => ({
          ...(await project.log.watch(async () => move(project, signer, await key(), to))),
          notErased: await eraseSetAside(from, root),
          from: from.label,
          by: signer.person,
        })),
    })),
  );
