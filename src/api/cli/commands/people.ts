import type { Command } from "commander";
import * as E from "fp-ts/lib/Either.js";
import { Duration } from "../../../domain/policy/values.js";
import { orThrow } from "../../../domain/refusal.js";
import { announcedUrl } from "../../../services/jobs/scheduler-state.js";
import { newPassphrase } from "../../../services/people/keyring.js";
import {
  enrol,
  type Invited,
  invitationLink,
  invitee,
  listKeys,
  newInvitation,
  readCode,
} from "../../../services/people/people.js";
import { locate } from "../../../services/project/project.js";
import { unwrap } from "../../../services/result.js";
import { baseUrl } from "../../remote/address.js";
import {
  answering,
  columns,
  decodedBy,
  define,
  fromLedger,
  type GlobalOptions,
  withProject,
} from "../command.js";
import { askNewPassphrase } from "../prompts.js";
import { fromAuthority, sign } from "../sign.js";
import { DEFAULT_HOST, DEFAULT_PORT } from "./serve.js";
import { tokenCommands } from "./tokens.js";

const DEFAULT_URL = `http://${DEFAULT_HOST}:${DEFAULT_PORT}`;

interface InviteFlags {
  readonly expires?: number;
  readonly recover?: boolean;
  readonly url?: string;
}

async function consoleUrl(options: GlobalOptions & InviteFlags): Promise<string> {
  const given = options.url ?? options.server;
  if (given !== undefined) return baseUrl(given, true);
  return baseUrl((await withProject(options, announcedUrl)) ?? DEFAULT_URL, true);
}

async function inviteCommand(options: GlobalOptions & InviteFlags, person: string | undefined) {
  const url = await consoleUrl(options);
  const drafting = newInvitation(person, { recover: options.recover, expiresIn: options.expires });
  const answer = await sign(options, fromAuthority(drafting), ({ person, by, code }) => [
    `${person === by ? "Use one of these on your other device" : `Give ${person} one of these, by a private route`}. They are shown only now.`,
    `  In a browser:       ${invitationLink(url, code)}`,
    `  On a command line:  grantbook enrol ${code}${options.server ? ` --server ${url}` : ""}`,
  ]);
  const invited = answer.json as Invited;
  return { ...answer, json: { ...invited, link: invitationLink(url, invited.code) } };
}

/** A link names its server, which is used unless this folder's own ledger knows the invitation. */
async function serverFor(options: GlobalOptions, code: string): Promise<string | undefined> {
  const linked = /^(https?:\S+?)\/?#/.exec(code.trim())?.[1];
  if (options.server !== undefined || linked === undefined) return options.server;
  if (locate(options)?.ledger === undefined) return linked;
  const known = await withProject(options, (project) => invitee(project, code)());
  return E.isRight(known) ? undefined : linked;
}

async function enrolCommand(options: GlobalOptions & { passphrase: boolean }, code: string) {
  const invitation = orThrow(readCode(code));
  const server = await serverFor(options, code);
  if (server === undefined) {
    return withProject(options, async (project) => {
      await unwrap(invitee(project, code));
      return unwrap(enrol(project, code, await askNewPassphrase(options.passphrase)));
    });
  }
  const { enrolAt } = await import("../../remote/signing.js");
  const session = await (await import("../../remote/session.js")).openSession(server, invitation);
  return enrolAt(session, orThrow(newPassphrase(await askNewPassphrase(options.passphrase))));
}

function keyCommands(key: Command): void {
  define(key, {
    usage: "list",
    summary: "List every key, and how it was enrolled",
    examples: ["key list"],
    server: "used",
  }).action(
    answering(async (options) => {
      const keys = await fromLedger(
        options,
        ({ log }) => listKeys(log),
        (server) => server.all("/keys"),
      );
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
    summary: "Revoke a key, with its unused approvals and the tokens that it issued",
    examples: ['key revoke 5be0c7a1d2f34e6a90b1c2d3 --cause "laptop stolen"'],
    server: "used",
  })
    .option("--cause <text>", "why, for the audit history")
    .action(
      answering<[string], { cause?: string }>((options, key) =>
        sign(options, { type: "revoke_key", key, cause: options.cause }),
      ),
    );
}

export function peopleCommands(program: Command): void {
  define(program, {
    usage: "invite [person]",
    summary:
      "Make a single-use link by which a person enrols a key (default: you, on a further device)",
    examples: ["invite", "invite tom", "invite tom --recover"],
    server: "used",
  })
    .option(
      "--expires <duration>",
      "how long the code lasts (default 1h, at most 7d)",
      decodedBy(Duration),
    )
    .option("--recover", "as an admin, for someone who has lost their keys")
    .option("--url <url>", "the console's address (default: --server, or where serve last ran)")
    .action(answering(inviteCommand));

  define(program, {
    usage: "enrol <code-or-link>",
    summary: "Make your key on this machine, with an invitation",
    examples: ["enrol gbi_…", "enrol 'https://grantbook.example.com/#/enrol/gbi_…'"],
    server: "used",
  })
    .alias("enroll")
    .option("--no-passphrase", "leave your key readable by any process of this account")
    .action(
      answering<[string], { passphrase: boolean }>(async (options, code) => {
        const enrolled = await enrolCommand(options, code);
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
  tokenCommands(program);
}
