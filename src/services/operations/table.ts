import * as E from "fp-ts/lib/Either.js";
import { type Table, tableOf } from "../../domain/gate/table.js";
import type { Log } from "../../ledger/log.js";
import { query, unwrap } from "../result.js";

/** The permission table at the head, and the ledger's time. */
export const presentTable = (log: Log): Promise<{ table: Table; now: number }> =>
  unwrap(query(log, ({ authority, now }) => E.right({ table: tableOf(authority), now })));
