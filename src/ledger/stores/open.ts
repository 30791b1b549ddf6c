import { type Copyable, type Store, storeFault } from "../store.js";
import { openSqliteStore } from "./sqlite.js";
import { readStoreUrl, type ServerUrl, type StoreUrl } from "./url.js";

async function openOnServer(url: ServerUrl, create: boolean): Promise<Store> {
  const store =
    url.kind === "postgres"
      ? (await import("./postgres.js")).postgresStore(url)
      : (await import("./eventstoredb.js")).eventStoreDbStore(url);
  try {
    if (create) await store.create();
    return store;
  } catch (error) {
    await store.close();
    throw error;
  }
}

/**
 * With `create`, whatever the log needs in the database is set up first. Without, no server is
 * contacted yet: one that is down fails each call until it is back.
 */
export async function openStore(text: string, create: boolean): Promise<Store> {
  const url = readStoreUrl(text);
  try {
    return await (url.kind === "sqlite"
      ? openSqliteStore(url.path, create)
      : openOnServer(url, create));
  } catch (error) {
    throw storeFault(url.label, error);
  }
}

/** For work on two stores at once, where a failure must say which of them failed. */
export async function withStore<A>(
  { url, label }: StoreUrl,
  create: boolean,
  use: (store: Copyable) => Promise<A>,
): Promise<A> {
  const store = await openStore(url, create);
  const named = (error: unknown) => Promise.reject(storeFault(label, error));
  try {
    return await use({
      append: (...batch) => store.append(...batch).catch(named),
      read: (from, limit) => store.read(from, limit).catch(named),
      readPayload: (ref) => store.readPayload(ref).catch(named),
      erasePayloads: (refs) => store.erasePayloads(refs).catch(named),
    });
  } finally {
    await store.close();
  }
}
