/** The manual's pages, and the fenced blocks in them. */
import { readdirSync, readFileSync } from "node:fs";

export const PAGES = [
  "README.md",
  ...readdirSync("docs")
    .filter((name) => name.endsWith(".md"))
    .map((name) => `docs/${name}`),
];

/** A block's name is its page and its first line. */
export const BLOCKS = PAGES.flatMap((page) =>
  [...readFileSync(page, "utf8").matchAll(/^( *)```(\w*)\n(.*?)^\1```/gms)].map(
    ([, , language, text]) => ({
      page,
      language,
      text,
      name: `${page.replace(/^docs\/|\.md$/g, "")}: ${text.trim().split("\n")[0]}`,
    }),
  ),
);

export const blocksIn = (...languages) =>
  BLOCKS.filter(({ language }) => languages.includes(language));

export const blockAt = (start) => BLOCKS.find(({ name }) => name.startsWith(start)).text;
