/** Reads a table's row, whose stance may stand in a cell, a header or above the table. */
import { grouped } from "../collections.js";
import { RULING } from "./labels.js";
import { APPROVAL, pattern, WAIVED } from "./cues.js";
import { type Frame, frameOf, verdictOf } from "./frames.js";
import { MAX_SENTENCE, masking, sentencesOf } from "./sentences.js";
import { type Stance, softened } from "./stance.js";
import { isStance, type Reader, type Statement, statementsOf } from "./statements.js";
import type { Unit } from "./units.js";

const QUALIFIER = /[,;—–] ?| - | (?=(?:on|in|for|if|when|up to|unless|without|with|after)\b)/i;
const LIMIT = /\((.*)\)|\b((?:on|in|for|if|up to) .*)/;
const LISTING = /^(?:examples?|actions|operations)$/i;
/** A column of what to do in each row's case. */
const STEPS = /^(?:(?:your |default )?actions?|do|response|what to do|handling)$/i;
/** Columns that comment on a row, and so take no stance from above the table. */
const COMMENTARY = /why|reason|rationale|note|risk|instead|alternative|format|who|escalate|approval|where/i;

/** "Yes, on feature branches". */
function openingVerdict(cell: string, header?: string): Stance | undefined {
  const [opening = ""] = cell.split(QUALIFIER);
  const verdict = /^(?:none|always|auto)$/i.test(opening) ? undefined : verdictOf(opening, header);
  return verdict && softened(verdict, cell);
}

const GATE = pattern`^(?:always )?(?:(?:(?:requires?|needs?|only|with|after|on|upon|explicit|human|owner|user)\b\S* (?:\S+ ){0,3})(?:${APPROVAL}|review(?:ed)?\b)|human.reviewed|never auto|(?:ask|confirm)(?: \w+){0,2} (?:first|before))`;
const isGate = (cell: string): boolean => GATE.test(cell.slice(0, 200).replace(/^\W+/, "")) && !WAIVED.test(cell.slice(0, 200));

export function rowStatements(
  { line, text, cells = [], headers }: Unit,
  outer: Frame | undefined,
  reader: Reader,
): Statement[] {
  if (headers === undefined || /^(?:problem|symptom|error|term)s?$/i.test(headers[0] ?? ""))
    return [];
  const read = (cell: string, frame: Frame | undefined, label = "") =>
    sentencesOf(cell, line).flatMap((sentence) => {
      const shown = { ...sentence, text: text.slice(0, MAX_SENTENCE) };
      return statementsOf(shown, { frame, takesOrders: frame?.mood === "order", label }, reader);
    });
  const [first = "", second = ""] = cells;
  const own = frameOf(first.slice(0, 200), reader.isSelf);
  const isOfRoles = /role|who|actor|agent/i.test(headers[0] ?? "");
  if (isOfRoles && typeof own === "object" && own.mood === "other") return [];
  const isRoster = /^(?:sub-?)?agents?$/i.test(headers[0] ?? "");
  if (isRoster && !reader.isSelf(first.replace(/[`@]/g, ""))) return [];
  const heads = headers.map((header) => masking(header.slice(0, 200)).masked);
  const frames = heads
    .map((header) => frameOf(header, reader.isSelf))
    .map((frame) => (typeof frame === "object" ? frame : undefined));
  const verdicts = cells.map((cell, index) =>
    frames[index]?.mood === "other" || cell.length > 200
      ? undefined
      : (verdictOf(cell, heads[index]) ?? openingVerdict(cell, heads[index])),
  );
  // A note such as "A person must approve this" outweighs a tick or a cross.
  const isNoted = !frames.slice(1).some((frame) => frame?.mood === "ask") && cells.slice(1).some(isGate);
  const verdict = isNoted ? "ask" :
    verdicts.slice(1).find((each) => each !== undefined && each !== "never") ??
    verdicts.slice(1).find(Boolean);
  // Columns such as "Staging" and "Production" each rule on a part of the action.
  const parts = verdicts.flatMap((mood, index) =>
    index > 0 && mood && !frames[index] && !RULING.test(heads[index] ?? "") ? { mood, condition: heads[index] ?? "" } : []);
  if (new Set(parts.map(({ mood }) => mood)).size > 1)
    return grouped(parts, ({ mood }) => mood).map(([part]) => part).flatMap(({ mood, condition }) => read(first, { mood }).map((each) => ({ ...each, condition })));
  if (verdict !== undefined) {
    const [, aside, limit = aside] = LIMIT.exec(cells[verdicts.indexOf(verdict, 1)] ?? "") ?? [];
    const condition = limit && !/request|\bany\b/.test(limit) && { condition: limit };
    const matter = /^\d*$/.test(first) ? 1 : 0;
    return cells
      .filter((_, index) => index === matter || LISTING.test(headers[index] ?? ""))
      .flatMap((cell) => read(cell, { mood: verdict }).map((each) => ({ ...each, ...condition })));
  }
  if (frames.some((frame) => isStance(frame?.mood))) {
    // Where the first column has no stance, it names what the others divide up.
    const label = frames[0] === undefined ? masking(first.slice(0, 200)).masked : "";
    return cells.flatMap((cell, index) =>
      frames[index]?.mood === "other" ? [] : read(cell, frames[index], index > 0 ? label : ""),
    );
  }
  const tier = verdicts[0] === undefined ? own : { mood: verdicts[0] };
  if (typeof tier === "object" && isStance(tier.mood))
    return cells.slice(1).flatMap((cell) => read(cell, tier));
  const whole = read(cells.filter((cell) => !/^(?:yes|no|none)$/i.test(cell)).join(" | "), outer);
  const step = headers.findLastIndex((header) => STEPS.test(header));
  if (!isStance(outer?.mood) && step > 0) return [...whole, ...read(cells[step] ?? "", { mood: "order" })];
  if (!isStance(outer?.mood) || COMMENTARY.test(headers[1] ?? "")) return whole;
  // A first cell that names a topic leaves the actions to the second.
  const isOwnRule = read(second, undefined).some(({ mood }) => isStance(mood));
  return isOwnRule ? whole : [...whole, ...read(second, outer)];
}
