/** A person's session: a bearer that their own key signs, so that no server need keep it. */
import { DAY, HOUR } from "./policy/values.js";

export const SESSION_LIFETIME = HOUR;
export const MAX_SESSION_LIFETIME = DAY;

/** It is not JSON, so its signature can never pass for that of a statement. */
export const sessionText = (origin: string, expires: number): string =>
  `grantbook session\n${origin}\n${expires}`;

export interface Session {
  /** The fingerprint of a key, or of an invitation. */
  readonly key: string;
  readonly expires: number;
  readonly signature: string;
}

export const sessionBearer = ({ key, expires, signature }: Session): string =>
  `gbs_${key}.${expires}.${signature}`;

export function readSession(bearer: string): Session | undefined {
  const [, key, expires, signature] =
    /^gbs_([\da-f]{24})\.(\d{1,15})\.([\w-]{86})$/.exec(bearer) ?? [];
  return key && signature ? { key, expires: Number(expires), signature } : undefined;
}
