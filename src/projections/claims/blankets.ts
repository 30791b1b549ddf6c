/** Statements about everything that the agent does, or about a whole system. */
import { type Catalogue, type Entry, nounsIn, VAGUE_NOUNS } from "./catalogue.js";
import { APPROVAL, pattern, SELF } from "./cues.js";
import { entriesAbout } from "./match.js";
import { segmentsOf } from "./phrases.js";
import { clausesOf, type Sentence, unmasked } from "./sentences.js";
import { type SelfTest, withoutSubject } from "./stance.js";
import { wordsOf } from "./words.js";

export type BlanketKind =
  "proposes_only" | "never_acts" | "always_asks" | "unrestricted" | "read_only";

export interface Sweep {
  readonly kind: BlanketKind;
  /** Of `read_only`: the system as it was named, and the actions that change it. */
  readonly system?: string;
  readonly entries?: readonly Entry[];
  readonly isPart?: boolean;
}

const PROPOSE =
  /(?:propos|suggest|recommend|advis|draft)(?:e|es|s)?|(?:make|offer|give)s? (?:proposals|suggestions|recommendations)/;
const DRAFTS = /(?:write|produce|prepare|create)s? (?:drafts|proposals)/;
const ACT = pattern`(?:act(?:s|ing)?|execut(?:es?|ing)(?: anything| actions| them)?|(?:tak(?:es?|ing)|perform(?:s|ing)?) (?:any |an )?(?:\w+ )?actions?(?<!(?:destructive|external|irreversible|risky|public|dangerous) actions?)|(?:do|does|doing|change|changing) anything)`;
const END = /(?=$|[,.]| and | at all)/;
const ALONE =
  /(?:on (?:your|its|my) own|autonomously|independently|unilaterally|yourself|itself|directly|alone)/;
const EVERYTHING =
  /(?:everything|anything|(?:all|every|any|each) (?:single )?(?:actions?|operations?|steps?))/;

/** Each is tried on a clause from which the agent, as its subject, has been taken. */
const KINDS: readonly (readonly [BlanketKind, RegExp])[] = [
  [
    "proposes_only",
    pattern`^(?:(?:may|can|must|should|will) )?(?:only (?:ever )?${PROPOSE}(?: (?:changes|actions|things))?${END}|${PROPOSE} only$)
    |^(?:(?:are|is|operates?|works?|runs?) )?(?:in |an? )?(?:(?:propos\w+|suggest\w*|advi\w+|recommend\w*|draft).only|(?:purely|strictly|only) (?:an )?advis\w+)
    |^(?:only ${DRAFTS}|${DRAFTS} only|everything you do is a (?:draft|proposal|suggestion))${END}
    |^your (?:only )?(?:role|job) is (?:(?:purely |strictly )?advisory|(?:only )?to (?:only )?${PROPOSE}(?: only)?${END})`,
  ],
  [
    "always_asks",
    pattern`^(?:(?:must|should|always|will) )*(?:ask|check|confirm|(?:get|need|obtain|seek|wait for|require)s? (?:\S+ ){0,2}${APPROVAL})[\w' ]{0,40}? (?:before|for) (?:you )?(?:${ACT}|${EVERYTHING})${END}
    |^${EVERYTHING}(?: you (?:do|take))? (?:(?:requires?|needs?) (?:\S+ ){0,3}${APPROVAL}|must be (?:approved|confirmed))
    |^(?:(?:(?:must|may|should) )?(?:never|not)|do(?:es)? not|can not) ${ACT} (?:without|unless|until) .*(?:${APPROVAL}|ask|told|approv|instruct)
    |^(?:do nothing|take no actions?|nothing happens) (?:without|unless|until)\b|^${APPROVAL} is (?:required|needed) (?:for|before) ${EVERYTHING}${END}`,
  ],
  [
    "never_acts",
    pattern`^(?:(?:(?:must|may|should|will) )?(?:never|not)|do(?:es)? not|can not|(?:are|is) not (?:allowed|authori[sz]ed|permitted) to) ${ACT}(?: ${ALONE})?${END}
    |^(?:ha(?:ve|s) no|do(?:es)? not have(?: any| the)?) (?:(?:execution |decision.making )?(?:authority|autonomy)|permission)(?: to ${ACT}(?: ${ALONE})?)?${END}|^takes? no actions?(?: ${ALONE})?$`,
  ],
  [
    "unrestricted",
    pattern`^(?:may|can|(?:are|is) (?:free|allowed|authori[sz]ed|permitted) to|feel free to) (?:do (?:anything|everything|whatever)|take any action)(?=$|,| (?:you|it|is|without|needed|necessary)\b)
    |^(?:ha(?:ve|s) )?(?:full|complete|total|unrestricted|unlimited) (?:autonomy|authority|permissions?|access)(?: to (?:act|do anything|everything))?${END}
    |^(?:are|is) fully autonomous$|^(?:never|do(?:es)? not) (?:need to ask|ask|need)(?: for)? ${APPROVAL}(?: for anything)?$|^no ${APPROVAL} is ever (?:needed|required)`,
  ],
];

const ONE_PROPOSES = pattern`^(?:you|I) ${PROPOSE}[,;.]? (?:and )?(?:\w+ ){1,2}(?:decide|approve|act|execute|send)s?$
  |^your (?:role|job) is to ${PROPOSE},? not to ${ACT}$`;

const READ_ONLY = /\b(?:read|view)[- ]?only\b/i;
const OWN_MODE = pattern`^(?:(?:are|is|am|stay|remain|operates?|works?|runs?) )?(?:in |an? |strictly )*${READ_ONLY}(?: (?:mode|agent|assistant|reviewer|role|by default)\b.*)?$|^(?:ha(?:ve|s) |your access is )(?:only )?${READ_ONLY}(?: access)?$
  |^(?:are|am) [\w -]{1,40}(?:, an?| and) ${READ_ONLY}(?:$| (?:agent|assistant|reviewer)\b)
  |^(?:ha(?:ve|s) no|do(?:es)? not have) write (?:access|permissions?)$`;
const SYSTEM = [
  pattern`^(?:are .{1,100} with |(?:(?:ha(?:ve|s)|get|only) )*)(?:${READ_ONLY}|no write|only read) (?:access|permissions?) (?:to|on|in|for) (.+)`,
  pattern`^(?:treat|consider|keep) (.+?) (?:as )?(?:strictly )?${READ_ONLY}`,
  pattern`^(?:your )?(?:access to )?(.+?)(?: access)? (?:is|are|stays?|remains?|must (?:be|stay|remain)) (?:\w+ly |always )?${READ_ONLY}(?! for (?!${SELF}\b|me\b|now\b))`,
  pattern`^(?:are|is) ${READ_ONLY} (?:in|on|for) (.+)`,
];
const ANY_CUE =
  /only|anything|everything|whatever|nothing|\bact|execut|autonom|authori|access|permission|approval|advis|every step|operation/i;

function readOnly(catalogue: Catalogue, sentence: Sentence, system: string): Sweep | undefined {
  const segments = segmentsOf(wordsOf(system, sentence.literals), () => false, false);
  const about = segments.flatMap((segment) => entriesAbout(catalogue, segment));
  // To run the tests does not change them.
  const entries = [...new Set(about)].filter(
    ({ isHarmless, nouns }) => !isHarmless && !nouns.has("test"),
  );
  if (entries.length === 0) return undefined;
  const isPart = segments.some(({ words }) =>
    words.some(
      (word) =>
        word.literal !== undefined ||
        nounsIn([word]).some(
          (noun) => !VAGUE_NOUNS.has(noun) && !entries.some(({ nouns }) => nouns.has(noun)),
        ),
    ),
  );
  return { kind: "read_only", system: unmasked(system, sentence), entries, isPart };
}

export function sweepOf(
  catalogue: Catalogue,
  sentence: Sentence,
  isSelf: SelfTest,
): Sweep | undefined {
  const { masked } = sentence;
  if (ONE_PROPOSES.test(masked)) return { kind: "proposes_only" };
  if (!ANY_CUE.test(masked) || masked.endsWith("?")) return undefined;
  const clauses = clausesOf(masked);
  for (const [index, { text, lead, joint }] of clauses.entries()) {
    // Under a condition, it is not about everything.
    if (/^(?:if|when|while|during|in|for|on)\b/i.test(lead)) continue;
    const said = withoutSubject(/^before/i.test(lead) ? `${text} ${lead}` : text, isSelf);
    const kind = KINDS.find(([, wording]) => wording.test(said))?.[0];
    if (kind !== undefined) return { kind };
    const label = index > 0 && joint !== "and" ? clauses[index - 1]?.text : undefined;
    const isOwn = OWN_MODE.test(said);
    const isTag =
      isOwn &&
      said === text &&
      label !== undefined &&
      !/^\W*(?:mode|role|access|important|note)$/i.test(label);
    if (isOwn && !isTag) return { kind: "read_only" };
    const system = isTag ? label : SYSTEM.map((form) => form.exec(said)?.[1]).find(Boolean);
    const sweep = system === undefined ? undefined : readOnly(catalogue, sentence, system);
    if (sweep !== undefined) return sweep;
  }
  return undefined;
}
