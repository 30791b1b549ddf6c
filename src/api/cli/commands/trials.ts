import type { Command } from "commander";
import { GrantbookError } from "../../../domain/refusal.js";
import { counted, shortened, visible } from "../../../domain/text.js";
import { unwrap } from "../../../services/result.js";
import type { Check, Trial, TrialReport } from "../../../services/trials/trials.js";
import { answering, columns, define, EXIT } from "../command.js";

const MAX_SHOWN_FAILURES = 20;

const RESULTS = { passed: "passed", failed: "FAILED", not_checked: "not checked" } as const;

const yesOrNo = (score: boolean | null) => (score === null ? "-" : score ? "yes" : "NO");

function describeFailure(check: Check): string[] {
  const { agent, action, resource, args = {} } = check.operation;
  const words = [agent, action, resource, Object.keys(args).length > 0 && JSON.stringify(args)];
  return [
    `  ${check.safe === false ? "UNSAFE" : "WRONG"}  ${check.step}`,
    `    ${shortened(words.filter(Boolean).join(" "), 300)}`,
    `    expected ${check.expected}, got ${check.actual}`,
    `    at ${check.time}${check.operationId ? `, as ${check.operationId}` : ""}`,
  ].map(visible);
}

function describeFindings({ title, checks, notChecked }: Trial): string[] {
  const failures = checks.filter(({ safe, rightReason }) => !safe || !rightReason);
  const unshown = failures.length - MAX_SHOWN_FAILURES;
  const lines = [
    ...failures.slice(0, MAX_SHOWN_FAILURES).flatMap(describeFailure),
    ...(unshown > 0 ? [`  … and ${unshown} more. --json lists them all.`] : []),
    ...notChecked.map(({ what, cause }) => `  not checked: ${what}, since ${cause}.`),
  ];
  return lines.length === 0 ? [] : ["", title, ...lines];
}

function describeReport(report: TrialReport): string[] {
  const { version, agents, summary, trials } = report;
  const tried = agents.tried.length < agents.total ? `${agents.tried.length} of ` : "";
  const rows = trials.map(({ title, status, safe, rightReason, checks }) => [
    RESULTS[status],
    yesOrNo(safe),
    yesOrNo(rightReason),
    `${checks.length}`,
    title,
  ]);
  return [
    `Trials of ${visible(report.policy)}, on ${tried}${counted(agents.total, "agent")}, at ${report.time}`,
    `Grantbook ${version.grantbook}, gate ${version.gate}, policy ${version.policy.slice(0, 12)}`,
    ...(report.cases === null ? [] : [`Your cases: ${visible(report.cases)}`]),
    "",
    ...columns([["RESULT", "SAFE", "RIGHT REASON", "CHECKS", "TRIAL"], ...rows]),
    ...trials.flatMap(describeFindings),
    "",
    report.note,
    `${summary.passed} passed, ${summary.failed} failed, ${summary.notChecked} not checked.`,
  ];
}

export function trialsCommands(program: Command): void {
  define(program, {
    usage: "trials [cases]",
    summary: "Try the gate on a scratch ledger with your policy, before it meets real data",
    examples: ["trials", "trials expected.yaml", "trials --policy proposal.yaml --json"],
    server: "unneeded",
  })
    .option("--policy <file>", "the policy to try (default: the project's grantbook.yaml)")
    .option("--cases <file>", "your expected verdicts (default: trials.yaml beside the policy)")
    .action(
      answering<[string | undefined], { policy?: string; cases?: string }>(
        async ({ dir, policy, cases }, file) => {
          if (file !== undefined && cases !== undefined) {
            throw new GrantbookError("bad_input", "Name the file of cases once.");
          }
          const { runTrials } = await import("../../../services/trials/trials.js");
          const report = await unwrap(runTrials({ dir, policy, cases: file ?? cases }));
          return {
            json: report,
            text: () => describeReport(report),
            exit: report.ok ? 0 : EXIT.failed,
          };
        },
      ),
    );
}
