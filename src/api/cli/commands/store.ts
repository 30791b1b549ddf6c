import type { Command } from "commander";
import { counted, visible } from "../../../domain/text.js";
import type { Copied } from "../../../services/project/copied.js";
import type { Project } from "../../../services/project/project.js";
import { unwrap } from "../../../services/result.js";
import {
  type Answer,
  answering,
  define,
  EXIT,
  type GlobalOptions,
  inProject,
  note,
} from "../command.js";
import { confirm } from "../prompts.js";
import { signerFor } from "../sign.js";

/** The copy stands either way, but one that lacks something must not pass for whole. */
const withCaveats = (done: Copied, text: string[], warnings: (string | undefined)[]): Answer => ({
  json: done,
  text: () => text,
  warnings: [done.missing, ...warnings].flatMap((warning) => (warning ? visible(warning) : [])),
  exit: done.missing ? EXIT.failed : undefined,
});

const unerased = (store: string | undefined, cause: string | undefined) =>
  cause &&
  `${store} may still hold payloads, and nothing will erase them. ${cause} Remove them as docs/stores.md says under "A store that was set aside".`;

async function restoreFrom(from: string, { dir, to, yes }: GlobalOptions & { to?: string }) {
  const { restore } = await import("../../../services/project/restore.js");
  const { describeLost } = await import("../../../services/project/set-aside.js");
  const ask = async (summary: readonly string[]) => {
    note(...summary);
    if (!yes) await confirm({ question: "Restore?", verb: "restore", done: "restored" });
  };
  const done = await unwrap(restore({ dir, from, to, confirm: ask }));
  const { setAside, lost, notClosed, notErased } = done;
  return withCaveats(
    done,
    [
      `Restored ${counted(done.records, "record")} to ${visible(done.store)}.`,
      ...(setAside ? [`The log in ${visible(setAside)} is set aside.`] : []),
      ...(lost ? describeLost(lost) : []),
      "The gate blocks until an admin runs grantbook recover --cause TEXT.",
    ],
    [
      notClosed && `An old store could not be closed, and may still be live. ${notClosed}`,
      notClosed &&
        "A revocation here does not reach it. Attach every other machine to the new store, and restart whatever has the ledger open.",
      unerased(setAside, notErased),
    ],
  );
}

async function migrateTo(project: Project, options: GlobalOptions, to: string): Promise<Answer> {
  const { prepareMigration } = await import("../../../services/project/migration.js");
  const { signer, consentTo } = await signerFor(project, options);
  const migration = await unwrap(prepareMigration(project, signer, to));
  const moved = await unwrap(migration.perform(consentTo(migration.summary)));
  return withCaveats(
    moved,
    [
      `Signed by ${moved.by}. The ledger's ${moved.records} records are in ${visible(moved.store)}.`,
      "On each other machine, run grantbook attach --store URL.",
    ],
    [unerased(moved.from, moved.notErased)],
  );
}

export function storeCommands(program: Command): void {
  define(program, {
    usage: "backup <file-or-url>",
    summary: "Copy the ledger and its payloads, or bring an earlier backup up to date",
    examples: ["backup /backups/shop.db", "backup postgres://grantbook@vault.example/backups"],
  }).action(
    inProject<[string]>(async (project, _, destination) => {
      const { backup } = await import("../../../services/project/backup.js");
      const done = await unwrap(backup(project, destination));
      const held = `${visible(done.store)} holds ${counted(done.records, "record")}, ${done.added} new, ending in ${done.head}.`;
      return withCaveats(done, [held], [done.fault]);
    }),
  );

  define(program, {
    usage: "restore <file-or-url>",
    summary: "Go on from a backup, once an admin signs recover; the present log is closed",
    examples: [
      "restore /backups/shop.db",
      'restore /backups/shop.db --to "postgres://grantbook@db.example/shop?ledger=second"',
    ],
  })
    .option("--to <url>", "the store to restore into (default: a new file, or the ledger's server)")
    .action(answering<[string], { to?: string }>((options, from) => restoreFrom(from, options)));

  define(program, {
    usage: "migrate",
    summary: "Move the ledger to another store, and close the old one",
    examples: ["migrate --to postgres://grantbook@db.example/shop"],
  })
    .requiredOption("--to <url>", "the new store")
    .action(
      inProject<[], { to: string }>((project, options) => migrateTo(project, options, options.to)),
    );
}
