/** Keeps each agent's generated block true in its instruction files. Loads the Markdown parser. */

import { existsSync } from "node:fs";
import { dirname, join, sep } from "node:path";
import * as E from "fp-ts/lib/Either.js";
import type { Table } from "../../domain/gate/table.js";
import type { Agent } from "../../domain/policy/policy.js";
import { listed, quoted, sortedByKey } from "../../domain/text.js";
import { sha256 } from "../../ledger/crypto.js";
import {
  blockText,
  holds,
  type Layout,
  type Prose,
  readLayout,
  withBlocks,
} from "../../projections/identity/block.js";
import {
  frontMatterFor,
  type Limit,
  limitOf,
  type Place,
  sizeOf,
  warningFor,
} from "../../projections/identity/hosts.js";
import { renderIdentity } from "../../projections/identity/identity.js";
import { lineNumber } from "../../projections/identity/outline.js";
import { absolutePath, clearDrafts, replaceFile, targetOf } from "./replace-file.js";
import { causeOf, inFile, readBytes, readText, refuseIfTooLarge } from "./text-file.js";

export interface AgentFile {
  readonly agent: string;
  /** As in the policy. */
  readonly file: string;
}

export interface FileReport extends AgentFile {
  readonly status: "written" | "unchanged" | "stale" | "removed" | "failed";
  /** The cause of a failure. */
  readonly message?: string;
  /** Why the agent might not see all of its block, or might see another's. */
  readonly warning?: string;
  /** The prose that the block holds, or if it is stale, should hold. */
  readonly text?: string;
  /** SHA-256 of the whole file as it now stands, in hex. */
  readonly fileHash?: string;
}

export interface SyncInput {
  readonly root: string;
  readonly table: Table;
  readonly now: number;
  readonly write: boolean;
  /** Blocks that were written earlier and that the policy no longer asks for. */
  readonly orphans?: readonly AgentFile[];
}

interface Entry extends AgentFile {
  /** Absent for an orphan. */
  readonly card: Agent | undefined;
}

/** One file on disk, with every name by which the policy reaches it. */
interface Target {
  readonly path: string;
  readonly entries: Entry[];
}

function layoutOf(bytes: Uint8Array): Layout {
  const layout = readLayout(bytes);
  if (E.isLeft(layout)) throw new Error(layout.left);
  return layout.right;
}

/** Refuses a file whose markers leave it unclear which text is hand-written. */
export const readInstructions = (path: string): string =>
  inFile(path, () => {
    const text = readText(path);
    layoutOf(Buffer.from(text));
    return text;
  });

const placeOf = (path: string): Place => ({
  path: path.replaceAll(sep, "/"),
  hasSibling: (name) => existsSync(join(dirname(path), name)),
});

const assemble = (layout: Layout, prose: Prose): Buffer => Buffer.concat(withBlocks(layout, prose));

/**
 * Each agent's fullest prose that leaves room for the rest of the file and for the most compact
 * prose of the agents after it. What the blocks held before plays no part, so the result is stable.
 */
function fitProse(
  { table, now }: SyncInput,
  layout: Layout,
  full: Prose,
  limits: readonly Limit[],
): Prose {
  const roomLeft = (prose: Prose) => {
    const file = assemble(layout, prose).toString();
    return limits.map((limit) => ({ limit, spare: limit.max - sizeOf(file, limit) }));
  };
  if (roomLeft(full).every(({ spare }) => spare >= 0)) return full;
  const prose = new Map(full);
  for (const [agent, text] of full) {
    if (text !== undefined)
      prose.set(agent, renderIdentity(table, agent, now, { fits: () => false }));
  }
  const rooms = roomLeft(prose);
  for (const [agent, compact] of prose) {
    if (compact === undefined) continue;
    const size = (text: string, limit: Limit) =>
      sizeOf(blockText(agent, text, layout.lineEnding), limit);
    const growth = (text: string, limit: Limit) => size(text, limit) - size(compact, limit);
    const fits = (text: string) => rooms.every(({ limit, spare }) => growth(text, limit) <= spare);
    const text = renderIdentity(table, agent, now, { fits });
    for (const room of rooms) room.spare -= growth(text, room.limit);
    prose.set(agent, text);
  }
  return prose;
}

function sizeWarning(file: Buffer, limit: Limit): string | undefined {
  const size = sizeOf(file.toString(), limit);
  if (size <= limit.max) return undefined;
  return `The file has ${size} ${limit.unit} with the most compact prose, over the limit of ${limit.max}, and ${limit.consequence}. Shorten the file or merge grants.`;
}

/** A block that nobody here owns may be another ledger's, so it stays, unless it is a misspelling. */
function strangersWarning(layout: Layout, entries: readonly Entry[]): string | undefined {
  const own = new Set(entries.map(({ agent }) => agent));
  const unplaced = new Map(
    [...own].filter((agent) => !layout.blocks.has(agent)).map((id) => [id.toLowerCase(), id]),
  );
  const strangers = [...layout.blocks.values()].filter(({ agent }) => !own.has(agent));
  for (const { agent, start } of strangers) {
    const meant = unplaced.get(agent.toLowerCase());
    if (meant === undefined) continue;
    throw new Error(
      `Line ${lineNumber(layout.text, start)}: this block is for ${quoted(agent)}, but the agent is ${quoted(meant)}. Correct both markers.`,
    );
  }
  if (strangers.length === 0) return undefined;
  const names = listed(
    strangers.slice(0, 5).map(({ agent }) => quoted(agent)),
    "and",
  );
  return `The file also holds generated text for ${names}, which this policy does not keep up to date.`;
}

function newFile(root: string, { path, entries }: Target): Buffer {
  const candidates = entries.flatMap(({ agent, file, card }) =>
    card === undefined
      ? []
      : [absolutePath(root, file), path].map((name) =>
          frontMatterFor(placeOf(name).path, agent, card),
        ),
  );
  return Buffer.from(candidates.find(Boolean) ?? "");
}

/** Reads the new bytes back, so that a file is never left in a state that would be refused. */
function checkReadsBack(after: Buffer, prose: Prose): void {
  refuseIfTooLarge(after.length);
  const layout = readLayout(after);
  const isSound = (found: Layout) =>
    [...prose].every(([agent, text]) => text === undefined || holds(found, agent, text));
  if (E.isRight(layout) && isSound(layout.right)) return;
  throw new Error("The block would end up inside code. Move its markers to the top of the file.");
}

function syncTarget(input: SyncInput, target: Target): [Entry, FileReport][] {
  const { root, table, now, write } = input;
  const { path, entries } = target;
  const before = readBytes(path);
  const layout = layoutOf(before?.length ? before : newFile(root, target));
  const strangers = strangersWarning(layout, entries);

  const full = new Map<string, string | undefined>(entries.map(({ agent }) => [agent, undefined]));
  const wanted = entries.filter(({ card }) => card !== undefined);
  for (const { agent } of wanted) full.set(agent, renderIdentity(table, agent, now));
  const names = new Set([path, ...wanted.map(({ file }) => absolutePath(root, file))]);
  const limits = [...new Set([...names].flatMap((name) => limitOf(placeOf(name)) ?? []))];
  const prose = fitProse(input, layout, full, limits);

  const after = assemble(layout, prose);
  const isChanged = !after.equals(before ?? Buffer.alloc(0));
  if (isChanged) checkReadsBack(after, prose);
  if (isChanged && write) replaceFile(path, after);
  const onDisk = isChanged && write ? after : before;
  const fileHash = onDisk && sha256(onDisk);
  const shared = [...limits.map((limit) => sizeWarning(after, limit)), strangers];

  return entries.flatMap((entry): [Entry, FileReport][] => {
    const { agent, file, card } = entry;
    const text = prose.get(agent);
    const report = { agent, file, ...(fileHash && { fileHash }) };
    if (card === undefined || text === undefined) {
      // With prose, the agent now reaches this same file by another name, and keeps its block.
      const lingers = text === undefined && layout.blocks.has(agent);
      return write || lingers ? [[entry, { ...report, status: write ? "removed" : "stale" }]] : [];
    }
    const status = holds(layout, agent, text) ? "unchanged" : write ? "written" : "stale";
    const own = warningFor(placeOf(absolutePath(root, file)), layout.frontMatter);
    const warning = [own, ...shared].filter(Boolean).join(" ");
    return [[entry, { ...report, status, text, ...(warning && { warning }) }]];
  });
}

/** Reports come by agent, then the orphans. A file that fails is left alone, and stops no other. */
export function syncFiles(input: SyncInput): FileReport[] {
  const entries: Entry[] = [
    ...sortedByKey(input.table.authority.agents).flatMap(([agent, card]) =>
      [...new Set(card.files)].map((file) => ({ agent, file, card })),
    ),
    ...(input.orphans ?? []).map(({ agent, file }) => ({ agent, file, card: undefined })),
  ];
  const reports = new Map<Entry, FileReport>();
  const fail = (entry: Entry, error: unknown) => {
    const { agent, file } = entry;
    reports.set(entry, { agent, file, status: "failed", message: causeOf(error) });
  };
  const targets = new Map<string, Target>();
  for (const entry of entries) {
    try {
      const path = targetOf(absolutePath(input.root, entry.file));
      if (!targets.has(path)) targets.set(path, { path, entries: [] });
      targets.get(path)?.entries.push(entry);
    } catch (error) {
      fail(entry, error);
    }
  }
  const onePerFolder = new Map([...targets.keys()].map((path) => [dirname(path), path]));
  if (input.write) for (const path of onePerFolder.values()) clearDrafts(path);
  for (const target of targets.values()) {
    try {
      for (const [entry, report] of syncTarget(input, target)) reports.set(entry, report);
    } catch (error) {
      for (const entry of target.entries) fail(entry, error);
    }
  }
  return entries.flatMap((entry) => reports.get(entry) ?? []);
}
