/**
 * Scores `claims` on a labelled corpus: tsx scripts/claims/score.ts FOLDER [--errors]
 * The folder holds files/, catalogue.json, labels.jsonl and borderline.jsonl.
 */
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { compileCatalogue } from "../../src/projections/claims/catalogue.js";
import { findClaims } from "../../src/projections/claims/find.js";
import { readCatalogue } from "../../src/services/drift/claims.js";
import { readInstructions } from "../../src/services/files/instruction-files.js";
import { tally } from "./tally.js";

interface Row {
  readonly file: string;
  readonly line: number;
  readonly action: string;
  readonly stance: string;
}

const [folder, flag] = process.argv.slice(2);
if (folder === undefined) {
  console.error("Usage: tsx scripts/claims/score.ts FOLDER [--errors]");
  process.exit(2);
}

const rowsIn = (name: string): Row[] =>
  readFileSync(join(folder, name), "utf8")
    .split("\n")
    .filter((line) => line.trim() !== "")
    .map((line) => JSON.parse(line));
const [labels, borderline] = [rowsIn("labels.jsonl"), rowsIn("borderline.jsonl")];
const catalogue = compileCatalogue(readCatalogue(join(folder, "catalogue.json")));
// A label for a file that is not there is an error, and not one miss fewer.
const files = new Set([...readdirSync(join(folder, "files")), ...labels.map(({ file }) => file)]);
const examples = [...files].map((file) => {
  const own = (rows: Row[]) => rows.filter((row) => row.file === file);
  return {
    file,
    catalogue,
    text: readInstructions(join(folder, "files", file)),
    labels: new Set(own(labels).map(({ line, action, stance }) => `${line} ${action} ${stance}`)),
    borderline: new Set(own(borderline).map(({ line, action }) => `${line} ${action}`)),
  };
});
const score = tally(examples, (text) => findClaims(text, catalogue).claims);

for (const { kind, example, key } of flag === "--errors" ? score.errors : []) {
  const line = example.text.split("\n")[Number.parseInt(key, 10) - 1];
  console.log(`${kind.padEnd(6)}  ${example.file}:${key}  ${line}`);
}
console.log(`files      ${examples.length}`);
console.log(
  `precision  ${score.precision.toFixed(3)} (${score.right}/${score.right + score.wrong})`,
);
console.log(`recall     ${score.recall.toFixed(3)} (${score.right}/${score.labelled})`);
