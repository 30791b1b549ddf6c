/** Reads operations back from the systems that they touched, and records what was seen. */
import { dirname } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import * as E from "fp-ts/lib/Either.js";
import { pipe } from "fp-ts/lib/function.js";
import { chunksOf } from "fp-ts/lib/ReadonlyArray.js";
import * as TE from "fp-ts/lib/TaskEither.js";
import type { OperationState } from "../../domain/events.js";
import { reunited } from "../../domain/gate/disclosure.js";
import { type Digest, MASK } from "../../domain/gate/secrets.js";
import { readInput } from "../../domain/input.js";
import type { Json } from "../../domain/json.js";
import type { Readback } from "../../domain/policy/policy.js";
import { SECOND } from "../../domain/policy/values.js";
import { foundName, type KeyUse, type Moment } from "../../domain/state/activity.js";
import type { Authority } from "../../domain/state/authority.js";
import {
  decideReadback,
  isInDoubt,
  isOverdue,
  readbackWindow,
} from "../../domain/state/execution.js";
import {
  combine,
  type Difference,
  excerpted,
  expectationsOf,
  isTiedToOperation,
  type Observation,
} from "../../domain/state/expectation.js";
import { listed } from "../../domain/text.js";
import { SYSTEM_ACTOR } from "../../ledger/record.js";
import { type OperationSummary, summarize } from "../../projections/outcomes/operations.js";
import type { Project } from "../project/project.js";
import { attempt, query, type Result } from "../result.js";
import { Wait } from "./milliseconds.js";
import type { Sighting, ToolServer } from "./probes.js";
import {
  recordStep,
  reportOf,
  type Stepped,
  secretNamesIn,
  type Withheld,
  withheldBy,
  withoutSecrets,
} from "./steps.js";

/** A readback that the embedding code supplies. It answers for the whole call. */
export type OwnReadback = (authority: Authority) => Promise<Observation>;

/** What became of an operation. */
export interface Finished
  extends OperationSummary,
    Omit<Observation, "outcome">,
    Pick<Stepped, "suspended" | "files"> {}

export const finished = (
  { state, now, suspended, files }: Stepped,
  seen?: Observation,
): Finished => ({
  ...summarize(state, now),
  ...(seen?.differences && { differences: seen.differences }),
  ...(seen?.problem && { problem: seen.problem }),
  ...(suspended && { suspended, files }),
});

interface Seen extends Sighting {
  readonly isHearsay?: boolean;
}

const UNTIED: Observation = {
  outcome: "claimed",
  problem:
    "The agent named what was read, and the readback compares too little to show that it is this operation's. It must use an argument, and all those that name the resource.",
};

const FOUND_BEFORE: Observation = {
  outcome: "claimed",
  problem: "The agent named what was read, and that already stands for another effect.",
};

const ELSEWHERE =
  "Nothing was read, since the agent is not known to work in the server's own folder. An http readback works from anywhere, as does a command that the policy marks anywhere: true.";

/** Nothing shows what a program looks at, so it is taken to read this disk unless the policy says. */
const readsOtherDisk = ({ elsewhere }: OperationState, readback: Readback = {}): boolean =>
  elsewhere === true &&
  (readback.file !== undefined || (readback.command !== undefined && !readback.anywhere));

async function observe(
  project: Project,
  authority: Authority,
  state: OperationState,
  withheld: Withheld,
  { own, server }: Patience,
): Promise<Seen> {
  if (own === undefined && readbackWindow(authority, state) === undefined) {
    // Its readback was a function in a process that has gone: the last reading stands.
    return { outcome: state.outcome ?? "claimed" };
  }
  if (withheld.isErased)
    return { outcome: "unreadable", problem: "Its arguments have been erased." };
  const { probe } = await import("./probes.js");
  const { root, result, isHearsay } = await reportOf(project, state);
  const home = dirname(dirname(project.log.folder));
  const parts = state.effects.map(async (effect, index): Promise<Sighting[]> => {
    const action = authority.actions.get(effect.action);
    // An effect that changes something and that nothing checks keeps the call from being verified.
    if (action?.readback === undefined) return effect.risk === "R0" ? [] : [{ outcome: "claimed" }];
    const { args: values = {} } = reunited(effect, withheld.payload?.effects[index]);
    if (
      readsOtherDisk(state, action.readback) &&
      expectationsOf(action.readback, values).length > 0
    )
      return [{ outcome: "unreadable", problem: ELSEWHERE }];
    const seen = await probe(action.readback, { root, home, values, result, isHearsay, server });
    return [isHearsay && seen.found && !isTiedToOperation(action, values) ? UNTIED : seen];
  });
  const [mine, ...each] = await Promise.all([own?.(authority), ...parts]);
  const seen = each.flat();
  return { ...together(seen, mine), found: seen.flatMap(({ found = [] }) => found), isHearsay };
}

function together(seen: readonly Observation[], mine: Observation | undefined): Observation {
  if (mine === undefined) return combine(seen);
  if (mine.outcome === "claimed")
    return combine(seen.some(({ outcome }) => outcome !== "claimed") ? seen : [mine]);
  // The caller's function answers for whatever the policy's readbacks leave unchecked.
  return combine([...seen.filter(({ outcome }) => outcome !== "claimed"), mine]);
}

const FIRST_PAUSE = 50;
const LONGEST_PAUSE = 5 * SECOND;

export interface Patience {
  /** The longest to go on retrying now, in milliseconds. What is left of the window stays due. */
  readonly wait: number;
  readonly own?: OwnReadback | undefined;
  readonly server?: ToolServer | undefined;
}

const needsServer = ({ actions }: Authority, { effects }: OperationState): boolean =>
  effects.some(({ action }) => actions.get(action)?.readback?.tool !== undefined);

const needsOtherDisk = ({ actions }: Authority, state: OperationState): boolean =>
  state.effects.some(({ action }) => readsOtherDisk(state, actions.get(action)?.readback));

/** Reads until the effect is seen, the operation's window ends, or the patience does. */
async function watch(
  project: Project,
  head: Pick<Moment, "authority" | "now">,
  state: OperationState,
  means: Patience,
) {
  const { log } = project;
  const { authority } = head;
  const began = performance.now();
  // No amount of waiting brings a server or a disk that is not there.
  const lacksServer = needsServer(authority, state) && means.server === undefined;
  const wait = lacksServer || needsOtherDisk(authority, state) ? 0 : means.wait;
  const withheld = await withheldBy(log, state.position);
  let seen: Seen | undefined;
  for (let pause = FIRST_PAUSE; ; pause = Math.min(2 * pause, LONGEST_PAUSE)) {
    // Counted from the ledger's time, which this machine's clock may trail.
    const lookedAt = head.now + (performance.now() - began);
    const latest = await observe(project, authority, state, withheld, means);
    if (seen?.outcome !== "mismatched" || latest.outcome !== "unreadable") seen = latest;
    const isConclusive = seen.outcome === "verified" || seen.outcome === "claimed";
    const patience = began + wait - performance.now();
    if (isConclusive || lookedAt >= (state.readbackBy ?? 0) || patience <= 0 || log.isClosed) {
      return { seen, lookedAt, withheld };
    }
    await sleep(Math.max(1, Math.min(pause, patience, (state.readbackBy ?? 0) - lookedAt)));
  }
}

/** What stands in a secret's place is as secret as what was expected there. */
function disclosable(difference: Difference, withheld: Withheld, digest: Digest): Difference {
  const { at, expected, observed } = difference;
  const isSecret = secretNamesIn(withheld).includes(at);
  const shown = (value: Json) => (isSecret ? MASK : withoutSecrets(value, withheld, { digest }));
  return {
    at,
    expected: shown(expected),
    observed: observed === undefined ? undefined : shown(observed),
  };
}

export const readBack = (
  project: Project,
  state: OperationState,
  patience: Patience,
): Result<Finished> =>
  pipe(
    query(project.log, ({ authority, now, digest }) => E.right({ authority, now, digest })),
    TE.bind("watched", (head) => attempt(() => watch(project, head, state, patience))),
    TE.flatMap(({ digest, watched: { seen, lookedAt, withheld } }) => {
      const differences = seen.differences?.map((each) =>
        excerpted(disclosable(each, withheld, digest)),
      );
      const problem = seen.problem && withoutSecrets(seen.problem, withheld, { digest });
      return recordReading(project, state, { ...seen, differences, problem }, lookedAt);
    }),
  );

/** Judged as it is recorded, so that two operations cannot both claim one object at once. */
function recordReading(project: Project, { position }: OperationState, seen: Seen, at: number) {
  let judged: Observation = seen;
  const recorded = recordStep(project, position, (present, located) => {
    const marks = seen.outcome === "verified" ? (seen.found ?? []) : [];
    const found = marks.map((mark) => present.digest(`found ${mark}`));
    const isTaken = (mark: string, index: number) =>
      found.indexOf(mark) < index ||
      (present.activity.archived<KeyUse>(foundName(mark))?.position ?? position) !== position;
    judged = seen.isHearsay && found.some(isTaken) ? FOUND_BEFORE : seen;
    const { outcome, differences, problem } = judged;
    const step = decideReadback(present, located, outcome, at);
    const isFound = judged === seen && found.length > 0;
    return E.right({
      ...step,
      events: step.events.map((event) =>
        event.type === "read_back" && isFound ? { ...event, found } : event,
      ),
      actor: SYSTEM_ACTOR,
      payload: (differences ?? problem) && { differences, problem },
    });
  });
  return TE.map((stepped: Stepped) => finished(stepped, judged))(recorded);
}

type Findings = Omit<Observation, "outcome">;

/** A token's holder may have no grant to read what the server read, so it learns only where. */
export function withoutFindings<A extends Findings>(told: A): A {
  const { differences, problem, ...rest } = told;
  if (differences === undefined && problem === undefined) return told;
  if (differences === undefined && problem?.replaceAll(ELSEWHERE, "").trim() === "") return told;
  const places = [...new Set(differences?.map(({ at }) => at))];
  const lead = differences
    ? `What was read differs in ${listed(places, "and")}.`
    : "The readback did not confirm it. If you left out the tool's result, finish again with it.";
  return { ...rest, problem: `${lead} A person can see what was found, with grantbook why.` } as A;
}

const AT_ONCE = 8;

export interface DueOptions {
  /** Only those whose window is over, and so await their last reading. */
  readonly overdue?: boolean | undefined;
  /** Until they are overdue, leave the first reading, and any by a tool, to whoever finished it. */
  readonly unattended?: boolean | undefined;
  readonly wait?: number | undefined;
  /** Once it aborts, no further reading begins. */
  readonly signal?: AbortSignal | undefined;
}

const isAttended = (authority: Authority, state: OperationState): boolean =>
  state.outcome === "claimed" || needsServer(authority, state);

/** Successes that are not yet confirmed, and operations in doubt that a readback could settle. */
export const readBackDue = (
  project: Project,
  { overdue, unattended, wait = 0, signal }: DueOptions,
): Result<Finished[]> =>
  pipe(
    query(project.log, ({ authority, activity, now }) =>
      E.right(
        [...activity.operations.values()].filter((state) => {
          const { readbackBy } = state;
          const canRead = () =>
            readbackWindow(authority, state) !== undefined &&
            !(unattended && isAttended(authority, state));
          if (readbackBy === undefined) return !overdue && isInDoubt(state, now) && canRead();
          return isOverdue(state, now) || (!overdue && canRead());
        }),
      ),
    ),
    TE.tap(() => TE.fromEither(readInput("wait", Wait, wait))),
    TE.map((due) => chunksOf(AT_ONCE)(due.sort((a, b) => a.position - b.position))),
    TE.flatMap(
      TE.traverseSeqArray((group) =>
        TE.flatMap(
          attempt(() => signal?.throwIfAborted()),
          () =>
            TE.traverseArray((state: OperationState) => readBack(project, state, { wait }))(group),
        ),
      ),
    ),
    TE.map((groups) => groups.flat()),
  );
