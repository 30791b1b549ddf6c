/**
 * Puts the recorded calls, in their order, to another policy. A second Activity follows what that
 * policy would have started and spent; people's answers and the outcomes stay as they were.
 */

import type { Entry } from "../../domain/entry.js";
import type { Event, EventOf, OperationState } from "../../domain/events.js";
import { currentPeriods } from "../../domain/gate/budgets.js";
import { entryOf } from "../../domain/memo.js";
import type { Policy } from "../../domain/policy/policy.js";
import { type Activity, evolveActivity, type Moment, sweep } from "../../domain/state/activity.js";
import type { Authority } from "../../domain/state/authority.js";
import { withConsequences } from "../../domain/state/execution.js";
import { type Progress, startedState } from "../../domain/state/operation.js";
import type { Verdict } from "../../domain/verdict.js";
import { type Answer, answerOf, type CallEvent, isCall } from "../audit/topics.js";
import { isProgress } from "../outcomes/operations.js";
import { isMalformed, type Recorded, type Redecided, redecide } from "./call.js";
import { FAULTY_PART, type Group, Groups, startedFirst, type Undecided } from "./groups.js";

export interface Changed extends Group {
  readonly replayed: Answer;
  /** The policy is more permissive here than the recorded decision was. */
  readonly widens: boolean;
}

export interface TrialTotals {
  readonly decisions: number;
  readonly same: number;
  readonly different: number;
  readonly undecided: number;
  /** The different ones, by the verdict that they would have got. */
  readonly wouldBe: Readonly<Record<Verdict, number>>;
  /** Requests that a person rejected, and that would have been allowed without asking. */
  readonly rejectedButAllowed: number;
}

export interface TrialResult extends TrialTotals {
  /** At most a hundred: widenings first, and then the largest. */
  readonly groups: readonly Changed[];
  readonly undecidedGroups: readonly Undecided[];
}

/** The effects with which an operation started in the trial; null if it did not. */
type Start = OperationState["effects"] | null;

/** Grows with history, so the caller may keep it on disk. */
export interface Scratch {
  get<A>(name: string): A | undefined;
  set(name: string, value: unknown): void;
}

export interface TrialSetting {
  readonly policy: Policy;
  /** Revocations to disregard. */
  readonly regrant?: readonly string[] | undefined;
  readonly activity: Activity;
  readonly scratch: Scratch;
  /** The position of the first record that it will read. */
  readonly from: number;
  /** Earlier decisions are followed, and not counted. */
  readonly since: number;
}

const PERMISSIVENESS: Record<Verdict, number> = {
  block: 0,
  insufficient_data: 1,
  needs_approval: 2,
  allow: 3,
};

const EARLIER = "what came before these records";

export class Trial {
  private decisions = 0;
  private rejectedButAllowed = 0;
  private readonly wouldBe = { allow: 0, needs_approval: 0, block: 0, insufficient_data: 0 };
  private readonly changed = new Groups<Pick<Changed, "replayed" | "widens">>();
  private readonly undecided = new Groups<Pick<Undecided, "lacking">>();
  private readonly authorities = new WeakMap<Authority, Authority>();

  constructor(private readonly setting: TrialSetting) {}

  /** `actual` gives Authority as it was just before the record. */
  read(entry: Entry, actual: () => Authority): void {
    for (const event of entry.events) {
      if (isCall(event)) {
        const recorded = { event, hasPayload: entry.payload !== undefined, authority: actual() };
        if (event.effects.length > 0) this.decide(recorded, entry);
      } else if (isProgress(event)) this.progress(event, entry, actual());
      else if (event.type === "operation_reopened") this.reopen(event.state, entry);
      else if (event.type === "approved" || event.type === "rejected") this.answer(event, entry);
      else if (event.type === "recovered" || event.type === "resumed") this.evolve([event], entry);
    }
    sweep(this.setting.activity, entry);
  }

  totals(): TrialTotals {
    const { decisions, wouldBe, rejectedButAllowed } = this;
    const [different, undecided] = [this.changed.total, this.undecided.total];
    const same = decisions - different - undecided;
    return { decisions, same, different, undecided, wouldBe, rejectedButAllowed };
  }

  result(): TrialResult {
    return {
      ...this.totals(),
      groups: this.changed.shown(({ widens }) => (widens ? 0 : 1)),
      undecidedGroups: this.undecided.shown(startedFirst),
    };
  }

  /** The policy, with the revocations, stops, suspensions and keys of the time. */
  private momentOf(actual: Authority, { position, time }: Entry): Moment {
    const { policy, regrant = [], activity } = this.setting;
    const authority = entryOf(this.authorities, actual, () => ({
      ...actual,
      ...policy,
      revoked: new Map([...actual.revoked].filter(([id]) => !regrant.includes(id))),
    }));
    return { authority, activity, now: time, position, head: "" };
  }

  private evolve(events: readonly Event[], entry: Entry): void {
    for (const event of events) evolveActivity(this.setting.activity, event, entry);
  }

  private decide(recorded: Recorded, entry: Entry): void {
    const { event } = recorded;
    const isCounted = entry.time >= this.setting.since;
    if (isCounted) this.decisions++;
    if (this.continuesEarlierStart(event, entry)) return;
    const moment = this.momentOf(recorded.authority, entry);
    const again = redecide(moment, recorded);
    const lacking = this.lackingFor(again, recorded, moment);
    if (lacking === undefined || lacking.length > 0) {
      if (isCounted && lacking) this.undecided.add(event, moment, { lacking });
      // It is taken to have gone as it did.
      this.evolve([{ type: "period_began", periods: currentPeriods(moment) }, event], entry);
      return;
    }
    this.follow(event, again, entry);
    const { verdict, reason } = again.decision;
    const before = answerOf(event).verdict;
    if (!isCounted || verdict === before) return;
    this.wouldBe[verdict]++;
    const widens = PERMISSIVENESS[verdict] > PERMISSIVENESS[before];
    this.changed.add(event, moment, { replayed: { verdict, reason }, widens });
  }

  /** Nothing at all, where the answer cannot be reached but the policy plainly makes no difference. */
  private lackingFor(again: Redecided, recorded: Recorded, moment: Moment) {
    const { verdict } = again.decision;
    const isAsRecorded = verdict === answerOf(recorded.event).verdict;
    const isFaulty = isMalformed(recorded);
    const isAsBefore = () =>
      redecide({ ...moment, authority: recorded.authority }, recorded).decision.verdict === verdict;
    if (isFaulty) return isAsRecorded || isAsBefore() ? undefined : [FAULTY_PART];
    if (again.lacking.length > 0 || isAsRecorded) return again.lacking;
    // The old policy would say the same here, so the cause lies in state that was not followed.
    return this.setting.from > 0 && isAsBefore() ? [EARLIER] : [];
  }

  /** A request that the policy allows starts there and then. What followed it is the same operation. */
  private continuesEarlierStart(event: CallEvent, entry: Entry): boolean {
    const request = event.type === "approval_requested" ? undefined : event.request;
    const { scratch } = this.setting;
    const start = request === undefined ? undefined : scratch.get<Start>(`allowed ${request}`);
    if (!start) return false;
    if (event.type !== "operation_started") return true;
    const effects = start.map((each, index) => ({
      ...each,
      digest: event.effects[index]?.digest,
    }));
    scratch.set(`started ${entry.position}`, effects);
    this.reopen(startedState(event, entry), entry);
    return true;
  }

  private follow(event: CallEvent, again: Redecided, entry: Entry): void {
    const { scratch, activity } = this.setting;
    const { position } = entry;
    const started = again.events.find((each) => each.type === "operation_started");
    // The prompt may have been declined, and then no record will end it.
    const inHost = event.type === "operation_started" && event.inHost;
    const events = again.events.map((each) => (each === started ? { ...each, inHost } : each));
    this.evolve(events as readonly Event[], entry);
    const start: Start = started?.effects ?? null;
    if (event.type === "operation_started") {
      const isAsRecorded = JSON.stringify(start) === JSON.stringify(event.effects);
      if (!isAsRecorded) scratch.set(`started ${position}`, start);
      return;
    }
    const request = event.type === "approval_requested" ? position : event.request;
    if (start === null) {
      const open = activity.requestFor(event.agent, event.digest ?? "")?.position;
      if (request !== undefined && open !== undefined && open !== request)
        scratch.set(`request ${request}`, open);
      return;
    }
    if (request !== undefined) scratch.set(`allowed ${request}`, start);
    // It never ran, so no record will end it.
    this.evolve([{ type: "operation_finished", operation: position, status: "succeeded" }], entry);
  }

  private answer(event: EventOf<"approved" | "rejected">, entry: Entry): void {
    const { scratch, since } = this.setting;
    const isOverruled = event.type === "rejected" && scratch.get(`allowed ${event.request}`);
    if (isOverruled && entry.time >= since) this.rejectedButAllowed++;
    const request = scratch.get<number>(`request ${event.request}`) ?? event.request;
    this.evolve([{ ...event, request }], entry);
  }

  private reopen(state: OperationState, entry: Entry): void {
    const { scratch, from } = this.setting;
    const start = scratch.get<Start>(`started ${state.position}`);
    if (start === null || state.position < from) return;
    this.evolve(
      [{ type: "operation_reopened", state: { ...state, effects: start ?? state.effects } }],
      entry,
    );
  }

  /** A refund goes back to the budgets that paid in the trial. */
  private progress(event: Progress, entry: Entry, actual: Authority): void {
    const state = this.setting.activity.operations.get(event.operation);
    if (state === undefined) return;
    const moment = this.momentOf(actual, entry);
    const { events } = withConsequences(moment, { events: [], state }, event, event as never);
    this.evolve(events as readonly Event[], entry);
  }
}
