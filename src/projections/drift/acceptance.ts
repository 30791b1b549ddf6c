/** `<!-- grantbook:accept REASON -->` keeps a line as it is, and says why. */
import type { Unit } from "../claims/units.js";
import type { Remark } from "./finding.js";
import { sentencesIn } from "./statements.js";

const COMMENT = /<!--\s*grantbook: ?accept\b:?((?:(?!<!--).){0,2000}?)-->/gis;
const lineCount = (text: string) => text.split("\n").length - 1;

interface Acceptance {
  readonly line: number;
  readonly text: string;
  readonly reason: string;
  /** The line that it shares or, if it stands alone, the next that holds anything. */
  readonly target: number;
}

function acceptancesIn(source: string, units: readonly Unit[]): Acceptance[] {
  const text = source
    .replace(/\r\n?/g, "\n")
    .replace(/`[^`\n]{0,400}<!--[^`\n]{0,400}`/g, (span) =>
      span.includes("-->") && !/^`[^<]*[\s.]<!--/.test(span) ? "code" : span,
    );
  const code = new Set(
    units.flatMap(({ kind, line, text }) =>
      kind === "code" ? text.split("\n").map((_, index) => line + index) : [],
    ),
  );
  const bare = text.replace(COMMENT, (comment) => comment.replace(/[^\n]/g, "")).split("\n");
  const next = bare.map(() => 0);
  for (let index = bare.length - 1; index >= 0; index--)
    next[index] = /[^\s>]/.test(bare[index] ?? "") ? index + 1 : (next[index + 1] ?? 0);
  let [line, from] = [1, 0];
  return [...text.matchAll(COMMENT)].flatMap(({ index, 0: comment, 1: reason = "" }) => {
    line += lineCount(text.slice(from, index));
    from = index;
    const [shown, given] = [comment, reason].map((each) => each.replace(/\s+/g, " ").trim());
    return code.has(line)
      ? []
      : { line, text: shown ?? "", reason: given ?? "", target: next[line - 1] ?? 0 };
  });
}

/** Marks the remarks that the file accepts, and adds one for each acceptance without a reason. */
export function withAcceptances(
  remarks: readonly Remark[],
  source: string,
  units: readonly Unit[],
): readonly Remark[] {
  if (!/grantbook: ?accept/i.test(source)) return remarks;
  const starts = new Set(sentencesIn(units).map(({ line }) => line));
  const wrapped = new Set(
    units.flatMap(({ line, text }) =>
      text
        .split("\n")
        .slice(1)
        .map((_, index) => line + index + 1),
    ),
  );
  const reasons = new Map<number, string>();
  const unexplained: Remark[] = [];
  for (const { line, text, reason, target } of acceptancesIn(source, units)) {
    if (!/[\p{L}\p{N}]/u.test(reason)) {
      const message = "This gives no reason, and so accepts nothing.";
      const mend = { text: "Write <!-- grantbook:accept REASON -->." };
      unexplained.push({
        kind: "unexplained_acceptance",
        severity: "warning",
        line,
        text,
        action: null,
        message,
        mend,
      });
      continue;
    }
    // At the end of a wrapped sentence, it reaches back to where the sentence starts.
    for (let at = target; !reasons.has(at); at--) {
      reasons.set(at, reason);
      if (starts.has(at) || !wrapped.has(at)) break;
    }
  }
  const marked = remarks.map((remark) => {
    const accepted = reasons.get(remark.line);
    return accepted === undefined ? remark : { ...remark, accepted };
  });
  return [...marked, ...unexplained];
}
