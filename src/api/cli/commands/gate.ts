import { type Command, Option } from "commander";
import { type Call, readCall } from "../../../domain/gate/call.js";
import { ledgerFault } from "../../../domain/gate/notices.js";
import { Duration } from "../../../domain/policy/values.js";
import { GrantbookError, orThrow } from "../../../domain/refusal.js";
import { visible } from "../../../domain/text.js";
import type { Decision } from "../../../domain/verdict.js";
import { check } from "../../../services/operations/gate.js";
import { authorizeIn, upkeep } from "../../../services/operations/upkeep.js";
import type { Project } from "../../../services/project/project.js";
import type { RemoteGateway } from "../../remote/gateway.js";
import {
  type Answer,
  answering,
  decodedBy,
  define,
  EXIT,
  fromLedger,
  type GlobalOptions,
  gatewayOn,
  type Help,
  note,
  toJson,
} from "../command.js";
import { readJsonOption } from "../json-input.js";
import { type AtOptions, asOf, atOption, standpointFor } from "../past.js";

interface CallOptions extends GlobalOptions {
  readonly args?: string;
  readonly key?: string;
  readonly run?: string;
  readonly requestedBy?: string;
}

type Words = [agent: string, action: string, resource: string | undefined];

const defineGateCommand = (program: Command, help: Help) =>
  define(program, { ...help, server: "used" })
    .option("--args <json>", "the arguments: JSON, @FILE, or - for standard input")
    .option("--key <key>", "makes a retry safe: a key allows only once")
    .option("--run <id>", "the task or session that this belongs to")
    .option(
      "--requested-by <who>",
      "on whose request the agent acts; recorded, and decides nothing",
    )
    .addHelpText("after", "\nExit code: 0 allow, 3 block, 4 needs approval, 5 insufficient data.");

async function callOf(options: CallOptions, [agent, action, resource]: Words): Promise<Call> {
  const { key, run, requestedBy } = options;
  const args =
    options.args === undefined ? undefined : await readJsonOption("--args", options.args);
  return orThrow(
    readCall({
      agent: agent.normalize(),
      action: action.normalize(),
      resource,
      args,
      key,
      run,
      requestedBy,
    }),
  );
}

function decisionAnswer(decision: Decision): Answer {
  const { verdict, reason, message, operationId, requestId, recorded } = decision;
  return {
    json: decision,
    text: () => [
      [`${verdict} (${reason})`, operationId ?? requestId].join(" ").trim(),
      visible(message),
      ...(recorded?.result === undefined ? [] : [`Result: ${visible(toJson(recorded.result))}`]),
    ],
    exit: verdict === "allow" ? 0 : EXIT[verdict],
  };
}

/** A ledger that cannot even be opened is a verdict too, for callers that read only verdicts. */
async function ask(
  options: CallOptions,
  words: Words,
  here: (project: Project, call: Call) => Promise<Decision>,
  there: (gateway: RemoteGateway, call: Call) => Promise<Decision>,
) {
  const call = await callOf(options, words);
  const decision = await fromLedger(
    options,
    (project) => here(project, call),
    // Only a process that goes on running has an identity to reload.
    async (server) => ({
      ...(await there(await gatewayOn(server, options), call)),
      identityVersion: undefined,
    }),
  ).catch((error) => {
    if (error instanceof GrantbookError && error.code === "ledger_fault")
      return ledgerFault(error.message);
    throw error;
  });
  return decisionAnswer(decision);
}

const AUTHORITY_ALONE =
  "This answer is from Authority alone: budgets count as having room, and approvals, keys and running operations play no part.";

async function askAt(options: CallOptions & AtOptions, words: Words): Promise<Answer> {
  const call = await callOf(options, words);
  const standpoint = await standpointFor(options, call.agent);
  const { View } = await import("../../view.js");
  const { verdict, reason, message, grant } = new View(standpoint).check(call);
  const decision = { verdict, reason, message, grant };
  return asOf(standpoint.at, {
    ...decisionAnswer(decision),
    json: { ...decision, authorityOnly: true },
    warnings: [AUTHORITY_ALONE],
  });
}

export function gateCommands(program: Command): void {
  defineGateCommand(program, {
    usage: "check <agent> <action> [resource]",
    summary: "Ask what the gate would answer, recording nothing",
    examples: [
      "check clerk stock.read books/9780141439518",
      `check clerk order.refund --args '{"order":"17","amount":12.5,"currency":"EUR"}'`,
      "check clerk stock.read books/9780141439518 --at 2030-01-08",
    ],
  })
    .addOption(atOption())
    .action(
      answering<Words, CallOptions & AtOptions>((options, ...words) =>
        options.at === undefined
          ? ask(
              options,
              words,
              ({ log }, call) => check(log, call),
              (gateway, call) => gateway.check(call),
            )
          : askAt(options, words),
      ),
    );

  defineGateCommand(program, {
    usage: "authorize <agent> <action> [resource]",
    summary: "Decide and record an operation; on allow, it has started",
    examples: [
      "authorize clerk stock.read books/9780141439518",
      "authorize clerk mail.send --args @mail.json --wait 10m",
    ],
  })
    .addOption(
      new Option("--wait [duration]", "if approval is needed, wait for people to decide")
        .preset("7d")
        .argParser(decodedBy(Duration)),
    )
    .action(
      answering<Words, CallOptions & { wait?: number }>((options, ...words) => {
        const { wait = 0 } = options;
        const onRequest = ({ requestId }: Decision) =>
          wait && note(`Waiting for a decision on ${requestId}.`);
        return ask(
          options,
          words,
          async (project, call) => {
            const decision = await authorizeIn(project, call, wait, onRequest);
            if (decision.reason !== "ledger_fault") await upkeep(project)();
            return decision;
          },
          (gateway, call) => gateway.authorize(call, wait, onRequest),
        );
      }),
    );
}
