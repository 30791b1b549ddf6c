import type { Command } from "commander";
import { counted, shortened, visible } from "../../../domain/text.js";
import type { FoundClaims } from "../../../services/drift/claims.js";
import { unwrap } from "../../../services/result.js";
import { type Answer, answering, columns, define } from "../command.js";

function claimsAnswer({ claims, unlinked }: FoundClaims): Answer {
  const place = ({ file, line }: { file: string; line: number }) => `${visible(file)}:${line}`;
  const quote = (text: string) => visible(shortened(text, 120));
  return {
    json: {
      claims: claims.map(({ file, line, text, action, stance, scoped }) => ({
        file,
        line,
        text,
        action,
        stance,
        scoped,
      })),
      unlinked,
    },
    text: () => [
      ...columns(
        claims.map((claim) => [
          place(claim),
          claim.stance,
          `${visible(claim.action)}${claim.scoped ? " (in part)" : ""}`,
          quote(claim.text),
        ]),
      ),
      ...(unlinked.length > 0 ? ["About authority, but no action in the catalogue:"] : []),
      ...columns(unlinked.map((each) => [place(each), quote(each.text)])),
      `${counted(claims.length, "claim")}, ${unlinked.length} unlinked.`,
    ],
  };
}

export function driftCommands(program: Command): void {
  define(program, {
    usage: "claims <file...>",
    summary: "List what hand-written instructions say an agent may, must ask to, or may never do",
    examples: ["claims AGENTS.md", "claims CLAUDE.md skills/*.md --actions catalogue.json"],
  })
    .option("--actions <file>", "a catalogue or policy file (default: this project's actions)")
    .action(
      answering<[string[]], { actions?: string }>(async ({ dir, actions }, files) => {
        const { claimsIn } = await import("../../../services/drift/claims.js");
        return claimsAnswer(await unwrap(claimsIn({ dir, actions, files })));
      }),
    );
}
