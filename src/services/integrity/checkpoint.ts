/** Signs the head of a ledger that has just been verified, with this machine's key. */
import { join } from "node:path";
import * as E from "fp-ts/lib/Either.js";
import { pipe } from "fp-ts/lib/function.js";
import * as TE from "fp-ts/lib/TaskEither.js";
import { formatInstant } from "../../domain/calendar.js";
import { scalar, struct } from "../../domain/codec.js";
import { type Decided, refuse } from "../../domain/refusal.js";
import { randomId, SEED_BYTES, type SigningKey, signingKey } from "../../ledger/crypto.js";
import { type Checkpoint, signCheckpoint } from "../../ledger/integrity/checkpoint.js";
import type { Log } from "../../ledger/log.js";
import { clockFault } from "../operations/gate.js";
import { createPrivateFile, readPrivateFile } from "../project/home.js";
import { attempt, query, type Result } from "../result.js";
import { type Verification, type VerifyOptions, verify } from "./verify.js";

const isSeed = (value: unknown) => typeof value === "string" && /^[\da-f]{64}$/.test(value);
const MachineKey = struct({ seed: scalar<string>("a seed", isSeed, {}) });

/** It is not enrolled, so it grants nothing. Of several processes that make one, the first wins. */
function machineKey(folder: string): SigningKey {
  const path = join(folder, "machine-key.json");
  const file = readPrivateFile(MachineKey, path);
  if (file !== undefined) return signingKey(file.seed);
  createPrivateFile(path, { seed: randomId(SEED_BYTES) });
  return machineKey(folder);
}

const withheld = (cause: string | undefined, details: object = {}) =>
  refuse("ledger_fault", `No checkpoint was made. ${cause}`, details);

function soundHead({ ok, faults, position, ledger, root, head }: Verification) {
  return ok && ledger !== undefined && root !== undefined && head !== undefined
    ? E.right({ ledger, root, position: head.position, hash: head.hash })
    : withheld(faults[0]?.message, { position, payload: faults[0]?.kind === "payload" });
}

/** The whole log is read: start-up reads only its tail, and would miss damage further back. */
export const checkpoint = (
  log: Log,
  { onProgress }: Pick<VerifyOptions, "onProgress"> = {},
): Result<Checkpoint> =>
  pipe(
    verify(log, { onProgress }),
    TE.flatMapEither(soundHead),
    TE.bind("time", () =>
      query(log, (present): Decided<string> => {
        const fault = clockFault(present);
        return fault === undefined ? E.right(formatInstant(present.clock)) : withheld(fault);
      }),
    ),
    TE.flatMap((fields) => attempt(() => signCheckpoint(fields, machineKey(log.folder)))),
  );
