import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { PAGES } from "./pages.js";
import { below, complaintAt, newProgram } from "./parser.js";

const README = readFileSync("README.md", "utf8");

const pathOf = (command) =>
  command.parent ? `${pathOf(command.parent)} ${command.name()}` : command.name();

function helpOf(command) {
  let help = "";
  command.configureOutput({ writeOut: (text) => (help += text) }).outputHelp();
  return help;
}

const wordsOf = (line) =>
  line
    .replace(/ [<>].*/, "")
    .match(/"[^"]*"|'[^']*'|\S+/g)
    .slice(1)
    .map((word) => word.replace(/^(["'])(.*)\1$/, "$2"));

test("the README lists every page, and every link and source path leads somewhere", () => {
  for (const page of PAGES.slice(1)) expect(README).toContain(`(${page})`);
  const broken = PAGES.flatMap((page) => {
    const text = readFileSync(page, "utf8");
    const links = [...text.matchAll(/\]\((?!https?:|#)([^)#]+)/g)].map(([, path]) =>
      join(dirname(page), path),
    );
    const sources = [
      ...text.matchAll(
        /`((?:src\/(?:api|services|ledger|projections|domain)|test|scripts)\/[\w/.-]+)`/g,
      ),
    ].map(([, path]) => path);
    return [...links, ...sources]
      .filter((path) => !existsSync(path))
      .map((path) => `${page}: ${path}`);
  });
  expect(broken).toEqual([]);
});

test("every command is under a task, in the manual, and has examples that parse", () => {
  const program = newProgram();
  const manual = readFileSync("docs/commands.md", "utf8");
  expect(helpOf(program)).toMatch(/^Set up:\n {2}init /m);
  expect(helpOf(program)).not.toContain("Commands:");
  for (const command of below(program)) {
    const path = pathOf(command);
    expect(manual).toMatch(new RegExp(`\`${path.replace("grantbook ", "")}[ \`]`));
    const examples = helpOf(command).match(new RegExp(`(?<=^  )${path}( .*)?$`, "gm"));
    expect(examples, path).not.toBeNull();
    for (const line of examples) expect(complaintAt(wordsOf(line)), line).toBeUndefined();
  }
});

test("commands in running text name real commands and options", () => {
  const spans = PAGES.flatMap(
    (page) => readFileSync(page, "utf8").match(/(?<=`)grantbook [a-z][^`]*(?=`)/g) ?? [],
  );
  expect(spans).toContain("grantbook why op-8");
  expect(complaintAt(["log", "--folow"])).toContain("unknown option");
  // A sentence may name a command without the rest of its line.
  const unknown = spans.filter((span) => /unknown/.test(complaintAt(wordsOf(span))));
  expect(unknown).toEqual(["grantbook session"]); // The text that a session signs.
});
