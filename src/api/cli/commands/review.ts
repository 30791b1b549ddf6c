import { type Command, Option } from "commander";
import { Duration } from "../../../domain/policy/values.js";
import { PATIENT } from "../../remote/authority.js";
import {
  type Answer,
  answering,
  decodedBy,
  define,
  EXIT,
  fromLedger,
  type GlobalOptions,
} from "../command.js";
import { withProgress } from "../progress.js";
import { sign } from "../sign.js";

async function replayCommand(options: GlobalOptions & { policy?: string }): Promise<Answer> {
  const { policy } = options;
  const { replay, replayPolicy } = await import("../../../services/oversight/replay.js");
  const { describeAudit, describeTrial } = await import("../../../projections/replay/text.js");
  if (policy !== undefined) {
    const trial = await withProgress("Replaying", (onProgress) =>
      fromLedger(
        options,
        ({ log }) => replayPolicy(log, policy, { onProgress }),
        async (server) => (await import("../../remote/planner.js")).replayPolicyAt(server, policy),
      ),
    );
    return { json: trial, text: () => describeTrial(trial) };
  }
  const audit = await withProgress("Replaying", (onProgress) =>
    fromLedger(
      options,
      ({ log }) => replay(log, { onProgress }),
      (server) => server.get("/replay", {}, PATIENT),
    ),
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
    server: "used",
  })
    .option("--policy <file>", "show which past decisions would have gone otherwise under it")
    .action(answering<[], { policy?: string }>(replayCommand));

  define(program, {
    usage: "review [agent]",
    summary: "Propose what to revoke, grant, renew or rehearse; it changes nothing",
    examples: ["review", "review clerk --unused 90d"],
    server: "used",
  })
    .addOption(unusedOption())
    .action(
      answering<[string | undefined], { unused?: number }>(async (options, agent) => {
        const asked = { agent, unused: options.unused };
        const { review } = await import("../../../services/oversight/review.js");
        const { describeReview } = await import("../../../projections/review/text.js");
        const found = await withProgress("Reading", (onProgress) =>
          fromLedger(
            options,
            ({ log }) => review(log, { ...asked, onProgress }),
            (server) => server.get("/review", asked, PATIENT),
          ),
        );
        return { json: found, text: () => describeReview(found.items) };
      }),
    );

  define(program, {
    usage: "attest <item>",
    summary: "Sign a note that closes an item of the review",
    examples: ['attest unused:clerk-daily/removals --note "needed at the yearly stocktake"'],
    server: "used",
  })
    .requiredOption("--note <text>", "what you checked or decided; it is kept for good")
    .addOption(unusedOption())
    .action(
      answering<[string], { note: string; unused?: number }>((options, item) =>
        sign(options, { type: "attest", item, note: options.note, unused: options.unused }),
      ),
    );
}
