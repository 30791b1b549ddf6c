/** The agent's side of a server. The table is read here, and every decision is made there. */
import { setTimeout as sleep } from "node:timers/promises";
import type { HostedCall } from "../../domain/gate/call.js";
import type { Effect } from "../../domain/gate/facts.js";
import { ledgerFault, undecided } from "../../domain/gate/notices.js";
import type { Table } from "../../domain/gate/table.js";
import { readInput } from "../../domain/input.js";
import { isPlainObject } from "../../domain/json.js";
import { SECOND } from "../../domain/policy/values.js";
import { GrantbookError, messageOf, orThrow } from "../../domain/refusal.js";
import { authorityFromJson } from "../../domain/state/authority.js";
import type { Request } from "../../domain/state/request.js";
import { type Decision, Verdict } from "../../domain/verdict.js";
import { elapsed } from "../../ledger/elapsed.js";
import type { EscalationView } from "../../projections/escalations.js";
import type { RequestView } from "../../projections/outcomes/requests.js";
import type { Escalated, EscalateOptions } from "../../services/escalations/escalate.js";
import { rootOf } from "../../services/hosts/kept-tokens.js";
import type { Enquiries } from "../../services/operations/enquiries.js";
import type { FinishOptions, Own } from "../../services/operations/finish.js";
import {
  type Gateway,
  type Head,
  headOf,
  type Standing,
  type Workplace,
} from "../../services/operations/gateway.js";
import { Wait } from "../../services/operations/milliseconds.js";
import type { Finished } from "../../services/operations/readback.js";
import { folderMark } from "../../services/project/folder-mark.js";
import { type Client, hasCode, isOutage } from "./client.js";

/** What `GET /authority` answers. */
export interface ServedAuthority {
  readonly authority: object;
  readonly now: number;
  readonly agent?: string;
  readonly requests: readonly Request[];
}

/** What `GET /me` answers. */
export interface Me {
  readonly agent?: string;
  readonly now: number;
  readonly version: number;
}

/** JSON would turn a value that is not plain into one that is. This text fits no type either. */
const UNFIT = "\ud800";

function portable<E extends Effect>(effect: E) {
  const { resource, args } = effect;
  const members = (given: object) =>
    Object.entries(given).map(([name, value]) => [name, Number.isNaN(value) ? UNFIT : value]);
  return {
    ...effect,
    resource: resource === undefined || typeof resource === "string" ? resource : UNFIT,
    args: isPlainObject(args)
      ? Object.fromEntries(members(args))
      : args === undefined
        ? args
        : UNFIT,
  };
}

/** A caller's own mistake rejects, as it does with a ledger at hand. */
function blocked(error: unknown): Decision {
  if (hasCode(error, "bad_input", "forbidden")) throw error;
  return ledgerFault(messageOf(error));
}

export class RemoteGateway implements Gateway, Enquiries {
  readonly pollInterval = 2 * SECOND;
  readonly root: string;
  readonly folder: string;
  readonly remote: Workplace["remote"];
  #table: Table | undefined;
  #mark: string | undefined;

  constructor(
    readonly client: Client,
    private readonly place: Workplace & { readonly home?: string },
    private readonly digest: Standing["digest"],
  ) {
    ({ root: this.root, folder: this.folder, remote: this.remote } = place);
  }

  /** The table is fetched again only when authority has changed. */
  async head(agent?: string): Promise<Head> {
    if (this.#table === undefined || agent !== undefined) return this.standing(agent?.normalize());
    const table = this.#table;
    const { version, now } = await this.client.get<Me>("/me");
    return version === table.authority.version ? { table, now } : this.standing();
  }

  async standing(agent?: string): Promise<Standing> {
    const served = await this.client.get<ServedAuthority>("/authority");
    if (agent !== undefined && served.agent !== agent) {
      const whose = served.agent ?? "an auditor";
      throw new GrantbookError("forbidden", `The token belongs to ${whose}, not to ${agent}.`);
    }
    const { authority, now, requests } = served;
    const head = headOf(authorityFromJson(authority), now);
    this.#table = head.table;
    return { ...head, requests, digest: this.digest };
  }

  check(call: HostedCall): Promise<Decision> {
    return this.#decide("/check", call).catch(blocked);
  }

  /** It waits by checking, which records nothing, so a lost answer or a restart costs nothing. */
  async authorize(
    call: HostedCall,
    wait = 0,
    onRequest?: (decision: Decision) => void,
  ): Promise<Decision> {
    const deadline = elapsed() + orThrow(readInput("wait", Wait, wait));
    const ask = () => this.#decide("/authorize", call).catch(blocked);
    let latest = await ask();
    if (wait === 0 || latest.verdict !== "needs_approval" || !latest.requestId) return latest;
    onRequest?.(latest);
    for (let pause = 100; elapsed() < deadline; pause = Math.min(2 * pause, SECOND)) {
      await sleep(Math.min(pause, deadline - elapsed()));
      if (this.client.isClosed) break;
      let seen: Decision;
      try {
        seen = await this.#decide("/check", call);
      } catch (error) {
        if (isOutage(error)) continue;
        return blocked(error);
      }
      // The server is there but its store is not, which may pass too.
      if (seen.reason === "ledger_fault") continue;
      if (seen.reason === "approval_required") return undecided(latest, true);
      if (seen.reason !== "approval_pending") return ask();
      latest = seen;
    }
    return undecided(latest, false);
  }

  async finish(operationId: unknown, options: FinishOptions, own?: Own): Promise<Finished> {
    const { finishRemotely } = await import("./finish.js");
    return finishRemotely(this, operationId, options, own);
  }

  renew(operationId: unknown): Promise<Finished> {
    return this.client.post(["operations", operationId, "renew"]);
  }

  request(id: string): Promise<RequestView> {
    return this.client.get(["requests", id]);
  }

  escalate({ operation, ...question }: EscalateOptions): Promise<Escalated> {
    return this.client.post("/escalations", {
      ...question,
      operation: operation && portable(operation),
    });
  }

  escalation(id: string): Promise<EscalationView> {
    return this.client.get(["escalations", id]);
  }

  async sync(): Promise<unknown> {
    const { syncRemote } = await import("./files.js");
    return syncRemote(this.client, { root: this.root, home: this.place.home }).catch(() => []);
  }

  /** The server's jobs see to it. */
  async upkeep(): Promise<void> {}

  async close(): Promise<void> {
    this.client.close();
  }

  /** Only a readback needs it, so a folder that is gone or closed must cost no decision. */
  #markOfFolder(): string | undefined {
    try {
      this.#mark ??= folderMark(rootOf({ dir: this.root, home: this.place.home }));
    } catch {
      // The server then takes the agent to work elsewhere.
    }
    return this.#mark;
  }

  async #decide(path: string, call: HostedCall): Promise<Decision> {
    const { agent, key, run, requestedBy, canPrompt, canObserve } = call;
    const effects = call.effects.map(portable);
    const folder = path === "/authorize" ? this.#markOfFolder() : undefined;
    const body = { agent, effects, key, run, requestedBy, canPrompt, canObserve, folder };
    const decision = await this.client.post<Decision>(path, body);
    if (Verdict.is(decision?.verdict)) return decision;
    throw new GrantbookError("ledger_fault", `The server at ${this.client.url} gave no decision.`);
  }
}
