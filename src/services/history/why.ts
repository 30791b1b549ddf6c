/** Gathers the story of an operation, a request or a refusal from the checked log. */
import * as E from "fp-ts/lib/Either.js";
import type { Entry } from "../../domain/entry.js";
import { Position } from "../../domain/input.js";
import { GrantbookError } from "../../domain/refusal.js";
import { isOnlyAsked } from "../../domain/state/operation.js";
import { quoted } from "../../domain/text.js";
import { operationId, positionOf, requestId } from "../../domain/verdict.js";
import type { AuditIndex } from "../../ledger/audit/audit-index.js";
import type { Log } from "../../ledger/log.js";
import { logEntry } from "../../projections/audit/audit.js";
import {
  causesOf,
  grantsBehind,
  type Story,
  type StoryStep,
  stepsOf,
} from "../../projections/audit/story.js";
import { answerOf, type CallEvent, continued, isCall } from "../../projections/audit/topics.js";
import { distinct, present } from "../../projections/collections.js";
import { operationIn, summarize } from "../../projections/outcomes/operations.js";
import { findRequest } from "../people/approvals.js";
import type { Result } from "../result.js";
import { type History, inHistory, type OnProgress } from "./history.js";

const MAX_REPEATS = 10;

const KINDS = {
  op: ["operation_started", "operation"],
  req: ["approval_requested", "request"],
} as const;

function readId(given: unknown): { position: number; kind?: keyof typeof KINDS } {
  const id = typeof given === "string" ? given.trim().toLowerCase() : given;
  for (const kind of ["op", "req"] as const) {
    const position = positionOf(kind, id);
    if (position !== undefined) return { position, kind };
  }
  const position = Position.decode(id);
  if (E.isRight(position)) return { position: position.right };
  throw new GrantbookError(
    "bad_input",
    `${quoted(String(given))} is not an operation (op-12), a request (req-12) or a position (12). grantbook log lists them.`,
  );
}

/** The record that was named, or for a later step, the one that began its operation or request. */
async function callNamed(history: History, id: unknown): Promise<Entry> {
  const { index, fault } = history;
  const { position, kind } = readId(id);
  const [type, noun] = kind ? KINDS[kind] : [];
  const absent = `There is no ${kind ? `${noun} ${kind}-` : "record "}${position}`;
  if (position > index.head.position) {
    throw fault === undefined
      ? new GrantbookError("not_found", `${absent}: the ledger ends at ${index.head.position}.`)
      : new GrantbookError("ledger_fault", fault);
  }
  const entry = await index.entry(position);
  const call = entry.events.find(isCall);
  const subject = continued(entry);
  if (call !== undefined && (type ?? call.type) === call.type) return entry;
  if (kind === undefined && subject !== undefined && subject < position)
    return callNamed(history, subject);
  const lead = kind ? `${absent}.` : "Only an operation, a request or a refusal has a story.";
  const hint = kind && (call || subject !== undefined) ? ` Try grantbook why ${position}.` : "";
  const [sentence] = logEntry(entry).summary;
  throw new GrantbookError("not_found", `${lead} Record ${position} says: ${sentence}${hint}`);
}

const linked = (index: AuditIndex, subjects: readonly number[], kind: "steps" | "repeats") =>
  index.read((tables) =>
    subjects.flatMap((each) => tables.linked(each, kind, index.head.position)),
  );

const ascending = (positions: readonly number[]) => distinct(positions).sort((a, b) => a - b);

/** A request that was used has the story of the operation that used it. */
async function decidingRecord(index: AuditIndex, named: Entry): Promise<Entry> {
  if (named.events.find(isCall)?.type !== "approval_requested") return named;
  const steps = await index.entries(linked(index, [named.position], "steps"));
  return steps.find(({ events }) => events.some(isCall)) ?? named;
}

/** An agent in a loop can be refused without end, so only the first repeats and the last are read. */
async function recordsAbout(index: AuditIndex, subjects: readonly number[]) {
  const repeats = ascending(linked(index, subjects, "repeats"));
  const told = distinct([...repeats.slice(0, MAX_REPEATS - 1), ...repeats.slice(-1)]);
  const positions = ascending([...subjects, ...linked(index, subjects, "steps"), ...told]);
  return { entries: await index.entries(positions), omittedRepeats: repeats.length - told.length };
}

async function outcomeOf(log: Log, { now }: History, entry: Entry, entries: readonly Entry[]) {
  const { position, events } = entry;
  const state = operationIn(entries, position);
  if (state !== undefined) return isOnlyAsked(state) ? "asked" : summarize(state, now).outcome;
  const refusal = events.find((event) => event.type === "operation_refused");
  if (refusal) return refusal.observed ? "observed" : "refused";
  if (entries.some((each) => each.events.some(({ type }) => type === "rejected")))
    return "rejected";
  const request = await findRequest(log, requestId(position))();
  return E.isRight(request) ? request.right.status : "undetermined";
}

async function tell(log: Log, history: History, id: unknown): Promise<Story> {
  const { index, fault } = history;
  const entry = await decidingRecord(index, await callNamed(history, id));
  const { position, time } = entry;
  const call = entry.events.find(isCall) as CallEvent;
  const isStart = call.type === "operation_started";
  const request =
    call.type === "approval_requested" ? position : isStart ? call.request : undefined;
  const { entries, omittedRepeats } = await recordsAbout(index, present([request, position]));
  const steps: StoryStep[] = [];
  for (const each of entries) steps.push(...stepsOf(each, await log.payload(each)));
  const authority = index.authorityAt(entry.authority);
  return {
    position,
    operationId: isStart ? operationId(position) : undefined,
    requestId: request === undefined ? undefined : requestId(request),
    agent: call.agent,
    // A retry need not repeat what its request said.
    requestedBy: call.requestedBy ?? entries[0]?.events.find(isCall)?.requestedBy,
    run: call.run,
    key: call.key,
    ...answerOf(call),
    inHost: isStart ? call.inHost : undefined,
    grants: grantsBehind(authority, call),
    steps,
    omittedRepeats,
    outcome: await outcomeOf(log, history, entry, entries),
    causes: call.type === "operation_refused" ? causesOf(authority, call, time) : undefined,
    fault,
  };
}

/** Takes `op-12`, `req-12`, or the position of a refusal or of any step. */
export const why = (log: Log, id: string | number, onProgress?: OnProgress): Result<Story> =>
  inHistory(log, onProgress, (history) => tell(log, history, id));
