/** A store in memory, reached over a network that loses things. */

export class MemoryStore {
  records = [];
  payloads = new Map();
  /** Appends whose callers have been told nothing, and that may yet arrive. */
  delayed = [];

  append({ expected, records, payloads }) {
    if (this.records.length !== expected) return false;
    this.records.push(...records);
    for (const { position, text } of payloads) this.payloads.set(position, text);
    return true;
  }
}

/** `world.happens` draws a fault, `world.saw` counts it, and `world.interrupt` lets another writer in. */
export function connect(memory, world) {
  function travel() {
    if (memory.delayed.length === 0 || !world.happens("arrival")) return;
    world.saw(memory.append(memory.delayed.shift()) ? "landed late" : "arrived too late");
  }
  function lose(fault) {
    world.saw(fault);
    throw new Error("No answer");
  }
  return {
    async append(expected, records, payloads) {
      const append = { expected, records: [...records], payloads: [...payloads] };
      if (world.happens("interruption")) await world.interrupt();
      travel();
      if (world.happens("loss")) lose("not landed");
      if (world.happens("delay")) {
        memory.delayed.push(append);
        lose("delayed");
      }
      const hasLanded = memory.append(append);
      if (!hasLanded) world.saw("conflict");
      if (world.happens("loss")) lose(hasLanded ? "landed unanswered" : "not landed");
      return hasLanded;
    },
    async read(from, limit) {
      travel();
      if (world.happens("outage")) lose("read lost");
      return memory.records.slice(from, from + limit);
    },
    readPayload: async ({ position }) => memory.payloads.get(position),
    erasePayloads: async (refs) =>
      refs.filter(({ position }) => memory.payloads.delete(position)).length,
    exclusively: (work) => work(),
    changed: async () => {},
    close: async () => {},
  };
}
