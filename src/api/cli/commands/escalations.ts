import type { Command } from "commander";
import { GrantbookError } from "../../../domain/refusal.js";
import { visible } from "../../../domain/text.js";
import type { AnswerReceipt } from "../../../services/escalations/answers.js";
import type { EscalationFilter } from "../../../services/escalations/escalations.js";
import { type Answer, answering, define, fromLedger, gatewayOn } from "../command.js";
import { readJsonOption } from "../json-input.js";
import { signed } from "../sign.js";
import { withUpkeep } from "../upkeep.js";

interface Options {
  readonly agent: string;
  readonly action?: string;
  readonly resource?: string;
  readonly args?: string;
  readonly run?: string;
  readonly domain?: string;
  readonly category?: string;
}

async function operationOf({ action, resource, args, run }: Options) {
  if (action === undefined) {
    if ((resource ?? args ?? run) === undefined) return undefined;
    throw new GrantbookError("bad_input", "--resource, --args and --run go with --action.");
  }
  const parsed = args === undefined ? undefined : await readJsonOption("--args", args);
  return { action: action.normalize(), resource, args: parsed as Record<string, unknown>, run };
}

const told = (json: { readonly message: string }): Answer => ({
  json,
  text: () => [visible(json.message)],
});

export function escalationCommands(program: Command): void {
  define(program, {
    usage: "escalate <question>",
    summary: "Put an agent's question to whoever holds the decision, unless it is the agent's own",
    examples: [
      'escalate "Shall we stock this series?" --agent clerk --domain buying',
      'escalate "May I check this title?" --agent clerk --action stock.read --resource books/1',
    ],
    server: "used",
  })
    .requiredOption("--agent <id>", "the agent that asks")
    .option("--action <id>", "the action of the operation that it is about")
    .option("--resource <resource>", "the operation's resource")
    .option("--args <json>", "the operation's arguments: JSON, @FILE, or - for standard input")
    .option("--run <id>", "the task or session that the operation belongs to")
    .option("--domain <id>", "the area that it lies in")
    .option("--category <kind>", "money, client-commitment, headcount or irreversible")
    .action(
      answering<[string], Options>(async (options, question) => {
        const { agent, domain, category } = options;
        const operation = await operationOf(options);
        const { escalate } = await import("../../../services/escalations/escalate.js");
        const asked = { agent, question, operation, domain, category };
        const escalated = await fromLedger(
          options,
          (project) => withUpkeep(project, escalate(project, asked)),
          async (server) => (await gatewayOn(server, options)).escalate(asked),
        );
        return told(escalated);
      }),
    );

  define(program, {
    usage: "escalations [escalation]",
    summary: "Show the escalations that await an answer, or one in any state",
    examples: ["escalations --to tom", "escalations --agent clerk --all", "escalations esc-12"],
    server: "used",
  })
    .option("--agent <id>", "only those that this agent sent")
    .option("--to <id>", "only those that went to this person or agent")
    .option("--all", "also the latest 100 that are closed")
    .action(
      answering<[string | undefined], EscalationFilter>(async (options, id) => {
        const read = await import("../../../services/escalations/escalations.js");
        const { describeEscalation } = await import("../../../projections/escalations.js");
        if (id !== undefined) {
          const escalation = await fromLedger(
            options,
            ({ log }) => read.findEscalation(log, id),
            (server) => server.get(["escalations", id]),
          );
          return { json: escalation, text: () => describeEscalation(escalation) };
        }
        const filter = { agent: options.agent, to: options.to, all: options.all };
        const escalations = await fromLedger(
          options,
          ({ log }) => read.listEscalations(log, filter),
          (server) => server.all("/escalations", filter),
        );
        const lines = () => escalations.flatMap((each) => ["", ...describeEscalation(each)]);
        return {
          json: { escalations },
          text: () =>
            escalations.length > 0 ? lines().slice(1) : ["No escalation awaits an answer."],
        };
      }),
    );

  define(program, {
    usage: "answer <escalation> <text>",
    summary: "Answer an escalation. An answer grants nothing",
    examples: [
      'answer esc-12 "Offer a voucher instead"',
      'answer esc-14 "Yes, the first two volumes" --agent scout',
    ],
    server: "used",
  })
    .option("--agent <id>", "answer unsigned, as the agent that holds the domain")
    .action(
      answering<[string, string], { agent?: string }>(async (options, id, text) => {
        const { agent } = options;
        if (agent !== undefined && options.as !== undefined)
          throw new GrantbookError("bad_input", "Give --agent or --as, not both.");
        if (agent === undefined)
          return told(
            await signed<AnswerReceipt>(options, { type: "answer", escalation: id, text }),
          );
        const { answerAsAgent } = await import("../../../services/escalations/answers.js");
        const receipt = await fromLedger(
          options,
          (project) => answerAsAgent(project, id, { agent, text }),
          (server) => server.post(["escalations", id, "answer"], { agent, text }),
        );
        return told(receipt);
      }),
    );
}
