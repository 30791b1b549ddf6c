/** Every list is `{ items, next }`. To read on, give `next` as `after`. */
import { type Codec, list, scalar, string, struct } from "../../domain/codec.js";
import { Position } from "../../domain/input.js";

const DEFAULT_LIMIT = 200;
const MAX_LIMIT = 1000;

const Limit = scalar<number>(
  `a whole number from 1 to ${MAX_LIMIT}`,
  (value) => Position.is(value) && value >= 1 && value <= MAX_LIMIT,
  { type: "integer", minimum: 1, maximum: MAX_LIMIT, default: DEFAULT_LIMIT },
  Number,
);

const AFTER = "The `next` of the page before.";

/** For a query whose items are in the order of their positions in the log. */
export const BY_POSITION = { limit: Limit, after: Position.about(AFTER) };

/** For a query whose items are in the order of their names. */
export const BY_NAME = { limit: Limit, after: string.about(AFTER) };

export const pageOf = <A>(item: Codec<A>) =>
  struct({ items: list(item) }, { next: string.about("Present while there is more.") });

interface Paging<Cursor> {
  readonly limit?: number | undefined;
  readonly after?: Cursor | undefined;
}

/** One more than the page holds, which shows whether another follows. */
export const lookahead = ({ limit = DEFAULT_LIMIT }: Paging<unknown>): number => limit + 1;

/** `all` must be in ascending order of its cursors. It is read no further than needed. */
export function page<A, Cursor extends number | string>(
  all: Iterable<A>,
  { limit = DEFAULT_LIMIT, after }: Paging<Cursor>,
  cursorOf: (item: A) => Cursor,
): { items: A[]; next?: string } {
  const items: A[] = [];
  for (const item of all) {
    if (after !== undefined && cursorOf(item) <= after) continue;
    if (items.length === limit) return { items, next: `${cursorOf(items.at(-1) as A)}` };
    items.push(item);
  }
  return { items };
}

/** The position in an id such as `req-12`. */
export const positionIn = (id: string): number => Number(id.slice(id.indexOf("-") + 1));
