/** A store that bears this mark is a backup or half a copy, and the gate does not answer from it. */
import { sha256 } from "./crypto.js";
import type { Copyable, Payload } from "./store.js";

/** A payload that no record names, so that the copy's records stay the same as the original's. */
export const COPY_MARK: Payload = { position: -1, hash: sha256("copy"), text: "copy" };

export const isCopy = async (store: Copyable): Promise<boolean> =>
  (await store.readPayload(COPY_MARK)) !== undefined;

export const promote = (store: Copyable): Promise<unknown> => store.erasePayloads([COPY_MARK]);
