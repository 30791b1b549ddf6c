/** The part of Authority that one agent may see. */
import { mandateOf } from "../policy/policy.js";
import { type Authority, EVERY_AGENT, emptyAuthority } from "./authority.js";

const kept = <V>(map: ReadonlyMap<string, V>, isKept: (key: string, value: V) => boolean) =>
  new Map([...map].filter(([key, value]) => isKept(key, value)));

const cut = <V>(map: ReadonlyMap<string, V>, shorten: (value: V, key: string) => V) =>
  new Map([...map].map(([key, value]) => [key, shorten(value, key)]));

/** It compiles to the same table and prose for that agent, and holds no other's authority. */
export function sliceFor(authority: Authority, agent: string): Authority {
  const { ledger, version, policyVersion, restoredAt, hold, settings } = authority;
  const mandates = kept(authority.mandates, (_, mandate) => mandate.agent === agent);
  const isOwn = (id: string) => mandates.has(id.includes("/") ? mandateOf(id) : id);
  return {
    ...emptyAuthority(),
    ledger,
    version,
    policyVersion,
    restoredAt,
    hold,
    settings: { ...settings, watches: undefined },
    mandates,
    // The server does the reading back, and its addresses are not the agent's business.
    actions: cut(authority.actions, (action) =>
      action.readback ? { ...action, readback: {} } : action,
    ),
    people: cut(authority.people, ({ name, contact, admin, domains, categories }) => ({
      name,
      contact,
      admin,
      domains,
      categories,
    })),
    agents: cut(authority.agents, (card, id) => {
      const { owner, name, domains, reports_to } = card;
      return id === agent ? card : { owner, name, domains, reports_to };
    }),
    origins: kept(authority.origins, isOwn),
    revoked: kept(authority.revoked, isOwn),
    suspended: kept(authority.suspended, isOwn),
    stops: kept(authority.stops, (id) => id === agent || id === EVERY_AGENT),
    // An approval by one of these no longer counts.
    keys: kept(authority.keys, (_, key) => key.revoked !== undefined),
  };
}
