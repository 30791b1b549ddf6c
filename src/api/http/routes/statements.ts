import { boolean, integer, scalar, struct } from "../../../domain/codec.js";
import { type SignedEvent, SignedEvents } from "../../../domain/events.js";
import { Intent } from "../../../domain/intent.js";
import { Drafted, draftFor, Submission, submit } from "../../../services/people/statements.js";
import { replayProposal } from "../../../services/policy/replay-proposal.js";
import { unwrap } from "../../../services/result.js";
import { READERS, type Route, route } from "../route.js";
import { anObject, named } from "../shapes.js";

const SIGNERS = ["person", "invitee"] as const;

/** In their stored form, which is not always how a policy is typed. */
const Events = scalar<readonly SignedEvent[]>("the events of an apply", SignedEvents.is, {
  type: "array",
  items: { type: "object" },
});

const signerOf = ({ person, id }: { person: string; id: string }) => ({ person, key: id });

export const statementRoutes: readonly Route[] = [
  route({
    method: "post",
    path: "/drafts",
    summary: "Word a statement for the session's key to sign. It records nothing",
    roles: SIGNERS,
    body: named("Intent", Intent),
    output: Drafted,
    handle: ({ project, caller, body }) => unwrap(draftFor(project, signerOf(caller), body)),
  }),
  route({
    method: "post",
    path: "/statements",
    summary: "Record a signed statement, if the command that it stands for would make it",
    roles: SIGNERS,
    body: Submission,
    output: anObject.about("What that command prints with `--json`."),
    handle: ({ project, caller, body }) => unwrap(submit(project, signerOf(caller), body)),
  }),
  route({
    method: "post",
    path: "/replay",
    summary: "Try a change of policy against history. It records nothing",
    roles: READERS,
    isHeavy: true,
    body: struct(
      { basis: integer.about("The version of Authority that the events change."), events: Events },
      { recent: boolean.about("Only recent decisions, and only their totals.") },
    ),
    output: struct({}, { replayed: anObject.about("Absent if no decision is recent.") }),
    handle: async ({ project, body }) => ({
      replayed: await unwrap(replayProposal(project, body)),
    }),
  }),
];
