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

interface Row {
  readonly file: string;
  readonly line: number;
  readonly action: string;
  readonly stance: string;
  readonly scoped: boolean;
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
const placeOf = ({ file, line, action }: Row) => `${file}:${line} ${action}`;
const keyOf = (row: Row) => `${placeOf(row)} ${row.stance}`;
const share = (part: number, whole: number) => `${(part / whole).toFixed(3)} (${part}/${whole})`;

const catalogue = compileCatalogue(readCatalogue(join(folder, "catalogue.json")));
const labels = new Map(rowsIn("labels.jsonl").map((row) => [keyOf(row), row]));
const borderline = new Set(rowsIn("borderline.jsonl").map(placeOf));
const files = readdirSync(join(folder, "files")).sort();
const textOf = (file: string) => readInstructions(join(folder, "files", file));
const claims = files.flatMap((file) =>
  findClaims(textOf(file), catalogue).claims.map((claim) => ({ file, ...claim })),
);
// Two sentences on one line may make the same claim.
const found = [...new Map(claims.map((row) => [keyOf(row), row])).values()];

const right = found.filter((row) => labels.has(keyOf(row)));
const wrong = found.filter((row) => !labels.has(keyOf(row)) && !borderline.has(placeOf(row)));
const sameScope = right.filter((row) => labels.get(keyOf(row))?.scoped === row.scoped);

if (flag === "--errors") {
  const keys = new Set(found.map(keyOf));
  for (const row of wrong) console.log(`wrong   ${keyOf(row)}  ${row.text}`);
  for (const [key, { file, line }] of labels) {
    if (!keys.has(key)) console.log(`missed  ${key}  ${textOf(file).split("\n")[line - 1]}`);
  }
  for (const row of right.filter((each) => !sameScope.includes(each))) {
    console.log(`scope   ${keyOf(row)}  ${row.scope ?? "(whole)"}  ${row.text}`);
  }
}
console.log(`files      ${files.length}`);
console.log(`precision  ${share(right.length, right.length + wrong.length)}`);
console.log(`recall     ${share(right.length, labels.size)}`);
console.log(`scoped     ${share(sameScope.length, right.length)} of the right claims agree`);
