/** Checks a ledger, or a backup or an export of one, from position 0. */
import { setImmediate as nextTurn } from "node:timers/promises";
import * as E from "fp-ts/lib/Either.js";
import { formatInstant } from "../../domain/calendar.js";
import type { Entry } from "../../domain/entry.js";
import { readOptional } from "../../domain/input.js";
import { GrantbookError, orThrow } from "../../domain/refusal.js";
import { describeHold } from "../../domain/state/admission.js";
import { fingerprintOf } from "../../domain/state/authority.js";
import { CacheCheck, type CacheState, dropCaches } from "../../ledger/integrity/cache-check.js";
import { type Checkpoint, readCheckpoint } from "../../ledger/integrity/checkpoint.js";
import {
  Examination,
  type Expectations,
  type Fault,
  type Recovery,
  Root,
} from "../../ledger/integrity/examination.js";
import { checkReading, recordOn } from "../../ledger/integrity/export-line.js";
import { PayloadCheck } from "../../ledger/integrity/payload-check.js";
import type { Log } from "../../ledger/log.js";
import { Damage } from "../../ledger/record.js";
import { pagesOf } from "../../ledger/replica.js";
import type { Copyable } from "../../ledger/store.js";
import { withStore } from "../../ledger/stores/open.js";
import { readFileOrUrl } from "../../ledger/stores/url.js";
import { Witness } from "../../ledger/witness.js";
import { type KeyRow, keysOf } from "../../projections/audit/keys.js";
import type { OnProgress } from "../history/history.js";
import { readAddress } from "../project/home.js";
import { attempt, type Result } from "../result.js";
import { type Chunks, linesOf } from "./lines.js";

export interface VerifyOptions {
  /** The fingerprint that the first key must have, or the hash of the first record. */
  readonly root?: string | undefined;
  readonly checkpoints?: readonly Checkpoint[] | undefined;
  readonly onProgress?: OnProgress | undefined;
}

export interface Verification {
  readonly ok: boolean;
  /** The first bad position, if a fault has one. */
  readonly position?: number | undefined;
  readonly faults: readonly Fault[];
  /** How many were read, up to any damage. */
  readonly records: number;
  readonly statements: number;
  readonly ledger?: string | undefined;
  /** The fingerprint of the first key. */
  readonly root?: string | undefined;
  /** The hash of the first record. */
  readonly rootHash?: string | undefined;
  /** Absent if damage kept the last record from being reached. The lists are then empty. */
  readonly head?:
    | { readonly position: number; readonly hash: string; readonly time: string }
    | undefined;
  /** Why the log, though it may be whole, is not in use: it has moved, or awaits `recover`. */
  readonly hold?: string | undefined;
  readonly keys: readonly KeyRow[];
  readonly recoveries: readonly Recovery[];
  /** Those that the history extends. `machine` is the fingerprint of the key that signed one. */
  readonly checkpoints: readonly Pick<Checkpoint, "position" | "time" | "machine">[];
  /** An export has neither of these, and a backup no cache. */
  readonly payloads?: { readonly present: number; readonly erased: number };
  readonly cache?: CacheState | "dropped";
}

const givenExpectations = ({ root, checkpoints = [] }: VerifyOptions): Expectations => ({
  root: orThrow(readOptional("root", Root, root)),
  checkpoints: orThrow(E.traverseArray(readCheckpoint)(checkpoints)),
});

/** Read it before the records: whatever this machine has seen by then, the store must hold. */
export function localKnowledge({ folder }: Log): Expectations {
  const witness = new Witness(folder);
  try {
    return { first: readAddress(folder)?.root, seen: witness.last() };
  } finally {
    witness.close();
  }
}

/** Every stored record. Between pages, the process's other callers get their turn. */
export async function* recordPages(
  store: Copyable,
  { seen }: Expectations,
  onProgress?: OnProgress,
) {
  for await (const page of pagesOf(store, 0)) {
    yield page;
    onProgress?.(page.from + page.texts.length, seen && seen.position + 1);
    await nextTurn();
  }
}

function verification(examination: Examination, more: readonly Fault[] = []): Verification {
  const { fold, isBroken, root, statements, recoveries, extended } = examination;
  const { position, hash, time } = fold.head;
  const { hold } = fold.authority;
  const placeOf = (fault: Fault) => fault.position ?? Number.MAX_SAFE_INTEGER;
  const faults = [...examination.faults, ...more].sort((a, b) => placeOf(a) - placeOf(b));
  return {
    ok: faults.length === 0,
    position: faults[0]?.position,
    faults,
    records: position + 1,
    statements,
    ledger: root && fold.authority.ledger,
    root,
    rootHash: examination.rootHash,
    head: isBroken ? undefined : { position, hash, time: formatInstant(time) },
    hold: isBroken ? undefined : hold && describeHold(hold),
    keys: isBroken ? [] : keysOf(fold.authority),
    recoveries: isBroken ? [] : recoveries,
    checkpoints: extended.map(({ position, time, machine }) => ({
      position,
      time,
      machine: fingerprintOf(machine),
    })),
  };
}

const CACHE_FAULT: Fault = {
  kind: "cache",
  message:
    "The cache does not agree with the log, so recent decisions may have been wrong. It has been dropped. Run grantbook verify again, and grantbook replay to check those decisions.",
};

async function readStore(
  store: Copyable,
  expected: Expectations,
  onProgress?: OnProgress,
  cache?: CacheCheck,
) {
  const examination = new Examination(expected);
  const payloads = new PayloadCheck(store);
  for await (const { texts } of recordPages(store, expected, onProgress)) {
    const withPayload: Entry[] = [];
    for (const text of texts) {
      const entry = examination.read(text);
      if (entry === undefined) break;
      if (cache) cache.follow(examination.fold);
      else examination.fold.activity.unarchived.clear();
      if (PayloadCheck.concerns(entry)) withPayload.push(entry);
    }
    await payloads.check(withPayload);
    if (examination.isBroken) break;
  }
  examination.conclude();
  const { present, erased } = payloads;
  return { examination, faults: payloads.faults(), payloads: { present, erased } };
}

async function examine(log: Log, options: VerifyOptions, cache: CacheCheck): Promise<Verification> {
  const expected = { ...givenExpectations(options), ...localKnowledge(log) };
  const { examination, faults, payloads } = await readStore(
    log.store,
    expected,
    options.onProgress,
    cache,
  );
  // The cache cannot agree with a log that is no longer the one it was made from.
  const isLogAtFault =
    examination.isBroken || examination.faults.some(({ kind }) => kind === "rollback");
  const state = isLogAtFault ? "dropped" : cache.verdict(examination.fold);
  if (state === "dropped" || state === "disagrees") dropCaches(log.folder);
  if (state === "disagrees") faults.push(CACHE_FAULT);
  return { ...verification(examination, faults), payloads, cache: state };
}

/** Others may append meanwhile. A fault is part of the answer, not a refusal. */
export const verify = (log: Log, options: VerifyOptions = {}): Result<Verification> =>
  attempt(async () => {
    const cache = new CacheCheck(log.folder);
    try {
      return await examine(log, options, cache);
    } finally {
      cache.close();
    }
  });

/** A SQLite file or a store's URL. It is only read, and nothing on this machine is used or changed. */
export const verifyBackup = (source: string, options: VerifyOptions = {}): Result<Verification> =>
  attempt(() =>
    withStore(readFileOrUrl(source), "read", async (store) => {
      const read = await readStore(store, givenExpectations(options), options.onProgress);
      return { ...verification(read.examination, read.faults), payloads: read.payloads };
    }),
  );

function checkIsExport(firstLine: string): void {
  // Loosely, since an export whose first line is damaged is still an export.
  if (/"(record|events)"\s*:/.test(firstLine) && !firstLine.startsWith("[{")) return;
  const cause = firstLine.includes("\0")
    ? "it is UTF-16 or binary. Save it as UTF-8."
    : "each line must be one record, as grantbook export prints it. CSV cannot be verified, and a checkpoint goes after --checkpoint.";
  throw new GrantbookError("bad_input", `That is not an export: ${cause}`);
}

function readLine(examination: Examination, line: string): void {
  const position = examination.fold.head.position + 1;
  if (position === 0) checkIsExport(line);
  try {
    const record = recordOn(line, position);
    const entry = examination.read(record);
    if (entry !== undefined) checkReading(line, record, entry);
  } catch (error) {
    if (!(error instanceof Damage)) throw error;
    examination.refuse(error);
  }
}

/** Needs no ledger, no home folder and no secret. */
export const verifyExport = (chunks: Chunks, options: VerifyOptions = {}): Result<Verification> =>
  attempt(async () => {
    const examination = new Examination(givenExpectations(options));
    const { fold } = examination;
    for await (const lines of linesOf(chunks)) {
      for (const each of lines) {
        // `export --json` puts the same lines in an array.
        const line = each.trim().replace(/^\[$|^\]$|,$/, "");
        if (line !== "" && !examination.isBroken) readLine(examination, line);
      }
      if (examination.isBroken) break;
      fold.activity.unarchived.clear();
      options.onProgress?.(fold.head.position + 1);
    }
    examination.conclude();
    return verification(examination);
  });
