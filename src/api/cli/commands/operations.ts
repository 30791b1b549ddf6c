import type { Command } from "commander";
import { Duration, MINUTE } from "../../../domain/policy/values.js";
import { orThrow } from "../../../domain/refusal.js";
import { counted } from "../../../domain/text.js";
import { describeEffects, describeFindings } from "../../../projections/outcomes/operations.js";
import { erase } from "../../../services/operations/erasure.js";
import {
  type FinishOptions,
  finish,
  readReport,
  renew,
} from "../../../services/operations/finish.js";
import { type Finished, readBackDue } from "../../../services/operations/readback.js";
import type { ResolveOptions, WithdrawOptions } from "../../../services/people/settling.js";
import { unwrap } from "../../../services/result.js";
import { PATIENT } from "../../remote/authority.js";
import {
  type Answer,
  answering,
  decodedBy,
  define,
  EXIT,
  fromLedger,
  type GlobalOptions,
  inProject,
} from "../command.js";
import { withFiles } from "../files.js";
import { readJsonOption } from "../json-input.js";
import type { Server } from "../server.js";
import { sign } from "../sign.js";
import { withUpkeep } from "../upkeep.js";

/** `--no-effect` reads to the parser as the negation of an `effect` that is true by default. */
type WithEffect<Options> = Omit<Options, "noEffect"> & { readonly effect: boolean };

const NO_EFFECT = [
  "--no-effect",
  "with failed: nothing happened, so the budget comes back",
] as const;
const WAIT = [
  "--wait <duration>",
  "the longest to wait now for a lagging system",
  decodedBy(Duration),
] as const;

function describeFinished(done: Finished): string[] {
  const { operationId, status, outcome, readbackDue, suspended = [] } = done;
  return [
    `${operationId} ${outcome === status ? status : `${status}, ${outcome}`}: ${describeEffects(done.effects)}`,
    ...describeFindings(done).map((line) => `  ${line}`),
    ...(outcome === "claimed" && !readbackDue ? ["  Nothing checked that it happened."] : []),
    ...(readbackDue
      ? [`  The system has until ${readbackDue} to catch up. grantbook readback looks again.`]
      : []),
    ...suspended.map((id) => `  Mandate ${id} is now suspended, until a person resumes its agent.`),
  ];
}

const isFault = ({ outcome }: Finished) => outcome === "mismatched" || outcome === "unreadable";

function outcomesAnswer(json: unknown, outcomes: readonly Finished[]): Answer {
  const text = () =>
    outcomes.length > 0 ? outcomes.flatMap(describeFinished) : ["No readback is due."];
  return withFiles(
    { json, text, exit: outcomes.some(isFault) ? EXIT.failed : 0 },
    outcomes.flatMap(({ files = [] }) => files),
  );
}

/** A server waits a minute at most, and reads again by itself. A suspension changes the prose. */
async function finishAt(server: Server, options: GlobalOptions, id: string, report: FinishOptions) {
  orThrow(readReport(report, undefined));
  const body = { ...report, wait: report.wait && Math.min(report.wait, MINUTE) };
  const done = await server.post<Finished>(["operations", id, "finish"], body, PATIENT);
  if (done.suspended === undefined) return done;
  const { filesAfterChange } = await import("../../remote/signing.js");
  return { ...done, files: await filesAfterChange(server, options) };
}

export function executionCommands(program: Command): void {
  define(program, {
    usage: "finish <operation>",
    summary: "Record how an operation ended, and read it back",
    examples: [
      `finish op-12 --status succeeded --result '{"id":"r-88"}'`,
      "finish op-12 --status failed --no-effect",
    ],
    server: "used",
  })
    .requiredOption("--status <status>", "succeeded, failed or unknown")
    .option(...NO_EFFECT)
    .option("--result <json>", "what the tool returned: JSON, @FILE, or - for standard input")
    .option("--error <text>", "what went wrong")
    .option(...WAIT)
    .action(
      answering<[string], WithEffect<FinishOptions> & { result?: string }>(async (options, id) => {
        const { status, error, wait, effect } = options;
        const result =
          options.result === undefined
            ? undefined
            : await readJsonOption("--result", options.result, String);
        const report = { status, result, error, wait, noEffect: !effect };
        const done = await fromLedger(
          options,
          (project) => withUpkeep(project, finish(project, id, report)),
          (server) => finishAt(server, options, id, report),
        );
        return outcomesAnswer(done, [done]);
      }),
    );

  define(program, {
    usage: "renew <operation>",
    summary: "Give a running operation a whole lease again",
    examples: ["renew op-12"],
    server: "used",
  }).action(
    answering<[string]>(async (options, id) => {
      const renewed = await fromLedger(
        options,
        (project) => renew(project, id),
        (server) => server.post(["operations", id, "renew"]),
      );
      return {
        json: renewed,
        text: () => [`${renewed.operationId} may run until ${renewed.leaseEnds}.`],
      };
    }),
  );

  define(program, {
    usage: "readback",
    summary: "Run the readbacks that are still due",
    examples: ["readback", "readback --wait 2m"],
  })
    .option(...WAIT)
    .action(
      inProject<[], { wait?: number }>(async (project, { wait }) => {
        const operations = await withUpkeep(project, readBackDue(project, { wait }));
        return outcomesAnswer({ operations }, operations);
      }),
    );
}

export function settlingCommands(program: Command): void {
  define(program, {
    usage: "resolve <operation>",
    summary: "Settle an operation whose outcome is in doubt",
    examples: ['resolve op-12 --status failed --no-effect --cause "the bank has no such refund"'],
    server: "used",
  })
    .requiredOption("--status <status>", "succeeded or failed")
    .option(...NO_EFFECT)
    .option("--cause <text>", "how you know, for the audit history")
    .action(
      answering<[string], WithEffect<ResolveOptions>>(async (options, operation) => {
        const { status, cause, effect } = options;
        const intent = { type: "resolve", operation, status, cause, noEffect: !effect } as const;
        const answer = await sign(options, intent, describeFinished);
        return isFault(answer.json as Finished) ? { ...answer, exit: EXIT.failed } : answer;
      }),
    );

  define(program, {
    usage: "withdraw <operation>",
    summary: "Track taking back an effect that has been made",
    examples: [
      'withdraw op-12 --cause "wrong price" --owner tom',
      'withdraw op-12 --check "the page now gives 404" --unrecalled "40 feed copies"',
    ],
    server: "used",
  })
    .option("--cause <text>", "open the withdrawal: why the effect must be taken back")
    .option("--owner <person>", "who sees to it (default: you)")
    .option("--check <text>", "close it: how you checked that the effect is gone")
    .option("--unrecalled <text>", "with --check: what could not be recalled")
    .action(
      answering<[string], WithdrawOptions>((options, operation) => {
        const { cause, owner, check, unrecalled } = options;
        return sign(options, { type: "withdraw", operation, cause, owner, check, unrecalled });
      }),
    );
}

export function erasureCommands(program: Command): void {
  define(program, {
    usage: "erase",
    summary: "Erase the payloads that are past their retention",
    examples: ["erase"],
  }).action(
    inProject(async ({ log }) => {
      const done = await unwrap(erase(log));
      return { json: done, text: () => [`Erased ${counted(done.erased, "payload")}.`] };
    }),
  );
}
