import { afterEach, describe, expect, it, vi } from "vitest";
import {
  formatInstant,
  formatWallClock,
  periodsAt,
  readMoment,
} from "../../src/domain/calendar.js";

afterEach(() => vi.unstubAllEnvs());

describe("budget periods", () => {
  it.each([
    ["UTC", "2030-01-06T23:59Z", "2030-01-06T23:00Z", "2030-01-06", "2029-12-31", "2030-01-01"],
    ["UTC", "2030-01-07T00:00Z", "2030-01-07", "2030-01-07", "2030-01-07", "2030-01-01"],
    ["Asia/Kolkata", "2024-06-30T18:45Z", ...Array(4).fill("2024-06-30T18:30Z")],
    [
      "Europe/Warsaw",
      "2024-03-31T21:30Z",
      "2024-03-31T21:00Z",
      "2024-03-30T23:00Z",
      "2024-03-24T23:00Z",
      "2024-02-29T23:00Z",
    ],
    [
      "Europe/Warsaw",
      "2024-10-27T01:30Z",
      "2024-10-27T01:00Z",
      "2024-10-26T22:00Z",
      "2024-10-20T22:00Z",
      "2024-09-30T22:00Z",
    ],
  ])("in %s at %s", (timezone, time, ...starts) => {
    const [hour, day, week, month] = starts.map(Date.parse);
    expect(periodsAt(Date.parse(time), timezone)).toEqual({ timezone, hour, day, week, month });
  });

  it.each([
    ["Atlantic/Azores", "2024-10-27"],
    ["America/Havana", "2024-11-03"],
    ["America/Santiago", "2024-09-08"],
    ["America/Santiago", "2024-04-07"],
    ["Australia/Lord_Howe", "2024-10-06"],
  ])("start a day when the date changes in %s around %s, on any machine", (timeZone, date) => {
    const dates = new Intl.DateTimeFormat("en", { timeZone });
    const STEP = 30 * 60_000;
    for (const machine of ["UTC", "America/New_York", "Asia/Tokyo"]) {
      vi.stubEnv("TZ", machine);
      let start;
      for (let step = -96; step < 96; step++) {
        const time = Date.parse(date) + step * STEP;
        if (dates.format(time) !== dates.format(time - STEP)) start = time;
        if (start !== undefined) expect(periodsAt(time, timeZone).day).toBe(start);
      }
    }
  });
});

describe("a date in Warsaw", () => {
  const read = (text, edge = "start") => readMoment(text, "Europe/Warsaw", edge);

  it.each([
    ["2099-06-30", "start", "2099-06-29T22:00:00Z"],
    ["2099-06-30", "end", "2099-06-30T22:00:00Z"],
    [" 2099/12/31 ", "end", "2099-12-31T23:00:00Z"],
    ["2024-03-31", "end", "2024-03-31T22:00:00Z"],
    ["2099-2-28 17:00", "end", "2099-02-28T16:00:00Z"],
    ["2099-02-28t17:00:01.5z", "end", "2099-02-28T17:00:01.500Z"],
    ["2099-02-28T17:00+05:30", "start", "2099-02-28T11:30:00Z"],
    ["2099-02-28 17:00 -0800", "start", "2099-03-01T01:00:00Z"],
    ["2024-10-27 02:30", "start", "2024-10-27T00:30:00Z"],
    ["2024-03-31 02:30", "start", "2024-03-31T01:30:00Z"],
  ])("%s, as a mandate's %s, is %s", (text, edge, instant) => {
    expect(formatInstant(read(text, edge).right)).toBe(instant);
  });

  it.each([
    ["03/04/2099", /ambiguous/],
    ["3.4.99", /ambiguous/],
    ["tomorrow", /not a date/],
    ["2099-02-29", /exists/],
    ["2099-02-28 24:00", /exists/],
    ["0099-02-28", /from 1970/],
    ["2099-02-28T17:00+99:00", /not a date/],
  ])("%s is refused", (text, message) => {
    expect(read(text).left).toMatch(message);
  });

  it("is shown as the clocks there read, with seconds only if it has some", () => {
    const shown = (instant) => formatWallClock(Date.parse(instant), "Europe/Warsaw");
    expect(shown("2099-06-30T15:00:00Z")).toBe("2099-06-30 17:00");
    expect(shown("2099-12-31T23:00:05Z")).toBe("2100-01-01 00:00:05");
  });
});
