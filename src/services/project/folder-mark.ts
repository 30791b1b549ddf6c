/** Tells whether two processes work in the very same folder. A copy at the same path is another. */
import { existsSync, readFileSync, statSync } from "node:fs";
import { hostname } from "node:os";
import { sha256 } from "../../ledger/crypto.js";

/** Unlike a host's name, containers with a shared volume have it in common, and clones do not. */
const BOOT_ID = "/proc/sys/kernel/random/boot_id";

let machine: string | undefined;

/** Nothing, if the folder has gone. */
export function folderMark(path: string): string | undefined {
  machine ??= existsSync(BOOT_ID) ? readFileSync(BOOT_ID, "utf8").trim() : hostname();
  const stats = statSync(path, { bigint: true, throwIfNoEntry: false });
  return stats && sha256(`${machine} ${stats.dev} ${stats.ino}`);
}
