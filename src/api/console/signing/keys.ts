/** This browser's keys. The private half can sign, and no script can read it. */
import { SESSION_LIFETIME, sessionBearer, sessionText } from "../../../domain/session.js";
import { fingerprintOf } from "../../../domain/state/authority.js";

export interface DeviceKey {
  /** The fingerprint. */
  readonly id: string;
  readonly publicKey: string;
  readonly privateKey: CryptoKey;
  readonly created: number;
}

const ED25519 = { name: "Ed25519" };
const PKCS8_PREFIX = "302e020100300506032b657004220420";

const utf8 = (text: string) => new TextEncoder().encode(text);

const toHex = (bytes: Iterable<number>) =>
  Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");

const fromHex = (hex: string) =>
  Uint8Array.from(hex.match(/../g) ?? [], (pair) => Number.parseInt(pair, 16));

export const sha256 = async (text: string): Promise<string> =>
  toHex(new Uint8Array(await crypto.subtle.digest("SHA-256", utf8(text))));

const keyOf = (publicKey: string, privateKey: CryptoKey): DeviceKey => ({
  id: fingerprintOf(publicKey),
  publicKey,
  privateKey,
  created: Date.now(),
});

export async function newKey(): Promise<DeviceKey> {
  const pair = (await crypto.subtle.generateKey(ED25519, false, ["sign"])) as CryptoKeyPair;
  const raw = await crypto.subtle.exportKey("raw", pair.publicKey);
  return keyOf(toHex(new Uint8Array(raw)), pair.privateKey);
}

/** An invitation's code is itself a private key, which signs the enrolment. It is never sent. */
export async function invitationKey(code: string): Promise<DeviceKey | undefined> {
  const seed = /^gbi_([\da-f]{64})$/.exec(code)?.[1];
  if (seed === undefined) return undefined;
  const der = fromHex(PKCS8_PREFIX + seed);
  const privateKey = await crypto.subtle.importKey("pkcs8", der, ED25519, true, ["sign"]);
  const { x = "" } = await crypto.subtle.exportKey("jwk", privateKey);
  const raw = atob(x.replaceAll("-", "+").replaceAll("_", "/"));
  return keyOf(toHex(Uint8Array.from(raw, (byte) => byte.charCodeAt(0))), privateKey);
}

/** In base64url, as the command line signs. */
export async function sign({ privateKey }: DeviceKey, text: string): Promise<string> {
  const bytes = new Uint8Array(await crypto.subtle.sign(ED25519, privateKey, utf8(text)));
  return btoa(String.fromCharCode(...bytes))
    .replaceAll("+", "-")
    .replaceAll("/", "_")
    .replaceAll("=", "");
}

export async function bearerOf(key: DeviceKey): Promise<string> {
  const expires = Date.now() + SESSION_LIFETIME;
  const signature = await sign(key, sessionText(location.origin, expires));
  return sessionBearer({ key: key.id, expires, signature });
}

/** Resolves only once the transaction is on disk. */
function inStore<A>(mode: IDBTransactionMode, work: (store: IDBObjectStore) => IDBRequest<A>) {
  return new Promise<A>((resolve, reject) => {
    const opening = indexedDB.open("grantbook", 1);
    opening.onupgradeneeded = () => opening.result.createObjectStore("keys", { keyPath: "id" });
    opening.onerror = () => reject(opening.error);
    opening.onsuccess = () => {
      const database = opening.result;
      try {
        const transaction = database.transaction("keys", mode, { durability: "strict" });
        const request = work(transaction.objectStore("keys"));
        transaction.oncomplete = () => resolve(request.result);
        transaction.onabort = () => reject(transaction.error);
      } catch (error) {
        reject(error);
      } finally {
        database.close();
      }
    };
  });
}

/** The newest first. One address may serve several ledgers in turn, so none replaces another. */
export const storedKeys = async (): Promise<DeviceKey[]> =>
  (await inStore<DeviceKey[]>("readonly", (store) => store.getAll())).sort(
    (a, b) => b.created - a.created,
  );

export const storeKey = (key: DeviceKey) => inStore("readwrite", (store) => store.put(key));

export const forgetKey = ({ id }: DeviceKey) => inStore("readwrite", (store) => store.delete(id));
