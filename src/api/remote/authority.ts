/** A server's Authority, for work that is done on the client. */

import { MINUTE } from "../../domain/policy/values.js";
import { Activity, type Moment } from "../../domain/state/activity.js";
import { authorityFromJson } from "../../domain/state/authority.js";
import type { Point } from "../../services/history/history.js";
import type { At, Standpoint } from "../../services/history/standpoint.js";
import { checkOwn } from "../../services/names.js";
import type { Client } from "./client.js";
import type { ServedAuthority } from "./gateway.js";

/** For a request that may have the server read its whole history, or write many files. */
export const PATIENT = { timeout: 30 * MINUTE };

export interface Holder {
  /** Present if the token is an agent's, which is sent only its own part. */
  readonly agent?: string | undefined;
}

/** `anyClock` is for work that a ledger at hand would also do while its clock is in fault. */
export async function fetchStandpoint(
  client: Client,
  query: { readonly at?: Point | undefined; readonly anyClock?: true },
): Promise<Standpoint & Holder> {
  const patience = query.at === undefined ? undefined : PATIENT;
  const served = await client.get<ServedAuthority & { at?: At }>("/authority", query, patience);
  const { authority, now, at, agent } = served;
  return { authority: authorityFromJson(authority), now: () => now, at, agent };
}

/** In an agent's part the others have cards but no grants, so they are refused, not shown bare. */
export async function fetchOwn(
  client: Client,
  point: string | undefined,
  about: string | undefined,
) {
  const standpoint = await fetchStandpoint(client, { at: point });
  checkOwn(standpoint.agent, about);
  return standpoint;
}

/** Enough to draft what Authority alone decides: a policy, an invitation or a token. */
export async function fetchHead(client: Client): Promise<Moment & Holder> {
  const { authority, now, agent } = await fetchStandpoint(client, { anyClock: true });
  const position = authority.version + 1;
  return { authority, activity: new Activity(), now: now(), position, head: "", agent };
}
