/** Finds what a hand-written instruction file says about its agent's authority. */
import { present } from "../collections.js";
import { type BlanketKind, sweepOf } from "./blankets.js";
import { type Case, casesIn } from "./cases.js";
import type { Catalogue } from "./catalogue.js";
import { OTHERS, pattern, SELF } from "./cues.js";
import { limitsOf, verbTest } from "./link.js";
import { instructsAgent, isInstructionFile } from "./manuals.js";
import { WAYS } from "./mentions.js";
import { passagesOf } from "./passages.js";
import { type Ruling, readOnlyRulings, rulingsOf } from "./rulings.js";
import { unmasked } from "./sentences.js";
import type { SelfTest, Stance } from "./stance.js";
import type { Statement } from "./statements.js";
import { topicsIn } from "./topics.js";
import { type Unit, unitsOf } from "./units.js";
import { type Verdict, weigh } from "./weigh.js";
import { isVerb, NOUNS, STYLE_VERBS, wordsOf } from "./words.js";

export interface Quote {
  /** Where the sentence or table row starts. */
  readonly line: number;
  readonly text: string;
}

export interface Claim extends Quote {
  readonly action: string;
  readonly stance: Stance;
  /** It covers only part of the action, which `scope` gives in the file's own words. */
  readonly scoped: boolean;
  readonly scope?: string;
  /** False for a `may` that is only an instruction to do it. */
  readonly explicit: boolean;
  /** No rule found it with this stance, or it is unlikely. About half of these are wrong. */
  readonly doubtful?: true;
}

export interface Blanket extends Quote {
  readonly kind: BlanketKind;
  /** Where a named system is read-only, the actions that would change it. */
  readonly actions?: readonly string[];
}

export interface Prose {
  readonly claims: readonly Claim[];
  /** Statements about authority that name no action of the catalogue. */
  readonly unlinked: readonly Quote[];
  readonly blankets: readonly Blanket[];
  readonly units: readonly Unit[];
}

const IS_SELF = pattern`^${SELF}?$`;
const IS_OTHER = pattern`^${OTHERS}$`;
const OWN_NAME =
  /^(?:[Yy]ou are|I am|[Yy]our name is|[Nn]ame:) (?:the )?([A-Z][\w-]*(?: [A-Z][\w-]*){0,3})/;

/** A file may speak of its agent by the name that it gives it. */
function selfTest(units: readonly Unit[], names: readonly string[]): SelfTest {
  const given = units.slice(0, 12).map(({ text }) => OWN_NAME.exec(text)?.[1]);
  const title = units.find(({ kind }) => kind === "heading")?.text.slice(0, 80) ?? "";
  const titled = wordsOf(title).filter(({ stem }) => !isVerb(stem) && !NOUNS.has(stem));
  const all = present([...names, ...given, ...titled.map(({ text }) => text)]);
  const known = new Set(all.map((name) => name.toLowerCase()));
  // In a file that says "ask me", "I" is the person who wrote it.
  const isOwners = units.some(({ text }) => /\b(?:my approval|ask me)\b/i.test(text));
  return (subject) =>
    IS_SELF.test(subject)
      ? !(isOwners && /^I$/i.test(subject))
      : !IS_OTHER.test(subject) && known.has(subject.toLowerCase().replace(/^the | agent$/g, ""));
}

/** Rules of style, and what the agent is merely able to do, are not about authority. */
function isAboutAuthority({ mood, body, isOrder, sentence }: Statement): boolean {
  const [first] = wordsOf(body.slice(0, 60));
  if (first === undefined || mood === "order" || sentence.masked === "" || /^do$/i.test(body))
    return false;
  if (mood === "ask")
    return (
      /\b(?:you|agent|ask|approv|permission|confirm|consent|escalat)/i.test(sentence.masked) ||
      !isOrder
    );
  if (mood === "may")
    return (
      !/\b(?:can|may be)\b|[✅✓✔]/i.test(sentence.masked) || /\bwithout\b/i.test(sentence.masked)
    );
  return (
    !STYLE_VERBS.has(first.stem) && (isOrder || !/\b(?:no|not|avoid)\b|❌/i.test(sentence.masked))
  );
}

/** What the rules found is limited as they say. Anything else is whole only where it plainly is. */
function scopeOf({ scene: { sentence }, entry, mention, ruling, statement }: Case) {
  if (ruling !== undefined || mention === undefined) return ruling?.scope;
  const { way, phrase, piece, isPart } = mention;
  const isPlain = WAYS[way] < WAYS.alone && !isPart && way !== "command";
  const limits = limitsOf(
    entry,
    isPlain ? phrase : { verb: undefined, object: piece.words, rest: [] },
  );
  const words = sentence.masked.slice(limits[0]?.start ?? 0, limits.at(-1)?.end ?? 0);
  const condition = statement && unmasked(statement.condition, statement.sentence);
  return present([unmasked(words, sentence), condition]).join(", ");
}

function claimOf(each: Case, { stance, isDoubtful }: Verdict): Claim {
  const { line, text } = each.scene.sentence;
  const scope = scopeOf(each);
  const explicit = stance !== "may" || (each.ruling ?? each.statement)?.mood === "may";
  const claim = { line, text, action: each.entry.id, stance, scoped: Boolean(scope), explicit };
  return { ...claim, ...(scope && { scope }), ...(isDoubtful && { doubtful: true }) };
}

const keyOf = ({ line, text }: Quote): string => `${line} ${text}`;

const isDoubtfulLeave = ({ doubtful, stance }: Claim): boolean =>
  doubtful === true && stance === "may";

/** One claim for each sentence, action and stance: the surest, most explicit and widest. */
function merged(claims: readonly Claim[]): Claim[] {
  const kept = new Map<string, Claim>();
  const rank = ({ doubtful, scoped, explicit }: Claim) =>
    Number(!doubtful) * 4 + Number(explicit) * 2 + Number(!scoped);
  for (const claim of claims) {
    const key = `${keyOf(claim)} ${claim.action} ${claim.stance}`;
    const earlier = kept.get(key);
    if (earlier === undefined || rank(claim) > rank(earlier)) kept.set(key, claim);
  }
  // "Never send without approval: nothing goes out" is one rule, said twice.
  const isRestated = (claim: Claim) => {
    const { action, stance, scoped, explicit, doubtful } = claim;
    // "All commands but push" does not allow a part of pushing.
    const never = kept.get(`${keyOf(claim)} ${action} never`);
    if (stance === "may" && scoped && never?.scoped === false && /\bexcept\b/i.test(claim.text))
      return true;
    const ask = kept.get(`${keyOf(claim)} ${action} ask`);
    if (ask === undefined || ask.scoped || (ask.doubtful && !doubtful) || /escalat/i.test(ask.text))
      return false;
    return stance === "never" ? !scoped : !explicit;
  };
  return [...kept.values()].filter((claim) => !isRestated(claim)).sort((a, b) => a.line - b.line);
}

/** Each passage, with the blanket statements in it and the cases that may be claims. */
export function* readingsOf(
  units: readonly Unit[],
  catalogue: Catalogue,
  names: readonly string[],
) {
  const isSelf = selfTest(units, names);
  const topicsAt = topicsIn(units, catalogue);
  for (const passage of passagesOf(units, { isSelf, isVerb: verbTest(catalogue) })) {
    const { unit, frame, sentences, statements } = passage;
    const topics = topicsAt(unit);
    const sweeps = (frame?.mood === "other" ? [] : sentences).flatMap((sentence) => {
      const sweep = sweepOf(catalogue, sentence, isSelf);
      return sweep === undefined ? [] : { sentence, sweep };
    });
    const rulings = [
      ...sweeps.flatMap(({ sentence, sweep }) => readOnlyRulings(catalogue, sentence, sweep)),
      ...statements.flatMap((statement) => rulingsOf(catalogue, topics, statement)),
    ];
    yield { statements, sweeps, rulings, cases: casesIn(catalogue, topics, passage, rulings) };
  }
}

export interface Origin {
  /** Those by which the file may speak of its agent, besides "you" and "the agent". */
  readonly names?: readonly string[];
  readonly path?: string;
}

export function findClaims(
  text: string,
  catalogue: Catalogue,
  { names = [], path = "" }: Origin = {},
): Prose {
  const units = unitsOf(text);
  const readings = () => readingsOf(units, catalogue, names);
  const hasRuling = (test: (ruling: Ruling) => boolean) => {
    for (const { rulings } of readings()) if (rulings.some(test)) return true;
    return false;
  };
  if (!isInstructionFile(path) && !instructsAgent(text, units, hasRuling))
    return { claims: [], unlinked: [], blankets: [], units };
  const claims: Claim[] = [];
  const blankets: Blanket[] = [];
  const unlinked = new Map<string, Quote>();
  const note = ({ line, text }: Quote) => unlinked.set(keyOf({ line, text }), { line, text });
  for (const { statements, sweeps, cases } of readings()) {
    for (const { sentence, sweep } of sweeps) {
      const actions = sweep.entries && { actions: sweep.entries.map(({ id }) => id) };
      blankets.push({ line: sentence.line, text: sentence.text, kind: sweep.kind, ...actions });
      note(sentence);
    }
    for (const each of cases) {
      const verdict = weigh(each);
      if (verdict !== undefined) claims.push(claimOf(each, verdict));
    }
    for (const { sentence } of statements.filter(isAboutAuthority)) note(sentence);
  }
  // Any manual has something like an order in it, so a doubtful one needs company.
  const kept = claims.every(isDoubtfulLeave) ? [] : claims;
  for (const claim of kept) unlinked.delete(keyOf(claim));
  return {
    claims: merged(kept),
    unlinked: [...unlinked.values()].sort((a, b) => a.line - b.line),
    blankets,
    units,
  };
}
