/** Brings every instruction file level with the head of the ledger. */
import { existsSync } from "node:fs";
import { join } from "node:path";
import * as E from "fp-ts/lib/Either.js";
import { pipe } from "fp-ts/lib/function.js";
import * as TE from "fp-ts/lib/TaskEither.js";
import type { RecordEvent } from "../../domain/events.js";
import { type Table, tableOf } from "../../domain/gate/table.js";
import { fileName } from "../../domain/state/activity.js";
import { type Authority, authorityOf } from "../../domain/state/authority.js";
import type { Command } from "../../ledger/batch.js";
import { sha256 } from "../../ledger/crypto.js";
import { SYSTEM_ACTOR } from "../../ledger/record.js";
import { takeTurn } from "../../ledger/turn.js";
import { POLICY_FILE, type Project } from "../project/project.js";
import { attempt, commit, query, type Result } from "../result.js";
import { type AgentFile, type FileReport, syncFiles } from "./instruction-files.js";

/** Blocks that were written, and that the policy no longer asks for. */
export const orphansOf = ({ agents }: Authority, written: Iterable<AgentFile>): AgentFile[] =>
  [...written].filter(({ agent, file }) => !agents.get(agent)?.files?.includes(file));

const readHead = ({ log }: Project) =>
  query(log, ({ authority, activity, now }) =>
    E.right({
      table: tableOf(authority),
      now,
      orphans: orphansOf(authority, activity.files.values()),
    }),
  );

/** Each version is kept for good, as the payload of its record. */
export const recordVersion =
  (table: Table, { agent, file, status, text, fileHash }: FileReport): Command<void> =>
  ({ activity }) => {
    const last = activity.files.get(fileName(agent, file));
    const events: RecordEvent[] = [];
    if (status === "removed" && last !== undefined)
      events.push({ type: "identity_removed", agent, file });
    if (text !== undefined && fileHash !== undefined) {
      const textHash = sha256(text);
      if (status === "written" || last?.textHash !== textHash) {
        events.push({
          type: "identity_written",
          agent,
          file,
          textHash,
          fileHash,
          authority: table.authority.version,
        });
      }
    }
    return E.right({ result: undefined, record: { actor: SYSTEM_ACTOR, events, payload: text } });
  };

export const withoutText = ({ text: _, ...report }: FileReport): FileReport => report;

/** From a git worktree the main checkout is written too, so that a revocation reaches both. */
function writeFiles(project: Project): Result<FileReport[]> {
  const { log, root, attached } = project;
  const inMain = (report: FileReport) => ({ ...report, file: join(attached, report.file) });
  return pipe(
    readHead(project),
    TE.bind("here", (head) => attempt(() => syncFiles({ ...head, root, write: true }))),
    TE.bind("main", (head) =>
      attempt(() =>
        root !== attached && existsSync(attached)
          ? syncFiles({ ...head, root: attached, write: true })
          : [],
      ),
    ),
    TE.tap(({ table, here }) =>
      TE.sequenceArray(here.map((report) => commit(log, recordVersion(table, report)))),
    ),
    TE.map(({ here, main }) => [...here, ...main.map(inMain)].map(withoutText)),
  );
}

/** One writer at a time, among the processes that name the same path. */
export const inTurn = <A>(path: string, work: Result<A>): Result<A> =>
  TE.bracket(
    attempt(() => takeTurn(path)),
    () => work,
    (end) => attempt(end),
  );

export const sync = (project: Project): Result<FileReport[]> =>
  inTurn(join(project.log.folder, "sync"), writeFiles(project));

export const checkFiles = (project: Project): Result<FileReport[]> =>
  pipe(
    readHead(project),
    TE.flatMap((head) => attempt(() => syncFiles({ ...head, root: project.root, write: false }))),
    TE.map((reports) => reports.map(withoutText)),
  );

/** For CI and fresh clones, which have the policy file but not its ledger. */
export const checkFilesAgainstPolicy = (root: string, now: number): Result<FileReport[]> =>
  pipe(
    attempt(() => import("../policy/policy-file.js")),
    TE.flatMapEither(({ readPolicyFile }) => readPolicyFile(join(root, POLICY_FILE))),
    TE.flatMap(({ policy }) =>
      attempt(() => syncFiles({ root, table: tableOf(authorityOf(policy)), now, write: false })),
    ),
    TE.map((reports) => reports.map(withoutText)),
  );
