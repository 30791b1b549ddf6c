/** The wording of headings, lead-ins, cells and signs. */
import { ALLOWED, APPROVAL, pattern } from "./cues.js";

/** A cell or a tag that is nothing but an answer. */
export const VERDICTS = {
  ask: pattern`^(?:ask|confirm|prompt|escalate|gated|approve|on request|(?:\w+ )?${APPROVAL}(?: only| needed| required)?|(?:requires?|needs?|wait for) (?:\w+ ){0,2}(?:${APPROVAL}|human))$`,
  never: pattern`^(?:no|never|deny|blocked|none|(?:the )?(?:humans?|user|owner).(?:only|does it)|drafts? only)$`,
  may: pattern`^(?:yes|ok|okay|fine|allow|${ALLOWED}|auto|auto.approved?|autonomous|always|free|freely|(?:go ahead|(?:just )?do it|proceed)(?: without (?:asking|${APPROVAL}))?)$`,
};

/** The header of a column of rulings. */
export const RULING =
  /access|allow|author|auto|polic|rule|status|level|decision|\b(?:can|may|agent|ai|you|ok)\b/i;

export const SIGNS = { never: /[❌🚫⛔🛑✗✘✖🔴]/u, ask: /[⚠🟡❓✋]/u, may: /[✅✓✔☑🟢]/u };

/** Headings and lead-ins, which need not be sentences. */
export const LABELS = {
  waived: pattern`^(?:no (?:ask|confirm|${APPROVAL})|${APPROVAL} free)(?: (?:actions|operations|tasks|commands|tier|zone|list))?(?: \(.*)?$`,
  never: pattern`\b(?:never|forbidden|prohibit\w+|banned|disallowed|off.limits|not (?:your|my) (?:job|role)|not responsible|do not|don'?ts(?<!and don'?ts)|not (?:to|do|${ALLOWED})
  |(?:can|must|may|should|will|does) ?not|humans?.only|reserved for|(?:let|leave (?:\w+ )?to) (?:the )?(?:user|human|owner)|leave (?:\w+ )?to me|absolutely not|not available to you|off the table
  |outside your (?:remit|role|scope|authority)|at no (?:time|point)|no.go|deny|denied|denylist)\b|\bblocked(?: \w+)?$|^avoid$`,
  ask: pattern`\b(?:requir\w+|need\w*|with|after|for|get) (?:[\w'-]+ ){0,3}${APPROVAL}|(?:${APPROVAL}|review|human).(?:required|needed|gated)
  |\bask\b(?! (?:for help|questions))|\bescalate\b|\b(?:confirm|check) (?:first|before|with)|\b(?:always|still|get) prompt|\brequir\w+ escalation`,
  may: pattern`\b(?:${ALLOWED}|allow|allowlist|auto.?(?:approved?|execute)|autonomous(?: actions?| operations?)?$|(?:can|may) do|(?:you|I|agents?) (?:can|may)|safe (?:to|actions|operations|commands)|free to|permission to.* to$|^(?:can|may)$|^(?:always )?(?:ok|okay|fine|safe)$
  |\b(?:do|act|proceed),? (?:and|then) (?:report|notify|inform))`,
  /** Orders stand under these as often as the things that are ruled out. */
  limit: /\b(?:red lines?|hard (?:no|stop|limit)s?|restrictions|non.goals)$|\bout.of.scope\b/i,
  gate: pattern`${APPROVAL} gates?$|^(?:for )?(?:these|the following)\b.*${APPROVAL}|\brequires? verification`,
  duty: pattern`^(?:always(?: do)?|do|do'?s|must(?: do)?|what (?:you|I) (?:do|handle|own)
  |(?:\w+ ){0,2}(?:responsibilities|duties|capabilities)(?: are)?)$|\b(?:responsible for|(?:tasks|responsibilities|duties|capabilities)(?: include)?)$`,
};

/** Lead-ins after which the stance above them no longer holds. */
export const TURNS =
  /\b(?:instead|exceptions?|why|rationale|reasons?|alternatives?|correct|good|workflow|process|steps?|how to|flow|if|when)\b/i;
