/** Whether a policy means something: every name known, and every rule able to apply. */
import { checkAction } from "./checks/actions.js";
import { checkAdmins, checkAgent, checkDomains, checkReportingLines } from "./checks/agents.js";
import { checkChannels, checkWatches } from "./checks/alerts.js";
import { Damage } from "./checks/damage.js";
import { checkMandate } from "./checks/mandates.js";
import { type Bans, checkProhibitions } from "./checks/prohibitions.js";
import { type Problem, Review } from "./checks/review.js";
import type { Policy } from "./policy.js";

export type { Problem };

/** Up to `MAX_ERRORS` problems. `damage` marks what could not be read, and is not judged. */
export function checkPolicy(policy: Policy, damage = new Damage()): Problem[] {
  const review = new Review(policy, damage);
  checkAdmins(review);
  checkChannels(review);
  checkWatches(review);
  for (const [id, action] of policy.actions) checkAction(review, id, action);
  const general = checkProhibitions(review, ["never"], policy.settings.never);
  const bans = new Map<string, Bans>();
  for (const [id, agent] of policy.agents) {
    checkAgent(review, id, agent);
    bans.set(id, checkProhibitions(review, ["agents", id, "never"], agent.never, general));
  }
  checkReportingLines(review);
  checkDomains(review);
  for (const [id, mandate] of policy.mandates) {
    checkMandate(review, id, mandate, bans.get(mandate.agent) ?? general);
  }
  return review.problems;
}
