/** Grants, prohibitions and budgets, in the gate's own phrases. */
import { describeBudget, describeCondition } from "../../../domain/phrases.js";
import type { Approvers, Scope } from "../../../domain/policy/policy.js";
import { counted, listed, visible } from "../../../domain/text.js";
import { type Group, present } from "../../../projections/collections.js";
import type { Balance } from "../../../projections/console/agents.js";
import { capitalised, code } from "../../../projections/markdown.js";
import type { GrantRow, ProhibitionRow } from "../../../projections/permissions/permissions.js";
import { type Names, useNames } from "../data/names.js";
import { type Children, Mark } from "./common.js";
import { fullTime } from "./time.js";

const MAX_TITLES = 8;

export function titlesOf(names: Names, actions: readonly string[]): string {
  const rest = actions.length - MAX_TITLES;
  const shown = actions.slice(0, rest > 1 ? MAX_TITLES : undefined);
  const [first = "", ...others] = shown;
  const more = rest > 1 ? [`${rest} more`] : [];
  return listed([names.title(first), ...others.map(names.verb), ...more], "and");
}

const approversOf = (names: Names, { people, quorum }: Approvers) =>
  quorum === 1 || quorum === people.length
    ? names.people(people, quorum === 1 ? "or" : "and")
    : `any ${quorum} of ${names.people(people, "and")}`;

/** Names and values are set apart as code. `code` spells out any backtick inside one. */
function Limits({ of: { resource, when = {} } }: { of: Scope }) {
  const conditions = Object.entries(when).map(
    ([name, condition]) => `${code(name)} ${describeCondition(condition, code)}`,
  );
  const text = present([
    resource && ` on ${listed(resource.map(code), "or")}`,
    conditions.length > 0 && ` when ${conditions.join(" and ")}`,
  ]).join("");
  return <>{text.split("`").map((part, at) => (at % 2 ? <code key={at}>{part}</code> : part))}</>;
}

const EXCEPTIONS = { never: "prohibited", hole: "no longer granted", ask: "needs approval" };

function Terms({ row }: { row: GrantRow }) {
  const { effect, approvers, except, moreExceptions, status } = row;
  const names = useNames();
  const who = approvers && approversOf(names, approvers);
  const past = present([row.otherwise && "these limits", row.pastBudget === "ask" && "its budget"]);
  const notes = present([
    moreExceptions !== undefined && `And ${counted(moreExceptions, "more exception")}.`,
    effect === "allow" && who && `Past ${past.join(" or ")}, asks ${who}.`,
    row.actions.some((id) => names.action(id)?.enforced === false) &&
      "An instruction only: no tool asks the gate.",
    status !== "active" && `Not in force: ${status.replaceAll("_", " ")}.`,
  ]);
  return (
    <p>
      {effect === "allow" ? "Without asking" : `Asks ${who}`}
      <Limits of={row} />
      {except.map((each, index) => (
        <span key={index}>
          ; {EXCEPTIONS[each.kind]}
          <Limits of={each} />
        </span>
      ))}
      . {notes.join(" ")}
    </p>
  );
}

const originOf = (names: Names, { id, budgets, signer, until }: GrantRow) =>
  present([
    ...budgets.map((budget) => `Budget: ${describeBudget(budget)}.`),
    `Grant ${id}${signer ? `, signed by ${names.person(signer)}` : ""}${until ? `, until ${fullTime(until)}` : ""}.`,
  ]).join(" ");

const LOOKS = {
  allow: { tone: "good", icon: "check" },
  ask: { tone: "wait", icon: "ask" },
  paused: { tone: "quiet", icon: "pause" },
} as const;

/** One grant has a row for each set of its actions that share their terms. */
export function Grant(props: { rows: Group<GrantRow>; showsMandate?: boolean } & Children) {
  const { rows, showsMandate, children } = props;
  const names = useNames();
  return (
    <li class="rule">
      <div class="rules">
        {rows.map((row) => (
          <div class="rule" key={row.actions[0]}>
            <Mark {...LOOKS[row.status === "active" ? row.effect : "paused"]} />
            <div>
              <strong>{titlesOf(names, row.actions)}</strong>
              <Terms row={row} />
              {showsMandate && <p>{originOf(names, row)}</p>}
            </div>
          </div>
        ))}
      </div>
      {children}
    </li>
  );
}

const SOURCES = {
  risk: "Nobody can grant or approve this.",
  policy: "Prohibited for every agent.",
  agent: "Prohibited for this agent.",
};

export function Prohibition({ row }: { row: ProhibitionRow }) {
  return (
    <li class="rule">
      <Mark tone="bad" icon="never" />
      <div>
        <strong>{titlesOf(useNames(), row.actions)}</strong>
        <p>
          Never
          <Limits of={row} />. {SOURCES[row.source]}
        </p>
      </div>
    </li>
  );
}

const PERIODS = {
  hour: "this hour",
  day: "today",
  week: "this week",
  month: "this month",
  total: "in all",
  run: "",
};

export function Budget({ balance }: { balance: Balance }) {
  const { actions, used, left, max, per, sum, share } = balance;
  const title = titlesOf(useNames(), actions);
  return (
    <div class="budget">
      <p>
        <span>
          {title}
          {sum !== undefined && `: ${visible(sum)}`}
        </span>
        <strong>
          {left === undefined ? capitalised(describeBudget(balance)) : `${left} left`}
        </strong>
      </p>
      {used !== undefined && (
        <>
          <svg class={`meter ${share < 0.8 ? "good" : "wait"}`} aria-hidden="true">
            <rect width={`${100 * share}%`} height="100%" />
          </svg>
          <small>
            {used} of {max} used {PERIODS[per]}
          </small>
        </>
      )}
    </div>
  );
}
