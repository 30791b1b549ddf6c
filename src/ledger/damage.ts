/** Tells damage to the chain from other faults, also once it has been passed on as a refusal. */
import { isObject } from "../domain/codec.js";
import type { Entry } from "../domain/entry.js";
import { GrantbookError, toRefusal } from "../domain/refusal.js";
import { type Damage, readEntry } from "./record.js";

/** The position of the damaged record, if that is what the error is about. */
export function damageIn(error: unknown): number | undefined {
  const { code, details } = isObject(error) ? error : toRefusal(error);
  if (code !== "ledger_fault" || !isObject(details) || details.payload) return undefined;
  return typeof details.position === "number" ? details.position : undefined;
}

/** The chain is whole, so the gate goes on. */
export function failOnPayload({ message, position }: Damage): never {
  throw new GrantbookError("ledger_fault", message, { position, payload: true });
}

/** A record at the position that it states, since those around it may be missing. It is not checked. */
export function salvaged(text: string): Entry | undefined {
  try {
    return readEntry(text, JSON.parse(text).position);
  } catch {
    return undefined;
  }
}
