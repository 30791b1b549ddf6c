/** The history, to take elsewhere. It holds the chain alone: no payload, and so no secret. */

import type { Entry } from "../../domain/entry.js";
import { GrantbookError } from "../../domain/refusal.js";
import { Examination } from "../../ledger/integrity/examination.js";
import { type ExportLine, exportLine, unreadLine } from "../../ledger/integrity/export-line.js";
import type { Log } from "../../ledger/log.js";
import { EVENT_COLUMNS, eventRows } from "../../projections/audit/event-rows.js";
import type { OnProgress } from "../history/history.js";
import { localKnowledge, recordPages } from "./verify.js";

export interface ExportOptions {
  readonly onProgress?: OnProgress | undefined;
}

/** Every record is checked on its way out. A fault is thrown only after the last page. */
async function* checkedPages<A>(
  log: Log,
  { onProgress }: ExportOptions,
  show: (text: string, position: number, entry: Entry | undefined) => A,
): AsyncGenerator<A[]> {
  const known = localKnowledge(log);
  const examination = new Examination(known);
  for await (const { from, texts } of recordPages(log.store, known, onProgress)) {
    yield texts.map((text, index) => show(text, from + index, examination.read(text)));
    examination.fold.activity.unarchived.clear();
  }
  examination.conclude();
  const [fault] = examination.faults;
  if (fault !== undefined) {
    const { message, position } = fault;
    const error = new GrantbookError("ledger_fault", `The ledger is in fault. ${message}`, {
      position,
    });
    await log.notice(error);
    throw error;
  }
}

/** A page at a time. A damaged ledger is copied whole, as evidence, before its fault is thrown. */
export const exportLines = (log: Log, options: ExportOptions = {}): AsyncGenerator<ExportLine[]> =>
  checkedPages(log, options, (text, position, entry) =>
    entry ? exportLine(text, entry) : unreadLine(text, position),
  );

/** Pieces of one CSV file. Nobody can check it afterwards, so it has no rows past damage. */
export async function* exportCsv(log: Log, options: ExportOptions = {}): AsyncGenerator<string> {
  const { csvText } = await import("../../projections/csv.js");
  yield csvText([EVENT_COLUMNS]);
  const pages = checkedPages(log, options, (_text, _position, entry) =>
    entry ? eventRows(entry) : [],
  );
  for await (const page of pages) yield csvText(page.flat());
}
