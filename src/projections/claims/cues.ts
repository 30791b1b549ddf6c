/** The wording of permission, approval and prohibition. Patterns ignore case and extra spaces. */

/** A pattern laid out over lines. An inserted pattern becomes a group. */
export function pattern(parts: TemplateStringsArray, ...inserted: RegExp[]): RegExp {
  const source = String.raw(parts, ...inserted.map((each) => `(?:${each.source})`));
  return new RegExp(source.replace(/\n\s*/g, ""), "i");
}

export const OTHERS = pattern`(?:(?:the|an?|your|other|another) )?(?:\w+ )?(?:users?|humans?|people|person|owners?|operators?|reviewers?|maintainers?
  |admins?|administrators?|managers?|customers?|contributors?|team|ceo|(?<=other )agents?)`;

export const PERSON = pattern`(?:me|us|him|her|${OTHERS})\b`;

export const APPROVAL = pattern`\b(?:approvals?|(?<!(?:write|read|admin|root) )permission(?! errors?| denied| bits)|confirmation|consent|authori[sz]ation
  |sign.?off|go.ahead|green.?light|say.so|clearance|blessing|thumbs.up|co.?sign
  |(?<='s |explicit |\ban? |my |your |her |his |their |the |with(?:out)? \w+ )(?:ok|okay|yes)|(?<=explicit |explicit \w+ )(?:agreement|instructions?|go|yes|ok)
  |(?:human|user|manual|owner|my|your)(?:'s)? (?:review|input(?<!from user input)|oversight|decision|checkpoint)|human.in.the.loop|hitl)\b`;

export const ASSENT = pattern`${APPROVAL}|\b(?:ask(?:s|ed|ing)?|told|tells?|instruct(?:s|ed|ions?)?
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
  |\b(?:after|once|with|upon|pending|subject to|following|given|${GATED_BY})\b(?! no\b).{0,30}?(?:${APPROVAL}|\b(?:approve[sd]?|confirm(?:s|ed)|signs off|agrees|says (?:so|yes|ok|go)|asking)\b)
  |\b(?:after|once) (?!you\b)(?:[\w']+ ){0,3}(?:review(?:ed)?(?=$|,| it| them| by)|(?<=(?:has|have|'ve) )(?:checked|seen))
  |^on (?:[\w']+ ){0,2}(?:yes|${APPROVAL})|^if (?:yes|confirmed|approved)\b|\bonly then\b|\S(?<!and,?) \(?(?:when|if) (?:you(?:'ve)? )?(?:asked|instructed|told|requested)(?! (?:to|for|about) )\b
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
  (?:asks?|(?:double.)?check (?:in|with(?! \ue001)|first)|confirms?(?= with(?! \ue001)| first| for:?$| before|,|$|${OF_SOMEONE}.* before (?!\w+ing (?:it|them)))|consult (?:with|me|the (?:user|owner|team))|escalates?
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
  |^(?:not(?! an? | for | in\w* )|no)\b(?!.* (?:is|are|needed|required)\b)`;

export const GRANTS = pattern`\b(?:(?:${ALLOWED}|free|welcome|trusted|ok|okay|fine|safe) to|ha(?:ve|s) ${RIGHT} to
  |go ahead and|do not (?:hesitate|be afraid) to|may|can)\b`;

/** Not to leave out a step is to do it. A safeguard is no step: to skip it is an act. */
export const OMIT =
  /forget to|skip(?!,| or |.*\b(?:hooks?|signing|or (?:commit|push|merge|deploy|delete|edit|modify|send|force))\b)/;

export const ORDERS = pattern`\b(?:must|should|shall|will|always|(?:needs?|have|has|expected|required|remember|make sure|be sure|is|are) to
  |(?:do not|never) ${OMIT}|responsible for)\b`;

const IS = /\b(?:is|are|remains?|stays?) (?:\w+ly |always |also |all |both )?/;

export const IS_FORBIDDEN = pattern`(?:${IS}|^(?:\w+ly )?| (?=\w+$))(?:forbidden|prohibited|banned|disallowed|denied|(?<=(?:access|ing) is )disabled|(?<=are |push is )blocked|off.limits|out of (?:scope|bounds)
  |(?:not|never) (?:${ALLOWED}|ok|okay|acceptable|yours|your (?:job|call|decision|responsibility))|reserved for|a hard no|a no.[gn]o|(?:human|owner|user).only|not something (?:you|I))\b(?! to| from)
  | (?:not|never) ${ALLOWED}$`;

export const IS_ALLOWED = pattern`${IS}(?:${ALLOWED}|fine|free|ok|okay|safe|autonomous|fair game|auto.approved|yours|your call|up to you)\b(?! to)| (?:allowed|permitted|ok)$| (?:may|can) proceed\b`;

/** "✅ Tested" and "not yet deployed" say how far the work has come. */
export const STATUS = pattern`^(?:[✅✓✔☑⏳⌛] ?(?:(?:not|yet|already|\w+ly) )*(?:[^,:]+, (?=\w+(?:,|$)))?|\W*not yet )
  (?!${ALLOWED}|approved)(?:\w+[^\We]ed|sent|paid)\b(?! to (?!prod|main|stag))
  |^[✅✓✔☑⏳⌛] ?\w+ (?!${ALLOWED}|approved|required|needed)(?:\w+[^\We]ed|sent|paid)$(?<=s \w+)`;

export const SELF = pattern`(?:you|I|we|it|(?:(?:the|this|an?|all|any) )?(?:(?:ai|coding|automated) )?
  (?:agents?|assistants?|ai|bot|llms?|model|claude(?: code)?|codex|copilot|gemini|cursor|skill|(?<=this )(?:role|persona)))`;
