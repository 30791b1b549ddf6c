/** The periodic review, and the signed note that closes one of its items. */

import * as E from "fp-ts/lib/Either.js";
import { pipe } from "fp-ts/lib/function.js";
import * as TE from "fp-ts/lib/TaskEither.js";
import { tableOf } from "../../domain/gate/table.js";
import { readInput } from "../../domain/input.js";
import { DAY, Duration, Text } from "../../domain/policy/values.js";
import { type Decided, refuse } from "../../domain/refusal.js";
import type { Moment } from "../../domain/state/activity.js";
import { compareText, quoted, suggestion, visible } from "../../domain/text.js";
import { sha256 } from "../../ledger/crypto.js";
import type { Log } from "../../ledger/log.js";
import { readEntry } from "../../ledger/record.js";
import { isCall } from "../../projections/audit/topics.js";
import { type KeptHistory, ReviewHistory } from "../../projections/review/history.js";
import {
  KINDS,
  type ReviewItem,
  type Scene,
  standingItems,
} from "../../projections/review/review.js";
import type { OnProgress } from "../history/history.js";
import type { CheckedRecords } from "../history/links.js";
import { knownAgent } from "../names.js";
import { draft, type Preparation } from "../people/signing.js";
import { attempt, query, type Result } from "../result.js";
import { repeatedApprovals } from "./review-approvals.js";
import { summaryUpTo } from "./running-summary.js";

export type { ReviewItem };

export interface ReviewOptions {
  readonly agent?: string | undefined;
  /** How long a grant must have been idle, in milliseconds. Default 30 days. */
  readonly unused?: number | undefined;
  readonly onProgress?: OnProgress | undefined;
}

export interface Review {
  readonly items: readonly ReviewItem[];
}

const DEFAULT_UNUSED = 30 * DAY;

/** Most records are of other kinds, and need not be decoded. */
const MAY_MATTER =
  /"type":"(?:operation_started|approval_requested|signed)"|"(?:inHost|observed)":true/;

function summarizerOf(kept: KeptHistory | undefined) {
  const history = new ReviewHistory(kept);
  return {
    history,
    kept: () => history.kept(),
    async read(from: number, texts: readonly string[]) {
      for (const [index, text] of texts.entries())
        if (MAY_MATTER.test(text)) history.read(readEntry(text, from + index));
    },
  };
}

async function actionsOf(
  records: CheckedRecords,
  operations: readonly number[],
): Promise<Set<string>> {
  const actions = new Set<string>();
  for (const position of operations) {
    const started = (await records.entry(position)).events.find(isCall);
    for (const { action } of started?.effects ?? []) actions.add(action);
  }
  return actions;
}

type Head = Pick<Moment, "authority" | "now" | "position"> & { readonly agents: string[] };

async function itemsAt(log: Log, head: Head, unused: number, onProgress: OnProgress | undefined) {
  const { authority, now, position: end, agents } = head;
  const wanted = { name: "review 3", end, onProgress };
  const [{ history }, records] = await summaryUpTo(log, wanted, summarizerOf);
  const scene: Scene = {
    table: tableOf(authority),
    now,
    history,
    unused,
    tried: await actionsOf(records, history.takenBack),
    tagOf: (text) => sha256(text).slice(0, 8),
  };
  const repeated = await repeatedApprovals(records, scene, new Set(agents));
  return [...standingItems(scene, agents), ...repeated].sort(
    (a, b) => KINDS.indexOf(a.kind) - KINDS.indexOf(b.kind) || compareText(a.id, b.id),
  );
}

const readHead = ({ authority, now, position }: Moment, agent?: string): Decided<Head> =>
  pipe(
    agent === undefined
      ? E.right([...authority.agents.keys()].sort())
      : E.map((id: string) => [id])(knownAgent(authority, agent)),
    E.map((agents) => ({ authority, now, position, agents })),
  );

export const review = (log: Log, options: ReviewOptions = {}): Result<Review> => {
  const { agent, unused = DEFAULT_UNUSED, onProgress } = options;
  return pipe(
    query(log, (moment) =>
      Duration.is(unused)
        ? readHead(moment, agent)
        : refuse("bad_input", "unused: expected a whole number of milliseconds, above 0."),
    ),
    TE.flatMap((head) => attempt(() => log.watch(() => itemsAt(log, head, unused, onProgress)))),
    TE.map((items) => ({ items })),
  );
};

function findItem(items: readonly ReviewItem[], id: string): Decided<ReviewItem> {
  const item = items.find((each) => each.id === id);
  if (item !== undefined) return E.right(item);
  const ids = items.map((each) => each.id);
  const period = id.startsWith("unused:") ? " If review was given --unused, give it here too." : "";
  const hint = (suggestion(id, ids) || " grantbook review lists them.") + period;
  return refuse("not_found", `There is no open review item ${quoted(id)}.${hint}`);
}

export interface Attested {
  readonly item: string;
  readonly note: string;
}

/** `unused` is the period of the review that listed the item. */
export const attest =
  (id: string, text: string, unused?: number): Preparation<Attested> =>
  ({ log }, signer) =>
    pipe(
      TE.Do,
      TE.bind("note", () => TE.fromEither(readInput("note", Text, text))),
      TE.bind("found", () => review(log, { unused })),
      TE.bind("item", ({ found }) =>
        TE.fromEither(findItem(found.items, String(id).trim().normalize())),
      ),
      TE.flatMap(({ item, note }) =>
        query(log, (moment) =>
          pipe(
            draft(moment, signer, "attest", [
              { type: "attested", item: item.id, note, agent: item.agent },
            ]),
            E.map((drafted) => ({
              signer,
              draft: drafted,
              summary: [
                `Close the review item ${item.id}. This changes no authority.`,
                `  ${item.message}`,
                `  Your note, kept for good: ${note}`,
              ].map(visible),
              answer: () => ({ item: item.id, note }),
            })),
          ),
        ),
      ),
    );
