import { runProgram } from "./program.js";

// A reader that stops early, such as `head`, has had what it wanted.
process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  if (error.code !== "EPIPE") throw error;
  process.exit();
});

void runProgram(process.argv.slice(2));
