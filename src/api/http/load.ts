/** What is in flight. Past a bound, a request is turned away before anything is done for it. */
import { busy } from "./problem.js";

export const MAX_BODY = 16 * 2 ** 20;

const MAX_REQUESTS = 4096;
const MAX_PER_CALLER = 256;
const MAX_BYTES = 8 * MAX_BODY;
const MAX_BYTES_PER_CALLER = 2 * MAX_BODY;
const MAX_HEAVY = 2;

class Use {
  requests = 0;
  bytes = 0;
}

export class Load extends Use {
  heavy = 0;
  readonly byCaller = new Map<string, Use>();
}

const serverBusy = () => busy(503, "The server is too busy.");
const callerBusy = () => busy(429, "This caller has too much in flight.");

/** One request's part of the load. No caller can take the room of all the others. */
export class Ticket {
  private caller: { readonly name: string; readonly use: Use } | undefined;
  private bytes = 0;
  private isHeavy = false;

  constructor(private readonly load: Load) {
    if (load.requests >= MAX_REQUESTS) throw serverBusy();
    load.requests++;
  }

  assign(name: string, isHeavy = false): void {
    const { load } = this;
    const use = load.byCaller.get(name) ?? new Use();
    if (use.requests >= MAX_PER_CALLER) throw callerBusy();
    if (isHeavy && load.heavy >= MAX_HEAVY)
      throw busy(429, "The server is already reading its whole history for others.");
    load.byCaller.set(name, use);
    use.requests++;
    if (isHeavy) load.heavy++;
    this.caller = { name, use };
    this.isHeavy = isHeavy;
  }

  /** Counts part of the body as it arrives. */
  readonly receive = (bytes: number): void => {
    const { load, caller } = this;
    if (load.bytes + bytes > MAX_BYTES) throw serverBusy();
    if (caller && caller.use.bytes + bytes > MAX_BYTES_PER_CALLER) throw callerBusy();
    this.bytes += bytes;
    load.bytes += bytes;
    if (caller) caller.use.bytes += bytes;
  };

  release(): void {
    const { load, caller, bytes } = this;
    load.requests--;
    load.bytes -= bytes;
    if (this.isHeavy) load.heavy--;
    if (caller === undefined) return;
    caller.use.bytes -= bytes;
    if (--caller.use.requests === 0) load.byCaller.delete(caller.name);
  }
}
