/** Mandates, with their grants and budgets. */

import { counted, quoted } from "../../text.js";
import { type CatalogueEntry, typeOf } from "../catalogue.js";
import { type Budget, type Grant, type Mandate, stewardsOf } from "../policy.js";
import { fallsToStewards } from "./actions.js";
import type { Path } from "./damage.js";
import type { Bans } from "./prohibitions.js";
import type { Review } from "./review.js";
import { checkScope, isGrantable, type ScopedRule } from "./scope.js";
import type { Selection } from "./selection.js";

function checkForm(review: Review, path: Path, { allow, ask, otherwise }: Grant): void {
  if (allow && ask) {
    const message = 'A grant has "allow" or "ask", not both. Split it into two grants.';
    review.report([...path, "ask"], message, true);
  } else if (ask && otherwise) {
    const message = '"otherwise" does nothing on a grant that asks. Remove it, or use "allow".';
    review.report([...path, "otherwise"], message, true);
  } else if (!allow && !ask && review.isSound(...path, "ask")) {
    review.report([...path, "allow"], 'This grant names no action. Add "allow" or "ask".');
  }
}

function checkRisk(review: Review, { path, kind, selection }: ScopedRule, grant: Grant): void {
  const isVoid = selection.isComplete && !selection.find("grantable", isGrantable);
  if (!isVoid && selection.named.every(isGrantable)) return;
  for (const [index, pattern] of (grant.allow ?? grant.ask ?? []).entries()) {
    const isExact = !pattern.includes("*");
    if (isExact ? review.policy.actions.get(pattern)?.risk !== "R4" : !isVoid) continue;
    const cause = isExact ? `${pattern} is R4` : `${quoted(pattern)} matches only R4 actions`;
    review.report(
      [...path, kind, `${index}`],
      `${cause}, which cannot be granted or approved. Remove it, or lower the risk.`,
    );
  }
}

function checkBans(review: Review, { path, kind, scope, selection }: ScopedRule, bans: Bans) {
  if (!selection.isComplete || !bans.cover(selection, scope.resource)) return;
  review.report(
    [...path, kind],
    'This grant can never apply: a prohibition under "never" covers all of it. Remove the grant, or narrow the prohibition.',
  );
}

/** An action with no approvers of its own falls to the owner and deputy of whoever asks. */
function checkStewards(review: Review, rule: ScopedRule, grant: Grant, id: string): void {
  const agent = review.policy.agents.get(id);
  if (agent === undefined || !review.isSound("agents", id, "deputy")) return;
  const stewards = stewardsOf(agent).length;
  const asks = (grant.ask ?? grant.otherwise) !== undefined;
  const stuck = rule.selection.find(`stuck ${stewards} ${asks}`, (action) => {
    const { risk, quorum = 1 } = action.definition;
    const mayAsk = risk === "R3" || (asks && risk !== "R4");
    return quorum > stewards && mayAsk && fallsToStewards(review, action.id, action.definition);
  });
  if (stuck === undefined) return;
  const cause = `${stuck.id} has a quorum of ${stuck.definition.quorum}, and only ${counted(stewards, "person", "people")} can approve it for ${id}.`;
  review.report(
    [...rule.path, rule.kind],
    `${cause} Give the action "approvers", or lower its quorum.`,
  );
}

function checkGrant(review: Review, path: Path, grant: Grant, agent: string, bans: Bans) {
  checkForm(review, path, grant);
  const kind = grant.allow ? "allow" : "ask";
  const selection = review.select([...path, kind], grant[kind] ?? []);
  const rule = { path, kind, scope: grant, selection } as const;
  checkScope(review, rule);
  checkRisk(review, rule, grant);
  checkBans(review, rule, bans);
  checkStewards(review, rule, grant, agent);
}

/** `granted` is absent where a grant is at fault, so that what the mandate grants is unknown. */
function checkBudget(review: Review, path: Path, budget: Budget, granted?: Selection) {
  const selection = review.select([...path, "actions"], budget.actions);
  if (!selection.isComplete) return;
  const spends = (action: CatalogueEntry) => granted?.has(action) === true && isGrantable(action);
  if (granted !== undefined && !selection.find(`spends ${granted.id}`, spends)) {
    const message =
      "This budget covers nothing that its mandate grants. Name a granted action, or move it to the mandate that grants these.";
    review.report([...path, "actions"], message);
  }
  const { sum } = budget;
  if (sum === undefined || !review.isSoundIn(selection, "args")) return;
  // The gate refuses an operation that a budget cannot measure.
  const lacksSum = (action: CatalogueEntry) => typeOf(action, sum) !== "number";
  const unfit =
    selection.named.find(lacksSum) ??
    selection.find(`lacks ${sum} ${granted?.id}`, (action) => spends(action) && lacksSum(action));
  if (unfit === undefined) return;
  const type = typeOf(unfit, sum);
  const known = review.selector.select([unfit.id]).arguments;
  review.report(
    [...path, "sum"],
    type === undefined
      ? `${unfit.id} declares no argument ${quoted(sum)} to add up.${review.hint(sum, [known], 'Add it to its "args" as a number, or leave that action out of the budget.')}`
      : `${quoted(sum)} of ${unfit.id} is ${type}, and only a number can be added up. Declare it a number, or remove "sum" to count operations.`,
  );
}

export function checkMandate(review: Review, id: string, mandate: Mandate, bans: Bans): void {
  const path = ["mandates", id];
  const { agent, starts, ends, grants, budgets } = mandate;
  review.refer([...path, "agent"], agent, "agents");
  if (starts !== undefined && ends !== undefined && ends <= starts && review.isSound("timezone")) {
    const message =
      'This mandate can never apply: "until" is not after "from". Correct one of them.';
    review.report([...path, "until"], message);
  }
  for (const [name, grant] of Object.entries(grants)) {
    if (review.isFull) return;
    checkGrant(review, [...path, "grants", name], grant, agent, bans);
  }
  if (budgets === undefined) return;
  const named = Object.values(grants).flatMap(({ allow = [], ask = [] }) => [...allow, ...ask]);
  const granted = review.selector.select([...new Set(named)]);
  const isKnown = review.isSound(...path, "grants") && (granted.isComplete || named.length === 0);
  for (const [name, budget] of Object.entries(budgets)) {
    checkBudget(review, [...path, "budgets", name], budget, isKnown ? granted : undefined);
  }
}
