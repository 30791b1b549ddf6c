import type { Command } from "commander";
import { visible } from "../../../domain/text.js";
import type { ImportRequest } from "../../../services/drift/import-settings.js";
import { unwrap } from "../../../services/result.js";
import { answering, define } from "../command.js";

export function importSettingsCommand(parent: Command): void {
  define(parent, {
    usage: "claude-settings [file]",
    summary: "Draft a policy from Claude Code's permission rules",
    examples: ["import claude-settings", "import claude-settings --owner ana --write"],
    server: "unneeded",
  })
    .option("--owner <id>", "the person who answers for the agent (default: your account's name)")
    .option("--write", "write grantbook.yaml instead of printing it, unless there is one")
    .option("--force", "write it even then")
    .action(
      answering<[string | undefined], ImportRequest>(async (options, file) => {
        const { describeImport, importClaudeSettings } = await import(
          "../../../services/drift/import-settings.js"
        );
        const imported = await unwrap(importClaudeSettings({ ...options, file }));
        const { policy, written } = imported;
        const next = `Wrote ${visible(written ?? "")}. Read it, then run grantbook init and grantbook apply.`;
        return {
          json: imported,
          text: () => [written ? next : policy.trimEnd()],
          warnings: describeImport(imported),
        };
      }),
    );
}
