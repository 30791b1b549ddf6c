/** A policy file on this machine, planned against a server's Authority. Import it lazily. */
import * as TE from "fp-ts/lib/TaskEither.js";
import { integer, struct } from "../../domain/codec.js";
import type { SignedEvent } from "../../domain/events.js";
import { amend } from "../../domain/policy/amendment.js";
import { GrantbookError, orThrow } from "../../domain/refusal.js";
import type { Moment } from "../../domain/state/activity.js";
import type { PolicyReplayed } from "../../services/oversight/replay.js";
import type { Planner } from "../../services/policy/apply.js";
import { readPolicyFile } from "../../services/policy/policy-file.js";
import type { Place } from "../../services/project/project.js";
import { attempt } from "../../services/result.js";
import { fetchHead, PATIENT } from "./authority.js";
import type { Client } from "./client.js";
import { checkSameLedger, clientRoot } from "./files.js";
import { noteOn } from "./notes.js";

const Memo = struct({}, { version: integer });

async function replayed<A>(
  client: Client,
  head: Moment,
  events: readonly SignedEvent[],
  recent?: true,
) {
  const body = { basis: head.authority.version, events, recent };
  return (await client.post<{ replayed: A }>("/replay", body, PATIENT)).replayed;
}

/** An agent is sent only its own part, and a plan from that would be wrong. */
async function wholeHead(client: Client): Promise<Moment> {
  const head = await fetchHead(client);
  if (head.agent === undefined) return head;
  throw new GrantbookError("forbidden", "This is for an auditor or a person, not an agent.");
}

export async function plannerAt(client: Client, place: Place) {
  const head = await wholeHead(client);
  const root = clientRoot(place);
  checkSameLedger({ root, home: place.home }, head.authority);
  const memo = (name: string) => noteOn(Memo, `${head.authority.ledger} ${name}`, place.home);
  const planner: Planner = {
    root,
    head: TE.right(head),
    notes: {
      note: (name) => memo(name).read()?.version,
      setNote: (name, version) => memo(name).write({ version }),
    },
    replayRecent: ({ events }) => attempt(() => replayed(client, head, events, true)),
  };
  return { planner, head };
}

export async function replayPolicyAt(client: Client, file: string): Promise<PolicyReplayed> {
  const { policy } = orThrow(readPolicyFile(file));
  const head = await wholeHead(client);
  return replayed(client, head, orThrow(amend(head.authority, policy, [])).events);
}
