/** Sorts a call's data into what the chain keeps, what a payload keeps, and what nothing keeps. */

import type { RecordedEffect } from "../events.js";
import { type Json, looksLikeJson } from "../json.js";
import { type CatalogueEntry, isRecorded } from "../policy/catalogue.js";
import type { Effect, Facts } from "./facts.js";
import { looksLikeUrl, type Resource, readResource } from "./resource.js";
import { MASK, type Trace } from "./secrets.js";

/** The part of an effect that is kept outside the chain, until it is erased. */
export interface EffectPayload {
  /** A URL in full, where the chain has only its normal form without the query. */
  readonly resource?: string | undefined;
  readonly args?: Readonly<Record<string, Json>> | undefined;
  /** The names of the secret arguments that were given. */
  readonly secrets?: readonly string[] | undefined;
}

export interface CallPayload {
  readonly effects: readonly (EffectPayload | null)[];
  readonly traces?: readonly Trace[] | undefined;
}

export interface Disclosure {
  readonly resource: string | undefined;
  readonly args: RecordedEffect["args"];
  readonly payload: EffectPayload | undefined;
  /** Characters that will enter the chain. */
  readonly size: number;
}

const maskCredentials = (url: string): string =>
  url.replace(/^([^:\\/?#]*:[\\/]*)[^\\/?#]*@/, `$1${MASK}@`);

/** A URL's credentials, query and fragment often hold tokens, so the chain never gets them. */
const hasPrivateParts = (text: string): boolean => /[?#]|:[\\/]*[^\\/]*@/.test(text);

const isPrivateUrl = (resource: Resource | undefined): boolean =>
  resource !== undefined && resource.whole !== resource.name && hasPrivateParts(resource.whole);

const sizeOf = (value: unknown): number =>
  Array.isArray(value)
    ? value.reduce((size, element) => size + element.length + 3, 0)
    : String(value).length;

/** Where the arguments are at fault, what stands as the resource may be one of them, misplaced. */
function mayBeMisplaced(action: CatalogueEntry | undefined, facts: Facts | undefined): boolean {
  if (action === undefined || (facts !== undefined && facts.defect === undefined)) return false;
  const isFilled = action.template?.every(
    (name, index) => index % 2 === 0 || facts?.args[name] !== undefined,
  );
  return !isFilled && action.parameters?.some(({ type }) => !isRecorded(type)) === true;
}

export function disclose(
  action: CatalogueEntry | undefined,
  effect: Effect,
  facts: Facts | undefined,
): Disclosure {
  const given = typeof effect.resource === "string" ? effect.resource : "";
  const named = facts ? facts.resource : readResource(looksLikeJson(given) ? "" : given);
  const resource = mayBeMisplaced(action, facts) ? undefined : named;
  const isPrivate = isPrivateUrl(resource);
  let isResourceWithheld = false;
  let size = resource?.name.length ?? 0;
  let args: Record<string, never> | undefined;
  let kept: Record<string, Json> | undefined;
  let secrets: string[] | undefined;
  for (const name in facts?.args) {
    const value = facts.args[name] as Json | undefined;
    if (value === undefined) continue;
    const type = action?.parameters?.find((each) => each.name === name)?.type ?? "json";
    const fillsPrivateUrl =
      typeof value === "string" &&
      action?.template?.includes(name) === true &&
      (isPrivate || (looksLikeUrl(value) && hasPrivateParts(value)));
    // A URL in the middle of a resource keeps its private parts there.
    if (fillsPrivateUrl && hasPrivateParts(resource?.name ?? "")) isResourceWithheld = true;
    if (type === "secret" && value !== null) {
      secrets = [...(secrets ?? []), name];
    } else if (isRecorded(type) && value !== null && !fillsPrivateUrl) {
      args ??= {};
      args[name] = value as never;
      size += name.length + sizeOf(value);
    } else {
      kept ??= {};
      kept[name] = fillsPrivateUrl && looksLikeUrl(value) ? maskCredentials(value) : value;
    }
  }
  const url =
    resource && resource.whole !== resource.name ? maskCredentials(resource.whole) : undefined;
  const payload = (url ?? kept ?? secrets) ? { resource: url, args: kept, secrets } : undefined;
  return { resource: isResourceWithheld ? undefined : resource?.name, args, payload, size };
}

/** Every value that would be written down, and the resource as it was spelt. */
export const valuesIn = ({ resource, args, payload }: Disclosure, effect: Effect): unknown[] => [
  resource,
  payload?.resource?.replace(MASK, ""),
  typeof effect.resource === "string"
    ? maskCredentials(effect.resource).replace(MASK, "")
    : undefined,
  ...Object.values({ ...args, ...payload?.args }),
];

/** A recorded effect with its payload put back. Secret arguments are named, never shown. */
export function reunited(effect: RecordedEffect, payload: EffectPayload | null | undefined) {
  const resource = payload?.resource ?? effect.resource;
  const args = (effect.args ?? payload?.args) && { ...payload?.args, ...effect.args };
  return { action: effect.action, resource, args, secrets: payload?.secrets };
}
