/** Planning and applying a policy file. */
import { join, resolve } from "node:path";
import * as E from "fp-ts/lib/Either.js";
import { pipe } from "fp-ts/lib/function.js";
import * as TE from "fp-ts/lib/TaskEither.js";
import type { Draft, SignedEvent, Signer } from "../../domain/events.js";
import { tableOf } from "../../domain/gate/table.js";
import { amend } from "../../domain/policy/amendment.js";
import type { Policy } from "../../domain/policy/policy.js";
import { accepted, type Decided, refuse } from "../../domain/refusal.js";
import type { Moment } from "../../domain/state/activity.js";
import { admit, checkGovernable } from "../../domain/state/admission.js";
import {
  type Authority,
  activeKeys,
  authorityAfter,
  authorityOf,
  emptyAuthority,
} from "../../domain/state/authority.js";
import { isAdmin } from "../../domain/state/roles.js";
import { counted, listed, visible } from "../../domain/text.js";
import { grouped } from "../../projections/collections.js";
import { type Change, describeChange } from "../../projections/plan/plan.js";
import { describeTotals } from "../../projections/replay/text.js";
import type { TrialTotals } from "../../projections/replay/trial.js";
import { type FileReport, syncFiles } from "../files/instruction-files.js";
import { type RecentHead, replayRecent } from "../oversight/replay-recent.js";
import { type Act, draft, type Preparation } from "../people/signing.js";
import { POLICY_FILE, type Project } from "../project/project.js";
import { attempt, query, type Result } from "../result.js";
import { readPolicyFile } from "./policy-file.js";
import { policyAfter } from "./signed-policy.js";

export interface PlanOptions {
  /** Default: the project's `grantbook.yaml`. */
  readonly file?: string | undefined;
  /** Revoked mandates and grants to bring back. */
  readonly regrant?: readonly string[] | undefined;
}

export interface ApplyOptions extends PlanOptions {
  /** The `basis` of a plan. The apply is refused if Authority has changed since. */
  readonly basis?: number | undefined;
}

export interface Plan {
  /** The version of Authority that this was planned from. */
  readonly basis: number;
  readonly changed: boolean;
  readonly changes: readonly Change[];
  /** Ids that the file still lists, and that stay revoked. */
  readonly leftOut: readonly string[];
  /** Instruction files that could not be written, or that their host would not read whole. */
  readonly warnings: readonly string[];
  /** From `plan`, if the policy changes: how recent decisions would have gone under it. */
  readonly history?: TrialTotals;
  /** From `plan`: the damage that kept recent history from being read. */
  readonly fault?: string;
}

/** What planning needs of a ledger, which may be a server's. */
export interface Planner {
  readonly root: string;
  readonly head: Result<Moment>;
  /** Where this machine remembers what it planned. */
  readonly notes: {
    note(name: string): unknown;
    setNote(name: string, version: number | undefined): void;
  };
  readonly replayRecent: (proposal: Proposal) => Result<TrialTotals | undefined>;
}

export interface Proposal {
  readonly policy: Policy;
  readonly regrant: readonly string[];
  readonly events: readonly SignedEvent[];
}

interface Planned extends Proposal {
  readonly plan: Plan;
  readonly moment: Moment;
  /** Under these names the notes say when this text, and this file, were last planned. */
  readonly memos: readonly string[];
}

function checkKeepsAdmin(before: Authority, after: Authority): Decided<void> {
  if (E.isRight(checkGovernable(after))) return accepted;
  const admins = new Set(activeKeys(before).map(([, key]) => key.person));
  const names = listed(
    [...admins].filter((person) => isAdmin(before, person)),
    "or",
  );
  return refuse(
    "bad_input",
    `This policy would leave no admin with a key. List ${names} under people, with admin: true.`,
  );
}

function planFor({ authority, now, position }: Moment, policy: Policy, regrant: readonly string[]) {
  return pipe(
    amend(authority, policy, regrant),
    E.let("after", ({ events }) =>
      tableOf(authorityAfter(authority, events, { position, time: now })),
    ),
    E.tap(({ after }) => checkKeepsAdmin(authority, after.authority)),
  );
}

const warningsOf = (reports: readonly FileReport[]): string[] =>
  reports.flatMap(({ file, message, warning }) =>
    [message, warning].flatMap((text) => (text ? `${file}: ${text}` : [])),
  );

const pathOf = ({ root }: Pick<Project, "root">, file?: string) =>
  resolve(file ?? join(root, POLICY_FILE));

const remember = ({ notes }: Planner, { memos }: Planned, version: number | undefined) =>
  attempt(() => {
    for (const memo of memos) notes.setNote(memo, version);
  });

const planOf = (root: string, moment: Moment, policy: Policy, regrant: readonly string[]) =>
  pipe(
    TE.fromEither(planFor(moment, policy, regrant)),
    TE.bind("files", ({ after }) =>
      attempt(() => syncFiles({ root, table: after, now: moment.now, write: false })),
    ),
    TE.map(({ events, leftOut, after, files }) => ({
      events,
      plan: {
        basis: moment.authority.version,
        changed: events.length > 0,
        changes:
          events.length > 0 ? describeChange(tableOf(moment.authority), after, moment.now) : [],
        leftOut,
        warnings: warningsOf(files),
      },
    })),
  );

const readPlan = (planner: Planner, { file, regrant = [] }: PlanOptions): Result<Planned> =>
  pipe(
    TE.fromIOEither(() => readPolicyFile(file ?? pathOf(planner))),
    TE.bind("moment", () => planner.head),
    TE.bind("planned", ({ moment, policy }) => planOf(planner.root, moment, policy, regrant)),
    TE.map(({ hash, policy, moment, planned }) => ({
      ...planned,
      policy,
      regrant,
      moment,
      memos: [`plan ${hash}`, `plan ${pathOf(planner, file)}`],
    })),
  );

const recentHead = ({ position, now, activity }: Moment): Decided<RecentHead> =>
  E.right({ position, now, accounts: new Map(activity.accounts) });

/** A policy is judged by Authority alone, so the head's Activity is never read. */
export const plannerOf = ({ root, log }: Project): Planner => ({
  root,
  head: query(log, E.right),
  notes: {
    note: (name) => log.cache.note(name),
    setNote: (name, version) => log.cache.setNote(name, version),
  },
  replayRecent: ({ policy, regrant }) =>
    TE.flatMap(query(log, recentHead), (head) =>
      attempt(() => replayRecent(log, head, policy, regrant)),
    ),
});

/** History that cannot be read must not keep anyone from planning a change. */
const withHistory = (planner: Planner, { plan, ...proposal }: Planned) =>
  pipe(
    planner.replayRecent(proposal),
    TE.match(
      ({ code, message }): Plan => ({
        ...plan,
        ...(code === "ledger_fault" && { fault: message }),
        warnings: [...plan.warnings, `Recent history could not be replayed. ${message}`],
      }),
      (history): Plan => (history ? { ...plan, history } : plan),
    ),
  );

export const planWith = (planner: Planner, options: PlanOptions): Result<Plan> =>
  pipe(
    readPlan(planner, options),
    TE.tap((planned) =>
      remember(
        planner,
        planned,
        planned.plan.changed ? planned.moment.authority.policyVersion : undefined,
      ),
    ),
    TE.flatMap((planned) =>
      planned.plan.changed ? TE.fromTask(withHistory(planner, planned)) : TE.right(planned.plan),
    ),
  );

export const plan = (project: Project, options: PlanOptions): Result<Plan> =>
  planWith(plannerOf(project), options);

/** What a first apply would do, for a project that has no ledger yet. */
export const previewPlan = (root: string, file: string | undefined, now: number): Decided<Plan> =>
  pipe(
    readPolicyFile(file ?? pathOf({ root })),
    E.map(({ policy }) => tableOf(authorityOf(policy))),
    E.map((table) => ({
      basis: 0,
      changed: true,
      changes: describeChange(tableOf(emptyAuthority()), table, now),
      leftOut: [],
      warnings: [
        "There is no ledger here, so this is what a first apply would do after grantbook init.",
        ...warningsOf(syncFiles({ root, table, now, write: false })),
      ],
    })),
  );

const changeLine = ({ widens, sentence }: Change) =>
  `  ${widens ? "WIDENS" : "      "}  ${sentence}`;

/** Agent by agent, each led by what it gains and loses, and then the rest. */
function describeChanges(changes: readonly Change[]): string[] {
  const isOfAuthority = ({ agent, sentence }: Change) => sentence.startsWith(`${agent} `);
  const byAgent = grouped(
    changes.filter(({ agent }) => agent !== undefined),
    ({ agent }) => agent,
  ).map((own) => ({
    title: visible(`Agent ${own[0].agent}`),
    listing: [...own.filter(isOfAuthority), ...own.filter((change) => !isOfAuthority(change))],
  }));
  const rest = changes.filter(({ agent }) => agent === undefined);
  return [...byAgent, { title: byAgent.length > 0 ? "Other changes" : "Changes", listing: rest }]
    .filter(({ listing }) => listing.length > 0)
    .flatMap(({ title, listing }) => [title, ...listing.map(changeLine), ""]);
}

function describeWidenings({ changed, changes }: Plan): string {
  if (!changed) return "The ledger already holds this policy.";
  if (changes.length === 0) return "The policy changes, with no effect on anyone's authority.";
  const count = changes.filter(({ widens }) => widens).length;
  const all = counted(changes.length, "change");
  return count === 0
    ? `${all}; nothing widens authority.`
    : `${all}; ${counted(count, "widens", "widen")} authority.`;
}

function describeHistory(history: TrialTotals): string[] {
  const lines = describeTotals(history, counted(history.decisions, "recent decision"));
  const hasMore = history.different + history.undecided > 0;
  return hasMore ? [...lines, "grantbook replay --policy FILE shows which."] : lines;
}

export const describePlan = (plan: Plan): string[] => [
  ...describeChanges(plan.changes),
  ...plan.leftOut.map(
    (id) => `Left out: ${id} stays revoked. To bring it back, apply with --regrant ${id}.`,
  ),
  ...plan.warnings.map((warning) => `Warning: ${visible(warning)}`),
  ...(plan.history ? describeHistory(plan.history) : []),
  describeWidenings(plan),
];

/** What was read in a plan is what gets signed: a file planned before another apply could undo it. */
function checkFresh(
  { notes }: Planner,
  { memos, moment, plan }: Planned,
  basis: number | undefined,
): Decided<void> {
  const { policyVersion } = moment.authority;
  const isCurrent = (memo: string) => (notes.note(memo) ?? policyVersion) === policyVersion;
  const isFresh = basis === undefined ? memos.every(isCurrent) : basis === plan.basis;
  if (isFresh || !plan.changed) return accepted;
  return refuse(
    "conflict",
    "The ledger has changed since this file was planned, and applying it could undo that change. Nothing was applied. Merge the change if it should stay, and plan again.",
  );
}

const actOf = (signer: Signer, drafted: Draft, plan: Plan): Act<Plan> => ({
  signer,
  draft: drafted,
  summary: describePlan(plan),
  answer: () => plan,
});

/** Pinned to the Authority that was planned from, whatever has happened since. */
export const applyWith = (
  planner: Planner,
  signer: Signer,
  options: ApplyOptions,
): Result<Act<Plan>> =>
  pipe(
    readPlan(planner, options),
    TE.tapEither((planned) => checkFresh(planner, planned, options.basis)),
    TE.tap((planned) => remember(planner, planned, undefined)),
    TE.flatMapEither(({ plan, events, moment }) =>
      pipe(
        draft(moment, signer, "apply", events),
        E.map((drafted) => actOf(signer, drafted, plan)),
      ),
    ),
  );

export const apply =
  (options: ApplyOptions): Preparation<Plan> =>
  (project, signer) =>
    applyWith(plannerOf(project), signer, options);

const NEEDLESS = "Some of these events change nothing, or undo others. A plan would not hold them.";

/** For events that were planned elsewhere: they must be a plan of a policy that a file could hold. */
export const applyEvents =
  (signed: Draft): Preparation<Plan> =>
  (project, signer) =>
    pipe(
      query(project.log, (moment) => E.as(admit(moment, signer, signed), moment)),
      TE.flatMap((moment) =>
        TE.flatMap(TE.fromEither(policyAfter(moment, signed.events)), ({ policy, regrant }) =>
          planOf(project.root, moment, policy, regrant),
        ),
      ),
      TE.flatMapEither(({ plan, events }) =>
        events.length === signed.events.length
          ? E.right(actOf(signer, signed, plan))
          : refuse("bad_input", NEEDLESS),
      ),
    );
