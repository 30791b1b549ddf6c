import { type Copyable, type Store, storeFault } from "../store.js";
import { type Access, openSqliteStore } from "./sqlite.js";
import { readStoreUrl, type ServerUrl, type StoreUrl } from "./url.js";

async function openOnServer(url: ServerUrl, create: boolean): Promise<Store> {
  const store =
    url.kind === "postgres"
      ? new (await import("./postgres.js")).PostgresStore(url)
      : new (await import("./eventstoredb.js")).EventStoreDbStore(url);
  try {
    if (create) await store.create();
    return store;
  } catch (error) {
    await store.close();
    throw error;
  }
}

/** Whatever fails in it is a `ledger_fault` that says which store. */
function named(store: Store, label: string): Store {
  const fail = (error: unknown) => Promise.reject(storeFault(label, error));
  return {
    append: (expected, records, payloads) => store.append(expected, records, payloads).catch(fail),
    read: (from, limit) => store.read(from, limit).catch(fail),
    readPayload: (ref) => store.readPayload(ref).catch(fail),
    erasePayloads: (refs) => store.erasePayloads(refs).catch(fail),
    readSlots: (names) => store.readSlots(names).catch(fail),
    swapSlot: (name, version, text) => store.swapSlot(name, version, text).catch(fail),
    exclusively: (work) => store.exclusively(work).catch(fail),
    changed: (limit) => store.changed(limit),
    close: () => store.close().catch(fail),
  };
}

async function open(url: StoreUrl, access: Access): Promise<Store> {
  try {
    const store = await (url.kind === "sqlite"
      ? openSqliteStore(url.path, access)
      : openOnServer(url, access === "create"));
    return named(store, url.label);
  } catch (error) {
    throw storeFault(url.label, error);
  }
}

/** Without `create`, no server is contacted yet: one that is down fails each call until it is back. */
export const openStore = async (text: string, create: boolean): Promise<Store> =>
  open(readStoreUrl(text), create ? "create" : "write");

export async function withStore<A>(
  url: StoreUrl,
  access: Access,
  use: (store: Copyable) => Promise<A>,
): Promise<A> {
  const store = await open(url, access);
  try {
    return await use(store);
  } finally {
    await store.close();
  }
}
