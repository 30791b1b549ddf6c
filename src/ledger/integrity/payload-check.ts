/** Checks the payloads that are still in a store against the records that name them. */
import { isObject } from "../../domain/codec.js";
import type { Entry } from "../../domain/entry.js";
import { counted } from "../../domain/text.js";
import { sha256 } from "../crypto.js";
import { parseJson } from "../record.js";
import type { Copyable } from "../store.js";
import type { Fault } from "./examination.js";

/** Enough to hide a network's delay, and few enough to hold in memory at their largest. */
const READS_AT_ONCE = 8;

/** What is never erased is also named, by its plain hash, in an event. */
export function keptForGood({ events }: Entry): { name: string; hash: string } | undefined {
  for (const event of events) {
    if (event.type === "ledger_created") return { name: "the digest key", hash: event.digestKey };
    if (event.type === "identity_written")
      return { name: "a version of an agent's identity", hash: event.textHash };
  }
  return undefined;
}

function problemWith(entry: Entry, text: string | undefined): string | undefined {
  const kept = keptForGood(entry);
  if (text === undefined) return kept && `is missing. It is ${kept.name}, which is never erased`;
  const sealed = sha256(text) === entry.payload ? parseJson(text) : undefined;
  if (!isObject(sealed)) return "has been altered";
  const isNamed = typeof sealed.data === "string" && sha256(sealed.data) === kept?.hash;
  return kept && !isNamed ? "is not the text that its event names" : undefined;
}

export class PayloadCheck {
  present = 0;
  erased = 0;
  private first: Fault | undefined;
  private further = 0;

  constructor(private readonly store: Copyable) {}

  static concerns(entry: Entry): boolean {
    return entry.payload !== undefined || keptForGood(entry) !== undefined;
  }

  async check(entries: readonly Entry[]): Promise<void> {
    for (let start = 0; start < entries.length; start += READS_AT_ONCE) {
      const group = entries.slice(start, start + READS_AT_ONCE);
      const texts = await Promise.all(
        group.map(({ position, payload: hash }) =>
          hash === undefined ? undefined : this.store.readPayload({ position, hash }),
        ),
      );
      for (const [index, entry] of group.entries()) this.note(entry, texts[index]);
    }
  }

  /** One at most: the first, with a count of the others. */
  faults(): Fault[] {
    const { first, further } = this;
    if (first === undefined) return [];
    const others =
      further > 0
        ? ` ${counted(further, "later payload is", "later payloads are")} at fault too.`
        : "";
    return [{ ...first, message: first.message + others }];
  }

  private note(entry: Entry, text: string | undefined): void {
    const { position } = entry;
    const problem = problemWith(entry, text);
    if (problem === undefined) this[text === undefined ? "erased" : "present"]++;
    else if (this.first) this.further++;
    else
      this.first = {
        kind: "payload",
        position,
        message: `The payload of record ${position} ${problem}.`,
      };
  }
}
