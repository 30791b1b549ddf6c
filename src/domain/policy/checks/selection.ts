/** The actions that a rule names, worked out once for all the rules that name the same ones. */

import { globMatcher } from "../../gate/pattern.js";
import { entryOf } from "../../memo.js";
import { sortedByKey } from "../../text.js";
import { type CatalogueEntry, catalogueEntry } from "../catalogue.js";
import type { Action, ArgumentType } from "../policy.js";

/** The text before a pattern's first wildcard. */
export const headOf = (pattern: string): string => pattern.split("*", 1)[0] as string;

export class Selection {
  private declared: Map<string, Map<ArgumentType, CatalogueEntry>> | undefined;
  private members: Set<CatalogueEntry> | undefined;
  private readonly searches = new Map<string, CatalogueEntry | undefined>();

  constructor(
    readonly id: number,
    readonly actions: readonly CatalogueEntry[],
    /** Those named without a wildcard. */
    readonly named: readonly CatalogueEntry[],
    /** Every pattern matched an action. */
    readonly isComplete: boolean,
  ) {}

  has(action: CatalogueEntry): boolean {
    this.members ??= new Set(this.actions);
    return this.members.has(action);
  }

  /** Each argument that these actions declare: its types, and an action that gives it each. */
  get arguments(): ReadonlyMap<string, ReadonlyMap<ArgumentType, CatalogueEntry>> {
    if (this.declared !== undefined) return this.declared;
    this.declared = new Map();
    for (const action of this.actions) {
      for (const { name, type } of action.parameters ?? []) {
        const types = entryOf(this.declared, name, () => new Map());
        if (!types.has(type)) types.set(type, action);
      }
    }
    return this.declared;
  }

  /** The first action that passes a test. The answer is kept under the question's name. */
  find(question: string, test: (action: CatalogueEntry) => boolean): CatalogueEntry | undefined {
    if (this.actions.length < 8) return this.actions.find(test);
    return entryOf(this.searches, question, () => this.actions.find(test));
  }
}

export class Selector {
  private readonly sorted: readonly CatalogueEntry[];
  private readonly matches = new Map<string, CatalogueEntry[]>();
  private readonly selections = new Map<string, Selection>();

  constructor(actions: ReadonlyMap<string, Action>) {
    this.sorted = sortedByKey(actions).map(([id, action]) => catalogueEntry(id, action));
  }

  matching(pattern: string): readonly CatalogueEntry[] {
    return entryOf(this.matches, pattern, () => {
      const head = headOf(pattern);
      const end = head === pattern ? `${head}\0` : `${head}\uffff`;
      const matcher = globMatcher([pattern]);
      return this.sorted
        .slice(this.firstFrom(head), this.firstFrom(end))
        .filter(({ id }) => matcher.matches(id));
    });
  }

  select(patterns: readonly string[]): Selection {
    return entryOf(this.selections, patterns.join(" "), () => {
      const union = (some: readonly string[]) => [
        ...new Set(some.flatMap((pattern) => this.matching(pattern))),
      ];
      return new Selection(
        this.selections.size,
        union(patterns),
        union(patterns.filter((pattern) => !pattern.includes("*"))),
        patterns.length > 0 && patterns.every((pattern) => this.matching(pattern).length > 0),
      );
    });
  }

  private firstFrom(id: string): number {
    let [low, high] = [0, this.sorted.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if ((this.sorted[middle] as CatalogueEntry).id < id) low = middle + 1;
      else high = middle;
    }
    return low;
  }
}
