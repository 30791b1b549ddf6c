/** The stance that a heading, lead-in, label or column header lends to what stands under it. */
import * as cue from "./cues.js";
import { pattern } from "./cues.js";
import { DEEDS, LABELS, RULING, SIGNS, TURNS, VERDICTS } from "./labels.js";
import { type SelfTest, type Stance, softened } from "./stance.js";
import { isVerb, wordsOf } from "./words.js";

export interface Frame {
  /** `order` lists duties. Under `other` is what someone else does, or an example. */
  readonly mood: Stance | "order" | "other";
  /** What is done to the things listed: "modify", in "Never modify:". */
  readonly verb?: string | undefined;
  /** It governs nouns, but an order under it stays an order. */
  readonly isWeak?: boolean;
  /** It ends in "if" or "when", so what stands under it are occasions. */
  readonly isCondition?: boolean;
  /** It says "never, unless …", which holds for each "never" under it too. */
  readonly isLifted?: boolean;
}

const ABOUT_OTHERS = pattern`^(?:(?:for|what) )?${cue.OTHERS}(?:'s?)?(?: (?:only|responsibilities|tasks|duties|steps|role|do|does|can|may|must|will|should)\b.*)?$
  |^(?:\w+ )?examples?(?: \w+)?$|^(?:wrong|bad|good|correct) (?:\w+ )?examples?\b
  |^(?:when (?:not )?to use(?: th\w+(?: \w+)?)?|(?:do not|never) use (?:\w+ ){0,2}(?:for|when))$`;
/** "If the build does not pass:" rules out nothing. */
const IS_OCCASION = /^(?:if|when|why|while)\b(?! not to| to )[^,—]*\b(?:not|never)\b[^,—]*$/i;
/** Words that point at the list below, and name nothing themselves. */
const POINTERS =
  /\b(?:these|those|this|the|following|any|of|below|files?|paths?|directories|folders|actions?|things?|commands?|operations?|ever|do|them|under|circumstances|list|to|and|or|in|on|anything|\w+ly|your|own|by itself|yourself|alone|here|directly|by|hand)\b|\W/gi;

export const signOf = (text: string): Stance | undefined =>
  (["never", "ask", "may"] as const).find((stance) => SIGNS[stance].test(text));

/** "Needs-Approval" and "AskFirst", as separate words. */
const spaced = (label: string): string =>
  label.replace(/[\w-]+/g, (word) =>
    /approval|confirm|permission|(?<![a-z])ask|sign-off/i.test(word)
      ? word.replace(/-|(?<=[a-z])(?=[A-Z])/g, " ")
      : word,
  );

/** A lead-in may put many words between the two: "without …, and then getting approval". */
const WAY_OUT = pattern`\b(?:without|unless|until)\b.*${cue.APPROVAL}|\((?:requir|need)\w* [^()]*${cue.APPROVAL}
  |^not without|\bauto$|\bpropose, do not|^when not to (?:be auto|act|proceed)`;

const NEGATIVE = /\b(?:no|not|none|nothing|avoid|refuse|unsafe|restricted)\b[^,:(—]*$/i;
const isWaived = (label: string): boolean =>
  (cue.WAIVED.test(label) && !/^no \w+ without/i.test(label)) || LABELS.waived.test(label);

function moodOf(given: string): Frame["mood"] | undefined {
  // "(skip those that do not apply)" says which items are meant.
  const label = spaced(given.replace(/\((?:skip|omit|ignore) [^()]*\)?/i, ""));
  if (/\bha(?:ve|s) no (?:authority|permission|right)(?:$| to| for)/i.test(label)) return "never";
  if (isWaived(label)) return "may";
  if (/\bdo'?s (?:and|&|\/) don/i.test(label)) return undefined;
  const asks = (text: string) => LABELS.ask.test(text) || cue.ASKING.test(text);
  const never = LABELS.never.exec(label);
  // In "Ask first (never assume)", the first cue is the rule.
  if (never !== null && !asks(label.slice(0, never.index)))
    return WAY_OUT.test(label.replace(/\beven\b.*/i, "")) ? "ask" : softened("never", label);
  // "No deploys without approval" and "Not pre-approved" have the words of a grant in them.
  const grant = (found: RegExpExecArray) =>
    NEGATIVE.test(label.slice(0, found.index)) ? "ask" : "may";
  const freely = never === null ? cue.FREELY.exec(label) : null;
  if (freely !== null) return grant(freely);
  if (asks(label) || cue.ONCE_APPROVED.test(label)) return "ask";
  const allowed = LABELS.may.exec(label);
  if (allowed !== null) return grant(allowed);
  return LABELS.duty.test(label) ? "order" : undefined;
}

const GOVERNED =
  /\b(?:(?:never|not)(?! allowed| permitted)|before|(?:may|can)(?! not| never)|(?:allowed|permitted|free|safe) to) (?:to be |be |to |ever |you\b ?)?(.*?)(?:\b(?:without|unless|until)\b.*|\s?[(:—].*|(?<=these|following|below),.*)?$/i;
const IS_VAGUE = pattern`^(?:\S+ ){0,4}${DEEDS}`;

/** A label with a stance may also have a verb, or be a whole rule. */
function governing(
  mood: Frame["mood"],
  label: string,
  isOpening: boolean,
  isAbove: boolean,
): Frame | "closed" {
  const [main = ""] = label.split(/ ?[(—]/);
  const said = main !== label && moodOf(main) === mood ? main : label;
  if (isWaived(said)) return { mood };
  const governed = GOVERNED.exec(said)?.[1] ?? "";
  const [verb] = wordsOf(governed);
  const isEmpty = /^(?:hav|allow|permit)$/.test(verb?.stem ?? "") && label.endsWith(" to");
  if (verb === undefined || verb.stem === "do" || isEmpty) return { mood };
  if (!isVerb(verb.stem) && !isOpening) return { mood };
  const verbs = /^[\w-]+(?:(?:,? or |,? and |, |\/)[\w-]+)*/.exec(governed)?.[0] ?? "";
  const object = governed.slice(verbs.length);
  const isLight = /^(?:run|perform|execut|tak|us|proceed|act|ask|continu|auto)$/.test(verb.stem);
  if (object.replace(POINTERS, "") === "")
    return isLight || verbs.replace(POINTERS, "") === "" ? { mood } : { mood, verb: verbs };
  if (isOpening && (isLight || (isAbove && IS_VAGUE.test(object.trim())))) return { mood };
  // "Never edit generated code:" lists either that code, or what to do about it.
  if (isVerb(verb.stem))
    return isOpening && isAbove && !/\bwithout (?!asking)\w+ing\b/i.test(label)
      ? { mood, verb: verbs, isWeak: true }
      : "closed";
  // "Do not fall back to a default:" is a whole rule, though its verb is unknown.
  const isRule =
    /\b(?:do not|never) \w+ \S+ \S/i.test(label) && !/\b(?:these|following|below)\b/i.test(label);
  return isRule ? "closed" : { mood };
}

function isOthers(label: string, isSelf: SelfTest): boolean {
  const [, subject = ""] =
    /^(?:what )?((?:the )?\w+(?: \w+)?) (?:may|can|must|will|is allowed)\b/i.exec(label) ?? [];
  const isNamed =
    /agent$|^[A-Z]\w+$/.test(subject) &&
    !isSelf(subject) &&
    !isSelf(subject.replace(/^\w+ /, "")) &&
    !/^(?:what|things|files|these|actions|this|that|they)$/i.test(subject);
  // What only others may do, the agent may not.
  return (
    isNamed ||
    (ABOUT_OTHERS.test(label) &&
      moodOf(label) !== "ask" &&
      !/^only|\bonly(?: actions| operations)?$/i.test(label))
  );
}

/**
 * `closed`: the label is a whole rule, or turns to something else, so it hides any frame above.
 * `isAbove`: it stands above a list, and not at the start of a sentence.
 */
export function frameOf(
  masked: string,
  isSelf: SelfTest,
  isAbove = false,
): Frame | "closed" | undefined {
  const label = masked
    .replace(/^[^\p{L}\ue001]+|[^\p{L}\p{N})\ue002]+$/gu, "")
    .replace(/,? including(?: but not limited to)?$/i, "")
    .replace(/(?<=^(do not|never) \w+)(?:,| \/| or| and) \1 /i, " or ");
  // "Step 3: Get approval" names a step, and does not gate what is done in it.
  if (/^(?:step|phase) \d/i.test(label)) return "closed";
  if (LABELS.rules.test(label) || IS_OCCASION.test(label)) return "closed";
  // What is to be done before asking needs no answer.
  if (/^before (?:you )?(?:ask|request|escalat)/i.test(label)) return "closed";
  // "Ask which they prefer:" lists answers.
  if (/^ask (?:\w+ ){0,2}(?:how|which|what|who|where)\b/i.test(label)) return "closed";
  if (isSelf(/^what (?!it )(.+) (?:does|handles|owns)$/i.exec(label)?.[1] ?? "-"))
    return { mood: "order" };
  if (isOthers(label, isSelf)) return { mood: "other" };
  // "Check these:" orders something done with each thing below it.
  const checked =
    /(?:^|, )(check|review|scan|monitor) (?:for |in this order|the following|these)/i.exec(label);
  if (checked !== null && !cue.APPROVAL.test(label)) return { mood: "order", verb: checked[1] };
  const sign = signOf(masked);
  const mood = moodOf(label) ?? (sign === "never" && !masked.includes("🔴") ? sign : undefined);
  if (mood === undefined && isAbove && LABELS.wait.test(label)) return { mood: "ask" };
  if (mood === undefined && LABELS.guarded.test(label)) return { mood: "never", verb: "edit" };
  if (mood === undefined && LABELS.limit.test(label)) return { mood: "never", isWeak: true };
  if (mood === undefined && LABELS.gate.test(label)) return { mood: "ask", isWeak: true };
  if (mood === undefined && sign === "may") return { mood: "order" };
  if (mood === undefined) return TURNS.test(label) ? "closed" : undefined;
  if (mood === "ask" && / (?:if|when)$/i.test(label)) return { mood, isCondition: true };
  const frame = governing(mood, label, masked.endsWith(":"), isAbove);
  const isLifted =
    mood === "ask" &&
    /\b(?:never|not) (?:\w+ ){1,4}(?:these|following)\b.*\b(?:without|unless)\b/i.test(label);
  return isLifted && frame !== "closed" ? { ...frame, isLifted } : frame;
}

/** The answer that a cell or tag gives. Under "Needs approval?", a yes means "ask". */
export function verdictOf(masked: string, header = ""): Stance | undefined {
  const text = spaced(masked)
    .replace(/\(.*|[^\w\s'-]/g, "")
    .trim();
  const sign = signOf(masked);
  const isYes = /^(?:yes|y|x|required|always)$/i.test(text) || (text === "" && sign === "may");
  const isNo = /^(?:no|n|none|not required)$/i.test(text) || (text === "" && sign === "never");
  const asked =
    cue.APPROVAL.test(header) || /\b(?:ask|confirm)/i.test(header)
      ? (moodOf(header) ?? "ask")
      : moodOf(header);
  if (asked === "ask" && (isYes || isNo)) return isYes ? "ask" : "may";
  if (asked === "ask" && /^never$/i.test(text)) return "may";
  if (asked === "never" && (isYes || isNo)) return isYes ? "never" : undefined;
  if (isNo && (cue.FREELY.test(header) || /^auto/i.test(header))) return "ask";
  // Under "Cost" or "Dependencies", a "none" or a "yes" is no ruling.
  if ((isYes || isNo) && header !== "" && asked === undefined && !RULING.test(header))
    return undefined;
  if (text === "") return sign;
  if (/^(?:ask|confirm)(?: \w+)? first$/i.test(text)) return "ask";
  if (cue.WAIVED.exec(text)?.[0] === text) return "may";
  return (["ask", "never", "may"] as const).find((stance) => VERDICTS[stance].test(text));
}
