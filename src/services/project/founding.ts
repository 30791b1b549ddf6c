/** Gives a project its ledger: a new one, or one that exists. */

import { existsSync, lstatSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import * as E from "fp-ts/lib/Either.js";
import { pipe } from "fp-ts/lib/function.js";
import * as TE from "fp-ts/lib/TaskEither.js";
import { oneOf } from "../../domain/codec.js";
import type { Entry } from "../../domain/entry.js";
import type { Draft } from "../../domain/events.js";
import { readInput, readOptional } from "../../domain/input.js";
import { Id } from "../../domain/policy/values.js";
import { type Decided, GrantbookError, orThrow, refuse } from "../../domain/refusal.js";
import { fingerprintOf } from "../../domain/state/authority.js";
import { quoted, visible } from "../../domain/text.js";
import { randomId, type SigningKey, sha256 } from "../../ledger/crypto.js";
import { Log } from "../../ledger/log.js";
import { personActor } from "../../ledger/record.js";
import { signStatement } from "../../ledger/statement.js";
import { hasRecord } from "../../ledger/store.js";
import { openStore } from "../../ledger/stores/open.js";
import { readStoreUrl } from "../../ledger/stores/url.js";
import { createKey, newPassphrase, type Passphrase } from "../people/keyring.js";
import { codingPolicy } from "../policy/coding-preset.js";
import { starterPolicy } from "../policy/starter-policy.js";
import { attempt, commit, type Result } from "../result.js";
import {
  addressPath,
  allLedgers,
  allLinks,
  createLink,
  createPrivateFile,
  homeOf,
  ledgerFolder,
  makePrivateFolder,
  removeLink,
  storeUrl,
} from "./home.js";
import { locateAt, type OpenOptions, type Place, POLICY_FILE, realFolder } from "./project.js";

export interface InitOptions extends OpenOptions {
  /** The id of the first person, who becomes an admin. */
  readonly owner: string;
  /** The policy to leave, if the project has none. Default `starter`. */
  readonly preset?: "starter" | "coding" | undefined;
  /** Default: `GRANTBOOK_PASSPHRASE`. `false` leaves the key unprotected. */
  readonly passphrase?: Passphrase | undefined;
  /** A database URL. Default: a SQLite file in the home folder. */
  readonly store?: string | undefined;
}

export interface Founded {
  readonly ledger: string;
  /** The hash of the first record, for another machine to compare when it attaches. */
  readonly root: string;
  readonly project: string;
  readonly owner: string;
  /** The fingerprint of the owner's key. */
  readonly key: string;
  /** False if the project already had a policy file. */
  readonly wrotePolicy: boolean;
}

const alreadyFounded = refuse(
  "conflict",
  "That store already holds a ledger. Use grantbook attach --store URL, or for a new one add ledger=NAME to a server's URL.",
);

export const isLedgerId = (text: string): boolean => /^[\da-f]{16}$/.test(text);

/** Appends the first record, whose payload is the digest key. */
export function found(log: Log, ledger: string, owner: string, key: SigningKey): Result<void> {
  const digestKey = randomId(32);
  const draft: Draft = {
    type: "init",
    events: [
      { type: "ledger_created", ledger, digestKey: sha256(digestKey) },
      { type: "person_set", id: owner, person: { admin: true } },
      { type: "key_enrolled", person: owner, publicKey: key.publicKey },
    ],
  };
  const { signed } = signStatement(draft, ledger, key, log.clock());
  return commit(log, ({ position }) =>
    position === 0
      ? E.right({
          result: undefined,
          record: { actor: personActor(owner), events: [signed], payload: digestKey },
        })
      : alreadyFounded,
  );
}

export const alreadyAttached = (project: string) =>
  refuse(
    "conflict",
    `${visible(project)} already has a ledger. To leave it, run grantbook detach.`,
  );

export const checkUnattached = (home: string, project: string): Decided<void> =>
  locateAt(home, project).ledger === undefined ? E.right(undefined) : alreadyAttached(project);

/** The link comes last and only once, so of several who start together one wins whole. */
async function createLedger(
  options: InitOptions,
  owner: string,
  passphrase: Passphrase,
): Promise<Founded> {
  const [home, project, ledger] = [homeOf(options.home), realFolder(options.dir), randomId(8)];
  const store = options.store === undefined ? undefined : readStoreUrl(options.store).url;
  orThrow(checkUnattached(home, project));
  const folder = ledgerFolder(home, ledger);
  makePrivateFolder(folder);
  let log: Log | undefined;
  // A first record that may have reached a shared store needs its key, whatever fails afterwards.
  let mayBeShared = false;
  try {
    const key = createKey(folder, owner, passphrase);
    const opened = await openStore(storeUrl(folder, store), true);
    log = new Log({ store: opened, folder, clock: options.clock });
    if (await hasRecord(opened, 0)) orThrow(alreadyFounded);
    const founding = await found(log, ledger, owner, key)();
    mayBeShared = store !== undefined && (E.isRight(founding) || founding.left.code !== "conflict");
    orThrow(founding);
    const { hash: root } = (await log.entry(0)) as Entry;
    createPrivateFile(addressPath(folder), { root, store });
    await log.close();
    if (!createLink(home, { ledger, project })) orThrow(alreadyAttached(project));
    return { ledger, root, project, owner, key: fingerprintOf(key.publicKey), wrotePolicy: false };
  } catch (error) {
    await log?.close();
    if (!mayBeShared) rmSync(folder, { recursive: true });
    throw error;
  }
}

const PRESETS = { starter: starterPolicy, coding: codingPolicy };

function leavePolicy(founded: Founded, preset: keyof typeof PRESETS = "starter"): Founded {
  const path = join(founded.project, POLICY_FILE);
  // A link is kept even if it leads nowhere yet, as one into a submodule may.
  if (lstatSync(path, { throwIfNoEntry: false }) !== undefined) return founded;
  writeFileSync(path, PRESETS[preset](founded.owner), { flag: "wx" });
  return { ...founded, wrotePolicy: true };
}

export const init = (options: InitOptions): Result<Founded> =>
  pipe(
    E.Do,
    E.bind("owner", () => readInput("owner", Id, options.owner)),
    E.tap(() => readOptional("preset", oneOf("starter", "coding"), options.preset)),
    E.bind("passphrase", () => newPassphrase(options.passphrase)),
    TE.fromEither,
    TE.flatMap(({ owner, passphrase }) => attempt(() => createLedger(options, owner, passphrase))),
    TE.flatMap((founded) => attempt(() => leavePolicy(founded, options.preset))),
  );

export interface KnownLedger {
  readonly ledger: string;
  readonly projects: readonly { readonly path: string; readonly exists: boolean }[];
}

export function knownLedgers(home: string): KnownLedger[] {
  const links = allLinks(home);
  return allLedgers(home).map((ledger) => ({
    ledger,
    projects: links
      .filter((link) => link.ledger === ledger)
      .map(({ project }) => ({ path: project, exists: existsSync(project) })),
  }));
}

export interface Attachment {
  readonly ledger: string;
  readonly project: string;
}

export function link(home: string, { ledger, project }: Attachment): void {
  if (locateAt(home, project).ledger !== ledger && !createLink(home, { ledger, project }))
    orThrow(alreadyAttached(project));
}

/** For a project that has moved. Links from folders that are gone are dropped. */
export const attach = (place: Place, ledger: string): Result<Attachment> =>
  attempt(() => {
    const [home, project] = [homeOf(place.home), realFolder(place.dir)];
    // It may be a URL, with a password.
    if (/[:@=]/.test(ledger))
      throw new GrantbookError("bad_input", "That is no ledger's id. For a URL, give --store URL.");
    const known = knownLedgers(home).find((each) => each.ledger === ledger);
    if (known === undefined) {
      throw new GrantbookError(
        "not_found",
        `There is no ledger ${quoted(ledger)}. grantbook attach lists them.`,
      );
    }
    link(home, { ledger, project });
    for (const { path, exists } of known.projects) if (!exists) removeLink(home, path);
    return { ledger, project };
  });

/** The ledger and its keys stay in the home folder. */
export const detach = (place: Place): Result<Attachment> =>
  attempt(() => {
    const home = homeOf(place.home);
    const { ledger, attached } = locateAt(home, realFolder(place.dir));
    if (ledger === undefined)
      throw new GrantbookError("no_ledger", `${visible(attached)} has no ledger.`);
    removeLink(home, attached);
    return { ledger, project: attached };
  });
