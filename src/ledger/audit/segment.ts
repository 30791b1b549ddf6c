/** Folds records, checking each as the gate's own fold does, into what the audit index keeps. */

import { beginsSubject, type Entry, subjectsOf } from "../../domain/entry.js";
import { entryOf } from "../../domain/memo.js";
import { DEFAULT_TIMEZONE } from "../../domain/policy/policy.js";
import { changesAuthority } from "../../domain/state/authority.js";
import { continued, subjectTopics, Topics } from "../../projections/audit/topics.js";
import { EMPTY_HEAD, type Fold, type Head } from "../fold.js";
import { encodeActivity, encodeAuthority } from "../snapshot.js";
import { BLOCK, blockOf } from "./postings.js";

/** What the index is of. The head's hash also names the ledger. */
export interface Label extends Head {
  readonly timezone: string;
  /** The positions at which time stepped back. Between them it only goes forward. */
  readonly setbacks: readonly number[];
  /** How much more may change before Authority gets another snapshot. */
  readonly untilSnapshot: number;
}

export const EMPTY_LABEL: Label = {
  ...EMPTY_HEAD,
  timezone: DEFAULT_TIMEZONE,
  setbacks: [],
  untilSnapshot: 0,
};

/** Enough of a hash that no other record can be found to match it. */
export const sealOf = (hash: string): string => hash.slice(0, 24);

export type TextKind = "label" | "activity" | "snapshot" | "change";

/** A run of records within one block, written in one transaction. */
export class Segment {
  readonly records: [position: number, time: number, version: number, seal: string][] = [];
  readonly links: [subject: number, isRepeat: 0 | 1, position: number][] = [];
  readonly identities: [agent: string, file: string, position: number][] = [];
  readonly texts: [kind: TextKind, position: number, text: string][] = [];
  readonly postings = new Map<string, number[]>();
  /** The topics of the operations and requests that it has met. */
  readonly subjects = new Map<number, readonly string[]>();
  private length = 0;

  constructor(readonly base: Label) {}

  get block(): number {
    return blockOf(this.base.position + 1);
  }

  /** How many more records it takes. */
  get room(): number {
    const next = this.base.position + 1 + this.records.length;
    return this.length > MAX_SEGMENT_TEXT
      ? 0
      : Math.min((this.block + 1) * BLOCK - next, MAX_SEGMENT_RECORDS - this.records.length);
  }

  post(topics: readonly string[], position: number): void {
    for (const topic of topics) {
      const positions = entryOf(this.postings, topic, newList);
      if (positions.at(-1) !== position) positions.push(position);
    }
  }

  keep(kind: TextKind, position: number, text: string): number {
    this.texts.push([kind, position, text]);
    this.length += text.length;
    return text.length;
  }
}

const newList = (): number[] => [];

const MAX_SEGMENT_RECORDS = 16_384;
const MAX_SEGMENT_TEXT = 16 * 1024 * 1024;
/** What reading a change back costs beyond its text, in characters. */
const CHANGE_OVERHEAD = 256;
const LEAST_BETWEEN_SNAPSHOTS = 4096;

export class Indexer {
  segment: Segment;
  private readonly topics: Topics;
  private label: Label;

  /** `recall` reads a record from before the segment. */
  constructor(
    private readonly fold: Fold,
    label: Label,
    private readonly recall: (position: number) => Promise<Entry | undefined>,
  ) {
    this.label = label;
    this.segment = new Segment(label);
    this.topics = new Topics(fold.authority);
  }

  get head(): Head {
    return this.fold.head;
  }

  /** Throws `Damage`, and must not be used again if it does. */
  async read(texts: readonly string[]): Promise<void> {
    const { fold, segment } = this;
    for (const text of texts) {
      const { time } = fold.head;
      const entry = fold.read(text);
      const { position } = entry;
      if (entry.time < time)
        this.label = { ...this.label, setbacks: [...this.label.setbacks, position] };
      this.add(entry);
      const subject = continued(entry);
      if (subject === undefined) continue;
      segment.post(segment.subjects.get(subject) ?? (await this.topicsOf(subject)), position);
    }
    // Keys and per-run spending play no part in checking a record.
    fold.activity.unarchived.clear();
  }

  /** Ends the segment with the state from which any process can go on, and begins the next. */
  cut(): Segment {
    const { segment, fold } = this;
    this.label = { ...this.label, ...fold.head };
    segment.keep("label", 0, JSON.stringify(this.label));
    segment.keep("activity", 0, encodeActivity(fold.activity));
    this.segment = new Segment(this.label);
    return segment;
  }

  private add(entry: Entry): void {
    const { segment } = this;
    const { position, time, events } = entry;
    const isChange = events.some(changesAuthority);
    if (isChange) this.addChange(entry);
    const version = isChange ? position : entry.authority;
    segment.records.push([position, time, version, sealOf(entry.hash)]);
    segment.post(this.topics.ofEntry(entry), position);
    for (const event of events) {
      if (event.type === "identity_written" || event.type === "identity_removed")
        segment.identities.push([event.agent, event.file, position]);
      for (const subject of subjectsOf(event, position)) {
        if (subject === position && beginsSubject(event))
          segment.subjects.set(subject, subjectTopics(event));
        else segment.links.push([subject, event.type === "operation_refused" ? 1 : 0, position]);
      }
    }
  }

  /**
   * A snapshot waits for changes of a quarter of the last one's size. So the past costs about one
   * snapshot to read, and all snapshots together stay within a few times the size of the changes.
   */
  private addChange(entry: Entry): void {
    const { segment, fold } = this;
    let { timezone, untilSnapshot } = this.label;
    untilSnapshot -=
      segment.keep("change", entry.position, JSON.stringify(entry)) + CHANGE_OVERHEAD;
    if (untilSnapshot <= 0) {
      const length = segment.keep("snapshot", entry.position, encodeAuthority(fold.authority));
      untilSnapshot = Math.max(LEAST_BETWEEN_SNAPSHOTS, Math.ceil(length / 4));
    }
    for (const event of entry.events)
      if (event.type === "settings_set") timezone = event.settings.timezone ?? DEFAULT_TIMEZONE;
    this.label = { ...this.label, timezone, untilSnapshot };
  }

  private async topicsOf(subject: number): Promise<readonly string[]> {
    const first = (await this.recall(subject))?.events.find(beginsSubject);
    const topics = first ? subjectTopics(first) : [];
    this.segment.subjects.set(subject, topics);
    return topics;
  }
}
