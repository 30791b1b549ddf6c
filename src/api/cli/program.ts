import { Command, CommanderError } from "commander";
import { type Refusal, toRefusal } from "../../domain/refusal.js";
import { visible } from "../../domain/text.js";
import { VERSION } from "../../domain/version.js";
import { EXIT, note, print } from "./command.js";
import { approvalCommands } from "./commands/approvals.js";
import { authorityCommands } from "./commands/authority.js";
import { recoveryCommands, stopCommands } from "./commands/control.js";
import { driftCommands } from "./commands/drift.js";
import { gateCommands } from "./commands/gate.js";
import { historyCommands } from "./commands/history.js";
import { integrityCommands } from "./commands/integrity.js";
import { erasureCommands, executionCommands, settlingCommands } from "./commands/operations.js";
import { peopleCommands } from "./commands/people.js";
import { policyCommands } from "./commands/policy.js";
import { projectCommands } from "./commands/project.js";
import { reportCommands } from "./commands/report.js";
import { reviewCommands } from "./commands/review.js";
import { storeCommands } from "./commands/store.js";
import { trialsCommands } from "./commands/trials.js";

const GROUPS: Record<string, readonly ((program: Command) => void)[]> = {
  "Set up:": [projectCommands, peopleCommands],
  "Change authority:": [policyCommands, trialsCommands, stopCommands],
  "Look up authority:": [authorityCommands],
  "Check the prose:": [driftCommands],
  "Act through the gate:": [gateCommands, executionCommands],
  "Decide and settle:": [approvalCommands, settlingCommands],
  "Audit:": [historyCommands, reportCommands, reviewCommands, integrityCommands],
  "Look after the ledger:": [storeCommands, erasureCommands, recoveryCommands],
};

function buildProgram(): Command {
  const program = new Command("grantbook")
    .description("A ledger of what AI agents may do, and of what they did.")
    .version(VERSION)
    .option("--json", "print one JSON value")
    .option("--dir <folder>", "a folder of the project (default: the working folder)")
    .option("--as <person>", "whose key signs, where there are several")
    .option("-y, --yes", "sign without the question; a passphrase is still needed")
    .configureHelp({
      showGlobalOptions: true,
      subcommandTerm: (command) =>
        `${command.name()} ${command.usage().replace("[options]", "").trim()}`,
    })
    .configureOutput({ outputError: () => undefined })
    .helpCommand(false)
    .exitOverride();
  for (const [heading, groups] of Object.entries(GROUPS)) {
    program.commandsGroup(heading);
    for (const register of groups) register(program);
  }
  return program;
}

function refusalOf(error: unknown): Refusal {
  if (!(error instanceof CommanderError)) return toRefusal(error);
  // A mistyped option may have a secret attached to it.
  const cause = error.message
    .replace(/^error: /, "")
    .replace(/(unknown option '[^=']*)=.*'/s, "$1'");
  // Words that were meant as one value are not quoted either.
  const shown = cause.replace(/^(too many arguments.*got \d+).*/s, "$1.");
  return {
    code: "bad_input",
    message: error.code === "commander.help" ? "Name a command." : `${shown} See --help.`,
  };
}

export async function runProgram(argv: readonly string[]): Promise<void> {
  try {
    await buildProgram().parseAsync(argv, { from: "user" });
  } catch (error) {
    if (error instanceof CommanderError && error.exitCode === 0) return;
    const { code, message, details } = refusalOf(error);
    const exit = code === "bad_input" || code === "not_found" ? EXIT.usage : EXIT.failed;
    note(message.split("\n").map(visible).join("\n"));
    print(
      { json: { error: { code, message, details } }, text: () => [], exit },
      { json: argv.includes("--json") },
    );
  }
}
