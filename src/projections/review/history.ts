/** What a review needs to know of all history. It grows with the policy and with people's acts. */
import type { Entry } from "../../domain/entry.js";
import type { Event, EventOf, Stamp } from "../../domain/events.js";
import { entryOf } from "../../domain/memo.js";
import { distinct } from "../collections.js";

/** The record that says what it was about, and when it happened. */
export type Mention = readonly [position: number, time: number];

export interface KeptHistory {
  readonly used: readonly (readonly [string, number])[];
  readonly approved: readonly (readonly [string, Mention[]])[];
  readonly attested: readonly (readonly [string, Mention])[];
  readonly prompted: readonly (readonly [number, string])[];
  readonly rejected: Mention[];
  readonly withdrawn: Mention[];
  readonly takenBack: number[];
}

/** A proposal is drawn from the latest approvals of one kind, and checked against the latest refusals. */
const APPROVALS_KEPT = 200;
const REFUSALS_KEPT = 2000;
/** A declined prompt is never reported, so the oldest are let go. */
const PROMPTS_KEPT = 2000;

function keep(mentions: Mention[], mention: Mention, most: number): void {
  if (mentions.push(mention) > most) mentions.shift();
}

const attestationName = (agent: string | undefined, item: string) => `${agent ?? ""} ${item}`;

export class ReviewHistory {
  /** By grant: when it last allowed or asked. Being granted again starts the count afresh too. */
  readonly used: Map<string, number>;
  /** By agent and actions: the requests and prompts that were approved, and when each was used. */
  readonly approved: Map<string, Mention[]>;
  readonly rejected: Mention[];
  /** Operations whose withdrawal was opened, and those whose withdrawal was closed. */
  readonly withdrawn: Mention[];
  readonly takenBack: number[];
  private readonly attested: Map<string, Mention>;
  /** By operation: the agent and actions of a host's prompt that is not yet known to be approved. */
  private readonly prompted: Map<number, string>;

  constructor(kept: KeptHistory | undefined) {
    this.used = new Map(kept?.used);
    this.approved = new Map(kept?.approved);
    this.attested = new Map(kept?.attested);
    this.prompted = new Map(kept?.prompted);
    this.rejected = kept?.rejected ?? [];
    this.withdrawn = kept?.withdrawn ?? [];
    this.takenBack = kept?.takenBack ?? [];
  }

  /** The agent decides who may attest, so a note signed for another agent does not count. */
  attestation(agent: string | undefined, item: string): Mention | undefined {
    return this.attested.get(attestationName(agent, item));
  }

  read(entry: Entry): void {
    for (const event of entry.events) this.evolve(event, entry);
  }

  kept(): KeptHistory {
    const { used, approved, attested, rejected, withdrawn, takenBack } = this;
    return {
      used: [...used],
      approved: [...approved],
      attested: [...attested],
      prompted: [...this.prompted],
      rejected,
      withdrawn,
      takenBack,
    };
  }

  private approve(kind: string, mention: Mention): void {
    keep(
      entryOf(this.approved, kind, () => []),
      mention,
      APPROVALS_KEPT,
    );
  }

  private start(event: EventOf<"operation_started">, { position, time }: Stamp): void {
    if (event.reason === "granted") return;
    const actions = distinct(event.effects.map(({ action }) => action)).sort();
    const kind = `${event.agent} ${actions.join(" ")}`;
    const { prompted } = this;
    if (event.inHost) prompted.set(position, kind);
    else if (event.request !== undefined) this.approve(kind, [event.request, time]);
    if (prompted.size > PROMPTS_KEPT) prompted.delete(prompted.keys().next().value as number);
  }

  private evolve(event: Event, { position, time }: Stamp): void {
    switch (event.type) {
      case "operation_started":
      case "approval_requested":
        for (const { grant } of event.effects) if (grant !== undefined) this.used.set(grant, time);
        if (event.type === "operation_started") this.start(event, { position, time });
        break;
      case "operation_refused":
        if (!event.observed) break;
        for (const { grant, asks } of event.effects) if (asks && grant) this.used.set(grant, time);
        break;
      case "operation_finished": {
        const kind = event.inHost ? this.prompted.get(event.operation) : undefined;
        if (kind === undefined) break;
        this.prompted.delete(event.operation);
        this.approve(kind, [event.operation, time]);
        break;
      }
      case "regranted":
        this.used.set(event.id, time);
        break;
      case "rejected":
        keep(this.rejected, [event.request, time], REFUSALS_KEPT);
        break;
      case "withdrawal_opened":
        keep(this.withdrawn, [event.operation, time], REFUSALS_KEPT);
        break;
      case "withdrawal_closed":
        this.takenBack.push(event.operation);
        break;
      case "attested":
        this.attested.set(attestationName(event.agent, event.item), [position, time]);
        break;
    }
  }
}
