/** The keys that people keep on this machine. */
import { createCipheriv, createDecipheriv, scryptSync } from "node:crypto";
import { existsSync, readdirSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import * as E from "fp-ts/lib/Either.js";
import type * as t from "io-ts";
import { integer, string, struct } from "../../domain/codec.js";
import { accepted, type Decided, refuse } from "../../domain/refusal.js";
import { type Authority, fingerprintOf } from "../../domain/state/authority.js";
import { listed, quoted } from "../../domain/text.js";
import { randomId, SEED_BYTES, type SigningKey, signingKey } from "../../ledger/crypto.js";
import { createPrivateFile, ledgerFolder, readPrivateFiles } from "../project/home.js";

/**
 * With `lock`, the seed is encrypted by AES-256-GCM under a key that scrypt derives. `server` is
 * the address through which it was enrolled.
 */
const KeyFile = struct(
  { person: string, key: string, seed: string },
  { lock: struct({ cost: integer, salt: string, nonce: string, tag: string }), server: string },
);
export type KeyFile = t.TypeOf<typeof KeyFile>;

/** `false` leaves the key unprotected, and must be asked for. */
export type Passphrase = string | false;

const SCRYPT_COST = 2 ** 17;
const hex = (text: string) => Buffer.from(text, "hex");

const derive = (passphrase: string, salt: string, cost: number) =>
  scryptSync(passphrase.normalize(), hex(salt), 32, { N: cost, maxmem: 2048 * SCRYPT_COST });

function locked(seed: string, passphrase: string): Pick<KeyFile, "seed" | "lock"> {
  const [salt, nonce] = [randomId(16), randomId(12)];
  const cipher = createCipheriv("aes-256-gcm", derive(passphrase, salt, SCRYPT_COST), hex(nonce));
  const sealed = cipher.update(seed, "hex", "hex") + cipher.final("hex");
  return {
    seed: sealed,
    lock: { cost: SCRYPT_COST, salt, nonce, tag: cipher.getAuthTag().toString("hex") },
  };
}

const keyPath = (folder: string, key: string) => join(folder, "keys", `${key}.json`);

export function createKey(
  folder: string,
  person: string,
  passphrase: Passphrase,
  server?: string,
): SigningKey {
  const seed = randomId(SEED_BYTES);
  const signing = signingKey(seed);
  const key = fingerprintOf(signing.publicKey);
  const secret = passphrase === false ? { seed } : locked(seed, passphrase);
  createPrivateFile(keyPath(folder, key), { person, key, ...secret, server });
  return signing;
}

export const discardKey = (folder: string, { publicKey }: SigningKey): void =>
  rmSync(keyPath(folder, fingerprintOf(publicKey)));

/** The passphrase for a new key: the one given, else the environment's. */
export function newPassphrase(given: Passphrase | undefined): Decided<Passphrase> {
  const passphrase = given ?? process.env.GRANTBOOK_PASSPHRASE;
  if (passphrase === false || (typeof passphrase === "string" && passphrase !== ""))
    return E.right(passphrase);
  return refuse(
    "bad_input",
    "A key needs a passphrase. Run this on a terminal, set GRANTBOOK_PASSPHRASE, or give --no-passphrase to leave the key readable by any process of this account.",
  );
}

export function unlock(
  { person, seed, lock }: KeyFile,
  given: string | undefined,
): Decided<SigningKey> {
  if (lock === undefined) return E.right(signingKey(seed));
  const passphrase = given ?? process.env.GRANTBOOK_PASSPHRASE;
  if (!passphrase) {
    const next = "Run this on a terminal, or set GRANTBOOK_PASSPHRASE.";
    return refuse("forbidden", `The key of ${person} needs its passphrase. ${next}`);
  }
  try {
    const decipher = createDecipheriv(
      "aes-256-gcm",
      derive(passphrase, lock.salt, lock.cost),
      hex(lock.nonce),
    );
    decipher.setAuthTag(hex(lock.tag));
    return E.right(signingKey(decipher.update(seed, "hex", "hex") + decipher.final("hex")));
  } catch {
    return refuse("forbidden", `That is not the passphrase of ${person}'s key.`);
  }
}

/** The keys on this machine that the ledger has enrolled for their owners, and not revoked. */
export const validKeys = (folder: string, authority: Authority): KeyFile[] =>
  readPrivateFiles(KeyFile, join(folder, "keys")).filter(({ key, person }) => {
    const enrolled = authority.keys.get(key);
    return enrolled?.person === person && enrolled.revoked === undefined;
  });

export function checkOnePerson(files: readonly KeyFile[]): Decided<void> {
  const people = [...new Set(files.map((file) => file.person))].sort();
  return people.length > 1
    ? refuse("bad_input", `${listed(people, "and")} have keys here. Say who signs: --as PERSON.`)
    : accepted;
}

/** Every key on this machine, newest first. Only its ledger can say whether it is still good. */
export function allKeys(home: string): (KeyFile & { readonly ledger: string })[] {
  const ledgers = ledgerFolder(home, "");
  const madeAt = ({ ledger, key }: KeyFile & { ledger: string }) =>
    statSync(keyPath(ledgerFolder(home, ledger), key)).mtimeMs;
  return (existsSync(ledgers) ? readdirSync(ledgers) : [])
    .flatMap((ledger) =>
      readPrivateFiles(KeyFile, join(ledgers, ledger, "keys")).map((file) => ({ ...file, ledger })),
    )
    .sort((a, b) => madeAt(b) - madeAt(a));
}

/** The newest good key on this machine of the named person, or of the only one who has any. */
export function chooseKey(folder: string, authority: Authority, person?: string): Decided<KeyFile> {
  if (person !== undefined && !authority.people.has(person)) {
    const cause = authority.agents.has(person)
      ? "is an agent, and only people sign"
      : "is not one of the policy's people";
    return refuse("forbidden", `${quoted(person)} ${cause}.`);
  }
  const enrolledAt = ({ key }: KeyFile) => authority.keys.get(key)?.position ?? 0;
  const usable = validKeys(folder, authority)
    .filter((file) => file.person === (person ?? file.person))
    .sort((a, b) => enrolledAt(b) - enrolledAt(a));
  const alone = checkOnePerson(usable);
  if (E.isLeft(alone)) return alone;
  if (usable[0] !== undefined) return E.right(usable[0]);
  const next = "An admin can make an invitation with grantbook invite.";
  return refuse(
    "forbidden",
    `There is no valid key${person ? ` of ${person}` : ""} on this machine. ${next}`,
  );
}
