import {
  createPrivateKey,
  createPublicKey,
  hash,
  type KeyObject,
  randomBytes,
  sign,
  verify,
} from "node:crypto";
import type { Digest } from "../domain/gate/secrets.js";

export const sha256 = (data: string | Uint8Array): string => hash("sha256", data, "hex");

export const randomId = (bytes: number): string => randomBytes(bytes).toString("hex");

/** A truncated SHA-512 cannot be extended, so a key in front makes a MAC, in half the time of HMAC. */
export const keyedDigest =
  (key: string): Digest =>
  (text) =>
    hash("sha512-256", key + text, "base64url");

/** An Ed25519 key that is ready to sign. Keys are hex; signatures are base64url. */
export interface SigningKey {
  readonly publicKey: string;
  sign(text: string): string;
}

export const SEED_BYTES = 32;
const PKCS8_PREFIX = "302e020100300506032b657004220420";

export function signingKey(seed: string): SigningKey {
  const der = Buffer.from(PKCS8_PREFIX + seed, "hex");
  const key = createPrivateKey({ key: der, format: "der", type: "pkcs8" });
  const { x = "" } = key.export({ format: "jwk" });
  return {
    publicKey: Buffer.from(x, "base64url").toString("hex"),
    sign: (text) => sign(null, Buffer.from(text), key).toString("base64url"),
  };
}

const publicKeys = new Map<string, KeyObject>();

export function isSignedBy(publicKey: string, text: string, signature: string): boolean {
  // The last letter of a signature has four spare bits, and UTF-8 turns half of a surrogate pair
  // into U+FFFD: either would let other text pass for what was signed.
  if (!/^[\da-f]{64}$/.test(publicKey) || !/^[\w-]{85}[AQgw]$/.test(signature)) return false;
  if (!text.isWellFormed()) return false;
  let key = publicKeys.get(publicKey);
  if (key === undefined) {
    const x = Buffer.from(publicKey, "hex").toString("base64url");
    key = createPublicKey({ key: { kty: "OKP", crv: "Ed25519", x }, format: "jwk" });
    publicKeys.set(publicKey, key);
  }
  return verify(null, Buffer.from(text), key, Buffer.from(signature, "base64url"));
}
