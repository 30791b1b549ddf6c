/** Builds the command and the library into dist/. */
import { readFileSync, rmSync } from "node:fs";
import { type BuildOptions, build } from "esbuild";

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
];

const { dependencies } = JSON.parse(readFileSync("package.json", "utf8"));
const outdir = process.argv[2] ?? "dist";

const shared: BuildOptions = {
  bundle: true,
  platform: "node",
  target: "node20",
  mainFields: ["module", "main"],
  // Only the ES build of fp-ts can be shaken down to what is used.
  alias: { "fp-ts/lib": "fp-ts/es6" },
  external: Object.keys(dependencies).filter((name) => !BUNDLED.includes(name)),
  logLevel: "warning",
};

rmSync(outdir, { recursive: true, force: true });
await Promise.all([
  // One CommonJS file starts sooner than ES modules do.
  build({
    ...shared,
    entryPoints: ["src/api/cli/main.ts"],
    outfile: `${outdir}/cli.cjs`,
    format: "cjs",
    banner: { js: "#!/usr/bin/env node" },
  }),
  build({ ...shared, entryPoints: ["src/api/library.ts"], outdir, format: "esm", splitting: true }),
]);
