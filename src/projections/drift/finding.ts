/** What `drift` reports, whichever rules the text was compared with. */
import { compareText } from "../../domain/text.js";
import type { Claim } from "../claims/find.js";
import type { Stance } from "../claims/stance.js";

export const KINDS = {
  understates: "The text is stricter than the rules that are enforced.",
  overstates: "The text promises more than the rules give.",
  stale_block: "A generated block is out of date, edited or missing.",
  wrong_identity: "A file tells the agent that it is another agent.",
  retired: "The text uses a phrase that the policy has retired.",
  reporting_line: "A reporting line is unexplained, or is taken for a chain of approval.",
  text_only: "Only the text enforces this rule.",
  ignored_rule: "The host ignores this rule.",
  unexplained_acceptance: "An acceptance gives no reason, and so accepts nothing.",
  unreadable: "An instruction file could not be checked.",
} as const;

/** `error` is a contradiction, `warning` deserves a look, and `note` needs no change. */
export type Severity = "error" | "warning" | "note";

export interface GrantCitation {
  readonly id: string;
  /** Absent without a ledger. */
  readonly signer?: string | undefined;
  readonly signedAt?: string | undefined;
}

/** A line of a host's settings. */
export interface RuleCitation {
  readonly text: string;
  readonly list: string;
  readonly file: string;
  readonly line: number;
}

/** A finding, before it is known whose file it is in. */
export interface Remark {
  readonly kind: keyof typeof KINDS;
  readonly severity: Severity;
  readonly line: number;
  readonly text: string;
  readonly action: string | null;
  /** Of a statement about several actions: all that make it false. `action` is the first. */
  readonly actions?: readonly string[];
  readonly message: string;
  readonly grant?: GrantCitation | undefined;
  readonly rule?: RuleCitation | undefined;
  readonly mend: { readonly text?: string; readonly policy?: string };
  /** The reason given in the file for leaving it as it is. */
  readonly accepted?: string;
}

export interface Finding extends Remark {
  /** From the project's root. */
  readonly file: string;
  readonly agent?: string;
}

/** What rules give is said in the same three words as what a text claims. */
export const FREEDOM: Readonly<Record<Stance, number>> = { never: 0, ask: 1, may: 2 };

const SAYS: Readonly<Record<Stance, string>> = {
  may: "The text allows this",
  ask: "The text says to ask",
  never: "The text forbids this",
};

/** An order such as "send the report" gives no leave. */
export const describeClaim = ({ stance, explicit }: Claim): string =>
  stance === "may" && !explicit ? "The text tells the agent to do this" : SAYS[stance];

export const REWORD: Readonly<Record<Stance, string>> = {
  may: "Say that this needs no approval, or remove the sentence.",
  ask: "Say that this needs approval, or remove the sentence.",
  never: "Say that this is not allowed, or remove the sentence.",
};

export const inFileOrder = (findings: readonly Finding[]): Finding[] =>
  findings.toSorted((a, b) => compareText(a.file, b.file) || a.line - b.line);

/** The grant or rule behind a finding, as a sentence. */
export function describeSource({ grant, rule, file, line }: Finding): string | undefined {
  if (grant !== undefined) {
    const signed =
      grant.signedAt && `, signed by ${grant.signer} on ${grant.signedAt.slice(0, 10)}`;
    return `Grant: ${grant.id}${signed ?? ""}.`;
  }
  const isElsewhere = rule !== undefined && (rule.file !== file || rule.line !== line);
  return isElsewhere
    ? `Rule: ${rule.text} in "${rule.list}", ${rule.file}:${rule.line}.`
    : undefined;
}

/** A guess at what a sentence means must not fail a build. */
export const tempered = ({ doubtful }: Claim, remark: Remark): Remark =>
  doubtful && remark.severity === "error" ? { ...remark, severity: "warning" } : remark;
