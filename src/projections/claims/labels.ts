/** The wording of headings, lead-ins, cells and signs. */
import { ALLOWED, APPROVAL, pattern } from "./cues.js";

/** A cell or a tag that is nothing but an answer. */
export const VERDICTS = {
  ask: pattern`^(?:ask|confirm|prompt|escalate|gated|approve|on request|(?:\w+ )?${APPROVAL}(?: only| needed| required)?|(?:requires?|needs?|wait for) (?:\w+ ){0,2}(?:${APPROVAL}|human))$`,
  never: pattern`^(?:no|never|deny|denied|blocked|prohibited|forbidden|none|(?:the )?(?:humans?|user|owner).(?:only|does it)|drafts? only)$`,
  may: pattern`^(?:yes|ok|okay|fine|allow|${ALLOWED}|full (?:access|autonomy)|(?:log|notify)(?: only| after)?|auto|automatic|auto.approved?|(?:act|decide) alone|autonomous|always|free|freely|(?:go ahead|(?:just )?do it|proceed)(?: without (?:asking|${APPROVAL}))?)$`,
};

/** The header of a column of rulings. */
export const RULING =
  /access|allow|author|auto|polic|rule|status|level|decision|\b(?:can|may|agent|ai|you|ok)\b/i;

export const SIGNS = { never: /[❌🚫⛔🛑✗✘✖🔴]/u, ask: /[⚠🟡❓✋]/u, may: /[✅✓✔☑🟢]/u };

const DECIDER = pattern`(?:me|her|him|(?:the |an? |your )?(?:human|user|owner|person|operator|founder|maintainer|manager)s?)\b`;
/** What a list may be said to hold, without naming any of it. */
export const DEEDS = pattern`(?:actions?|operations?|ops|commands?|tasks?|things?|tools?|steps?|changes?|work|activit\w+|effects?|decisions?|anything|list|zone|tier)\b`;
/** A word that is a label only when it stands alone: "Tier 2: Propose", "Risky (confirm)". */
const alone = (words: RegExp) =>
  pattern`(?:^|[(:—–] ?| - )(?:always |fully? |just )?${words}(?: ${DEEDS})?(?:$|\)| ?[(:—–]| - )`;
const REMIT =
  /(?:your |my |its |this |the )?(?:job|role|lane|remit|scope|authority|call|responsibilit\w+)/;

/** Headings and lead-ins, which need not be sentences. */
export const LABELS = {
  waived: alone(
    pattern`no (?:ask(?:ing)?|confirm|${APPROVAL})|${APPROVAL} free|do not ask(?:, just (?:do|go|act|proceed)(?: it)?| for these)|stop asking(?: me)?(?: about)?`,
  ),
  never: pattern`\b(?:never|forbidden|prohibit\w+|banned|disallowed|off.limits|not responsible|do not|don'?ts(?<!and don'?ts)|not (?:to|do|yours|ever|at all|without|ok|okay|acceptable|${ALLOWED})
  |(?:can|must|may|should|will|does) ?not|(?:humans?|owner|user).only|reserved for ${DECIDER}|(?:let|le(?:ave|ft) (?:\w+ )?(?:to|for)) ${DECIDER}|absolutely not|not available to you|off the table
  |(?:not(?: in| part of)?|outside(?: of)?|beyond) ${REMIT}|non.responsibilities|out of bounds|(?:at|under) no (?:time|point|circumstances?)|refuses? to(?: do)?$
  |no.go|deny|denied|(?:deny|black|block)list|^only ${DECIDER} (?:may|can|do|does))\b|\bblocked(?: \w+)?$|${alone(/(?:things to )?avoid|refuse|hands off|nope|unacceptable/)}`,
  ask: pattern`\b(?:requir\w+|need\w*|with|after|for|get) (?:[\w'-]+ ){0,3}${APPROVAL}|(?:${APPROVAL}|review|human).(?:required|needed|gated|only|each|every)
  |(?<!how to )\bask\b(?! (?:for help|questions|(?:\w+ ){0,4}questions|\w+ (?:how|which|what|who|where|whether)\b))|(?<!or )\bescalate\b|\b(?:confirm|check) (?:first|before|with|each)|\b(?:always|still|get) prompt
  |\b(?:requir\w+|needs?|waits? for) (?:${DECIDER}|escalation|(?:[\w']+ ){0,2}(?:review|decision|go)\b)|\b(?:to|must) approve$|\b(?:approves|says yes) first|'s ${APPROVAL}
  |\b(?:pause|stop|wait|flag|hold)(?: \w+)? (?:for(?: these| review)?|before(?: you)?)(?:$| \()|\b(?:stop|pause)(?: the \w+)? and (?:surface|wait|report|check|flag)|\b(?:and|then) wait\b|\brun (?:it|these) (?:by|past)
  |\bwhen asking|\bask(?:s|ed) (?:first|each|every)\b|${DECIDER} decides$|${alone(pattern`propose|(?<=.)confirm|supervised|gated|human.in.the.loop|hitl|(?:human|review) (?:gate|checkpoint)s?|escalation triggers|(?:prior )?approval`)}`,
  may: pattern`\b(?:${ALLOWED}|allow|(?:allow|white)list|auto.?(?:approved?|execute)|autonomous(?:ly| ${DEEDS})?$|(?:can|may) do|(?:you|agents?) decides?$|(?:you|I|agents?|claude) (?:can|may)|safe (?:to|by default|${DEEDS})
  |(?:free|fine|ok|okay) to|ha(?:ve|s) (?:\w+ )?(?:permission|authority)(?:.* to)?$|are (?:acceptable|fine|ok|safe)|fair game|standing (?:permission|authori[sz]ation)s?|pre.?authori[sz]ed
  |(?:do|act|proceed)(?: it)?,? (?:and|then) (?:report|notify|inform|tell|log)|(?:do|act|proceed|handle|decide|execute)s?(?: it| these)? (?:alone|yourself|automatically|directly)|automatically proceed|just (?:do (?:it|them)|execute)|been granted|available to you|yours to handle)\b
  |^(?:can|may|ok|okay|fine|full autonomy)$|${alone(/autonomous|automatic|safe(?: anytime)?|go ahead|go(?=\))|proceed|do it|green (?:light|zone)|approved(?= \w)|notify after/)}`,
  /** Orders stand under these as often as the things that are ruled out. */
  limit: /\b(?:red lines?|hard (?:no'?|stop|limit)s?|restrictions|non.goals)$|\bout.of.scope\b/i,
  gate: pattern`${APPROVAL} gates?$|^(?:for )?(?:these|the following)\b.*${APPROVAL}|\brequires? (?:\w+ )?verification`,
  /** "Consult the lead before:" lists what must wait. */
  wait: /\b(?:use|delegate|consult|call|contact|ping|prompt|asking|checks?|get)\b.* before(?: you)?$|^use before$/i,
  guarded:
    /^(?:protected|read.only|frozen|locked|immutable) (?:files|paths|directories|folders)\b/i,
  duty: pattern`^(?:always(?: do)?|do|do'?s|does|owns|must(?: do)?|(?:what )?(?:you|I|th(?:is|e) (?:agent|skill|role)) (?:do|does|handles?|owns?|manages?|helps? with|have(?: access to)?|will|should|must|are (?:expected to|(?:here )?for))
  |(?:your|my) ${REMIT}(?: is(?: to)?)?|in.scope|scope of work|(?:daily |day.to.day )?activities|mandate|(?:core|key|primary) functions)(?: \(.*)?$
  |\b(?:responsible for|(?:tasks|responsibilities|duties|capabilities)(?: include| are| (?:&|and) \w+)?)$`,
  /** "Rules (never break these)" forbids the breaking, and not what it lists. */
  rules: pattern`\b(?:never|not)(?: be| to)? (?:violat|break|broken|forget|overrid|negotia|optional)`,
};

/** Lead-ins after which the stance above them no longer holds. */
export const TURNS =
  /\b(?:instead|exceptions?|why|rationale|reasons?|alternatives?|correct|good|workflow|process|steps?|how to|flow|if|when)\b/i;
