/** The command's own parser, with nothing behind it. */
import { allCommands } from "../../src/api/cli/commands/all.js";
import { buildProgram } from "../../src/api/cli/program.js";

export const newProgram = () => buildProgram(allCommands);

export const below = (command) => command.commands.flatMap((each) => [each, ...below(each)]);

/** Nothing, if the words parse. */
export function complaintAt(words) {
  const program = newProgram();
  for (const command of below(program)) if (command.commands.length === 0) command.action(() => {});
  try {
    program.parse(words, { from: "user" });
  } catch (error) {
    return error.message;
  }
}
