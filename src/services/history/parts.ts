/** The parts of a large statement, for readers that do not fold the records before it. */
import type { Entry } from "../../domain/entry.js";
import type { EventOf } from "../../domain/events.js";

/** They were recorded shortly before it. None, for any other record. They are not checked. */
export async function partsOf(
  { position, events: [first] }: Entry,
  entryAt: (position: number) => Promise<Entry | undefined>,
): Promise<EventOf<"statement_part">[]> {
  const parts: EventOf<"statement_part">[] = [];
  if (first?.type !== "parts_activated") return parts;
  for (let earlier = position - 1; earlier > 0 && parts[0]?.index !== 0; earlier--) {
    for (const event of (await entryAt(earlier))?.events ?? [])
      if (event.type === "statement_part" && event.hash === first.hash) parts.unshift(event);
  }
  return parts;
}
