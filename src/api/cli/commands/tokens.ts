import type { Command } from "commander";
import { Duration } from "../../../domain/policy/values.js";
import { visible } from "../../../domain/text.js";
import type { TokenRow } from "../../../projections/permissions/tokens.js";
import { type IssuedToken, listTokens, newToken } from "../../../services/people/tokens.js";
import { answering, columns, decodedBy, define, fromLedger } from "../command.js";
import { fromAuthority, sign } from "../sign.js";

interface CreateOptions {
  readonly agent?: string;
  readonly auditor?: boolean;
  readonly expires?: number;
  readonly label?: string;
}

const describeToken = ({ id, token }: IssuedToken) => [
  `This is token ${id}. It is shown only now: put it in GRANTBOOK_TOKEN, or in a file for --token-file.`,
  `  ${token}`,
];

const rowOf = ({ id, agent, status, by, expires, label = "" }: TokenRow) =>
  [id, agent ? `agent ${agent}` : "auditor", status, `by ${by}`, `until ${expires}`, label].map(
    visible,
  );

export function tokenCommands(program: Command): void {
  const token = define(program, {
    usage: "token",
    summary: "Create, list and revoke the tokens by which agents and auditors use a server",
    examples: ["token create --agent clerk", "token list"],
  });

  define(token, {
    usage: "create",
    summary: "Sign a new token, and print it once",
    examples: [
      "token create --agent clerk",
      'token create --auditor --expires 14d --label "annual audit"',
    ],
    server: "used",
  })
    .option("--agent <id>", "its holder acts as this agent")
    .option("--auditor", "its holder reads everything and changes nothing")
    .option(
      "--expires <duration>",
      "how long it lasts (default 90d, at most 366d)",
      decodedBy(Duration),
    )
    .option("--label <text>", "what it is for, in the list and the audit history")
    .action(
      answering<[], CreateOptions>((options) => {
        const { agent, auditor, expires: expiresIn, label } = options;
        const drafting = newToken({ agent, auditor, expiresIn, label });
        return sign(options, fromAuthority(drafting), describeToken);
      }),
    );

  define(token, {
    usage: "list",
    summary: "List every token, without its secret",
    examples: ["token list"],
    server: "used",
  }).action(
    answering(async (options) => {
      const tokens = await fromLedger(
        options,
        ({ log }) => listTokens(log),
        (server) => server.all("/tokens"),
      );
      const text = () =>
        tokens.length > 0 ? columns(tokens.map(rowOf)) : ["No token has been issued."];
      return { json: { tokens }, text };
    }),
  );

  define(token, {
    usage: "revoke <id>",
    summary: "End a token at once",
    examples: ['token revoke tok-12 --cause "it was in a build log"'],
    server: "used",
  })
    .option("--cause <text>", "why, for the audit history")
    .action(
      answering<[string], { cause?: string }>((options, id) =>
        sign(options, { type: "revoke_token", id, cause: options.cause }),
      ),
    );
}
