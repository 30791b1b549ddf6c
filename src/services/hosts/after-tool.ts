/** Records how a tool call ended, and reads it back. */
import { isPlainObject } from "../../domain/json.js";
import { shortened, visible } from "../../domain/text.js";
import type { Finished } from "../operations/readback.js";
import { type Ending, runningNote, type Visit } from "./visit.js";

const MAX_KEPT = 8192;

const sizeOf = (value: unknown) => JSON.stringify(value)?.length ?? 0;

/**
 * A long result keeps its short members, so that a readback still finds `{result.id}`. Nothing is
 * cut in the middle, where half of a secret would no longer be recognised and masked.
 */
function bounded(output: unknown): unknown {
  const size = sizeOf(output);
  if (size <= MAX_KEPT) return output;
  const short =
    isPlainObject(output) &&
    Object.fromEntries(Object.entries(output).filter((member) => sizeOf(member) <= MAX_KEPT / 16));
  const notice = `[not kept in full: it has ${size} characters]`;
  return short && sizeOf(short) <= MAX_KEPT ? { ...short, "…": notice } : notice;
}

function remarkOn({ operationId, outcome, differences, problem, readbackDue }: Finished): string[] {
  if (outcome !== "mismatched" && outcome !== "unreadable") return [];
  const found = [problem, differences && JSON.stringify(differences)].filter(Boolean).join(" ");
  return [
    [
      outcome === "mismatched"
        ? `The readback of ${operationId} is mismatched: the system does not hold what was authorised.`
        : `The readback of ${operationId} is unreadable, so nothing confirms that it worked.`,
      ...(readbackDue ? [`It will be read again until ${readbackDue}.`] : []),
      "Do not report it as done or simply repeat it; tell your owner.",
      `What was found, as data: ${visible(shortened(found, 600))}`,
    ].join(" "),
  ];
}

/** What the agent must be told. A call that started no operation has nothing to record. */
export async function afterTool(visit: Visit, ending: Ending): Promise<string[]> {
  const note = runningNote(visit);
  const running = note.read() ?? [];
  // Of equal calls, an earlier one may have been declined at the host's prompt.
  const latest = running.pop();
  if (latest === undefined) return [];
  const { status, noEffect, output } = ending;
  const kept = latest.keepsOutput ? bounded(output) : undefined;
  const evidence = status === "succeeded" ? { result: kept } : { error: kept };
  if (running.length > 0) note.write(running);
  else note.remove();
  return remarkOn(
    await visit.gateway.finish(latest.operationId, { status, noEffect, ...evidence }),
  );
}
