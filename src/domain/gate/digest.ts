/** What an operation's digest covers, and whether a request shows what it will allow. */
import canonicalize from "canonicalize";
import type { RecordedEffect } from "../events.js";
import type { Request } from "../state/request.js";
import type { Args } from "./conditions.js";
import { type CallPayload, reunited } from "./disclosure.js";
import type { Digest } from "./secrets.js";

/** The RFC 8785 form of `{action, args, resource}`. Only the arguments need sorting. */
export function effectDigest(
  digestOf: Digest,
  action: string,
  resource: string | undefined,
  args: Args,
): string {
  const where = resource === undefined ? "" : `,"resource":${JSON.stringify(resource)}`;
  return digestOf(`{"action":${JSON.stringify(action)},"args":${canonicalize(args)}${where}}`);
}

export const callDigest = (digestOf: Digest, digests: readonly string[]): string =>
  digests.length === 1 ? (digests[0] as string) : digestOf(JSON.stringify(digests));

const recordedPart = (effects: readonly RecordedEffect[]) =>
  canonicalize(effects.map(({ action, resource, args }) => ({ action, resource, args })));

/** Requests are not signed, so a writer of the store could pair one digest with other effects. */
export const recordsSame = (request: Request, effects: readonly RecordedEffect[]): boolean =>
  recordedPart(request.effects) === recordedPart(effects);

const shownOf = (effects: readonly RecordedEffect[], payload: CallPayload | undefined) =>
  effects.map((effect, index) => reunited(effect, payload?.effects[index]));

/** Starts the text of a `shownDigest`, and of no other. */
export const SHOWN = "shown ";

/** Nobody can check a call's digest without its secrets, so what people see has one of its own. */
export const shownDigest = (
  digestOf: Digest,
  effects: readonly RecordedEffect[],
  payload: CallPayload | undefined,
): string => digestOf(SHOWN + canonicalize(shownOf(effects, payload)));

/** Whether what the approver is shown is what the gate will hold the retry to. */
export function showsWhatItAllows(
  request: Request,
  payload: CallPayload | undefined,
  digestOf: Digest,
): boolean {
  if (request.shown !== undefined)
    return request.shown === shownDigest(digestOf, request.effects, payload);
  const digests = shownOf(request.effects, payload).map(({ action, resource, args }) =>
    effectDigest(digestOf, action, resource, args ?? {}),
  );
  return callDigest(digestOf, digests) === request.digest;
}
