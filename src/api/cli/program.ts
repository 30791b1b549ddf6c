import { Command, CommanderError } from "commander";
import { type Refusal, toRefusal } from "../../domain/refusal.js";
import { visible } from "../../domain/text.js";
import { VERSION } from "../../domain/version.js";
import { EXIT, note, print, settleServer } from "./command.js";

/** What agents run on every turn starts without loading the other commands. */
async function commandsFor(first: string | undefined): Promise<(program: Command) => void> {
  if (first === "check" || first === "authorize")
    return (await import("./commands/gate.js")).gateCommands;
  if (first === "grants") return (await import("./commands/authority.js")).authorityCommands;
  return (await import("./commands/all.js")).allCommands;
}

export function buildProgram(register: (program: Command) => void): Command {
  const program = new Command("grantbook")
    .description("A ledger of what AI agents may do, and of what they did.")
    .version(VERSION)
    .option("--json", "print one JSON value")
    .option("--dir <folder>", "a folder of the project (default: the working folder)")
    .option("--as <person>", "whose key signs, where there are several")
    .option("-y, --yes", "sign or restore without the question; a passphrase is still needed")
    .option("--server <url>", "use a server's ledger (default: GRANTBOOK_SERVER)")
    .option("--token-file <file>", "the token for that server (default: GRANTBOOK_TOKEN)")
    .hook("preAction", settleServer)
    .configureHelp({
      showGlobalOptions: true,
      subcommandTerm: (command) =>
        `${command.name()} ${command.usage().replace("[options]", "").trim()}`,
    })
    .configureOutput({ outputError: () => undefined })
    .helpCommand(false)
    .exitOverride();
  register(program);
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

/** A store's address can be given where a file was expected, and come back in any message. */
const masked = (text: string): string =>
  text
    .replace(/(:\/+[^\s:/]*:)(?!PASSWORD@)(?:\S*|(?!\d+[/?\s])[^\n@]*)@/g, "$1***@")
    .replace(/(password\s*=\s*)(?:'[^']*'|[^\s&]+)/gi, "$1***")
    .replace(/(gb[ist]_)[\w.-]{16,}/g, "$1…");

const withoutPasswords = ({ code, message, details }: Refusal): Refusal =>
  JSON.parse(JSON.stringify({ code, message, details }), (_, value) =>
    typeof value === "string" ? masked(value) : value,
  );

export async function runProgram(argv: readonly string[]): Promise<void> {
  try {
    await buildProgram(await commandsFor(argv[0])).parseAsync(argv, { from: "user" });
  } catch (error) {
    if (error instanceof CommanderError && error.exitCode === 0) return;
    const { code, message, details } = withoutPasswords(refusalOf(error));
    const exit = code === "bad_input" || code === "not_found" ? EXIT.usage : EXIT.failed;
    note(message.split("\n").map(visible).join("\n"));
    print(
      { json: { error: { code, message, details } }, text: () => [], exit },
      { json: argv.includes("--json") },
    );
  }
}
