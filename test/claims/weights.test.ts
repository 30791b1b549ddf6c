import { expect, test } from "vitest";
import { readCorpus } from "../../scripts/claims/corpus.js";
import { findClaims, readingsOf } from "../../src/projections/claims/find.js";
import { unitsOf } from "../../src/projections/claims/units.js";
import { stanceRuled } from "../../src/projections/claims/weigh.js";
import { coding, office } from "./catalogues.js";

const setAside = readCorpus().filter(({ isSetAside }) => isSetAside);

/** `find` gives a line, an action and a stance for each claim. */
function score(find) {
  let [right, wrong, labelled] = [0, 0, 0];
  for (const { text, catalogue, labels, borderline } of setAside) {
    labelled += labels.size;
    const found = new Map(find(text, catalogue).map((claim) => [claim.join(" "), claim]));
    for (const [key, [line, action]] of found) {
      if (labels.has(key)) right++;
      else if (!borderline.has(`${line} ${action}`)) wrong++;
    }
  }
  return { precision: right / (right + wrong), recall: right / labelled };
}

// If this fails after a change to the clues or the rules, run `npm run fit:claims`.
test("on files kept out of the fit, the weights do better than the rules alone", () => {
  const weighed = score((text, catalogue) =>
    findClaims(text, catalogue).claims.map(({ line, action, stance }) => [line, action, stance]),
  );
  const ruled = score((text, catalogue) =>
    [...readingsOf(unitsOf(text), catalogue, [])]
      .flatMap(({ rulings }) => rulings)
      .map((ruling) => [ruling.sentence.line, ruling.entry.id, stanceRuled(ruling)]),
  );
  expect(weighed.precision).toBeGreaterThan(Math.max(0.8, ruled.precision + 0.03));
  expect(weighed.recall).toBeGreaterThan(Math.max(0.45, ruled.recall + 0.05));
}, 60_000);

test("a claim that no rule found is doubtful, and one that a rule found is not", () => {
  expect(findClaims("Never books or pays.", office).claims).toMatchObject([
    { action: "pay", stance: "never", doubtful: true },
  ]);
  expect(findClaims("Never pay.", office).claims[0]).not.toHaveProperty("doubtful");
});

test("a doubtful order counts only in a file that has other claims", () => {
  const order = "Edit the config file to match.";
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
