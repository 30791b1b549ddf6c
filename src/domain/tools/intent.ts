/** What a tool call sets out to do, before it is put in the catalogue's terms. */

/** The action ids that built-in knowledge maps onto. */
export const ACTION = {
  read: "files.read",
  edit: "files.edit",
  delete: "files.delete",
  secrets: "secrets.read",
  history: "git.read",
  commit: "git.commit",
  branch: "git.branch",
  pull: "git.fetch",
  push: "git.push",
  forcePush: "git.force_push",
  destroy: "work.destroy",
  dependencies: "deps.add",
  tests: "tests.run",
  publish: "release.publish",
  fetch: "web.fetch",
  search: "web.search",
  send: "web.send",
  system: "system.change",
  run: "shell.run",
  opaque: "shell.opaque",
  tool: "tool.use",
} as const;

/** An intent that is not certain, or is already recorded as another, counts only if a rule minds. */
export type Counts = "unless_allowed" | "if_singled_out" | "if_prohibited";

export interface Origin {
  /** The program or tool: the resource, if the catalogue has no action for what it does. */
  readonly via?: string | undefined;
  readonly counts?: Counts | undefined;
}

export interface Act extends Origin {
  readonly action: string;
  readonly resource?: string | undefined;
  readonly args?: Readonly<Record<string, unknown>> | undefined;
  /** It may or may not happen, so where it counts a person is asked. */
  readonly isDoubtful?: boolean;
}

export interface Touch extends Origin {
  /**
   * `name` only passes through a path. `list` shows names and sizes, `search` some lines, and
   * `read` all of them. `mention` hands the path to a program whose ways are not known.
   */
  readonly kind: "name" | "list" | "search" | "read" | "mention" | "edit" | "delete";
  /** Absolute unless it starts with an unknown part, and with its `..` segments still in place. */
  readonly path: string;
  /** How much of a folder's content is touched too. */
  readonly depth?: "visible" | "tracked" | "all" | undefined;
  /** Within the folder, only files with a name like this. */
  readonly names?: string | undefined;
}

export type Intent = Act | Touch;

/** Ends the mapping: no policy can allow this call. */
export class Refused extends Error {}

export interface Entry {
  readonly name: string;
  readonly isFolder: boolean;
}

/** The file system as it stands before the call. Nothing here throws. */
export interface Disk {
  /** With every link followed, as far as the path exists. */
  real(path: string): string;
  kind(path: string): "file" | "folder" | undefined;
  list(folder: string): readonly Entry[];
  /** The text of a small file. */
  read(path: string): string | undefined;
}

/** The server that gates an agent, where the ledger is not on its machine. */
export interface Remote {
  readonly url: string;
  /** With its links resolved. */
  readonly tokenFile?: string | undefined;
}

export interface World {
  readonly agent: string;
  /** These three have their links resolved. */
  readonly root: string;
  readonly home: string;
  readonly userHome: string;
  readonly cwd: string;
  /** Variables that move a host's settings, such as CODEX_HOME. */
  readonly hostFolders: Readonly<Record<string, string>>;
  readonly disk: Disk;
  readonly remote?: Remote | undefined;
}
