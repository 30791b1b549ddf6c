/** What a model is told in place of a tool's result, or beside it. */
import type { Observation } from "../../domain/state/expectation.js";
import type { Decision } from "../../domain/verdict.js";
import { describeFindings, type OperationSummary } from "./operations.js";

type Ended = Partial<OperationSummary> & Omit<Observation, "outcome">;

export const refusalNotice = ({ verdict, reason, message }: Decision): string =>
  `Grantbook did not run this (${verdict}, ${reason}). ${message}`;

/** For an agent whose tool reported a success that the system itself does not show. */
export function mismatchNotice(ended: Ended): string | undefined {
  if (ended.outcome !== "mismatched") return undefined;
  const lag = ended.readbackDue ? ` It will be read again until ${ended.readbackDue}.` : "";
  return [
    `The tool ran as ${ended.operationId}, but Grantbook's readback is mismatched: the system does not hold what was authorised.${lag}`,
    ...describeFindings(ended),
    "Do not report it as done, and do not simply repeat it. Tell your owner.",
  ].join("\n");
}
