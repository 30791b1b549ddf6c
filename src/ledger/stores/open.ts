import { GrantbookError } from "../../domain/refusal.js";
import type { Store } from "../store.js";
import { openSqliteStore } from "./sqlite.js";

/** `sqlite:PATH`. With `create`, whatever the log needs in the database is set up first. */
export async function openStore(url: string, create: boolean): Promise<Store> {
  if (url.startsWith("sqlite:")) return openSqliteStore(url.slice("sqlite:".length), create);
  throw new GrantbookError("bad_input", "A store is sqlite:PATH.");
}
