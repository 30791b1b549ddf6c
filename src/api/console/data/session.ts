/** Who this browser signs as. */
import { createContext } from "preact";
import { useContext } from "preact/hooks";
import type { Signatory } from "../signing/drafts.js";
import { type DeviceKey, newKey, storedKeys } from "../signing/keys.js";
import { get, isUnauthenticated } from "./client.js";

export interface Session extends Signatory {
  readonly name: string;
  readonly admin: boolean;
}

export type Entry =
  | { readonly state: "in"; readonly session: Session }
  | { readonly state: "refused" | "unreachable"; readonly detail: string }
  | { readonly state: "keyless" | "insecure" | "outdated" | "storeless" };

export async function sessionOf(key: DeviceKey): Promise<Session> {
  const { person, name, ledger, admin } = await get<Session>(key, "me");
  return { key, person, name: name ?? person, ledger, admin };
}

/** Finds the key that this server knows, or why there is none. */
export async function enter(): Promise<Entry> {
  if (!isSecureContext) return { state: "insecure" };
  if (!(await newKey().catch(() => false))) return { state: "outdated" };
  const keys = await storedKeys().catch(() => undefined);
  if (keys === undefined) return { state: "storeless" };
  let refusal: string | undefined;
  for (const key of keys) {
    try {
      return { state: "in", session: await sessionOf(key) };
    } catch (error) {
      if (!isUnauthenticated(error))
        return { state: "unreachable", detail: (error as Error).message };
      refusal ??= error.message;
    }
  }
  return refusal === undefined ? { state: "keyless" } : { state: "refused", detail: refusal };
}

export const SessionContext = createContext<Session | undefined>(undefined);

export const useSession = () => useContext(SessionContext) as Session;
