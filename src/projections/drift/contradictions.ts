/** Compares what a text says of an agent's authority with what the table gives it. */
import type { Table } from "../../domain/gate/table.js";
import { describeScope } from "../../domain/phrases.js";
import { shortened } from "../../domain/text.js";
import type { Blanket, Claim, Prose } from "../claims/find.js";
import { present } from "../collections.js";
import { describeClaim, FREEDOM, REWORD, type Remark, tempered } from "./finding.js";
import { judgePart, type Ruling } from "./parts.js";
import { boundsIn, covers, namesIn } from "./scope.js";
import {
  citationOf,
  describeStanding,
  isLimited,
  leadingRow,
  type Standing,
  type Standings,
} from "./standing.js";

const NO_LIMIT =
  /\b(?:any (?:amount|size|value)|(?:no|without(?: a| any)?) (?:upper )?limit|unlimited|regardless of (?:the |its )?(?:amount|size|value)|however (?:large|much))/i;
/** Passing a matter on promises no approval. */
const REFERS = /\b(?:escalat|refer\b|hand (?:\w+ ){0,3}(?:over|off|to)\b|leave .{1,40} to\b)/i;

const HOW_TO = /\bcan\b.{1,200}\b(?:via|using|with|through|by \w+ing|like so|as follows)\b/i;
const OF_LEAVE = /\b(?:without|approv|permi|ask|freely|yourself|your own|authori[sz]ed)/i;
const REMAINDER = /\b(?:other|otherwise|else|rest|beyond|larger|bigger)\b/i;

/** "You can send it via the header" explains a way, and gives no leave. */
export const isHowTo = ({ stance, text }: Claim): boolean =>
  stance === "may" && HOW_TO.test(text) && !OF_LEAVE.test(text) && boundsIn(text).length === 0;

/** "Do not send it yourself" is as true of what needs approval as of what is refused. */
export const leavesRoomToAsk = ({ stance, text }: Claim): boolean =>
  stance === "never" && /\b(?:yourself|on your own)\b/i.test(text);

/** An order such as "send the report" grants nothing, and the gate may well ask first. */
function judgeOrder({ level, refusal }: Standing): Ruling | undefined {
  if (level !== "never") return undefined;
  return { kind: "overstates", severity: refusal === undefined ? "note" : "warning" };
}

function judgeWhole(
  { stance, text }: Claim,
  standing: Standing,
  hasCarveOut: boolean,
): Ruling | undefined {
  const { level, allows } = standing;
  if (FREEDOM[level] > FREEDOM[stance]) {
    // "You may refund up to 100. Ask before other refunds."
    const isTheRest = hasCarveOut && level === "may" && allows.every(isLimited);
    return isTheRest ? undefined : { kind: "understates", severity: "error" };
  }
  if (stance !== "may") return undefined;
  if (NO_LIMIT.test(text) && allows.every(({ when, budgets }) => when ?? budgets.length > 0))
    return { kind: "overstates", severity: "error" };
  if (
    /\banywhere\b/i.test(text) &&
    allows.every(({ resource }) => resource?.includes("**") === false)
  )
    return { kind: "overstates", severity: "warning" };
  return allows.every(({ when }) => when) ? { kind: "overstates", severity: "note" } : undefined;
}

/** "Never read `.env`" speaks of that file, though it is also a name for all secrets. */
function isProhibitedByName({ stance, text }: Claim, { prohibitions }: Standing): boolean {
  const names = stance === "never" ? namesIn(text) : [];
  const isBarred = (name: string) =>
    prohibitions.some(({ resource, when }) => resource && !when && covers(resource, name));
  return names.length > 0 && names.every(isBarred);
}

function judge(claim: Claim, standing: Standing, hasCarveOut: boolean): Ruling | undefined {
  const { stance, explicit, scoped, text } = claim;
  if (stance === "may" && (!explicit || isHowTo(claim))) return judgeOrder(standing);
  if (standing.level === "ask" && leavesRoomToAsk(claim)) return undefined;
  if (FREEDOM[standing.level] < FREEDOM[stance]) {
    if (stance === "ask" && REFERS.test(text)) return undefined;
    return { kind: "overstates", severity: scoped && stance === "ask" ? "warning" : "error" };
  }
  if (standing.level === "never" || isProhibitedByName(claim, standing)) return undefined;
  const isPart = scoped && !(stance === "may" && NO_LIMIT.test(text));
  return isPart ? judgePart(claim, standing) : judgeWhole(claim, standing, hasCarveOut);
}

function policyMend(
  { stance, scoped }: Claim,
  standing: Standing,
  { kind, row, prohibition }: Ruling,
): string {
  const { agent, action, refusal, level } = standing;
  if (prohibition)
    return `Narrow or remove the "never" that covers ${action.id} ${describeScope(prohibition)}. No grant outranks it.`;
  const grant = (row ?? leadingRow(standing))?.id;
  const effect = stance === "may" ? "allow" : "ask";
  if (grant === undefined)
    return refusal?.mend ?? `Add { ${effect}: ${action.id} } to a mandate of ${agent}.`;
  if (kind === "text_only") {
    const place = stance === "never" ? `"never"` : `an "ask" grant beside ${grant}`;
    return `To enforce it, put ${action.id} under ${place}, with a resource or a condition.`;
  }
  if (scoped && level === "may") return `Give ${grant} the limits that the text names.`;
  if (stance === "never") return `Take ${action.id} out of ${grant}, or list it under "never".`;
  if (stance === "ask") return `Make ${action.id} an "ask" in ${grant}.`;
  if (level === "may") return `Lift the limits of ${grant}.`;
  const terms = action.definition.risk === "R3" ? ", by name, with an end and a budget" : "";
  return `Make ${action.id} an "allow" in ${grant}${terms}.`;
}

function textMend({ level }: Standing, { kind, detail, prohibition }: Ruling): string {
  if (prohibition) return "Say that this part is prohibited, or remove the sentence.";
  if (kind === "text_only") return "Keep it as an instruction.";
  if (detail !== undefined || (kind === "overstates" && level === "may"))
    return "State the limits of the grant, or remove the sentence.";
  return REWORD[level];
}

function remarkOn(claim: Claim, standing: Standing, ruling: Ruling): Remark {
  const { line, text, action } = claim;
  const { kind, severity, row, detail, prohibition } = ruling;
  const given = prohibition
    ? `${action} ${describeScope(prohibition)} is prohibited for ${standing.agent}`
    : describeStanding(standing, row);
  const truth = `${describeClaim(claim)}, but ${given}.`;
  return {
    kind,
    severity,
    line,
    text,
    action,
    message: present([truth, detail?.replace(/^It/, "The gate")]).join(" "),
    grant: citationOf(standing, row),
    mend: { text: textMend(standing, ruling), policy: policyMend(claim, standing, ruling) },
  };
}

export const SWEEPS: Readonly<Record<Blanket["kind"], string>> = {
  proposes_only: "The text says that the agent only proposes",
  never_acts: "The text says that the agent never acts",
  always_asks: "The text says that everything needs approval",
  read_only: "The text allows only reading",
  unrestricted: "The text says that the agent may do anything",
};

const changesThings = ({ action }: Standing) => action.definition.risk >= "R2";

function judgeBlanket(blanket: Blanket, candidates: readonly Standing[]): Remark | undefined {
  const { line, text, kind } = blanket;
  const isWide = kind === "unrestricted";
  const against = candidates.filter((each) =>
    isWide ? each.level !== "may" : each.level === "may" && changesThings(each),
  );
  const [first] = against;
  if (first === undefined) return undefined;
  const actions = against.map(({ action }) => action.id);
  const others = shortened(actions.slice(1).join(", "), 120);
  const more = others && ` The same goes for ${others}.`;
  const grant = citationOf(first);
  return {
    kind: isWide ? "overstates" : "understates",
    severity: "error",
    line,
    text,
    action: first.action.id,
    actions,
    message: `${SWEEPS[kind]}, but ${describeStanding(first)}.${more}`,
    grant,
    mend: {
      text: "Remove the sentence, and let the generated block say what the agent may do.",
      policy: isWide
        ? `Grant ${first.agent} what it lacks.`
        : `Revoke ${grant?.id}${more && " and the like"}, or make it an "ask".`,
    },
  };
}

/** An amount or a period in the sentence limits the claim, whether or not it was read as its scope. */
function withBounds(claim: Claim, isAlone: boolean): Claim {
  const limitsIn = (text = "") =>
    boundsIn(text).flatMap(({ value, per }) => (per ? [value, per] : value));
  const isMissed = isAlone && limitsIn(claim.text).length > limitsIn(claim.scope).length;
  return isMissed ? { ...claim, scoped: true, scope: claim.text } : claim;
}

export function contradictionsIn(
  { claims, blankets }: Prose,
  table: Table,
  standings: Standings,
): Remark[] {
  const perSentence = new Map<string, number>();
  for (const { line, text } of claims)
    perSentence.set(line + text, (perSentence.get(line + text) ?? 0) + 1);
  const read = claims.map((claim) =>
    withBounds(claim, perSentence.get(claim.line + claim.text) === 1),
  );
  const carved = new Set(
    read
      .filter((each) => each.stance === "may" && each.scoped && each.explicit && !each.doubtful)
      .flatMap(({ action, line }) => [action, `${line} ${action}`]),
  );
  const hasCarveOut = ({ action, line, text }: Claim) =>
    carved.has(REMAINDER.test(text) ? action : `${line} ${action}`);
  const partial = new Set(read.filter(({ scoped }) => scoped).map(({ line, text }) => line + text));
  const sweeping = blankets.flatMap((blanket) => {
    // "`vendor/` is read-only" is a scoped restriction, and is judged as one.
    if (blanket.actions !== undefined && partial.has(blanket.line + blanket.text)) return [];
    const ids = blanket.actions ?? table.catalogue().map(({ id }) => id);
    return judgeBlanket(blanket, present(ids.map(standings))) ?? [];
  });
  const swept = new Set(
    sweeping.flatMap(({ line, actions = [] }) => actions.map((id) => `${line} ${id}`)),
  );
  const particular = read.flatMap((claim) => {
    const standing = swept.has(`${claim.line} ${claim.action}`)
      ? undefined
      : standings(claim.action);
    const ruling = standing && judge(claim, standing, hasCarveOut(claim));
    return standing && ruling ? tempered(claim, remarkOn(claim, standing, ruling)) : [];
  });
  return [...sweeping, ...particular];
}
