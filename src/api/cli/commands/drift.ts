import { type Command, Option } from "commander";
import { counted, shortened, visible } from "../../../domain/text.js";
import type { FoundClaims } from "../../../services/drift/claims.js";
import type { Drift, DriftOptions } from "../../../services/drift/drift.js";
import { checkOwn } from "../../../services/names.js";
import { unwrap } from "../../../services/result.js";
import {
  type Answer,
  answering,
  columns,
  define,
  EXIT,
  type GlobalOptions,
  hookedServer,
  toJson,
  withServer,
} from "../command.js";
import { describeDrift } from "../drift-text.js";

function claimsAnswer({ claims, unlinked }: FoundClaims): Answer {
  const place = ({ file, line }: { file: string; line: number }) => `${visible(file)}:${line}`;
  const quote = (text: string) => visible(shortened(text, 120));
  return {
    json: {
      claims: claims.map(({ file, line, text, action, stance, scoped, doubtful }) => ({
        file,
        line,
        text,
        action,
        stance,
        scoped,
        doubtful,
      })),
      unlinked,
    },
    text: () => [
      ...columns(
        claims.map((claim) => [
          place(claim),
          claim.stance,
          `${visible(claim.action)}${claim.scoped ? " (in part)" : ""}${claim.doubtful ? " (doubtful)" : ""}`,
          quote(claim.text),
        ]),
      ),
      ...(unlinked.length > 0 ? ["About authority, but no action in the catalogue:"] : []),
      ...columns(unlinked.map((each) => [place(each), quote(each.text)])),
      `${counted(claims.length, "claim")}, ${unlinked.length} unlinked.`,
    ],
  };
}

/** The files are this folder's, wherever the table is. */
async function driftFor(options: GlobalOptions, { files, agent }: DriftOptions): Promise<Drift> {
  const { drift, withTable } = await import("../../../services/drift/drift.js");
  const server = options.server ?? (await hookedServer(options));
  if (server === undefined) return unwrap(drift({ dir: options.dir }, { files, agent }));
  const { clientBasis, clientRoot } = await import("../../remote/files.js");
  const root = clientRoot(options);
  const basis = await withServer({ ...options, server }, (client) => clientBasis(client, { root }));
  checkOwn(basis.agent, agent);
  const caveats = basis.refused.map(({ file, message }) => `${file} was not checked. ${message}`);
  return withTable("ledger", basis, { files, agent: agent ?? basis.agent }, caveats);
}

interface DriftFlags {
  readonly agent?: string;
  readonly format?: "text" | "json" | "sarif";
  readonly sarif?: boolean;
}

export function driftCommands(program: Command): void {
  define(program, {
    usage: "drift [file...]",
    summary: "Find hand-written instructions that contradict the rules in force",
    examples: ["drift", "drift AGENTS.md --agent clerk", "drift --sarif > drift.sarif"],
    server: "used",
  })
    .option("--agent <id>", "check only this agent's files, or read the named files as its own")
    .addOption(new Option("--format <format>", "what to print").choices(["text", "json", "sarif"]))
    .option("--sarif", "the same as --format sarif")
    .action(
      answering<[string[]], DriftFlags>(async (options, files) => {
        const { agent, format, sarif } = options;
        const found = await driftFor(options, { files, agent });
        const exit = found.contradictions > 0 ? EXIT.failed : 0;
        const isSarif = sarif || format === "sarif";
        const json = isSarif
          ? (await import("../../../services/drift/sarif.js")).sarifOf(found)
          : found;
        const text = () => (isSarif || format === "json" ? [toJson(json)] : describeDrift(found));
        return { json, text, warnings: found.caveats.map(visible), exit };
      }),
    );

  define(program, {
    usage: "claims <file...>",
    summary: "List what hand-written instructions say an agent may, must ask to, or may never do",
    examples: ["claims AGENTS.md", "claims CLAUDE.md skills/*.md --actions catalogue.json"],
    server: "unneeded",
  })
    .option(
      "--actions <file>",
      "a catalogue or policy file (default: this project's, or a coding catalogue)",
    )
    .action(
      answering<[string[]], { actions?: string }>(async ({ dir, actions }, files) => {
        const { claimsIn } = await import("../../../services/drift/claims.js");
        return claimsAnswer(await unwrap(claimsIn({ dir, actions, files })));
      }),
    );
}
