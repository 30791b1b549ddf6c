/** What a verb acts on, said or unsaid, and how well each noun of a catalogue fits that. */
import { STORES, VAGUE_NOUNS } from "./catalogue.js";
import * as lexicon from "./lexicon.js";
import { conceptsOf, isNeutral, isPath, type Phrase, sensesOf } from "./phrases.js";
import type { Topics } from "./topics.js";
import { conceptOf, familiesOf, NOUNS, setOf, type Word } from "./words.js";

export const FIT = { broader: 0.8, beside: 0.9, guess: 0.6, topic: 0.8, usual: 0.45, any: 0.4 };
const KINDS = familiesOf(lexicon.KINDS);
const LOCAL_SENSES = familiesOf(lexicon.LOCAL_SENSES);
const USUAL_OBJECTS = familiesOf(lexicon.USUAL_OBJECTS);
const OPEN_VERBS = setOf(lexicon.OPEN_VERBS);
const CONTENTS = setOf(lexicon.CONTENTS);
const EDITS = setOf("edit modify touch refactor overwrite patch");
const CHANGES = setOf("edit modify change fix remove delete");
const WORDING = setOf("content copy wording");
export const NO_TOPICS: Topics = { near: new Map() };

export type Thing = readonly [noun: string, fit: number];

/** What a word names, what it is a kind of, and what it means where that is being spoken of. */
export function meaningsOf(word: Word, topics: Topics): Thing[] {
  const wider = KINDS.get(word.stem) ?? [];
  const fitOf = (noun: string) => (isPath(word) && noun === "file" ? FIT.guess : 1);
  return [
    ...conceptsOf(word).map((noun): Thing => [noun, fitOf(noun)]),
    ...wider.map((noun): Thing => [noun, noun === "crm" ? FIT.broader : FIT.guess]),
    ...(LOCAL_SENSES.get(word.stem) ?? []).map((noun): Thing => [noun, topics.near.get(noun) ?? 0]),
  ];
}

/** What is acted on: the head of the object, and past a vague head, the words around it. */
export function thingsOf({ verb, object, rest }: Phrase, topics: Topics): Thing[] {
  const head = object.findLast((word) => !isNeutral(word) || NOUNS.has(word.stem));
  const own = head === undefined ? [] : meaningsOf(head, topics);
  const isVague =
    head === undefined || VAGUE_NOUNS.has(conceptOf(head.stem)) || LOCAL_SENSES.has(head.stem);
  const isFile = own.some(([noun]) => noun === "file");
  const beside = [...object, ...rest].flatMap((word) => {
    const isObject = object.includes(word);
    const namesStore = !CONTENTS.has(word.stem) && !(isObject && verb === undefined);
    // Whatever is written to the CRM changes it, but "CRM outreach" names nothing in it.
    const holds = ([noun, fit]: Thing) =>
      (isVague && (isObject || rest[0]?.text !== "for" || areBare(object))) ||
      word.text.startsWith("#") ||
      (isObject ? isPath(word) : word.stem === "databas") ||
      (isObject && noun === "private") ||
      (isFile && /^(?:secret|ci)$/.test(noun) && (isObject || isPath(word))) ||
      (fit === 1 && STORES.has(noun) && noun !== "database" && namesStore);
    const isRead = isVague && (isObject || head === undefined);
    return meaningsOf(word, isRead ? topics : NO_TOPICS).filter(holds);
  });
  return [...own, ...beside.map(([noun, fit]): Thing => [noun, fit * FIT.beside])];
}

export const areBare = (words: readonly Word[]): boolean =>
  words.every((word) => isNeutral(word) || word.text.endsWith("ly"));

/** With no object, a verb acts on what is being spoken of, or else on what it usually does. */
export function unsaidThings({ object, rest }: Phrase, verb: Word, topics: Topics): Thing[] {
  const isSent = sensesOf(verb).some(({ family }) => /^(?:send|publish|install)$/.test(family));
  // "Never reply with a table" is about how to write.
  const isAddressed = isSent && rest[0]?.text !== "with";
  // "Send the revised copy" says no more of the channel than "send" does.
  const named = verb.stem === "send" && WORDING.has(object.at(-1)?.stem ?? "") ? [] : object;
  if (!areBare([...named, ...(isAddressed ? [] : rest)]) || !OPEN_VERBS.has(verb.stem)) return [];
  // Nearly every file speaks of these, so that says nothing.
  const near = [...topics.near].filter(
    ([noun, nearness]) =>
      !/^(?:file|permission|commit|agent)$/.test(noun) &&
      (verb.stem !== "send" || nearness > 0.9 || /^(?:email|message)$/.test(noun)),
  );
  const usual = (USUAL_OBJECTS.get(verb.stem) ?? []).filter(
    (noun) => noun !== "file" || topics.system === undefined,
  );
  return [
    ...near.map(
      ([noun, nearness]): Thing => [noun, Math.min(FIT.guess, FIT.topic * nearness ** 2)],
    ),
    ...usual.map((noun): Thing => [noun, FIT.usual]),
  ];
}

/** Where the text is about code, whatever is edited is in a file: "do not touch the parser". */
export function unknownThings(phrase: Phrase, verb: Word, { near, system }: Topics): Thing[] {
  const { object, rest, isNominal } = phrase;
  if (areBare(object) || system !== undefined) return [];
  if (verb.stem === "instal") return [["dependency", FIT.usual]];
  const isInFile =
    /^(?:in|under|inside)$/.test(rest[0]?.text ?? "") && rest.slice(1, 3).some(isPath);
  if (isInFile && CHANGES.has(verb.stem)) return [["file", FIT.usual]];
  const isElse = ({ stem }: Word) => NOUNS.has(stem) || VAGUE_NOUNS.has(stem) || KINDS.has(stem);
  if (isNominal || object.some(isElse)) return [];
  if (verb.stem === "upgrad") return [["dependency", FIT.usual]];
  const isCode = (near.get("file") ?? 0) >= 0.7 || object.at(-1)?.literal !== undefined;
  return isCode && EDITS.has(verb.stem) ? [["file", FIT.usual]] : [];
}
