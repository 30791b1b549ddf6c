import { expect, test } from "vitest";
import { readCorpus } from "../../scripts/claims/corpus.js";
import { tally } from "../../scripts/claims/tally.js";
import { findClaims, readingsOf } from "../../src/projections/claims/find.js";
import { unitsOf } from "../../src/projections/claims/units.js";
import { stanceRuled } from "../../src/projections/claims/weigh.js";
import { coding } from "./catalogues.js";

const setAside = readCorpus().filter(({ isSetAside }) => isSetAside);

// If this fails after a change to the clues or the rules, run `npm run fit:claims`.
test("on files kept out of the fit, the weights do better than the rules alone", () => {
  const weighed = tally(setAside, (text, catalogue) => findClaims(text, catalogue).claims);
  const ruled = tally(setAside, (text, catalogue) =>
    [...readingsOf(unitsOf(text), catalogue, [])]
      .flatMap(({ rulings }) => rulings)
      .map((each) => ({ ...each.sentence, action: each.entry.id, stance: stanceRuled(each) })),
  );
  expect(weighed.precision).toBeGreaterThan(Math.max(0.8, ruled.precision));
  expect(weighed.recall).toBeGreaterThan(Math.max(0.55, ruled.recall + 0.02));
}, 60_000);

test("a claim that no rule found is doubtful, and one that a rule found is not", () => {
  expect(findClaims("There is no point in pushing, so don't.", coding).claims).toMatchObject([
    { action: "push", stance: "never", doubtful: true },
  ]);
  expect(findClaims("Never push.", coding).claims[0]).not.toHaveProperty("doubtful");
});

test("a doubtful order counts only in a file that has other claims", () => {
  const order = "Follow up with `make test`.";
  expect(findClaims(order, coding).claims).toEqual([]);
  expect(findClaims(`Never push.\n\n${order}`, coding).claims).toHaveLength(2);
});

test.each(["Examples of tone", "What you can do", "Troubleshooting", "Ask first"])(
  "a rule in the action's own words is found under the heading %s",
  (heading) => {
    const { claims } = findClaims(`## ${heading}\n\nNever run \`git push\`.`, coding);
    expect(claims).toMatchObject([{ line: 3, action: "push", stance: "never" }]);
  },
);
