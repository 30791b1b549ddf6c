/** Parses a policy's YAML within fixed limits, and remembers where each part of it stands. */
import {
  constructFromEvents,
  EVENT_ID,
  type Event,
  FAILSAFE_SCHEMA,
  getScalarValue,
  type MappingEvent,
  mergeTag,
  nullCoreTag,
  parseEvents,
  SCALAR_STYLE,
  type ScalarEvent,
  type SequenceEvent,
  YAMLException,
} from "js-yaml";
import { keyForm } from "../domain/checks/damage.js";
import type { Problem } from "../domain/policy-check.js";
import { quoted, shortened, visible } from "../domain/text.js";

export const MAX_POLICY_BYTES = 64 * 1024 * 1024;
export const MAX_POLICY_VALUES = 5_000_000;
export const MAX_POLICY_DEPTH = 32;

export const TOO_LARGE =
  "A policy is limited to 64 MiB and 5,000,000 keys and values, with aliases counted in full. Make it smaller, for instance with wildcards.";

/** Single values stay text, so that `007`, `no` and `1.10` keep their spelling. */
const SCHEMA = FAILSAFE_SCHEMA.withTags(nullCoreTag, mergeTag);
const ABSENT = -1;

export interface Fault {
  readonly offset: number;
  readonly message: string;
}

/** Thrown for a fault after which nothing more can be read. */
export class Unreadable extends Error implements Fault {
  constructor(
    readonly offset: number,
    message: string,
  ) {
    super(message);
  }
}

interface Place {
  readonly offset: number;
  keyOffset?: number;
  readonly items?: readonly Place[];
  readonly members?: ReadonlyMap<string, Place>;
}

/** The places of a document's parts. The walk also counts what its aliases would expand to. */
class Outline {
  readonly duplicates: Fault[] = [];
  readonly root: Place;
  private next = 1;
  private values = 0;
  private characters = 0;
  private readonly anchors = new Map<
    string,
    { place: Place; values: number; characters: number }
  >();

  constructor(
    private readonly text: string,
    private readonly events: readonly Event[],
  ) {
    this.root = this.node();
  }

  private node(): Place {
    const event = this.events[this.next++] as Extract<Event, { anchorStart: number }>;
    const name =
      event.anchorStart === ABSENT ? "" : this.text.slice(event.anchorStart, event.anchorEnd);
    if (event.type === EVENT_ID.ALIAS) return this.alias(name, event.anchorStart - 1);
    if (event.tagStart !== ABSENT && !this.text.startsWith("!!", event.tagStart)) {
      const message =
        'A leading ! starts a YAML tag, and negates nothing. Put exceptions under "never", and text in quotes.';
      throw new Unreadable(event.tagStart, message);
    }
    if (name === "") return this.content(event);
    const { values, characters } = this;
    this.anchors.delete(name);
    const place = this.content(event);
    this.anchors.set(name, {
      place,
      values: this.values - values,
      characters: this.characters - characters,
    });
    return place;
  }

  private alias(name: string, offset: number): Place {
    const anchor = this.anchors.get(name);
    if (anchor === undefined) {
      const cause = `${quoted(`*${name}`)} is read as an alias, and no anchor of that name ends before it.`;
      throw new Unreadable(offset, `${cause} Put a pattern that starts with * in quotes.`);
    }
    this.count(anchor.values, anchor.characters, offset);
    return { ...anchor.place, offset };
  }

  private count(values: number, characters: number, offset: number): void {
    this.values += values;
    this.characters += characters;
    if (this.values > MAX_POLICY_VALUES || this.characters > MAX_POLICY_BYTES) {
      throw new Unreadable(offset, TOO_LARGE);
    }
  }

  private content(event: ScalarEvent | SequenceEvent | MappingEvent): Place {
    if (event.type === EVENT_ID.SCALAR) {
      const { valueStart, valueEnd, style } = event;
      const isQuoted = style === SCALAR_STYLE.SINGLE_QUOTED || style === SCALAR_STYLE.DOUBLE_QUOTED;
      this.count(1, valueEnd - valueStart, valueStart);
      return { offset: isQuoted ? valueStart - 1 : valueStart };
    }
    this.count(1, 0, event.start);
    if (event.type === EVENT_ID.MAPPING) return { offset: event.start, members: this.members() };
    const items: Place[] = [];
    while (!this.closes()) items.push(this.node());
    return { offset: event.start, items };
  }

  private members(): Map<string, Place> {
    const members = new Map<string, Place>();
    while (!this.closes()) {
      const event = this.events[this.next] as Event;
      const { offset } = this.node();
      if (event.type !== EVENT_ID.SCALAR) {
        throw new Unreadable(
          offset,
          "A key must be plain text. Put text that starts with {, [ or * in quotes.",
        );
      }
      const key = keyForm(getScalarValue(this.text, event));
      if (members.has(key)) {
        const fix =
          key === "<<" ? "Merge several as <<: [*a, *b]." : "Rename one, or join the two.";
        this.duplicates.push({ offset, message: `Duplicate key ${quoted(key)}. ${fix}` });
      }
      members.set(key, Object.assign(this.node(), { keyOffset: offset }));
    }
    const merged = members.get("<<");
    for (const source of merged?.items ?? (merged ? [merged] : [])) {
      for (const [key, place] of source.members ?? [])
        if (!members.has(key)) members.set(key, place);
    }
    return members;
  }

  private closes(): boolean {
    if (this.events[this.next]?.type !== EVENT_ID.POP) return false;
    this.next++;
    return true;
  }
}

/** A single value is pointed at itself; a list, a mapping or a gap is pointed at by its key. */
function offsetOf(root: Place, { path, onKey }: Problem): number {
  let place = root;
  let keyOffset = root.offset;
  for (const key of path) {
    const inner = place.members?.get(keyForm(key)) ?? place.items?.[Number(key)];
    // The file may leave out a step: one value stands for a list, or a shorthand for a condition.
    if (inner === undefined) continue;
    keyOffset = place.items ? inner.offset : (inner.keyOffset ?? ABSENT);
    place = inner;
    if (keyOffset === ABSENT) keyOffset = root.offset;
  }
  return onKey || place.members || place.items || place.offset === ABSENT
    ? keyOffset
    : place.offset;
}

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

function syntaxFault({ reason, mark }: YAMLException): Unreadable {
  const offset = mark?.position ?? 0;
  if (reason.includes("maxDepth")) {
    return new Unreadable(
      offset,
      `Nesting is limited to ${MAX_POLICY_DEPTH} levels. Check the brackets and the indentation.`,
    );
  }
  const advice =
    ADVICE.find(([sign]) => sign.test(reason))?.[1] ??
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
function soleDocument(events: Event[]): Event[] {
  const starts: number[] = [];
  for (const [index, { type }] of events.entries())
    if (type === EVENT_ID.DOCUMENT) starts.push(index);
  const offsetIn = (event: Event) =>
    "start" in event ? event.start : "valueStart" in event ? event.valueStart : 0;
  const [first, second] = starts.filter((start) => offsetIn(events[start + 1] as Event) !== ABSENT);
  if (first === undefined) {
    throw new Unreadable(
      0,
      'The policy is empty. Begin with "people", and give someone admin: true.',
    );
  }
  if (second !== undefined) {
    const message =
      "A second YAML document starts here, and a policy is one. Remove the --- above, and join the two.";
    throw new Unreadable(offsetIn(events[second + 1] as Event), message);
  }
  return events.slice(first, starts[starts.indexOf(first) + 1]);
}

export interface PolicyYaml {
  readonly value: unknown;
  readonly duplicates: readonly Fault[];
  locate(problem: Problem): Fault;
}

/** Throws `Unreadable`. */
export function parseYaml(text: string): PolicyYaml {
  if (Buffer.byteLength(text) > MAX_POLICY_BYTES || hasTooManyValues(text)) {
    throw new Unreadable(0, TOO_LARGE);
  }
  try {
    const events = soleDocument(parseEvents(text, { maxDepth: MAX_POLICY_DEPTH }));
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
    throw error instanceof YAMLException ? syntaxFault(error) : error;
  }
}
