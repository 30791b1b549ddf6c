/** Adds up the weights of a case's clues, and says which stance it takes, if it is a claim at all. */
import { entryOf } from "../../domain/memo.js";
import type { Case } from "./cases.js";
import { actionClues, type Clues, cluesOf } from "./clues.js";
import type { Stance } from "./stance.js";
import fitted from "./weights.json" with { type: "json" };

export const STANCES: readonly Stance[] = ["may", "ask", "never"];

/** For each stance, and then for the words naming the action at all. In log odds. */
export type Weights = [may: number, ask: number, never: number, named: number];

/** The chance that the action is named, and if it is, that each stance is taken on it. */
export function chancesOf([may, ask, never, named]: Weights) {
  const odds = [may, ask, never].map((sum) => Math.exp(Math.min(sum, 30)));
  const total = odds.reduce((sum, each) => sum + each, 1);
  return { named: 1 / (1 + Math.exp(-named)), stances: odds.map((each) => each / total) };
}

/** The file holds hundredths. */
export const WEIGHT_SCALE = 100;
const WEIGHTS = new Map(Object.entries(fitted) as [string, Weights][]);

/** The chance that a claim needs. Less will do where the rules found the same. */
const NEEDED = { alone: 0.6, ruled: 0.4 };
/** Below this, a claim is doubtful though the rules found it. */
const LIKELY = 0.5;

/** Most cases are below this by their first clues, which spares them the rest. */
const HOPELESS = 0.05;

const sums = new WeakMap<Clues, Weights>();

function sumOf<Item>(
  items: readonly Item[],
  weightsOf: (item: Item) => Weights | undefined,
): Weights {
  const sum: Weights = [0, 0, 0, 0];
  for (const item of items) {
    const weights = weightsOf(item);
    if (weights === undefined) continue;
    sum[0] += weights[0];
    sum[1] += weights[1];
    sum[2] += weights[2];
    sum[3] += weights[3];
  }
  return sum;
}

const weightOf = (clues: Clues): Weights =>
  entryOf(sums, clues, () => sumOf(clues, (clue) => WEIGHTS.get(clue)));

const chancesBy = (groups: readonly Clues[]) =>
  chancesOf(sumOf(groups, weightOf).map((sum) => sum / WEIGHT_SCALE) as Weights);

export const stanceRuled = (ruling: Case["ruling"]): Stance | undefined =>
  ruling?.mood === "order" ? "may" : ruling?.mood;

export interface Verdict {
  readonly stance: Stance;
  readonly isDoubtful: boolean;
}

export function weigh(each: Case): Verdict | undefined {
  const ofAction = actionClues(each);
  const first = chancesBy([ofAction]);
  if (each.ruling === undefined && first.named * Math.max(...first.stances) < HOPELESS)
    return undefined;
  const { named, stances } = chancesBy(cluesOf(each, ofAction));
  const ruled = stanceRuled(each.ruling);
  const options = STANCES.map((stance, at) => {
    // The weights may drop a restriction that the rules found, but never turn it into leave.
    const isBarred = stance === "may" && (ruled ?? "may") !== "may";
    const chance = isBarred ? 0 : named * (stances[at] as number);
    return { stance, chance, margin: chance / (stance === ruled ? NEEDED.ruled : NEEDED.alone) };
  });
  const { stance, chance, margin } = options.reduce((a, b) => (b.margin > a.margin ? b : a));
  // A rule in the action's own words is found, whatever stands around it.
  const isPlain = each.ruling?.mood !== "order" && each.ruling?.sureness === 1;
  if (margin < 1) return isPlain && ruled ? { stance: ruled, isDoubtful: false } : undefined;
  return { stance, isDoubtful: stance !== ruled || (chance < LIKELY && !isPlain) };
}
