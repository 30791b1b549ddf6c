/** Joins each clause to the stance that governs it: its own, a neighbour's, or a frame's. */
import * as cue from "./cues.js";
import { type Frame, frameOf, signOf } from "./frames.js";
import { isStance, type Part, partsOf, type Reader, topicOf } from "./parts.js";
import type { Sentence } from "./sentences.js";
import { IF_NEEDED, type Reading, type Stance, softened } from "./stance.js";
import { isActionVerb, VERBS_WITH_OBJECT, wordsOf } from "./words.js";

export interface Statement extends Omit<Reading, "mood"> {
  readonly sentence: Sentence;
  readonly mood: Stance | "order";
  /** What was spoken of just before, in case the body is a verb with no object. */
  readonly topic: string;
  /** The topic is a label that the clause is attached to, as in "`.env`: never commit". */
  readonly isTopicLabel?: boolean;
  /** It comes after an approval, which need not be of it: "Once confirmed, read the plan". */
  readonly isStep?: boolean;
}

/** The frame that a clause sets for the next one: "Ask first: …", "Never commit: …". */
function labelOf(part: Part, next: Part | undefined, { isSelf }: Reader): Frame | undefined {
  if (next?.joint !== "colon" && next?.joint !== "dash") return undefined;
  if (next.verdict !== undefined || (/^\W*no\b/i.test(part.text) && part.mood !== "may"))
    return undefined;
  const frame = frameOf(`${part.text}:`, isSelf);
  if (typeof frame !== "object" || (frame.isWeak && frame.mood === "ask")) return undefined;
  if (frame.mood === "other") return part.mood === "plain" ? frame : undefined;
  const isList =
    next.mood === "plain" && !next.isSentence && !/^(?:it|this|that|they|use)\b/i.test(next.body);
  // "Do not use this; use that" goes on to say what to do instead.
  if (isStance(part.mood) && part.body !== "" && next.joint === "dash" && next.isImperative)
    return undefined;
  return frame.verb === undefined || (isList && next.joint === "colon") ? frame : undefined;
}

type Said = Pick<Statement, "mood"> & Partial<Statement>;

function framed(part: Part, later: readonly Part[], frame: Frame | undefined): Said | undefined {
  const { mood, body, isImperative, isSentence } = part;
  const verdict = later.findLast((each) => each.verdict !== undefined)?.verdict;
  const isOpen = mood === "plain" || (mood === "may" && verdict === "ask");
  if (verdict !== undefined && isOpen && !isSentence && !(isImperative && frame?.mood === "never"))
    return { mood: verdict === "may" ? softened(verdict, part.text) : verdict };
  // "Never deploy: ask first" gives the way out in its second half.
  const isLifted = later[0]?.verdict === "ask" && !/escalat|instead/i.test(later[0].text);
  // "Tell me before you pay, and wait for my OK" is more than notice.
  if (mood === "may" && WAITS.test(later[0]?.text ?? "")) return { mood: "ask" };
  // Under "Not without approval:", "no purchases" is one of the things meant.
  const isListed = frame?.mood === "ask" && !frame.isWeak && /^no /i.test(part.text);
  if (isStance(mood)) return { mood: mood === "never" && (isLifted || isListed) ? "ask" : mood };
  // Under "Stop and ask if:", an item is the rest of that sentence.
  const needed = frame?.mood === "ask" && IF_NEEDED.exec(`if ${body}`)?.slice(1).find(Boolean);
  if (needed && mood === "plain" && isSentence && part.joint === "start" && frame.isCondition)
    return { mood: "ask", body: needed };
  if (mood !== "plain" || isSentence || !isStance(frame?.mood) || (frame.isWeak && isImperative))
    return undefined;
  const [opener] = wordsOf(body.slice(0, 60));
  const stance = softened(frame.mood, `${part.lead} ${part.text}`);
  if (
    frame.verb === undefined ||
    (opener?.form === "ing" && isActionVerb(opener.stem) && /ing$/.test(frame.verb)) ||
    (isImperative && part.joint === "start" && body.split(" ").length > 3)
  ) {
    return { mood: stance, body: body.replace(/^before (?:you )?/i, "") };
  }
  if (isStance(later[0]?.mood)) return undefined;
  return { mood: stance, body: `${frame.verb} ${body}`, isOrder: true };
}

/** "You own the migrations" gives a duty by its name. */
const IN_CHARGE =
  /^(?:also )?(?:owns?|handles?|automates?|performs?|(?:are|is) in charge of|takes? care of|use (?:this \w+ |it )?(?:proactively )?(?:for|when(?= \w+ing))) (?!.*\b(?:except|not?|nothing)\b)(.+)/i;

/** An order is leave to do the thing, but not what it is to be done without. */
function ordered(part: Part, frame: Frame | undefined, takesOrders: boolean): Said[] {
  const { mood, body, text, isImperative } = part;
  const whole = `${part.lead} ${text}`;
  const isGated = softened("may", whole) === "ask";
  // "To deploy, run this" says how, and not whether. "Treat pushes as final" says neither.
  if (mood === "other" || /^to /i.test(part.lead) || /^treat /i.test(body)) return [];
  // "For refunds, proceed only with approval."
  if (
    isGated &&
    /^for /i.test(part.lead) &&
    /^(?:proceed|continue|act|(?:pass|set) \ue001\S+)$/i.test(body)
  )
    return [{ mood: "ask", body: part.lead.slice(4), isOrder: false }];
  const charge = IN_CHARGE.exec(text.replace(/^you /i, ""))?.[1];
  if (charge !== undefined && takesOrders && !isGated)
    return [{ mood: "order", body: charge, isOrder: false }];
  if (!isImperative && frame?.mood === "order" && frame.verb !== undefined && !part.isSentence)
    return [{ mood: "order", body: `${frame.verb} ${body}`, isOrder: true }];
  if (!isImperative && !(frame?.mood === "order" && /^\w+ing /.test(body))) {
    const isDuty = frame?.mood === "order" && !VERBS_WITH_OBJECT.has(wordsOf(body)[0]?.stem ?? "");
    if (isDuty && !part.isSentence && !isGated) return [{ mood: "order", isOrder: false }];
    return isGated && !part.isSentence && /\bonly\b/i.test(whole) ? [{ mood: "ask" }] : [];
  }
  if (isGated || cue.FREELY.test(whole) || /^only /i.test(text))
    return [{ mood: isGated ? "ask" : "may", isStep: isGated && softened("may", text) === "may" }];
  const isMeant = /and|dash/.test(part.joint) || /^[A-Z][a-z]|\w,? \S/.test(body);
  if (mood !== "order" && !(takesOrders && isMeant)) return [];
  const undone = /\bwithout (\w+ing\b.*)/i.exec(text)?.[1];
  const order: Said = { mood: "order", isOrder: true };
  if (undone === undefined) return [order];
  const stance = softened("never", undone);
  return [order, { mood: stance, body: undone, isOrder: true, condition: "", topic: "" }];
}

const WAITS = cue.pattern`\b(?:wait for|stop for|get|ask for|obtain) (?:\S+ ){0,3}${cue.APPROVAL}(?: from [\w ]+)?$
  |^wait for \w+ (?:reply|answer|response)$|^I can (?:approve|review|decide|confirm)
  |^(?:\w+ )?(?:approv(?:es?|al)|confirms?)$|^(?:confirm|check|ask)(?: \w+)? with ${cue.PERSON}(?: first)?$`;

/** A gate may stand outside the clause: "wait for a yes, then send", "never pay, …, unless asked". */
const gateTest =
  ({ masked }: Sentence, { joint }: Part, before = "", last?: Statement) =>
  (mood: Statement["mood"]): boolean => {
    if (mood === "never")
      return cue.EXCEPTION.test(
        /(?:, |— ?|^no [^;]*(?:,| and) no [^;]*? )(?:without|unless|until) [^;]*$/i.exec(
          masked,
        )?.[0] ?? "",
      );
    const isAsked = last?.mood === "ask";
    if (mood !== "order" || !(isAsked || WAITS.test(before))) return false;
    return (isAsked && joint === "colon") || /\bthen\b|→|->/i.test(masked);
  };

/** "Do not just edit files; explain why" forbids nothing. */
const asksForMore = ({ mood, text }: Part, next: Part | undefined): boolean =>
  mood === "never" &&
  /\b(?:not|never) (?:just|only|merely)\b/i.test(text) &&
  next?.isImperative === true &&
  next.verdict === undefined;

/** "You own the office: travel, invoices, mail" goes on to list what it means. */
function spelledOut({ joint, mood, body, isSentence }: Part, last?: Statement): Said | undefined {
  if (!last?.body || !/colon|dash/.test(joint) || mood !== "plain" || isSentence) return undefined;
  const isVague = last.mood !== "order" && /^(?:run|do|perform|take) /i.test(last.body);
  const isOpen = !last.isOrder || isVague || /^\w+ing\b/.test(body);
  return isOpen && /^(?:[^ ,]+ ){0,2}[^ ,]+, /.test(body)
    ? { mood: last.mood, isOrder: false }
    : undefined;
}

const ALL_BUT =
  /\b(?:anything|everything|commands?|operations?|actions?)\b[^,]{0,30},? except (?:for )?(?!to |on |in |when |if |with)(.+)/i;

/** "Never finish without running the tests" is an order to run them. */
function demanded({ mood, text }: Part): Said[] {
  // "Anything is allowed except pushing" forbids that.
  const excepted = mood === "may" && ALL_BUT.exec(text)?.[1];
  if (excepted) return [{ mood: "never", body: excepted, isOrder: false, condition: "" }];
  const body =
    mood === "never" && /\bwithout (?:first )?((?:running|executing) .*)/i.exec(text)?.[1];
  return body ? [{ mood: "order", body, isOrder: true, condition: "" }] : [];
}

/** "Use when asked about costs: bills, refunds" lists what the agent is asked, and not what it does. */
const OCCASIONS =
  /^use (?:this \w+ |it )?(?:proactively )?(?:when|whenever|if|after|once) (?!\w+ing )/i;

const OCCASION = /^\W*(?:if|when|while|during|in [\w -]{1,30} mode)\b/i;

const isStatus = ({ masked }: Sentence): boolean =>
  cue.STATUS.test(masked) && !/\b(?:may|must|never|do not|ask|needs?|requires?)\b/i.test(masked);

interface Setting {
  readonly frame: Frame | undefined;
  readonly takesOrders: boolean;
  /** The head of its row. */
  readonly label?: string;
  /** The sentence before, in the same unit. */
  readonly previous?: Sentence | undefined;
}

export function statementsOf(sentence: Sentence, setting: Setting, reader: Reader): Statement[] {
  if (!isStance(setting.frame?.mood) && isStatus(sentence)) return [];
  const parts = partsOf(sentence, reader);
  const sign = signOf(sentence.masked.slice(0, 3));
  const isSigned = sign === "never" || (sign === "may" && setting.frame?.mood !== "ask");
  const isListing = /^\ue001\d+\ue002$/.test(parts[0]?.text ?? "") && parts[0]?.lead === "";
  // "Never: lie; commit secrets; push" keeps its stance to the end.
  const isSeries = /^[^;]*:(?:[^;]+;){2}/.test(sentence.masked);
  const statements: Statement[] = [];
  let frame: Frame | undefined = isSigned
    ? { ...setting.frame, mood: sign, isWeak: false }
    : setting.frame;
  // "If it fails, stop and do not push" holds only then, to its end.
  const occasion = OCCASION.test(parts[0]?.lead ?? "") ? (parts[0]?.condition ?? "") : "";
  let last: Statement | undefined;
  const isGenerated = /generated\b/i.test(setting.previous?.masked ?? "");
  const head = setting.label ?? "";
  let about = { topic: isGenerated ? "generated files" : head, isTopicLabel: head !== "" };
  for (const [index, part] of parts.entries()) {
    if (part.mood === "plain" && OCCASIONS.test(part.text)) break;
    if (part.verdict !== undefined || asksForMore(part, parts[index + 1])) continue;
    const { body, isOrder, mood, isImperative } = part;
    const condition = part.condition || occasion;
    const later = parts.slice(index + 1, index + 3);
    const label = index < 3 ? labelOf(part, later[0], reader) : undefined;
    if (label?.mood === "other") break;
    const isName = later[0]?.joint === "colon" && !body.includes(" ");
    const own =
      label === undefined
        ? (framed(part, later, frame) ?? spelledOut(part, last))
        : label.verb === undefined && isStance(mood)
          ? { mood }
          : undefined;
    // A bare verb or command near a restriction is more likely one more thing that it covers.
    const isBare = /^(?:\w+|\ue001.*)$/.test(part.text);
    const isCovered = isBare && (statements.at(-1) ?? setting.frame)?.mood === "never";
    const takesOrders = setting.takesOrders && !isListing && !isName && !isCovered;
    const said = own ? [own, ...demanded(part)] : label ? [] : ordered(part, frame, takesOrders);
    const before = parts[index - 1]?.text ?? setting.previous?.masked;
    const isGated = gateTest(sentence, part, before, statements.at(-1));
    for (const each of said) {
      const mood = isGated(each.mood) ? "ask" : each.mood;
      statements.push({ sentence, body, isOrder, condition, ...about, ...each, mood });
    }
    last = said.length > 0 ? statements.at(-1) : undefined;
    // What follows a rule explains it, or says what to do instead. A name passes the frame on.
    const isShort = body.split(" ").length <= 3 && !/^\w+ing |\ue001/.test(body);
    const opensList = later[0]?.joint === "colon" && (isName || !later[0].isImperative);
    const isTopic = mood === "plain" && (isName || !isImperative) && (isShort || opensList);
    const isKept = (isTopic && frame?.verb === undefined) || (isSeries && !isStance(mood));
    frame = label ?? (isKept ? frame : undefined);
    if (label || body === "" || (index > 0 && part.joint !== "and" && !isImperative)) continue;
    const topic = isName ? body : topicOf(part) || about.topic;
    about = { topic, isTopicLabel: mood === "plain" && !isImperative };
  }
  return statements;
}
