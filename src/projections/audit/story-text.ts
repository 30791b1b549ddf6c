/** A story, for a terminal. */

import { describeBudget, describeScope } from "../../domain/phrases.js";
import { counted, quoted, visible } from "../../domain/text.js";
import { present } from "../collections.js";
import {
  describeArguments,
  describeEffects,
  describeFindings,
  describeValue,
  indented,
} from "../outcomes/operations.js";
import { stamped } from "./audit.js";
import type { Story, StoryGrant, StoryStep } from "./story.js";

function describeGrant(grant: StoryGrant): string[] {
  const { id, signer, purpose, terms, from, until, run, budgets = {} } = grant;
  const rule = terms.allow ? `allow ${terms.allow.join(", ")}` : `ask for ${terms.ask?.join(", ")}`;
  const details = present([
    purpose && `purpose: ${purpose}`,
    present([rule, describeScope(terms)]).join(" ") + (terms.otherwise ? "; otherwise ask" : ""),
    ...Object.entries(budgets).map(
      ([name, budget]) =>
        `budget ${name} (${budget.actions.join(", ")}): ${describeBudget(budget)}`,
    ),
    present([from && `from ${from}`, until && `until ${until}`, run && `only in run ${run}`]).join(
      ", ",
    ),
  ]);
  const lines = [`${signer} signed grant ${id} of mandate ${grant.mandate}.`, ...indented(details)];
  return stamped(grant.position, grant.signedAt, lines.map(visible));
}

function describeCall({ effects = [], sentence }: StoryStep): string[] {
  return effects.flatMap((effect) => {
    const lines = describeArguments(effect);
    // The sentence names a lone effect, unless its resource is long or has private parts.
    const name = describeEffects([effect]);
    return effects.length === 1 && sentence.includes(name) ? lines : [name, ...indented(lines)];
  });
}

export const ERASED: Partial<Record<StoryStep["type"], string>> = {
  operation_finished: "Its result or error has been erased.",
  read_back: "What it found has been erased.",
};

function describeStep(step: StoryStep, isRepeat: boolean): string[] {
  const details = present([
    ...(isRepeat ? [] : describeCall(step)),
    ...describeValue("result", step.result),
    ...describeValue("error", step.error),
    ...describeFindings(step),
    step.erased && (ERASED[step.type] ?? "Its text and JSON arguments have been erased."),
    step.key && `signed with key ${step.key}`,
  ]);
  return stamped(step.position, step.time, [step.sentence, ...indented(details)]);
}

export const OUTCOMES: Readonly<Record<string, string>> = {
  started: "It is still running.",
  verified: "A readback saw its effect in the system itself.",
  claimed: "It was reported as a success, and nothing has checked that.",
  mismatched: "It was reported as a success, but the system did not show what was authorised.",
  unreadable: "It was reported as a success, but the system could not be read.",
  failed: "It did not succeed.",
  unknown: "Nobody has said whether it had its effect.",
  asked:
    "The host was to ask its user, and has not reported that it ran. It may have been declined.",
  observed: "It would have been refused; not enforced. What the tool then did is not recorded.",
  pending: "The request awaits a decision.",
  approved: "The request is approved, and the agent has not used it yet.",
  rejected: "The request was rejected, and nothing was done under it.",
  expired: "The request ended unused, and nothing was done under it.",
  void: "The request was replaced, or made void by a recovery.",
};

/** An approval is bound to its request, so the call is the same each time it appears. */
export const wholeCallIn = (steps: readonly StoryStep[]): StoryStep | undefined =>
  steps.find(({ type, effects, erased }) => effects && !erased && type !== "operation_refused") ??
  steps[0];

export function describeStory(story: Story): string[] {
  const { position, agent, requestedBy, run, key, steps, outcome, omittedRepeats } = story;
  const id = story.operationId ?? story.requestId ?? `Record ${position}`;
  const requester = present([
    `Requester: ${visible(agent)}`,
    requestedBy && `which said that it acted for ${quoted(requestedBy)}`,
    run && `in run ${quoted(run)}`,
    key && `with key ${quoted(key)}`,
  ]);
  const whole = wholeCallIn(steps);
  return [
    `${id}: ${story.verdict} (${story.reason})`,
    `${requester.join(", ")}.`,
    "",
    ...story.grants.flatMap(describeGrant),
    ...steps.flatMap((step) => describeStep(step, step !== whole)),
    "",
    ...(omittedRepeats > 0
      ? [`Not shown: ${counted(omittedRepeats, "more blocked repeat")}.`]
      : []),
    present([`Outcome: ${outcome}.`, OUTCOMES[outcome]]).join(" "),
    ...indented(story.causes ?? []),
  ];
}
