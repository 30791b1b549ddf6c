import { describe, expect, it } from "vitest";
import { readLayout, withBlocks } from "../../src/projections/identity/block.js";

const BEGIN = "<!-- grantbook:begin ops -->";
const END = "<!-- grantbook:end ops -->";
const block = (prose = "New.", agent = "ops") =>
  `<!-- grantbook:begin ${agent} -->\n\n${prose}\n\n<!-- grantbook:end ${agent} -->\n`;
const NEW = block();
const OLD = block("Old.");
const BOM = "\xef\xbb\xbf";

/** Files are written one character a byte, so that a test can hold any encoding. */
function edit(file, prose) {
  const layout = readLayout(Buffer.from(file, "latin1"));
  if (layout._tag === "Left") throw new Error(layout.left);
  return Buffer.concat(withBlocks(layout.right, new Map(prose))).toString("latin1");
}
const place = (file, prose = "New.\n") => edit(file, [["ops", prose]]);
const remove = (file) => edit(file, [["ops", undefined]]);

describe("a new block", () => {
  it.each([
    ["an empty file", "", ""],
    ["plain text", "", "Be brief.\n"],
    ["a title", "# Otto\n\n", "Be brief.\n"],
    ["a title with no gap", "# Otto\n", "Be brief."],
    ["a title with a no-break space", "#\xc2\xa0Otto\n", "Be brief."],
    ["a setext title", "Otto\nthe agent\n====\n\n", "Be brief.\n"],
    ["a comment and a title", "<!-- lint: off -->\n\n# Otto\n", "Be brief.\n"],
    ["a section heading", "", "## Build\nRun make.\n"],
    ["a title further down", "", "Hello.\n\n# Otto\n"],
    ["a hashtag", "", "#ops\n"],
    ["a shell comment in a fence", "", "```sh\n# Otto\n```\n"],
    ["front matter", "---\nname: ops\n---\n", "Be brief.\n"],
    ["front matter and a title", "--- \n# note\nname: ops\n...\n\n# Otto\n\n", "Be brief.\n"],
    ["empty front matter", "---\n---\n", "Be brief.\n"],
    ["TOML front matter", "+++\nname = 'ops'\n+++\n", "Be brief.\n"],
    ["a fence in front matter", "---\nabout: |\n  ```\n---\n", "Be brief.\n"],
    ["a marker in a front matter value", `---\nabout: |\n  ${BEGIN}\n---\n`, ""],
    ["two rules of dashes", "", "---\nBe brief.\n\n---\n"],
    ["a byte order mark", `${BOM}---\nname: ops\n---\n# Otto\n`, "Be brief.\n"],
    ["Latin-1", "# Caf\xe9 \x85\xa0\n", "na\xefve \xc3"],
    ["an unclosed fence", "# Otto\n", "```\ncode"],
    ["another agent's block", `# Team\n${block("Hers.", "chief")}`, "Be brief.\n"],
  ])("is placed in %s", (_, above, below) => {
    const placed = place(above + below);
    expect(placed).toBe(above + NEW + below);
    expect(place(placed)).toBe(placed);
    expect(remove(placed)).toBe(above + below);
  });

  it("adds no final newline to a file that had none", () => {
    expect(place("# Otto")).toBe(`# Otto\n${NEW.trimEnd()}`);
  });

  it.each([
    ["# Otto\r\n", "a\r\n", "\r\n"],
    ["# Otto\r", "a\r", "\r"],
    ["# Otto\n", "a\r\nb\r\n", "\r\n"],
  ])("takes the commonest line ending of %j + %j", (above, below, ending) => {
    expect(place(above + below)).toBe(above + NEW.replaceAll("\n", ending) + below);
  });
});

describe("markers", () => {
  it.each([
    ["a fence", `\`\`\`md\n${OLD}\`\`\`\n`],
    ["a tilde fence", `~~~\n${BEGIN}\n~~~`],
    ["a fence within a longer one", `\`\`\`\`\n\`\`\`\n${OLD}\`\`\`\n\`\`\`\`\n`],
    ["a fence in a list", `1. Add:\n\n   \`\`\`\n   ${BEGIN}\n   \`\`\`\n`],
    ["a fence in a tag", `<example>\n\`\`\`\n${OLD}\`\`\`\n</example>\n`],
    ["indented code", `Add:\n\n    ${BEGIN}\n\t${END}\n`],
    ["a pre element", `<pre>\n${OLD}</pre>\n`],
    ["a quotation", `> ${BEGIN}\n`],
    ["inline code", `\`${BEGIN}\`\n`],
    ["a sentence", `It starts at ${BEGIN}\n${END} ends it.\n`],
  ])("in %s are examples", (_, example) => {
    expect(place(example)).toBe(NEW + example);
    expect(place(NEW + example)).toBe(NEW + example);
    expect(place(`${example}\n\n${OLD}`)).toBe(`${example}\n\n${NEW}`);
  });

  it.each([
    ["a closed fence", "```\ncode\n```\n"],
    ["a fence that its list item closes", "- item\n  ```\n  code\n"],
    ["backticks that open no fence", "```code``` here\n"],
    ["a fence in a comment", "<!--\n```\n-->\n"],
  ])("count below %s", (_, above) => {
    expect(place(`${above}${OLD}after`)).toBe(`${above}${NEW}after`);
  });

  it("may have spaces around them", () => {
    expect(place(`a\n  ${BEGIN} \nOld.\n ${END}\t\nb`)).toBe(`a\n  ${NEW.trimEnd()}\t\nb`);
  });

  it("name an agent in either Unicode form", () => {
    const bytes = (text) => Buffer.from(text).toString("latin1");
    const file = bytes(`a\n${block("Old.", "zoe\u0308")}b`);
    expect(edit(file, [["zoë", "Née."]])).toBe(bytes(`a\n${block("Née.", "zoë")}b`));
  });

  it.each([
    [`# Otto\n${BEGIN}\nOld.\n\nNever refund.\n`, /^Line 2: .*no end marker/],
    [`a\r\nb\r${END}\n`, /^Line 3: .*no begin marker/],
    [`${END}\n${BEGIN}\n`, /^Line 1: .*no begin marker/],
    [OLD + OLD, /^Line 6: "ops" already has a block, on line 1/],
    [`${BEGIN}\nMine.\n${OLD}`, /^Line 3: .*inside the block of "ops" that begins on line 1/],
    [`${BEGIN}\n${block("x", "chief")}${END}\n`, /^Line 2: .*inside the block/],
    [`${BEGIN}\n<!-- grantbook:end chief -->\n`, /^Line 2: .*inside the block/],
    [`${OLD.trimEnd()} Mine.\n`, /^Line 1: .*no end marker/],
    [OLD.replaceAll("<!-- ", "<!--"), /^Line 1: .*almost a marker/],
    [OLD.replaceAll("grantbook:", "Grantbook: "), /^Line 1: .*almost a marker/],
    [OLD.replaceAll(" ops", ""), /^Line 1: .*almost a marker/],
    [OLD.replaceAll(" ", "\xc2\xa0"), /^Line 1: .*almost a marker/],
    [OLD.replaceAll("--", "\xe2\x80\x93"), /^Line 1: .*almost a marker/],
    [OLD.replaceAll("<", "\\<"), /^Line 1: .*almost a marker/],
    [block("Old.", "zo\xeb"), /^Line 1: .*almost a marker/],
    [`a\n\`\`\`sh\nmake\n${OLD}`, /^Line 2: .*never closed.*line 4/],
    [`\`\`\`\`\n${OLD}\`\`\`\n`, /^Line 1: .*never closed/],
    [`${BEGIN}\n~~~\n${END}`, /^Line 2: .*never closed/],
    [`---\nname: ops\n${OLD}---\n`, /^Line 3: .*front matter/],
    [Buffer.from("\ufeff# Otto\n", "utf16le").toString("latin1"), /UTF-16/],
    [Buffer.from("# Otto\n", "utf16le").toString("latin1"), /UTF-16/],
  ])("are refused in %j", (file, message) => {
    expect(() => place(file)).toThrow(message);
    expect(() => remove(file)).toThrow(message);
  });
});

describe("a long file", () => {
  it("has its code recognised throughout", () => {
    const example = `- item\n\n  \`\`\`\n  ${END}\n  \`\`\`\n\nsome\ntext\n~~~\n${"x\n\n".repeat(9)}${BEGIN}\n~~~\n`;
    const above = `${example.repeat(600)}\`\`\`\n${"code\n\n".repeat(3000)}${OLD}\`\`\`\n`;
    expect(place(above + OLD)).toBe(above + NEW);
  });

  it("has its block found below a long list item, or a deeply nested one", () => {
    const item = `- item\n${`  ${"word ".repeat(200)}\n`.repeat(600)}`;
    const above = `${item}${"- ".repeat(200)}a\n\n~~~\n${OLD}~~~\n`;
    expect(place(above + OLD)).toBe(above + NEW);
  });

  it("is refused past 200,000 lines", () => {
    expect(place("a\n".repeat(200_000))).toContain(NEW);
    expect(() => place("a\n".repeat(200_001))).toThrow("200,000 lines");
  });
});
