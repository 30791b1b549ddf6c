/**
 * What a policy says of a complete operation, read straight from its grants. It uses neither the
 * table nor the gate: a trial that asked the gate what to expect of the gate could never fail.
 */
import Big from "big.js";
import * as E from "fp-ts/lib/Either.js";
import { MAX_RECORDED_SIZE } from "../../domain/gate/authorize.js";
import { type Operation, readCall } from "../../domain/gate/call.js";
import { compileConditions, conditionsFit, YES } from "../../domain/gate/conditions.js";
import { type Facts, readFacts } from "../../domain/gate/facts.js";
import { globMatcher, type Matcher, pathMatcher } from "../../domain/gate/pattern.js";
import { coversLoosely, normalPattern } from "../../domain/gate/resource.js";
import { entryOf } from "../../domain/memo.js";
import { type CatalogueEntry, catalogueEntry, isRecorded } from "../../domain/policy/catalogue.js";
import {
  type Grant,
  grantId,
  type Mandate,
  type Policy,
  type Scope,
} from "../../domain/policy/policy.js";
import type { Reason, Verdict } from "../../domain/verdict.js";
import { grouped } from "../../projections/collections.js";

export interface Expected {
  readonly verdict: Verdict;
  /** Any of these is right. With none, any reason is. */
  readonly reasons: readonly Reason[];
}

export interface HeldGrant {
  readonly id: string;
  readonly grant: Grant;
  readonly mandate: Mandate;
}

export interface Reading extends Expected {
  /** The grants in force that take the operation in. */
  readonly grants: readonly HeldGrant[];
}

const expansions = new WeakMap<object, Matcher>();

export const names = (patterns: readonly string[], action: string): boolean =>
  entryOf(expansions, patterns, () => globMatcher(patterns)).matches(action);

export const actionsOf = (grant: Grant): readonly string[] => grant.allow ?? grant.ask ?? [];

const compile = ({ resource, when }: Scope, loose: boolean) => ({
  matcher: resource && pathMatcher(resource.map(normalPattern), loose),
  tests: when && compileConditions(when, loose),
});

// A rule is either a restriction or an `allow`, so its scope is only ever compiled one way.
const compiled = new WeakMap<Scope, ReturnType<typeof compile>>();

function fit(scope: Scope, loose: boolean, { resource, args }: Facts) {
  const { matcher, tests } = entryOf(compiled, scope, () => compile(scope, loose));
  const name = resource?.name ?? "";
  return {
    isLocated: !matcher || (loose ? coversLoosely(matcher, name) : matcher.matches(name)),
    isMet: conditionsFit(tests, args) === YES,
  };
}

function restricts(scope: Scope, facts: Facts): boolean {
  const { isLocated, isMet } = fit(scope, true, facts);
  return isLocated && isMet;
}

const declares = ({ parameters }: CatalogueEntry, { when = {} }: Scope): boolean =>
  Object.keys(when).every((name) =>
    parameters?.some((each) => each.name === name && isRecorded(each.type)),
  );

type Offer = "must ask" | "allow" | "ask" | "no room";

/** `times` is how often the budgets must bear the operation. */
function offerOf(
  { grant, mandate }: HeldGrant,
  action: CatalogueEntry,
  facts: Facts,
  times: number,
): Offer | undefined {
  if (grant.ask) return restricts(grant, facts) ? "must ask" : undefined;
  const { isLocated, isMet } = fit(grant, false, facts);
  if (!isLocated) return undefined;
  if (!isMet) return grant.otherwise;
  const budgets = Object.values(mandate.budgets ?? {}).filter((b) => names(b.actions, action.id));
  const hasRoom = budgets.every(({ sum, max }) =>
    new Big(sum === undefined ? 1 : (facts.args[sum] as number)).times(times).lte(max),
  );
  if (action.definition.risk !== "R3") return hasRoom ? "allow" : (grant.otherwise ?? "no room");
  const isBounded = mandate.ends !== undefined && budgets.some(({ per }) => per !== "run");
  return hasRoom && isBounded && grant.allow?.includes(action.id) ? "allow" : "ask";
}

/** Rules read such a number in one way only. */
const isPlainNumber = (value: unknown) =>
  typeof value !== "number" || (value >= 0 && Number(value.toPrecision(15)) === value);

/** Nothing, unless the operation has every fact that a rule could ask for, beyond doubt. */
function completeFacts(action: CatalogueEntry, operation: Operation): Facts | undefined {
  const facts = readFacts(action, operation, operation.run);
  const isComplete =
    E.isRight(readCall(operation)) &&
    JSON.stringify(operation).length < MAX_RECORDED_SIZE / 2 &&
    facts.defect === undefined &&
    facts.resource?.escapes === false &&
    Object.values(facts.args).every(isPlainNumber);
  return isComplete ? facts : undefined;
}

const isInForce = ({ starts = -Infinity, ends = Infinity }: Mandate, now: number) =>
  starts <= now && now < ends;

export class Reader {
  private readonly byAgent = new Map<string, HeldGrant[]>();
  private readonly byAction = new Map<string, HeldGrant[]>();

  constructor(readonly policy: Policy) {
    for (const [id, mandate] of policy.mandates) {
      const held = entryOf(this.byAgent, mandate.agent, () => []);
      for (const [name, grant] of Object.entries(mandate.grants)) {
        held.push({ id: grantId(id, name), grant, mandate });
      }
    }
  }

  grantsOf(agent: string): readonly HeldGrant[] {
    return this.byAgent.get(agent) ?? [];
  }

  prohibitionsOn(agent: string) {
    const { settings, agents } = this.policy;
    return [...(settings.never ?? []), ...(agents.get(agent)?.never ?? [])];
  }

  /** On a ledger where nothing has happened yet. Nothing, if the answer is not plain. */
  read(operation: Operation, now: number, times = 1): Reading | undefined {
    const definition = this.policy.actions.get(operation.action);
    if (definition === undefined) return undefined;
    const action = catalogueEntry(operation.action, definition);
    const facts = completeFacts(action, operation);
    if (facts === undefined) return undefined;
    const isProhibited = this.prohibitionsOn(operation.agent).some(
      (never) => names(never.action, action.id) && restricts(never, facts),
    );
    if (isProhibited || definition.risk === "R4") {
      return { verdict: "block", reasons: ["prohibited"], grants: [] };
    }
    const named = this.naming(operation.agent, action);
    const offers = named.flatMap((held) => {
      const offer = offerOf(held, action, facts, times);
      return offer ? [{ ...held, offer }] : [];
    });
    const applies = ({ mandate }: HeldGrant) =>
      isInForce(mandate, now) && (mandate.run ?? operation.run) === operation.run;
    const grants = offers.filter(applies);
    const answers = grouped(grants, ({ mandate }) => mandate).flatMap((group) =>
      group.some(({ offer }) => offer === "must ask") ? "ask" : group.map(({ offer }) => offer),
    );
    if (answers.includes("allow")) return { verdict: "allow", reasons: ["granted"], grants };
    if (answers.includes("ask")) {
      return { verdict: "needs_approval", reasons: ["approval_required"], grants };
    }
    if (answers.length > 0) return { verdict: "block", reasons: ["budget_exhausted"], grants };
    const reason = missReason(offers, named.some(applies), operation, now);
    return { verdict: "block", reasons: [reason], grants };
  }

  private naming(agent: string, action: CatalogueEntry): HeldGrant[] {
    return entryOf(this.byAction, `${agent} ${action.id}`, () =>
      this.grantsOf(agent).filter(
        ({ grant }) => names(actionsOf(grant), action.id) && declares(action, grant),
      ),
    );
  }
}

/** `matching` take the operation in, but at another time or in another run. */
function missReason(
  matching: readonly HeldGrant[],
  isActionHeld: boolean,
  { run }: Operation,
  now: number,
): Reason {
  const mandates = matching.map(({ mandate }) => mandate);
  const lapsed = mandates.filter((mandate) => (mandate.run ?? run) === run);
  if (lapsed.some(({ ends = Infinity }) => ends <= now)) return "expired";
  if (lapsed.length > 0) return "not_yet_valid";
  const isOtherRun = mandates.some((mandate) => isInForce(mandate, now));
  return isActionHeld || isOtherRun ? "outside_limits" : "not_granted";
}
