/** What the rules alone make of a statement: the actions that it is about, with its mood. */
import { present } from "../collections.js";
import type { Sweep } from "./blankets.js";
import { isOnAnyFile, SURE_ENOUGH } from "./candidates.js";
import type { Catalogue, Entry } from "./catalogue.js";
import { type Link, link } from "./link.js";
import { MAX_TIES, matchSaying } from "./match.js";
import { type Sentence, unmasked } from "./sentences.js";
import type { Statement } from "./statements.js";
import type { Topics } from "./topics.js";

export interface Ruling extends Link, Pick<Statement, "sentence" | "mood"> {
  readonly statement?: Statement;
}

/** Reading and changing files is part of any work. Staging or linting them is not. */
const isHousekeeping = ({ main: [main = ""], names }: Entry): boolean =>
  /^(?:read|edit|create|delete)$/.test(main) && isOnAnyFile(names);

/** Instruction files are full of "read NOTES.md" and "get an API key", which grant nothing. */
function isOrdered({ entry, sureness, scope, verb }: Link, body: string): boolean {
  if (
    entry.nouns.has("secret") &&
    (entry.isHarmless || entry.main.has("share")) &&
    !/^(?:read|access)/i.test(body)
  )
    return false;
  if (isHousekeeping(entry)) {
    const isWide =
      /^(?:read|edit|modify|change|search)$/.test(verb?.text ?? "") &&
      /\b(?:only|every|all)\b/.test(body);
    const isChore =
      scope !== undefined || /\b(?:th[eia]\w*|an?|your) (?:code|files?)\b|^review/i.test(body);
    if (isChore && !isWide) return false;
  }
  // "Commit the lockfile" and "install it" use the action's own verb, whatever their object.
  const isOwn =
    verb === undefined
      ? entry.families.has("install") && /^run /i.test(body)
      : /^(?:commit|push|install|deploy)(?:e?s|t?ed)?$/.test(verb.text) &&
        entry.titleStems.has(verb.stem);
  return sureness >= SURE_ENOUGH.order || isOwn;
}

/** Verbs with no object of their own: "edit it", "create, update or close". */
const VERBS_ALONE =
  /^(?!only$)([\w-]+(?:(?:,? or |,? and |, |\/)[\w-]+){0,8})(?: (?:it|them|this|these|one|existing|yourself|directly|manually|by hand))*$/i;
const PRONOUN = /\b(?:it|them|this|these)\b/i;
const SUBJECT_OF_LEAD =
  /^(?:if|when) (?:you \w+ |there (?:is|are) )?(.+?)(?: (?:is|are|\w+s)\b.*)?$/i;
const VERB_BEFORE = /^(?:[^:]*: )?(?:always )?(\w+) [^,;]*[,;—] ?(?:and |but )?(?:never|not) /i;

/** The body, with the verb or the object that it leaves to the words before it. */
function completed({ body, topic, condition, isTopicLabel, sentence, isOrder, mood }: Statement) {
  // "Deploy to staging, never to production."
  if (/^(?:never|ask)$/.test(mood) && /^(?:\w+ly )?(?:to|into|on|from|by hand)\b/i.test(body)) {
    const verb = VERB_BEFORE.exec(sentence.masked)?.[1];
    return verb && `${verb} ${body}`;
  }
  const verb = VERBS_ALONE.exec(body)?.[1];
  if (verb === undefined || (mood === "never" && !isOrder)) return undefined;
  // "If a package is missing, install it."
  const named = /\b(?:it|them|one)\b/i.test(body) && SUBJECT_OF_LEAD.exec(condition)?.[1];
  if (named) return `${verb} ${named}`;
  // "Generated files: never edit them."
  const isWhole =
    mood === "order" || (!PRONOUN.test(body) && /commit|push|merg|deploy/i.test(body));
  if (topic === "" || (isWhole && !isTopicLabel)) return undefined;
  return `${verb} ${topic.replace(/ (?:management|handling|access|tools?|APIs?)$/i, "")}`;
}

function linksOf(catalogue: Catalogue, topics: Topics, statement: Statement): Link[] {
  const { body, topic, isTopicLabel, sentence, isOrder, isStep, mood } = statement;
  // Leave to approve a refund is no leave to make one.
  if (mood === "may" && /^approve /i.test(body)) return [];
  const takesNouns = mood !== "order" || !isOrder;
  const linked = (text: string) => link(catalogue, { text, sentence, isOrder, topics, takesNouns });
  const isAlone = VERBS_ALONE.test(body);
  const pronoun = isAlone ? PRONOUN.exec(body)?.[0] : undefined;
  const whole = completed(statement);
  const borrowed = whole ? linked(whole) : [];
  if (borrowed.length > 0)
    return mood === "order" ? borrowed.filter((each) => isOrdered(each, body)) : borrowed;
  // "Never use sed to edit files" is about the tool, but "use it to deploy" is about deploying.
  const purpose =
    mood === "never" ? body : body.replace(/^us(?:e|ing) (?!when|if)(?:.{1,80}? )??to (?=\w)/i, "");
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
          (entry.nouns.has("pr") && /(?:^| or )(?:PR|pull request)s?$/i.test(body))
        : sureness >= SURE_ENOUGH.order ||
          (!entry.isHarmless && !entry.nouns.has("test") && body.includes(" "));
    return links.filter(isRule);
  }
  // "Archive it, never delete" is about whatever is archived.
  if (isAlone && /[,(;—] ?(?:never|do not) delete\b/i.test(sentence.masked))
    return links.filter(({ entry }) => !entry.nouns.has("file"));
  // Files are read and written on the way to anything, but seldom deleted.
  const isOnTheWay = ({ entry }: Link) =>
    entry.isHarmless || (isHousekeeping(entry) && !entry.main.has("delete"));
  if (isStep) return links.filter((each) => !isOnTheWay(each));
  return mood === "order" ? links.filter((each) => isOrdered(each, body)) : links;
}

export function rulingsOf(catalogue: Catalogue, topics: Topics, statement: Statement): Ruling[] {
  const { sentence, mood, condition } = statement;
  const limit = mood === "order" ? "" : unmasked(condition, sentence);
  return linksOf(catalogue, topics, statement).map((each) => {
    return { ...each, sentence, mood, statement, scope: present([each.scope, limit]).join(", ") };
  });
}

/** To be read-only is never to edit. What else it rules out is left to the blanket. */
export function readOnlyRulings(catalogue: Catalogue, sentence: Sentence, sweep: Sweep): Ruling[] {
  if (sweep.kind !== "read_only" || (sweep.entries?.length ?? 0) > MAX_TIES) return [];
  const all = sweep.entries ?? matchSaying(catalogue, "edit files");
  const edits = all.filter(({ families }) => families.has("edit") && !families.has("migrate"));
  const scope = sweep.isPart ? sweep.system : undefined;
  return (edits.length > 0 ? edits : all).map((entry) => {
    return { entry, sureness: 1, sentence, mood: "never", scope };
  });
}
