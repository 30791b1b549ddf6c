/**
 * What one run of the hook leaves for the next. All of it is safe to lose. Each note is a file of
 * its own, since a host runs hooks side by side and a database would cost each of them a flush.
 */

import { readdirSync, readFileSync, rmSync, statSync, unlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { DAY } from "../../domain/policy/values.js";
import { sha256 } from "../../ledger/crypto.js";
import type { Workplace } from "../operations/gateway.js";
import { makePrivateFolder } from "../project/home.js";
import type { HookHost, Stage } from "./hosts.js";

const KEPT_FOR = 90 * DAY;

const folderOf = ({ folder }: Workplace) => join(folder, "cache", "hooks");

export class Note<A> {
  private readonly path: string;

  constructor(
    private readonly place: Workplace,
    ...name: readonly unknown[]
  ) {
    this.path = join(folderOf(place), sha256(JSON.stringify([place.root, ...name])));
  }

  read(): A | undefined {
    try {
      return JSON.parse(readFileSync(this.path, "utf8"));
    } catch {
      return undefined;
    }
  }

  write(value: A): void {
    makePrivateFolder(folderOf(this.place));
    // Some file systems flush a file that is overwritten.
    this.remove();
    writeFileSync(this.path, JSON.stringify(value));
  }

  remove(): void {
    try {
      unlinkSync(this.path);
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== "ENOENT") throw error;
    }
  }
}

export const lastFired = (place: Workplace, host: HookHost, stage: Stage) =>
  new Note<number>(place, "fired", host, stage);

export function forgetOldNotes(place: Workplace): void {
  const folder = folderOf(place);
  for (const path of readdirSync(folder).map((name) => join(folder, name))) {
    const written = statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;
    if (written < Date.now() - KEPT_FOR) rmSync(path, { force: true });
  }
}
