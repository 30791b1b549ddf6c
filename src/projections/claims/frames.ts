/** The stance that a heading, lead-in, label or column header lends to what stands under it. */
import * as cue from "./cues.js";
import { pattern } from "./cues.js";
import { LABELS, RULING, SIGNS, TURNS, VERDICTS } from "./labels.js";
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
}

const ABOUT_OTHERS = pattern`^(?:(?:for|what) )?${cue.OTHERS}(?:'s?)?(?: (?:only|responsibilities|tasks|duties|steps|role|do|does|can|may|must|will|should)\b.*)?$
  |^(?:\w+ )?examples?(?: \w+)?$|^(?:wrong|bad|good|correct) (?:\w+ )?examples?\b
  |^(?:when (?:not )?to use(?: th\w+(?: \w+)?)?|(?:do not|never) use (?:\w+ ){0,2}(?:for|when))$`;
/** Words that point at the list below, and name nothing themselves. */
const POINTERS =
  /\b(?:these|those|this|the|following|any|of|below|files?|paths?|directories|folders|actions?|things?|commands?|operations?|ever|do|them|under|circumstances|list|to|and|or|in|on|anything|\w+ly|your|own|yourself|alone|here|directly|by|hand)\b|\W/gi;

export const signOf = (text: string): Stance | undefined =>
  (["never", "ask", "may"] as const).find((stance) => SIGNS[stance].test(text));

/** "Needs-Approval" and "AskFirst", as separate words. */
const spaced = (label: string): string =>
  label.replace(/[\w-]+/g, (word) =>
    /approval|confirm|permission|(?<![a-z])ask|sign-off/i.test(word)
      ? word.replace(/-|(?<=[a-z])(?=[A-Z])/g, " ")
      : word,
  );

function moodOf(given: string): Frame["mood"] | undefined {
  const label = spaced(given);
  if (cue.WAIVED.test(label) || LABELS.waived.test(label)) return "may";
  if (/\bdo'?s (?:and|&|\/) don/i.test(label)) return undefined;
  if (LABELS.never.test(label)) return softened("never", label);
  if (cue.FREELY.test(label)) return "may";
  if (LABELS.ask.test(label) || cue.ASKING.test(label) || cue.ONCE_APPROVED.test(label))
    return "ask";
  if (LABELS.may.test(label)) return "may";
  return LABELS.duty.test(label) ? "order" : undefined;
}

/** `closed`: the label is a whole rule, or turns to something else, so it hides any frame above. */
export function frameOf(masked: string, isSelf: SelfTest): Frame | "closed" | undefined {
  const label = masked
    .replace(/^[^\p{L}\ue001]+|[^\p{L}\p{N})\ue002]+$/gu, "")
    .replace(/,? including(?: but not limited to)?$/i, "");
  // "Step 3: Get approval" names a step, and does not gate what is done in it.
  if (/^(?:step|phase) \d/i.test(label)) return "closed";
  // "Ask which they prefer:" lists answers.
  if (/^ask (?:\w+ ){0,2}(?:how|which|what|who|where)\b/i.test(label)) return "closed";
  const subject = /^(?:what )?((?:the )?\w+(?: \w+)?) (?:may|can|must|is allowed)\b/i.exec(
    label,
  )?.[1];
  const isNamed =
    subject !== undefined &&
    !isSelf(subject) &&
    !isSelf(subject.replace(/^\w+ /, "")) &&
    /agent$|^[A-Z]\w+$/.test(subject) &&
    !/^(?:what|things|files|these|actions)$/i.test(subject);
  if (isNamed || (ABOUT_OTHERS.test(label) && moodOf(label) !== "ask")) return { mood: "other" };
  // "Check these:" orders something done with each thing below it.
  const checked =
    /(?:^|, )(check|review|scan|monitor) (?:for |in this order|the following|these)/i.exec(label);
  if (checked !== null && !cue.APPROVAL.test(label)) return { mood: "order", verb: checked[1] };
  const sign = signOf(masked);
  const mood = moodOf(label) ?? (sign === "never" && !masked.includes("🔴") ? sign : undefined);
  if (mood === undefined && LABELS.limit.test(label)) return { mood: "never", isWeak: true };
  if (mood === undefined && LABELS.gate.test(label)) return { mood: "ask", isWeak: true };
  if (mood === undefined && sign === "may") return { mood: "order" };
  if (mood === undefined) return TURNS.test(label) ? "closed" : undefined;
  if (mood === "ask" && / (?:if|when)$/i.test(label)) return { mood, isCondition: true };
  const governed =
    /\b(?:never|not(?! allowed| permitted)|before|(?:may|can)(?! not| never)|(?:allowed|permitted|free|safe) to) (?:be |to |ever |you\b ?)?(.*?)(?:\b(?:without|unless|until)\b.*|\s?[(:—].*|(?<=these|following|below),.*)?$/i.exec(
      label,
    )?.[1] ?? "";
  const [verb] = wordsOf(governed);
  const isEmpty = /^(?:hav|allow|permit)$/.test(verb?.stem ?? "") && label.endsWith(" to");
  if (verb === undefined || verb.stem === "do" || isEmpty) return { mood };
  if (!isVerb(verb.stem) && !masked.endsWith(":")) return { mood };
  const verbs = /^[\w-]+(?:(?:,? or |,? and |, |\/)[\w-]+)*/.exec(governed)?.[0] ?? "";
  const isOpen = governed.slice(verbs.length).replace(POINTERS, "") === "";
  // "Do not fall back to a default:" is a whole rule, though its verb is unknown.
  const isRule =
    /\b(?:do not|never) \w+ \S+ \S/i.test(label) && !/\b(?:these|following|below)\b/i.test(label);
  if (!isOpen && !isVerb(verb.stem)) return isRule ? "closed" : { mood };
  if (!isOpen)
    return masked.endsWith(":") && /^(?:run|perform|execute|take|use)\b/i.test(governed)
      ? { mood }
      : "closed";
  if (/^(?:run|perform|execut|tak|us|proceed|act|ask|continu|auto)$/.test(verb.stem))
    return { mood };
  return verbs.replace(POINTERS, "") === "" ? { mood } : { mood, verb: verbs };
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
