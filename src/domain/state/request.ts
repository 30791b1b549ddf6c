/** A request for approval, and whether it stands approved. */

import type { EventOf, Signer } from "../events.js";
import { type Approvers, approversOf } from "../policy/policy.js";
import type { Authority } from "./authority.js";

export interface Approval extends Signer {
  readonly time: number;
  readonly expires: number;
}

export interface Request extends Omit<EventOf<"approval_requested">, "type" | "gate"> {
  readonly position: number;
  readonly time: number;
  /** The latest of each person. */
  readonly approvals: readonly Approval[];
  readonly rejection?: { readonly person: string; readonly reason?: string | undefined };
}

/** An approval given at the last minute still gets its full time. */
export const closesAt = ({ expires, approvals }: Request): number =>
  Math.max(expires, ...approvals.map((approval) => approval.expires));

const NOBODY: Approvers = { people: [], quorum: 1 };

export function approversFor(authority: Authority, agent: string, action: string): Approvers {
  const card = authority.agents.get(agent);
  const definition = authority.actions.get(action);
  return card && definition ? approversOf(authority, card, definition) : NOBODY;
}

/** Approvals that have not expired, given with keys that are still good. */
export const standingApprovals = (
  authority: Authority,
  request: Request,
  now: number,
): Approval[] =>
  request.approvals.filter(
    ({ key, expires }) => now < expires && authority.keys.get(key)?.revoked === undefined,
  );

/** For each action that lacks its quorum, who could still supply it. Empty once approved. */
export function awaitedApprovers(
  authority: Authority,
  request: Request,
  actions: readonly string[],
  now: number,
): Approvers[] {
  const given = new Set(standingApprovals(authority, request, now).map(({ person }) => person));
  return [...new Set(actions)].flatMap((action) => {
    const { people, quorum } = approversFor(authority, request.agent, action);
    const silent = people.filter((person) => !given.has(person));
    const lacking = quorum - (people.length - silent.length);
    return lacking > 0 ? [{ people: silent, quorum: lacking }] : [];
  });
}

export const askingActions = ({ effects }: Pick<Request, "effects">): string[] =>
  effects.filter(({ asks }) => asks).map(({ action }) => action);

export type RequestStatus = "pending" | "approved" | "rejected" | "expired" | "used" | "void";

export function requestStatus(
  authority: Authority,
  request: Request,
  now: number,
  actions = askingActions(request),
): RequestStatus {
  if (request.rejection) return now < closesAt(request) ? "rejected" : "expired";
  if (awaitedApprovers(authority, request, actions, now).length === 0) return "approved";
  return now < request.expires ? "pending" : "expired";
}

/** When time alone ends the request as it stands. A quorum lapses with its oldest approval. */
export function lapsesAt(authority: Authority, request: Request): number {
  const ends = [request.expires, ...request.approvals.map(({ expires }) => expires)];
  return Math.min(...ends.filter((end) => requestStatus(authority, request, end) === "expired"));
}
