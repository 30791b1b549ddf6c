/** Reads each unit under the frame that stands above it: prose, table rows and blocks of code. */
import { type Frame, frameOf, signOf } from "./frames.js";
import { type Sentence, sentencesOf } from "./sentences.js";
import { type Stance, softened } from "./stance.js";
import { isStance, type Reader, type Statement, statementsOf } from "./statements.js";
import { rowStatements } from "./tables.js";
import type { Unit } from "./units.js";
import { LIGHT_VERBS, wordsOf } from "./words.js";

const POINTS_ON = /\b(?:following|these|below)\b/i;

/** The frame that a unit lends to those under it. */
function frameUnder(unit: Unit, above: Frame | undefined, reader: Reader): Frame | undefined {
  const sentences = sentencesOf(unit.text, unit.line);
  const last = sentences.at(-1)?.masked ?? "";
  const isLead =
    unit.kind === "heading" ||
    last.endsWith(":") ||
    POINTS_ON.test(last) ||
    (sentences.length === 1 && last.split(" ").length <= 12 && !unit.text.endsWith("."));
  const read = (label: string) => frameOf(label, reader.isSelf, true);
  // "These need approval. Each is logged."
  const earlier = sentences.slice(-4, -1).find(({ masked }) => POINTS_ON.test(masked) || /^(?:this|examples?)\b.{0,20}:$/i.test(last));
  const pointed = earlier && read(earlier.masked);
  const latest = isLead ? read(last) : undefined;
  const isBinding = typeof pointed === "object" && isStance(pointed.mood) && typeof latest !== "object";
  const own = isBinding ? pointed : latest;
  if (isStance(above?.mood) && /^(?:for )?examples?(?: include)?:?$/i.test(last)) return above;
  const [, verb] = /(?:^|, |always |help |must )(run|draft|read|update|create|send|write|manage|search)(?: and .*| (?:all of |all )?(?:the following|these)(?: \w+){0,2})?:$/i.exec(last) ?? [];
  if (verb && typeof own !== "object" && !isStance(above?.mood)) return { mood: "order", verb };
  if (own === "closed") return undefined;
  // A list of duties within a grant is part of that grant.
  if (own !== undefined) return own.mood === "order" && above?.mood === "may" ? above : own;
  // A title says what the file is about, which is too far off to govern a later section.
  return unit.kind === "heading" && unit.parent?.parent === undefined && unit.parent?.line === 1
    ? undefined
    : above;
}

/** Commands are only a listing, unless they stand under a restriction. */
function codeStatements({ text, line }: Unit, frame: Frame | undefined): Statement[] {
  const restriction = frame?.mood === "never" || frame?.mood === "ask" ? frame.mood : undefined;
  let mood: Stance | undefined = restriction;
  return text.split("\n").flatMap((source, offset) => {
    const [command = "", comment = ""] = source.slice(0, 400).split(/(?:^|\s)(?:#|\/\/)/);
    const isGood = /✅|\b(?:good|correct|instead|ok|right|safe)\b/i.test(comment);
    const isBad = /[❌🚫]|^\W*(?:never|forbidden)\b/iu.test(comment);
    const here = isBad ? (restriction ?? softened("never", comment)) : isGood ? undefined : mood;
    if (command.trim() === "")
      mood = source.trim() === "" && mood !== undefined ? restriction : here;
    if (here === undefined || command.trim() === "") return [];
    const sentence = {
      line: line + offset,
      text: source.trim().slice(0, 400),
      masked: "",
      literals: [command],
      isCut: false,
    };
    const body = `${frame?.verb ?? "run"} \ue0010\ue002`;
    return [{ sentence, mood: here, body, isOrder: true, condition: "", topic: "" }];
  });
}

export interface Passage {
  readonly unit: Unit;
  readonly frame: Frame | undefined;
  readonly sentences: readonly Sentence[];
  readonly statements: readonly Statement[];
}

/** "This includes …" and "Such steps include:" go on with the rule just before them. */
const GOES_ON =
  /^(?:th\w+ (?:rule )?(?:includes?|means|covers|applies to)|for example(?=.*:$)|specifically|([\w -]{1,30}) includes?(?=:))(?:,? but (?:is|are) not limited to)?[:,]? ?/i;

function continued(sentence: Sentence, rule: Statement | undefined) {
  const [opening, topic = ""] = GOES_ON.exec(sentence.masked) ?? [];
  if (opening === undefined || (rule?.mood !== "ask" && rule?.mood !== "never")) return undefined;
  if (!rule.body.toLowerCase().includes(topic.toLowerCase())) return undefined;
  // "Never commit secrets. This includes tokens and keys."
  const [verb = ""] = rule.isOrder && !/^\w+(?:,| or) /.test(rule.body) ? rule.body.split(" ") : [];
  const frame: Frame = {
    mood: rule.mood,
    verb: LIGHT_VERBS.has(wordsOf(verb)[0]?.stem ?? "do") ? undefined : verb,
  };
  return { frame, rest: { ...sentence, masked: sentence.masked.slice(opening.length) } };
}

/** The frame reaches the first sentence of an item, and a paragraph that is itself a list. */
function frameFor({ kind, text, parent, isNumbered }: Unit, sentences: Sentence[], index: number, frame: Frame | undefined, isOwn: boolean) {
  if (isNumbered && frame === undefined && index === 0 && /^(?:[\w ]{1,30}: )?`[^`]+ /.test(text)) return { mood: "order", verb: "run" } as const;
  const isBulleted = kind === "paragraph" && signOf(sentences[index]?.masked.slice(0, 3) ?? "");
  if (isBulleted || (kind === "item" && index === 0)) return frame;
  if (kind !== "paragraph" || text.endsWith(":")) return undefined;
  if (sentences.length === 1 && !text.endsWith(".")) return frame;
  const isNear = isOwn && index === 0 && !frame?.isWeak && (parent?.text.split(" ").length ?? 0) <= 9;
  return isNear && !/^(?:if|when|for|after|once)\b/i.test(text) ? frame : undefined;
}

const DESCRIPTIVE =
  /^\W*(?:glossary|terminology|definitions|(?:\w+ )?architecture|(?:project|directory|repo\w*) (?:structure|layout)|(?:request|data) flow)\W*$/i;
/** Under such a heading, a bare verb says what a word means or what a program does. */
const isDescribed = ({ parent }: Unit): boolean =>
  parent !== undefined && (DESCRIPTIVE.test(parent.text.slice(0, 60)) || isDescribed(parent));

/** "Run the tests: `npm test`" only lists a command, unless it is a numbered step. */
const CAPTION = /^(?!.*\b(?:before|after|always|must)\b)(?:\S+ ){0,3}\S+: \ue001\d+\ue002$/i;

function takesOrders(unit: Unit, { masked, isCut }: Sentence): boolean {
  if (isCut || isDescribed(unit)) return false;
  if (unit.kind === "heading") return /^(?:step |phase )?\d/i.test(unit.text);
  return unit.isNumbered === true || !CAPTION.test(masked);
}

/** "You may push. Ask me first." */
const ASKS_FIRST = /^(?:but |just |always )*(?:ask|check with|confirm with)(?: \w+){0,2} first$/i;

const OCCASION =
  /^\W*((?:when|if|while|during) (?!to |in doubt|unsure|(?:you are )?working\b).{1,80}?|in [\w -]{1,30} mode)\W*$/i;
/** What stands under "When the build is red" holds only then. */
const occasionOf = ({ parent }: Unit): string =>
  OCCASION.exec(parent?.text.slice(0, 100) ?? "")?.[1] ?? "";

/** Passes over what is listed as someone else's, or as an example. */
export function* passagesOf(units: readonly Unit[], reader: Reader): Generator<Passage> {
  const frames = new Map<Unit, Frame | undefined>();
  const under = (unit: Unit | undefined): Frame | undefined => {
    if (unit !== undefined && !frames.has(unit))
      frames.set(unit, frameUnder(unit, under(unit.parent), reader));
    return unit && frames.get(unit);
  };
  const listing = new Set(
    units.map(({ kind, parent }) => (kind === "paragraph" ? undefined : parent)),
  );
  let rule: Statement | undefined;

  function proseStatements(unit: Unit, sentences: Sentence[], frame: Frame | undefined) {
    return sentences.flatMap((sentence, index) => {
      if (frame?.mood === "other" && !/\b(?:you|never|do not)\b/i.test(sentence.masked)) return [];
      const more = continued(sentence, rule);
      const isLast = index === sentences.length - 1;
      if (more?.rest.masked === "" && isLast) frames.set(unit, more.frame);
      const setting = {
        frame: more?.frame ?? frameFor(unit, sentences, index, frame, frame !== under(unit.parent?.parent)),
        takesOrders:
          takesOrders(unit, sentence),
        previous: sentences[index - 1],
      };
      const statements = statementsOf(more?.rest ?? sentence, setting, reader);
      rule = statements.at(-1);
      // "Never modify:" forbids only what it goes on to list.
      const isPartial = isLast && listing.has(unit) && under(unit) !== frame && under(unit)?.verb;
      const isGated = ASKS_FIRST.test(sentences[index + 1]?.masked ?? "");
      return statements.map((each): Statement => {
        const condition = isPartial ? "as listed below" : each.condition || occasionOf(unit);
        const isLifted = frame?.isLifted && index === 0 && unit.kind === "item" && each.mood === "never" && !/\beven\b/i.test(sentence.masked);
        const mood = isLifted || (isGated && each.mood === "may") ? "ask" : each.mood;
        return { ...each, sentence, mood, condition };
      });
    });
  }

  for (const unit of units) {
    const frame = under(unit.parent);
    const sentences = unit.kind === "code" ? [] : sentencesOf(unit.text, unit.line);
    const statements =
      unit.kind === "code"
        ? codeStatements(unit, frame)
        : unit.kind === "row"
          ? rowStatements(unit, frame, reader)
          : proseStatements(unit, sentences, frame);
    yield { unit, frame, sentences, statements };
  }
}
