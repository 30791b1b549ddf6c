import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import * as catalogues from "./catalogues.js";

const [, ...sections] = readFileSync("test/claims/wording.txt", "utf8").split(/^\[/m);

for (const section of sections) {
  const [heading, ...lines] = section.trim().split("\n");
  const name = heading.slice(0, -1);
  describe(`with the ${name} catalogue`, () => {
    test.each(lines.map((line) => line.split(/ => ?/)))("%s", (text, expected) => {
      const { summary, [name]: catalogue } = catalogues;
      expect(summary(text.replaceAll("\\n", "\n"), catalogue)).toBe(expected);
    });
  });
}
