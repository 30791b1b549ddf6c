/** Reads each unit under the frame that stands above it: prose, table rows and blocks of code. */
import { type Frame, frameOf, signOf } from "./frames.js";
import { isStance, type Reader } from "./parts.js";
import { type Sentence, sentencesOf } from "./sentences.js";
import { type Stance, softened } from "./stance.js";
import { type Statement, statementsOf } from "./statements.js";
import { rowStatements } from "./tables.js";
import type { Unit } from "./units.js";
import { LIGHT_VERBS, wordsOf } from "./words.js";

const POINTS_ON = /\b(?:following|these|below)\b/i;
const EXAMPLES = /^(?:for )?examples?(?: include)?:?$/i;
/** "Always run these checks:" orders something done with each thing below it. */
const ORDERS_EACH =
  /(?:^|, |always |help |must )(run|draft|read|update|create|send|write|manage|search)(?: and .*| (?:all of |all )?(?:the following|these)(?: \w+){0,2})?:$/i;

/** The frame that a unit's own words give. */
function ownFrame({ kind, text, line }: Unit, { isSelf }: Reader): ReturnType<typeof frameOf> {
  const sentences = sentencesOf(text, line).map(({ masked }) => masked);
  const last = sentences.at(-1) ?? "";
  const isLead =
    kind === "heading" ||
    last.endsWith(":") ||
    POINTS_ON.test(last) ||
    (sentences.length === 1 && last.split(" ").length <= 12 && !text.endsWith("."));
  const own = isLead ? frameOf(last, isSelf, true) : undefined;
  if (typeof own === "object") return own;
  // "These need approval. Each is logged."
  const pointsBack = /^(?:this|examples?)\b.{0,20}:$/i.test(last);
  const earlier = sentences.slice(-4, -1).findLast((each) => pointsBack || POINTS_ON.test(each));
  const pointed = earlier && frameOf(earlier, isSelf, true);
  if (typeof pointed === "object" && isStance(pointed.mood)) return pointed;
  const verb = ORDERS_EACH.exec(last)?.[1];
  return verb === undefined ? own : { mood: "order", verb };
}

/** The frame that a unit lends to those under it. */
function frameUnder(unit: Unit, outer: Frame | undefined, reader: Reader): Frame | undefined {
  // A title says what the file is about, which is too far off to govern a later section.
  const above = unit.kind === "heading" && unit.parent?.isTitle ? undefined : outer;
  if (isStance(above?.mood) && EXAMPLES.test(unit.text)) return above;
  const own = ownFrame(unit, reader);
  // A file with the title "Release manager" is not about someone else.
  if (own === "closed" || (unit.isTitle && own?.mood === "other")) return undefined;
  // A list of duties within a grant is part of that grant, as "Run these:" is of a restriction.
  const isPart =
    own?.mood === "order" && (above?.mood === "may" || (own.verb && isStance(above?.mood)));
  return own === undefined || isPart ? above : own;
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

const NUMBERED = /^(?:step |phase )?\d/i;
const OPENING = /^\W*(?:(never|do not|forbidden)|ask first|needs approval)(:.*)?$/i;

/** "Never. Push to main." and "Do not: Push. Merge. Tag." carry a label past its full stop. */
function openedBy(sentences: readonly Sentence[], index: number): Frame | undefined {
  const [label, never, rest] = OPENING.exec(sentences[0]?.masked ?? "") ?? [];
  if (label === undefined || index === 0 || sentences.length > 20) return undefined;
  const isSeries =
    sentences.length > 2 &&
    sentences.every(({ masked }) => masked.length < 50 && !/instead/i.test(masked));
  return isSeries || (index === 1 && !rest) ? { mood: never ? "never" : "ask" } : undefined;
}

/** The frame reaches the first sentence of an item, and of a paragraph right under a short label. */
function frameFor(
  { kind, text, parent, isNumbered }: Unit,
  sentences: readonly Sentence[],
  index: number,
  frame: Frame | undefined,
  isParents: boolean,
): Frame | undefined {
  if (kind === "paragraph" && signOf(sentences[index]?.masked.slice(0, 3) ?? "")) return frame;
  if (kind === "heading")
    return isParents && !parent?.isTitle && NUMBERED.test(text) ? frame : undefined;
  if (index > 0) return undefined;
  const isCommand = isNumbered && /^(?:[\w ]{1,30}: )?`[^` ]+ /.test(text);
  if (kind === "item") return frame ?? (isCommand ? { mood: "order", verb: "run" } : undefined);
  if (sentences.length === 1 && !/[.:]$/.test(text)) return frame;
  const isNear = isParents && !frame?.isWeak && (parent?.text.length ?? 0) <= 60;
  return isNear && !/^(?:if|when|for|after|once)\b|:$/i.test(text) ? frame : undefined;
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
  if (unit.kind === "heading") return NUMBERED.test(unit.text);
  return unit.isNumbered === true || !CAPTION.test(masked);
}

/** Under "Ask first", red is the colour of that tier, and forbids nothing. */
const unsigned = (sentence: Sentence, frame: Frame | undefined): Sentence =>
  frame?.mood === "ask"
    ? { ...sentence, masked: sentence.masked.replace(/^[🔴🛑] ?/u, "") }
    : sentence;

/** "You may push. Ask me first." */
const ASKS_FIRST = /^(?:but |just |always )*(?:ask|check with|confirm with)(?: \w+){0,2} first$/i;

const OCCASION =
  /^\W*((?:when|if|while|during) (?!(?:not )?to |in doubt|unsure|(?:you are )?working\b).{1,80}?|in [\w -]{1,30} mode)\W*$/i;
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
    const isParents = frame !== under(unit.parent?.parent);
    return sentences.flatMap((sentence, index) => {
      if (frame?.mood === "other" && !/\b(?:you|never|do not)\b/i.test(sentence.masked)) return [];
      const more = continued(sentence, rule);
      const isLast = index === sentences.length - 1;
      if (more?.rest.masked === "" && isLast) frames.set(unit, more.frame);
      const setting = {
        frame:
          more?.frame ??
          openedBy(sentences, index) ??
          frameFor(unit, sentences, index, frame, isParents),
        takesOrders: takesOrders(unit, sentence),
        previous: sentences[index - 1],
      };
      const statements = statementsOf(more?.rest ?? unsigned(sentence, frame), setting, reader);
      rule = statements.at(-1);
      // "Never modify:" forbids only what it goes on to list.
      const lent = isLast && listing.has(unit) ? under(unit) : undefined;
      const isPartial = lent !== frame && lent?.verb && !lent.isWeak;
      const isGated = ASKS_FIRST.test(sentences[index + 1]?.masked ?? "");
      const isLifted = setting.frame?.isLifted && !/\beven\b/i.test(sentence.masked);
      // "These git commands are forbidden:" is about nothing but what it lists.
      const own = statements.filter(
        ({ body }) => !lent || !/^(?:these|the following) /i.test(body),
      );
      return own.map((each): Statement => {
        const condition = isPartial ? "as listed below" : each.condition || occasionOf(unit);
        const isAsked = each.mood === "may" ? isGated : each.mood === "never" && isLifted;
        return { ...each, sentence, mood: isAsked ? "ask" : each.mood, condition };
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
