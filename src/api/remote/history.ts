/** A server's history, as the local use cases give it. */
import { setTimeout as sleep } from "node:timers/promises";
import { readInput } from "../../domain/input.js";
import { SECOND } from "../../domain/policy/values.js";
import { GrantbookError, messageOf, orThrow } from "../../domain/refusal.js";
import type { ExportLine } from "../../ledger/integrity/export-line.js";
import { LogFilter, type LogPage } from "../../services/history/audit-log.js";
import { PATIENT } from "./authority.js";
import { type Client, isOutage } from "./client.js";

const PAGE = 1000;

export const pageAt = (client: Client, filter: LogFilter): Promise<LogPage> =>
  client.get("/log", orThrow(readInput("filter", LogFilter, filter)), PATIENT);

export interface Following {
  readonly signal?: AbortSignal | undefined;
}

/** As `followLog`. It outlasts an outage and a restart, since each page names where it ended. */
export async function* followAt(
  client: Client,
  given: LogFilter,
  { signal, onOutage }: Following & { readonly onOutage?: (message: string) => void },
) {
  if (given.until !== undefined || given.before !== undefined)
    throw new GrantbookError("bad_input", "Following has no end: leave out until and before.");
  let page = await pageAt(client, given);
  for (let after = given.after ?? 0; ; ) {
    const { entries, next, head, fault } = page;
    yield entries;
    const later = next !== null && "after" in next ? next.after : undefined;
    if (later === undefined && fault !== undefined) throw new GrantbookError("ledger_fault", fault);
    after = later ?? Math.max(head, after);
    for (let failures = 0; ; failures++) {
      if (later === undefined || failures > 0) await sleep(SECOND);
      if (signal?.aborted || client.isClosed) return;
      try {
        page = await pageAt(client, { ...given, after, limit: PAGE });
        break;
      } catch (error) {
        // Details come with damage, which does not pass.
        if (!isOutage(error) || (error as GrantbookError).details !== undefined) throw error;
        if (failures === 0) onOutage?.(`${messageOf(error)} Trying again every second.`);
      }
    }
  }
}

/** A server can show a fault in its ledger only by breaking off, after the last page. */
async function* linesAt(client: Client, path: string): AsyncGenerator<string> {
  let hasBegun = false;
  try {
    for await (const line of client.stream(path, {}, PATIENT)) {
      hasBegun = true;
      yield line;
    }
  } catch (error) {
    if (!hasBegun) throw error;
    throw new GrantbookError(
      "ledger_fault",
      "The export broke off: the connection was lost, or the ledger is in fault. grantbook verify tells which.",
    );
  }
}

export async function* exportLinesAt(client: Client): AsyncGenerator<ExportLine[]> {
  for await (const line of linesAt(client, "/export")) yield [JSON.parse(line)];
}

export async function* exportCsvAt(client: Client): AsyncGenerator<string> {
  for await (const line of linesAt(client, "/export.csv")) yield `${line}\n`;
}

export async function* exportBytesAt(client: Client): AsyncGenerator<Buffer> {
  for await (const line of linesAt(client, "/export")) yield Buffer.from(`${line}\n`);
}
