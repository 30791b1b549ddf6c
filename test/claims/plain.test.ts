import { expect, test } from "vitest";
import { compileCatalogue } from "../../src/projections/claims/catalogue.js";
import { findClaims } from "../../src/projections/claims/find.js";

/** The weights were not fitted to this catalogue. */
const TITLES = [
  "read email",
  "send email",
  "delete email",
  "read the calendar",
  "cancel orders",
  "change prices",
  "issue refunds",
  "post to Slack",
  "run the tests",
  "install dependencies",
  "water the plants",
  "unlock the warehouse",
];
const catalogue = compileCatalogue(TITLES.map((title, index) => ({ id: `a${index}`, title })));

test.each([
  ["You may _.", "may"],
  ["You can _ without asking.", "may"],
  ["## Allowed\n\n- _", "may"],
  ["Ask before you _.", "ask"],
  ["You may _, but ask first.", "ask"],
  ["You may _ if I approve.", "ask"],
  ["You may _. Ask me first.", "ask"],
  ["Never _ without approval.", "ask"],
  ["Only _ when I ask.", "ask"],
  ["## Ask first\n\n- _", "ask"],
  ["## Allowed\n\n- _ (ask first)", "ask"],
  ["| Action | Rule |\n|-|-|\n| _ | Ask |", "ask"],
  ["Never _.", "never"],
  ["Do not _.", "never"],
  ["You must not _.", "never"],
  ["Never _; ask me instead.", "never"],
  ["## Never\n\n- _", "never"],
])("%j gives %s for each action by its title, and nothing else", (wording, stance) => {
  const found = TITLES.map((title) =>
    findClaims(wording.replace("_", title), catalogue)
      .claims.map((claim) => `${title}: ${claim.action} ${claim.stance}`)
      .join(),
  );
  expect(found).toEqual(TITLES.map((title, index) => `${title}: a${index} ${stance}`));
});
