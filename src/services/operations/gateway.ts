/** All that stands on an agent's side asks of a ledger, whether it is here or behind a server. */

import * as E from "fp-ts/lib/Either.js";
import type { HostedCall } from "../../domain/gate/call.js";
import type { Digest } from "../../domain/gate/secrets.js";
import { type Table, tableOf } from "../../domain/gate/table.js";
import { SECOND } from "../../domain/policy/values.js";
import { refuse } from "../../domain/refusal.js";
import type { Authority } from "../../domain/state/authority.js";
import type { Request } from "../../domain/state/request.js";
import type { Remote } from "../../domain/tools/intent.js";
import type { Decision } from "../../domain/verdict.js";
import type { Project } from "../project/project.js";
import { query, unwrap } from "../result.js";
import type { FinishOptions, Own } from "./finish.js";
import { check, gateFault } from "./gate.js";
import type { Finished } from "./readback.js";
import { authorizeIn, upkeep } from "./upkeep.js";

/** The permission table at the head, and the ledger's time. */
export interface Head {
  readonly table: Table;
  readonly now: number;
}

/** Both kinds of gateway import this, which also keeps the bundler from splitting a hook's chunks. */
export const headOf = (authority: Authority, now: number): Head => ({
  table: tableOf(authority),
  now,
});

export interface Standing extends Head {
  /** The agent's own, while they are open. */
  readonly requests: readonly Request[];
  readonly digest: Digest;
}

/** Where an agent works. */
export interface Workplace {
  /** The project's folder. */
  readonly root: string;
  /** A private folder, for what this machine notes about the ledger. */
  readonly folder: string;
  readonly remote?: Remote | undefined;
}

/** If the ledger fails, `check` and `authorize` block, and the other calls reject. */
export interface Gateway extends Workplace {
  /** How often `head` can well be asked, to notice a change. */
  readonly pollInterval: number;
  /** A server's also rejects if the token is not that agent's. */
  head(agent?: string): Promise<Head>;
  standing(agent: string): Promise<Standing>;
  check(call: HostedCall): Promise<Decision>;
  authorize(call: HostedCall, wait?: number): Promise<Decision>;
  finish(operationId: unknown, options: FinishOptions, own?: Own): Promise<Finished>;
  renew(operationId: unknown): Promise<Finished>;
  /** Mends the instruction files. Neither this nor `upkeep` ever rejects. */
  sync(): Promise<unknown>;
  upkeep(): Promise<unknown>;
  close(): Promise<void>;
}

let finishing: typeof import("./finish.js") | undefined;

/** A hook that only decides starts without it. */
async function loadFinishing() {
  finishing = await import("./finish.js");
  return finishing;
}

export function localGateway(project: Project): Gateway {
  const { root, log } = project;
  return {
    root,
    folder: log.folder,
    pollInterval: SECOND / 2,
    head: () => unwrap(query(log, ({ authority, now }) => E.right(headOf(authority, now)))),
    standing: (id) =>
      unwrap(
        query(log, (present) => {
          const { authority, activity, now, digest } = present;
          const fault = gateFault(present);
          if (fault !== undefined) return refuse("ledger_fault", fault);
          const requests = [...activity.requests.values()].filter(({ agent }) => agent === id);
          return E.right({ ...headOf(authority, now), requests, digest });
        }),
      ),
    check: (call) => check(log, call),
    authorize: (call, wait) => authorizeIn(project, call, wait),
    finish: async (id, options, own) =>
      unwrap((finishing ?? (await loadFinishing())).finish(project, id, options, own)),
    renew: async (id) => unwrap((finishing ?? (await loadFinishing())).renew(project, id)),
    sync: async () => (await import("../files/sync-after-change.js")).syncAfterChange(project),
    upkeep: () => upkeep(project)(),
    close: () => log.close(),
  };
}
