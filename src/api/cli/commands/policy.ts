import type { Command } from "commander";
import { Position } from "../../../domain/input.js";
import { orThrow } from "../../../domain/refusal.js";
import { counted } from "../../../domain/text.js";
import type { FileReport } from "../../../services/files/instruction-files.js";
import { upkeep } from "../../../services/operations/upkeep.js";
import { revoke } from "../../../services/people/control.js";
import { locate, POLICY_FILE, realFolder } from "../../../services/project/project.js";
import { unwrap } from "../../../services/result.js";
import {
  type Answer,
  answering,
  decodedBy,
  define,
  type GlobalOptions,
  inProject,
  repeated,
  withProject,
} from "../command.js";
import { withFiles } from "../files.js";
import { sign } from "../sign.js";

const REGRANT = [
  "--regrant <id>",
  "bring back a revoked mandate or grant (repeatable)",
  repeated,
] as const;

function filesAnswer(files: readonly FileReport[], source: "ledger" | "policy"): Answer {
  const current = files.filter(({ status }) => status === "unchanged").length;
  const warnings =
    source === "policy"
      ? [`There is no ledger here, so the files were compared with ${POLICY_FILE}.`]
      : [];
  if (files.length === 0) warnings.push(`No agent in the ${source} has an instruction file.`);
  const text = () =>
    current > 0 ? [`${counted(current, "instruction file")} already up to date.`] : [];
  return withFiles({ json: { source, files }, text, warnings }, files);
}

async function syncCommand(options: GlobalOptions & { readonly check?: boolean }): Promise<Answer> {
  const { checkFiles, checkFilesAgainstPolicy, sync } = await import(
    "../../../services/files/sync.js"
  );
  const location = locate({ dir: options.dir });
  if (options.check && location !== undefined && location.ledger === undefined) {
    return filesAnswer(await unwrap(checkFilesAgainstPolicy(location.root, Date.now())), "policy");
  }
  return withProject(options, async (project) => {
    if (options.check) return filesAnswer(await unwrap(checkFiles(project)), "ledger");
    await upkeep(project)();
    return filesAnswer(await unwrap(sync(project)), "ledger");
  });
}

export function policyCommands(program: Command): void {
  define(program, {
    usage: "plan [file]",
    summary: "Say what each agent would gain and lose if the policy were applied",
    examples: ["plan", "plan proposal.yaml"],
  })
    .option(...REGRANT)
    .action(
      answering<[string | undefined], { regrant?: string[] }>(async (options, file) => {
        const { describePlan, plan, previewPlan } = await import(
          "../../../services/policy/apply.js"
        );
        const location = locate({ dir: options.dir });
        const planned =
          location?.ledger === undefined
            ? orThrow(previewPlan(location?.root ?? realFolder(options.dir), file, Date.now()))
            : await withProject(options, (project) =>
                unwrap(plan(project, { file, regrant: options.regrant })),
              );
        return { json: planned, text: () => describePlan(planned) };
      }),
    );

  define(program, {
    usage: "apply [file]",
    summary: "Sign the policy into force, and rewrite the instruction files",
    examples: ["apply", "apply --regrant clerk-daily/mail"],
  })
    .option(...REGRANT)
    .option(
      "--basis <position>",
      "refuse unless Authority is still as this plan saw it",
      decodedBy(Position),
    )
    .action(
      inProject<[string | undefined], { regrant?: string[]; basis?: number }>(
        async (project, options, file) => {
          const { apply } = await import("../../../services/policy/apply.js");
          return sign(
            project,
            options,
            apply({ file, regrant: options.regrant, basis: options.basis }),
          );
        },
      ),
    );

  define(program, {
    usage: "revoke <id>",
    summary: "End a mandate, or one grant of it",
    examples: ["revoke clerk-refunds", 'revoke clerk-daily/mail --cause "wrong recipients"'],
  })
    .option("--cause <text>", "why, for the audit history")
    .action(
      inProject<[string], { cause?: string }>((project, options, id) =>
        sign(project, options, revoke(id, options.cause)),
      ),
    );

  define(program, {
    usage: "sync",
    summary: "Rewrite the generated block in every instruction file",
    examples: ["sync", "sync --check"],
  })
    .option("--check", "write nothing, and exit 1 if a file is out of date")
    .action(answering(syncCommand));
}
