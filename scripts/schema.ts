/** Writes policy.schema.json from the codecs: `npx tsx scripts/schema.ts`. */
import { writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { PolicyFile } from "../src/domain/policy/policy.js";

export const policySchema = {
  $schema: "http://json-schema.org/draft-07/schema#",
  title: "Grantbook policy",
  ...PolicyFile.schema,
};

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  const target = new URL("../policy.schema.json", import.meta.url);
  writeFileSync(target, `${JSON.stringify(policySchema, null, 2)}\n`);
}
