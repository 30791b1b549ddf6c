/** The catalogue. */

import { counted, quoted } from "../../text.js";
import { isRecorded, parametersOf, placeholdersOf, splitTemplate } from "../catalogue.js";
import type { Action } from "../policy.js";
import { checkReadback, undeclared } from "./readback.js";
import type { Review } from "./review.js";

/** How many people approve this for every agent. Nothing, if damage hides the answer. */
function approverCount(review: Review, id: string, action: Action): number | undefined {
  if (!review.isSound("actions", id, "approvers")) return undefined;
  if (action.approvers?.length) return new Set(action.approvers).size;
  if (!review.isSound("actions", id, "category")) return undefined;
  if (action.category === undefined) return 0;
  return review.isSound("people") ? review.holders(action.category) : undefined;
}

export const fallsToStewards = (review: Review, id: string, action: Action): boolean =>
  approverCount(review, id, action) === 0;

function checkApprovers(review: Review, id: string, action: Action): void {
  const { approvers = [], quorum = 1 } = action;
  for (const [index, person] of approvers.entries()) {
    review.refer(["actions", id, "approvers", `${index}`], person, "people");
  }
  const count = quorum > 1 ? approverCount(review, id, action) : undefined;
  if (!count || quorum <= count) return;
  review.report(
    ["actions", id, "quorum"],
    `A quorum of ${quorum} can never be met: only ${counted(count, "person", "people")} can approve ${id}. Lower it, or name more "approvers".`,
  );
}

function templateFault(review: Review, action: Action, name: string): string | undefined {
  const parameter = parametersOf(action)?.find((each) => each.name === name);
  if (parameter === undefined) return undeclared(review, action, name);
  const { type, optional } = parameter;
  if (!isRecorded(type)) {
    return `${quoted(name)} is ${type}, which must stay out of the ledger, and the resource is recorded. Use a string or number argument.`;
  }
  if (type === "string[]") {
    return `${quoted(name)} is a list, and an operation has one resource. Limit the list with "when" instead.`;
  }
  if (!optional) return undefined;
  return `${quoted(name)} is optional, and without it there would be no resource. Remove its "?".`;
}

function checkTemplate(review: Review, id: string, action: Action): void {
  const { resource } = action;
  if (resource === undefined || !review.isSound("actions", id, "args")) return;
  const path = ["actions", id, "resource"];
  if (splitTemplate(resource).some((part) => /[{}]/.test(part))) {
    review.report(path, "A brace here encloses no argument name. Write {name}, without spaces.");
  }
  for (const name of new Set(placeholdersOf(resource))) {
    const fault = templateFault(review, action, name);
    if (fault !== undefined) review.report(path, fault);
  }
}

export function checkAction(review: Review, id: string, action: Action): void {
  if (action.risk === "R0" && action.confidential) {
    const message = `${id} exposes confidential data, so it cannot be R0. Make it R1 or higher.`;
    review.report(["actions", id, "risk"], message);
  }
  if (action.risk === "R2" && action.recovery === undefined) {
    const message = `${id} is R2, a reversible change, and does not say how to undo it. Add "recovery", or make it R3.`;
    review.report(["actions", id, "recovery"], message);
  }
  checkApprovers(review, id, action);
  checkTemplate(review, id, action);
  checkReadback(review, id, action);
}
