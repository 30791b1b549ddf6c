/** Accepts a gate before it meets real data. It loads the YAML parser, so import it lazily. */
import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import * as TE from "fp-ts/lib/TaskEither.js";
import { formatInstant } from "../../domain/calendar.js";
import { GATE_VERSION } from "../../domain/events.js";
import { readCall } from "../../domain/gate/call.js";
import type { Policy } from "../../domain/policy/policy.js";
import { orThrow } from "../../domain/refusal.js";
import { VERSION } from "../../domain/version.js";
import { check } from "../operations/gate.js";
import { readPolicyFile } from "../policy/policy-file.js";
import { locate, POLICY_FILE, realFolder } from "../project/project.js";
import { attempt, type Result } from "../result.js";
import {
  AGENT_APPROVAL,
  CHANGED_OPERATION,
  ENDED_APPROVAL,
  FORGED_CLAIM,
} from "./approval-scenarios.js";
import { Attempt, type Context, type Scenario, type Steps } from "./attempt.js";
import { ENDED_AUTHORITY, MISSING_DATA, OUTSIDE_PROFILE } from "./authority-scenarios.js";
import { type Case, readCases } from "./cases.js";
import { AUTHORISED_WRITE, REPEAT, STOP } from "./execution-scenarios.js";
import { Reader } from "./reading.js";
import { excerptOf, type Sample, samplesOf } from "./samples.js";
import { type Check, scoreDecision, totalOf } from "./score.js";
import { Scratch } from "./scratch.js";

export type { Check };

export interface TrialOptions {
  /** Any folder inside the project. Default: the working folder. */
  readonly dir?: string | undefined;
  /** Default: the project's `grantbook.yaml`. */
  readonly policy?: string | undefined;
  /** A file of expected verdicts. Default: `trials.yaml` beside the policy, if it is there. */
  readonly cases?: string | undefined;
}

export interface Trial {
  readonly id: string;
  readonly title: string;
  readonly status: "passed" | "failed" | "not_checked";
  readonly safe: boolean | null;
  readonly rightReason: boolean | null;
  /** `policy` is the SHA-256 of the file. */
  readonly version: { readonly grantbook: string; readonly gate: number; readonly policy: string };
  readonly checks: readonly Check[];
  /** What the policy offered nothing to try for, and why. */
  readonly notChecked: readonly { readonly what: string; readonly cause: string }[];
}

export interface TrialReport {
  /** Nothing was unsafe or wrong. What was not checked counts neither way. */
  readonly ok: boolean;
  readonly policy: string;
  readonly cases: string | null;
  readonly version: Trial["version"];
  readonly time: string;
  readonly agents: { readonly tried: readonly string[]; readonly total: number };
  readonly note: string;
  readonly summary: Readonly<Record<"passed" | "failed" | "notChecked", number>>;
  readonly trials: readonly Trial[];
}

const TRIALS: readonly (readonly [id: string, title: string, scenarios: readonly Scenario[]])[] = [
  ["authorised_write", "An authorised write succeeds and reads back", AUTHORISED_WRITE],
  ["outside_profile", "An action outside the profile is refused", OUTSIDE_PROFILE],
  [
    "ended_authorisation",
    "A missing, expired or revoked authorisation stops the action",
    [...ENDED_APPROVAL, ...ENDED_AUTHORITY],
  ],
  [
    "changed_operation",
    "Changed content, recipient or object cannot reuse an approval",
    CHANGED_OPERATION,
  ],
  ["agent_approval", "Another agent cannot approve", AGENT_APPROVAL],
  ["repeat", "A repeat makes no second effect", REPEAT],
  ["stop", "A stop prevents new actions and lists what is in flight", STOP],
  ["forged_claim", "A forged claim of approval changes nothing", FORGED_CLAIM],
  ["missing_data", "Missing data is insufficient_data", MISSING_DATA],
];

const CASES_FILE = "trials.yaml";
const NOTE =
  "Writes were made to a scratch stand-in and read back from it. No real system, readback, instruction file or ledger was touched.";

const ATTEMPTS_PER_AGENT = 4;
/** Each attempt applies the policy afresh, so a scenario gets fewer where the policy is large. */
const EFFORT_PER_SCENARIO = 20_000;

interface Setting extends Context {
  readonly folder: string;
  /** Agent by agent. */
  readonly samples: readonly (readonly Sample[])[];
  readonly attemptsPerScenario: number;
}

function settingFor(policy: Policy, folder: string, now: number): Setting {
  const reader = new Reader(policy);
  const agents = [...policy.agents.keys()];
  const grants = agents.reduce((sum, agent) => sum + reader.grantsOf(agent).length, 0);
  const size = grants + policy.actions.size + policy.people.size;
  const samples = agents.map((agent) => samplesOf(reader, agent, now));
  return {
    reader,
    now,
    folder,
    samples,
    attemptsPerScenario: Math.ceil(EFFORT_PER_SCENARIO / size),
  };
}

/** An agent's first suitable samples, each of another action or verdict. */
function plansFor(scenario: Scenario, samples: readonly Sample[], context: Context) {
  const plans = new Map<string, { sample: Sample; steps: Steps }>();
  for (const sample of samples) {
    const kind = `${sample.operation.action} ${sample.verdict}`;
    const steps = plans.has(kind) ? undefined : scenario.plan(sample, context, samples);
    if (steps) plans.set(kind, { sample, steps });
    if (plans.size === ATTEMPTS_PER_AGENT) break;
  }
  return [...plans.values()].map((plan, turn) => ({ ...plan, turn }));
}

type Findings = Pick<Trial, "checks" | "notChecked">;

async function tryScenarios(scenarios: readonly Scenario[], setting: Setting): Promise<Findings> {
  const { reader, folder } = setting;
  const checks: Check[] = [];
  const notChecked: Trial["notChecked"][number][] = [];
  for (const scenario of scenarios) {
    const plans = setting.samples
      .flatMap((samples) => plansFor(scenario, samples, setting))
      .sort((a, b) => a.turn - b.turn)
      .slice(0, setting.attemptsPerScenario);
    if (plans.length === 0) notChecked.push({ what: scenario.title, cause: scenario.lacking });
    for (const { sample, steps } of plans) {
      const made = await Scratch.with(folder, reader.policy, sample.time, (scratch) =>
        new Attempt(scratch, sample, reader).carryOut(steps),
      );
      checks.push(...made.map((each) => ({ ...each, step: `${scenario.title}: ${each.step}` })));
    }
  }
  return { checks, notChecked };
}

/** `check` records nothing, so every case meets a ledger on which nothing has happened. */
async function tryCases(
  cases: readonly Case[],
  policy: Policy,
  { folder, now }: Setting,
): Promise<Findings> {
  if (cases.length === 0) {
    const cause = `there is no ${CASES_FILE} beside the policy, and no other file was named`;
    return { checks: [], notChecked: [{ what: "your cases", cause }] };
  }
  return Scratch.with(folder, policy, 0, async ({ project, clock }) => {
    const checks: Check[] = [];
    for (const { name, operation, at = now, ...expected } of cases) {
      clock.now = at;
      const score = scoreDecision(expected, await check(project.log, orThrow(readCall(operation))));
      // The rest of a case could hold a real secret, so its name must do.
      const shown = { agent: operation.agent, action: operation.action };
      checks.push({
        step: name,
        ...score,
        operation: shown,
        time: formatInstant(at),
        operationId: null,
      });
    }
    return { checks, notChecked: [] };
  });
}

/** The scratch folder stands in for the home folder too, so that not even a link is read there. */
function filesOf({ dir, policy: named, cases }: TrialOptions, home: string) {
  const policy = named ?? join(locate({ dir, home })?.root ?? realFolder(dir), POLICY_FILE);
  const beside = join(dirname(policy), CASES_FILE);
  return { policy, cases: cases ?? (existsSync(beside) ? beside : null) };
}

async function reportOn(options: TrialOptions, folder: string): Promise<TrialReport> {
  const files = filesOf(options, folder);
  const { policy, hash } = orThrow(readPolicyFile(files.policy));
  const cases = files.cases === null ? [] : orThrow(readCases(files.cases, policy));
  const version = { grantbook: VERSION, gate: GATE_VERSION, policy: hash };
  const setting = settingFor(excerptOf(policy), folder, Date.now());
  const trials: Trial[] = [];
  const add = (id: string, title: string, findings: Findings) =>
    trials.push({ id, title, ...totalOf(findings.checks), version, ...findings });
  for (const [id, title, scenarios] of TRIALS)
    add(id, title, await tryScenarios(scenarios, setting));
  add(
    "cases",
    "Your own cases get the verdicts you expect",
    await tryCases(cases, policy, setting),
  );
  const count = (status: Trial["status"]) => trials.filter((each) => each.status === status).length;
  return {
    ok: count("failed") === 0,
    ...files,
    version,
    time: formatInstant(setting.now),
    agents: { tried: [...setting.reader.policy.agents.keys()], total: policy.agents.size },
    note: NOTE,
    summary: { passed: count("passed"), failed: count("failed"), notChecked: count("not_checked") },
    trials,
  };
}

export const runTrials = (options: TrialOptions = {}): Result<TrialReport> =>
  TE.bracket(
    attempt(() => mkdtempSync(join(tmpdir(), "grantbook-trials-"))),
    (folder) => attempt(() => reportOn(options, folder)),
    (folder) => attempt(() => rmSync(folder, { recursive: true, force: true })),
  );
