import type { Command } from "commander";
import { counted, visible } from "../../../domain/text.js";
import type { Project } from "../../../services/project/project.js";
import { unwrap } from "../../../services/result.js";
import { type Answer, answering, define, type GlobalOptions, inProject } from "../command.js";
import { signerFor } from "../sign.js";

async function migrateTo(project: Project, options: GlobalOptions, to: string): Promise<Answer> {
  const { prepareMigration } = await import("../../../services/project/migration.js");
  const { signer, consentTo } = await signerFor(project, options);
  const migration = await unwrap(prepareMigration(project, signer, to));
  const moved = await unwrap(migration.perform(consentTo(migration.summary)));
  return {
    json: moved,
    text: () => [
      `Signed by ${moved.by}. The ledger's ${moved.records} records are in ${visible(moved.store)}.`,
      "On each other machine, run grantbook attach --store URL.",
      `Nothing erases the payloads in ${visible(moved.from)} any more: remove it once all have moved.`,
    ],
  };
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
      return {
        json: done,
        text: () => [
          `${visible(done.store)} holds ${counted(done.records, "record")}, ${done.added} new, ending in ${done.head}.`,
        ],
        warnings: done.fault ? [done.fault] : [],
      };
    }),
  );

  define(program, {
    usage: "restore <file-or-url>",
    summary: "Go on from a backup, once an admin signs recover; the present log is kept aside",
    examples: [
      "restore /backups/shop.db",
      'restore /backups/shop.db --to "postgres://grantbook@db.example/shop?ledger=second"',
    ],
  })
    .option("--to <url>", "the store to restore into (default: a new file, or the ledger's server)")
    .action(
      answering<[string], { to?: string }>(async ({ dir, to }, from) => {
        const { restore } = await import("../../../services/project/backup.js");
        const done = await unwrap(restore({ dir, from, to }));
        const { setAside, notClosed } = done;
        return {
          json: done,
          text: () => [
            `Restored ${counted(done.records, "record")} to ${visible(done.store)}.`,
            ...(setAside ? [`The log in ${visible(setAside)} is set aside.`] : []),
            "The gate blocks until an admin runs grantbook recover --cause TEXT.",
          ],
          warnings: notClosed
            ? [
                `The old store could not be closed. ${visible(notClosed)}`,
                "Attach every other machine to the new one, and restart whatever has the ledger open.",
              ]
            : [],
        };
      }),
    );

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
