import fc from "fast-check";
import { expect } from "vitest";
import { readLayout, withBlocks } from "../../src/projections/identity/block.js";
import { fuzz, oneOf, upTo } from "./support.js";

const [BEGIN, END] = ["<!-- grantbook:begin ops -->", "<!-- grantbook:end ops -->"];
const BLOCK = new RegExp(`${BEGIN}\\s+Generated\\.\\s+${END}`);

/** Files are written one character a byte, so that they can be in any encoding. */
const layoutOf = (file) => readLayout(Buffer.from(file, "latin1"));
const synced = (file, prose = "Generated.") =>
  Buffer.concat(withBlocks(layoutOf(file).right, new Map([["ops", prose]]))).toString("latin1");

const PROSE = ["# T", "#\xc2\xa0T", "T", "===", "a: b", "- a", "1. a", "> a", "", " \t", "<b>"];
const BYTES = ["\xe9\xff", "\xe2\x80\xa8", "\xef\xbb\xbf", "\x85", "\xa0", "\f"];
const OPENERS = ["---", "+++", "```", "~~~", "````", "- ```", "<pre>", "</pre>", "<!--", "-->"];
const fileOf = (lines, endings = ["\n", "\n", "\n", "\r\n", "\r", ""]) =>
  upTo(12, fc.tuple(oneOf(["", "", "", "  ", "    ", "\t"]), oneOf(lines), oneOf(endings))).map(
    (parts) => parts.flat().join(""),
  );

fuzz(
  "a block is placed in any file, with no other byte changed, and only once",
  2000,
  fc.property(fileOf([...PROSE, ...BYTES, ...OPENERS]), (before) => {
    const once = synced(before);
    const [above, below] = once.split(BLOCK);
    const [ending] = /\r\n|\r|\n/.exec(once.slice(above.length));
    const kept = below === "" ? above.slice(0, -ending.length) : above + below.slice(ending.length);
    expect(kept).toBe(before);
    expect(synced(once)).toBe(once);
    expect(synced(once, "Other.")).toBe(once.replace("Generated.", "Other."));
  }),
);

const anyText = fileOf([...PROSE, ...BYTES, ...OPENERS, BEGIN, END]);

fuzz(
  "among stray markers, a file is refused or only what lies within one pair is replaced",
  2000,
  fc.property(anyText, anyText, anyText, (top, inside, bottom) => {
    const before = `${top}\n${BEGIN}\n${inside}\n${END}\n${bottom}`;
    if (!layoutOf(before).right?.blocks.has("ops")) return;
    const once = synced(before);
    const [above, below] = once.split(BLOCK);
    expect(before.startsWith(above + BEGIN) && before.endsWith(END + below)).toBe(true);
    // The service reads the new bytes back, and writes nothing if they are refused.
    if (layoutOf(once).right?.blocks.has("ops")) expect(synced(once)).toBe(once);
  }),
);

const DAMAGE = [
  [BEGIN],
  [END],
  [END, BEGIN],
  [BEGIN, BEGIN, END],
  [BEGIN, END, END],
  [BEGIN, END, BEGIN, END],
  [BEGIN, END.replace("ops", "chief")],
  [BEGIN, `${END} and more`],
  [BEGIN.replace("<!-- ", "<!--"), END],
  [BEGIN, END.replace(":", ": ")],
  [BEGIN.slice(0, -4), END],
  [BEGIN.toUpperCase(), END.toUpperCase()],
];
const closed = fileOf([...PROSE, ...BYTES, "\n\n```\ncode\n```"], ["\n", "\r\n", "\r"]);

fuzz(
  "a damaged pair is refused, with its line",
  2000,
  fc.property(oneOf(DAMAGE), fc.array(closed, { minLength: 5, maxLength: 5 }), (markers, texts) => {
    const file = texts[4] + markers.map((marker, index) => `${marker}\n${texts[index]}`).join("");
    expect(layoutOf(file).left).toMatch(/^Line \d+: /);
  }),
);
