/** What every reading of history starts from: an index that is level with the log. */
import * as E from "fp-ts/lib/Either.js";
import { formatInstant, readMoment } from "../../domain/calendar.js";
import { Position } from "../../domain/input.js";
import { type Decided, GrantbookError, orThrow, refuse } from "../../domain/refusal.js";
import { positionOf } from "../../domain/verdict.js";
import { type AuditIndex, withIndex } from "../../ledger/audit/audit-index.js";
import type { Log } from "../../ledger/log.js";
import { attempt, type Result } from "../result.js";
import type { Standpoint } from "./standpoint.js";

/** Told of records read, while there are many to go. */
export type OnProgress = (done: number, total?: number) => void;

export interface History {
  readonly index: AuditIndex;
  readonly now: number;
  /** Why this may not be the whole, true history: it is damaged, or its head went back. */
  readonly fault: string | undefined;
}

export async function historyOf(
  log: Log,
  index: AuditIndex,
  onProgress?: OnProgress,
): Promise<History> {
  const head = await log.query(({ position, rollback }) => E.right({ position, rollback }));
  // Damage has details. A store that is closed or away says nothing about the history.
  if (E.isLeft(head) && head.left.details === undefined) orThrow(head);
  await index.catchUp((done) => {
    if (E.isRight(head)) onProgress?.(done, Math.max(done, head.right.position));
  });
  return {
    index,
    now: Math.max(log.clock(), index.head.time),
    fault: index.damage?.message ?? (E.isLeft(head) ? head.left.message : head.right.rollback),
  };
}

export const inHistory = <A>(
  log: Log,
  onProgress: OnProgress | undefined,
  work: (history: History) => Promise<A>,
): Result<A> =>
  attempt(() => withIndex(log, async (index) => work(await historyOf(log, index, onProgress))));

/** An instant, a date in the policy's time zone, or a position. A number is a position. */
export type Point = Date | string | number;

export type ReadPoint = { readonly position: number } | { readonly time: number };

/** A date stands for its first or its last millisecond. */
export function readPoint(
  name: string,
  point: unknown,
  zone: string,
  edge: "start" | "end",
): Decided<ReadPoint> {
  if (point instanceof Date && !Number.isNaN(point.getTime()))
    return E.right({ time: point.getTime() });
  const given = typeof point === "string" ? point.trim() : point;
  const position = Position.decode(positionOf("op", given) ?? positionOf("req", given) ?? given);
  if (E.isRight(position)) return E.right({ position: position.right });
  if (typeof given !== "string")
    return refuse("bad_input", `${name}: expected an instant, a date or a position in the log.`);
  const [start, end] = [readMoment(given, zone, "start"), readMoment(given, zone, "end")];
  if (E.isLeft(start)) return refuse("bad_input", `${name}: ${start.left}`);
  const last = E.isRight(end) && end.right > start.right ? end.right - 1 : start.right;
  return E.right({ time: edge === "start" ? start.right : last });
}

function locate({ index }: History, point: Point): { position: number; time: number } {
  const { timezone, position: head } = index.head;
  const timeOf = (position: number) => index.read((tables) => tables.record(position).time);
  const read = orThrow(readPoint("at", point, timezone, "end"));
  if ("position" in read) {
    if (read.position <= head) return { ...read, time: timeOf(read.position) };
    throw new GrantbookError(
      "not_found",
      `There is no record ${read.position}: the ledger ends at ${head}. A bare number is a position; write a date as YYYY-MM-DD.`,
    );
  }
  const position = index.positionAt(read.time);
  if (position !== undefined) return { ...read, position };
  throw new GrantbookError(
    "not_found",
    `${formatInstant(read.time)} is before this ledger, which began at ${formatInstant(timeOf(0))}.`,
  );
}

/** A history that is damaged or went back could lack a revocation, so it gives no answer. */
export function standpointIn(history: History, point: Point): Required<Standpoint> {
  const { index, now, fault } = history;
  if (fault !== undefined) throw new GrantbookError("ledger_fault", fault);
  const { position, time } = locate(history, point);
  return {
    authority: index.authorityAt(position),
    now: () => time,
    at: {
      position,
      time: formatInstant(time),
      future: time > now && position === index.head.position,
    },
  };
}
