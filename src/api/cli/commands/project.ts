import type { Command } from "commander";
import { orThrow } from "../../../domain/refusal.js";
import { visible } from "../../../domain/text.js";
import {
  attach,
  checkUnattached,
  detach,
  init,
  type KnownLedger,
  knownLedgers,
} from "../../../services/founding.js";
import { homeOf } from "../../../services/home.js";
import { POLICY_FILE, realFolder } from "../../../services/project.js";
import { unwrap } from "../../../services/result.js";
import { type Answer, answering, columns, define } from "../command.js";
import { askNewPassphrase } from "../prompts.js";

interface InitFlags {
  readonly owner: string;
  readonly store?: string;
  readonly passphrase: boolean;
}

const describeProjects = ({ projects }: KnownLedger) =>
  projects.map(({ path, exists }) => `${visible(path)}${exists ? "" : " (gone)"}`).join(", ") ||
  "(detached)";

function listLedgers(): Answer {
  const ledgers = knownLedgers(homeOf());
  const rows = columns(ledgers.map((known) => [known.ledger, describeProjects(known)]));
  const next = "Attach this folder to one with grantbook attach LEDGER.";
  return {
    json: { ledgers },
    text: () => (rows.length > 0 ? [...rows, next] : ["This machine has no ledgers."]),
  };
}

export function projectCommands(program: Command): void {
  define(program, {
    usage: "init",
    summary: "Create this project's ledger, your key, and a policy to start from",
    examples: ["init --owner ines"],
  })
    .requiredOption("--owner <id>", "your id; you become the first admin")
    .option("--store <url>", "keep the log in a database instead of a local file")
    .option("--no-passphrase", "leave your key readable by any process of this account")
    .action(
      answering<[], InitFlags>(async ({ dir, owner, store, passphrase: wanted }) => {
        orThrow(checkUnattached(homeOf(), realFolder(dir)));
        const founded = await unwrap(
          init({ dir, owner, store, passphrase: await askNewPassphrase(wanted) }),
        );
        return {
          json: founded,
          text: () => [
            `Created ledger ${founded.ledger} for ${visible(founded.project)}.`,
            `${founded.owner} is its admin, with key ${founded.key}.`,
            founded.wrotePolicy
              ? `Edit ${POLICY_FILE}, then run grantbook apply.`
              : `Kept your ${POLICY_FILE}. Run grantbook apply to put it in force.`,
          ],
        };
      }),
    );

  define(program, {
    usage: "attach [ledger]",
    summary: "Attach a moved project to its ledger, or list this machine's ledgers",
    examples: ["attach", "attach 3f2a9c41d07be855"],
  }).action(
    answering<[string | undefined]>(async ({ dir }, ledger) => {
      if (ledger === undefined) return listLedgers();
      const attached = await unwrap(attach({ dir }, ledger));
      return {
        json: attached,
        text: () => [`${visible(attached.project)} now uses ledger ${attached.ledger}.`],
      };
    }),
  );

  define(program, {
    usage: "detach",
    summary: "Part this folder from its ledger, which is kept",
    examples: ["detach"],
  }).action(
    answering(async ({ dir }) => {
      const detached = await unwrap(detach({ dir }));
      return {
        json: detached,
        text: () => [`Detached. To undo it, run grantbook attach ${detached.ledger}.`],
      };
    }),
  );
}
