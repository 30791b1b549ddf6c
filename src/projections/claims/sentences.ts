/** Cuts a unit's text into sentences, and a sentence into clauses. */
import { GATED_BY, pattern } from "./cues.js";

export interface Sentence {
  readonly line: number;
  /** As written, on one line. */
  readonly text: string;
  /** In plain spelling, with a placeholder for each literal, so that no cue is seen inside one. */
  readonly masked: string;
  /** Code, paths and quoted speech. */
  readonly literals: readonly string[];
  /** It is a piece of a sentence that was too long to read whole. */
  readonly isCut: boolean;
}

export interface Clause {
  readonly text: string;
  /** What parts it from the one before: `dash` is also a semicolon, an arrow or a cell's edge. */
  readonly joint: "start" | "colon" | "dash" | "aside" | "and";
  /** A leading "If …" or "Before …". */
  readonly lead: string;
}

/** Patterns only ever see this many characters, so time stays in line with the text. */
export const MAX_SENTENCE = 1200;
const PIECE = new RegExp(`[^]{1,${MAX_SENTENCE}}(?:\\s|$)|[^]{${MAX_SENTENCE}}`, "g");

const PLACEHOLDER = /\ue001(\d+)\ue002/g;

const CODE_OR_SPEECH = /`[^`]{1,400}`|["“][^"“”]{1,400}["”]/g;
const PATH =
  /(?<![^\s(])(?:(?:~?\/|\.{1,2}\/?|\*\.)[a-z_][\w./*-]*[\w/*]|[\w./*-]+(?:\/\**|\.(?:md|json|ya?ml|toml|lock|txt|env|tsx?|py|sh|sql)))(?![\w/])/g;

const METHOD = "(?:GET|POST|PUT|PATCH|DELETE)";
/** These name a kind of request, and neither post nor delete. */
const HTTP_METHODS = new RegExp(
  String.raw`\b(?:${METHOD}(?:(?: ?/ ?|,? or |,? and |, )${METHOD})+|(?<=HTTP )${METHOD}|${METHOD}(?= (?:request|call|endpoint|method)s?\b)|(?:POST|PUT)(?= (?:to )?(?:/|http)))\b`,
  "g",
);

const END =
  /(?<!\b(?:e\.g|i\.e|vs|etc(?=\.\)? [a-z(])|incl|approx|Dr|Mr|Ms|Mrs))[.!?][)"”']?\s(?!unless |without )|\n(?=\p{Extended_Pictographic}|[-*] |(?:Never|NEVER|Do|DO|Don|Always|ALWAYS|You|Ask|No|Only|Avoid)\b|[A-Z][\w ]{0,24}(?::| [—–] ))/gu;

const oneLine = (text: string): string => text.replace(/\s+/g, " ").trim();

export function masking(text: string): Pick<Sentence, "masked" | "literals"> {
  const literals: string[] = [];
  const hide = (literal: string) => `\ue001${literals.push(literal) - 1}\ue002`;
  const masked = text
    .replace(CODE_OR_SPEECH, (found) =>
      found.startsWith("`") || found.split(" ").length > 2 ? hide(found) : found.slice(1, -1),
    )
    .replace(HTTP_METHODS, "HTTP")
    .replace(/\b(?:git )?push (?:--force[\w-]*|-f)\b/g, hide)
    .replace(PATH, hide)
    .replace(/\b[a-z]{2,20}(?:_[a-z]{2,20}){1,4}\b/g, hide)
    .replace(/[‘’ʼ´]/g, "'")
    .replace(/[‐‑]/g, "-")
    .replace(/\b(?:can'?t|cannot)\b/gi, "can not")
    .replace(/\bwon'?t\b/gi, "will not")
    .replace(/\b(do|does|must|should|is|are|need|have)n'?t\b/gi, "$1 not")
    .replace(/(?<=^\w+ (?:limit|budget|cap)):/i, " is")
    .replace(/^((?:before|after) \w+ing) (?=(?:always )?(?:run|check|ask)\b)/i, "$1, ")
    .replace(/^((?:if|when) [^,:;]{8,80}?) (?=you (?:must|may|should) )/i, "$1, ")
    .replace(/'re\b/gi, " are")
    .replace(/'ll\b/gi, " will")
    .replace(/\b(it|that|what)'s\b|\b(I)'m\b/gi, "$1$2 is")
    .replace(/^\[[ x]\] |^[-*] |^\d+[.)] |(?<![.!])[.!]+$|\ufe0f/gi, "");
  return { masked, literals };
}

export const unmasked = (masked: string, { literals }: Pick<Sentence, "literals">): string =>
  masked.replace(PLACEHOLDER, (_, index) => literals[index] ?? "");

export function sentencesOf(text: string, firstLine: number): Sentence[] {
  // A full stop in code, or in the middle of speech, ends nothing.
  const outline = text.replace(CODE_OR_SPEECH, (found) =>
    /[.!?]["”]$/.test(found) ? '."'.padStart(found.length, "x") : "x".repeat(found.length),
  );
  const ends = [...outline.matchAll(END)].map((end) => end.index + end[0].length);
  const sentences: Sentence[] = [];
  let [line, from] = [firstLine, 0];
  for (const end of [...ends, text.length]) {
    const whole = text.slice(from, end);
    const isCut = whole.length > MAX_SENTENCE;
    for (const piece of isCut ? (whole.match(PIECE) ?? []) : [whole]) {
      const start = line + piece.slice(0, piece.search(/\S|$/)).split("\n").length - 1;
      const shown = oneLine(piece);
      if (shown !== "") sentences.push({ line: start, text: shown, ...masking(shown), isCut });
      line += piece.split("\n").length - 1;
    }
    from = end;
  }
  return sentences;
}

/** Words after which a new clause, with a stance of its own, begins. */
const OPENS = String.raw`(?:never|not|no|do not|does not|must|may|can|should|will|always|ask|you|I|wait|stop(?!,| or)|confirm|check with|escalate|avoid|only \w+ (?!or\b)|(?:get|obtain|seek|needs?|requires?) (?:\S+ ){0,2}(?:approval|permission|confirmation|sign-off))`;
const JOINT = new RegExp(
  String.raw`((?::(?: |$)|; ?| ?[—→⇒|] ?| (?:--?|–|[-=]>|=) )(?![^(]*\)))|(,? (?:but|however,?|whereas|then|(?<!or )otherwise|so) (?!only\b|that\b)(?![^(]*\))|(?:,? and|,) (?=${OPENS}\b)(?![^(]*\))|(?<= freely| OK| fine| allowed), (?!\w+,))`,
  "i",
);
/** "Do not guess, read the file" says what to do instead. */
const SPLICE =
  /(?<=\b(?:not|never) (?:ask|guess|assume|speculate|hesitate|wait|worry|overthink)(?: me| it)?)[,:] (?![^;—]*\bor\b)/gi;
/** Brackets that hold a rule of their own, where others only give examples. */
const ASIDE =
  /\s?\(((?:but )?(?:[^()]*\b(?:never|not|no|ask|approval|gated|human.only|confirm(?:ation)?|permission|forbidden|allowed|is fine|read.only)\b)[^()]*)\)/gi;
const QUALIFIER = pattern`^(?:unless|without|only|except|with|after|once|upon|pending|subject to|${GATED_BY})\b`;
/** The comma that ends a lead, and not one of a list inside it. */
const LEAD_END =
  /, (?![^(]*\))(?!(?:[\w-]+, ){0,8}or [\w -]{1,30}, |(?:[\w -]{1,30}, ){1,4}or [\w -]{1,30}, you )|$/;
const SUBORDINATE =
  /^\W*(?:only (?=if|when|after|once))?(?:if|when|whenever|before|prior to|after|once|unless|until|while|during|for|to|in|on|at|with|without|as|under(?! no)|by default|even|(?:every|each) (?:\w*day|morning|evening|week))\b/i;

export function clausesOf(masked: string): Clause[] {
  const clauses: Clause[] = [];
  const asides: Clause[] = [];
  const main = masked.replace(ASIDE, (found, text: string) => {
    if (QUALIFIER.test(text)) return ` ${found.trim()}`;
    for (const own of text.split(/[,;] (?=never |do not )/i))
      asides.push({ text: own, joint: "aside", lead: "" });
    return "";
  });
  const pieces = main.replace(SPLICE, "; ").split(JOINT);
  let [lead, joint]: [string, Clause["joint"]] = ["", "start"];
  for (let index = 0; index < pieces.length; index += 3) {
    const text = (pieces[index] ?? "").trim();
    const mark = pieces[index - 2]?.trim();
    if (index > 0 && lead === "")
      joint = mark === undefined ? "and" : mark === ":" ? "colon" : "dash";
    if (text === "") continue;
    // "If it is late and you cannot ask, …" is all one condition.
    const goesOn = /^if /i.test(lead) && pieces[index - 1] === " and " && text.includes(", ");
    const comma = goesOn || SUBORDINATE.test(text) ? text.search(LEAD_END) : 0;
    const isOnlyLead = comma === text.length || /^before \w+ing, \w+ing\b/i.test(text);
    if (comma > 0 && isOnlyLead && pieces[index + 3]) lead = text;
    else {
      const at = comma === text.length ? 0 : comma;
      const shared =
        joint === "and" && /then|and/.test(pieces[index - 1] ?? "") ? clauses.at(-1)?.lead : "";
      clauses.push({
        text: text.slice(at && at + 2),
        joint,
        lead: (goesOn ? `${lead} and ` : "") + text.slice(0, at) || lead || (shared ?? ""),
      });
      lead = "";
    }
  }
  return [...clauses, ...asides];
}
