/**
 * What one run of the hook leaves for the next. All of it is safe to lose. Each note is a file of
 * its own, since a host runs hooks side by side and a database would cost each of them a flush.
 */
import { readdirSync, readFileSync, rmSync, statSync, unlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { DAY } from "../../domain/policy/values.js";
import { sha256 } from "../../ledger/crypto.js";
import { makePrivateFolder } from "../project/home.js";
import type { Project } from "../project/project.js";
import type { HookHost, Stage } from "./hosts.js";

const KEPT_FOR = 90 * DAY;

const folderOf = ({ log }: Project) => join(log.folder, "cache", "hooks");

export class Note<A> {
  private readonly path: string;

  constructor(
    private readonly project: Project,
    ...name: readonly unknown[]
  ) {
    this.path = join(folderOf(project), sha256(JSON.stringify([project.root, ...name])));
  }

  read(): A | undefined {
    try {
      return JSON.parse(readFileSync(this.path, "utf8"));
    } catch {
      return undefined;
    }
  }

  write(value: A): void {
    makePrivateFolder(folderOf(this.project));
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

export const lastFired = (project: Project, host: HookHost, stage: Stage) =>
  new Note<number>(project, "fired", host, stage);

export function forgetOldNotes(project: Project): void {
  const folder = folderOf(project);
  for (const path of readdirSync(folder).map((name) => join(folder, name))) {
    const written = statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;
    if (written < Date.now() - KEPT_FOR) rmSync(path, { force: true });
  }
}
