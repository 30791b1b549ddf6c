/** A line of an export: a record's exact text, and beside it a reading that follows from that text. */
import { isDeepStrictEqual } from "node:util";
import { formatInstant } from "../../domain/calendar.js";
import { isObject } from "../../domain/codec.js";
import type { Entry } from "../../domain/entry.js";
import type { Event } from "../../domain/events.js";
import { quoted } from "../../domain/text.js";
import { sha256 } from "../crypto.js";
import { Damage, parseJson, parseUnambiguous, readEntry } from "../record.js";

/** From the first damaged record on, a line has no reading. */
export interface ExportLine {
  readonly position: number;
  readonly time?: string;
  readonly actor?: string;
  /** The fingerprint of the key that signed it. */
  readonly key?: string | undefined;
  readonly events?: readonly Event[];
  readonly hash: string;
  readonly record: string;
}

export function exportLine(record: string, entry: Entry): ExportLine {
  const { position, time, actor, signer, hash } = entry;
  // A statement in parts is left in its parts, which keeps every line short.
  const { events } = signer === undefined ? entry : readEntry(record, position);
  return { position, time: formatInstant(time), actor, key: signer?.key, events, hash, record };
}

export const unreadLine = (record: string, position: number): ExportLine => ({
  position,
  hash: sha256(record),
  record,
});

/** The record on a line, if it has the hash that the line states. Throws `Damage`. */
export function recordOn(line: string, position: number): string {
  const fields = parseJson(line);
  if (!isObject(fields) || typeof fields.record !== "string")
    throw new Damage(position, "Its line is cut short, or is not a line of an export.");
  if (sha256(fields.record) === fields.hash) return fields.record;
  const hint = line.includes("\ufffd") ? " If the file was saved anew, save it as UTF-8." : "";
  throw new Damage(position, `It does not have the hash that its line states.${hint}`);
}

/** A line must say what its record says, and no more. Spacing and the order of keys are free. */
export function checkReading(line: string, record: string, entry: Entry): void {
  const text = JSON.stringify(exportLine(record, entry));
  if (line === text) return;
  const [given, expected] = [parseUnambiguous(line), JSON.parse(text)];
  if (!isObject(given)) throw new Damage(entry.position, "Its line gives a field two values.");
  const wrong = Object.keys({ ...expected, ...given }).find(
    (name) => !isDeepStrictEqual(given[name], expected[name]),
  );
  if (wrong !== undefined)
    throw new Damage(entry.position, `On its line, ${quoted(wrong)} is not what the record says.`);
}
