import { existsSync } from "node:fs";
import { userInfo } from "node:os";
import { resolve } from "node:path";
import { type Command, Option } from "commander";
import * as E from "fp-ts/lib/Either.js";
import { GrantbookError, orThrow } from "../../../domain/refusal.js";
import { counted, visible } from "../../../domain/text.js";
import type { Founded, InitOptions } from "../../../services/project/founding.js";
import {
  attach,
  checkUnattached,
  detach,
  init,
  type KnownLedger,
  knownLedgers,
} from "../../../services/project/founding.js";
import { homeOf } from "../../../services/project/home.js";
import type { JoinOptions } from "../../../services/project/joining.js";
import { POLICY_FILE, realFolder } from "../../../services/project/project.js";
import { unwrap } from "../../../services/result.js";
import { type Answer, answering, columns, define } from "../command.js";
import { askNewPassphrase } from "../prompts.js";

interface InitFlags {
  readonly owner?: string;
  readonly preset?: InitOptions["preset"];
  readonly store?: string;
  readonly passphrase: boolean;
}

const describeProjects = ({ projects }: KnownLedger) =>
  projects.map(({ path, exists }) => `${visible(path)}${exists ? "" : " (gone)"}`).join(", ") ||
  "(detached)";

/** A policy that is already there names its own people, and a guess would not be one of them. */
function loginName(project: string): string {
  if (!existsSync(resolve(project, POLICY_FILE))) return userInfo().username;
  throw new GrantbookError("bad_input", `Say which admin of ${POLICY_FILE} you are: --owner ID.`);
}

/** What would otherwise surprise the owner at the first apply. */
async function doubtsAbout({ project, owner, wrotePolicy }: Founded): Promise<string[]> {
  if (wrotePolicy) {
    return existsSync(resolve(project, "grantbook.yml"))
      ? [`Only ${POLICY_FILE} is read. Rename grantbook.yml to use it instead.`]
      : [];
  }
  const { readPolicyFile } = await import("../../../services/policy/policy-file.js");
  const read = readPolicyFile(resolve(project, POLICY_FILE));
  if (E.isLeft(read) || read.right.policy.people.get(owner)?.admin) return [];
  return [
    `${owner} is not an admin in ${POLICY_FILE}, so it will not apply. Add ${owner} there, or run grantbook detach and init again with another --owner.`,
  ];
}

function listLedgers(): Answer {
  const ledgers = knownLedgers(homeOf());
  const rows = columns(ledgers.map((known) => [known.ledger, describeProjects(known)]));
  const next = "Attach this folder to one with grantbook attach LEDGER.";
  return {
    json: { ledgers },
    text: () => (rows.length > 0 ? [...rows, next] : ["This machine has no ledgers."]),
  };
}

async function join(options: JoinOptions): Promise<Answer> {
  const { attachStore } = await import("../../../services/project/joining.js");
  const joined = await unwrap(attachStore(options));
  return {
    json: joined,
    text: () => [
      `${visible(joined.project)} now uses ledger ${joined.ledger}, in ${visible(joined.store)}.`,
      `It has ${counted(joined.records, "record")}, and its root hash is ${joined.root}.`,
    ],
    warnings: joined.fault ? [joined.fault] : [],
  };
}

export function projectCommands(program: Command): void {
  define(program, {
    usage: "init",
    summary: "Create this project's ledger, your key, and a policy to start from",
    examples: [
      "init --owner ines",
      "init --preset coding",
      "init --owner ines --store postgres://grantbook@db.example/shop",
    ],
  })
    .option("--owner <id>", "your id; you become the first admin (default: your login name)")
    .addOption(
      new Option("--preset <name>", "the policy to start from").choices(["starter", "coding"]),
    )
    .option("--store <url>", "keep the log in postgres://, esdb:// or kurrentdb://")
    .option("--no-passphrase", "leave your key readable by any process of this account")
    .action(
      answering<[], InitFlags>(async ({ dir, owner: named, preset, store, passphrase: wanted }) => {
        orThrow(checkUnattached(homeOf(), realFolder(dir)));
        const owner = named ?? loginName(realFolder(dir));
        const founded = await unwrap(
          init({ dir, owner, preset, store, passphrase: await askNewPassphrase(wanted) }),
        );
        return {
          json: founded,
          warnings: await doubtsAbout(founded),
          text: () => [
            `Created ledger ${founded.ledger} for ${visible(founded.project)}.`,
            `${founded.owner} is its admin, with key ${founded.key}.`,
            ...(store === undefined
              ? []
              : [`Other machines join with grantbook attach --store URL --root ${founded.root}`]),
            founded.wrotePolicy
              ? `Read ${POLICY_FILE} and edit it to suit, then run grantbook apply.`
              : `Kept your ${POLICY_FILE}. Run grantbook apply to put it in force.`,
          ],
        };
      }),
    );

  define(program, {
    usage: "attach [ledger]",
    summary: "Attach this folder to a ledger here or in a database, or list this machine's",
    examples: [
      "attach",
      "attach 3f2a9c41d07be855",
      "attach --store postgres://grantbook@db.example/shop",
    ],
  })
    .option("--store <url>", "the ledger's database; also after a migration or a new password")
    .option("--root <hash-or-key>", "with --store: refuse unless this is its root hash or root key")
    .action(
      answering<[string | undefined], { store?: string; root?: string }>(
        async ({ dir, store, root }, ledger) => {
          if (store !== undefined && ledger === undefined) return join({ dir, store, root });
          if (store !== undefined || root !== undefined)
            throw new GrantbookError(
              "bad_input",
              "Give a ledger's id, or --store with any --root.",
            );
          if (ledger === undefined) return listLedgers();
          const attached = await unwrap(attach({ dir }, ledger));
          return {
            json: attached,
            text: () => [`${visible(attached.project)} now uses ledger ${attached.ledger}.`],
          };
        },
      ),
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
