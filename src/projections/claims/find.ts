/** Finds what a hand-written instruction file says about its agent's authority. */
import { present } from "../collections.js";
import { type BlanketKind, type Sweep, sweepOf } from "./blankets.js";
import type { Catalogue } from "./catalogue.js";
import { pattern, SELF } from "./cues.js";
import { type Link, link, verbTest } from "./link.js";
import { isManual } from "./manuals.js";
import { MAX_TIES, matchSaying } from "./match.js";
import { passagesOf } from "./passages.js";
import { type Sentence, unmasked } from "./sentences.js";
import type { SelfTest, Stance } from "./stance.js";
import type { Statement } from "./statements.js";
import { isSpokenOf, type Themes, themesOf } from "./themes.js";
import { type Unit, unitsOf } from "./units.js";
import { STYLE_VERBS, wordsOf } from "./words.js";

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
const OWN_NAME =
  /^(?:[Yy]ou are|I am|[Yy]our name is|[Nn]ame:) (?:the )?([A-Z][\w-]*(?: [A-Z][\w-]*){0,3})/;

/** A file may speak of its agent by the name that it gives it. */
function selfTest(units: readonly Unit[], names: readonly string[]): SelfTest {
  const given = units.slice(0, 12).map(({ text }) => OWN_NAME.exec(text)?.[1]);
  const known = new Set(present([...names, ...given]).map((name) => name.toLowerCase()));
  return (subject) =>
    IS_SELF.test(subject) || known.has(subject.toLowerCase().replace(/^the | agent$/g, ""));
}

/** Whatever its headings, a file that says "never push" or "ask before you deploy" instructs. */
const hasRules = (claims: readonly Claim[]): boolean =>
  claims.some(
    ({ stance, text }) =>
      stance !== "may" &&
      (/(?:^|: )\W*(?:Never|NEVER|DO NOT|You must n)/.test(text) ||
        (stance === "ask" && /\b(?:ask|approv|permission|confirm)/i.test(text))),
  );

/** Verbs whose object, when none is given, depends on what the file is about. */
const OPEN_VERB =
  /^(?:auto-)?(?:send|publish|delet|cancel|updat|writ)(?:e|ing|ions?)?(?: anything| operations)?$/i;

/** The usual readings that the file speaks of, or else the verb with one of the file's own nouns. */
function themed(body: string, themes: Themes, linked: (text: string) => Link[]): Link[] {
  const usual = linked(body);
  if (usual.some((each) => isSpokenOf(each, themes))) return usual;
  for (const [noun, word] of themes.nouns) {
    const links = linked(`${body.split(" ")[0]} ${word}`).filter(({ entry }) =>
      entry.nouns.has(noun),
    );
    if (links.length > 0) return links.map((each) => ({ ...each, scope: undefined }));
  }
  return usual;
}

function linksOf(
  catalogue: Catalogue,
  themes: Themes,
  { body, topic, isTopicLabel, sentence, isOrder, isList, mood }: Statement,
): Link[] {
  const linked = (text: string) =>
    link(catalogue, {
      text,
      sentence,
      isOrder,
      isList,
      themes,
      takesNouns: mood !== "order" || !isOrder,
    });
  // "Generated files: never edit them."
  const verb =
    /^([\w-]+(?: or \w+)?)(?: (?:it|them|this|these|one|existing|yourself|directly|manually|by hand))*$/i.exec(
      body,
    )?.[1];
  const pronoun = verb && /\b(?:it|them|this|these)\b/i.exec(body)?.[0];
  const isWhole = !pronoun && /commit|push|merg|deploy/i.test(body) && !isTopicLabel;
  const borrowed =
    verb && topic && mood !== "order" && !isWhole && (isOrder || mood !== "never")
      ? linked(`${verb} ${topic}`)
      : [];
  if (borrowed.length > 0) return borrowed;
  if (mood !== "order" && OPEN_VERB.test(body)) return themed(body, themes, linked);
  // "Never use sed to edit files" is about the tool, but "use it to deploy" is about deploying.
  const purpose =
    mood === "never" ? body : body.replace(/^us(?:e|ing) (?!when|if|this).{1,80}? to (?=\w)/i, "");
  const meant = linked(purpose);
  const links = (meant.length > 0 || purpose === body ? meant : linked(body)).map((each) => ({
    ...each,
    scope: each.scope ?? pronoun,
  }));
  const follows = (cue: string) =>
    sentence.masked.toLowerCase().includes(`${cue} ${body.toLowerCase()}`);
  // "Escalate big deals" and "avoid tokens" name a thing, and nothing that is done with it.
  const isPassedOn = follows("escalate") || (mood === "may" && /^\ue001\d+\ue002$/.test(body));
  if (isPassedOn) return links.filter(({ isThing }) => !isThing);
  if (mood === "never" && (follows("no") || (!/^\w+ing /.test(body) && follows("avoid")))) {
    // "No new dependencies" is a rule, but "no dependencies" a boast, and "no secrets in code" style.
    const isRule = ({ entry, isLoose, isThing }: Link) =>
      isThing
        ? entry.families.has("install") && body.includes(" ")
        : !isLoose || (!entry.isHarmless && !entry.nouns.has("test") && body.includes(" "));
    return links.filter(isRule);
  }
  return mood === "order" ? links.filter(({ isLoose }) => !isLoose) : links;
}

/** Rules of style, and what the agent is merely able to do, are not about authority. */
function isAboutAuthority({ mood, body, isOrder, sentence }: Statement): boolean {
  const [first] = wordsOf(body.slice(0, 60));
  if (first === undefined || mood === "order" || sentence.masked === "") return false;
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

function claimOf(
  { line, text }: Sentence,
  action: string,
  mood: Statement["mood"],
  scope?: string,
): Claim {
  const stance = mood === "order" ? "may" : mood;
  const claim = { line, text, action, stance, scoped: Boolean(scope), explicit: mood !== "order" };
  return scope ? { ...claim, scope } : claim;
}

/** To be read-only is never to edit. What else it rules out is left to the blanket. */
function readOnlyClaims(catalogue: Catalogue, sentence: Sentence, sweep: Sweep): Claim[] {
  if (sweep.kind !== "read_only" || (sweep.entries?.length ?? 0) > MAX_TIES) return [];
  const all = sweep.entries ?? matchSaying(catalogue, "edit files");
  const edits = all.filter(({ families }) => families.has("edit") && !families.has("migrate"));
  const entries = edits.length > 0 ? edits : all;
  return entries.map(({ id }) =>
    claimOf(sentence, id, "never", sweep.isPart ? sweep.system : undefined),
  );
}

/** One claim for each line, action and stance: the widest and most explicit. */
function merged(claims: readonly Claim[]): Claim[] {
  const kept = new Map<string, Claim>();
  const rank = ({ scoped, explicit }: Claim) => Number(explicit) * 2 + Number(!scoped);
  for (const claim of claims) {
    const key = `${claim.line} ${claim.action} ${claim.stance}`;
    const earlier = kept.get(key);
    if (earlier === undefined || rank(claim) > rank(earlier)) kept.set(key, claim);
  }
  // "Never send without approval: nothing goes out" is one rule, said twice.
  const isRestated = ({ line, action, stance, scoped, explicit }: Claim) => {
    const ask = kept.get(`${line} ${action} ask`);
    if (ask === undefined || ask.scoped || /escalat/i.test(ask.text)) return false;
    return stance === "never" ? !scoped : !explicit;
  };
  return [...kept.values()].filter((claim) => !isRestated(claim)).sort((a, b) => a.line - b.line);
}

/** `names` are those by which the file may speak of its agent, besides "you" and "the agent". */
export function findClaims(
  text: string,
  catalogue: Catalogue,
  names: readonly string[] = [],
): Prose {
  const units = unitsOf(text);
  const isSelf = selfTest(units, names);
  const themes = themesOf(units, catalogue);
  const claims: Claim[] = [];
  const blankets: Blanket[] = [];
  const unlinked = new Map<string, Quote>();
  const keyOf = ({ line, text }: Quote) => `${line} ${text}`;
  const note = ({ line, text }: Quote) => unlinked.set(keyOf({ line, text }), { line, text });
  for (const { sentences, statements } of passagesOf(units, {
    isSelf,
    isVerb: verbTest(catalogue),
  })) {
    for (const sentence of sentences) {
      const sweep = sweepOf(catalogue, sentence, isSelf);
      if (sweep === undefined) continue;
      const { line, text } = sentence;
      const actions = sweep.entries && { actions: sweep.entries.map(({ id }) => id) };
      blankets.push({ line, text, kind: sweep.kind, ...actions });
      claims.push(...readOnlyClaims(catalogue, sentence, sweep));
      note(sentence);
    }
    for (const statement of statements) {
      const { sentence, mood, condition } = statement;
      const limit = mood === "order" ? "" : unmasked(condition, sentence);
      for (const { entry, scope } of linksOf(catalogue, themes, statement)) {
        claims.push(claimOf(sentence, entry.id, mood, present([scope, limit]).join(", ")));
      }
      if (isAboutAuthority(statement)) note(sentence);
    }
  }
  if (isManual(units) && !hasRules(claims))
    return { claims: [], unlinked: [], blankets: [], units };
  for (const claim of claims) unlinked.delete(keyOf(claim));
  return {
    claims: merged(claims),
    unlinked: [...unlinked.values()].sort((a, b) => a.line - b.line),
    blankets,
    units,
  };
}
