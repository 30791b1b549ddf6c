/**
 * The permission table: Authority compiled, agent by agent as each is first asked about. The gate
 * and the prose both read it. Rules are linked rather than held in arrays, since with thousands
 * of agents a check costs what its memory look-ups cost.
 */

import { entryOf } from "../memo.js";
import { type CatalogueEntry, catalogueEntry, isRecorded } from "../policy/catalogue.js";
import {
  type Agent,
  type Budget,
  type Grant,
  grantId,
  type Mandate,
  type Prohibition,
  type Scope,
} from "../policy/policy.js";
import { type Authority, type Mark, stopOf } from "../state/authority.js";
import { compareText, sortedByKey } from "../text.js";
import { type ArgumentTest, compileConditions } from "./conditions.js";
import { globMatcher, type Matcher, pathMatcher } from "./pattern.js";
import { normalPattern } from "./resource.js";

export interface ScopeTest {
  readonly matcher: Matcher | undefined;
  readonly tests: ArgumentTest | undefined;
  readonly scope: Scope;
}

export interface TableBudget {
  readonly name: string;
  readonly definition: Budget;
  /** The actions that spend from it. */
  readonly actions: readonly string[];
}

export interface TableMandate {
  readonly id: string;
  readonly definition: Mandate;
  readonly starts: number;
  readonly ends: number;
  readonly revoked: Mark | undefined;
  readonly suspended: Mark | undefined;
}

/** One grant, for one action. */
export interface Rule extends ScopeTest {
  /** A revoked `ask` is a hole; a revoked `allow` is kept only to say why nothing allows. */
  readonly kind: "allow" | "ask" | "hole" | "revoked";
  readonly grant: string;
  readonly otherwiseAsk: boolean;
  readonly isMaterial: boolean;
  /** False for an R3 action whose terms are not met: the grant can then only ask. */
  readonly unattended: boolean;
  /** Its mandate has no dates and no run, and is neither revoked nor suspended. */
  readonly alwaysInForce: boolean;
  /** The budgets of its mandate that cover the action. */
  readonly budgets: readonly TableBudget[] | undefined;
  /** The next rule of the same mandate, by grant id. */
  sibling: Rule | undefined;
  /** On a mandate's first rule: the first of the mandate that ends next. */
  nextMandate: Rule | undefined;
  readonly mandate: TableMandate;
}

export interface TableAction extends CatalogueEntry {
  readonly isProhibited: boolean;
  /** Prohibitions on every agent. */
  prohibitions: ScopeTest[] | undefined;
  /** By the agent's `number`. */
  readonly firstRules: Map<number, Rule>;
}

export interface TableAgent {
  /** Cheaper to look up than its id. */
  readonly number: number;
  readonly stop: Mark | undefined;
  /** This agent's own prohibitions, by action. */
  readonly prohibitions: ReadonlyMap<TableAction, readonly ScopeTest[]> | undefined;
  readonly id: string;
  readonly card: Agent;
  /** In the order in which they pay: by end, then by id. */
  readonly mandates: readonly TableMandate[];
  /** The actions that its grants name. */
  readonly granted: readonly TableAction[];
}

/** The instants at which time alone changes what the agent holds. */
export const turningPointsOf = ({ mandates }: TableAgent): number[] =>
  mandates.flatMap(({ starts, ends }) => [starts, ends]);

/** Everything that decides one action for one agent. */
export interface Permission {
  readonly action: TableAction;
  readonly prohibitions: readonly ScopeTest[];
  readonly rules: readonly Rule[];
}

/** Whether the action declares every argument that the conditions name. */
export const canMeet = (action: CatalogueEntry, { when = {} }: Scope): boolean =>
  Object.keys(when).every((name) =>
    action.parameters?.some((each) => each.name === name && isRecorded(each.type)),
  );

/** An action whose closed list lacks an argument never has it, so a restriction on it is moot. */
const canRestrict = (action: CatalogueEntry, { when = {} }: Scope): boolean =>
  Object.keys(when).every((name) => action.parameters?.some((each) => each.name === name) ?? true);

const noRules = () => ({
  actions: new Map<string, TableAction>(),
  agents: new Map<string, TableAgent>(),
  mandateIds: new Map<string, string[]>(),
  expansions: new Map<string, TableAction[]>(),
  matchers: new Map<string, Matcher>(),
  conditions: new Map<string, ArgumentTest | undefined>(),
});

export class Table {
  /** What has been compiled. Tables that differ only in stops, keys and tokens share it. */
  private readonly rules: ReturnType<typeof noRules>;
  private readonly actions: Map<string, TableAction>;
  private readonly agents = new Map<string, TableAgent>();

  constructor(
    readonly authority: Authority,
    earlier?: Table,
  ) {
    const isShared = earlier !== undefined && hasSameRules(earlier.authority, authority);
    this.rules = isShared ? earlier.rules : noRules();
    this.actions = this.rules.actions;
    if (!isShared) this.compileCatalogue();
  }

  action(id: string): TableAction | undefined {
    return this.actions.get(id);
  }

  /** The whole catalogue, by id. */
  catalogue(): TableAction[] {
    return [...this.actions.values()];
  }

  agent(id: string): TableAgent | undefined {
    return this.agents.get(id) ?? this.seat(id);
  }

  /** The catalogue's actions that these patterns name. */
  expand(patterns: readonly string[]): readonly TableAction[] {
    return entryOf(this.rules.expansions, patterns.join(" "), () => {
      if (patterns.some((pattern) => pattern.includes("*"))) {
        const matcher = globMatcher(patterns);
        return this.catalogue().filter(({ id }) => matcher.matches(id));
      }
      return [...new Set(patterns)].sort().flatMap((id) => this.actions.get(id) ?? []);
    });
  }

  permission(agent: TableAgent, action: TableAction): Permission {
    const rules: Rule[] = [];
    for (let first = action.firstRules.get(agent.number); first; first = first.nextMandate) {
      for (let rule: Rule | undefined = first; rule; rule = rule.sibling) rules.push(rule);
    }
    const own = agent.prohibitions?.get(action) ?? [];
    return { action, prohibitions: [...(action.prohibitions ?? []), ...own], rules };
  }

  private seat(id: string): TableAgent | undefined {
    const compiled = this.rules.agents.get(id) ?? this.compileAgent(id);
    if (compiled === undefined) return undefined;
    const stop = stopOf(this.authority, id);
    const agent = compiled.stop === stop ? compiled : { ...compiled, stop };
    this.agents.set(id, agent);
    return agent;
  }

  private compileCatalogue(): void {
    const { authority } = this;
    for (const [id, definition] of sortedByKey(authority.actions)) {
      const { parameters, template } = catalogueEntry(id, definition);
      this.actions.set(id, {
        parameters,
        template,
        isProhibited: definition.risk === "R4",
        prohibitions: undefined,
        firstRules: new Map(),
        id,
        definition,
      });
    }
    for (const [action, tests] of this.compileProhibitions(authority.settings.never ?? [])) {
      action.prohibitions = tests;
    }
    for (const [id, { agent }] of authority.mandates) {
      entryOf(this.rules.mandateIds, agent, () => []).push(id);
    }
  }

  /** Equal patterns and conditions compile once, and all their rules share the result. */
  private compileScope(scope: Scope, loose: boolean): ScopeTest {
    const { resource, when } = scope;
    const coversAll = resource === undefined || (loose && resource.includes("**"));
    return {
      matcher: coversAll
        ? undefined
        : entryOf(this.rules.matchers, `${loose}\0${resource.join("\0")}`, () =>
            pathMatcher(resource.map(normalPattern), loose),
          ),
      tests:
        when &&
        entryOf(this.rules.conditions, `${loose}${JSON.stringify(when)}`, () =>
          compileConditions(when, loose),
        ),
      scope,
    };
  }

  private compileProhibitions(never: readonly Prohibition[]): Map<TableAction, ScopeTest[]> {
    const byAction = new Map<TableAction, ScopeTest[]>();
    for (const prohibition of never) {
      const test = this.compileScope(prohibition, true);
      for (const action of this.expand(prohibition.action)) {
        if (canRestrict(action, prohibition)) entryOf(byAction, action, () => []).push(test);
      }
    }
    return byAction;
  }

  private compileAgent(id: string): TableAgent | undefined {
    const { authority } = this;
    const card = authority.agents.get(id);
    if (card === undefined) return undefined;
    const mandates = (this.rules.mandateIds.get(id) ?? [])
      .map((mandate) => tableMandate(authority, mandate))
      .sort((a, b) => (a.ends === b.ends ? compareText(a.id, b.id) : a.ends - b.ends));
    const number = this.rules.agents.size;
    const granted = new Set<TableAction>();
    for (const mandate of mandates.toReversed()) {
      for (const [action, first] of this.compileMandate(mandate)) {
        first.nextMandate = action.firstRules.get(number);
        action.firstRules.set(number, first);
        granted.add(action);
      }
    }
    const agent: TableAgent = {
      number,
      stop: stopOf(authority, id),
      prohibitions: card.never && this.compileProhibitions(card.never),
      id,
      card,
      mandates,
      granted: [...granted].sort((a, b) => compareText(a.id, b.id)),
    };
    this.rules.agents.set(id, agent);
    return agent;
  }

  private compileMandate(mandate: TableMandate): Map<TableAction, Rule> {
    const { grants, budgets = {} } = mandate.definition;
    const covering = new Map<TableAction, TableBudget[]>();
    for (const [name, definition] of sortedByKey(Object.entries(budgets))) {
      const actions = this.expand(definition.actions);
      const budget = { name, definition, actions: actions.map(({ id }) => id) };
      for (const action of actions) entryOf(covering, action, () => []).push(budget);
    }
    const firstRules = new Map<TableAction, Rule>();
    for (const [name, grant] of sortedByKey(Object.entries(grants)).reverse()) {
      const id = grantId(mandate.id, name);
      const asks = grant.ask !== undefined;
      const kind = KINDS[asks ? "ask" : "allow"][this.authority.revoked.has(id) ? 1 : 0];
      const test = this.compileScope(grant, asks);
      for (const action of this.expand(grant.ask ?? grant.allow ?? [])) {
        if (!(asks ? canRestrict : canMeet)(action, grant)) continue;
        const rule = compileRule({ id, kind, grant, test }, action, mandate, covering.get(action));
        rule.sibling = firstRules.get(action);
        firstRules.set(action, rule);
      }
    }
    return firstRules;
  }
}

const KINDS = { allow: ["allow", "revoked"], ask: ["ask", "hole"] } as const;

function tableMandate(authority: Authority, id: string): TableMandate {
  const definition = authority.mandates.get(id) as Mandate;
  return {
    id,
    definition,
    starts: definition.starts ?? Number.NEGATIVE_INFINITY,
    ends: definition.ends ?? Number.POSITIVE_INFINITY,
    revoked: authority.revoked.get(id),
    suspended: authority.suspended.get(id),
  };
}

function compileRule(
  { id, kind, grant, test }: { id: string; kind: Rule["kind"]; grant: Grant; test: ScopeTest },
  action: TableAction,
  mandate: TableMandate,
  budgets: readonly TableBudget[] | undefined,
): Rule {
  const { starts, ends, run } = mandate.definition;
  const isMaterial = action.definition.risk === "R3";
  // The caller names the run, so a per-run budget alone bounds nothing.
  const meetsTerms =
    grant.allow?.includes(action.id) === true &&
    ends !== undefined &&
    budgets?.some(({ definition }) => definition.per !== "run") === true;
  return {
    matcher: test.matcher,
    tests: test.tests,
    kind,
    grant: id,
    otherwiseAsk: grant.otherwise === "ask",
    isMaterial,
    unattended: !isMaterial || meetsTerms,
    alwaysInForce: (starts ?? ends ?? run ?? mandate.revoked ?? mandate.suspended) === undefined,
    budgets,
    sibling: undefined,
    nextMandate: undefined,
    mandate,
    scope: grant,
  };
}

/** No rule reads `people`, but the version of an agent's prose is remembered by its compiled form. */
const RULE_PARTS = ["people", "actions", "agents", "mandates", "revoked", "suspended"] as const;

/** Their values never change, so the same value is the same rule. */
function hasSameEntries(a: ReadonlyMap<string, unknown>, b: ReadonlyMap<string, unknown>): boolean {
  if (a.size !== b.size) return false;
  for (const [id, value] of a) if (b.get(id) !== value) return false;
  return true;
}

const hasSameRules = (a: Authority, b: Authority): boolean =>
  a.settings === b.settings && RULE_PARTS.every((part) => hasSameEntries(a[part], b[part]));

const tables = new WeakMap<Authority, Table>();
const latestBySettings = new WeakMap<object, Table>();

export function tableOf(authority: Authority): Table {
  let table = tables.get(authority);
  if (table === undefined) {
    table = new Table(authority, latestBySettings.get(authority.settings));
    tables.set(authority, table);
    latestBySettings.set(authority.settings, table);
  }
  return table;
}
