import { type Command, Option } from "commander";
import { Duration } from "../../../domain/policy/values.js";
import type { Project } from "../../../services/project/project.js";
import { unwrap } from "../../../services/result.js";
import { type Answer, decodedBy, define, EXIT, inProject } from "../command.js";
import { withProgress } from "../progress.js";
import { sign } from "../sign.js";

async function replayCommand({ log }: Project, { policy }: { policy?: string }): Promise<Answer> {
  const { replay, replayPolicy } = await import("../../../services/oversight/replay.js");
  const { describeAudit, describeTrial } = await import("../../../projections/replay/text.js");
  if (policy !== undefined) {
    const trial = await withProgress("Replaying", (onProgress) =>
      unwrap(replayPolicy(log, policy, { onProgress })),
    );
    return { json: trial, text: () => describeTrial(trial) };
  }
  const audit = await withProgress("Replaying", (onProgress) =>
    unwrap(replay(log, { onProgress })),
  );
  const exit = audit.different > 0 ? EXIT.failed : 0;
  return { json: audit, text: () => describeAudit(audit), exit };
}

const unusedOption = () =>
  new Option(
    "--unused <duration>",
    "how long a grant must have been idle (default: 30d)",
  ).argParser(decodedBy(Duration));

export function reviewCommands(program: Command): void {
  define(program, {
    usage: "replay",
    summary: "Decide every recorded operation again, or try a policy against history",
    examples: ["replay", "replay --policy proposal.yaml"],
  })
    .option("--policy <file>", "show which past decisions would have gone otherwise under it")
    .action(inProject<[], { policy?: string }>(replayCommand));

  define(program, {
    usage: "review [agent]",
    summary: "Propose what to revoke, grant, renew or rehearse; it changes nothing",
    examples: ["review", "review clerk --unused 90d"],
  })
    .addOption(unusedOption())
    .action(
      inProject<[string | undefined], { unused?: number }>(async ({ log }, { unused }, agent) => {
        const { review } = await import("../../../services/oversight/review.js");
        const { describeReview } = await import("../../../projections/review/text.js");
        const found = await withProgress("Reading", (onProgress) =>
          unwrap(review(log, { agent, unused, onProgress })),
        );
        return { json: found, text: () => describeReview(found.items) };
      }),
    );

  define(program, {
    usage: "attest <item>",
    summary: "Sign a note that closes an item of the review",
    examples: ['attest unused:clerk-daily/removals --note "needed at the yearly stocktake"'],
  })
    .requiredOption("--note <text>", "what you checked or decided; it is kept for good")
    .addOption(unusedOption())
    .action(
      inProject<[string], { note: string; unused?: number }>(async (project, options, item) => {
        const { attest } = await import("../../../services/oversight/review.js");
        return sign(project, options, attest(item, options.note, options.unused));
      }),
    );
}
