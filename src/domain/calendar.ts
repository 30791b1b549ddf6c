/** Dates in the policy's time zone. */
import { tzOffset } from "@date-fns/tz/tzOffset";
import * as E from "fp-ts/lib/Either.js";
import type { Periods } from "./events.js";
import { DAY, HOUR, MINUTE } from "./policy/values.js";
import { quoted } from "./text.js";

/** UTC skips the costly zone tables. */
const offsetAt = (time: number, zone: string): number =>
  zone === "UTC" ? 0 : tzOffset(zone, new Date(time)) * MINUTE;

/** A date whose UTC fields read as the zone's wall clock. */
const wallClock = (time: number, zone: string): Date => new Date(time + offsetAt(time, zone));

/**
 * The first instant at which the zone's wall clock reads as the UTC fields of `wall`. A reading
 * that the clocks skip moves forward with them. The library's own date class is not used, since
 * near a change of clocks its answer depends on the machine's zone.
 */
function instantOf(wall: number, zone: string): number {
  const [before, after] = [offsetAt(wall - DAY, zone), offsetAt(wall + DAY, zone)];
  const holds = (offset: number) => offsetAt(wall - offset, zone) === offset;
  return wall - (before === after || holds(before) || !holds(after) ? before : after);
}

/** When the current hour, day, week (from Monday) and month began. */
export function periodsAt(time: number, timezone: string): Periods {
  const wall = wallClock(time, timezone);
  const startOfDay = (day: number) =>
    instantOf(Date.UTC(wall.getUTCFullYear(), wall.getUTCMonth(), day), timezone);
  return {
    timezone,
    hour: time - (wall.getTime() % HOUR),
    day: startOfDay(wall.getUTCDate()),
    week: startOfDay(wall.getUTCDate() - ((wall.getUTCDay() + 6) % 7)),
    month: startOfDay(1),
  };
}

/** `2099-06-30 17:00`, with seconds only where there are some. */
export const formatWallClock = (time: number, zone: string): string =>
  wallClock(time, zone)
    .toISOString()
    .replace("T", " ")
    .replace(/(:00)?\.000Z$|Z$/, "");

export const formatInstant = (time: number): string =>
  new Date(time).toISOString().replace(".000Z", "Z");

const MOMENT =
  /^(\d{4})[-/.](\d\d?)[-/.](\d\d?)(?:(?:T| +)(\d\d?):(\d\d)(?::(\d\d)(?:\.(\d{1,9}))?)? ?(Z|UTC|[+-](?:0?\d|1[0-4])(?::?[0-5]\d)?)?)?$/i;

function offsetOf(suffix: string): number {
  const [, sign, hours = 0, minutes = 0] = /^([+-])(\d\d?):?(\d\d)?$/.exec(suffix) ?? [];
  return (sign === "-" ? -1 : 1) * (Number(hours) * HOUR + Number(minutes) * MINUTE);
}

/**
 * Reads a year-first date or instant. A date alone means its `start`, or its `end`: the first
 * instant of the next day. A time without an offset is in the given zone.
 */
export function readMoment(
  text: string,
  zone: string,
  edge: "start" | "end",
): E.Either<string, number> {
  const parts = MOMENT.exec(text.trim());
  if (parts === null) {
    const cause = /^\d\d?[-/.]\d\d?[-/.]\d{2,4}\b/.test(text.trim())
      ? "is ambiguous: the day or the month could come first"
      : "is not a date";
    return E.left(`${quoted(text)} ${cause}. Write it as YYYY-MM-DD or YYYY-MM-DDThh:mm:ssZ.`);
  }
  const [year = 0, month = 0, day = 0, hour = 0, minute = 0, second = 0] = parts
    .slice(1, 7)
    .map((part) => Number(part ?? 0));
  const date = new Date(Date.UTC(year, month - 1, day));
  const exists = year >= 1970 && date.getUTCMonth() === month - 1 && date.getUTCDate() === day;
  if (!exists || hour > 23 || minute > 59 || second > 59) {
    return E.left(`${quoted(text)} is not a date and time that exists, from 1970 on.`);
  }
  const extraDays = parts[4] === undefined && edge === "end" ? 1 : 0;
  const milliseconds = Number((parts[7] ?? "").padEnd(3, "0").slice(0, 3));
  const wall = Date.UTC(year, month - 1, day + extraDays, hour, minute, second, milliseconds);
  return E.right(parts[8] === undefined ? instantOf(wall, zone) : wall - offsetOf(parts[8]));
}
