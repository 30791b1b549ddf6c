/** How people get keys, and lose them. */
import * as E from "fp-ts/lib/Either.js";
import { pipe } from "fp-ts/lib/function.js";
import * as TE from "fp-ts/lib/TaskEither.js";
import type { Signer } from "../../domain/events.js";
import { formatDeadline } from "../../domain/gate/notices.js";
import { readOptional } from "../../domain/input.js";
import { HOUR, Text } from "../../domain/policy/values.js";
import { type Decided, refuse } from "../../domain/refusal.js";
import type { Moment } from "../../domain/state/activity.js";
import { admit, checkGovernable, signerOf } from "../../domain/state/admission.js";
import { type Authority, authorityAfter, fingerprintOf } from "../../domain/state/authority.js";
import { hasHadKey } from "../../domain/state/roles.js";
import { quoted } from "../../domain/text.js";
import { randomId, SEED_BYTES, type SigningKey, signingKey } from "../../ledger/crypto.js";
import type { Log } from "../../ledger/log.js";
import { type KeyRow, keysOf } from "../../projections/audit/keys.js";
import { Lifetime } from "../operations/milliseconds.js";
import type { Project } from "../project/project.js";
import { attempt, query, type Result } from "../result.js";
import { createKey, discardKey, newPassphrase, type Passphrase } from "./keyring.js";
import {
  type Act,
  atTheHead,
  because,
  type Drafting,
  draft,
  type Preparation,
  perform,
  type Receipt,
} from "./signing.js";

export interface InviteOptions {
  /** An admin gives a new key to someone who has lost theirs. The audit flags it. */
  readonly recover?: boolean | undefined;
  /** Milliseconds. Default one hour, at most seven days. */
  readonly expiresIn?: number | undefined;
}

interface Invitation extends InviteOptions {
  readonly person?: string | undefined;
  readonly publicKey: string;
}

export interface Invited {
  readonly person: string;
  /** The invitation's private key. The ledger holds only its public half. */
  readonly code: string;
  readonly expires: string;
}

const CODE_PREFIX = "gbi_";

const PURPOSES = {
  invitation: "a first key",
  device: "a key on a further device",
  recovery: "a new key, as a recovery that the audit flags",
};

/** For a code that is made elsewhere. It reads no Activity, so a remote signer can call it too. */
export function invitation(
  moment: Moment,
  signer: Signer,
  { person: name = signer.person, publicKey, recover, expiresIn = HOUR }: Invitation,
): Decided<Act<Omit<Invited, "code">>> {
  if (!Lifetime.is(expiresIn))
    return refuse("bad_input", "An invitation lasts from a millisecond to seven days.");
  const { authority, now } = moment;
  const known = fingerprintOf(publicKey);
  if (
    !/^[\da-f]{64}$/.test(publicKey) ||
    authority.keys.has(known) ||
    authority.invitations.has(known)
  )
    return refuse("forbidden", "That is not a new Ed25519 key.");
  const person = String(name).normalize();
  const isRecovery = recover && hasHadKey(authority, person);
  const kind = person === signer.person ? "device" : isRecovery ? "recovery" : "invitation";
  const expires = now + Math.ceil(expiresIn);
  const until = formatDeadline(expires);
  return pipe(
    draft(moment, signer, "invite", [{ type: "invited", person, publicKey, expires, kind }]),
    E.map((draft) => ({
      signer,
      draft,
      summary: [
        `Let whoever holds the code enrol ${PURPOSES[kind]} for ${person}, once, until ${until}.`,
      ],
      answer: () => ({ person, expires: until }),
    })),
  );
}

/** Makes the code too. Without a person, it is for a further device of the signer's. */
export const newInvitation =
  (person: string | undefined, options: InviteOptions = {}): Drafting<Invited> =>
  (moment, signer) => {
    const seed = randomId(SEED_BYTES);
    const { publicKey } = signingKey(seed);
    return pipe(
      invitation(moment, signer, { ...options, person, publicKey }),
      E.map(({ draft, summary, answer }) => ({
        signer,
        draft,
        summary,
        answer: (head: Moment) => ({ ...answer(head), code: CODE_PREFIX + seed }),
      })),
    );
  };

export const invite = (person: string | undefined, options?: InviteOptions) =>
  atTheHead(newInvitation(person, options));

/** The code is in the fragment, which no server or link preview is sent. */
export const invitationLink = (url: string, code: string): string => `${url}/#/enrol/${code}`;

/** Takes the code, or the console's link. */
export function readCode(code: string): Decided<SigningKey> {
  const seed = new RegExp(`^(?:https?://\\S+#/enrol/)?${CODE_PREFIX}([\\da-f]{64})$`).exec(
    String(code).trim(),
  )?.[1];
  return seed
    ? E.right(signingKey(seed))
    : refuse("bad_input", `An invitation code is ${CODE_PREFIX} and 64 hexadecimal digits.`);
}

export const enrolment = (person: string, { publicKey }: Pick<SigningKey, "publicKey">) =>
  ({ type: "enrol", events: [{ type: "key_enrolled", person, publicKey }] }) as const;

/** Whom an invitation is for, if it can still be used. */
export const invitee = ({ log }: Project, code: string) =>
  query(log, (moment) =>
    pipe(
      E.Do,
      E.bind("invitation", () => readCode(code)),
      E.bind("signer", ({ invitation }) =>
        signerOf(moment.authority, {
          type: "enrol",
          key: fingerprintOf(invitation.publicKey),
          events: [],
        }),
      ),
      E.tap(({ signer, invitation }) =>
        admit(moment, signer, enrolment(signer.person, invitation)),
      ),
    ),
  );

export interface Enrolled {
  readonly person: string;
  readonly key: string;
}

/** The signer is the invitation. */
export const enrolKey = (publicKey: string): Preparation<Enrolled> =>
  atTheHead((moment, signer) =>
    pipe(
      draft(moment, signer, "enrol", enrolment(signer.person, { publicKey }).events),
      E.map((draft) => {
        const enrolled = { person: signer.person, key: fingerprintOf(publicKey) };
        const summary = [`Enrol key ${enrolled.key} for ${enrolled.person}.`];
        return { signer, draft, summary, answer: () => enrolled };
      }),
    ),
  );

/** The key is saved first, so that an enrolled key is never one that nobody holds. */
export const enrol = (
  project: Project,
  code: string,
  passphrase?: Passphrase,
): Result<Enrolled & Receipt> =>
  pipe(
    invitee(project, code),
    TE.bind("secret", () => TE.fromEither(newPassphrase(passphrase))),
    TE.bind("key", ({ signer, secret }) =>
      attempt(() => createKey(project.log.folder, signer.person, secret)),
    ),
    TE.flatMap(({ invitation, signer, key }) =>
      pipe(
        enrolKey(key.publicKey)(project, signer),
        TE.flatMap((act) => perform(project, act, () => invitation)),
        TE.tapError(({ code }) =>
          attempt(() => code === "ledger_fault" || discardKey(project.log.folder, key)),
        ),
      ),
    ),
  );

function activeKey(authority: Authority, key: string) {
  const enrolled = authority.keys.get(key);
  if (enrolled === undefined)
    return refuse("not_found", `There is no key ${quoted(key)}. grantbook key list shows them.`);
  return enrolled.revoked
    ? refuse("conflict", `Key ${key} has already been revoked.`)
    : E.right(enrolled);
}

export const revokeKey =
  (key: string, cause?: string): Preparation<Enrolled> =>
  ({ log }, signer) =>
    query(log, (moment) =>
      pipe(
        E.Do,
        E.bind("enrolled", () => activeKey(moment.authority, key)),
        E.bind("cause", () => readOptional("cause", Text, cause)),
        E.bind("draft", ({ cause }) =>
          draft(moment, signer, "revoke_key", [{ type: "key_revoked", key, cause }]),
        ),
        E.tap(({ draft }) =>
          checkGovernable(
            authorityAfter(moment.authority, draft.events, {
              position: moment.position,
              time: moment.now,
            }),
          ),
        ),
        E.map(({ enrolled: { person }, cause, draft }) => ({
          signer,
          draft,
          summary: [
            `Revoke key ${key} of ${person}. Its unused approvals and invitations no longer count, and the tokens that it issued are void.`,
            ...because(cause),
          ],
          answer: () => ({ person, key }),
        })),
      ),
    );

export const listKeys = (log: Log): Result<KeyRow[]> =>
  query(log, ({ authority }) => E.right(keysOf(authority)));
