import { boolean, integer, list, oneOf, scalar, string, struct } from "../../../domain/codec.js";
import { Count } from "../../../domain/policy/values.js";
import { Reason, Verdict } from "../../../domain/verdict.js";
import { Checkpoint } from "../../../ledger/integrity/checkpoint.js";
import { drift } from "../../../services/drift/drift.js";
import { LogFilter, readLog } from "../../../services/history/audit-log.js";
import { why } from "../../../services/history/why.js";
import { checkpoint } from "../../../services/integrity/checkpoint.js";
import { exportCsv, exportLines } from "../../../services/integrity/export.js";
import { verify } from "../../../services/integrity/verify.js";
import { withoutFindings } from "../../../services/operations/readback.js";
import { replay } from "../../../services/oversight/replay.js";
import { reportIn } from "../../../services/oversight/report.js";
import { review } from "../../../services/oversight/review.js";
import { listKeys } from "../../../services/people/people.js";
import { listTokens } from "../../../services/people/tokens.js";
import { unwrap } from "../../../services/result.js";
import { BY_POSITION, page, pageOf, positionIn } from "../paging.js";
import { AGENTS_AND_READERS, ifOwn, READERS, route } from "../route.js";
import { anObject, instant, named, names, objects } from "../shapes.js";

const Entry = named(
  "Entry",
  struct(
    {
      position: integer,
      time: instant,
      actor: string,
      hash: string,
      events: objects,
      summary: names,
    },
    { key: string, unchecked: boolean },
  ),
);

const NextPage = scalar<object | null>("an object or null", (value) => typeof value === "object", {
  type: ["object", "null"],
}).about("Add it to the query to get the next page.");

const Key = struct(
  { key: string, person: string, enrolled: string, time: instant, position: integer },
  { by: string, revoked: instant },
);

const Token = struct(
  {
    id: string,
    role: oneOf("agent", "auditor"),
    status: oneOf("active", "revoked", "expired", "void"),
    by: string,
    issuedAt: instant,
    expires: instant,
  },
  { agent: string, label: string },
);

const PAGED = struct({}, BY_POSITION);

export const auditRoutes = [
  route({
    method: "get",
    path: "/log",
    summary: "A page of the log, oldest first: the latest entries, or with after the earliest",
    roles: READERS,
    query: LogFilter,
    output: struct({ entries: list(Entry), next: NextPage, head: integer }, { fault: string }),
    handle: ({ project, query: filter }) => unwrap(readLog(project.log, filter)),
  }),
  route({
    method: "get",
    path: "/stories/{id}",
    summary: "The story of an operation, a request, or the refusal at a position",
    roles: AGENTS_AND_READERS,
    output: struct(
      {
        position: integer,
        agent: string,
        verdict: Verdict,
        reason: Reason,
        grants: objects,
        steps: objects,
        omittedRepeats: integer,
        outcome: string,
      },
      {
        operationId: string,
        requestId: string,
        requestedBy: string,
        run: string,
        key: string,
        inHost: boolean,
        causes: names,
        fault: string,
      },
    ),
    async handle({ project, caller, id }) {
      const story = await ifOwn(caller, unwrap(why(project.log, id)), ({ agent }) => [agent]);
      if (caller.role !== "agent") return story;
      // Other agents' blocked repeats are among the steps.
      const isShown = ({ actor }: { actor: string }) =>
        !actor.startsWith("agent:") || actor === `agent:${caller.agent}`;
      return { ...story, steps: story.steps.filter(isShown).map(withoutFindings) };
    },
  }),
  route({
    method: "get",
    path: "/report",
    summary: "Outcomes and interruptions, with what needs a person first",
    roles: READERS,
    isSlow: true,
    query: struct(
      {},
      {
        agent: string,
        mandate: string,
        since: string.about("A date, an instant, or a duration back from now. Default 30d."),
        until: string,
        by: oneOf("day", "week", "month"),
        limit: Count.about("The most entries of attention."),
      },
    ),
    output: anObject.about("What `grantbook report --json` prints."),
    handle: ({ project, query: options }) => unwrap(reportIn(project, options)),
  }),
  route({
    method: "get",
    path: "/drift",
    summary: "Where the hand-written instructions in the server's project contradict the table",
    roles: READERS,
    isSlow: true,
    query: struct({}, { agent: string }),
    output: struct({
      source: string,
      root: string,
      files: names,
      contradictions: integer,
      findings: objects,
      notes: objects,
      accepted: objects,
      caveats: names,
    }),
    handle: ({ project, query: { agent } }) => unwrap(drift(project, { agent })),
  }),
  route({
    method: "get",
    path: "/review",
    summary: "Authority that a person should look at again",
    roles: READERS,
    isHeavy: true,
    query: struct({}, { agent: string, unused: Count.about("Idle for this many milliseconds.") }),
    output: struct({ items: objects }),
    handle: ({ project, query: options }) => unwrap(review(project.log, options)),
  }),
  route({
    method: "get",
    path: "/replay",
    summary: "Decide every recorded operation again, against the authority of its moment",
    roles: READERS,
    isHeavy: true,
    output: struct({
      records: integer,
      decisions: integer,
      same: integer,
      different: integer,
      undecided: integer,
      findings: objects,
      undecidedGroups: objects,
    }),
    handle: ({ project }) => unwrap(replay(project.log)),
  }),
  route({
    method: "get",
    path: "/verify",
    summary: "Have the server check its own log. To trust no server, verify an export",
    roles: READERS,
    isHeavy: true,
    query: struct({}, { root: string.about("The fingerprint that the first key must have.") }),
    output: anObject.about("What `grantbook verify --json` prints."),
    handle: ({ project, query: options }) => unwrap(verify(project.log, options)),
  }),
  route({
    method: "get",
    path: "/checkpoint",
    summary: "Verify the log, and sign its head with the server's machine key",
    roles: READERS,
    isHeavy: true,
    output: Checkpoint,
    handle: ({ project }) => unwrap(checkpoint(project.log)),
  }),
  route({
    method: "get",
    path: "/export",
    summary: "The whole chain, a record a line, without payloads",
    roles: READERS,
    isHeavy: true,
    media: "application/x-ndjson",
    output: anObject,
    async *stream({ project }) {
      for await (const lines of exportLines(project.log))
        yield lines.map((line) => `${JSON.stringify(line)}\n`).join("");
    },
  }),
  route({
    method: "get",
    path: "/export.csv",
    summary: "The whole history as a table, an event a row",
    roles: READERS,
    isHeavy: true,
    media: "text/csv; charset=utf-8",
    output: string,
    stream: ({ project }) => exportCsv(project.log),
  }),
  route({
    method: "get",
    path: "/keys",
    summary: "People's keys, and how each was enrolled",
    roles: READERS,
    query: PAGED,
    output: pageOf(Key),
    async handle({ project, query: paging }) {
      const keys = await unwrap(listKeys(project.log));
      return page(keys, paging, ({ position }) => position);
    },
  }),
  route({
    method: "get",
    path: "/tokens",
    summary: "The tokens that have been issued, without their secrets",
    roles: READERS,
    query: PAGED,
    output: pageOf(Token),
    handle: async ({ project, query: paging }) =>
      page(await unwrap(listTokens(project.log)), paging, ({ id }) => positionIn(id)),
  }),
];
