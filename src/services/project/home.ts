/** Where ledgers live, and which project folder belongs to which. */
import {
  existsSync,
  linkSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { dirname, join, resolve } from "node:path";
import envPaths from "env-paths";
import type * as t from "io-ts";
import { type Codec, string, struct } from "../../domain/codec.js";
import { GrantbookError } from "../../domain/refusal.js";
import { randomId, sha256 } from "../../ledger/crypto.js";
import { parseStored } from "../../ledger/record.js";
import { readStoreUrl, type StoreUrl } from "../../ledger/stores/url.js";

/** `root` pins the first record. This is the only place where a store's password is kept. */
const Address = struct({ root: string }, { store: string });
export type Address = t.TypeOf<typeof Address>;

const Link = struct({ ledger: string, project: string });
export type Link = t.TypeOf<typeof Link>;

export const homeOf = (home?: string): string =>
  resolve(home ?? (process.env.GRANTBOOK_HOME || envPaths("grantbook", { suffix: "" }).data));

export const ledgerFolder = (home: string, ledger: string): string => join(home, "ledgers", ledger);

/** By default the log is a SQLite file in the ledger's folder. */
export const storeOf = (folder: string, store = "sqlite:ledger.db"): StoreUrl =>
  readStoreUrl(store, folder);

export const storeUrl = (folder: string, store: string | undefined): string =>
  storeOf(folder, store).url;

export function makePrivateFolder(path: string): void {
  mkdirSync(path, { recursive: true, mode: 0o700 });
}

export function readPrivateFile<A>(codec: Codec<A>, path: string): A | undefined {
  if (!existsSync(path)) return undefined;
  const value = parseStored(codec, readFileSync(path, "utf8"));
  if (value === undefined) throw new GrantbookError("ledger_fault", `${path} is damaged.`);
  return value;
}

function writeDraft(path: string, value: unknown): string {
  makePrivateFolder(dirname(path));
  const draft = `${path}.${randomId(4)}.tmp`;
  writeFileSync(draft, JSON.stringify(value), { mode: 0o600, flush: true });
  return draft;
}

/** The file appears whole or not at all. False if it was already there. */
export function createPrivateFile(path: string, value: unknown): boolean {
  const draft = writeDraft(path, value);
  try {
    linkSync(draft, path);
    return true;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "EEXIST") return false;
    throw error;
  } finally {
    rmSync(draft);
  }
}

export function readPrivateFiles<A>(codec: Codec<A>, folder: string): A[] {
  const names = existsSync(folder) ? readdirSync(folder).sort() : [];
  return names.flatMap(
    (name) => (name.endsWith(".json") && readPrivateFile(codec, join(folder, name))) || [],
  );
}

export const addressPath = (folder: string): string => join(folder, "ledger.json");

export const readAddress = (folder: string): Address | undefined =>
  readPrivateFile(Address, addressPath(folder));

export function pinnedStore(folder: string): { readonly root: string; readonly url: StoreUrl } {
  const address = readAddress(folder);
  if (address === undefined) throw new GrantbookError("ledger_fault", `${folder} is missing.`);
  return { root: address.root, url: storeOf(folder, address.store) };
}

export const writeAddress = (folder: string, address: Address): void =>
  renameSync(writeDraft(addressPath(folder), address), addressPath(folder));

const linkPath = (home: string, project: string) =>
  join(home, "projects", `${sha256(project)}.json`);

export const readLink = (home: string, project: string): Link | undefined =>
  readPrivateFile(Link, linkPath(home, project));

export const createLink = (home: string, link: Link): boolean =>
  createPrivateFile(linkPath(home, link.project), link);

export const removeLink = (home: string, project: string): void => rmSync(linkPath(home, project));

export const allLinks = (home: string): Link[] => readPrivateFiles(Link, join(home, "projects"));

export function allLedgers(home: string): string[] {
  const folder = join(home, "ledgers");
  const names = existsSync(folder) ? readdirSync(folder).sort() : [];
  return names.filter((name) => existsSync(addressPath(join(folder, name))));
}
