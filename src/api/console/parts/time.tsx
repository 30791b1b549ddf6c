/** Times in the reader's own zone. */
import { DAY, HOUR, MINUTE } from "../../../domain/policy/values.js";

type Instant = string | number;

const english = navigator.languages.find((tag) => /^en\b/.test(tag) && !tag.includes("@")) ?? "en";

function formatter(options: Intl.DateTimeFormatOptions) {
  const format = new Intl.DateTimeFormat(english, options);
  return (time: Instant) => format.format(new Date(time));
}

export const fullTime = formatter({ dateStyle: "medium", timeStyle: "short" });
export const clockTime = formatter({ timeStyle: "short" });
export const longDate = formatter({ dateStyle: "full" });
/** Of a date with no time, such as `2030-01-07`. */
export const shortDate = formatter({ day: "numeric", month: "short", timeZone: "UTC" });

export const amount = (value: number): string => value.toLocaleString(english);

const relative = new Intl.RelativeTimeFormat("en");

export function fromNow(time: Instant): string {
  const span = new Date(time).getTime() - Date.now();
  const size = Math.abs(span);
  if (size < MINUTE) return span > MINUTE / 12 ? "in under a minute" : "just now";
  if (size < HOUR) return relative.format(Math.trunc(span / MINUTE), "minute");
  if (size < 2 * DAY) return relative.format(Math.trunc(span / HOUR), "hour");
  return relative.format(Math.trunc(span / DAY), "day");
}

export const When = ({ at, say = fromNow }: { at: Instant; say?: (time: Instant) => string }) => (
  <time dateTime={new Date(at).toISOString()} title={new Date(at).toISOString()}>
    {say(at)}
  </time>
);
