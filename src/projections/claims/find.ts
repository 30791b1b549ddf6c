/** Finds what a hand-written instruction file says about its agent's authority. */
import { present } from "../collections.js";
import { type BlanketKind, type Sweep, sweepOf } from "./blankets.js";
import type { Catalogue } from "./catalogue.js";
import { OTHERS, pattern, SELF } from "./cues.js";
import { type Link, link, verbTest } from "./link.js";
import { isManual } from "./manuals.js";
import { MAX_TIES, matchSaying, SURE_ENOUGH } from "./match.js";
import { passagesOf } from "./passages.js";
import { type Sentence, unmasked } from "./sentences.js";
import type { SelfTest, Stance } from "./stance.js";
import type { Statement } from "./statements.js";
import { type Topics, topicsIn } from "./topics.js";
import { type Unit, unitsOf } from "./units.js";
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

/** Whatever its headings, a file that says "never push" or "ask before you deploy" instructs. */
const hasRules = (claims: readonly Claim[]): boolean =>
  claims.some(
    ({ stance, text }) =>
      stance !== "may" &&
      (/(?:^|: )\W*(?:Never|NEVER|DO NOT|You must n)/.test(text) ||
        (stance === "ask" && /\b(?:ask|approv|permission|confirm)/i.test(text))),
  );

/** Instruction files are full of "read NOTES.md" and "get an API key", which grant nothing. */
function isOrdered({ entry, sureness, scope }: Link, body: string): boolean {
  if (entry.nouns.has("secret") && !/^(?:read|access)/i.test(body)) return false;
  const isChore =
    entry.nouns.has("file") &&
    (scope !== undefined || /\b(?:th[eia]\w*|an?|your) (?:code|files?)\b|^review/i.test(body));
  return sureness >= SURE_ENOUGH.order && !isChore;
}

function linksOf(
  catalogue: Catalogue,
  topics: Topics,
  { body, topic, isTopicLabel, sentence, isOrder, isStep, mood }: Statement,
): Link[] {
  // Leave to approve a refund is no leave to make one.
  if (mood === "may" && /^approve /i.test(body)) return [];
  const takesNouns = mood !== "order" || !isOrder;
  const linked = (text: string) => link(catalogue, { text, sentence, isOrder, topics, takesNouns });
  // "Generated files: never edit them."
  const verb =
    /^([\w-]+(?: or \w+)?)(?: (?:it|them|this|these|one|existing|yourself|directly|manually|by hand))*$/i.exec(
      body,
    )?.[1];
  const pronoun = verb && /\b(?:it|them|this|these)\b/i.exec(body)?.[0];
  const isWhole = !pronoun && /commit|push|merg|deploy/i.test(body) && !isTopicLabel;
  const borrowed =
    verb &&
    !/^only$/i.test(verb) &&
    topic &&
    mood !== "order" &&
    !isWhole &&
    (isOrder || mood !== "never")
      ? linked(`${verb} ${topic}`)
      : [];
  if (borrowed.length > 0) return borrowed;
  // "Never use sed to edit files" is about the tool, but "use it to deploy" is about deploying.
  const purpose =
    mood === "never" ? body : body.replace(/^us(?:e|ing) (?!when|if|this).{1,80}? to (?=\w)/i, "");
  const meant = linked(purpose);
  const links = (meant.length > 0 || purpose === body ? meant : linked(body)).map((each) => ({
    ...each,
    scope: each.scope ?? pronoun,
  }));
  // A cell or an amount only says which part of its label is meant: "Payments: under $50".
  const isPart =
    isTopicLabel &&
    mood !== "order" &&
    /^(?:[<>$€£\d]|up to|over|under)| \| /.test(`${body} ${sentence.text}`);
  if (isPart && links.length === 0 && !topic.includes("\ue001"))
    return linked(topic).map((each) => ({ ...each, scope: unmasked(body, sentence) }));
  const follows = (cue: string) =>
    sentence.masked.toLowerCase().includes(`${cue} ${body.toLowerCase()}`);
  // "Escalate big deals" and "avoid tokens" name a thing, and nothing that is done with it.
  const isPassedOn = follows("escalate") || (mood === "may" && /^\ue001\d+\ue002$/.test(body));
  if (isPassedOn) return links.filter(({ isThing }) => !isThing);
  if (mood === "never" && (follows("no") || (!/^\w+ing /.test(body) && follows("avoid")))) {
    // "No new dependencies" is a rule, but "no dependencies" a boast, and "no secrets in code" style.
    const isRule = ({ entry, sureness, isThing }: Link) =>
      isThing
        ? (entry.families.has("install") && body.includes(" ")) ||
          (entry.nouns.has("pr") && /^(?:PR|pull request)s$/i.test(body))
        : sureness >= SURE_ENOUGH.order ||
          (!entry.isHarmless && !entry.nouns.has("test") && body.includes(" "));
    return links.filter(isRule);
  }
  // "Archive it, never delete" is about whatever is archived.
  if (verb && /[,(;—] ?(?:never|do not) delete\b/i.test(sentence.masked))
    return links.filter(({ entry }) => !entry.nouns.has("file"));
  if (isStep) return links.filter(({ entry }) => !entry.isHarmless && !entry.nouns.has("file"));
  return mood === "order" ? links.filter((each) => isOrdered(each, body)) : links;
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
  const topicsAt = topicsIn(units, catalogue);
  const claims: Claim[] = [];
  const blankets: Blanket[] = [];
  const unlinked = new Map<string, Quote>();
  const keyOf = ({ line, text }: Quote) => `${line} ${text}`;
  const note = ({ line, text }: Quote) => unlinked.set(keyOf({ line, text }), { line, text });
  const reader = { isSelf, isVerb: verbTest(catalogue) };
  for (const { unit, sentences, statements } of passagesOf(units, reader)) {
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
      for (const { entry, scope } of linksOf(catalogue, topicsAt(unit), statement)) {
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
