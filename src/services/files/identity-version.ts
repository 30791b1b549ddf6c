import { type Table, type TableAgent, turningPointsOf } from "../../domain/gate/table.js";
import { sha256 } from "../../ledger/crypto.js";
import { renderIdentity } from "../../projections/identity/identity.js";

interface Stretch {
  readonly version: string;
  readonly from: number;
  readonly until: number;
}

const stretches = new WeakMap<TableAgent, Stretch>();

export const versionOf = (identity: string): string => sha256(identity).slice(0, 16);

/** A hash of the agent's prose. Under one table, that changes only as a mandate starts or ends. */
export function identityVersion(table: Table, id: string, now: number): string | undefined {
  const agent = table.agent(id);
  if (agent === undefined) return undefined;
  const known = stretches.get(agent);
  if (known && known.from <= now && now < known.until) return known.version;
  const until = turningPointsOf(agent).reduce(
    (first, time) => (time > now ? Math.min(first, time) : first),
    Infinity,
  );
  const version = versionOf(renderIdentity(table, id, now));
  stretches.set(agent, { version, from: now, until });
  return version;
}
