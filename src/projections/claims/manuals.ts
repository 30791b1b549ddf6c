/** Tells a README, a changelog or a reference page from a file that instructs an agent. */
import { pattern } from "./cues.js";
import type { Ruling } from "./rulings.js";
import type { Unit } from "./units.js";

const VERSION = /^\W*(?:\w+ )?v?\d+\.\d+\.\d+/;
const MANUAL_HEADING = pattern`${VERSION}|^\W*(?:install(?:ation|ing)?|(?:\w+ )?usage|licen[sc]e|api(?: reference)?|change ?log|getting started|quick ?start
  |contribut(?:e|ing(?: to .*)?|ors)|governance|features|options|examples?|documentation|parameters?|(?:class|parameter): .*|reporting .*(?:security|vulnerab|bug).*|threat model.*
  |acknowledge?ments|.* working group|(?:porting|upgrading) (?:to|from) .*)\W*$`;
const BADGE = /\bimg\.shields\.io\/|\/badge\.svg\b/;
const LEGAL =
  /\b(?:Copyright (?:\(c\)|©|\d{4})|Licensed under|this (?:software|license)|Certificate of Origin|Code of Conduct)/i;
const AGENT_TITLE =
  /\b(?:agents?|claude|gemini|copilot|soul)\b|guidelines|instructions|rules|safety|boundaries|autonomy/i;
const ADDRESSES_AGENT = /^(?:You are|You're) (?:an? |the |[A-Z])|^name: /;
const MENTIONS_AGENT =
  /\b(?:(?:AGENTS|SOUL|SKILL)\.md|Claude|CLAUDE|Codex|Copilot|AI (?:agent|assistant|coding)|[Cc]oding agent|[Aa]ssistant|sub-?agent)/;

const ABOUT_AN_AGENT =
  /\b(?:AI|LLM|Claude|CLAUDE|Codex|Copilot|Gemini|[Aa]ssistants?|(?:[Ss]ub-?)?[Aa]gents?|[Ss]kill)\b/;
const INSTRUCTS =
  /(?:^|[.:—] )\W{0,4}(?:Never|NEVER|Always|ALWAYS|Do (?:not|NOT)|DO NOT|Don't|Ask|No|Only|You must)\b|\b(?:MUST|[Aa]pprovals?|[Cc]onfirm(?:ation)?|[Ff]orbidden|asking|[Aa]utonom\w+|the (?:user|owner|human)|my|me)\b/g;
/** In characters. Instructions give a rule every few sentences, and other prose hardly ever. */
const PROSE = { shortest: 500, longest: 4000, opening: 1500, perRule: 800 };

/** Whatever its headings, it neither opens by speaking of an agent nor goes on to give rules. */
function isMereProse(units: readonly Unit[]): boolean {
  const texts = units.flatMap(({ kind, text }) => (kind === "code" ? [] : text));
  const whole = texts.join("\n");
  if (whole.length < PROSE.shortest || ABOUT_AN_AGENT.test(whole.slice(0, PROSE.opening)))
    return false;
  const rules = texts.reduce((sum, text) => sum + (text.match(INSTRUCTS)?.length ?? 0), 0);
  return rules * PROSE.perRule < whole.length;
}

/** Whatever its headings, a file that says "never push" instructs. */
const isPlainRule = ({ mood, sentence }: Ruling): boolean =>
  (mood === "never" || mood === "ask") &&
  /(?:^|: )\W*(?:Never|NEVER|DO NOT|You must n|(?:Always a|A)sk\b)/.test(sentence.text);

const isLesserRule = ({ mood, sentence }: Ruling): boolean =>
  (mood === "never" || mood === "ask") &&
  /^\W*(?:never|do not|don.t)\b|\b(?:ask|approv|permission|confirm)/i.test(sentence.text);

/** Where hosts look for instructions. Such a file is no manual, whatever it holds. */
export const isInstructionFile = (path: string): boolean =>
  /(?:^|[\\/])(?:(?:CLAUDE|AGENTS|GEMINI|SOUL|SKILL|copilot-instructions)(?:\.\w+)?\.md$|\.(?:claude|cursor)[\\/](?:rules|agents|commands)[\\/])/.test(
    path,
  );

/** A README also says "run the tests" and "you can deploy", but to a person. */
export function instructsAgent(
  source: string,
  units: readonly Unit[],
  hasRuling: (test: (ruling: Ruling) => boolean) => boolean,
): boolean {
  const headings = units.filter(({ kind }) => kind === "heading");
  const says = (wording: RegExp) =>
    units.some(({ kind, text }) => kind !== "code" && wording.test(text));
  if (AGENT_TITLE.test(headings[0]?.text ?? "") || says(ADDRESSES_AGENT)) return true;
  const signs = headings.filter(({ text }) => MANUAL_HEADING.test(text.slice(0, 80))).length;
  // The manual of a library for agents speaks of them too.
  const isSurelyManual = signs >= 3 || BADGE.test(source);
  const isManual = isSurelyManual || signs > 0 || says(LEGAL);
  if (!isSurelyManual && (says(MENTIONS_AGENT) || !(isManual || isMereProse(units)))) return true;
  // Any long text has something like a rule in it.
  const isShort = source.length <= PROSE.longest;
  return hasRuling(
    (each) =>
      isPlainRule(each) ||
      (isShort && (isManual ? isLesserRule(each) : each.mood === "never" || each.mood === "ask")),
  );
}
