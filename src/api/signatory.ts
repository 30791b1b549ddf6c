import type { Signer } from "../domain/events.js";
import type { SigningKey } from "../ledger/crypto.js";
import { answer } from "../services/escalations/answers.js";
import { approve, reject } from "../services/people/approvals.js";
import { recover, resume, revoke, stop } from "../services/people/control.js";
import { type InviteOptions, invite, revokeKey } from "../services/people/people.js";
import {
  type ResolveOptions,
  resolve,
  type WithdrawOptions,
  withdraw,
} from "../services/people/settling.js";
import { type KeySource, type Preparation, perform } from "../services/people/signing.js";
import { issueToken, revokeToken, type TokenOptions } from "../services/people/tokens.js";
import type { ApplyOptions } from "../services/policy/apply.js";
import type { Project } from "../services/project/project.js";
import { unwrap } from "../services/result.js";

/** A person whose key is unlocked. Each call signs at once, so never hand this to an agent. */
export class Signatory {
  readonly person: string;
  readonly #project: Project;
  readonly #signer: Signer;
  readonly #key: KeySource;

  constructor(project: Project, signer: Signer, key: SigningKey) {
    this.person = signer.person;
    this.#project = project;
    this.#signer = signer;
    this.#key = () => key;
  }

  async apply(options: ApplyOptions = {}) {
    const { apply } = await import("../services/policy/apply.js");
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

  /** By default, for a further device of one's own. */
  invite(person = this.person, options?: InviteOptions) {
    return this.#sign(invite(person, options));
  }

  revokeKey(fingerprint: string, cause?: string) {
    return this.#sign(revokeKey(fingerprint, cause));
  }

  /** For an agent or an auditor to use a server with. The token is given only now. */
  createToken(options: TokenOptions) {
    return this.#sign(issueToken(options));
  }

  /** By its id, or by the token itself. */
  revokeToken(id: string, cause?: string) {
    return this.#sign(revokeToken(id, cause));
  }

  /** Accepts a restored ledger or a corrected clock. */
  recover(cause: string, options?: { readonly restored?: boolean }) {
    return this.#sign(recover(cause, options));
  }

  /** Closes an item of the review. */
  async attest(item: string, note: string, unused?: number) {
    const { attest } = await import("../services/oversight/review.js");
    return this.#sign(attest(item, note, unused));
  }

  /** Answers an escalation. It grants nothing. */
  answer(escalationId: string, text: string) {
    return this.#sign(answer(escalationId, text));
  }

  /** Afterwards this ledger handle is on the closed store: open the ledger again. */
  async migrate(to: string) {
    const { prepareMigration } = await import("../services/project/migration.js");
    const migration = await unwrap(prepareMigration(this.#project, this.#signer, to));
    return unwrap(migration.perform(this.#key));
  }

  async #sign<A extends object>(prepare: Preparation<A>) {
    const act = await unwrap(prepare(this.#project, this.#signer));
    return unwrap(perform(this.#project, act, this.#key));
  }
}
