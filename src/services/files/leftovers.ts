/** Files that a process keeps only for a moment, and leaves behind if it is killed. */
import { rmSync, statSync } from "node:fs";
import { MINUTE } from "../../domain/policy/values.js";
import { codeOf } from "./text-file.js";

/** Another process may since have been given a dead owner's id. */
const LONGEST_USE = MINUTE;

function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return codeOf(error) === "EPERM";
  }
}

/** False if its process may still be using it. */
export function clearIfLeft(path: string, pid: number): boolean {
  const written = statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;
  if (Math.abs(Date.now() - written) < LONGEST_USE && isRunning(pid)) return false;
  rmSync(path, { force: true });
  return true;
}
