import { formatInstant } from "../calendar.js";
import type { EventOf, SignedEvent, Signer } from "../events.js";
import { stewardsOf } from "../policy/policy.js";
import { DAY } from "../policy/values.js";
import { accepted, type Decided, refuse } from "../refusal.js";
import { listed, quoted } from "../text.js";
import { operationId, requestId } from "../verdict.js";
import type { Moment } from "./activity.js";
import { type Authority, EVERY_AGENT, fingerprintOf, tokenAt, tokenId } from "./authority.js";
import { escalationId, hasLapsed } from "./escalation.js";
import { approversFor, closesAt, type Request, standingApprovals } from "./request.js";

export const isAdmin = (authority: Authority, person: string): boolean =>
  authority.people.get(person)?.admin === true;

export function isSteward(
  authority: Authority,
  person: string,
  agent: string | undefined,
): boolean {
  const card = agent === undefined ? undefined : authority.agents.get(agent);
  return isAdmin(authority, person) || (card !== undefined && stewardsOf(card).includes(person));
}

export const hasHadKey = (authority: Authority, person: string): boolean =>
  [...authority.keys.values()].some((key) => key.person === person);

/** Everyone who may approve or reject some part of a request. */
export const decidersOf = (
  authority: Authority,
  { agent, effects }: Pick<Request, "agent" | "effects">,
) => {
  // Where the request marks what needs approval, approvers of its other effects have no say.
  const asking = effects.filter(({ asks }) => asks);
  const concerned = asking.length > 0 ? asking : effects;
  return [
    ...new Set(concerned.flatMap(({ action }) => approversFor(authority, agent, action).people)),
  ];
};

export const only = (isAllowed: boolean, message: string) =>
  isAllowed ? accepted : refuse("forbidden", message);

const stewardsOnly = (
  authority: Authority,
  person: string,
  agent: string | undefined,
  act: string,
) =>
  only(
    isSteward(authority, person, agent),
    `Only an admin${agent === undefined ? "" : `, or the owner or deputy of ${quoted(agent)},`} can ${act}; ${person} cannot.`,
  );

function mayDecide(moment: Moment, person: string, event: EventOf<"approved" | "rejected">) {
  const { authority, activity, now } = moment;
  const id = requestId(event.request);
  const request = activity.requests.get(event.request);
  if (request === undefined) return refuse("conflict", `Request ${id} is no longer open.`);
  const deciders = decidersOf(authority, request);
  if (!deciders.includes(person)) {
    return refuse(
      "forbidden",
      `Request ${id} is for ${listed(deciders, "or")} to decide, not ${person}.`,
    );
  }
  if (request.rejection) {
    return refuse("conflict", `Request ${id} was rejected by ${request.rejection.person}.`);
  }
  const deadline = event.type === "approved" ? request.expires : closesAt(request);
  if (now >= deadline)
    return refuse("conflict", `Request ${id} expired at ${formatInstant(deadline)}.`);
  const hasApproved = standingApprovals(authority, request, now).some(
    (each) => each.person === person,
  );
  return event.type === "approved" && hasApproved
    ? refuse("conflict", `${person} has already approved request ${id}.`)
    : accepted;
}

function mayAnswer(moment: Moment, person: string, event: EventOf<"answered">) {
  const id = escalationId(event.escalation);
  const open = moment.activity.escalations.get(event.escalation);
  if (open === undefined || hasLapsed(open, moment.now))
    return refuse("conflict", `Escalation ${id} is no longer open.`);
  return only(
    open.people.includes(person) || isSteward(moment.authority, person, open.agent),
    `Escalation ${id} is for those it went to, the owner or deputy of ${open.agent}, or an admin to answer, not ${person}.`,
  );
}

function mayResolve({ authority, activity }: Moment, person: string, event: EventOf<"resolved">) {
  const id = operationId(event.operation);
  const operation = activity.operations.get(event.operation);
  if (operation === undefined) return refuse("conflict", `${id} is not open.`);
  if (operation.resolved)
    return refuse("conflict", `${id} has already been resolved as ${operation.status}.`);
  if (operation.noEffect)
    return refuse("conflict", `${id} is already recorded as having had no effect.`);
  if (decidersOf(authority, operation).includes(person)) return accepted;
  return stewardsOnly(authority, person, operation.agent, `resolve ${id}`);
}

function mayInvite({ authority }: Moment, person: string, event: EventOf<"invited">) {
  const invitee = event.person;
  if (!authority.people.has(invitee)) {
    return refuse("not_found", `${quoted(invitee)} is not one of the policy's people.`);
  }
  if (event.kind === "device")
    return only(person === invitee, `Only ${invitee} can add their own device.`);
  if (event.kind === "invitation" && hasHadKey(authority, invitee)) {
    return refuse(
      "forbidden",
      `${invitee} has had a key. They can add a device themselves, or an admin can give --recover, which the audit flags.`,
    );
  }
  return stewardsOnly(authority, person, undefined, "invite people");
}

function mayEnrol({ authority, now }: Moment, signer: Signer, event: EventOf<"key_enrolled">) {
  const invitation = authority.invitations.get(signer.key);
  if (invitation?.person !== event.person)
    return refuse("forbidden", "That is not an open invitation.");
  const { expires, by, byKey, kind } = invitation;
  if (now >= expires)
    return refuse("forbidden", `The invitation expired at ${formatInstant(expires)}.`);
  const isSponsored =
    authority.keys.get(byKey)?.revoked === undefined &&
    (kind === "device" || isAdmin(authority, by));
  if (!isSponsored)
    return refuse("forbidden", `${by}, who made the invitation, can no longer give it.`);
  const isNew =
    /^[\da-f]{64}$/.test(event.publicKey) && !authority.keys.has(fingerprintOf(event.publicKey));
  return only(isNew, "That is not a new Ed25519 key.");
}

export const MAX_TOKEN_LIFETIME = 366 * DAY;

function mayIssueToken({ authority, now }: Moment, person: string, event: EventOf<"token_issued">) {
  const { agent, hash, expires } = event;
  if (agent !== undefined && !authority.agents.has(agent))
    return refuse("not_found", `There is no agent ${quoted(agent)}.`);
  if (!/^[\da-f]{64}$/.test(hash) || authority.tokens.has(hash))
    return refuse("forbidden", "That is not the hash of a new token.");
  if (expires > now + MAX_TOKEN_LIFETIME)
    return refuse("bad_input", "A token lasts at most 366 days.");
  return stewardsOnly(authority, person, agent, "issue this token");
}

function mayRevokeToken({ authority }: Moment, person: string, event: EventOf<"token_revoked">) {
  const token = tokenAt(authority, event.token);
  if (token === undefined) return refuse("not_found", `There is no token ${tokenId(event.token)}.`);
  return token.by === person
    ? accepted
    : stewardsOnly(authority, person, token.agent, "revoke this token");
}

function mayWithdraw(
  { authority, activity }: Moment,
  person: string,
  event: EventOf<"withdrawal_opened" | "withdrawal_closed">,
) {
  const id = operationId(event.operation);
  const open = activity.withdrawals.get(event.operation);
  if (event.type === "withdrawal_opened") {
    if (open)
      return refuse("conflict", `The withdrawal of ${id} is already open, with ${open.owner}.`);
    return authority.people.has(event.owner)
      ? stewardsOnly(authority, person, event.agent, `withdraw ${id}`)
      : refuse("not_found", `${quoted(event.owner)} is not one of the policy's people.`);
  }
  if (open === undefined) return refuse("conflict", `No withdrawal of ${id} is open.`);
  return open.owner === person ? accepted : stewardsOnly(authority, person, open.agent, "close it");
}

function mayChangeMandate(authority: Authority, person: string, id: string, newAgent?: string) {
  const agents = [authority.mandates.get(id.split("/")[0] as string)?.agent, newAgent];
  const known = agents.filter((agent) => agent !== undefined);
  const foreign = known.find((agent) => !isSteward(authority, person, agent));
  if (known.length > 0 && foreign === undefined) return accepted;
  return stewardsOnly(authority, person, foreign, `change ${quoted(id)}`);
}

function mayResume({ authority }: Moment, person: string, { agent, mandates }: EventOf<"resumed">) {
  const foreign = mandates.find((id) => authority.mandates.get(id)?.agent !== agent);
  const concerned = agent === EVERY_AGENT || foreign !== undefined ? undefined : agent;
  return stewardsOnly(authority, person, concerned, "resume");
}

export function maySign(moment: Moment, signer: Signer, event: SignedEvent): Decided<void> {
  const { authority } = moment;
  const { person } = signer;
  switch (event.type) {
    case "mandate_set":
      return mayChangeMandate(authority, person, event.id, event.mandate.agent);
    case "mandate_removed":
    case "revoked":
    case "regranted":
      return mayChangeMandate(authority, person, event.id);
    case "stopped":
      return stewardsOnly(
        authority,
        person,
        event.agent === EVERY_AGENT ? undefined : event.agent,
        "stop",
      );
    case "resumed":
      return mayResume(moment, person, event);
    case "invited":
      return mayInvite(moment, person, event);
    case "key_enrolled":
      return mayEnrol(moment, signer, event);
    case "key_revoked":
      return authority.keys.get(event.key)?.person === person
        ? accepted
        : stewardsOnly(authority, person, undefined, "revoke another person's key");
    case "token_issued":
      return mayIssueToken(moment, person, event);
    case "token_revoked":
      return mayRevokeToken(moment, person, event);
    case "approved":
    case "rejected":
      return mayDecide(moment, person, event);
    case "answered":
      return mayAnswer(moment, person, event);
    case "resolved":
      return mayResolve(moment, person, event);
    case "withdrawal_opened":
    case "withdrawal_closed":
      return mayWithdraw(moment, person, event);
    case "attested":
      return stewardsOnly(authority, person, event.agent, "attest this");
    case "recovered":
      return stewardsOnly(authority, person, undefined, "recover the ledger");
    case "ledger_closed":
    case "ledger_opened":
      return stewardsOnly(authority, person, undefined, "migrate the ledger");
    default:
      return stewardsOnly(
        authority,
        person,
        undefined,
        "change people, actions, agents or settings",
      );
  }
}
