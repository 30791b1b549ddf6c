/** The prose leaves out what `covers` and `isApart` prove needless. Here the gate tests the proofs. */
import { expect, it } from "vitest";
import { ArgumentTest } from "../../src/domain/gate/conditions.js";
import { pathMatcher } from "../../src/domain/gate/pattern.js";
import { coversLoosely, normalPattern, readResource } from "../../src/domain/gate/resource.js";
import { catalogueEntry } from "../../src/domain/policy/catalogue.js";
import { isApart, ReachSet, reachOf } from "../../src/projections/permissions/reach.js";
import { Random } from "../support/random-policy.js";

const ACTION = catalogueEntry("act", { risk: "R0", args: { tag: "string" } });

const ALPHABETS = {
  "case and accents": ["a", "A", "ß", "ss", "é", "e", "\u0301", "\u0323", "/"],
  "invisible characters and spaces": ["a", "\u200b", " ", "\u00a0", "¨", "\u0308", "/"],
  "other separators": ["a", "b", ".", "/", "\\", "%2F", "%", "2f"],
  "letters that fold to a slash or a star": ["a", "c", "/", "／", "℀", "＊"],
};

const KINDS = {
  resource: {
    stars: ["*", "*", "**", "**/"],
    scope: (pattern) => ({ resource: [pattern] }),
    takesIn(pattern, loose, text) {
      const resource = readResource(text);
      if (resource === undefined || resource.escapes) return undefined;
      const matcher = pathMatcher([normalPattern(pattern)], loose);
      return loose ? coversLoosely(matcher, resource.name) : matcher.matches(resource.name);
    },
  },
  like: {
    stars: ["*", "*"],
    scope: (pattern) => ({ when: { tag: { like: [pattern] } } }),
    takesIn: (pattern, loose, text) =>
      new ArgumentTest("tag", { like: [pattern] }, loose, undefined).holdsFor(text),
  },
};

const suites = Object.keys(KINDS).flatMap((kind) =>
  Object.keys(ALPHABETS).map((name) => [kind, name]),
);

it.each(suites)("proves only what holds for a %s with %s", (kind, name) => {
  const [random, letters] = [new Random(7), ALPHABETS[name]];
  const { stars, scope, takesIn } = KINDS[kind];
  const word = (pieces, least) => random.many(least, 3, () => random.pick(pieces)).join("");
  const filling = letters.filter((letter) => !/[\\%]/.test(letter));
  const proofs = { covers: 0, apart: 0 };
  const faults = [];
  for (let count = 0; count < 6000; count++) {
    const [granted, restricted] = random.many(2, 2, () =>
      word([...letters, ...stars, ...stars], 1),
    );
    const isLoose = random.chance(0.3);
    const [reach, restriction] = [
      reachOf(scope(granted), isLoose),
      reachOf(scope(restricted), true),
    ];
    const covers = new ReachSet([{ reach: restriction }]).covers(reach);
    const apart = isApart(ACTION, reach, restriction);
    for (let tries = 0; tries < 6 && (covers || apart); tries++) {
      const text = random
        .pick([granted, granted, restricted])
        .replace(/\*+/g, () => word(filling, 0));
      if (!takesIn(granted, isLoose, text)) continue;
      // A restriction takes in at least what a grant with the same pattern does.
      if (!takesIn(granted, true, text)) faults.push({ granted, text });
      proofs[covers ? "covers" : "apart"]++;
      if (takesIn(restricted, true, text) ? apart : covers) {
        faults.push({ granted, isLoose, restricted, text, covers, apart });
      }
    }
  }
  expect(faults).toEqual([]);
  expect(Math.min(proofs.covers, proofs.apart)).toBeGreaterThan(500);
});
