/** Reached only by a dynamic import, to keep the CSV library out of start-up. */
import { stringify } from "csv-stringify/sync";

export type Cell = string | number | boolean | undefined;

/** RFC 4180. Text that a spreadsheet would run as a formula gets an apostrophe before it. */
export const csvText = (rows: readonly (readonly Cell[])[]): string =>
  stringify(rows as Cell[][], {
    escape_formulas: true,
    // Where a spreadsheet splits at these, an unquoted one would start a cell that was not defused.
    quoted_match: /[;\t\r\n]/,
    record_delimiter: "windows",
    cast: { boolean: String },
  });
