import type { Command } from "commander";
import { GrantbookError } from "../../../domain/refusal.js";
import { EVERY_AGENT } from "../../../domain/state/authority.js";
import {
  describeEffects,
  type OperationSummary,
} from "../../../projections/outcomes/operations.js";
import { answering, columns, define } from "../command.js";
import { sign } from "../sign.js";

function target(agent: string | undefined, all: boolean | undefined): string {
  if ((agent === undefined) === (all === true)) return agent ?? EVERY_AGENT;
  throw new GrantbookError("bad_input", "Name one agent, or give --all.");
}

function describeInFlight({ inFlight }: { inFlight: readonly OperationSummary[] }): string[] {
  if (inFlight.length === 0) return ["Nothing is in flight."];
  const rows = inFlight.map((each) => [
    `  ${each.operationId}`,
    each.agent,
    each.status,
    each.startedAt,
    describeEffects(each.effects),
  ]);
  return ["In flight, and not recalled by the stop:", ...columns(rows)];
}

export function stopCommands(program: Command): void {
  define(program, {
    usage: "stop [agent]",
    summary: "Halt an agent's new operations, and list those in flight",
    examples: ["stop clerk", 'stop --all --cause "suspicious refunds"'],
    server: "used",
  })
    .option("--all", "every agent that you may stop")
    .option("--cause <text>", "why, for the audit history")
    .action(
      answering<[string | undefined], { all?: boolean; cause?: string }>((options, agent) =>
        sign(
          options,
          { type: "stop", agent: target(agent, options.all), cause: options.cause },
          describeInFlight,
        ),
      ),
    );

  define(program, {
    usage: "resume [agent]",
    summary: "Lift a stop, and the suspensions of the agent's mandates",
    examples: ['resume clerk --cause "the price feed is mended"'],
    server: "used",
  })
    .option("--all", "every agent")
    .requiredOption("--cause <text>", "why it is safe again")
    .action(
      answering<[string | undefined], { all?: boolean; cause: string }>((options, agent) =>
        sign(options, { type: "resume", agent: target(agent, options.all), cause: options.cause }),
      ),
    );
}

export function recoveryCommands(program: Command): void {
  define(program, {
    usage: "recover",
    summary: "Accept a restored ledger or a corrected clock",
    examples: [`recover --cause "restored last night's backup"`],
    server: "used",
  })
    .requiredOption("--cause <text>", "what happened")
    .option("--restored", "the ledger was restored, though this machine cannot tell")
    .action(
      answering<[], { cause: string; restored?: boolean }>((options) =>
        sign(options, { type: "recover", cause: options.cause, restored: options.restored }),
      ),
    );
}
