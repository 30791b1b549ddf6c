/** A store that bears this mark is a backup or half a copy, and the gate does not answer from it. */

import { sha256 } from "./crypto.js";
import { type Copyable, hasRecord, type Payload } from "./store.js";

/** A payload that no record names, so that the copy's records stay the same as the original's. */
export const COPY_MARK: Payload = { position: -1, hash: sha256("copy"), text: "copy" };

/** Beside it in a copy that `restore` or `migrate` began, which is meant to become the ledger. */
export const SUCCESSOR_MARK: Payload = {
  position: -2,
  hash: sha256("successor"),
  text: "successor",
};

export const isCopy = async (store: Copyable): Promise<boolean> =>
  (await store.readPayload(COPY_MARK)) !== undefined;

/** Some stores write the marks one by one, but all before the first record. */
export const isBackup = async (store: Copyable): Promise<boolean> =>
  (await hasRecord(store, 0)) &&
  (await isCopy(store)) &&
  (await store.readPayload(SUCCESSOR_MARK)) === undefined;

export const promote = (store: Copyable): Promise<unknown> => store.erasePayloads([COPY_MARK]);
