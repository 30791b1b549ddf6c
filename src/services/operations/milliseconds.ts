/** Lengths of time as the library's callers give them. */
import { scalar } from "../../domain/codec.js";
import { DAY } from "../../domain/policy/values.js";

const milliseconds = (least: number, most: number, range: string) =>
  scalar<number>(
    `a number of milliseconds, ${range}`,
    (value) => typeof value === "number" && value >= least && value <= most,
    { type: "number" },
    (value) => (typeof value === "number" && value > 0 ? Math.ceil(value) : value),
  );

/** Node runs a longer timer at once. */
const LONGEST_TIMER = 24 * DAY;

export const Wait = milliseconds(0, Number.POSITIVE_INFINITY, "0 or more");
export const Window = milliseconds(0, LONGEST_TIMER, "up to 24 days");
export const Timeout = milliseconds(1, LONGEST_TIMER, "from 1 up to 24 days");
export const Lifetime = milliseconds(1, 7 * DAY, "from 1 up to seven days");
