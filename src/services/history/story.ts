/** Looks up operations and requests that may have left memory. */

import * as E from "fp-ts/lib/Either.js";
import { pipe } from "fp-ts/lib/function.js";
import * as TE from "fp-ts/lib/TaskEither.js";
import { type Entry, subjectsOf } from "../../domain/entry.js";
import { type Decided, refuse } from "../../domain/refusal.js";
import type { Recalled } from "../../domain/state/execution.js";
import { quoted } from "../../domain/text.js";
import { operationId, positionOf } from "../../domain/verdict.js";
import { withIndex } from "../../ledger/audit/audit-index.js";
import type { Log } from "../../ledger/log.js";
import { readEntry } from "../../ledger/record.js";
import { PAGE } from "../../ledger/replica.js";
import { hasRecord } from "../../ledger/store.js";
import { operationIn } from "../../projections/outcomes/operations.js";
import { attempt, query, type Result } from "../result.js";
import { pagesBetween } from "./links.js";

/** Up to this many records, a scan is quicker than bringing the index up to date would be. */
const LONGEST_SCAN = 32 * PAGE;

const isAbout = ({ events, position }: Entry, subject: number): boolean =>
  events.some((event) => subjectsOf(event, position).includes(subject));

async function scan(log: Log, subject: number, start: number): Promise<Entry[]> {
  const story: Entry[] = [];
  for await (const { from, texts } of pagesBetween(log, start)) {
    for (const [index, text] of texts.entries()) {
      if (!text.includes(`:${subject}`)) continue;
      const entry = readEntry(text, from + index);
      if (isAbout(entry, subject)) story.push(entry);
    }
  }
  return story;
}

/** Every record about the operation or request that began at this position, in order. */
export async function storyOf(log: Log, subject: number): Promise<Entry[]> {
  if (!(await hasRecord(log.store, subject + PAGE)))
    return log.watch(() => scan(log, subject, subject));
  return withIndex(log, async (index) => {
    if (await hasRecord(log.store, Math.max(subject, index.head.position) + LONGEST_SCAN))
      await index.catchUp();
    const { position: head } = index.head;
    if (head < subject) return scan(log, subject, subject);
    const positions = index.read((tables) => [
      subject,
      ...tables.linked(subject, "steps", head),
      ...tables.linked(subject, "repeats", head),
    ]);
    const indexed = await index.entries(positions.sort((a, b) => a - b));
    return [
      ...indexed.filter((entry) => isAbout(entry, subject)),
      ...(await scan(log, subject, head + 1)),
    ];
  });
}

export function readOperationId(id: unknown): Decided<number> {
  const position = positionOf("op", id);
  return position === undefined
    ? refuse(
        "bad_input",
        `${quoted(String(id))} is not an operation id. They look like op-12, and only an allow has one.`,
      )
    : E.right(position);
}

/** The operation as it stands, from memory if it is open and otherwise from its records. */
export const recall = (log: Log, position: number): Result<Recalled> =>
  pipe(
    query(log, ({ activity, now }) =>
      E.right({ open: activity.operations.get(position), asOf: now }),
    ),
    TE.bind("state", ({ open }) =>
      attempt(async () => open ?? operationIn(await storyOf(log, position), position)),
    ),
    TE.flatMapEither(({ state, asOf }) =>
      state
        ? E.right({ state, asOf })
        : refuse("not_found", `There is no operation ${operationId(position)}.`),
    ),
  );
