/** The tokens that `install --server` keeps, in the home that no gated tool can touch. */
import { rmSync } from "node:fs";
import { dirname, join } from "node:path";
import type * as t from "io-ts";
import { string, struct } from "../../domain/codec.js";
import { sha256 } from "../../ledger/crypto.js";
import { createPrivateFile, homeOf, readPrivateFiles } from "../project/home.js";
import { locate, type Place, realFolder } from "../project/project.js";

const Kept = struct({ host: string, agent: string, server: string, token: string });
export type Kept = t.TypeOf<typeof Kept>;

export const remoteFolder = (home: string, root: string): string =>
  join(home, "remote", sha256(root));

const pathOf = (home: string, root: string, host: string) =>
  join(remoteFolder(home, root), `${host}.json`);

export const keptTokens = (home: string, root: string): Kept[] =>
  readPrivateFiles(Kept, remoteFolder(home, root));

export const forgetToken = (home: string, root: string, host: string): void =>
  rmSync(pathOf(home, root, host), { force: true });

/** False if it was kept already. */
export function keepToken(home: string, root: string, kept: Kept): boolean {
  const isSame = (other: Kept) =>
    Object.entries(kept).every(([name, value]) => other[name as keyof Kept] === value);
  if (keptTokens(home, root).some(isSame)) return false;
  forgetToken(home, root, kept.host);
  return createPrivateFile(pathOf(home, root, kept.host), kept);
}

/** The nearest folder, going up, that has a ledger, a policy file or a kept token; else `dir`. */
export function rootOf(place: Place): string {
  const [home, start, located] = [homeOf(place.home), realFolder(place.dir), locate(place)?.root];
  for (let folder = start; ; folder = dirname(folder)) {
    if (folder === located || keptTokens(home, folder).length > 0) return folder;
    if (folder === dirname(folder)) return start;
  }
}
