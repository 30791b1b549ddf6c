/**
 * Policy text inside an instruction file. Hosts act on the raw file as well as on its Markdown:
 * they import `@path`, run a code span that follows `!`, and fill in `$ARGUMENTS`.
 */
import { visible } from "../domain/text.js";

const spelled = (character: string) => `\\u{${character.codePointAt(0)?.toString(16)}}`;

/** What a code span cannot hold, or does not disarm. */
const LIVE_IN_CODE = /[`\n]|^ | $|!$|\\(?=u\{)|<(?=!--)|(?<=--)>|\$(?=ARGUMENTS|[\d{])/g;

/** A name, pattern or value, exactly: each character is itself or `\u{its code}`. */
export const code = (text: string): string =>
  text === "" ? "empty" : `\`${visible(text.replace(LIVE_IN_CODE, spelled))}\``;

const ENTITIES: Readonly<Record<string, string>> = {
  "`": "&#96;",
  "<": "&lt;",
  ">": "&gt;",
  "&": "&amp;",
  $: "&#36;",
};

const NEEDS_ENTITY = /[`<]|(?<=--)>|&(?=#|\w+;)|\$(?=ARGUMENTS|\{)/g;
const NEEDS_BACKSLASH = /[\\*[\]~]|(?<![a-z\d])_|_(?![a-z\d])|\$(?=\d)/gi;

const escaped = (text: string): string =>
  visible(
    text
      .replace(NEEDS_BACKSLASH, "\\$&")
      .replace(NEEDS_ENTITY, (character) => ENTITIES[character] as string),
  );

/** Addresses and paths are inert only in a code span, which the punctuation around them stays out of. */
function word(text: string): string {
  if (!/@|:\/\/|www\./i.test(text)) return escaped(text);
  const start = text.search(/[^("']/);
  let end = text.length;
  while (/[)"'.,;:!?]/.test(text[end - 1] as string)) end--;
  return `${text.slice(0, start)}${code(text.slice(start, end))}${text.slice(end)}`;
}

/** Someone's own words, as text on one line. It is safe at the start of a line too. */
export const plain = (text: string): string =>
  text
    .split(/[ \t\r\n]+/)
    .filter(Boolean)
    .map(word)
    .join(" ")
    .replace(/^(\d*)([#>+=|-]|(?<=\d)[.)](?= |$))/, (_, digits, mark) =>
      digits && !/[.)]/.test(mark) ? `${digits}${mark}` : `${digits}\\${mark}`,
    );

/** The same, closed with a full stop unless it has its own. */
export const sentence = (text: string): string => plain(text).replace(/(?<![.!?。])$/, ".");

export const capitalised = (text: string): string =>
  text.replace(/^\p{Ll}(?!\p{Lu})/u, (letter) => letter.toUpperCase());
