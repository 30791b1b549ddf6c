/** What a review needs to know of all history. It grows with the policy and with people's acts. */
import type { Entry } from "../../domain/entry.js";
import type { Event, Stamp } from "../../domain/events.js";
import { distinct, entryOf } from "../collections.js";

/** The record that says what it was about, and when it happened. */
export type Mention = readonly [position: number, time: number];

export interface KeptHistory {
  readonly used: readonly (readonly [string, number])[];
  readonly approved: readonly (readonly [string, Mention[]])[];
  readonly attested: readonly (readonly [string, Mention])[];
  readonly rejected: Mention[];
  readonly withdrawn: Mention[];
  readonly takenBack: number[];
}

/** A proposal is drawn from the latest approvals of one kind, and checked against the latest refusals. */
const APPROVALS_KEPT = 200;
const REFUSALS_KEPT = 2000;

function keep(mentions: Mention[], mention: Mention, most: number): void {
  if (mentions.push(mention) > most) mentions.shift();
}

const attestationName = (agent: string | undefined, item: string) => `${agent ?? ""} ${item}`;

export class ReviewHistory {
  /** By grant: when it last allowed or asked. Being granted again starts the count afresh too. */
  readonly used: Map<string, number>;
  /** By agent and actions: the requests that were approved, and when each was used. */
  readonly approved: Map<string, Mention[]>;
  readonly rejected: Mention[];
  /** Operations whose withdrawal was opened, and those whose withdrawal was closed. */
  readonly withdrawn: Mention[];
  readonly takenBack: number[];
  private readonly attested: Map<string, Mention>;

  constructor(kept: KeptHistory | undefined) {
    this.used = new Map(kept?.used);
    this.approved = new Map(kept?.approved);
    this.attested = new Map(kept?.attested);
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
      rejected,
      withdrawn,
      takenBack,
    };
  }

  private evolve(event: Event, { position, time }: Stamp): void {
    switch (event.type) {
      case "operation_started":
      case "approval_requested":
        for (const { grant } of event.effects) if (grant !== undefined) this.used.set(grant, time);
        if ("reason" in event && event.reason === "approved" && event.request !== undefined) {
          const actions = distinct(event.effects.map(({ action }) => action)).sort();
          const earlier = entryOf(this.approved, `${event.agent} ${actions.join(" ")}`, () => []);
          keep(earlier, [event.request, time], APPROVALS_KEPT);
        }
        break;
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
