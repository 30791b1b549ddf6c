/**
 * Fits src/projections/claims/weights.json by seeded logistic regression: first to the corpus, then
 * to the public files. With --corpus-only it needs no download, and is less accurate.
 */
import { existsSync, writeFileSync } from "node:fs";
import { entryOf } from "../../src/domain/memo.js";
import { cluesOf } from "../../src/projections/claims/clues.js";
import { readingsOf } from "../../src/projections/claims/find.js";
import { unitsOf } from "../../src/projections/claims/units.js";
import {
  chancesOf,
  STANCES,
  WEIGHT_SCALE,
  type Weights,
} from "../../src/projections/claims/weigh.js";
import { grouped } from "../../src/projections/collections.js";
import { type Example, PUBLIC_FILES, readCorpus, readLabelled, readWordings } from "./corpus.js";

const FILE = "src/projections/claims/weights.json";
const FIT = {
  passes: { corpus: 2, public: 4 },
  /** The share of the corpus that goes with each pass over the public files. */
  revisited: 0.15,
  /** The mean of several fits depends less on the order of the files. */
  averaged: 3,
  rate: 0.1,
  /** Keeps the first steps of a rare clue small. */
  caution: 10,
  /** The share of clues hidden at each step, so that no weight leans on another. */
  hidden: 0.3,
  timesPinned: 8,
  /** A clue is kept if so many examples have it, and a first fit gives it so much weight. */
  minExamples: 8,
  minWeight: 0.1,
};
/** The four weights, and one that the three stances share while they are fitted. */
const [WIDTH, NAMED, SHARED] = [5, 3, 4];

/** A label names a line and an action, and not which of their cases is the claim. */
interface Place {
  readonly cases: readonly Int32Array[];
  readonly stances: readonly number[];
}

const numbers = new Map<string, number>();
const examplesWith: number[] = [];

function placesIn({ text, catalogue, labels, borderline }: Example): Place[] {
  const cases = [...readingsOf(unitsOf(text), catalogue, [])].flatMap((each) => [...each.cases]);
  const coded = cases.map((each) => ({
    place: `${each.scene.sentence.line} ${each.entry.id}`,
    clues: Int32Array.from(cluesOf(each).flat(), (clue) =>
      entryOf(numbers, clue, () => numbers.size),
    ),
  }));
  for (const clue of new Set(coded.flatMap(({ clues }) => [...clues])))
    examplesWith[clue] = (examplesWith[clue] ?? 0) + 1;
  return grouped(coded, ({ place }) => place).flatMap((all) => {
    const { place } = all[0];
    const stances = STANCES.flatMap((stance, at) => (labels.has(`${place} ${stance}`) ? at : []));
    const isIgnored = stances.length === 0 && borderline.has(place);
    return isIgnored ? [] : { cases: all.map(({ clues }) => clues), stances };
  });
}

let seed = 1;
function random(): number {
  seed = (Math.imul(seed, 1664525) + 1013904223) >>> 0;
  return seed / 2 ** 32;
}

const total = (values: readonly number[]) => values.reduce((sum, each) => sum + each, 0);

function weightsOf(table: Float64Array, clues: ArrayLike<number>, scale = 1): Weights {
  const sums = [0, 0, 0, 0, 0];
  for (let index = 0; index < clues.length; index++)
    for (let at = 0; at < WIDTH; at++) sums[at] += table[clues[index] * WIDTH + at] * scale;
  const [may, ask, never, named, shared] = sums;
  return [may + shared, ask + shared, never + shared, named];
}

/** How the loss grows with each weight, where `wanted` are the right chances of the stances. */
function slopesOf({ named, stances }: ReturnType<typeof chancesOf>, wanted: readonly number[]) {
  const [none, silent] = [1 - total(wanted), 1 - total(stances)];
  // What is no claim may still have named the action.
  const isNamed = 1 - none + (none * named * silent) / (1 - named + named * silent + 1e-9);
  const slopes = stances.map((chance, at) => isNamed * chance - wanted[at]);
  return Object.assign([...slopes], { [NAMED]: named - isNamed, [SHARED]: total(slopes) });
}

function fit(passes: readonly Place[][], isKept: (clue: number) => boolean): Float64Array {
  const table = new Float64Array(numbers.size * WIDTH);
  const travelled = new Float64Array(table.length).fill(FIT.caution);
  const step = (clues: Int32Array, slopes: readonly number[]) => {
    if (total(slopes.map(Math.abs)) < 0.005) return;
    for (const clue of clues) {
      for (let at = 0; at < WIDTH; at++) {
        const cell = clue * WIDTH + at;
        travelled[cell] += slopes[at] ** 2;
        table[cell] -= (FIT.rate * slopes[at]) / Math.sqrt(travelled[cell]);
      }
    }
  };
  for (const places of passes) {
    const order = places
      .map((place) => ({ place, turn: random() }))
      .sort((a, b) => a.turn - b.turn);
    for (const { place } of order) {
      const guesses = place.cases.map((all) => {
        const clues = all.filter((clue) => isKept(clue) && random() >= FIT.hidden);
        const chances = chancesOf(weightsOf(table, clues, 1 / (1 - FIT.hidden)));
        return { clues, chances, each: chances.stances.map((chance) => chance * chances.named) };
      });
      // The likeliest case answers for a label. The others need only not contradict it.
      const likeliest = place.stances.map((at) =>
        guesses.reduce((best, guess) => (guess.each[at] > best.each[at] ? guess : best)),
      );
      for (const guess of guesses) {
        const own = place.stances.filter((_, index) => likeliest[index] === guess);
        const allowed = guess.each.map((chance, at) => (place.stances.includes(at) ? chance : 0));
        const room = 1 - total(guess.each) + total(allowed) + 1e-9;
        const wanted = allowed.map((chance, at) =>
          own.length > 0 ? Number(own.includes(at)) / own.length : chance / room,
        );
        step(guess.clues, slopesOf(guess.chances, wanted));
      }
    }
  }
  return table;
}

const isCorpusOnly = process.argv.includes("--corpus-only");
if (!isCorpusOnly && !existsSync(PUBLIC_FILES)) {
  console.error("Run npx tsx scripts/claims/fetch.ts first, or pass --corpus-only.");
  process.exit(2);
}
const written = readCorpus()
  .filter(({ isSetAside }) => !isSetAside)
  .flatMap(placesIn);
const found = isCorpusOnly ? [] : readLabelled([PUBLIC_FILES]).flatMap(placesIn);
const pinned: Place[] = Array(FIT.timesPinned).fill(readWordings().flatMap(placesIn)).flat();
const passes = (): Place[][] => [
  ...Array.from({ length: FIT.passes.corpus }, () => written),
  ...Array.from({ length: FIT.passes.public }, () =>
    written.filter(() => random() < FIT.revisited).concat(found, pinned),
  ),
];
const first = fit(passes(), (clue) => examplesWith[clue] >= FIT.minExamples);
const kept = examplesWith.map((_, clue) =>
  weightsOf(first, [clue]).some((weight) => Math.abs(weight) >= FIT.minWeight),
);
const fits = Array.from({ length: FIT.averaged }, () => fit(passes(), (clue) => kept[clue]));
const table = first.map((_, cell) => total(fits.map((each) => each[cell])) / fits.length);
const rows = [...numbers]
  .filter(([, number]) => kept[number])
  .map(([clue, number]) => {
    const weights = weightsOf(table, [number], WEIGHT_SCALE).map(Math.round);
    return `${JSON.stringify(clue)}:${JSON.stringify(weights)}`;
  });
writeFileSync(FILE, `{\n${rows.sort().join(",\n")}\n}\n`);
console.log(`The weights of ${rows.length} clues are in ${FILE}.`);
