import { pipe } from "fp-ts/lib/function.js";
import * as TE from "fp-ts/lib/TaskEither.js";
import type { Signer } from "../domain/events.js";
import type { SigningKey } from "../ledger/crypto.js";
import type { ApplyOptions } from "../services/apply.js";
import { approve, reject } from "../services/approvals.js";
import { recover, resume, revoke, stop } from "../services/control.js";
import { type InviteOptions, invite, revokeKey } from "../services/people.js";
import type { Project } from "../services/project.js";
import { unwrap } from "../services/result.js";
import {
  type ResolveOptions,
  resolve,
  type WithdrawOptions,
  withdraw,
} from "../services/settling.js";
import { type Preparation, perform } from "../services/signing.js";

/** A person whose key is unlocked. Each call signs at once, so never hand this to an agent. */
export class Signatory {
  readonly person: string;
  readonly #sign: <A extends object>(prepare: Preparation<A>) => ReturnType<typeof signing<A>>;

  constructor(project: Project, signer: Signer, key: SigningKey) {
    this.person = signer.person;
    this.#sign = (prepare) => signing(project, signer, key, prepare);
  }

  async apply(options: ApplyOptions = {}) {
    const { apply } = await import("../services/apply.js");
    return this.#sign(apply(options));
  }

  /** Ends a mandate, or one `mandate/grant`. */
  revoke(id: string, cause?: string) {
    return this.#sign(revoke(id, cause));
  }

  /** Halts one agent, or with `"*"` all, and lists what is in flight. */
  stop(agent: string, cause?: string) {
    return this.#sign(stop(agent, cause));
  }

  /** Lifts a stop, and the suspensions of the agent's mandates. */
  resume(agent: string, cause: string) {
    return this.#sign(resume(agent, cause));
  }

  approve(requestId: string) {
    return this.#sign(approve(requestId));
  }

  /** The agent is shown the reason. */
  reject(requestId: string, reason?: string) {
    return this.#sign(reject(requestId, reason));
  }

  resolve(operationId: string, options: ResolveOptions) {
    return this.#sign(resolve(operationId, options));
  }

  withdraw(operationId: string, options: WithdrawOptions) {
    return this.#sign(withdraw(operationId, options));
  }

  invite(person: string, options?: InviteOptions) {
    return this.#sign(invite(person, options));
  }

  revokeKey(fingerprint: string, cause?: string) {
    return this.#sign(revokeKey(fingerprint, cause));
  }

  /** Accepts a restored ledger or a corrected clock. */
  recover(cause: string, options?: { readonly restored?: boolean }) {
    return this.#sign(recover(cause, options));
  }
}

const signing = <A extends object>(
  project: Project,
  signer: Signer,
  key: SigningKey,
  prepare: Preparation<A>,
) =>
  unwrap(
    pipe(
      prepare(project, signer),
      TE.flatMap((act) => perform(project, act, () => key)),
    ),
  );
