/** A person's way in to a server: a session that a key on this machine signs. */
import type { Signer } from "../../domain/events.js";
import { Id } from "../../domain/policy/values.js";
import { GrantbookError, orThrow } from "../../domain/refusal.js";
import { SESSION_LIFETIME, sessionBearer, sessionText } from "../../domain/session.js";
import { fingerprintOf } from "../../domain/state/authority.js";
import { quoted } from "../../domain/text.js";
import type { SigningKey } from "../../ledger/crypto.js";
import { allKeys, checkOnePerson, type KeyFile } from "../../services/people/keyring.js";
import { homeOf } from "../../services/project/home.js";
import { locate, type Place } from "../../services/project/project.js";
import { baseUrl } from "./address.js";
import { Client, hasCode } from "./client.js";

export interface Session {
  readonly client: Client;
  readonly ledger: string;
  readonly signer: Signer;
  readonly key: SigningKey;
}

/** `key` is a person's, or an invitation's. */
export async function openSession(url: string, key: SigningKey): Promise<Session> {
  const { origin } = new URL(baseUrl(url));
  const fingerprint = fingerprintOf(key.publicKey);
  const bearer = () => {
    const expires = Date.now() + SESSION_LIFETIME;
    const signature = key.sign(sessionText(origin, expires));
    return sessionBearer({ key: fingerprint, expires, signature });
  };
  const client = new Client({ url, bearer });
  const { ledger, person } = await client.get<{ ledger: string; person: string }>("/me");
  // The ledger's id names a folder here, and both are printed.
  if (!/^\w{1,64}$/.test(ledger) || !Id.is(person))
    throw new GrantbookError(
      "failed",
      `The server at ${client.url} does not answer as Grantbook does.`,
    );
  return { client, ledger, signer: { person, key: fingerprint }, key };
}

/** Those enrolled through this address, else the project's, else all. Nobody can ask a server first. */
function candidates(url: string, place: Place, person: string | undefined) {
  const keys = allKeys(homeOf(place.home)).filter(
    (file) => file.person === (person ?? file.person),
  );
  const project = locate(place)?.ledger;
  const likely = keys.filter(({ server, ledger }) => server === url || ledger === project);
  return likely.length > 0 ? likely : keys;
}

/** With the newest key that the server accepts. */
export async function signIn(
  address: string,
  { as, ...place }: Place & { readonly as?: string | undefined },
  unlock: (file: KeyFile) => Promise<SigningKey>,
): Promise<Session> {
  const url = baseUrl(address);
  const person = as?.normalize();
  const keys = candidates(url, place, person);
  let refusal: unknown;
  for (const file of keys) {
    try {
      const session = await openSession(url, await unlock(file));
      if (session.ledger !== file.ledger)
        throw new GrantbookError(
          "forbidden",
          `Key ${file.key} belongs to another ledger than the server's.`,
        );
      orThrow(checkOnePerson(keys.filter(({ ledger }) => ledger === file.ledger)));
      return session;
    } catch (error) {
      if (!hasCode(error, "forbidden", "unauthenticated")) throw error;
      refusal ??= error;
    }
  }
  throw (
    refusal ??
    new GrantbookError(
      "forbidden",
      `There is no key${person ? ` of ${quoted(person)}` : ""} on this machine. A person gets one with grantbook enrol LINK. An agent or an auditor gives a token, in GRANTBOOK_TOKEN or --token-file, which cannot sign.`,
    )
  );
}
