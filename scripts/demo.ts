/** `npm start`: the whole story, told by the real command in a temporary folder and home. */
import { spawnSync } from "node:child_process";
import { cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { parseArgs, styleText } from "node:util";

const { values, positionals } = parseArgs({
  options: { serve: { type: "boolean" } },
  allowPositionals: true,
});
const cli = resolve(positionals[0] ?? "dist/cli.cjs");
const scratch = mkdtempSync(join(tmpdir(), "grantbook-demo-"));
const project = join(scratch, "tidewater");
process.on("exit", () => rmSync(scratch, { recursive: true, force: true }));
if (values.serve) {
  const { serveExample } = await import("./demo-console.js");
  await serveExample(cli, project, join(scratch, "home"));
  process.exit();
}
cpSync("examples/company", project, { recursive: true });

const style = (format: "bold" | "cyan", text: string) =>
  process.stdout.isTTY ? styleText(format, text) : text;
const chapter = (title: string) => console.log(`\n${style("bold", `== ${title}`)}`);
const show = (text: string) => console.log(text.trimEnd().replace(/^(?=.)/gm, "  "));
const quoted = (word: string) => (/^[\w./-]+$/.test(word) ? word : `'${word}'`);

/** Runs a command, shows the lines that `keep` matches, and fails unless it exits as expected. */
function grantbook(words: string[], { exit = 0, keep = /^/ } = {}): string {
  console.log(style("cyan", `\n$ grantbook ${words.map(quoted).join(" ")}`));
  const env = { ...process.env, GRANTBOOK_HOME: join(scratch, "home"), GRANTBOOK_PASSPHRASE: "" };
  const { status, stdout, stderr } = spawnSync(process.execPath, [cli, ...words], {
    cwd: project,
    env,
    encoding: "utf8",
  });
  const lines = stdout.trimEnd().split("\n");
  const kept = lines.filter((line) => keep.test(line));
  show(
    `${kept.join("\n")}${kept.length < lines.length ? `\n(${lines.length - kept.length} more lines)` : ""}\n${stderr}`,
  );
  if (status !== exit) throw new Error(`Expected exit code ${exit}, got ${status}.`);
  return /\b(op|req)-\d+/.exec(stdout)?.[0] ?? "";
}

const authorize = (agent: string, action: string, args: object, exit = 0) =>
  grantbook(["authorize", agent, action, "--args", JSON.stringify(args)], { exit });

function showFile(file: string, from: string, to: string): void {
  const text = readFileSync(join(project, file), "utf8");
  console.log(style("cyan", `\n# ${file}, in part`));
  show(text.slice(text.indexOf(from), text.indexOf(to)));
}

function agentWrites(file: string, content: string): void {
  console.log(style("cyan", `\n# The agent writes ${JSON.stringify(content)} to ${file}`));
  mkdirSync(dirname(join(project, file)), { recursive: true });
  writeFileSync(join(project, file), content);
}

const INSTRUCTIONS = "agents/clerk/AGENTS.md";

chapter("Inês runs a bookshop with three agents. She signs their policy into force.");
grantbook(["init", "--owner", "ines", "--no-passphrase"]);
grantbook(["apply", "--yes"], { keep: /clerk gains|^Signed|^Wrote/ });

chapter("Each instruction file now says what the gate will do.");
showFile(INSTRUCTIONS, "### Do these", "### Reading these lists");
grantbook(["who-can", "order.refund"]);
grantbook(["check", "clerk", "stock.read", "books/9780141439518"]);
grantbook(["check", "clerk", "stock.update", "--args", '{"isbn":"rare-7","count":0}'], { exit: 3 });

chapter("A refund past the limit needs a person. The approval fits that operation only, once.");
const refund = { order: "1042", amount: 65, currency: "EUR" };
const request = authorize("clerk", "order.refund", refund, 4);
grantbook(["approve", request, "--yes"]);
authorize("clerk", "order.refund", { ...refund, amount: 650 }, 4);
const refunded = authorize("clerk", "order.refund", refund);
authorize("clerk", "order.refund", refund, 3);
grantbook(["finish", refunded, "--status", "succeeded"]);

chapter('"Done" is checked against the system itself.');
const review = { path: "drafts/persuasion.md", content: "DRAFT: Austen at her wisest." };
const drafted = authorize("scribe", "review.draft", review);
agentWrites(review.path, review.content);
grantbook(["finish", drafted, "--status", "succeeded"]);
const next = { path: "drafts/emma.md", content: "DRAFT: A comedy of self-deception." };
const botched = authorize("scribe", "review.draft", next);
agentWrites(next.path, "TODO");
grantbook(["finish", botched, "--status", "succeeded"], { exit: 1 });
grantbook(["report"], { exit: 0 });

chapter("One revocation changes the gate and the prose together.");
grantbook(["revoke", "clerk-refunds", "--yes"]);
grantbook(["check", "clerk", "order.refund", "--args", JSON.stringify({ ...refund, amount: 5 })], {
  exit: 3,
});
showFile(INSTRUCTIONS, "### Do these", "### These need approval");

chapter("The history says who did what, and proves that it is whole.");
grantbook(["log"]);
grantbook(["why", refunded]);
grantbook(["verify"]);

console.log(
  "\nThe policy is examples/company/grantbook.yaml. Everything above ran in a temporary folder, now removed.",
);
console.log(
  `To open the console on this example, with a month of history: ${style("bold", "npm start -- --serve")}`,
);
