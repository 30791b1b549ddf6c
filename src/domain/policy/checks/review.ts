/** What the checks of one policy share: the policy, its damage, and the problems found so far. */

import { MAX_ERRORS } from "../../codec.js";
import { entryOf } from "../../memo.js";
import { quoted, suggestion } from "../../text.js";
import type { CatalogueEntry } from "../catalogue.js";
import { type Category, holdersOf, type Policy } from "../policy.js";
import type { Damage, Path } from "./damage.js";
import { type Selection, Selector } from "./selection.js";

export interface Problem {
  /** Keys and list indexes, as in the file. The last key may be one that is missing there. */
  readonly path: string[];
  /** The cause, then a likely fix. */
  readonly message: string;
  /** The last key is at fault, rather than its value. */
  readonly onKey?: true;
}

/** Names compared in all, since every unknown name against every known one is quadratic. */
const MAX_COMPARISONS = 1_000_000;

const NOUNS = { people: "person", agents: "agent", actions: "action" } as const;
type Section = keyof typeof NOUNS;

export class Review {
  readonly problems: Problem[] = [];
  readonly selector: Selector;
  private readonly holderCounts = new Map<Category, number>();
  private comparisons = 0;

  constructor(
    readonly policy: Policy,
    private readonly damage: Damage,
  ) {
    this.selector = new Selector(policy.actions);
  }

  get isFull(): boolean {
    return this.problems.length >= MAX_ERRORS;
  }

  isSound(...path: Path): boolean {
    return this.damage.isSound(path);
  }

  /** Whether this field was read in every action of the selection. */
  isSoundIn(selection: Selection, field: string): boolean {
    const isDamaged = ({ id }: CatalogueEntry) => !this.isSound("actions", id, field);
    return selection.find(`damaged ${field}`, isDamaged) === undefined;
  }

  holders(category: Category): number {
    return entryOf(this.holderCounts, category, () => holdersOf(this.policy, category).length);
  }

  report(path: Path, message: string, onKey?: true): void {
    if (this.isFull || !this.damage.isSound(path)) return;
    this.problems.push({ path: [...path], message, ...(onKey && { onKey }) });
  }

  /** ` Did you mean "x"?`, or else the other advice. */
  hint(word: string, known: readonly ReadonlyMap<string, unknown>[], advice: string): string {
    if (this.comparisons > MAX_COMPARISONS) return ` ${advice}`;
    const names = known.flatMap((each) => [...each.keys()]);
    this.comparisons += names.length;
    return suggestion(word, names) || ` ${advice}`;
  }

  /** Reports an id that none of these sections holds. */
  refer(path: Path, id: string | undefined, ...sections: Section[]): void {
    const known = sections.map((section) => this.policy[section]);
    if (id === undefined || known.some((entries) => entries.has(id))) return;
    if (!sections.every((section) => this.isSound(section, id))) return;
    const noun = sections.map((section) => NOUNS[section]).join(" or ");
    const other = (["people", "agents"] as const).find((each) => this.policy[each].has(id));
    const hint =
      other && noun !== "action"
        ? ` That id is under "${other}": name one from "${sections[0]}".`
        : this.hint(id, known, `Add it under "${sections.join('" or "')}".`);
    this.report(path, `There is no ${noun} ${quoted(id)}.${hint}`);
  }

  /** The actions that a list of patterns names. Reports each pattern that names none. */
  select(path: Path, patterns: readonly string[]): Selection {
    const selection = this.selector.select(patterns);
    if (selection.isComplete) return selection;
    for (const [index, pattern] of patterns.entries()) {
      if (this.selector.matching(pattern).length > 0) continue;
      const place = [...path, `${index}`];
      if (!pattern.includes("*")) this.refer(place, pattern, "actions");
      else if (this.isSound("actions", pattern)) {
        this.report(place, `${quoted(pattern)} matches no action.${this.wildcardHint(pattern)}`);
      }
    }
    return selection;
  }

  private wildcardHint(pattern: string): string {
    const families = new Map<string, unknown>();
    if (this.comparisons <= MAX_COMPARISONS) {
      this.comparisons += this.policy.actions.size;
      const depth = pattern.split(".").length - 1;
      for (const id of this.policy.actions.keys()) {
        families.set([...id.split(".").slice(0, depth), "*"].join("."), id);
      }
      families.delete("*");
      families.delete(pattern);
    }
    return this.hint(pattern, [families], 'Correct it, or add such an action under "actions".');
  }
}
