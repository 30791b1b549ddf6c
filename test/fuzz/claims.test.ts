import fc from "fast-check";
import { expect } from "vitest";
import { compileCatalogue } from "../../src/projections/claims/catalogue.js";
import { findClaims } from "../../src/projections/claims/find.js";
import { CODING_ACTIONS } from "../../src/projections/drift/claude/catalogue.js";
import { judgeFile } from "../../src/projections/drift/claude/contradictions.js";
import { hostWith } from "../../src/projections/drift/claude/host.js";
import { readRules } from "../../src/projections/drift/claude/rules.js";
import { fuzz, oneOf, upTo } from "./support.js";

const WORDS = `Never|Do not|You may|You can|Ask before you|without asking|needs approval|only|propose
|read-only|unless|except|if|and|or|but|it|them|push|commit|delete files|merge PRs|run tests|deploy|to main
|up to $100|a day|\`git push -f\`|\`.env\`|mcp__slack__send_message|constructor|__proto__|toString|You are Wren`;
const MARKUP = [
  ...'\n\n\n\r.,:;()|`*"[]\\/?\t\u00a0\u200b\u2028\ufeff\ud800\ue000\ue001\ue002❌',
  ...["\n\n", "\r\n", "\n- ", "\n  - ", "\n1. ", "\n# ", "\n> ", "\n```\n", "\n---\n", "\n===\n"],
  ...[
    "\n| Action | Allowed |\n|-|-|\n| ",
    "\n<never>\n",
    "<br>",
    "<!--",
    "-->",
    "~~",
    "](a)",
    "![",
  ],
  ...["&#10;", "&#xe000;", "&#xe001;", "paths: ", "<!-- grantbook:accept why -->"],
  "\n<!-- grantbook:begin ops -->\nNever push.\n<!-- grantbook:end ops -->\n",
];
const piece = fc.oneof(oneOf(WORDS.split(/\n?\|/)), oneOf(MARKUP));
const markdown = upTo(40, fc.tuple(piece, oneOf([" ", " ", ""]))).map((all) => all.flat().join(""));

function expectLinesWithin(text, quotes) {
  const count = text.split(/\r\n|\r|\n/).length;
  const lines = quotes.map(({ line }) => line);
  expect(lines.filter((line) => !(Number.isInteger(line) && line >= 1 && line <= count))).toEqual(
    [],
  );
}

const used = compileCatalogue(CODING_ACTIONS);
const ids = CODING_ACTIONS.map(({ id }) => id);

fuzz(
  "any text gives claims on its own lines, and the same ones whatever was read before",
  500,
  fc.property(markdown, (text) => {
    const { claims, unlinked, blankets } = findClaims(text, used);
    expectLinesWithin(text, [...claims, ...unlinked, ...blankets]);
    expect(claims.filter(({ action }) => !ids.includes(action))).toEqual([]);
    const again = findClaims(text, compileCatalogue(CODING_ACTIONS));
    expect([again.claims, again.unlinked, again.blankets]).toEqual([claims, unlinked, blankets]);
  }),
);

const settings = readRules(
  Object.entries({ Bash: "allow", "Bash(git push *)": "deny", mcp__slack: "allow" }).map(
    ([text, list]) => ({ text, list, file: "settings.json", line: 1 }),
  ),
);

fuzz(
  "any text can be compared with settings",
  300,
  fc.property(markdown, oneOf(["project", "folder", "task"]), (text, reach) =>
    expectLinesWithin(
      text,
      judgeFile({ source: text, path: "notes.md" }, reach, settings.rules, hostWith(settings)),
    ),
  ),
);
