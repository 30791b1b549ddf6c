import fc from "fast-check";
import { expect } from "vitest";
import { ArgumentTest } from "../../src/domain/gate/conditions.js";
import { globMatcher, pathMatcher } from "../../src/domain/gate/pattern.js";
import { coversLoosely } from "../../src/domain/gate/resource.js";
import { fuzz, oneOf, textOf, upTo } from "./support.js";

/** Tries every way in which each star could match. */
function naive(pattern, text, isPath, isAtSegment = true) {
  if (pattern === "") return text === "";
  const [stars] = /^\**/.exec(pattern);
  if (stars === "") {
    return (
      pattern[0] === text[0] && naive(pattern.slice(1), text.slice(1), isPath, text[0] === "/")
    );
  }
  const isFolders = isPath && isAtSegment && stars.length > 1 && pattern[stars.length] === "/";
  const rest = pattern.slice(stars.length + Number(isFolders));
  for (let length = 0; length <= text.length; length++) {
    const taken = text.slice(0, length);
    if (isPath && stars === "*" && taken.includes("/")) return false;
    if (isFolders && taken !== "" && !taken.endsWith("/")) continue;
    if (naive(rest, text.slice(length), isPath, isFolders)) return true;
  }
  return false;
}

const LETTERS = [..."aab//.?[\\ \nAéΣςß", "e\u0301", "\u0301", "\u200b", "😀"];
const pattern = textOf(7, [...LETTERS, "*", "*", "*", "**", "**/", "/**"]);
const filling = textOf(3, LETTERS);

/** Mostly the pattern with its stars filled in, since unrelated text seldom comes near. */
const patternsAndText = fc
  .tuple(upTo(2, pattern), pattern, fc.array(filling, { minLength: 8, maxLength: 8 }), fc.nat(5))
  .map(([others, own, fillings, slip]) => {
    let turn = 0;
    const text = own.replace(/\*+/g, () => fillings[turn++ % 8]);
    return [[...others, own], [text.slice(1), text + fillings[7], fillings[6]][slip] ?? text];
  });

fuzz(
  "a pattern matches what the naive matcher does",
  5000,
  fc.property(patternsAndText, ([patterns, text]) => {
    const expected = (isPath) => patterns.some((each) => naive(each, text, isPath));
    expect(pathMatcher(patterns, false).matches(text)).toBe(expected(true));
    expect(globMatcher(patterns).matches(text)).toBe(expected(false));
    const like = new ArgumentTest("to", { like: patterns }, false, undefined);
    expect(like.holdsFor(text)).toBe(expected(false));
  }),
);

const RESPELLINGS = [
  (text) => text,
  (text) => text.toUpperCase(),
  (text) => text.toLowerCase(),
  (text) => text.normalize("NFD"),
  (text) => text.normalize("NFC"),
  (text) => `\u200b${text}`,
];

fuzz(
  "a restriction covers whatever the pattern matches, in any case or Unicode form",
  5000,
  fc.property(patternsAndText, oneOf(RESPELLINGS), ([patterns, text], respell) => {
    const matches = (isPath) => patterns.some((each) => naive(each, text, isPath));
    if (matches(true)) expect(coversLoosely(pathMatcher(patterns, true), respell(text))).toBe(true);
    const like = new ArgumentTest("to", { like: patterns }, true, undefined);
    if (matches(false)) expect(like.holdsFor(respell(text))).toBe(true);
  }),
);
