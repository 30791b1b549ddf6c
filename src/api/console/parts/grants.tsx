/** Grants, prohibitions and budgets, in the gate's own phrases. */
import { describeBudget, describeScope } from "../../../domain/phrases.js";
import type { Approvers } from "../../../domain/policy/policy.js";
import { counted, listed, visible } from "../../../domain/text.js";
import { present } from "../../../projections/collections.js";
import type { Balance } from "../../../projections/console/agents.js";
import { capitalised } from "../../../projections/markdown.js";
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

function termsOf(names: Names, row: GrantRow): string[] {
  const { effect, approvers, except, moreExceptions, status } = row;
  const who = approvers && approversOf(names, approvers);
  const past = present([row.otherwise && "these limits", row.pastBudget === "ask" && "its budget"]);
  return present([
    effect === "allow"
      ? `Without asking ${describeScope(row)}`
      : `Asks ${who} ${describeScope(row)}`,
    ...except.map((each) => `Except ${describeScope(each)}`),
    moreExceptions !== undefined && `And ${counted(moreExceptions, "more exception")}`,
    effect === "allow" && who && `Past ${past.join(" or ")}, asks ${who}`,
    row.actions.some((id) => names.action(id)?.enforced === false) &&
      "An instruction only: no tool asks the gate",
    status !== "active" && `Not in force: ${status.replaceAll("_", " ")}`,
  ]).map((line) => `${line.trim()}.`);
}

const originOf = (names: Names, { id, budgets, signer, until }: GrantRow) =>
  present([
    ...budgets.map((budget) => `Budget: ${describeBudget(budget)}.`),
    `Grant ${id}${signer ? `, signed by ${names.person(signer)}` : ""}${until ? `, until ${fullTime(until)}` : ""}.`,
  ]).join(" ");

export function Grant(props: { row: GrantRow; showsMandate?: boolean } & Children) {
  const { row, showsMandate, children } = props;
  const names = useNames();
  const allows = row.effect === "allow";
  return (
    <li class="rule">
      {row.status === "active" ? (
        <Mark tone={allows ? "good" : "wait"} icon={allows ? "check" : "ask"} />
      ) : (
        <Mark tone="quiet" icon="pause" />
      )}
      <div>
        <strong>{titlesOf(names, row.actions)}</strong>
        <p>{termsOf(names, row).join(" ")}</p>
        {showsMandate && <p>{originOf(names, row)}</p>}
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
  const scope = describeScope(row);
  return (
    <li class="rule">
      <Mark tone="bad" icon="never" />
      <div>
        <strong>{titlesOf(useNames(), row.actions)}</strong>
        <p>
          {scope && `Never ${scope}. `}
          {SOURCES[row.source]}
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
