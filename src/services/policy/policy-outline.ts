/** Where each part of a policy stands in its file, and how large its aliases make it. */
import {
  EVENT_ID,
  type Event,
  getScalarValue,
  type MappingEvent,
  SCALAR_STYLE,
  type ScalarEvent,
  type SequenceEvent,
} from "js-yaml";
import { MAX_ERRORS } from "../../domain/codec.js";
import type { Problem } from "../../domain/policy/check.js";
import { keyForm, type Path } from "../../domain/policy/checks/damage.js";
import { quoted } from "../../domain/text.js";
import { MAX_FILE_BYTES } from "../files/text-file.js";

export const MAX_POLICY_VALUES = 5_000_000;

export const TOO_LARGE =
  "A YAML file is limited to 64 MiB and 5,000,000 keys and values, with aliases counted in full. Make it smaller.";

export const ABSENT = -1;

export interface Fault {
  readonly offset: number;
  readonly message: string;
}

export interface Duplicate extends Fault {
  readonly path: Path;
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
export class Outline {
  readonly duplicates: Duplicate[] = [];
  readonly root: Place;
  private readonly path: string[] = [];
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

  private nodeAt(key: string): Place {
    this.path.push(key);
    const place = this.node();
    this.path.pop();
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
    if (this.values > MAX_POLICY_VALUES || this.characters > MAX_FILE_BYTES) {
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
    while (!this.closes()) items.push(this.nodeAt(`${items.length}`));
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
      if (members.has(key) && this.duplicates.length < MAX_ERRORS) {
        const fix =
          key === "<<" ? "Merge several as <<: [*a, *b]." : "Rename one, or join the two.";
        this.duplicates.push({
          offset,
          path: [...this.path, key],
          message: `Duplicate key ${quoted(key)}. ${fix}`,
        });
      }
      members.set(key, Object.assign(this.nodeAt(key), { keyOffset: offset }));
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
export function offsetOf(root: Place, { path, onKey }: Problem): number {
  let place = root;
  let keyOffset = root.offset;
  for (const key of path) {
    const inner = place.members?.get(keyForm(key)) ?? place.items?.[Number(key)];
    // The file may leave out a step: one value stands for a list, or a shorthand for a condition.
    if (inner === undefined) continue;
    const start = place.items ? inner.offset : (inner.keyOffset ?? ABSENT);
    if (start !== ABSENT) keyOffset = start;
    place = inner;
  }
  return onKey || place.members || place.items || place.offset === ABSENT
    ? keyOffset
    : place.offset;
}
