/** The jobs themselves. Each throws if it fails, and records nothing when nothing has changed. */
import { appendFile, readFile } from "node:fs/promises";
import { join } from "node:path";
import * as E from "fp-ts/lib/Either.js";
import { chunksOf } from "fp-ts/lib/ReadonlyArray.js";
import type { RecordEvent } from "../../domain/events.js";
import { refuse } from "../../domain/refusal.js";
import { DRIFT, dueLapses } from "../../domain/state/lapses.js";
import type { Present } from "../../ledger/batch.js";
import type { Log } from "../../ledger/log.js";
import { SYSTEM_ACTOR } from "../../ledger/record.js";
import { sync } from "../files/sync.js";
import { checkpoint } from "../integrity/checkpoint.js";
import { erase } from "../operations/erasure.js";
import { clockFault } from "../operations/gate.js";
import { readBackDue } from "../operations/readback.js";
import type { Project } from "../project/project.js";
import { commit, query, unwrap } from "../result.js";
import type { JobName } from "./schedule.js";

/** What a run did, for the server's log. Nothing, if it did nothing. */
export type Done = Readonly<Record<string, unknown>> | undefined;

const CHECKPOINTS_FILE = "checkpoints.jsonl";
/** So many share a commit, and then the gate's callers get their turn. */
const AT_ONCE = 256;

const counting = (name: string, count: number): Done => (count > 0 ? { [name]: count } : undefined);

/** Resolves to how many events there were. */
const record = (log: Log, decide: (present: Present) => RecordEvent[]) =>
  unwrap(
    commit(log, (present) => {
      const fault = clockFault(present);
      if (fault !== undefined) return refuse("ledger_fault", fault);
      const events = decide(present);
      return E.right({ result: events.length, record: { actor: SYSTEM_ACTOR, events } });
    }),
  );

/** A record for each, so that it belongs to one story. */
async function recordLapses({ log }: Project, signal: AbortSignal): Promise<Done> {
  const due = await unwrap(query(log, (present) => E.right(dueLapses(present))));
  for (const lapses of chunksOf(AT_ONCE)(due)) {
    signal.throwIfAborted();
    await Promise.all(lapses.map((lapse) => record(log, lapse)));
  }
  return counting("recorded", due.length);
}

async function syncFiles(project: Project): Promise<Done> {
  const reports = await unwrap(sync(project));
  const failed = reports.filter(({ status }) => status === "failed");
  if (failed.length > 0)
    throw new Error(failed.map(({ file, message }) => `${file}: ${message}`).join(" "));
  return counting("written", reports.filter(({ status }) => status !== "unchanged").length);
}

async function recordDrift(project: Project): Promise<Done> {
  const { log } = project;
  if (await unwrap(query(log, ({ authority }) => E.right(authority.agents.size === 0)))) return;
  const { drift } = await import("../drift/drift.js");
  // A stale block is the sync job's to mend or to fail on.
  const findings = (await unwrap(drift(project))).findings.filter(
    ({ kind }) => kind !== "stale_block",
  );
  const contradictions = findings.filter(({ severity }) => severity === "error").length;
  const counts = { contradictions, warnings: findings.length - contradictions };
  // Without line numbers: a sentence that has only moved is no news.
  const lines = findings
    .map(({ agent, file, kind, action, text }) => JSON.stringify([agent, file, kind, action, text]))
    .sort();
  const [digest, none] = await unwrap(
    query(log, (present) => {
      const digestOf = (each: readonly string[]) => present.digest(`drift ${each.join("\n")}`);
      return E.right([digestOf(lines), digestOf([])] as const);
    }),
  );
  // Servers whose folders differ would otherwise take turns to contradict each other.
  if (log.cache.note(DRIFT) === digest) return;
  const recorded = await record(log, ({ activity }) =>
    digest === (activity.noted.get(DRIFT) ?? none)
      ? []
      : [{ type: "drift_changed", ...counts, digest }],
  );
  log.cache.setNote(DRIFT, digest);
  return recorded > 0 ? counts : undefined;
}

/** It goes to the server's log too, which the store's writers cannot reach. */
async function writeCheckpoint({ log }: Project, signal: AbortSignal): Promise<Done> {
  const made = await unwrap(checkpoint(log, { onProgress: () => signal.throwIfAborted() }));
  const path = join(log.folder, CHECKPOINTS_FILE);
  if ((await readFile(path, { encoding: "utf8", flag: "a+" })).includes(made.hash)) return;
  await appendFile(path, `${JSON.stringify(made)}\n`, { flush: true });
  return { checkpoint: made };
}

export const WORK: Record<JobName, (project: Project, signal: AbortSignal) => Promise<Done>> = {
  lapses: recordLapses,
  readbacks: async (project, signal) =>
    counting("read", (await unwrap(readBackDue(project, { unattended: true, signal }))).length),
  sync: syncFiles,
  drift: recordDrift,
  erasure: async ({ log }) => counting("erased", (await unwrap(erase(log))).erased),
  checkpoint: writeCheckpoint,
};
