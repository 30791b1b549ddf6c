/**
 * Moves the ledger to another store: copy, close the old log, copy the rest, reopen in the new.
 * At no step are both open, and after a crash at any step the same command finishes the move.
 */
import * as E from "fp-ts/lib/Either.js";
import { pipe } from "fp-ts/lib/function.js";
import * as TE from "fp-ts/lib/TaskEither.js";
import type { SignedEvent, Signer } from "../../domain/events.js";
import { type Decided, orThrow, refuse } from "../../domain/refusal.js";
import { isAdmin } from "../../domain/state/roles.js";
import { visible } from "../../domain/text.js";
import type { Command, Present } from "../../ledger/batch.js";
import { Copy, otherHistory } from "../../ledger/copy.js";
import { promote } from "../../ledger/copy-mark.js";
import type { SigningKey } from "../../ledger/crypto.js";
import { personActor } from "../../ledger/record.js";
import { signStatement } from "../../ledger/statement.js";
import { withStore } from "../../ledger/stores/open.js";
import { readFileOrUrl, type StoreUrl } from "../../ledger/stores/url.js";
import { draft, type KeySource } from "../people/signing.js";
import { attempt, type Result } from "../result.js";
import { type Copied, copied } from "./backup.js";
import { pinnedStore, writeAddress } from "./home.js";
import type { Project } from "./project.js";

export interface Migrated extends Copied {
  /** The store that is now closed. */
  readonly from: string;
  readonly by: string;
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
  return withStore(to, true, async (target) => {
    const copy = new Copy(log.store, target, root);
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
    await promote(target);
    await copy.matchErasures();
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
    attempt(() => ({ from: pinnedStore(project.log.folder).url, to: readFileOrUrl(destination) })),
    TE.tap(
      ({ from, to }) =>
        () =>
          project.log.query((present) => {
            if (from.label === to.label)
              return refuse("conflict", `The ledger is already in ${to.label}.`);
            return isAdmin(present.authority, signer.person)
              ? needsClosing(present, to)
              : refuse(
                  "forbidden",
                  `Only an admin can migrate the ledger; ${signer.person} cannot.`,
                );
          }),
    ),
    TE.map(({ from, to }) => ({
      summary: [
        `Close the ledger in ${visible(from.label)}, and reopen it in ${visible(to.label)}.`,
        "Other machines are blocked until they attach to it, and running processes until they restart.",
      ],
      perform: (key) =>
        attempt(async () => ({
          ...(await move(project, signer, await key(), to)),
          from: from.label,
          by: signer.person,
        })),
    })),
  );
