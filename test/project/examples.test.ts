/** Every fenced block of the README and the manual is tried here, or listed with its reason. */
import { execFileSync, spawnSync } from "node:child_process";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { dump, load } from "js-yaml";
import { describe, expect, test } from "vitest";
import { run } from "../hooks/support.js";
import { errorsIn } from "../policy/support.js";
import { BUILT_CLI, BUILT_LIBRARY, EXAMPLE_POLICY, openCompany } from "../support/company.js";
import { serveCompany } from "../support/server.js";
import { BLOCKS, blockAt } from "./pages.js";
import { complaintAt } from "./parser.js";
import { SCENES } from "./scenes.js";
import { openTerminal } from "./terminal.js";

/** By the start of their names. */
const NOT_TRIED_HERE = {
  "README: npm ci": "It installs and runs this suite; demo.test.ts runs the demo",
  "drift: { source": "A sketch of a shape",
  "drift: Never force-push": "Prose, whose comment the tests of drift cover",
  "format: {": "test/integrity/format.test.ts computes this digest",
  "instruction-files: # Your own": "A sketch, with a stand-in for the generated text",
  "notifications: POST": "A sketch; test/jobs/notifications.test.ts pins the real one",
  "policy: grantbook.yaml:": "Errors in a file that the page does not show",
  "server: server {": "test:browser runs it in nginx",
  "stores: BEGIN": "test:databases runs it in PostgreSQL",
  "stores: GRANT SELECT": "It needs PostgreSQL",
  "stores: GRANTBOOK_TEST_ESDB": "It needs a real EventStoreDB",
};

const isListed = ({ name }) => Object.keys(NOT_TRIED_HERE).some((start) => name.startsWith(start));
const untried = new Set(BLOCKS.filter((block) => !isListed(block)));

/** Takes the blocks that the next test will try. */
function take(isOne) {
  const taken = [...untried].filter(isOne);
  if (taken.length === 0) throw new Error(`No block is left for ${isOne}`);
  for (const block of taken) untried.delete(block);
  return taken;
}
const named = (start) => take(({ name }) => name.startsWith(start))[0].text;
const written = (...languages) => take(({ language }) => languages.includes(language));
const eachOf = (blocks, body) => {
  for (const block of blocks) test(block.name, () => body(block));
};

describe("commands", () => {
  /** Without times, ids, positions, hashes and the widths of columns. */
  const steady = (output) =>
    output
      .replace(/\d{4}-\d\d-\d\d([T ]\d\d:[\d:.]+Z?)?(?<!\.)/g, "TIME")
      .replace(/\b(op|req|esc|tok)-\d+/g, "$1-N")
      .replace(/^ *\d+(?= +TIME)/gm, "N")
      .replace(/\b[\da-f]{16,}\b/g, "HASH")
      .replace(/ +/g, " ")
      .trim();

  /** A line that is only `…` stands for any lines. */
  function expectShown(output, shown) {
    const parts = steady(shown).split(/^…$/m);
    const escaped = parts.map((part) => part.replace(/[^\w\s]/g, "\\$&"));
    if (!new RegExp(`^${escaped.join("[^]*")}$`).test(steady(output)))
      expect(steady(output)).toBe(steady(shown));
  }

  function stepsOf({ language, text }) {
    const joined = text.replaceAll("\\\n", "").replaceAll("\nelse", "; else");
    if (language === "sh") return joined.match(/^[^#\n].*/gm).map((line) => ({ line }));
    const steps = [...joined.matchAll(/^\$ (.*)\n((?:(?!\$ ).*\n)*)/gm)];
    expect(steps).not.toEqual([]);
    return steps.map(([, line, shown]) => ({ line, shown }));
  }

  eachOf(written("sh", "console"), async (block) => {
    const terminal = await openTerminal();
    for (const { line, shown } of stepsOf(block)) {
      const name = `${block.name.split(":")[0]}: ${line}\n`;
      const [, scene = []] = Object.entries(SCENES).find(([start]) => name.startsWith(start)) ?? [];
      for (const step of scene) await (step.call ? step(terminal) : terminal.type(step));
      const { exit, output } = await terminal.type(line);
      if (shown) expectShown(output, shown);
      else expect(exit, `${line}\n${output}`).toBe(Number(/#.*exits (\d)/.exec(line)?.[1] ?? 0));
    }
  });

  eachOf(
    take(({ text }) => text.includes('"command": "grantbook"')),
    ({ text }) => {
      const settings = JSON.parse(text);
      expect(complaintAt((settings.mcpServers?.filesystem ?? settings).args)).toBeUndefined();
    },
  );

  const catalogue = named("claims: [{");
  test("the catalogue's alias is understood", async () => {
    const { append, type } = await openTerminal();
    append("catalogue.json", catalogue);
    append("AGENTS.md", "Never give money back.\n");
    const { output } = await type("grantbook claims AGENTS.md --actions catalogue.json");
    expect(output).toMatch(/never +order\.refund/);
  });
});

describe("policies", () => {
  const cases = named("trials: - name");
  test("the cases pass", async () => {
    const { append, type } = await openTerminal();
    append("cases.yaml", cases);
    const { trials } = JSON.parse((await type("grantbook trials cases.yaml --json")).output);
    expect(trials.at(-1)).toMatchObject({ id: "cases", status: "passed" });
  });

  const isMapping = (value) => value?.constructor === Object;
  const merged = (base, part) =>
    isMapping(base) && isMapping(part)
      ? Object.entries(part).reduce(
          (all, [key, value]) => Object.assign(all, { [key]: merged(base[key], value) }),
          base,
        )
      : part;

  /** A fragment goes into the example company's policy, where its first key belongs. */
  function policyWith(text) {
    const part = load(text);
    if (part.timezone) return text;
    const action = { risk: "R1", args: { path: "string", content: "text" } };
    const placed = text.startsWith(" ")
      ? { mandates: part }
      : part.budgets
        ? { mandates: { "clerk-refunds": part } }
        : part.args || part.readback
          ? { actions: { "new.action": { ...action, ...part } } }
          : part;
    return dump(merged(load(EXAMPLE_POLICY), placed));
  }

  eachOf(written("yaml"), ({ text }) => expect(errorsIn(policyWith(text))).toEqual([]));

  const entries = named("identity: Under mandate");
  test("the prose that is shown is the clerk's", async () => {
    const prose = (await openCompany()).read("agents/clerk/AGENTS.md");
    expect(prose).toContain(entries.trim());
    expect(prose).toContain(
      readFileSync("README.md", "utf8")
        .match(/(?<=^> ).*/gm)
        .join(" "),
    );
    expect(EXAMPLE_POLICY.replace(/.*stop_after.*\n/, "")).toContain(
      blockAt("README: mandates").replace("mandates:\n", ""),
    );
  });
});

describe("programs", () => {
  const runScript = ({ dir, home }, script) =>
    execFileSync(
      process.execPath,
      ["--input-type=module", "-e", script.replace('"grantbook"', `"${BUILT_LIBRARY}"`)],
      { cwd: dir, env: { ...process.env, GRANTBOOK_HOME: home }, encoding: "utf8" },
    );

  const refunding = named("README: import");
  test("the README's is verified", async () => {
    const shop =
      "const made = new Map(), shop = { refund: (a) => made.set(a.order, a).size, findRefund: (o) => made.get(o) };";
    const script = `${shop}${refunding}console.log(verdict, outcome);`;
    expect(runScript(await openCompany(), script)).toBe("allow verified\n");
  });

  const counting = named("library: import");
  test("the library page's prints what it says", async () => {
    const said = counting.match(/(?<=console\.log.*\/\/ ).*\n/g).join("");
    expect(runScript(await openCompany(), counting)).toBe(said);
  });

  const python = named("remote: from grantbook");
  test("the Python function is guarded", async () => {
    const company = await serveCompany();
    const env = {
      PATH: process.env.PATH,
      PYTHONPATH: resolve("examples/python"),
      GRANTBOOK_SERVER: company.url,
      GRANTBOOK_TOKEN: (await company.asAgent("clerk")).token,
    };
    const script = `class bank: refund = print\n${python}refund("17", 5)`;
    expect((await run("python3", ["-B", "-c", script], { env })).stdout).toBe("17 5 EUR\n");
    expect((await company.ledger.report()).totals).toMatchObject({ claimed: 1 });
  });

  /** What the fragments leave to the reader. A block's own names hide these. */
  const GIVEN = `
    declare const ledger: import("grantbook").Ledger, operation: import("grantbook").Operation;
    declare const tool: typeof import("@openai/agents-core").tool;
    declare const bank: { refund(...args: unknown[]): Promise<{ id: string }>; find(id?: string): Promise<object> };
    declare const url: string, token: string, prompt: string, description: string, agent: string;
    declare const signal: AbortSignal, model: import("ai").LanguageModel, session: { system: string };
    declare const inputSchema: import("zod").ZodObject<{ order: import("zod").ZodString }>;
    declare const parameters: typeof inputSchema;
    declare function execute(input: { order: string }): Promise<string>;
    declare function errorFunction(): string;`;

  const typed = written("ts");
  test("the TypeScript has the library's types", () => {
    const folder = join(dirname(BUILT_CLI), "examples");
    const write = (file, text) => {
      writeFileSync(join(folder, file), text);
      return file;
    };
    mkdirSync(folder);
    const files = [
      write("given.d.ts", GIVEN),
      write("wrong.ts", "ledger.authorise(operation);"),
      ...typed.map(({ page, text }, index) => {
        const remote = 'declare const ledger: import("grantbook").RemoteLedger;';
        const isRemote = page === "docs/remote.md" && !text.includes("const ledger");
        return write(`${page.slice(5, -3)}-${index}.ts`, text + (isRemote ? remote : ""));
      }),
    ];
    const compilerOptions = {
      ...JSON.parse(readFileSync("tsconfig.json", "utf8")).compilerOptions,
      ...{ noEmit: true, declaration: false, emitDeclarationOnly: false, rootDir: resolve() },
      moduleDetection: "force",
      paths: { grantbook: [resolve("src/api/library.ts")] },
    };
    write("tsconfig.json", JSON.stringify({ compilerOptions, files }));
    const { stdout } = spawnSync(resolve("node_modules/.bin/tsc"), {
      cwd: folder,
      encoding: "utf8",
    });
    expect(stdout.trim().split("\n")).toEqual([expect.stringMatching(/^wrong\.ts.*authorise/)]);
  });
});

test("every block is tried or listed, and each entry of the list is one block", () => {
  expect([...untried].map(({ name }) => name)).toEqual([]);
  for (const start of Object.keys(NOT_TRIED_HERE))
    expect(
      BLOCKS.filter(({ name }) => name.startsWith(start)),
      start,
    ).toHaveLength(1);
});
