/** What backup, restore and migration share. */
import { GrantbookError } from "../../domain/refusal.js";
import type { Copy } from "../../ledger/copy.js";
import { isBackup } from "../../ledger/copy-mark.js";
import type { Copyable } from "../../ledger/store.js";
import type { StoreUrl } from "../../ledger/stores/url.js";

export interface Copied {
  /** Where the copy is, without any password. */
  readonly store: string;
  readonly records: number;
  /** The hash of the last record that was copied. */
  readonly head: string;
  /** A payload that is kept for good is missing from the source. All else was copied. */
  readonly missing?: string | undefined;
}

export const copied = ({ fold: { head }, kept }: Copy, { label }: StoreUrl): Copied => ({
  store: label,
  records: head.position + 1,
  head: head.hash,
  missing: kept.faults()[0]?.message,
});

/** By what the store holds, since a link or another host name leads to the same one. */
export async function spareBackup(target: Copyable, { label }: StoreUrl): Promise<void> {
  if (!(await isBackup(target))) return;
  const problem = `That would use up the backup in ${label}. Name another store.`;
  throw new GrantbookError("bad_input", problem);
}
