import type { Command } from "commander";
import { Duration } from "../../../domain/policy/values.js";
import { counted } from "../../../domain/text.js";
import { describeEffects, describeFindings } from "../../../projections/outcomes/operations.js";
import { erase } from "../../../services/operations/erasure.js";
import { type FinishOptions, finish, renew } from "../../../services/operations/finish.js";
import { type Finished, readBackDue } from "../../../services/operations/readback.js";
import { upkeep } from "../../../services/operations/upkeep.js";
import {
  type ResolveOptions,
  resolve,
  type WithdrawOptions,
  withdraw,
} from "../../../services/people/settling.js";
import { unwrap } from "../../../services/result.js";
import { type Answer, decodedBy, define, EXIT, inProject } from "../command.js";
import { withFiles } from "../files.js";
import { readJsonOption } from "../json-input.js";
import { sign } from "../sign.js";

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

export function executionCommands(program: Command): void {
  define(program, {
    usage: "finish <operation>",
    summary: "Record how an operation ended, and read it back",
    examples: [
      `finish op-12 --status succeeded --result '{"id":"r-88"}'`,
      "finish op-12 --status failed --no-effect",
    ],
  })
    .requiredOption("--status <status>", "succeeded, failed or unknown")
    .option(...NO_EFFECT)
    .option("--result <json>", "what the tool returned: JSON, @FILE, or - for standard input")
    .option("--error <text>", "what went wrong")
    .option(...WAIT)
    .action(
      inProject<[string], WithEffect<FinishOptions> & { result?: string }>(
        async (project, options, id) => {
          const { status, error, wait, effect } = options;
          const result =
            options.result === undefined
              ? undefined
              : await readJsonOption("--result", options.result, String);
          const done = await unwrap(
            finish(project, id, { status, result, error, wait, noEffect: !effect }),
          );
          await upkeep(project)();
          return outcomesAnswer(done, [done]);
        },
      ),
    );

  define(program, {
    usage: "renew <operation>",
    summary: "Give a running operation a whole lease again",
    examples: ["renew op-12"],
  }).action(
    inProject<[string]>(async (project, _, id) => {
      const renewed = await unwrap(renew(project, id));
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
        const operations = await unwrap(readBackDue(project, { wait }));
        await upkeep(project)();
        return outcomesAnswer({ operations }, operations);
      }),
    );
}

export function settlingCommands(program: Command): void {
  define(program, {
    usage: "resolve <operation>",
    summary: "Settle an operation whose outcome is in doubt",
    examples: ['resolve op-12 --status failed --no-effect --cause "the bank has no such refund"'],
  })
    .requiredOption("--status <status>", "succeeded or failed")
    .option(...NO_EFFECT)
    .option("--cause <text>", "how you know, for the audit history")
    .action(
      inProject<[string], WithEffect<ResolveOptions>>(async (project, options, id) => {
        const { status, cause, effect } = options;
        const act = resolve(id, { status, cause, noEffect: !effect });
        const answer = await sign(project, options, act, describeFinished);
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
  })
    .option("--cause <text>", "open the withdrawal: why the effect must be taken back")
    .option("--owner <person>", "who sees to it (default: you)")
    .option("--check <text>", "close it: how you checked that the effect is gone")
    .option("--unrecalled <text>", "with --check: what could not be recalled")
    .action(
      inProject<[string], WithdrawOptions>((project, options, id) =>
        sign(project, options, withdraw(id, options)),
      ),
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
