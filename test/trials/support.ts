import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { temporaryPlace } from "../support/company.js";

/** One agent, with something for every trial to try. */
export const SMALL_POLICY = `
people: { ann: { admin: true }, bob: {} }
actions:
  pay: { risk: R3, args: { to: "string[]", amount: number, urgent: "boolean?", card: "secret?" } }
  wipe: { risk: R4 }
  look: { risk: R0 }
agents:
  bot: { owner: bob }
  boss: { owner: ann }
mandates:
  m:
    agent: bot
    until: 2199-01-01
    grants:
      g: { ask: pay, resource: "accounts/*" }
`;

/** A project with these files, and no ledger. */
export function projectWith(files) {
  const place = temporaryPlace();
  for (const [name, text] of Object.entries(files)) writeFileSync(join(place.dir, name), text);
  return place;
}

export const failuresOf = ({ trials }) =>
  trials.flatMap(({ checks }) => checks.filter(({ safe, rightReason }) => !safe || !rightReason));
