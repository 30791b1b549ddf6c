/** Who may do what. It changes rarely, and a value that has been handed out never changes. */
import type { Event, EventOf, Stamp } from "../events.js";
import { grantId, type Mandate, type Policy } from "../policy/policy.js";
import { DAY } from "../policy/values.js";

export const EVERY_AGENT = "*";

/** Who did something, and when. `by` is absent where no person did. */
export interface Mark {
  readonly by?: string | undefined;
  readonly time: number;
  readonly position: number;
  readonly cause?: string | undefined;
}

/** Who last set a mandate. A grant that an amendment left alone keeps its earlier mark. */
export interface Origin extends Mark {
  readonly earlier?: Readonly<Record<string, Mark>>;
}

export interface Key extends Mark {
  readonly person: string;
  readonly publicKey: string;
  readonly enrolled: "founder" | EventOf<"invited">["kind"];
  readonly revoked?: Mark;
}

export interface Invitation extends Omit<EventOf<"invited">, "type"> {
  readonly by: string;
  readonly byKey: string;
}

export interface Token extends Mark, Omit<EventOf<"token_issued">, "type" | "hash"> {
  readonly by: string;
  readonly byKey: string;
  readonly revoked?: Mark;
}

/** Why nothing may be decided from this log: it goes on elsewhere, or awaits `recover`. */
export type Hold =
  | { readonly kind: "migrated" | "replaced"; readonly store: string }
  | { readonly kind: "restored" };

export interface Authority extends Policy {
  readonly ledger: string;
  /** The position of the last change. */
  readonly version: number;
  /** The position of the last `apply`. */
  readonly policyVersion: number;
  /** The signed time of the last restore, or 0. */
  readonly restoredAt: number;
  readonly hold: Hold | undefined;
  readonly origins: ReadonlyMap<string, Origin>;
  /** Mandate and grant ids. They stay revoked even when the policy drops and re-adds them. */
  readonly revoked: ReadonlyMap<string, Mark>;
  readonly suspended: ReadonlyMap<string, Mark>;
  readonly stops: ReadonlyMap<string, Mark>;
  /** By fingerprint, as are invitations. */
  readonly keys: ReadonlyMap<string, Key>;
  readonly invitations: ReadonlyMap<string, Invitation>;
  /** By the hash of the token. */
  readonly tokens: ReadonlyMap<string, Token>;
}

/** A private copy, changed in place so that folding many events copies the maps only once. */
export type AuthorityDraft = {
  -readonly [K in keyof Authority]: Authority[K] extends ReadonlyMap<string, infer V>
    ? Map<string, V>
    : Authority[K];
};

export const emptyAuthority = (): AuthorityDraft => ({
  ledger: "",
  version: 0,
  policyVersion: 0,
  restoredAt: 0,
  hold: undefined,
  settings: {},
  people: new Map(),
  actions: new Map(),
  agents: new Map(),
  mandates: new Map(),
  origins: new Map(),
  revoked: new Map(),
  suspended: new Map(),
  stops: new Map(),
  keys: new Map(),
  invitations: new Map(),
  tokens: new Map(),
});

export const draftOf = (authority: Authority): AuthorityDraft =>
  Object.fromEntries(
    Object.entries(authority).map(([name, part]) => [
      name,
      part instanceof Map ? new Map(part) : part,
    ]),
  ) as AuthorityDraft;

/** Each map is a list of pairs. */
export const authorityToJson = (authority: Authority): Record<string, unknown> =>
  Object.fromEntries(
    Object.entries(authority).map(([name, part]) => [name, part instanceof Map ? [...part] : part]),
  );

export const authorityFromJson = (json: object): Authority =>
  Object.fromEntries(
    Object.entries(emptyAuthority()).map(([name, empty]) => {
      const part = (json as Record<string, never>)[name];
      return [name, empty instanceof Map ? new Map(part) : part];
    }),
  ) as unknown as Authority;

/** The Authority that a policy would give with no ledger behind it. */
export const authorityOf = (policy: Policy): Authority => ({ ...emptyAuthority(), ...policy });

/** An Ed25519 key is known by its first 96 bits, which nobody can match by search. */
export const fingerprintOf = (publicKey: string): string => publicKey.slice(0, 24);

export const stopOf = (authority: Authority, agent: string): Mark | undefined =>
  authority.stops.get(agent) ?? authority.stops.get(EVERY_AGENT);

export function originOf(authority: Authority, mandate: string, grant: string): Mark | undefined {
  const origin = authority.origins.get(mandate);
  return origin?.earlier && Object.hasOwn(origin.earlier, grant) ? origin.earlier[grant] : origin;
}

export const revocationOf = (authority: Authority, mandate: string, grant: string) =>
  authority.revoked.get(mandate) ?? authority.revoked.get(grantId(mandate, grant));

export const tokenId = (position: number): string => `tok-${position}`;

export const tokenAt = ({ tokens }: Authority, position: number): Token | undefined =>
  [...tokens.values()].find((token) => token.position === position);

export const activeKeys = (authority: Authority): [string, Key][] =>
  [...authority.keys].filter(([, key]) => key.revoked === undefined);

const markOf = ({ signer, time, position }: Stamp, cause?: string): Mark => ({
  ...(signer && { by: signer.person }),
  time,
  position,
  ...(cause !== undefined && { cause }),
});

function setMandate(draft: AuthorityDraft, id: string, mandate: Mandate, stamp: Stamp): void {
  const before = draft.mandates.get(id);
  const terms = (each: Mandate) => JSON.stringify({ ...each, grants: undefined });
  const earlier: Record<string, Mark> = {};
  if (before !== undefined && terms(before) === terms(mandate)) {
    for (const [name, grant] of Object.entries(mandate.grants)) {
      if (JSON.stringify(before.grants[name]) !== JSON.stringify(grant)) continue;
      const { by, time, position } = originOf(draft, id, name) as Mark;
      earlier[name] = { by, time, position };
    }
  }
  draft.mandates.set(id, mandate);
  draft.origins.set(id, { ...markOf(stamp), ...(Object.keys(earlier).length > 0 && { earlier }) });
}

function revokeKey(draft: AuthorityDraft, fingerprint: string, revoked: Mark): void {
  const key = draft.keys.get(fingerprint);
  if (key && !key.revoked) draft.keys.set(fingerprint, { ...key, revoked });
}

/** Their keys and invitations end too, or adding the id again would revive them. */
function removePerson(draft: AuthorityDraft, person: string, stamp: Stamp): void {
  draft.people.delete(person);
  for (const [fingerprint, key] of draft.keys) {
    if (key.person === person) revokeKey(draft, fingerprint, markOf(stamp));
  }
  for (const [fingerprint, invitation] of draft.invitations) {
    if (invitation.person === person) draft.invitations.delete(fingerprint);
  }
}

function enrolKey(draft: AuthorityDraft, event: EventOf<"key_enrolled">, stamp: Stamp): void {
  const { person, publicKey } = event;
  const usedKey = stamp.signer?.key ?? "";
  const invitation = draft.invitations.get(usedKey);
  draft.invitations.delete(usedKey);
  draft.keys.set(fingerprintOf(publicKey), {
    ...markOf(stamp),
    by: invitation?.by ?? person,
    person,
    publicKey,
    enrolled: invitation?.kind ?? "founder",
  });
}

function invite(draft: AuthorityDraft, event: EventOf<"invited">, stamp: Stamp): void {
  const { type: _, ...invitation } = event;
  // A new invitation replaces the person's last, which may have gone astray.
  for (const [fingerprint, { person }] of draft.invitations) {
    if (person === event.person) draft.invitations.delete(fingerprint);
  }
  const { person: by = "", key: byKey = "" } = stamp.signer ?? {};
  draft.invitations.set(fingerprintOf(event.publicKey), { ...invitation, by, byKey });
}

/** Until then a caller is told that its token has expired, and not that it is unknown. */
const EXPIRED_TOKEN_KEPT = 30 * DAY;

function issueToken(draft: AuthorityDraft, event: EventOf<"token_issued">, stamp: Stamp): void {
  for (const [hash, { expires }] of draft.tokens) {
    if (expires + EXPIRED_TOKEN_KEPT < stamp.time) draft.tokens.delete(hash);
  }
  const { type: _, hash, ...terms } = event;
  const { person: by = "", key: byKey = "" } = stamp.signer ?? {};
  draft.tokens.set(hash, { ...terms, ...markOf(stamp), by, byKey });
}

function revokeTokens(draft: AuthorityDraft, revoked: Mark, isMeant: (token: Token) => boolean) {
  for (const [hash, token] of draft.tokens) {
    if (!token.revoked && isMeant(token)) draft.tokens.set(hash, { ...token, revoked });
  }
}

/** Its tokens end too, or adding the id again would revive them. */
function removeAgent(draft: AuthorityDraft, id: string, stamp: Stamp): void {
  draft.agents.delete(id);
  revokeTokens(draft, markOf(stamp, "its agent was removed"), ({ agent }) => agent === id);
}

function resume(draft: AuthorityDraft, { agent, mandates }: EventOf<"resumed">): void {
  const { stops } = draft;
  const general = stops.get(EVERY_AGENT);
  if (agent === EVERY_AGENT) stops.clear();
  else if (general !== undefined) {
    for (const id of draft.agents.keys()) if (!stops.has(id)) stops.set(id, general);
    stops.delete(EVERY_AGENT);
  }
  stops.delete(agent);
  for (const mandate of mandates) draft.suspended.delete(mandate);
}

function restore(draft: AuthorityDraft, event: EventOf<"recovered">, stamp: Stamp): void {
  draft.restoredAt = Math.max(event.at, draft.restoredAt + 1);
  draft.stops.set(EVERY_AGENT, markOf(stamp, event.cause));
  draft.invitations.clear();
  revokeTokens(draft, markOf(stamp, "the ledger was restored"), () => true);
  draft.hold = undefined;
}

function setHold(draft: AuthorityDraft, hold: Hold | undefined): void {
  draft.hold = hold;
}

type Step<Type extends Event["type"]> = (
  draft: AuthorityDraft,
  event: EventOf<Type>,
  stamp: Stamp,
) => unknown;

const STEPS: { readonly [Type in Event["type"]]?: Step<Type> } = {
  ledger_created: (draft, { ledger }) => Object.assign(draft, { ledger }),
  settings_set: (draft, { settings }) => Object.assign(draft, { settings }),
  person_set: (draft, { id, person }) => draft.people.set(id, person),
  person_removed: (draft, { id }, stamp) => removePerson(draft, id, stamp),
  action_set: (draft, { id, action }) => draft.actions.set(id, action),
  action_removed: (draft, { id }) => draft.actions.delete(id),
  agent_set: (draft, { id, agent }) => draft.agents.set(id, agent),
  agent_removed: (draft, { id }, stamp) => removeAgent(draft, id, stamp),
  mandate_set: (draft, { id, mandate }, stamp) => setMandate(draft, id, mandate, stamp),
  mandate_removed: (draft, { id }) => draft.mandates.delete(id) && draft.origins.delete(id),
  revoked: (draft, { id, cause }, stamp) =>
    draft.revoked.has(id) || draft.revoked.set(id, markOf(stamp, cause)),
  regranted: (draft, { id }) => draft.revoked.delete(id),
  stopped: (draft, { agent, cause }, stamp) => draft.stops.set(agent, markOf(stamp, cause)),
  resumed: resume,
  mandate_suspended: (draft, { mandate, after, count }, stamp) =>
    draft.suspended.set(mandate, markOf({ ...stamp, signer: undefined }, `${count} ${after}`)),
  invited: invite,
  key_enrolled: enrolKey,
  key_revoked: (draft, { key, cause }, stamp) => revokeKey(draft, key, markOf(stamp, cause)),
  token_issued: issueToken,
  token_revoked: (draft, { token, cause }, stamp) =>
    revokeTokens(draft, markOf(stamp, cause), ({ position }) => position === token),
  recovered: (draft, event, stamp) => event.restored && restore(draft, event, stamp),
  ledger_closed: (draft, { to }) => setHold(draft, { kind: "migrated", store: to }),
  ledger_opened: (draft) => setHold(draft, undefined),
  ledger_restored: (draft) => setHold(draft, { kind: "restored" }),
  ledger_replaced: (draft, { by }) => setHold(draft, { kind: "replaced", store: by }),
};

export const changesAuthority = (event: Event): boolean => STEPS[event.type] !== undefined;

const isPolicyEvent = ({ type }: Event) => /_(set|removed)$/.test(type);

export function evolveAuthority(draft: AuthorityDraft, event: Event, stamp: Stamp): void {
  const step = STEPS[event.type] as Step<Event["type"]> | undefined;
  if (step === undefined) return;
  step(draft, event, stamp);
  draft.version = stamp.position;
  if (isPolicyEvent(event)) draft.policyVersion = stamp.position;
}

/** The Authority that these events would leave. */
export function authorityAfter(
  before: Authority,
  events: readonly Event[],
  stamp: Stamp,
): Authority {
  const draft = draftOf(before);
  for (const event of events) evolveAuthority(draft, event, stamp);
  return draft;
}
