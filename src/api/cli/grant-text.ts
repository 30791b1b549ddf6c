/** Grants and prohibitions, for a terminal. */

import { formatInstant } from "../../domain/calendar.js";
import { describeApprovers, describeBudget, describeScope } from "../../domain/phrases.js";
import type { Authority, Mark } from "../../domain/state/authority.js";
import { counted, visible } from "../../domain/text.js";
import { present } from "../../projections/collections.js";
import type {
  ExceptionRow,
  GrantRow,
  HoleRow,
  ProhibitionRow,
} from "../../projections/permissions/permissions.js";

const instant = (iso: string) => iso.replace(/\.\d+Z$/, "Z");

const scoped = (row: Pick<GrantRow, "actions" | "resource" | "when">) =>
  `${row.actions.join(", ")} ${describeScope(row)}`.trim();

function describeException(exception: ExceptionRow): string {
  const cause = exception.grant === undefined ? "prohibited" : `see ${exception.grant}`;
  return `except ${describeScope(exception)} (${cause})`;
}

export function describeGrant(authority: Authority, row: GrantRow): string[] {
  const { status, approvers, signer, signedAt } = row;
  const fallsBack = present([
    row.otherwise && "its conditions",
    row.pastBudget === "ask" && "its budget",
  ]);
  const approval = approvers && `needs approval from ${describeApprovers(authority, approvers)}`;
  const details = present([
    ...row.except.map(describeException),
    row.moreExceptions !== undefined && `and ${counted(row.moreExceptions, "more exception")}`,
    ...row.budgets.map((budget) => `budget ${budget.name}: ${describeBudget(budget)}`),
    approval && (row.effect === "ask" ? approval : `past ${fallsBack.join(" or ")}, ${approval}`),
    present([
      row.from && `from ${instant(row.from)}`,
      row.until && `until ${instant(row.until)}`,
      row.run && `only in run ${visible(row.run)}`,
    ]).join(", "),
    signedAt &&
      `signed by ${signer} at ${instant(signedAt)}${row.purpose ? `: ${visible(row.purpose)}` : ""}`,
  ]);
  const state = status === "active" ? "" : `  [${status.replaceAll("_", " ")}]`;
  return [
    `  ${row.effect.padEnd(5)}  ${scoped(row)}  (${row.id})${state}`,
    ...details.map((line) => `           ${line}`),
  ];
}

export const describeProhibition = (row: ProhibitionRow): string => `  never  ${scoped(row)}`;

export const describeHole = (row: HoleRow): string =>
  `  gone   ${scoped(row)}  (${row.id}, revoked by ${row.revokedBy}: mandate ${row.mandate} no longer serves this)`;

export const describeStop = ({ by, time, cause }: Mark): string =>
  `  stopped by ${by} at ${formatInstant(time)}${cause ? `: ${visible(cause)}` : ""}`;
