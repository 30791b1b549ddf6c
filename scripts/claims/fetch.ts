/**
 * Downloads the public files that test/claims/public.txt labels, and writes them out in the format
 * of the corpus: tsx scripts/claims/fetch.ts
 */
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { PUBLIC_FILES } from "./corpus.js";
import { restore } from "./public.js";

const index = readFileSync("test/claims/public.txt", "utf8");
const { text, gone, changed } = await restore(index, "https://raw.githubusercontent.com");
mkdirSync(dirname(PUBLIC_FILES), { recursive: true });
writeFileSync(PUBLIC_FILES, text);
console.log(`Wrote ${PUBLIC_FILES}. Left out: ${gone} files and ${changed} lines not found.`);
