/** Finds the project that a folder belongs to, and opens its ledger. */
import { existsSync, readFileSync, realpathSync, statSync } from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import { GrantbookError, messageOf } from "../../domain/refusal.js";
import { visible } from "../../domain/text.js";
import { Log } from "../../ledger/log.js";
import type { Store } from "../../ledger/store.js";
import { openStore } from "../../ledger/stores/open.js";
import { attempt, type Result } from "../result.js";
import { homeOf, ledgerFolder, pinnedStore, readLink } from "./home.js";

export const POLICY_FILE = "grantbook.yaml";

export interface Place {
  /** Any folder inside the project. Default: the working folder. */
  readonly dir?: string | undefined;
  /** Default: `GRANTBOOK_HOME`, else the user's data folder. */
  readonly home?: string | undefined;
}

export interface OpenOptions extends Place {
  /** Milliseconds since 1970, for tests. */
  readonly clock?: (() => number) | undefined;
}

export interface Location {
  /** The folder of `grantbook.yaml` in this checkout. */
  readonly root: string;
  /** The folder that is attached to the ledger. It differs from `root` in a git worktree. */
  readonly attached: string;
  readonly ledger: string | undefined;
}

export interface Project extends Location {
  readonly ledger: string;
  readonly log: Log;
}

export function realFolder(dir: string | undefined): string {
  const path = resolve(dir ?? ".");
  if (statSync(path, { throwIfNoEntry: false })?.isDirectory()) return realpathSync.native(path);
  throw new GrantbookError("bad_input", `${visible(path)} is not a folder.`);
}

function ancestorsOf(folder: string): string[] {
  const parent = dirname(folder);
  return parent === folder ? [folder] : [folder, ...ancestorsOf(parent)];
}

/** The same folder in the main checkout, if this one lies in a linked git worktree. */
function mainCheckoutOf(folder: string): string | undefined {
  const top = ancestorsOf(folder).find((each) => existsSync(join(each, ".git")));
  if (top === undefined || !statSync(join(top, ".git")).isFile()) return undefined;
  const pointer = readFileSync(join(top, ".git"), "utf8").replace(/^gitdir:/, "");
  const gitFolder = resolve(top, pointer.trim());
  if (!existsSync(join(gitFolder, "commondir"))) return undefined;
  const common = resolve(gitFolder, readFileSync(join(gitFolder, "commondir"), "utf8").trim());
  return join(dirname(realpathSync.native(common)), relative(top, folder));
}

/** The ledger of exactly this folder, or of its twin in the main checkout. */
export function locateAt(home: string, root: string): Location {
  const own = readLink(home, root);
  const twin = own === undefined ? mainCheckoutOf(root) : undefined;
  const link = own ?? (twin === undefined ? undefined : readLink(home, twin));
  return { root, attached: link?.project ?? root, ledger: link?.ledger };
}

/** The nearest folder, going up, that has a ledger or a policy file of its own. */
export function locate({ dir, home }: Place): Location | undefined {
  for (const folder of ancestorsOf(realFolder(dir))) {
    const location = locateAt(homeOf(home), folder);
    if (location.ledger !== undefined || existsSync(join(folder, POLICY_FILE))) return location;
  }
  return undefined;
}

export async function openLog(folder: string, clock?: () => number): Promise<Log> {
  let store: Store | undefined;
  try {
    const { root, url } = pinnedStore(folder);
    store = await openStore(url.url, false);
    return new Log({ store, folder, root, clock, address: url.url });
  } catch (error) {
    await store?.close().catch(() => undefined);
    const cause = messageOf(error).replace(/\.$/, "");
    throw new GrantbookError("ledger_fault", `The ledger cannot be opened: ${cause}.`);
  }
}

export const openProject = (options: OpenOptions): Result<Project> =>
  attempt(async () => {
    const location = locate(options);
    const ledger = location?.ledger;
    if (location === undefined || ledger === undefined) {
      const folder = visible(location?.root ?? realFolder(options.dir));
      const next = "Run grantbook init --owner YOU, or grantbook attach if the project has moved.";
      throw new GrantbookError("no_ledger", `${folder} has no ledger. ${next}`);
    }
    const log = await openLog(ledgerFolder(homeOf(options.home), ledger), options.clock);
    return { ...location, ledger, log };
  });
