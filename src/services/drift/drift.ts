/** Compares hand-written instructions with the rules in force. Import it lazily: it parses. */
import { join, resolve } from "node:path";
import * as E from "fp-ts/lib/Either.js";
import { tableOf } from "../../domain/gate/table.js";
import { GrantbookError, orThrow } from "../../domain/refusal.js";
import { authorityOf } from "../../domain/state/authority.js";
import { grouped } from "../../projections/collections.js";
import { type Finding, inFileOrder } from "../../projections/drift/finding.js";
import { readInstructions } from "../files/instruction-files.js";
import { knownAgent } from "../names.js";
import { readPolicyFile } from "../policy/policy-file.js";
import {
  locate,
  type OpenOptions,
  openProject,
  POLICY_FILE,
  type Project,
} from "../project/project.js";
import { attempt, query, type Result, unwrap } from "../result.js";
import { againstPolicy, type Basis, type Checked } from "./against-policy.js";

export type { Finding };

export interface DriftOptions {
  /** From the working folder. Default: every file that an agent reads as instructions. */
  readonly files?: readonly string[] | undefined;
  readonly agent?: string | undefined;
}

export interface Drift {
  /** What the text was compared with. */
  readonly source: "ledger" | "policy" | "claude-settings";
  readonly root: string;
  readonly files: readonly string[];
  /** How many of the findings are errors. */
  readonly contradictions: number;
  /** Errors and warnings: what should be mended. */
  readonly findings: readonly Finding[];
  /** Rules that only the text enforces, and sentences that are true only in part. */
  readonly notes: readonly Finding[];
  readonly accepted: readonly Finding[];
  /** What the check could not see. */
  readonly caveats: readonly string[];
}

/** These are the same for every agent that reads the file. */
const FILE_KINDS = new Set(["unreadable", "retired", "unexplained_acceptance"]);

export const withoutRepeats = (findings: readonly Finding[]): Finding[] =>
  grouped(findings, (each) =>
    FILE_KINDS.has(each.kind) ? `${each.file} ${each.line} ${each.message}` : each,
  ).map(([first]) => first);

function driftOf(
  source: Drift["source"],
  root: string,
  { files, caveats, ...checked }: Checked,
): Drift {
  const all = inFileOrder(withoutRepeats(checked.findings));
  const open = all.filter(({ accepted }) => accepted === undefined);
  return {
    source,
    root,
    files,
    contradictions: open.filter(({ severity }) => severity === "error").length,
    findings: open.filter(({ severity }) => severity !== "note"),
    notes: open.filter(({ severity }) => severity === "note"),
    accepted: all.filter(({ accepted }) => accepted !== undefined),
    caveats,
  };
}

/** A file that the caller names must be readable. */
function pathsOf({ files = [] }: DriftOptions): string[] {
  for (const file of files) readInstructions(file);
  return files.map((file) => resolve(file));
}

export function withTable(
  source: Drift["source"],
  basis: Basis,
  options: DriftOptions,
  why: string[] = [],
): Drift {
  const only =
    options.agent === undefined
      ? undefined
      : orThrow(knownAgent(basis.table.authority, options.agent));
  const checked = againstPolicy(basis, pathsOf(options), only);
  return driftOf(source, basis.root, { ...checked, caveats: [...why, ...checked.caveats] });
}

function withPolicyFile(root: string, now: number, options: DriftOptions, why: string): Drift {
  const table = tableOf(authorityOf(orThrow(readPolicyFile(join(root, POLICY_FILE))).policy));
  return withTable("policy", { root, table, now }, options, [
    `${why}, so the files were compared with ${POLICY_FILE}.`,
  ]);
}

async function withLedger({ root, log }: Project, options: DriftOptions): Promise<Drift> {
  const { authority, now, written } = await unwrap(
    query(log, ({ authority, activity, now }) =>
      E.right({ authority, now, written: new Map(activity.files) }),
    ),
  );
  return authority.actions.size + authority.agents.size === 0
    ? withPolicyFile(root, now, options, "No policy has been applied yet")
    : withTable("ledger", { root, table: tableOf(authority), now, written }, options);
}

async function withSettings(dir: string | undefined, options: DriftOptions): Promise<Drift> {
  const { againstSettings } = await import("./against-settings.js");
  const { findSettings } = await import("./claude-settings.js");
  const found = findSettings(dir);
  if (found === undefined || options.agent !== undefined) {
    const message = found
      ? `There are no agents here, since there is no ${POLICY_FILE}. Leave out --agent.`
      : `There is no ledger, ${POLICY_FILE} or .claude/settings.json here to compare instructions with. grantbook claims FILE lists what a file says; grantbook init starts a policy.`;
    throw new GrantbookError("bad_input", message);
  }
  return driftOf("claude-settings", found.root, againstSettings(found, pathsOf(options)));
}

/** Against the ledger; without one, `grantbook.yaml`; without that, Claude Code's settings. */
export const drift = (where: OpenOptions | Project, options: DriftOptions = {}): Result<Drift> =>
  attempt(async () => {
    if ("log" in where) return withLedger(where, options);
    const location = locate(where);
    if (location === undefined) return withSettings(where.dir, options);
    if (location.ledger === undefined)
      return withPolicyFile(
        location.root,
        (where.clock ?? Date.now)(),
        options,
        "There is no ledger here",
      );
    const project = await unwrap(openProject(where));
    return withLedger(project, options).finally(() => project.log.close());
  });
