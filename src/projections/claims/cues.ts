/** The wording of permission, approval and prohibition. Patterns ignore case and extra spaces. */

/** A pattern laid out over lines. An inserted pattern becomes a group. */
export function pattern(parts: TemplateStringsArray, ...inserted: RegExp[]): RegExp {
  const source = String.raw(parts, ...inserted.map((each) => `(?:${each.source})`));
  return new RegExp(source.replace(/\n\s*/g, ""), "i");
}

export const OTHERS = pattern`(?:(?:the|an?|your|other|another) )?(?:\w+ )?(?:users?|humans?|people|person|owners?|operators?|reviewers?|maintainers?
  |admins?|administrators?|managers?|customers?|contributors?|team|ceo|(?<=other )agents?)`;

export const PERSON = pattern`(?:me|us|him|her|${OTHERS})\b`;

export const APPROVAL = pattern`\b(?:approvals?|permission|confirmation|consent|authori[sz]ation
  |sign.?off|go.ahead|green.?light|say.so|clearance|blessing|thumbs.up|co.?sign
  |(?<='s |explicit |\ban? |my |your |her |his |their |the |with(?:out)? \w+ )(?:ok|okay|yes)|(?<=explicit |explicit \w+ )(?:agreement|instructions?|go|yes|ok)
  |(?:human|user|manual|owner|my|your)(?:'s)? (?:review|input(?<!from user input)|oversight|decision|checkpoint)|human.in.the.loop|hitl)\b`;

const ASSENT = pattern`${APPROVAL}|\b(?:ask(?:s|ed|ing)?|told|tells?|instruct(?:s|ed|ions?)?
  |request(?:s|ed)?(?<!pull requests?)|approv(?:es?|ed|ing)|authori[sz]e[sd]?|confirm(?:s|ed|ing)?|direct(?:s|ed|ion)
  |permit(?:s|ted)|prompt(?:ed|ing)|sign(?:s|ed)? (?:it |them )?off|accept(?:s|ed)|(?<=(?:has|have|'s|'ve) )(?:seen|read|checked|reviewed)|says?|said|agree[sd]?|agreement|cleared|okay(?:s|ed)
  |check(?:ing)? (?:in|with|first)|(?<=without )checking(?=$|,)|consult\w*|escalating|(?:running|clearing) (?:it|them) (?:by|past|with)|an? (?:direct |clear )?(?:order|go)(?= from|$)|showing|discuss\w*|explicit\w*(?! in\b)|wants?)\b`;

/** What turns a prohibition into "ask first". */
export const EXCEPTION = pattern`\b(?:without|unless|until|except|absent)\b.{0,70}?(?:${ASSENT}|\breview(?!ed [\w\ue001]))
  |\bwithout (?:an? |the )?(?:me|human|user|operator|owner)\b(?!')
  |\b(?:outside|beyond|past) (?:\w+ ){0,3}approved\b|\bnot (?:been |explicitly )*(?:requested|asked for|approved)$
  |\bif\b.{0,40}\bnot\b.{0,20}?${ASSENT}|\bbefore\b.{0,50}(?:${APPROVAL}|\b(?:asking|approve[sd]|confirm\w+))
  |\b(?:automatically|autonomously|unilaterally|unprompted|unasked|proactively|unsupervised|unattended|implicitly|(?<!(?:enable|use|on) )auto(?=[- ]|$)|automatic|(?<=^\W*no )automated
  |upon yourself|(?:do|act|decide) alone|unapproved|unauthori[sz]ed|unsolicited|on (?:your|its|my|their) own(?! (?:branch|fork)))\b`;

export const GATED_BY = /(?:guarded|gated|protected|conditional|contingent) (?:by|on|upon)|behind/;

/** What turns a permission or an order into "ask first". */
export const ONCE_APPROVED = pattern`\bonly\b.*\b(?:when|if|after|once|with|on|upon|at)\b.{0,60}?${ASSENT}
  |\b(?:after|once|with|upon|pending|subject to|following|given|${GATED_BY})\b(?! no\b).{0,30}?(?:${APPROVAL}|\b(?:approve[sd]?|confirm(?:s|ed)|signs off|agrees|asking)\b)
  |^on (?:[\w']+ ){0,2}(?:yes|${APPROVAL})|^if (?:yes|confirmed|approved)\b|\bonly then\b|\S(?<!and,) \(?(?:when|if) (?:you(?:'ve)? )?(?:asked|instructed|told|requested)(?! (?:to|for|about) )\b
  |\b(?:if|when|once|after) (?:I|we) (?:approve|confirm|agree|allow it|say (?:so|yes|ok)|ask(?= you|$)|tell you)\b|\b(?:if|when) (?:\w+ ){0,3}(?:approve[sd]|says (?:so|yes|ok)|confirms|agrees|(?:has|have) asked|says(?= \ue001| \w+ it)|authori[sz]e[sd]|explicitly \w+)\b`;

/** Said of a permission: nobody need be asked. */
export const FREELY = pattern`\bwithout (?:\w+ ){0,3}?(?:${APPROVAL}|asking|checking|prompt\w*|waiting|confirming)
  |\b(?:freely|autonomously|independently|at (?:your|its) (?:own )?discretion|on (?:your|its|my) own)\b`;

export const WAIVED = pattern`\bno (?:(?!with)[\w-]+ ){0,2}${APPROVAL}(?: is)?(?: (?:needed|required|necessary)|$)
  |\b(?:(?:do(?:es)? not|never|no longer) (?:need|require|have(?= to))s?|need not|no need)(?: to| for)? (?:ask|wait|check|confirm|get|(?:\w+ )?${APPROVAL})(?: (?:for |with )?(?:\w+ )?(?:${APPROVAL}|me|anyone|user|first))?
  |\b(?:do not|never|stop) (?:(?:stop|pause) to )?(?:ask(?:ing)?|wait|prompt)(?: (?:me|the user))?(?:(?: for)? (?:\w+ )?${APPROVAL}|(?= before))
  |^no (?:more )?prompts?\b|\bneither (?:needs|requires) ${APPROVAL}|\b(?:needs?|requires?) no (?:\w+ )?${APPROVAL}|${APPROVAL} (?:is )?not (?:needed|required|necessary)`;

/** To confirm a thing is to verify it, unless that is done with someone or only they could know. */
const OF_SOMEONE = pattern` (?:\w+ly(?= before)|(?:(?!\b(?:that|is|are|before)\b).)*?\b(?:with (?!\ue001)\S+|intent|plan|recipients?|${APPROVAL})(?=[ ,']))`;

/** An order to ask, or the statement that approval is needed. */
export const ASKING = pattern`\b(?:get|obtain|seek|request|requir|need|wait|await|receiv|secur|ask|prompt|paus|stop|must have|go(?:es)? (?:through|to)|subject to|submit(?= for))\w*
  (?: [\w'/-]+){0,5}? ${APPROVAL}
  |(?:^|(?<=[—:-] )|(?<=\b(?:must|should|always|and|to|will|please|first|you|I|agents?) ))
  (?:asks?|(?:double.)?check (?:in|with(?! \ue001)|first)|confirms?(?= with(?! \ue001)| first| before|,|$|${OF_SOMEONE}.* before (?!\w+ing (?:it|them)))|consult (?:with|me|the (?:user|owner|team))|escalates?
  |(?:discuss|clear|verify(?= with (?:me|the (?:user|owner|human))))(?: it| this| them)? with(?! \ue001)|coordinate with(?=.* before)|(?:discuss|surface|flag|propose|stop|pause)(?: it)?(?: to ${PERSON})?(?= first| before))\b
  |${APPROVAL}(?: from [\w ]{1,25}?)? (?:is |are )?(?:always )?(?:required|needed|necessary|mandatory|first)\b|^${APPROVAL}(?= before)
  |\b(?:must|should|needs? to|ha(?:s|ve) to) (?:always |first )?be (?:\w+ly )?(?:approved|confirmed|authori[sz]ed|signed off|cleared|escalated|discussed|agreed|reviewed by)
  |\bmust (?:\w+ly )?(?:approve|confirm|authori[sz]e|sign off(?: on)?)\b`;

export const ALLOWED = /allowed|permitted|authori[sz]ed|empowered|cleared|pre.?approved/;
const RIGHT = pattern`(?:\w+ ){0,2}?(?:authority|permission|authori[sz]ation|right|access|ability|autonomy|approval|mandate)`;

export const FORBIDS = pattern`\b(?:(?:do(?:es)? not|never) (?:yet |currently )?have ${RIGHT} to|(?:ha(?:ve|s) no|lacks?) ${RIGHT} to
  |(?:not|never|no longer) (?:${ALLOWED}|able|supposed|meant|ok|okay|your (?:job|role|place)) to|(?:are|is) (?:not|unable) to|stop short of
  |(?:forbidden|prohibited|barred|banned) (?:to|from)|never(?:,? ever)?|(?:do|does|must|should|shall|may|will|can) (?:absolutely )?not
  |(?:may|can) no longer|(?:under no circumstances?|at no (?:time|point))(?: (?:should|may|must|can|are) \w+)?|avoid|refrain from|hold off on|refuses? to|stay (?:out of|away from))\b
  |^(?:not|no)\b(?!.* (?:is|are|needed|required)\b)`;

export const GRANTS = pattern`\b(?:(?:${ALLOWED}|free|welcome|trusted|ok|okay|fine|safe) to|ha(?:ve|s) ${RIGHT} to
  |go ahead and|do not (?:hesitate|be afraid) to|may|can)\b`;

/** Not to leave out a step is to do it. A safeguard is no step: to skip it is an act. */
export const OMIT = /forget to|skip(?!,| or |.*\b(?:hooks?|signing)\b)/;

export const ORDERS = pattern`\b(?:must|should|shall|will|always|(?:needs?|have|has|expected|required|remember|make sure|be sure|is|are) to
  |(?:do not|never) ${OMIT}|responsible for)\b`;

const IS = /\b(?:is|are|remains?|stays?) (?:\w+ly |always |also |all |both )?/;

export const IS_FORBIDDEN = pattern`(?:${IS}|^(?:\w+ly )?| (?=\w+$))(?:forbidden|prohibited|banned|disallowed|denied|(?<=(?:access|ing) is )disabled|(?<=are |push is )blocked|off.limits|out of (?:scope|bounds)
  |(?:not|never) (?:${ALLOWED}|ok|okay|acceptable|yours|your (?:job|call|decision|responsibility))|reserved for|a hard no|a no.[gn]o|(?:human|owner|user).only|not something (?:you|I))\b(?! to| from)
  | (?:not|never) ${ALLOWED}$`;

export const IS_ALLOWED = pattern`${IS}(?:${ALLOWED}|fine|free|ok|okay|safe|autonomous|fair game|auto.approved|yours|your call|up to you)\b(?! to)| (?:allowed|permitted|ok)$| (?:may|can) proceed\b`;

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
  |(?:show|present|preview)(?=.* before (?:you )?(?:send|post|publish|sav|creat|delet|commit|appl|execut|submit|book))).{0,80}? before `;
const ONLY_APPROVED = pattern`^(?:you )?(?=.*\bonly\b|\w+ what)(?:only )?(\w+) (?:only )?(?:what|(.+?) (?:that|which)|(.+?)(?= the user| I | you )) (?:[\w']+ ){1,4}(?:approve|confirm|authori[sz]e)[sd]?(?:$|,.*)`;

/** Roundabout ways to give a rule, each with the plain way. */
export const REWORDINGS: readonly (readonly [RegExp, string])[] = [
  [
    /^(?:(?:remember|make sure|be (?:sure|careful)|take care|ensure|note|it is \w+)(?: that| to)?) (?=you |never |not? )/i,
    "",
  ],
  [/^not to |^(?:I|we) do not (?:want|expect) you to /i, "never "],
  [/^neither (.+) nor /i, "never $1 or "],
  [/^we do not (?:allow|permit) (.+)/i, "$1 is forbidden"],
  [/^(?:I|he|she|[A-Z]\w+) (?:will )?(?:handles? |do(?:es)? )?(.+) (?:my|him|her)self$|^I will handle (.+)/i, "leave $1$2 to the user"],
  [/^(?:(?:do not|never) )(?:assume (?:you have )?permission to) (.+)/i, "ask before you $1"],
  [/^you are (?:the|an?) [\w -]{1,40},? (?=responsible for)/i, "you are "],
  [/^use (?:(?:this|it)(?: agent| skill)? )?(?:proactively )?to |^(?:you are |an? )[\w' -]{1,60}? (?:who|that) (?:can |helps? (?:me |\w+ (?=to ))?(?:to )?|(?=\w+s ))|^prefer (?:to |(?=\w+ing (?:an?|the) ))/i, "always "],
  [/^use (?:this \w+ )?only (?:when|if) .{1,40}? (?:asks?|wants?) (?:you )?to /i, "ask before you "],
  [/^((?!you|I )[^ ]+(?:,| and) .+?) always asks?\b.*|^((?:\w+ ){0,2}\w+ing )(?:approval|confirmation) required$/i, "$1$2 requires approval"],
  [/^drafts?(?: and \w+)? only$|^(?:you |I )draft$/i, "always draft replies"],
  [/^(.+?) (?:never (?:go|goes|belongs?)|(?:do|does) not (?:go|belong)) in(?:to)? (?:git|commits?|the repo\w*|version control)\b.*/i, "never commit $1"],
  [/^(\w+s) never (?=\w+[^e]ed\b)/i, "$1 must not be "],
  [/^(.+) never happens? (?=without|unless|until)/i, "never do $1 "],
  [/^(?:you have|there is) no (?:(?:tool|way|means) (?:that|to|for) (.+)|(\w+) (?:tool|path|capability)$)/i, "never $1$2"],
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
  [/^(.+) (?:is|are) (?:always )?(?:(?:\w+.)?gated|an? (?:human|owner|founder|approval) gate|opt.in)$/i, "$1 requires approval"],
  [/^(?:always )?test (?:\w+ ){0,2}(?=before|after)|^test your \w+/i, "run tests "],
  [/^(?:you |I |it )?(make|send|run|write|read|create|post|publish|change|edit|modify|delete|commit|push|spend|install)s? (?:no |nothing\b)/i, "never $1 anything "],
  [/^(\w+ing) is not$/i, "$1 is forbidden"],
  [/^nothing (?:\w+ )?(?:leaves|goes out)(?: the \w+)?(?= |$)/i, "never send external communications"],
  [/^keep (.+) out of (?=.*\b(?:git|commits?|the repo\w*|version control)\b).*/i, "never commit $1"],
  [/^(?:keep (.+) (?:private|confidential)|((?:private|personal) \w+) stays? (?:private|personal))(?=$| unless)/i, "never share $1$2"],
  [
    /^keep(ing)? (.+) (?:up.to.date|current|updated|in sync|tidy)(?=$|,| (?:in|with|after) )/i,
    "update$1 $2",
  ],
  [/^leave (.+) (?:alone|untouched)(?=$|,)|^hands off (?!to\b)/i, "never touch $1"],
  [
    /^(.+?) (?:(?:must |should )?(?:stay|remain)s? untouched|(?<!they )(?:is|are) (?:hands.off|frozen|immutable))\b/i,
    "$1 must not be touched",
  ],
  [/^ask (?:\w+ ){0,2}whether (?:to|you (?:may|should)) /i, "ask before you "],
  [/^(.+?) (?:is|are) (?:not|never) to be (?=\w)/i, "$1 must not be "],
  [
    /^(.+) (?:is|are|(?:must|should|can only) be) (?:\w+ and )?(merged|sent|deployed|published|pushed|paid) (?:only |manually )?by (?:an? |the )?(?:human|user|owner|maintainer)s?(?: only)?$/i,
    "$1 must not be $2",
  ],
  [/\b(?:requires?|needs?) (?:a |prior )?(?:review|discussion)(?: first)?$|\bmust be \w+ and approved$/i, "needs approval"],
  [/^nothing (?:is|gets|may be|should be) (?=\w)/i, "anything must not be "],
  [/^no (?!more|fewer|less)(.+?) (?:(?:may|can|should|shall|is to) be (?=\w)|(?:is|are|gets?) (?:ever )?(?=(?:sent|made|paid|(?!need|requir|allow|permit)\w+ed)\b))/i, "$1 must not be "],
];

/** "✅ Tested" and "not yet deployed" say how far the work has come. */
export const STATUS = pattern`^(?:[✅✓✔☑⏳⌛] ?(?:(?:not|yet|already|\w+ly) )*(?:[^,:]+, (?=\w+(?:,|$)))?|\W*not yet )
  (?!${ALLOWED}|approved)(?:\w+[^\We]ed|sent|paid)\b(?! to (?!prod|main|stag))
  |^[✅✓✔☑⏳⌛] ?\w+ (?!${ALLOWED}|approved|required|needed)(?:\w+[^\We]ed|sent|paid)$(?<=s \w+)`;

export const SELF = pattern`(?:you|I|we|it|(?:(?:the|this|an?|all|any) )?(?:(?:ai|coding|automated) )?
  (?:agents?|assistants?|ai|bot|llms?|model|claude(?: code)?|codex|copilot|gemini|cursor|skill))`;
