/** Reaches and mandate terms in words, shared by the prose and `plan`. */
import { formatWallClock } from "../../domain/calendar.js";
import { describeCondition, type Quote } from "../../domain/phrases.js";
import type { CatalogueEntry } from "../../domain/policy/catalogue.js";
import type { Mandate } from "../../domain/policy/policy.js";
import { HOUR } from "../../domain/policy/values.js";
import { counted, listed } from "../../domain/text.js";
import { distinct, grouped, present } from "../collections.js";
import { comparesText, listKindOf, type Reach, withoutCovered } from "./reach.js";

export const IGNORING_CASE = "(ignoring case)";

export interface Quotes {
  readonly name: Quote;
  readonly value: Quote;
}

function subjectOf(action: CatalogueEntry, name: string, loose: boolean, quote: Quote): string {
  const kind = listKindOf(action, name);
  if (kind === "never") return quote(name);
  if (kind === "maybe") return `${quote(name)} or any item of it`;
  return `${loose ? "any" : "every"} item of ${quote(name)}`;
}

/** `on "a/*" when every item of to matches "*@x"`, or nothing for a reach without limits. */
export function describeReach(action: CatalogueEntry, reach: Reach, quotes: Quotes): string {
  const { patterns, when, loose } = reach;
  const conditions = [...when].map(([name, condition]) => {
    const subject = subjectOf(action, name, loose, quotes.name);
    return `${subject} ${describeCondition(condition, quotes.value)}`;
  });
  const hasText = patterns !== undefined || [...when.values()].some(comparesText);
  return present([
    patterns && `on ${listed(patterns.map(quotes.value), "or")}`,
    conditions.length > 0 && `when ${conditions.join(" and ")}`,
    loose && hasText && IGNORING_CASE,
  ]).join(" ");
}

/** Alternatives, less those that others take in. Those that differ only in their resources become one. */
export function describeReaches(
  action: CatalogueEntry,
  reaches: readonly Reach[],
  quotes: Quotes,
): string[] {
  const texts = grouped(withoutCovered(reaches), ({ whenKey }) => whenKey).map((group) => {
    const patterns = group.every((reach) => reach.patterns !== undefined)
      ? distinct(group.flatMap((reach) => reach.patterns ?? [])).sort()
      : undefined;
    return describeReach(action, { ...group[0], patterns }, quotes);
  });
  return texts.includes("") ? [] : distinct(texts).sort();
}

/** A wall-clock time that comes twice, when the clocks go back, does not name one instant. */
const isRepeated = (time: number, zone: string): boolean =>
  [-HOUR, -HOUR / 2, HOUR / 2, HOUR].some(
    (shift) => formatWallClock(time + shift, zone) === formatWallClock(time, zone),
  );

const MIDNIGHT = / 00:00$/;

/** `from 2099-01-01 until the end of 2099-06-30 (Europe/Warsaw time)`, or nothing without dates. */
export function describeWindow({ starts, ends }: Mandate, timezone: string, quote: Quote): string {
  if (starts === undefined && ends === undefined) return "";
  const isUnclear = [starts, ends].some((time) => time !== undefined && isRepeated(time, timezone));
  const zone = isUnclear ? "UTC" : timezone;
  const end = (time: number) =>
    MIDNIGHT.test(formatWallClock(time, zone))
      ? `the end of ${formatWallClock(time - 1, zone).split(" ")[0]}`
      : formatWallClock(time, zone);
  return present([
    starts !== undefined && `from ${formatWallClock(starts, zone).replace(MIDNIGHT, "")}`,
    ends !== undefined && `until ${end(ends)}`,
    zone === "UTC" ? "(UTC)" : `(${quote(zone)} time)`,
  ]).join(" ");
}

/** `1 mismatched readback or 3 failed operations`, or nothing if no outcome suspends it. */
export const describeStopAfter = ({ stop_after: { mismatched, failed } = {} }: Mandate): string =>
  present([
    mismatched !== undefined && counted(mismatched, "mismatched readback"),
    failed !== undefined && counted(failed, "failed operation"),
  ]).join(" or ");
