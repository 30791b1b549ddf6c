/** Builds the command, the library and the console into dist/. */
import { chmodSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { type BuildOptions, build, type OutputOptions, type Plugin } from "rolldown";
import { buildConsole } from "./build-console.js";

/** Every start needs these, and finding their many small files would double its time. */
const BUNDLED = [
  "@date-fns/tz",
  "big.js",
  "canonicalize",
  "commander",
  "env-paths",
  "fastest-levenshtein",
  "fp-ts",
  "io-ts",
  "jsonpointer",
  "lossless-json",
  "unbash",
];

const { dependencies } = JSON.parse(readFileSync("package.json", "utf8"));
const outdir = process.argv[2] ?? "dist";

const external = Object.keys(dependencies).filter((name) => !BUNDLED.includes(name));

const shared: BuildOptions = {
  platform: "node",
  // Only the ES build of fp-ts can be shaken down to what is used.
  resolve: { mainFields: ["module", "main"], alias: { "fp-ts/lib": "fp-ts/es6" } },
  external: (id) => external.some((name) => id === name || id.startsWith(`${name}/`)),
  checks: { pluginTimings: false },
};

// CommonJS starts sooner than ES modules do, and each command loads only its own chunks.
const command: OutputOptions = {
  dir: outdir,
  format: "cjs",
  dynamicImportInCjs: false,
  comments: { legal: true, jsdoc: false, annotation: false },
};

/** It runs before every tool call, and so is built apart: few files, and nothing that it never uses. */
const hookApart: Plugin = {
  name: "hook-apart",
  transform: {
    filter: { id: /cli[/\\]main\.ts$/ },
    handler: (code) =>
      code.replace('import("../hooks/run.js")', 'Promise.resolve(require("./cli/hook.cjs"))'),
  },
  resolveId: (id) => (id === "./cli/hook.cjs" ? { id, external: true } : null),
};

rmSync(outdir, { recursive: true, force: true });
await build([
  {
    ...shared,
    input: "src/api/cli/main.ts",
    plugins: [hookApart],
    output: {
      ...command,
      entryFileNames: "cli.cjs",
      chunkFileNames: "cli/[name].cjs",
      postBanner: ({ isEntry }) => (isEntry ? "#!/usr/bin/env node" : ""),
    },
  },
  {
    ...shared,
    input: "src/api/hooks/run.ts",
    preserveEntrySignatures: "allow-extension",
    output: { ...command, entryFileNames: "cli/hook.cjs", chunkFileNames: "cli/hook-[name].cjs" },
  },
  {
    ...shared,
    input: "src/api/library.ts",
    output: { dir: outdir, chunkFileNames: "library/[name].js" },
  },
]);
chmodSync(`${outdir}/cli.cjs`, 0o755);
await buildConsole(`${outdir}/console`);

// Their licences ask for the notice to travel with the code.
const notices = BUNDLED.map((name) => {
  const file = readdirSync(`node_modules/${name}`).find((each) => /^licen[cs]e/i.test(each));
  return `${name}\n\n${readFileSync(`node_modules/${name}/${file}`, "utf8")}`;
});
writeFileSync(`${outdir}/BUNDLED-LICENSES.txt`, notices.join("\n\n"));
