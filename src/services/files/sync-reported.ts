/** Records the versions of instruction files that clients have written. */
import * as E from "fp-ts/lib/Either.js";
import { pipe } from "fp-ts/lib/function.js";
import * as TE from "fp-ts/lib/TaskEither.js";
import { type Table, tableOf } from "../../domain/gate/table.js";
import { fileName } from "../../domain/state/activity.js";
import { sha256 } from "../../ledger/crypto.js";
import type { Log } from "../../ledger/log.js";
import { renderIdentity } from "../../projections/identity/identity.js";
import { commit, type Result } from "../result.js";
import type { AgentFile } from "./instruction-files.js";
import { recordVersion } from "./sync.js";

export interface Version extends AgentFile {
  readonly textHash: string;
  /** Only the client has seen the whole file, so this is its word. */
  readonly fileHash: string;
}

/** The text with that hash, among the forms in which the agent's identity can be rendered. */
function ownRendering(table: Table, now: number, { agent, file, textHash }: Version) {
  if (!table.authority.agents.get(agent)?.files?.includes(file)) return undefined;
  const fits = (text: string) => sha256(text) === textHash;
  const text = renderIdentity(table, agent, now, { fits });
  return fits(text) ? text : undefined;
}

const recordIfOwn = (log: Log, version: Version): Result<readonly AgentFile[]> =>
  commit<readonly AgentFile[]>(log, (present) => {
    const { agent, file, fileHash } = version;
    const table = tableOf(present.authority);
    const text = ownRendering(table, present.now, version);
    if (text === undefined) return E.right({ result: [{ agent, file }] });
    const isRepeat = present.activity.files.get(fileName(agent, file))?.fileHash === fileHash;
    const status = isRepeat ? "unchanged" : "written";
    return pipe(
      recordVersion(table, { agent, file, status, text, fileHash })(present),
      E.map(({ record }) => ({ result: [], record })),
    );
  });

/** Gives those that are not this ledger's own rendering, and so were not recorded. */
export const recordReported = (log: Log, versions: readonly Version[]): Result<AgentFile[]> =>
  pipe(
    // One version of a file counts, so a request cannot write more records than there are files.
    [...new Map(versions.map((each) => [fileName(each.agent, each.file), each])).values()],
    TE.traverseArray((version) => recordIfOwn(log, version)),
    TE.map((unknown) => unknown.flat()),
  );
