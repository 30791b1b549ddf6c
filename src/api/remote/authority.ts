import { authorityFromJson } from "../../domain/state/authority-json.js";
import type { At, Standpoint } from "../../services/history/standpoint.js";
import type { Client } from "./client.js";

/** With `agent`, it is only that agent's part. */
export async function fetchStandpoint(
  client: Client,
  point?: string,
): Promise<Standpoint & { readonly agent?: string | undefined }> {
  type Sent = { authority: object; now: number; at?: At; agent?: string };
  const { authority, now, at, agent } = await client.get<Sent>("/authority", { at: point });
  return { authority: authorityFromJson(authority), now: () => now, at, agent };
}
