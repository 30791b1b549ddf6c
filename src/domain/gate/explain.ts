/** A judgement as a message for the agent: what decided it, and what to do next. */

import { formatInstant } from "../calendar.js";
import { entryOf } from "../memo.js";
import { describeApprovers, describeBudget, describeScope, personName } from "../phrases.js";
import { approversOf } from "../policy/policy.js";
import { listed, quoted, suggestion, visible } from "../text.js";
import type { Defect, Effect } from "./facts.js";
import type { Caller, Judgement } from "./gate.js";
import type { Rule, Table, TableAction, TableAgent } from "./table.js";

export function explainDefect({ reason, name, expected }: Defect): string {
  switch (reason) {
    case "missing_resource":
      return "A rule depends on the resource, and none was given. Name the resource and try again.";
    case "missing_argument":
      return `${quoted(name)} is needed to decide this. Supply it and try again; do not guess it. For a list, [] means none.`;
    case "unexpected_argument":
      return `This action takes no argument ${quoted(name)}. Remove it and try again.`;
    case "invalid_argument":
      return `${quoted(name)} must be ${expected}. Correct it and try again.`;
  }
}

const limitsInWords = new WeakMap<Rule, string>();

const limitsOf = (rule: Rule): string =>
  entryOf(limitsInWords, rule, () => {
    const { run } = rule.mandate.definition;
    const limits = [describeScope(rule.scope), run !== undefined && `in run ${quoted(run)}`];
    return limits.filter(Boolean).join(" ");
  });

function causeOfBlock({ reason, rule, prohibition }: Judgement, action: TableAction): string {
  if (reason === "prohibited") {
    const scope = prohibition === undefined ? "" : describeScope(prohibition.scope);
    return `${[action.id, scope].join(" ").trim()} is prohibited, and no approval can allow it.`;
  }
  if (rule === undefined) {
    return reason === "stopped"
      ? "You have been stopped: start nothing new until a person resumes you."
      : `No mandate grants you ${action.id}.`;
  }
  const { id, starts, ends, revoked, suspended } = rule.mandate;
  switch (reason) {
    case "stopped":
      return `Mandate ${id} is suspended after bad outcomes (${suspended?.cause}).`;
    case "not_yet_valid":
      return `Mandate ${id} does not start until ${formatInstant(starts)}.`;
    case "expired":
      return `Mandate ${id} ended at ${formatInstant(ends)}.`;
    case "revoked":
      return `${revoked ? `Mandate ${id}` : `Grant ${rule.grant}`} has been revoked.`;
    case "budget_exhausted": {
      const budgets = (rule.budgets ?? []).map(({ definition }) => describeBudget(definition));
      return `This would exceed the budget of mandate ${id}: ${listed(budgets, "and")}.`;
    }
    default:
      return `Grant ${rule.grant} covers ${action.id} only ${limitsOf(rule)}.`;
  }
}

export const whoApproves = ({ authority }: Table, agent: TableAgent, action: TableAction): string =>
  describeApprovers(authority, approversOf(authority, agent.card, action.definition));

export function explain(
  table: Table,
  caller: Caller,
  effect: Effect,
  judgement: Judgement,
): string {
  const { authority } = table;
  const agent = table.agent(caller.agent);
  if (agent === undefined) {
    const name = String(caller.agent);
    return `There is no agent ${quoted(name)} in this ledger, so nothing is allowed.${suggestion(name, authority.agents.keys())}`;
  }
  const action = table.action(effect.action);
  if (action === undefined) {
    const name = String(effect.action);
    return `There is no action ${quoted(name)} in the catalogue, so it is not allowed.${suggestion(name, authority.actions.keys())}`;
  }
  switch (judgement.verdict) {
    case "allow":
      return `Allowed by grant ${judgement.rule?.grant}.`;
    case "needs_approval":
      return `${action.id} needs approval from ${whoApproves(table, agent, action)}. Attempting it through the gate opens a request.`;
    case "insufficient_data":
      return explainDefect(judgement.facts?.defect as Defect);
    case "block": {
      const owner = visible(personName(authority, agent.card.owner));
      return `${causeOfBlock(judgement, action)} Do not try another route; if it is needed, tell ${owner}.`;
    }
  }
}
