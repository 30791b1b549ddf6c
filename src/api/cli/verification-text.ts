import { counted, quoted, visible } from "../../domain/text.js";
import type { KeyRow } from "../../projections/audit/keys.js";
import type { Verification } from "../../services/integrity/verify.js";
import { columns } from "./command.js";

const ENROLMENTS = {
  founder: () => "founded the ledger",
  invitation: (by) => `invited by ${by}`,
  device: (by) => `further device, added by ${by}`,
  recovery: (by) => `RECOVERY by ${by}`,
} satisfies Record<KeyRow["enrolled"], (by: string | undefined) => string>;

const CACHE_STATES = {
  agrees: "agrees with the log",
  none: "has no snapshot to check",
  disagrees: "disagreed, and has been dropped",
  dropped: "has been dropped, so the gate will meet the fault too",
};

function headline({ ok, position, records, statements, faults }: Verification): string {
  if (ok) return `Verified ${counted(records, "record")}, ${statements} of them signed.`;
  if (faults[0]?.kind === "newer_format") return "NOT VERIFIED. The ledger is in a newer format.";
  return position === undefined
    ? "NOT VERIFIED."
    : `NOT VERIFIED. First bad position: ${position}.`;
}

function facts(verification: Verification): string[] {
  const { ledger, root, rootHash, head, hold, payloads, cache, checkpoints, recoveries } =
    verification;
  const rows = [
    ledger && ["Ledger", visible(ledger)],
    root && ["Root key", root],
    rootHash && ["Root hash", rootHash],
    head && ["Head", `record ${head.position} of ${head.time}, ${head.hash}`],
    hold && ["ON HOLD", hold],
    head && payloads && ["Payloads", `${payloads.present} intact, ${payloads.erased} erased`],
    cache && ["Cache", CACHE_STATES[cache]],
    ...checkpoints.map(({ position, time, machine }) => [
      "Checkpoint",
      `record ${position} is as machine ${machine} saw it on ${visible(time)}`,
    ]),
    ...recoveries.map(({ position, time, by, cause, restored }) => [
      "RECOVERY",
      `${by} accepted a ${restored ? "restore" : "corrected clock"} in record ${position} of ${time}: ${quoted(cause)}`,
    ]),
  ];
  return columns(rows.filter((row) => Array.isArray(row)));
}

const keyRow = ({ key, person, enrolled, by, position, time, revoked }: KeyRow) => [
  `  ${key}`,
  person,
  ENROLMENTS[enrolled](by),
  `record ${position} of ${time}`,
  revoked ? `revoked ${revoked}` : "",
];

export function describeVerification(verification: Verification): string[] {
  const { faults, keys } = verification;
  const sections = [
    [headline(verification), ...faults.map(({ message }) => `  ${visible(message)}`)],
    facts(verification),
    keys.length > 0 ? ["Keys", ...columns(keys.map(keyRow))] : [],
  ];
  return sections
    .filter((lines) => lines.length > 0)
    .flatMap((lines) => ["", ...lines])
    .slice(1);
}
