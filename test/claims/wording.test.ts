import { expect, test } from "vitest";
import { summary, WORDINGS } from "./catalogues.js";

test.each(WORDINGS.map((each) => [each.name, each.shown, each]))(
  "%s: %s",
  (_name, _shown, { text, catalogue, expected }) => {
    expect(summary(text, catalogue)).toBe(expected);
  },
);
