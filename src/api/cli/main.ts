import { cacheCodeIn } from "../hooks/code-cache.js";

const argv = process.argv.slice(2);

if (argv[0] === "hook" && !argv.includes("--help") && !argv.includes("-h")) {
  const home = argv.includes("--home")
    ? argv[argv.indexOf("--home") + 1]
    : process.env.GRANTBOOK_HOME;
  if (home) cacheCodeIn(home);
  void import("../hooks/run.js").then(({ runHook }) => runHook(argv));
} else {
  // A reader that stops early, such as `head`, has had what it wanted.
  process.stdout.on("error", (error: NodeJS.ErrnoException) => {
    if (error.code !== "EPIPE") throw error;
    process.exit();
  });
  void import("./program.js").then(({ runProgram }) => runProgram(argv));
}
