/** What an operation's digest covers, and whether a request shows what it will allow. */
import canonicalize from "canonicalize";
import type { RecordedEffect } from "../events.js";
import type { Policy } from "../policy/policy.js";
import type { Request } from "../state/request.js";
import type { Args } from "./conditions.js";
import { type CallPayload, reunited } from "./disclosure.js";
import { readResource } from "./resource.js";
import { type Digest, MASK } from "./secrets.js";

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

/** Whether what the approver is shown gives the request's digest, as far as secrets let one tell. */
export function showsWhatItAllows(
  policy: Policy,
  request: Request,
  payload: CallPayload | undefined,
  digestOf: Digest,
): boolean {
  const shown = request.effects.map((effect, index) => reunited(effect, payload?.effects[index]));
  const hidesSecret = shown.some(({ action, resource, args, secrets = [] }, index) => {
    const { args: declared = {}, resource: template } = policy.actions.get(action) ?? {};
    const name = resource && readResource(resource.replace(`${MASK}@`, ""))?.name;
    const hasCredentials =
      resource?.includes(`${MASK}@`) && name === request.effects[index]?.resource;
    const isWithheld = template !== undefined && resource === undefined && args !== undefined;
    return (
      hasCredentials ||
      isWithheld ||
      secrets.some((each) => String(declared[each]).startsWith("secret"))
    );
  });
  const digests = shown.map(({ action, resource, args }) =>
    effectDigest(digestOf, action, resource, args ?? {}),
  );
  return hidesSecret || callDigest(digestOf, digests) === request.digest;
}
