/** Which hand-written sentences a change of Authority has just made false. */
import { existsSync, statSync } from "node:fs";
import * as E from "fp-ts/lib/Either.js";
import { type Table, tableOf } from "../../domain/gate/table.js";
import type { Authority } from "../../domain/state/authority.js";
import { type Finding, inFileOrder } from "../../projections/drift/finding.js";
import type { Change } from "../../projections/plan/plan.js";
import type { Receipt } from "../people/signing.js";
import type { Project } from "../project/project.js";
import { query, unwrap } from "../result.js";
import { judgeWith, proseOf } from "./against-policy.js";
import { withoutRepeats } from "./drift.js";
import { checking, instructionsOf } from "./reading.js";

/** About a second's reading. The rest is left to `drift`, so that a revocation never waits long. */
const MAX_BYTES = 1024 * 1024;

type Falsified = Pick<Receipt, "falsified" | "unchecked">;

const keyOf = ({ kind, severity, line, action, actions, message }: Finding) =>
  `${kind} ${severity} ${line} ${actions ? "" : (action ?? message)}`;

function falsifiedBy(
  root: string,
  before: Table,
  after: Table,
  changes: readonly Change[],
  now: number,
): Falsified {
  const { agents } = after.authority;
  const retired = ({ authority }: Table) => JSON.stringify(authority.settings.retired);
  const changed = new Set(
    retired(before) === retired(after) ? changes.map(({ agent }) => agent) : agents.keys(),
  );
  // The others' patterns are not searched. Their own files still say who shares a file.
  const cards = [...agents].map(
    ([id, card]) => [id, changed.has(id) ? card : { ...card, scan: [] }] as const,
  );
  const [judgeBefore, judgeAfter] = [judgeWith(before, now), judgeWith(after, now)];
  let [room, unchecked] = [MAX_BYTES, 0];
  const found = [...instructionsOf(root, cards).files.values()].flatMap((each) => {
    const readers = [...each.readers].filter((agent) => changed.has(agent));
    if (readers.length === 0 || !existsSync(each.path)) return [];
    const cost = statSync(each.path).size * readers.length;
    unchecked++;
    if (cost > room) return [];
    room -= cost;
    return checking(each, (source) => {
      unchecked--;
      const text = { ...each, source };
      return readers.flatMap((agent) => {
        const prose = proseOf(after, agent, text);
        const known = new Set(before.agent(agent) && judgeBefore(agent, text, prose).map(keyOf));
        return judgeAfter(agent, text, prose).filter((finding) => !known.has(keyOf(finding)));
      });
    });
  });
  const isFalse = ({ kind, severity, accepted }: Finding) =>
    /states$|retired|identity/.test(kind) && severity !== "note" && accepted === undefined;
  return {
    falsified: inFileOrder(withoutRepeats(found.filter(isFalse))),
    ...(unchecked > 0 && { unchecked }),
  };
}

/** Never fails, since the change already stands. */
export async function falsifiedSince(
  { root, log }: Project,
  before: Authority,
  changes: readonly Change[],
): Promise<Falsified> {
  try {
    const { authority, now } = await unwrap(
      query(log, ({ authority, now }) => E.right({ authority, now })),
    );
    return falsifiedBy(root, tableOf(before), tableOf(authority), changes, now);
  } catch {
    return { falsified: [], unchecked: 1 };
  }
}
