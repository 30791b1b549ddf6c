/** Tells a README, a changelog or a reference page from a file that instructs an agent. */
import { pattern } from "./cues.js";
import type { Unit } from "./units.js";

const VERSION = /^\W*(?:\w+ )?v?\d+\.\d+\.\d+/;
const MANUAL_HEADING = pattern`${VERSION}|^\W*(?:install(?:ation|ing)?|(?:\w+ )?usage|licen[sc]e|api(?: reference)?|change ?log|getting started|quick ?start
  |contribut(?:e|ing(?: to .*)?|ors)|governance|features|options|examples?|documentation|parameters?|(?:class|parameter): .*|reporting .*(?:security|vulnerab|bug).*|threat model.*
  |acknowledge?ments|.* working group|(?:porting|upgrading) (?:to|from) .*)\W*$`;
const BADGE = /\bimg\.shields\.io\/|\/badge\.svg\b/;
const LEGAL =
  /\b(?:Copyright (?:\(c\)|©|\d{4})|Licensed under|this (?:software|license)|Certificate of Origin|Code of Conduct)/i;
const AGENT_TITLE = /\b(?:agents?|claude|gemini|copilot|soul)\b|guidelines|instructions|rules/i;
const ADDRESSES_AGENT = /^(?:You are|You're) (?:an? |the |[A-Z])|^name: /;
const MENTIONS_AGENT =
  /\b(?:(?:AGENTS|SOUL|SKILL)\.md|Claude|CLAUDE|Codex|Copilot|AI (?:agent|assistant|coding)|[Cc]oding agent|[Aa]ssistant|sub-?agent)/;

/** A README also says "run the tests" and "you can deploy", but to a person. */
export function isManual(source: string, units: readonly Unit[]): boolean {
  const headings = units.filter(({ kind }) => kind === "heading");
  const says = (wording: RegExp) =>
    units.some(({ kind, text }) => kind !== "code" && wording.test(text));
  const signs = headings.filter(({ text }) => MANUAL_HEADING.test(text.slice(0, 80))).length;
  const hasBadge = BADGE.test(source);
  if (signs === 0 && !hasBadge && !says(LEGAL)) return false;
  if (AGENT_TITLE.test(headings[0]?.text ?? "") || says(ADDRESSES_AGENT)) return false;
  // A library for agents speaks of them too.
  return signs >= 3 || hasBadge || !says(MENTIONS_AGENT);
}
