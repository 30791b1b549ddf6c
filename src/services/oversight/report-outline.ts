/**
 * What a report must know of the whole log: which pages a period touches, and which readings are
 * still in doubt. It is skimmed from the stored text, so that few records need decoding.
 */
import type { Log } from "../../ledger/log.js";
import { readEntry } from "../../ledger/record.js";
import { PAGE } from "../../ledger/replica.js";
import { Doubts, type KeptDoubts } from "../../projections/outcomes/attention.js";
import type { OnProgress } from "../history/history.js";
import { type Summarizer, summaryUpTo } from "./running-summary.js";

/** A page's earliest and latest time, the oldest operation that it speaks of, and `MAY_INTERRUPT`. */
type PageOutline = [earliest: number, latest: number, oldest: number, interrupts: boolean];

interface Kept extends KeptDoubts {
  readonly pages: PageOutline[];
}

/** A record's own time comes before its events. */
const TIME = /"time":(-?\d+)/;
/** Inside a statement the quotes are escaped. A look-alike in an argument costs only a reading. */
const OPERATION = /"operation\\?":(\d+)/g;
const MAY_RAISE_DOUBT = /"outcome":"(?:mismatched|unreadable)"|"status":"failed"|"type":"signed"/;
export const MAY_INTERRUPT = /"type":"(?:approval_requested|escalated)"|"(?:inHost|observed)":true/;

export class Outline implements Summarizer<Kept> {
  readonly doubts: Doubts;
  private readonly pages: PageOutline[];

  constructor(kept: Kept | undefined) {
    this.doubts = new Doubts(kept);
    this.pages = kept?.pages ?? [];
  }

  async read(from: number, texts: readonly string[]): Promise<void> {
    for (const [index, text] of texts.entries()) {
      const position = from + index;
      const time = Number(TIME.exec(text)?.[1] ?? readEntry(text, position).time);
      const number = Math.floor(position / PAGE);
      const page = this.pages[number] ?? [time, time, position, false];
      this.pages[number] = page;
      page[0] = Math.min(page[0], time);
      page[1] = Math.max(page[1], time);
      page[3] ||= MAY_INTERRUPT.test(text);
      let matters = false;
      for (let found = OPERATION.exec(text); found !== null; found = OPERATION.exec(text)) {
        const operation = Number(found[1]);
        page[2] = Math.min(page[2], operation);
        matters ||= this.doubts.follows(operation) || MAY_RAISE_DOUBT.test(text);
      }
      if (matters) this.doubts.read(readEntry(text, position));
    }
  }

  kept(): Kept {
    return { ...this.doubts.kept(), pages: this.pages };
  }

  /** The first positions of the pages that may hold an interruption of the period. */
  interruptingPages(since: number, until: number): number[] {
    return this.pages.flatMap(([earliest, latest, , interrupts], number) =>
      interrupts && earliest <= until && latest >= since ? number * PAGE : [],
    );
  }

  /**
   * The first positions of the pages that may start an operation of the period, or report on one
   * later. Times need not ascend: a clock may have been set back.
   */
  pagesFor(since: number, until: number): number[] {
    let reach = -1;
    return this.pages.flatMap(([earliest, latest, oldest], number) => {
      if (earliest <= until && latest >= since) reach = (number + 1) * PAGE;
      return oldest < reach ? number * PAGE : [];
    });
  }
}

export const outlineUpTo = (log: Log, end: number, onProgress?: OnProgress) =>
  summaryUpTo(log, { name: "report 3", end, onProgress }, (kept?: Kept) => new Outline(kept));
