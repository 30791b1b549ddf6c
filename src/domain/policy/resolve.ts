/** From what a file says to a checked Policy: decode it, resolve it, then check what it means. */

import * as E from "fp-ts/lib/Either.js";
import type * as t from "io-ts";
import { formatInstant, readMoment } from "../calendar.js";
import { pathOf, wrongKeyOf } from "../codec.js";
import { entryOf } from "../memo.js";
import { withoutAbsent } from "../objects.js";
import { quoted, shortened, sortedByKey, suggestion, visible } from "../text.js";
import { checkPolicy, type Problem } from "./check.js";
import { Damage, type Path } from "./checks/damage.js";
import { Selector } from "./checks/selection.js";
import {
  type Agent,
  type ArgumentType,
  type Condition,
  DEFAULT_TIMEZONE,
  type Mandate,
  type Policy,
  PolicyFile,
  type Prohibition,
  type Scope,
  type WrittenMandate,
} from "./policy.js";
import { DAY, Flag, Quantity } from "./values.js";

const mapEntries = <A, B>(
  entries: Readonly<Record<string, A>> | undefined,
  change: (value: A, key: string) => B,
) => Object.entries(entries ?? {}).map(([key, value]): [string, B] => [key, change(value, key)]);

/** Abbreviations are refused: to the zone tables, BST is Bangladesh and IST is India. */
export function readZone(text: string): E.Either<string, string> {
  const known = E.tryCatch(
    () => new Intl.DateTimeFormat("en", { timeZone: text }).resolvedOptions().timeZone,
    () => undefined,
  );
  if (E.isRight(known) && /\/|^(UTC|GMT|[CEW]ET)$/i.test(text)) {
    // Only the case is corrected: which of a zone's names is preferred differs between machines.
    return E.right(known.right.toLowerCase() === text.toLowerCase() ? known.right : text);
  }
  const hint =
    suggestion(text, Intl.supportedValuesOf("timeZone")) ||
    " Write UTC, or a region and city such as Europe/Warsaw.";
  return E.left(`${quoted(text)} is not the name of a time zone.${hint}`);
}

export const readDate = (text: string): E.Either<string, string> =>
  E.flatMap(readMoment(text, "UTC", "start"), (time) =>
    time % DAY === 0
      ? E.right(formatInstant(time).slice(0, 10))
      : E.left(`${quoted(text)} has a time of day. Write only the date: YYYY-MM-DD.`),
  );

/** A literal that does not fit its type stays as it is, for the checks to report. */
function typedCondition(condition: Condition, type: ArgumentType | undefined): Condition {
  if (type !== "number" && type !== "boolean") return condition;
  const typed = (literal: string | number | boolean) => {
    const result: t.Validation<number | boolean> =
      type === "number" ? Quantity.decode(literal) : Flag.decode(literal);
    return E.isRight(result) ? result.right : literal;
  };
  return {
    ...condition,
    ...(condition.equals !== undefined && { equals: typed(condition.equals) }),
    ...(condition.in && { in: condition.in.map(typed) }),
  };
}

class Resolver {
  readonly problems: Problem[] = [];
  readonly policy: Policy;
  private readonly selector: Selector;
  private readonly zone: string | undefined;
  /** Zone look-ups are slow, and many mandates share their dates. */
  private readonly moments = new Map<string, E.Either<string, number>>();

  constructor(file: PolicyFile) {
    const { $schema: _, version: __, people, actions, agents, mandates, ...settings } = file;
    const catalogue = new Map(Object.entries(actions ?? {}));
    this.selector = new Selector(catalogue);
    this.zone = this.read(["timezone"], settings.timezone, readZone);
    this.policy = {
      settings: withoutAbsent({
        ...settings,
        timezone: this.zone,
        never: this.prohibitions(settings.never),
      }),
      people: new Map(Object.entries(people ?? {})),
      actions: catalogue,
      agents: new Map(mapEntries(agents, (agent, id) => this.agent(id, agent))),
      mandates: new Map(mapEntries(mandates, (mandate, id) => this.mandate(id, mandate))),
    };
  }

  private read<A>(
    path: Path,
    text: string | undefined,
    reader: (text: string) => E.Either<string, A>,
  ): A | undefined {
    if (text === undefined) return undefined;
    const result = reader(text);
    if (E.isRight(result)) return result.right;
    this.problems.push({ path: [...path], message: result.left });
    return undefined;
  }

  private moment(path: Path, written: string | undefined, edge: "start" | "end") {
    return this.read(path, written, (text) =>
      entryOf(this.moments, `${edge} ${text}`, () =>
        readMoment(text, this.zone ?? DEFAULT_TIMEZONE, edge),
      ),
    );
  }

  /** The gate compares with ===, so each literal takes the type of its argument. */
  private scope<Rule extends Scope>(rule: Rule, patterns: readonly string[] = []): Rule {
    if (rule.when === undefined) return rule;
    const declared = this.selector.select(patterns).arguments;
    const when = mapEntries(rule.when, (condition, name) => {
      const [type] = declared.get(name)?.keys() ?? [];
      return typedCondition(condition, type);
    });
    return { ...rule, when: Object.fromEntries(sortedByKey(when)) };
  }

  private prohibitions(never: readonly Prohibition[] | undefined) {
    return never?.map((prohibition) => this.scope(prohibition, prohibition.action));
  }

  private agent(id: string, agent: Agent): Agent {
    return withoutAbsent({
      ...agent,
      review_by: this.read(["agents", id, "review_by"], agent.review_by, readDate),
      never: this.prohibitions(agent.never),
    });
  }

  private mandate(id: string, { from, until, ...mandate }: WrittenMandate): Mandate {
    return withoutAbsent({
      ...mandate,
      grants: Object.fromEntries(
        mapEntries(mandate.grants, (grant) => this.scope(grant, grant.allow ?? grant.ask)),
      ),
      starts: this.moment(["mandates", id, "from"], from, "start"),
      ends: this.moment(["mandates", id, "until"], until, "end"),
    });
  }
}

/** A codec does not know the name of its field, so the message gains it here. */
function shapeProblem(error: t.ValidationError): Problem {
  const path = pathOf(error);
  const message = error.message ?? "";
  const field = path.findLast((key) => !/^\d+$/.test(key));
  if (wrongKeyOf(error)) return { path, message, onKey: true };
  return { path, message: field ? `${visible(shortened(field, 120))}: ${message}` : message };
}

/**
 * Takes parsed YAML or JSON whose single values are still text, and gives all problems at once.
 * `repeated` holds the keys that were typed twice, of which `written` has only the last.
 */
export function resolvePolicy(
  written: unknown,
  repeated: readonly Path[],
): E.Either<Problem[], Policy> {
  const decoded = PolicyFile.decode(written);
  const errors = E.isLeft(decoded) ? decoded.left : [];
  const damage = Damage.of(errors);
  const file = E.isLeft(decoded) ? PolicyFile.decode(damage.mend(written)) : decoded;
  const shapeProblems = errors.map(shapeProblem);
  // With more errors than are collected, some are left unmended.
  if (E.isLeft(file)) return E.left(shapeProblems);
  const { policy, problems: unresolved } = new Resolver(file.right);
  for (const path of [...repeated, ...unresolved.map((problem) => problem.path)]) damage.mark(path);
  const problems = [...shapeProblems, ...unresolved, ...checkPolicy(policy, damage)];
  return problems.length > 0 ? E.left(problems) : E.right(policy);
}
