/** Findings, for a terminal. */
import { counted, shortened, visible } from "../../domain/text.js";
import { grouped, present } from "../../projections/collections.js";
import { describeSource, type Finding } from "../../projections/drift/finding.js";
import type { Drift } from "../../services/drift/drift.js";
import type { Receipt } from "../../services/people/signing.js";

const MAX_FALSIFIED = 20;

const placeOf = ({ file, line }: Finding) => `${file}:${line}`;

function describeFinding(finding: Finding): string[] {
  const { severity, kind, action, agent, text, message, mend } = finding;
  const about = present([agent, action ?? undefined]).join(", ");
  const details = present([
    text && `> ${shortened(text, 300)}`,
    message,
    describeSource(finding),
    mend.text && `Mend the text:  ${mend.text}`,
    mend.policy && `${mend.text ? "Or the rules:  " : "Mend the rules:"} ${mend.policy}`,
  ]);
  const title = `${placeOf(finding)}: ${severity}: ${kind}${about && ` (${about})`}`;
  return [title, ...details.map((line) => `  ${line}`), ""];
}

function section(
  title: string,
  findings: readonly Finding[],
  tail: (finding: Finding) => string = () => "",
): string[] {
  const lines = grouped(findings, (each) => placeOf(each) + each.text).map(
    ([each]) => `  ${placeOf(each)}  ${shortened(each.text, 100)}${tail(each)}`,
  );
  return lines.length > 0 ? [title, ...lines, ""] : [];
}

export function describeDrift({
  files,
  contradictions,
  findings,
  notes,
  accepted,
}: Drift): string[] {
  const warnings = findings.length - contradictions;
  const total = contradictions > 0 ? counted(contradictions, "contradiction") : "No contradictions";
  return [
    ...section(
      "Rules that only the text enforces:",
      notes.filter(({ kind }) => kind === "text_only"),
    ),
    ...section(
      "Worth knowing:",
      notes.filter(({ kind }) => kind !== "text_only"),
      ({ text, message }) => (text ? ` (${message})` : message),
    ),
    ...section("Accepted:", accepted, (each) => ` (${each.accepted})`),
    ...findings.flatMap(describeFinding),
    `${total}${warnings > 0 ? ` and ${counted(warnings, "warning")}` : ""} in ${counted(files.length, "instruction file")}.`,
  ].map(visible);
}

export function describeFalsified({ falsified = [], unchecked }: Receipt): string[] {
  const sentences = grouped(falsified, (each) => placeOf(each) + each.text).map(([first]) => first);
  const more = sentences.length - MAX_FALSIFIED;
  return present([
    sentences.length > 0 &&
      `This has made ${counted(sentences.length, "hand-written sentence")} false:`,
    ...sentences
      .slice(0, MAX_FALSIFIED)
      .flatMap((each) => [
        `  ${placeOf(each)}  ${shortened(each.text, 200)}`,
        `    ${each.message}`,
      ]),
    more > 0 && `  … and ${more} more.`,
    sentences.length > 0 && "grantbook drift says how to mend them.",
    unchecked !== undefined &&
      "Some instruction files were not checked against this change. Run grantbook drift.",
  ]).map(visible);
}
