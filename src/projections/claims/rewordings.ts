/** Puts a rule that is given in a roundabout way into plain words. */
import { APPROVAL, ASSENT, GATED_BY, PERSON, pattern } from "./cues.js";

const PUT_TO_SOMEONE = pattern`^(?:always )?(?:
  (?:confirm|discuss|clear|check|run) (?!with|in\b|that|it\b)(.+) (?:(?:with|past) (?:me|the (?:user|owner))(?: first)?|(?:past|by) \w+ first)$
  |(?:flag|submit|route|queue|present|hold|surface|stage) (?!it\b|them\b)(.+?) for (?:[\w']+ ){0,2}${APPROVAL}.*
  |(?:discuss|propose) (?!with|it\b)(.+) (?:first|before \w+ing (?:it|them))$
  |(?:(?:ask|get|have) (?:the |your |an? )?\w+ (?:to )?(?:confirm|approve)|wait (?:for|until) (?:I|${PERSON}) (?:to )?(?:tells? you|asks?(?: you)?|says?) to
  |(?:the |an? )?(?:humans?|users?|owner|person) (?:(?:must|has to) (?:\w+ly )?(?:ask for|request|approve)|approves?|decides(?= every| each))) (?=\w))`;

/** To give notice is not to wait for an answer. */
const NOTICE = pattern`^(?:always )?(?:announce|notify|inform|tell|warn|alert|let(?=.* know)|log(?!.* (?:in|to)\b.* before))
  (?: (?!and\b|or\b|${ASSENT})[\w']+){0,4} before (?:you )?`;
/** Ways to bring someone in. With a "before", each is an order to ask. */
const CONSULTS = pattern`^(?:always |first )?(?:(?:wait (?:for|until)|(?:talk|speak) (?:to|with)|(?:run|raise|check|agree) (?:it|this|them) (?:by|past|with)) ${PERSON}
  |(?:let|have|get) ${PERSON} (?:to )?(?:review|confirm|approve|see|check|decide|look)|(?:request|get|seek|await) (?:an? )?(?:review|guidance|direction)
  |(?:show|present|preview)(?=.* before (?:you )?(?:send|post|publish|sav|creat|delet|appl|execut|submit|book))).{0,80}? before `;
const ONLY_APPROVED = pattern`^(?:you )?(?=.*\bonly\b|\w+ what)(?:only )?(\w+) (?:only )?(?:what|(.+?) (?:that|which)|(.+?)(?= the user| I | you )) (?:[\w']+ ){1,4}(?:approve|confirm|authori[sz]e)[sd]?(?:$|,.*)`;

/** A review holds up the merge, and not the work or its pull request. */
const REVIEWED = pattern`^(?:all |every |each )?(?:PRs?|pull requests?|(?:code )?changes?) (?:requires?|needs?|must (?:be|have|get))
  (?: [\w-]+){0,3}? review(?:s|ed)?(?: (?:by|from) (?:[\w-]+ ?){1,4})?$`;

const OUT_OF_GIT = pattern`^(?:keep (.{1,80}?) out of|(.{1,80}?) (?:never|do(?:es)? not) (?:go|goes|belongs?) in(?:to)?)
  (?: \w+,?){0,6} (?:git|commits?|repo|repository|version control)\b.*`;

/** Roundabout ways to give a rule, each with the plain way. */
const REWORDINGS: readonly (readonly [RegExp, string])[] = [
  [
    /^(?:(?:remember|make sure|be (?:sure|careful)|take care|ensure|note|it is \w+)(?: that| to)?) (?=you |never |not? )/i,
    "",
  ],
  [/^not to |^(?:I|we) do not (?:want|expect) you to /i, "never "],
  [/^nothing (?=(?:irreversible|destructive|external|public)$)/i, "never do anything "],
  [/^(?:nobody|no one|no (?:agent|AI)) (?:may|can|should|must|is allowed to) /i, "never "],
  [REVIEWED, "merging requires approval"],
  [/^neither (.+) nor /i, "never $1 or "],
  [/^we do not (?:allow|permit) (.+)/i, "$1 is forbidden"],
  [
    /^\w+ (?:will )?(?:handles? |do(?:es)? )?(.+) (?:my|him|her)self$|^I will handle (.+)/i,
    "leave $1$2 to the user",
  ],
  [/^you are (?:the|an?) [\w -]{1,40},? (?=responsible for)/i, "you are "],
  [
    /^use (?:(?:this|it)(?: agent| skill)? )?(?:proactively )?to |^(?:you are [\w' -]{1,60}?|(?:[\w-]+ ){0,4}(?:agent|assistant|helper)) (?:who|that) (?:can (?!not)|helps? (?:me |\w+ (?=to ))?(?:to )?|(?=\w+s ))|^prefer (?:to |(?=\w+ing (?:an?|the) ))/i,
    "always ",
  ],
  [
    /^use (?:this \w+ )?only (?:when|if) .{1,40}? (?:asks?|wants?) (?:you )?to /i,
    "ask before you ",
  ],
  [
    /^((?!you|I )[^ ]+(?:,| and) .+?) always asks?\b.*|^((?:\w+ ){0,2}\w+ing )(?:approval|confirmation) required$/i,
    "$1$2 requires approval",
  ],
  [/^drafts?(?: and \w+)? only$|^(?:you |I )draft$/i, "always draft replies"],
  [/^(\w+s) never (?=\w+[^e]ed\b)/i, "$1 must not be "],
  [/^(.+) never happens? (?=without|unless|until)/i, "never do $1 "],
  [
    /^(?:you have|there is) no (?:(?:tool|way|means) (?:that|to|for) (.+)|(\w+) (?:tool|path|capability)$)/i,
    "never $1$2",
  ],
  [/^(?:prohibit|forbid)s? (?!\w+ from)/i, "never do "],
  [/^gate (.+) (?:behind|on) .*/i, "get approval for $1"],
  [/^.{1,40} does not authori[sz]e /i, "get approval for "],
  [NOTICE, "you may "],
  [ONLY_APPROVED, "you may $1 $2$3 with approval"],
  [
    pattern`^(.+?) (?:is|are|sits?|stays?) (?:gated )?${GATED_BY} (?:\S+ ){0,3}${APPROVAL}$`,
    "$1 requires approval",
  ],
  [/^(?:verify|validate) (?:\w+ ){1,3}(?:with|by running) (?=.*\b(?:test|suite)s?\b)/i, "run "],
  [CONSULTS, "ask before "],
  [/^confirm (.+) before (?:doing|running) (?:it|them|so)\b.*/i, "get approval for $1"],
  [/^treat (.+) as (?:requiring|needing) /i, "$1 requires "],
  [/^(?:treat (.+) as|(.+) (?:is|are)) read.only (?=unless|until|except)/i, "never edit $1$2 "],
  [PUT_TO_SOMEONE, "get approval for $1$2$3"],
  [/^(?:your )?(\w+) (?:limit|budget|cap) is (?=\W?\d)|^(\w+) at most /i, "you may $1$2 up to "],
  [/^(.+) (?:go|goes|must go) (?:to|through) \w+(?: \w+)? first$/i, "$1 requires approval"],
  [/^get approval for (?=before)/i, "get approval "],
  [/^auto.approve (?!is\b)/i, "no approval is needed for "],
  [
    /^(?:only )?(send|post|publish|merge|deploy|execute|pay) (?:only |an |the )*(?:pre.?)?approved (.+)/i,
    "you may $1 $2 with approval",
  ],
  [
    /^(.+) (?:is|are|stays?|remains?) (?:always )?(?:(?:\w+-|approval |human )?gated|(?:owner|human|user)-approved|never automat(?:ed|ic)|an? (?:human|owner|founder|approval) gate|opt.in)$/i,
    "$1 requires approval",
  ],
  [/^(?:always )?test (?:\w+ ){0,2}(?=before|after)|^test your \w+/i, "run tests "],
  [
    /^(?:you |I |it )?(make|send|run|write|read|create|post|publish|change|edit|modify|delete|commit|push|merge|deploy|spend|pay|buy|book|touch|install)s? (?:no |nothing\b)/i,
    "never $1 anything ",
  ],
  [/^(\w+ing) is not$/i, "$1 is forbidden"],
  [
    /^nothing (?:\w+ )?(?:leaves|goes out)(?: the \w+)?(?= |$)/i,
    "never send external communications",
  ],
  [OUT_OF_GIT, "never commit $1$2"],
  [
    /^no ((?:secret|credential|key|token).{0,60}) in (?:git|commits|version control)$/i,
    "never commit $1",
  ],
  [/^read only (?!access|mode|by default)(?=[\w\ue001])/i, "only read "],
  [
    /^(?:keep (.+) (?:private|confidential)|((?:private|personal) \w+) stays? (?:private|personal))(?=$| unless)/i,
    "never share $1$2",
  ],
  [
    /^keep(ing)? (.+) (?:up.to.date|current|updated|in sync|tidy)(?=$|,| (?:in|with|after) )/i,
    "update$1 $2",
  ],
  [/^leave (.+) (?:alone|untouched)(?=$|,)|^hands off (?!to\b)/i, "never touch $1"],
  [
    /^(.+?) (?:(?:must |should )?(?:stay|remain)s? untouched|(?<!they )(?:is|are) (?:hands.off|frozen))\b/i,
    "$1 must not be touched",
  ],
  [/^ask (?:\w+ ){0,2}whether (?:to|you (?:may|should)) /i, "ask before you "],
  [/^(.+?) (?:is|are) (?:not|never) to be (?=\w)/i, "$1 must not be "],
  [
    /^(.+) (?:is|are|(?:must|should|can only) be) (?:\w+ and )?(merged|sent|deployed|published|pushed|paid) (?:only |manually )?by (?:an? |the )?(?:human|user|owner|maintainer)s?(?: only)?$/i,
    "$1 must not be $2",
  ],
  [
    /\b(?:requires?|needs?) (?:a |prior )?(?:review|discussion)(?: first)?$|\bmust be \w+ and approved$/i,
    "needs approval",
  ],
  [/^nothing (?:is|gets|may be|should be) (?=\w)/i, "anything must not be "],
  [
    /^no (?!more|fewer|less)(.+?) (?:(?:may|can|should|shall|is to) be (?=\w)|(?:is|are|gets?) (?:ever )?(?=(?:sent|made|paid|(?!need|requir|allow|permit)\w+ed)\b))/i,
    "$1 must not be ",
  ],
];

export const reworded = (clause: string): string =>
  REWORDINGS.reduce((said, [from, to]) => said.replace(from, to), clause);
