import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import {
  BUILT_LIBRARY,
  EXAMPLE_POLICY,
  openCompany,
  runCli,
  temporaryPlace,
} from "../support/company.js";

const PAGES = [
  "README.md",
  ...readdirSync("docs")
    .filter((name) => name.endsWith(".md"))
    .map((name) => `docs/${name}`),
];
const README = readFileSync("README.md", "utf8");

const blocks = (page, language) =>
  [...readFileSync(page, "utf8").matchAll(/^```(\w+)\n(.*?)^```/gms)]
    .filter((match) => match[1] === language)
    .map((match) => match[2]);

const runScript = ({ dir, home }, script) =>
  execFileSync(
    process.execPath,
    ["--input-type=module", "-e", script.replace('"grantbook"', `"${BUILT_LIBRARY}"`)],
    {
      cwd: dir,
      env: { ...process.env, GRANTBOOK_HOME: home },
      encoding: "utf8",
    },
  );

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

test("the README's first commands work in an empty folder", async () => {
  const place = temporaryPlace();
  const lines = blocks("README.md", "sh")
    .find((block) => block.startsWith("grantbook init --owner"))
    .trim()
    .split("\n");
  for (const line of lines) {
    const words = line.replace(/#.*/, "").trim().split(" ").slice(1);
    const { exit, stderr } = await runCli(place, [...words, "--yes"], {
      env: { GRANTBOOK_PASSPHRASE: "a test" },
    });
    expect(exit, `${line}: ${stderr}`).toBe(0);
  }
});

test("the README's mandate gives the prose that it shows, and its program runs", async () => {
  const company = await openCompany();
  expect(EXAMPLE_POLICY.replace(/.*stop_after.*\n/, "")).toContain(
    blocks("README.md", "yaml")[0].replace("mandates:\n", ""),
  );
  expect(company.read("agents/clerk/AGENTS.md")).toContain(README.match(/(?<=^> ).*/gm).join(" "));
  const shop =
    "const made = new Map(), shop = { refund: (a) => made.set(a.order, a).size, findRefund: (o) => made.get(o) };";
  expect(
    runScript(company, `${shop}${blocks("README.md", "js")[0]}console.log(verdict, outcome);`),
  ).toBe("allow verified\n");
});

test("the library page's program prints what it says", async () => {
  expect(runScript(await openCompany(), blocks("docs/library.md", "js")[0])).toBe(
    "allow\nclaimed\n",
  );
});
