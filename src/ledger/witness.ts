/** The furthest head that this machine has seen. It is kept apart from the store and the cache. */
import { closeSync, constants, openSync, readSync, writeSync } from "node:fs";
import { join } from "node:path";

export interface Sighting {
  readonly position: number;
  readonly hash: string;
  /** The last restore that had been signed by then. A later one excuses a head that went back. */
  readonly restoredAt: number;
}

const LENGTH = 112;

export class Witness {
  private readonly file: number;
  private readonly buffer = Buffer.alloc(LENGTH);
  /** Stands in if the file is lost while this process runs. */
  private known: Sighting | undefined;

  constructor(folder: string) {
    this.file = openSync(join(folder, "seen"), constants.O_RDWR | constants.O_CREAT, 0o600);
  }

  last(): Sighting | undefined {
    const length = readSync(this.file, this.buffer, 0, LENGTH, 0);
    const [position, hash, restoredAt, check] = this.buffer
      .toString("latin1", 0, length)
      .split(" ");
    // The position stands at both ends, which exposes a read that crossed another process's write.
    if (hash !== undefined && position === check) {
      this.known = later(this.known, {
        position: Number(position),
        hash,
        restoredAt: Number(restoredAt),
      });
    }
    return this.known;
  }

  /** One write in place and no flush: after a power cut it is merely a little behind. */
  saw(sighting: Sighting): void {
    const last = this.last();
    if (later(last, sighting) === last) return;
    const { position, hash, restoredAt } = sighting;
    writeSync(this.file, `${position} ${hash} ${restoredAt} ${position}`.padEnd(LENGTH), 0);
    this.known = sighting;
  }

  close(): void {
    closeSync(this.file);
  }
}

const later = (a: Sighting | undefined, b: Sighting): Sighting =>
  a === undefined || (b.restoredAt - a.restoredAt || b.position - a.position) > 0 ? b : a;
