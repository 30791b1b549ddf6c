import type { Command } from "commander";
import * as E from "fp-ts/lib/Either.js";
import { Duration } from "../../../domain/policy/values.js";
import { keysOf } from "../../../projections/audit/keys.js";
import {
  enrol,
  type Invited,
  invite,
  invitee,
  revokeKey,
} from "../../../services/people/people.js";
import { query, unwrap } from "../../../services/result.js";
import { columns, decodedBy, define, inProject } from "../command.js";
import { askNewPassphrase } from "../prompts.js";
import { sign } from "../sign.js";

const describeInvitation = ({ person, code }: Invited) => [
  `Give ${person} this command, by a private route. It is shown only now.`,
  `  grantbook enrol ${code}`,
];

function keyCommands(key: Command): void {
  define(key, {
    usage: "list",
    summary: "List every key, and how it was enrolled",
    examples: ["key list"],
  }).action(
    inProject(async ({ log }) => {
      const keys = await unwrap(query(log, ({ authority }) => E.right(keysOf(authority))));
      const rows = keys.map((each) => [
        each.key,
        each.person,
        `${each.enrolled} by ${each.by}`,
        each.time,
        each.revoked ? `revoked ${each.revoked}` : "",
      ]);
      return { json: { keys }, text: () => columns(rows) };
    }),
  );

  define(key, {
    usage: "revoke <fingerprint>",
    summary: "Revoke a key, with its unused approvals",
    examples: ['key revoke 5be0c7a1d2f34e6a90b1c2d3 --cause "laptop stolen"'],
  })
    .option("--cause <text>", "why, for the audit history")
    .action(
      inProject<[string], { cause?: string }>((project, options, id) =>
        sign(project, options, revokeKey(id, options.cause)),
      ),
    );
}

export function peopleCommands(program: Command): void {
  define(program, {
    usage: "invite <person>",
    summary: "Make a single-use code by which a person enrols a key",
    examples: ["invite tom", "invite tom --recover"],
  })
    .option(
      "--expires <duration>",
      "how long the code lasts (default 1h, at most 7d)",
      decodedBy(Duration),
    )
    .option("--recover", "as an admin, for someone who has lost their keys")
    .action(
      inProject<[string], { expires?: number; recover?: boolean }>((project, options, person) =>
        sign(
          project,
          options,
          invite(person, { recover: options.recover, expiresIn: options.expires }),
          describeInvitation,
        ),
      ),
    );

  define(program, {
    usage: "enrol <code>",
    summary: "Make your key on this machine, with an invitation",
    examples: ["enrol gbi_…"],
  })
    .alias("enroll")
    .option("--no-passphrase", "leave your key readable by any process of this account")
    .action(
      inProject<[string], { passphrase: boolean }>(async (project, options, code) => {
        await unwrap(invitee(project, code));
        const enrolled = await unwrap(
          enrol(project, code, await askNewPassphrase(options.passphrase)),
        );
        return {
          json: enrolled,
          text: () => [`${enrolled.person} now has key ${enrolled.key} on this machine.`],
        };
      }),
    );

  keyCommands(
    define(program, {
      usage: "key",
      summary: "List and revoke people's keys",
      examples: ["key list"],
    }),
  );
}
