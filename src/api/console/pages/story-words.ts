import type { StoryStep } from "../../../projections/audit/story.js";

export const ERASED: Partial<Record<StoryStep["type"], string>> = {
  operation_finished: "Its result or error has been erased.",
  read_back: "What it found has been erased.",
};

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

export const wholeCallIn = (steps: readonly StoryStep[]) =>
  steps.find(({ type, effects, erased }) => effects && !erased && type !== "operation_refused") ??
  steps[0];
