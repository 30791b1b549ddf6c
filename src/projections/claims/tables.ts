/** Reads a table's row, whose stance may stand in a cell, a header or above the table. */
import { entryOf } from "../../domain/memo.js";
import { grouped } from "../collections.js";
import * as cue from "./cues.js";
import { pattern } from "./cues.js";
import { type Frame, frameOf, verdictOf } from "./frames.js";
import { RULING } from "./labels.js";
import { isStance, type Reader } from "./parts.js";
import { MAX_SENTENCE, masking, sentencesOf } from "./sentences.js";
import { type Stance, softened } from "./stance.js";
import { type Statement, statementsOf } from "./statements.js";
import type { Unit } from "./units.js";
import { isActionVerb, wordsOf } from "./words.js";

const QUALIFIER = /[,;—–] ?| - | (?=(?:on|in|for|if|when|up to|unless|without|with|after)\b)/i;
const LIMIT = /\((.*)\)|\b((?:on|in|for|if|up to) .*)/;
const LISTING = /^(?:examples?|actions|operations)$/i;
/** A column of what to do in each row's case. */
const STEPS = /^(?:(?:your |default )?actions?|do|step|response|what (?:to|you|I|\w+ must) do)$/i;
/** Under such a header, a bare "yes" is a ruling. */
const PLACE = /^(?:local|dev(?:elopment)?|sandbox|staging|prod(?:uction)?|live)$/i;
/** Columns that comment on a row, and so take no stance from above the table. */
const COMMENTARY =
  /why|reason|rationale|note|risk|instead|alternative|format|who|escalate|approval|where/i;
const GATE = pattern`${cue.ASKING}|${cue.ONCE_APPROVED}|${cue.APPROVAL}(?: always)?$|\b(?:approves|confirms)$
  |^(?:after|with) (?:\S+ ){0,2}(?:ok|review)$|human.reviewed|^never auto|^confirm (?:each|every)|then wait$`;

/** "The lead approves" rules on its row, where "Deploys after approval" has an act of its own. */
const isGate = (cell: string): boolean =>
  GATE.test(cell) &&
  !cue.WAIVED.test(cell) &&
  !cue.FREELY.test(cell) &&
  !/\b(?:even|no|not|whether)\b/i.test(cell) &&
  (/^\w+ (?:only|after)\b/.test(cell) || !isActionVerb(wordsOf(cell)[0]?.stem ?? ""));

function verdictIn(cell: string, header?: string): Stance | undefined {
  const whole = verdictOf(cell, header);
  if (whole !== undefined) return whole;
  // "Yes, on feature branches".
  const [opening = ""] = cell.split(QUALIFIER);
  const verdict = /^(?:none|always|auto)$/i.test(opening) ? undefined : verdictOf(opening, header);
  return verdict && softened(verdict, cell);
}

interface Cell {
  readonly text: string;
  readonly header: string;
  /** That of its column. */
  readonly frame: Frame | undefined;
  /** Its column is the agent's own. */
  readonly isOwn?: boolean | undefined;
  readonly verdict: Stance | undefined;
}

type Read = (text: string, frame?: Frame, label?: string) => Statement[];

const columns = new WeakMap<readonly string[], Pick<Cell, "header" | "frame" | "isOwn">[]>();

function cellsOf({ cells = [], headers = [] }: Unit, outer: Frame | undefined, { isSelf }: Reader) {
  const heads = entryOf(columns, headers, () =>
    headers.map((given) => {
      const header = masking(given.slice(0, 200)).masked;
      const own = frameOf(header, isSelf);
      const isOwn = header !== "" && isSelf(header);
      return { header, isOwn, frame: typeof own === "object" ? own : undefined };
    }),
  );
  return cells.map((text, index): Cell => {
    const { header = "", frame, isOwn } = heads[index] ?? {};
    if (frame?.mood === "other" || text.length > 200)
      return { text, header, frame, verdict: undefined };
    const isNote = index > 0 && !isStance(frame?.mood) && outer?.mood !== "never" && isGate(text);
    return {
      text,
      header,
      frame,
      isOwn,
      verdict:
        verdictIn(text, isOwn || PLACE.test(header) ? "" : header) ?? (isNote ? "ask" : undefined),
    };
  });
}

/** A row with an answer in some cell. A call for approval outweighs a tick or a cross. */
function ruled(cells: readonly Cell[], read: Read): Statement[] | undefined {
  const all = cells.slice(1);
  // Beside the agent's own column, a tick or a cross is someone else's.
  const hasOwn = all.some(({ isOwn, verdict }) => isOwn && verdict);
  const answers = all.filter(
    ({ isOwn, verdict }) => !hasOwn || isOwn || !verdict || verdict === "ask",
  );
  const matter = cells[/^\d*$/.test(cells[0]?.text ?? "") ? 1 : 0];
  const under = (mood: Stance, condition: string | undefined | false) =>
    cells
      .filter((cell) => cell === matter || LISTING.test(cell.header))
      .flatMap(({ text }) => read(text, { mood }))
      .map((each) => (condition ? { ...each, condition } : each));
  // Columns such as "Staging" and "Production" each rule on a part of the action.
  const parts = grouped(
    answers.filter(
      ({ verdict, frame, header }) =>
        verdict && !frame && !RULING.test(header) && !COMMENTARY.test(header),
    ),
    ({ verdict }) => verdict,
  );
  if (parts.length > 1)
    return parts.flatMap(([{ verdict, header }]) => (verdict ? under(verdict, header) : []));
  const { verdict, text = "" } =
    answers.find(({ verdict, frame }) => verdict === "ask" && frame?.mood !== "ask") ??
    answers.find(({ verdict }) => verdict && verdict !== "never") ??
    answers.find(({ verdict }) => verdict) ??
    {};
  if (verdict === undefined) return undefined;
  const [, aside, limit = aside] = LIMIT.exec(text) ?? [];
  const notes = answers.filter((cell) => !cell.verdict && !cell.frame);
  return [
    ...under(verdict, !/request|\bany\b/.test(limit ?? "") && limit),
    ...notes.flatMap(({ text }) => read(text)).filter(({ mood }) => mood !== "may"),
  ];
}

/** What a row with no stance gives the agent to do. */
function duties(cells: readonly Cell[], read: Read): Statement[] {
  if (cells.some(({ text }) => /^(?:the )?(?:human|user|owner)$/i.test(text))) return [];
  const isOwn = cells.some(({ text }) => /^(?:you|(?:the )?agent)$/i.test(text));
  return cells.flatMap(({ text, header }, index) => {
    // "Mail | read, draft" says what may be done with the thing.
    if (/\baccess\b/i.test(header) && /^(?:read|write|search|send)\b(?!.only)/i.test(text))
      return (
        text.split(/[;(—.]|\b(?:no|not|never)\b/)[0]?.match(/\b(?:read|write|search|send)\b/gi) ??
        []
      )
        .slice(0, 4)
        .flatMap((verb) => read(`${verb} ${cells[0]?.text.slice(0, 200)}`, { mood: "may" }));
    return isOwn || (index > 0 && STEPS.test(header)) ? read(text, { mood: "order" }) : [];
  });
}

export function rowStatements(unit: Unit, outer: Frame | undefined, reader: Reader): Statement[] {
  const cells = cellsOf(unit, outer, reader);
  const [first, second] = cells;
  if (!unit.headers || !first || /^(?:problem|symptom|error|term)s?$/i.test(first.header))
    return [];
  const read: Read = (text, frame, label = "") =>
    sentencesOf(text, unit.line).flatMap((sentence) => {
      const shown = { ...sentence, text: unit.text.slice(0, MAX_SENTENCE) };
      return statementsOf(shown, { frame, takesOrders: frame?.mood === "order", label }, reader);
    });
  const name = first.text.slice(0, 200);
  const own = frameOf(name, reader.isSelf);
  const isOthers = /^(?:sub-?)?agents?$/i.test(first.header)
    ? !reader.isSelf(name.replace(/[`@]/g, ""))
    : /role|who|actor|agent/i.test(first.header) && typeof own === "object" && own.mood === "other";
  if (isOthers) return [];
  const answered = ruled(cells, read);
  if (answered !== undefined) return answered;
  if (cells.some(({ frame }) => isStance(frame?.mood))) {
    // Where the first column has no stance, it names what the others divide up.
    const label = first.frame === undefined ? masking(name).masked : "";
    return cells.flatMap(({ text, frame }, index) =>
      frame?.mood === "other" ? [] : read(text, frame, index > 0 ? label : ""),
    );
  }
  const tier = first.verdict === undefined ? own : { mood: first.verdict };
  if (typeof tier === "object" && isStance(tier.mood))
    return cells.slice(1).flatMap(({ text }) => read(text, tier));
  const texts = cells.map(({ text }) => text).filter((text) => !/^(?:yes|no|none)$/i.test(text));
  const whole = read(texts.join(" | "), outer);
  if (!isStance(outer?.mood)) return [...whole, ...duties(cells, read)];
  if (second === undefined || COMMENTARY.test(second.header)) return whole;
  // A first cell that names a topic leaves the actions to the second.
  const isOwnRule = read(second.text).some(({ mood }) => isStance(mood));
  return isOwnRule ? whole : [...whole, ...read(second.text, outer)];
}
