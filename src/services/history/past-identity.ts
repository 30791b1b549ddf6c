/** What an agent had been told: its identity as it was written, and whether that was up to date. */

import { formatInstant } from "../../domain/calendar.js";
import type { Entry } from "../../domain/entry.js";
import type { EventOf } from "../../domain/events.js";
import { tableOf } from "../../domain/gate/table.js";
import type { Authority } from "../../domain/state/authority.js";
import type { AuditIndex } from "../../ledger/audit/audit-index.js";
import type { Log } from "../../ledger/log.js";
import { renderIdentity } from "../../projections/identity/identity.js";
import { knownAgent } from "../names.js";
import type { Result } from "../result.js";
import { type History, inHistory, type OnProgress, type Point, standpointIn } from "./history.js";
import { type At, knownAt } from "./standpoint.js";

/** What no sync had yet followed: a change of Authority, or a mandate's start or end. */
export type Lag = "authority_changed" | "mandate_dates";

export interface WrittenFile {
  readonly file: string;
  /** The record of its writing. */
  readonly position: number;
  readonly writtenAt: string;
  /** SHA-256 of the whole file as it was left. */
  readonly fileHash: string;
  /** Absent if the store has lost it. */
  readonly text: string | undefined;
  readonly lag?: Lag | undefined;
}

export interface PastIdentity {
  readonly agent: string;
  readonly at: At;
  /** The position of the last change of Authority by then. */
  readonly version: number;
  /** `rendered`: no written text stands for that moment, so it is made from that Authority. */
  readonly source: "written" | "rendered";
  /** Of several files, that of the last one written. */
  readonly text: string;
  /** Whether any file was behind the table, or had yet to be written. */
  readonly lagged: boolean;
  readonly files: readonly WrittenFile[];
  /** Files that the agent's card named, and that held no identity yet. */
  readonly unwritten: readonly string[];
}

/** Nothing for an agent that is not there. It is `written` itself, if any form of the prose is. */
function proseOf(authority: Authority, agent: string, time: number, written?: string) {
  if (!authority.agents.has(agent)) return undefined;
  const fits = (text: string) => written === undefined || text === written;
  return renderIdentity(tableOf(authority), agent, time, { fits });
}

/** Today's renderer is asked about both moments, so a change in its wording is never taken for lag. */
function lagOf(
  index: AuditIndex,
  [entry, event]: readonly [Entry, EventOf<"identity_written">],
  text: string | undefined,
  authority: Authority,
  time: number,
): Lag | undefined {
  const { agent } = event;
  if (text !== undefined && proseOf(authority, agent, time, text) === text) return undefined;
  const source =
    event.authority === authority.version ? authority : index.authorityAt(event.authority);
  const due = proseOf(authority, agent, time);
  if (proseOf(source, agent, entry.time) === due) return undefined;
  return proseOf(source, agent, time) === due ? "mandate_dates" : "authority_changed";
}

async function identityIn(
  log: Log,
  history: History,
  name: string,
  point: Point,
): Promise<PastIdentity> {
  const { index } = history;
  const { authority, now, at } = standpointIn(history, point);
  const agent = String(name).normalize();
  // A file cannot be behind what has yet to happen.
  const time = at.future ? history.now : now();
  const files: WrittenFile[] = [];
  const positions = index.read((tables) => tables.identities(agent, at.position));
  for (const entry of await index.entries(positions)) {
    const event = entry.events.find((each) => each.type === "identity_written");
    if (event === undefined) continue;
    const text = await log.payload<string>(entry);
    files.push({
      file: event.file,
      position: entry.position,
      writtenAt: formatInstant(entry.time),
      fileHash: event.fileHash,
      text,
      lag: lagOf(index, [entry, event], text, authority, time),
    });
  }
  const willChange =
    at.future && proseOf(authority, agent, time) !== proseOf(authority, agent, now());
  const written = willChange ? undefined : files.findLast(({ text }) => text !== undefined)?.text;
  const unwritten = (authority.agents.get(agent)?.files ?? []).filter((file) =>
    files.every((each) => each.file !== file),
  );
  return {
    agent,
    at,
    version: authority.version,
    source: written === undefined ? "rendered" : "written",
    text:
      written ??
      renderIdentity(tableOf(authority), knownAt(at, knownAgent(authority, agent)), now()),
    lagged: unwritten.length > 0 || files.some(({ lag }) => lag !== undefined),
    files,
    unwritten,
  };
}

export const identityAt = (
  log: Log,
  agent: string,
  point: Point,
  onProgress?: OnProgress,
): Result<PastIdentity> =>
  inHistory(log, onProgress, (history) => identityIn(log, history, agent, point));
