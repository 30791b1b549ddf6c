/** Parses YAML within fixed limits, and says what is wrong with its syntax. */
import {
  constructFromEvents,
  EVENT_ID,
  type Event,
  FAILSAFE_SCHEMA,
  mergeTag,
  nullCoreTag,
  parseEvents,
  YAMLException,
} from "js-yaml";
import type { Problem } from "../../domain/policy/check.js";
import { shortened, visible } from "../../domain/text.js";
import { MAX_FILE_BYTES } from "../files/text-file.js";
import {
  ABSENT,
  type Duplicate,
  type Fault,
  MAX_POLICY_VALUES,
  Outline,
  offsetOf,
  TOO_LARGE,
  Unreadable,
} from "./policy-outline.js";

const MAX_POLICY_DEPTH = 32;

/** Single values stay text, so that `007`, `no` and `1.10` keep their spelling. */
const SCHEMA = FAILSAFE_SCHEMA.withTags(nullCoreTag, mergeTag);

const ADVICE: readonly (readonly [RegExp, string])[] = [
  [/null byte/, "Save the file as UTF-8, not UTF-16."],
  [/non-printable/, "Remove the control character."],
  [/^tab/, "Indent with spaces."],
  [/alias/, "Put a pattern that starts with * in quotes."],
  [/tag/, "Put text that starts with ! in quotes."],
  [/escape|hexadecimal/, "Use single quotes around text with backslashes."],
  [/merge/, "Give << the alias of a mapping, or a list of such aliases."],
  [/quoted scalar/, "Close the quote."],
  [/flow collection/, "Check the commas and brackets, and quote text that holds any of , [ ] { }."],
];

/** What pasting leaves behind. The parser stumbles on these only later, and for another reason. */
const PASTED: readonly (readonly [RegExp, string])[] = [
  [/\/[/*](?<=^[ \t]*..)/m, "A comment in YAML starts with #. Change this one, or remove it."],
  [/^```/m, "A Markdown code fence is not YAML. Remove the ``` lines."],
  [
    /[\u00a0\u2000-\u200a\u202f\u3000](?<=(^ *-?|:).)/m,
    "This is a no-break or wide space, which YAML reads as text. Type an ordinary space.",
  ],
];

function syntaxFault(text: string, { reason, mark }: YAMLException): Unreadable {
  for (const [sign, message] of PASTED) {
    const found = text.search(sign);
    if (found !== ABSENT && found <= (mark?.position ?? 0)) return new Unreadable(found, message);
  }
  const offset = mark?.position ?? 0;
  if (reason.includes("maxDepth")) {
    return new Unreadable(
      offset,
      `Nesting is limited to ${MAX_POLICY_DEPTH} levels. Check the brackets and the indentation.`,
    );
  }
  // Under a list item, the parser takes a tab for the end of the document.
  const symptom = text[offset - 1] === "\t" && reason.startsWith("end of") ? "tab" : reason;
  const advice =
    ADVICE.find(([sign]) => sign.test(symptom))?.[1] ??
    'Check the indentation, and that quotes and brackets above are closed. Quote text that holds ": " or starts with a symbol.';
  return new Unreadable(
    offset,
    `This is not valid YAML: ${visible(shortened(reason, 200))}. ${advice}`,
  );
}

/** The parser keeps an object for each value, so a flood of them is refused before it starts. */
function hasTooManyValues(text: string): boolean {
  if (text.length <= MAX_POLICY_VALUES) return false;
  const separator = /[,:[{]|[-?]\s/g;
  let count = 0;
  while (count <= MAX_POLICY_VALUES && separator.test(text)) count++;
  return count > MAX_POLICY_VALUES;
}

/** The events of the one document that has content: a stray `---` starts an empty one. */
function soleDocument(events: Event[]): Event[] | undefined {
  const starts: number[] = [];
  for (const [index, { type }] of events.entries())
    if (type === EVENT_ID.DOCUMENT) starts.push(index);
  const offsetIn = (event: Event) =>
    "start" in event ? event.start : "valueStart" in event ? event.valueStart : 0;
  const [first, second] = starts.filter((start) => offsetIn(events[start + 1] as Event) !== ABSENT);
  if (first === undefined) return undefined;
  if (second !== undefined) {
    const message =
      "A second YAML document starts here, and only one is read. Remove the --- above, and join the two.";
    throw new Unreadable(offsetIn(events[second + 1] as Event), message);
  }
  return events.slice(first, starts[starts.indexOf(first) + 1]);
}

interface Yaml {
  /** Undefined for an empty file. */
  readonly value: unknown;
  readonly duplicates: readonly Duplicate[];
  locate(problem: Problem): Fault;
}

/** Throws `Unreadable`. */
export function parseYaml(text: string): Yaml {
  if (Buffer.byteLength(text) > MAX_FILE_BYTES || hasTooManyValues(text)) {
    throw new Unreadable(0, TOO_LARGE);
  }
  try {
    const events = soleDocument(parseEvents(text, { maxDepth: MAX_POLICY_DEPTH }));
    if (events === undefined)
      return {
        value: undefined,
        duplicates: [],
        locate: ({ message }) => ({ offset: 0, message }),
      };
    const { root, duplicates } = new Outline(text, events);
    // The outline has found every duplicate key, and bounded the work of merging.
    const options = { source: text, schema: SCHEMA, json: true, maxTotalMergeKeys: -1 };
    const [value] = constructFromEvents(events, options);
    const locate = (problem: Problem) => ({
      offset: offsetOf(root, problem),
      message: problem.message,
    });
    return { value, duplicates, locate };
  } catch (error) {
    throw error instanceof YAMLException ? syntaxFault(text, error) : error;
  }
}
