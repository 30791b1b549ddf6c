import type { Command } from "commander";
import { Position } from "../../../domain/input.js";
import { orThrow } from "../../../domain/refusal.js";
import { counted } from "../../../domain/text.js";
import type { FileReport } from "../../../services/files/instruction-files.js";
import { upkeep } from "../../../services/operations/upkeep.js";
import { locate, POLICY_FILE, realFolder } from "../../../services/project/project.js";
import { unwrap } from "../../../services/result.js";
import {
  type Answer,
  answering,
  decodedBy,
  define,
  EXIT,
  fromLedger,
  type GlobalOptions,
  hookedServer,
  repeated,
  withProject,
  withServer,
} from "../command.js";
import { withFiles } from "../files.js";
import type { Server } from "../server.js";
import { sign } from "../sign.js";

const REGRANT = [
  "--regrant <id>",
  "bring back a revoked mandate or grant (repeatable)",
  repeated,
] as const;

const plannerAt = async (server: Server, options: GlobalOptions) =>
  (await import("../../remote/planner.js")).plannerAt(server, options);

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
  const server = options.server ?? (await hookedServer(options));
  if (server !== undefined) {
    const { clientRoot, syncRemote } = await import("../../remote/files.js");
    const asked = { root: clientRoot(options), check: options.check };
    const files = await withServer({ ...options, server }, (client) => syncRemote(client, asked));
    return filesAnswer(files, "ledger");
  }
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
    server: "used",
  })
    .option(...REGRANT)
    .action(
      answering<[string | undefined], { regrant?: string[] }>(async (options, file) => {
        const { describePlan, plan, planWith, previewPlan } = await import(
          "../../../services/policy/apply.js"
        );
        const location = locate({ dir: options.dir });
        const asked = { file, regrant: options.regrant };
        const planned =
          (options.server ?? location?.ledger) === undefined
            ? orThrow(previewPlan(location?.root ?? realFolder(options.dir), file, Date.now()))
            : await fromLedger(
                options,
                (project) => plan(project, asked),
                async (server) =>
                  unwrap(planWith((await plannerAt(server, options)).planner, asked)),
              );
        const exit = planned.fault ? EXIT.failed : 0;
        return { json: planned, text: () => describePlan(planned), exit };
      }),
    );

  define(program, {
    usage: "apply [file]",
    summary: "Sign the policy into force, and rewrite the instruction files",
    examples: ["apply", "apply --regrant clerk-daily/mail"],
    server: "used",
  })
    .option(...REGRANT)
    .option(
      "--basis <position>",
      "refuse unless Authority is still as this plan saw it",
      decodedBy(Position),
    )
    .action(
      answering<[string | undefined], { regrant?: string[]; basis?: number }>(
        async (options, file) => {
          const { apply, applyWith } = await import("../../../services/policy/apply.js");
          const asked = { file, regrant: options.regrant, basis: options.basis };
          return sign(options, {
            here: apply(asked),
            async there({ client, signer }) {
              const { planner, head } = await plannerAt(client, options);
              return { head, act: await unwrap(applyWith(planner, signer, asked)) };
            },
          });
        },
      ),
    );

  define(program, {
    usage: "revoke <id>",
    summary: "End a mandate, or one grant of it",
    examples: ["revoke clerk-refunds", 'revoke clerk-daily/mail --cause "wrong recipients"'],
    server: "used",
  })
    .option("--cause <text>", "why, for the audit history")
    .action(
      answering<[string], { cause?: string }>((options, id) =>
        sign(options, { type: "revoke", id, cause: options.cause }),
      ),
    );

  define(program, {
    usage: "sync",
    summary: "Rewrite the generated block in every instruction file",
    examples: ["sync", "sync --check"],
    server: "used",
  })
    .option("--check", "write nothing, and exit 1 if a file is out of date")
    .action(answering(syncCommand));
}
