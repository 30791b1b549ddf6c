/** Whether a statement may enter the log. The fold asks this on write and on every read. */
import * as E from "fp-ts/lib/Either.js";
import type { Draft, SignedEvent, Signer, StatementType } from "../events.js";
import { accepted, type Decided, refuse } from "../refusal.js";
import { visible } from "../text.js";
import { operationId, requestId } from "../verdict.js";
import type { Moment } from "./activity.js";
import { type Authority, activeKeys, fingerprintOf, type Hold } from "./authority.js";
import { escalationId } from "./escalation.js";

import { isAdmin, maySign, only } from "./roles.js";

type Type = SignedEvent["type"];

/** The kind of statement that each event belongs in. */
const HOME: Record<Type, StatementType | undefined> = {
  ledger_created: undefined,
  parts_activated: undefined,
  settings_set: "apply",
  person_set: "apply",
  person_removed: "apply",
  action_set: "apply",
  action_removed: "apply",
  agent_set: "apply",
  agent_removed: "apply",
  mandate_set: "apply",
  mandate_removed: "apply",
  regranted: "apply",
  revoked: "revoke",
  stopped: "stop",
  resumed: "resume",
  invited: "invite",
  key_enrolled: "enrol",
  key_revoked: "revoke_key",
  token_issued: "issue_token",
  token_revoked: "revoke_token",
  recovered: "recover",
  ledger_closed: "migrate",
  ledger_opened: "migrate",
  approved: "approve",
  rejected: "reject",
  resolved: "resolve",
  withdrawal_opened: "withdraw",
  withdrawal_closed: "withdraw",
  attested: "attest",
  answered: "answer",
};

/** Others carry one event, so that each is judged against the state that it changes. */
const MAY_HOLD_SEVERAL: readonly StatementType[] = ["apply", "revoke", "stop"];

/** What a statement must be pinned to. Narrowing is pinned to nothing: it must never lose a race. */
export function basisOf(
  moment: Moment,
  type: StatementType,
  event?: SignedEvent,
): string | undefined {
  if (type === "apply" || type === "resume" || type === "invite")
    return `${moment.authority.version}`;
  if (type === "issue_token") return `${moment.authority.restoredAt}`;
  if (type === "recover" || event?.type === "ledger_opened") return moment.head;
  if (event?.type === "approved") {
    const { digest, shown } = moment.activity.requests.get(event.request) ?? {};
    return `${requestId(event.request)} ${digest}${shown === undefined ? "" : ` ${shown}`}`;
  }
  if (event?.type === "resolved") {
    return `${operationId(event.operation)} ${moment.activity.operations.get(event.operation)?.digest}`;
  }
  if (event?.type === "answered") {
    return `${escalationId(event.escalation)} ${moment.activity.escalations.get(event.escalation)?.digest}`;
  }
  return undefined;
}

export function describeHold(hold: Hold): string {
  if (hold.kind === "restored")
    return "The ledger was restored from a backup, which may lack revocations. An admin must run grantbook recover --cause TEXT.";
  const unfinished =
    hold.kind === "migrated"
      ? " If the move was interrupted, an admin must run migrate again."
      : "";
  return `The ledger has moved to ${visible(hold.store)}, and this store is closed. Run grantbook attach --store URL with the new address, and restart whatever has the ledger open, except serve, which follows by itself.${unfinished}`;
}

/** A log on hold takes only the statement that ends the hold. */
function passesHold({ hold }: Authority, event: SignedEvent): Decided<void> {
  if (event.type === "ledger_opened")
    return only(
      hold?.kind === "migrated" && hold.store === event.store,
      "The ledger was not closed for a move to that store.",
    );
  const endsRestore = hold?.kind === "restored" && event.type === "recovered" && event.restored;
  return hold === undefined || endsRestore ? accepted : refuse("ledger_fault", describeHold(hold));
}

function mayFound({ type, events }: Draft, signer: Signer): Decided<void> {
  const [created, founder, key, ...rest] = events;
  const isGenesis =
    type === "init" &&
    created?.type === "ledger_created" &&
    founder?.type === "person_set" &&
    key?.type === "key_enrolled" &&
    founder.id === signer.person &&
    rest.length === 0;
  return only(isGenesis, "A ledger begins with its founder and the founder's key.");
}

/** Whether this signer may make this statement now. */
export function admit(moment: Moment, signer: Signer, draft: Draft): Decided<void> {
  const { type, basis, events } = draft;
  if (moment.position === 0) return mayFound(draft, signer);
  const isWellFormed =
    (events.length === 1 || (events.length > 1 && MAY_HOLD_SEVERAL.includes(type))) &&
    events.every((event) => HOME[event.type] === type);
  if (!isWellFormed) return refuse("forbidden", `These events do not make a "${type}" statement.`);
  for (const event of events) {
    const answer = E.flatMap(passesHold(moment.authority, event), () =>
      maySign(moment, signer, event),
    );
    if (E.isLeft(answer)) return answer;
  }
  if (basis === basisOf(moment, type, events[0])) return accepted;
  const next = type === "apply" ? "Run plan again" : "Look again";
  return refuse(
    "conflict",
    `The ledger has changed since this was prepared, so nothing was recorded. ${next}.`,
  );
}

/** No statement may leave the ledger without anyone who can change it. */
export const checkGovernable = (authority: Authority): Decided<void> =>
  only(
    activeKeys(authority).some(([, key]) => isAdmin(authority, key.person)),
    "That would leave no admin with a key. Keep one, or invite another admin first.",
  );

/** Whose key a statement names, and the public key to check it with. */
export function signerOf(
  authority: Authority,
  { type, key, events }: Draft & { readonly key: string },
): Decided<Signer & { readonly publicKey: string }> {
  const founding =
    type === "init" ? events.find((event) => event.type === "key_enrolled") : undefined;
  const holder = founding ?? (type === "enrol" ? authority.invitations : authority.keys).get(key);
  if (holder === undefined || fingerprintOf(holder.publicKey) !== key) {
    return refuse(
      "forbidden",
      type === "enrol"
        ? "That invitation is unknown, used or replaced."
        : "That key is not enrolled in this ledger.",
    );
  }
  if ("revoked" in holder)
    return refuse("forbidden", `Key ${key} of ${holder.person} has been revoked.`);
  return E.right({ person: holder.person, key, publicKey: holder.publicKey });
}
