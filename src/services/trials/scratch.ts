/** A real ledger in a temporary folder, with its own clock and keys, and no way out of the folder. */
import { rmSync } from "node:fs";
import { join } from "node:path";
import * as E from "fp-ts/lib/Either.js";
import { pipe } from "fp-ts/lib/function.js";
import { amend } from "../../domain/policy/amendment.js";
import type { Policy } from "../../domain/policy/policy.js";
import { orThrow } from "../../domain/refusal.js";
import { fingerprintOf } from "../../domain/state/authority.js";
import { randomId, SEED_BYTES, type SigningKey, signingKey } from "../../ledger/crypto.js";
import { Log } from "../../ledger/log.js";
import { openStore } from "../../ledger/stores/open.js";
import { unlock } from "../people/keyring.js";
import { enrol, invite } from "../people/people.js";
import { draft, keyFor, type Preparation, perform } from "../people/signing.js";
import { found } from "../project/founding.js";
import { makePrivateFolder, storeUrl } from "../project/home.js";
import type { Project } from "../project/project.js";
import { query, unwrap } from "../result.js";

const mapValues = <A, B>(map: ReadonlyMap<string, A>, change: (value: A) => B) =>
  new Map([...map].map(([id, value]) => [id, change(value)]));

/** Settings and cards keep only what the gate reads, so that no path or address comes along. */
function disconnected(policy: Policy): Policy {
  const { timezone, approval_expiry, never } = policy.settings;
  return {
    ...policy,
    settings: { timezone, approval_expiry, never },
    actions: mapValues(policy.actions, ({ readback: _, ...action }) => action),
    agents: mapValues(policy.agents, ({ owner, deputy, reports_to, never }) => ({
      owner,
      deputy,
      reports_to,
      never,
    })),
  };
}

const applying =
  (policy: Policy): Preparation<object> =>
  ({ log }, signer) =>
    query(log, (moment) =>
      pipe(
        amend(moment.authority, disconnected(policy), []),
        E.flatMap(({ events }) => draft(moment, signer, "apply", events)),
        E.map((draft) => ({ signer, draft, summary: [], answer: () => ({}) })),
      ),
    );

export const newKey = (): SigningKey => signingKey(randomId(SEED_BYTES));

export class Scratch {
  private readonly keys = new Map<string, SigningKey>();

  private constructor(
    readonly project: Project,
    /** It stands still until it is set. */
    readonly clock: { now: number },
    readonly admin: string,
  ) {}

  /** Founds a ledger in a new folder under `parent`, applies the policy, and removes it after use. */
  static async with<A>(
    parent: string,
    policy: Policy,
    now: number,
    use: (scratch: Scratch) => Promise<A>,
  ): Promise<A> {
    const [ledger, clock, key] = [randomId(8), { now }, newKey()];
    const folder = join(parent, ledger);
    makePrivateFolder(folder);
    const store = await openStore(storeUrl(folder, undefined), true);
    const log = new Log({ store, folder, clock: () => clock.now });
    try {
      const [admin = ""] = [...policy.people].find(([, person]) => person.admin) ?? [];
      const scratch = new Scratch({ root: folder, attached: folder, ledger, log }, clock, admin);
      await unwrap(found(log, ledger, admin, key));
      scratch.keys.set(admin, key);
      await scratch.sign(applying(policy));
      return await use(scratch);
    } finally {
      await log.close();
      rmSync(folder, { recursive: true });
    }
  }

  /** A person is invited and enrolled when their key is first needed. */
  async keyOf(person: string): Promise<SigningKey> {
    if (!this.keys.has(person)) {
      const { code } = await this.sign(invite(person));
      await unwrap(enrol(this.project, code, false));
      this.keys.set(person, orThrow(unlock(await unwrap(keyFor(this.project, person)), undefined)));
    }
    return this.keys.get(person) as SigningKey;
  }

  async sign<A extends object>(prepare: Preparation<A>, person = this.admin, key?: SigningKey) {
    const used = key ?? (await this.keyOf(person));
    const act = await unwrap(prepare(this.project, { person, key: fingerprintOf(used.publicKey) }));
    return unwrap(perform(this.project, act, () => used));
  }

  nextPosition(): Promise<number> {
    return unwrap(query(this.project.log, ({ position }) => E.right(position)));
  }
}
