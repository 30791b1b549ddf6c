/** Keeps the instruction files in a client's folder level with a server. Import it lazily. */
import { dirname, isAbsolute, relative, sep } from "node:path";
import { integer, list, string, struct } from "../../domain/codec.js";
import { tableOf } from "../../domain/gate/table.js";
import { GrantbookError } from "../../domain/refusal.js";
import { fileName } from "../../domain/state/activity.js";
import type { Authority } from "../../domain/state/authority.js";
import { visible } from "../../domain/text.js";
import { sha256 } from "../../ledger/crypto.js";
import {
  type AgentFile,
  type FileReport,
  syncFiles,
} from "../../services/files/instruction-files.js";
import { absolutePath, targetOf } from "../../services/files/replace-file.js";
import { orphansOf, withoutText } from "../../services/files/sync.js";
import { causeOf } from "../../services/files/text-file.js";
import { locate, type Place, realFolder } from "../../services/project/project.js";
import { fetchStandpoint } from "./authority.js";
import type { Client } from "./client.js";
import { noteOn } from "./notes.js";
import { alone } from "./turn.js";

export interface RemoteSyncOptions {
  /** The project's folder. */
  readonly root: string;
  readonly home?: string | undefined;
  /** Write nothing, and report what is stale. */
  readonly check?: boolean | undefined;
}

/** The server forgets a block once it has removed its own, so each folder keeps its own list. */
const Written = struct({
  ledger: string,
  files: list(
    struct({ agent: string, file: string, textHash: string, fileHash: string, authority: integer }),
  ),
});

const writtenIn = (root: string, home?: string) => noteOn(Written, `files ${root}`, home);

/** The project around a folder: the nearest that has been synced, or else has a policy or ledger. */
export function clientProject({ dir, home }: Place): { root: string; ledger?: string } | undefined {
  const located = locate({ dir, home });
  for (let root = realFolder(dir); root !== located?.root; root = dirname(root)) {
    const written = writtenIn(root, home).read();
    if (written) return { root, ledger: written.ledger };
    if (root === dirname(root)) return undefined;
  }
  return {
    root: located.root,
    ledger: located.ledger ?? writtenIn(located.root, home).read()?.ledger,
  };
}

export const clientRoot = (place: Place): string =>
  clientProject(place)?.root ?? realFolder(place.dir);

/** The server names the files, and must not reach this machine's scripts, settings or home. */
function faultIn(root: string, file: string): string | undefined {
  try {
    const inner = relative(root, targetOf(absolutePath(root, file)));
    if (inner.split(sep)[0] === ".." || isAbsolute(inner) || /(^|[\\/])\.git[\\/]/i.test(inner))
      return "It lies outside the project's folder, where nothing that a server names is written.";
    return /\.mdc?$/i.test(file) ? undefined : "It is not a Markdown file.";
  } catch (error) {
    return causeOf(error);
  }
}

/** Authority with only the files that may be written here, and a failure for each of the others. */
function confined(root: string, authority: Authority) {
  const refused: FileReport[] = [];
  const isSafe = (agent: string) => (file: string) => {
    const message = faultIn(root, file);
    if (message !== undefined) refused.push({ agent, file, status: "failed", message });
    return message === undefined;
  };
  const agents = new Map(
    [...authority.agents].map(([id, card]) => [
      id,
      { ...card, files: card.files?.filter(isSafe(id)) },
    ]),
  );
  return { table: tableOf({ ...authority, agents }), refused };
}

/** One project's files and policy must not be taken for another's. */
export function checkSameLedger({ root, home }: RemoteSyncOptions, authority: Authority): void {
  const location = locate({ dir: root, home });
  if (location?.root === root && (location.ledger ?? authority.ledger) !== authority.ledger) {
    throw new GrantbookError(
      "conflict",
      `${visible(root)} is attached to another ledger than the server's. Give --dir, or run grantbook detach.`,
    );
  }
}

/** What the server's table and this folder's own history give, for `sync` and `drift`. */
export async function clientBasis(client: Client, { root, home }: RemoteSyncOptions) {
  const { authority, now, agent } = await fetchStandpoint(client, { anyClock: true });
  checkSameLedger({ root, home }, authority);
  const remembered = writtenIn(root, home).read();
  const all = remembered?.ledger === authority.ledger ? remembered.files : [];
  const own = all.filter(
    (each) => (agent ?? each.agent) === each.agent && !faultIn(root, each.file),
  );
  const written = new Map(own.map((each) => [fileName(each.agent, each.file), each]));
  const others = all.filter((each) => (agent ?? each.agent) !== each.agent);
  return { ...confined(root, authority), root, now: now(), agent, written, others };
}

/** `isLevel` is false if the server no longer renders what was written: Authority has moved on. */
async function syncOnce(client: Client, options: RemoteSyncOptions) {
  const { table, root, now, refused, written, others } = await clientBasis(client, options);
  const orphans = orphansOf(table.authority, written.values());
  const reports = syncFiles({ root, table, now, orphans, write: !options.check });
  const files = [...reports.map(withoutText), ...refused];
  if (options.check) return { files, isLevel: true };

  const nameOf = ({ agent, file }: AgentFile) => fileName(agent, file);
  const versions = reports.flatMap(({ agent, file, status, text, fileHash }) => {
    if (status === "removed") written.delete(fileName(agent, file));
    if (text === undefined || fileHash === undefined) return [];
    const version = { agent, file, textHash: sha256(text), fileHash };
    const isKnown = written.get(nameOf(version))?.textHash === version.textHash;
    return isKnown && status === "unchanged" ? [] : version;
  });
  const remember = (textHashOf: (version: (typeof versions)[number]) => string) => {
    for (const each of versions)
      written.set(nameOf(each), {
        ...each,
        textHash: textHashOf(each),
        authority: table.authority.version,
      });
    const { ledger } = table.authority;
    writtenIn(root, options.home).write({ ledger, files: [...others, ...written.values()] });
  };
  // Until the server has a version, the next sync must report it again.
  if (versions.length + orphans.length > 0) remember(() => "");
  if (versions.length === 0) return { files, isLevel: true };
  const unknown = new Set((await report(client, versions)).map(nameOf));
  remember((each) => (unknown.has(nameOf(each)) ? "" : each.textHash));
  return { files, isLevel: unknown.size === 0 };
}

/** The versions that the server does not know as its own. An auditor records nothing. */
async function report(client: Client, versions: readonly AgentFile[]): Promise<AgentFile[]> {
  const { role } = await client.get<{ role: string }>("/me");
  if (role === "auditor") return [];
  return (await client.post<{ unknown: AgentFile[] }>("/files", { versions })).unknown;
}

const UNRECORDED =
  "The server renders another text, so this version was not recorded. Use the same release of Grantbook on both.";

/** As `sync` does beside a ledger. An agent's token writes only that agent's blocks. */
export async function syncRemote(client: Client, given: RemoteSyncOptions): Promise<FileReport[]> {
  const options = { ...given, root: realFolder(given.root) };
  if (options.check) return (await syncOnce(client, options)).files;
  return alone(`${writtenIn(options.root, options.home).path}.turns`, async () => {
    const first = await syncOnce(client, options);
    if (first.isLevel) return first.files;
    const { files, isLevel } = await syncOnce(client, options);
    const wrote = new Set(
      first.files.filter(({ status }) => status === "written").map(({ file }) => file),
    );
    return files.map(
      (each): FileReport => ({
        ...each,
        ...(each.status === "unchanged" && wrote.has(each.file) && { status: "written" }),
        ...(!isLevel && { warning: UNRECORDED }),
      }),
    );
  });
}
