/** The results of a replay, for a terminal. */

import { counted, listed, visible } from "../../domain/text.js";
import type { Answer } from "../audit/topics.js";
import { present } from "../collections.js";
import { describeEffects, indented } from "../outcomes/operations.js";
import { FAULTY_PART, type Group, restOf, type Undecided } from "./groups.js";
import type { Audit, Finding } from "./replay.js";
import type { Changed, TrialResult, TrialTotals } from "./trial.js";

const said = ({ verdict, reason }: Answer) => `${verdict} (${reason})`;

const subjectOf = ({ agent, actions }: Group) => visible(`${agent}: ${actions.join(", ")}`);

const examplesOf = ({ examples, count }: Group) =>
  `${examples.map(({ id }) => id).join(", ")}${count > examples.length ? ", …" : ""}`;

function describeUndecided(total: number, groups: readonly Undecided[]): string[] {
  const line = (group: Undecided) => {
    const cause = group.lacking.includes(FAULTY_PART)
      ? "the call was malformed, and its faulty part was not recorded"
      : `${visible(listed(group.lacking, "and"))} ${group.lacking.length > 1 ? "were" : "was"} not recorded`;
    return `  ${group.count} × ${subjectOf(group)}, ${said(group.recorded)}: ${cause} (${examplesOf(group)})`;
  };
  return total === 0
    ? []
    : ["Cannot be decided again:", ...groups.map(line), ...indented(restOf(total, groups)), ""];
}

const describeFinding = (finding: Finding): string[] => [
  `  ${finding.id}  ${finding.time}  ${visible(finding.agent)}: ${describeEffects(finding.effects)}`,
  `    recorded ${said(finding.recorded)}${finding.replayed ? `, replayed ${said(finding.replayed)}` : ""}`,
  `    ${visible(finding.message)}`,
];

const tally = ({ same, different, undecided }: Audit | TrialTotals, differently: string) =>
  present([
    `${same} the same`,
    `${different} ${differently}`,
    undecided > 0 && `${undecided} that cannot be decided again`,
  ]).join(", ");

export function describeAudit(audit: Audit & { readonly records: number }): string[] {
  const { different, findings } = audit;
  const more = different > findings.length ? [`  And ${different - findings.length} more.`] : [];
  return [
    ...(different === 0
      ? []
      : ["Findings: the chain is whole, but the gate would not have recorded these."]),
    ...findings.flatMap(describeFinding),
    ...(different === 0 ? [] : [...more, ""]),
    ...describeUndecided(audit.undecided, audit.undecidedGroups),
    `Replayed ${counted(audit.decisions, "decision")} in ${counted(audit.records, "record")}: ${tally(audit, "different")}.`,
  ];
}

const WOULD_BE = {
  allow: "allowed",
  needs_approval: "held for approval",
  block: "blocked",
  insufficient_data: "refused for missing or invalid data",
} as const;

/** `scope` completes "Of …". */
export function describeTotals(totals: TrialTotals, scope: string): string[] {
  const { wouldBe, rejectedButAllowed: rejected } = totals;
  const parts = (Object.keys(WOULD_BE) as (keyof typeof WOULD_BE)[])
    .filter((verdict) => wouldBe[verdict] > 0)
    .map((verdict) => `${wouldBe[verdict]} ${WOULD_BE[verdict]}`);
  const how = parts.length > 0 ? ` (${parts.join(", ")})` : "";
  return present([
    `Of ${scope}, under this policy: ${tally(totals, `different${how}`)}.`,
    rejected > 0 &&
      `${counted(rejected, "request")} that a person rejected would have been allowed without asking.`,
  ]);
}

export function describeTrial(trial: TrialResult): string[] {
  const { different, groups } = trial;
  const line = (group: Changed) =>
    `  ${group.widens ? "WIDENS" : "      "}  ${group.count} × ${subjectOf(group)}, ${said(group.recorded)} → ${said(group.replayed)} (${examplesOf(group)})`;
  return [
    ...(different === 0
      ? []
      : [
          "Would have gone otherwise:",
          ...groups.map(line),
          ...indented(restOf(different, groups)),
          "",
        ]),
    ...describeUndecided(trial.undecided, trial.undecidedGroups),
    ...describeTotals(trial, counted(trial.decisions, "recorded decision")),
  ];
}
