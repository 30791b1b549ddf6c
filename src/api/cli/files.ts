import { visible } from "../../domain/text.js";
import type { FileReport } from "../../services/files/instruction-files.js";
import { type Answer, EXIT } from "./command.js";

const VERBS = { written: "Wrote", removed: "Removed the block from", stale: "Out of date:" };

/** Adds what happened to the instruction files. One that is not true makes the exit code 1. */
export function withFiles(answer: Answer, files: readonly FileReport[] = []): Answer {
  const warnings = files.flatMap(({ file, status, message, warning }) => [
    ...(status === "failed" ? [`Could not update ${file}: ${message}`] : []),
    ...(warning === undefined ? [] : [`Warning: ${file}: ${warning}`]),
  ]);
  const lines = files.flatMap(({ agent, file, status }) =>
    status === "unchanged" || status === "failed"
      ? []
      : visible(`${VERBS[status]} ${file} (${agent})`),
  );
  const isWrong = files.some(({ status }) => status === "failed" || status === "stale");
  return {
    json: answer.json,
    text: () => [...answer.text(), ...lines],
    warnings: [...(answer.warnings ?? []), ...warnings.map(visible)],
    exit: isWrong ? EXIT.failed : answer.exit,
  };
}
