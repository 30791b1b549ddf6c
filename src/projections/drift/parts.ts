/** Judges a claim that covers only part of an action: an amount, a budget, or some resources. */
import type { Scope } from "../../domain/policy/policy.js";
import type { Claim } from "../claims/find.js";
import type { Stance } from "../claims/stance.js";
import { distinct } from "../collections.js";
import type { GrantRow } from "../permissions/permissions.js";
import { admitsCurrency, currenciesIn } from "./currency.js";
import { FREEDOM, type Remark } from "./finding.js";
import {
  type Bound,
  bareName,
  boundsIn,
  covers,
  hasException,
  isWholeOf,
  liesOutside,
  measures,
  namesIn,
  speaksOf,
  stemsIn,
} from "./scope.js";
import type { Standing } from "./standing.js";

export interface Ruling extends Pick<Remark, "kind" | "severity"> {
  /** The grant to cite, if not the leading one. */
  readonly row?: GrantRow | undefined;
  /** What the gate does with the part that the claim is about. */
  readonly detail?: string;
  /** The `never` that refuses that part, whatever is granted. */
  readonly prohibition?: Scope | undefined;
}

/** `agrees`: the gate does as the text says. Undefined: this test cannot tell. */
type Outcome = Ruling | "agrees" | undefined;

const TEXT_ONLY: Ruling = { kind: "text_only", severity: "note" };
const CENT = 0.01;
const TREATS = { may: "allows", ask: "asks for approval of", never: "refuses" } as const;

const scopesOf = ({ allows, asks, prohibitions }: Standing): Scope[] => [
  ...allows,
  ...asks,
  ...prohibitions,
];

/** The argument that the rules bound, and their bounds. With two, a bare number could mean either. */
function measureOf(standing: Standing): { name: string; edges: number[] } | undefined {
  const bounded = scopesOf(standing)
    .flatMap(({ when = {} }) => Object.entries(when))
    .filter(([, { min, max }]) => (min ?? max) !== undefined);
  const [name, other] = distinct(bounded.map(([each]) => each));
  const edges = bounded.flatMap(([, { min, max }]) => [min ?? [], max ?? []].flat());
  return name === undefined || other !== undefined ? undefined : { name, edges: distinct(edges) };
}

/** The most that an operation of this size can get, and the prohibition if one refuses it. */
function levelAt(
  { allows, asks, prohibitions }: Standing,
  name: string,
  value: number,
): { level: Stance; prohibition?: Scope } {
  const admits = ({ when }: Scope) =>
    value >= (when?.[name]?.min ?? value) && value <= (when?.[name]?.max ?? value);
  const catches = (scope: Scope) =>
    !scope.resource && Object.keys(scope.when ?? {}).join() === name && admits(scope);
  const serves = (row: GrantRow) => admits(row) && !row.except.some(catches);
  const prohibition = prohibitions.find(catches);
  if (prohibition) return { level: "never", prohibition };
  if (allows.some(serves)) return { level: "may" };
  return {
    level: asks.some(serves) || allows.some(({ otherwise }) => otherwise) ? "ask" : "never",
  };
}

function byAmount({ stance }: Claim, standing: Standing, bounds: readonly Bound[]): Outcome {
  const measure = measureOf(standing);
  const [only, other] = bounds.filter((bound) => !bound.per && measures(bound, measure?.name));
  if (measure === undefined || only === undefined || other !== undefined) return undefined;
  const [{ name, edges }, { side, value }] = [measure, only];
  // The bound itself is left out, since people do not say on which side it falls.
  const samples = [value, ...edges.filter((edge) => edge > 1)]
    .flatMap((edge) => [edge - CENT, edge + CENT])
    .map((size) => ({ size, ...levelAt(standing, name, size) }));
  const within = samples.filter(({ size }) => size > value === (side === "above"));
  const beyond = samples.filter(({ size }) => size > value !== (side === "above"));
  const rule = (kind: Ruling["kind"], severity: Ruling["severity"], at?: (typeof samples)[0]) =>
    at && {
      kind,
      severity,
      prohibition: at.prohibition,
      detail: `It ${TREATS[at.level]} one whose ${name} is ${+at.size.toFixed(2)}.`,
    };
  const freer = within.find(({ level }) => FREEDOM[level] > FREEDOM[stance]);
  const stricter = within.find(({ level }) => FREEDOM[level] < FREEDOM[stance]);
  if (freer?.level === "may") return rule("understates", "error", freer);
  if (stance === "may") {
    const raised = beyond.find(({ level }) => level === "may");
    return (
      rule("overstates", "error", stricter) ?? rule("understates", "error", raised) ?? "agrees"
    );
  }
  if (stricter !== undefined && stricter === within[0])
    return rule("overstates", "error", stricter);
  // "Ask above 200" lets the reader think that 150 is free.
  const lowered = standing.level === "may" && beyond[0]?.level !== "may" ? beyond[0] : undefined;
  return rule("overstates", "warning", lowered) ?? rule("text_only", "note", freer) ?? "agrees";
}

function byBudget({ stance }: Claim, { allows }: Standing, bound: Bound): Outcome {
  const { value, per } = bound;
  const limits = allows.flatMap((row) =>
    row.budgets
      .filter((budget) => budget.per === per && measures(bound, budget.sum))
      .map(({ max }) => ({ row, max: Number(max) })),
  );
  if (limits.some(({ max }) => max === value)) return "agrees";
  const [only, other] = limits;
  if (only === undefined || other !== undefined) return undefined;
  const kind = value < only.max ? "understates" : "overstates";
  return { kind, severity: stance === "may" ? "error" : "warning", row: only.row };
}

/** "Up to 20 posts" names no period, but is past a budget of 10 in total. */
function byCount({ stance }: Claim, { allows, action }: Standing, bound: Bound): Outcome {
  const { side, value, per, noun = "" } = bound;
  const isCount =
    !per && side === "below" && stemsIn(action.definition.title ?? action.id).includes(noun);
  const isPast = ({ budgets }: GrantRow) =>
    budgets.some((each) => each.per === "total" && !each.sum && Number(each.max) < value);
  return stance === "may" && isCount && allows.length > 0 && allows.every(isPast)
    ? { kind: "overstates", severity: "error" }
    : undefined;
}

/** A remark in brackets, or an exception, names currencies that the claim is not about. */
const currenciesOf = ({ scope = "" }: Claim): string[] =>
  hasException(scope.replace(/\bonly\b/gi, "")) || /\bnot\b/i.test(scope)
    ? []
    : currenciesIn(scope.replace(/\([^()]*\)/g, ""));

function byCurrency(claim: Claim, standing: Standing, bounds: readonly Bound[]): Outcome {
  const { allows, asks, prohibitions } = standing;
  const foreign = currenciesOf(claim).find(
    (said) => !allows.some((row) => admitsCurrency(row, said)),
  );
  if (foreign === undefined || allows.length === 0) return undefined;
  const prohibition = prohibitions.find((rule) => speaksOf(foreign, rule, standing.action.id));
  const isAsked =
    allows.some(({ otherwise }) => otherwise) || asks.some((row) => admitsCurrency(row, foreign));
  const level = isAsked && !prohibition ? "ask" : "never";
  const detail = `It ${TREATS[level]} any amount in that currency.`;
  if (FREEDOM[level] < FREEDOM[claim.stance])
    return { kind: "overstates", severity: "error", detail, prohibition };
  // "Ask above $100" lets the reader think that $50 is free.
  if (bounds.length > 0) return { kind: "overstates", severity: "warning", detail };
  return level === claim.stance ? "agrees" : { ...TEXT_ONLY, detail };
}

/** Where each currency has its own limit, only the one that the claim names counts. */
function inItsCurrency(claim: Claim, standing: Standing): Standing {
  const [said, other] = currenciesOf(claim);
  if (said === undefined || other !== undefined) return standing;
  return { ...standing, allows: standing.allows.filter((row) => admitsCurrency(row, said)) };
}

function byName({ stance, scope = "" }: Claim, standing: Standing): Outcome {
  const { action, allows, asks, prohibitions } = standing;
  if (hasException(scope))
    return allows.every((row) => speaksOf(scope, row, action.id)) ? "agrees" : undefined;
  const isMeant = (rule: Scope) => speaksOf(scope, rule, action.id);
  const names = namesIn(scope);
  // Code may as well name a tool or a field, and "main" is a branch only to git.
  const places = names.filter((name) => /[./]/.test(name) || action.id.startsWith("git."));
  const misses = ({ resource }: Scope) =>
    resource !== undefined && places.length > 0 && !places.some((name) => covers(resource, name));
  const serves = (row: GrantRow) => (isMeant(row) || !misses(row)) && !row.except.some(isMeant);
  const prohibition = prohibitions.find(isMeant);
  const [allow, ask] = [allows.find(serves), asks.find(serves)];
  const level = prohibition || !(allow ?? ask) ? "never" : allow ? "may" : "ask";
  const detail = `It ${TREATS[level]} that part.`;
  if (level === stance) return "agrees";
  if (FREEDOM[level] < FREEDOM[stance]) {
    const granted = [...allows, ...asks].flatMap(({ resource = ["**"] }) => resource);
    const isSure =
      stance === "may" &&
      (prohibition || asks.some(isMeant) || liesOutside(granted, bareName(scope)));
    return { kind: "overstates", severity: isSure ? "error" : "warning", detail, prohibition };
  }
  if (allow && isMeant(allow)) {
    const isSure = allow.resource?.some((pattern) => isWholeOf(pattern, bareName(scope)));
    return { kind: "understates", severity: isSure ? "error" : "warning", row: allow };
  }
  return level === "ask" ? { ...TEXT_ONLY, row: ask, detail } : undefined;
}

/** For an action that the agent may do or ask for, at least in part. */
export function judgePart(claim: Claim, whole: Standing): Ruling | undefined {
  const bounds = boundsIn(claim.scope ?? "");
  const foreign = byCurrency(claim, whole, bounds);
  if (foreign !== undefined) return foreign === "agrees" ? undefined : foreign;
  const standing = inItsCurrency(claim, whole);
  const outcomes = [
    byAmount(claim, standing, bounds),
    ...bounds.map((bound) => (bound.per ? byBudget : byCount)(claim, standing, bound)),
    bounds.length === 0 || claim.stance === "may" ? byName(claim, standing) : undefined,
  ];
  const ruling = outcomes.find((outcome) => typeof outcome === "object");
  if (ruling !== undefined)
    return { row: standing === whole ? undefined : standing.allows[0], ...ruling };
  if (outcomes.includes("agrees")) return undefined;
  return FREEDOM[standing.level] > FREEDOM[claim.stance] ? TEXT_ONLY : undefined;
}
