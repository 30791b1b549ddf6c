/** Requests for approval: listing them, and people's answers. */
import * as E from "fp-ts/lib/Either.js";
import { pipe } from "fp-ts/lib/function.js";
import * as TE from "fp-ts/lib/TaskEither.js";
import type { Entry } from "../../domain/entry.js";
import type { EventOf } from "../../domain/events.js";
import { showsWhatItAllows } from "../../domain/gate/digest.js";
import type { CallPayload } from "../../domain/gate/disclosure.js";
import { readOptional } from "../../domain/input.js";
import { Text } from "../../domain/policy/values.js";
import { type Decided, refuse } from "../../domain/refusal.js";
import { Activity, evolveActivity, type Moment } from "../../domain/state/activity.js";
import {
  askingActions,
  awaitedApprovers,
  type Request,
  requestStatus,
} from "../../domain/state/request.js";
import { quoted, visible } from "../../domain/text.js";
import { operationId, positionOf, requestId } from "../../domain/verdict.js";
import type { Present } from "../../ledger/batch.js";
import type { Log } from "../../ledger/log.js";
import {
  describeApproval,
  describeRequest,
  type RequestView,
  requestView,
  shownOf,
} from "../../projections/outcomes/requests.js";
import { storyOf } from "../history/story.js";
import { knownAgent } from "../names.js";
import { attempt, query, type Result } from "../result.js";
import { draft, type Preparation } from "./signing.js";

type Standpoint = Pick<Present, "authority" | "now" | "digest">;

async function show(log: Log, standpoint: Standpoint, request: Request): Promise<RequestView> {
  const entry = await log.entry(request.position);
  const payload = entry && (await log.payload<CallPayload>(entry));
  const view = requestView(standpoint, request, payload);
  if (entry?.payload !== undefined && payload === undefined) return { ...view, erased: true };
  return showsWhatItAllows(request, payload, standpoint.digest) ? view : { ...view, forged: true };
}

export interface RequestFilter {
  readonly agent?: string | undefined;
  /** Also those that are approved but unused, or rejected and still blocking. */
  readonly all?: boolean | undefined;
  /** A page: at most `limit` of those past this position. */
  readonly after?: number | undefined;
  readonly limit?: number | undefined;
}

export const openRequests = (
  log: Log,
  { agent, all, after = 0, limit }: RequestFilter,
): Result<readonly RequestView[]> =>
  pipe(
    query(log, ({ authority, activity, now, digest }) => {
      const known = agent === undefined ? undefined : knownAgent(authority, agent);
      if (known && E.isLeft(known)) return known;
      const requests = [...activity.requests.values()].filter((request) => {
        const status = requestStatus(authority, request, now);
        return (
          request.position > after &&
          (agent ?? request.agent) === request.agent &&
          (all ? status !== "expired" : status === "pending")
        );
      });
      return E.right({
        authority,
        now,
        digest,
        requests: requests.sort((a, b) => a.position - b.position).slice(0, limit),
      });
    }),
    TE.flatMap((head) =>
      TE.traverseSeqArray((request: Request) => attempt(() => show(log, head, request)))(
        head.requests,
      ),
    ),
  );

/** The last state of a request that has left memory, and the operation that used it, if any. */
function closedRequest(story: readonly Entry[], position: number) {
  const activity = new Activity();
  let usedIn: number | undefined;
  for (const entry of story) {
    for (const event of entry.events) {
      if (event.type === "operation_started") usedIn = entry.position;
      else evolveActivity(activity, event, entry);
    }
  }
  return { request: activity.requests.get(position), usedIn };
}

async function showClosed(
  log: Log,
  standpoint: Standpoint,
  position: number,
): Promise<RequestView | undefined> {
  const { request, usedIn } = closedRequest(await storyOf(log, position), position);
  const view = request && (await show(log, standpoint, request));
  if (view === undefined) return undefined;
  if (usedIn !== undefined) return { ...view, status: "used", operationId: operationId(usedIn) };
  return view.status === "expired" ? view : { ...view, status: "void" };
}

function readRequestId(id: unknown): Decided<number> {
  const position = positionOf("req", id);
  return position === undefined
    ? refuse(
        "not_found",
        `There is no request ${quoted(String(id))}. Their ids look like req-12; grantbook requests lists them.`,
      )
    : E.right(position);
}

export const findRequest = (log: Log, id: string): Result<RequestView> =>
  pipe(
    TE.Do,
    TE.bind("position", () => TE.fromEither(readRequestId(id))),
    TE.bind("head", ({ position }) =>
      query(log, ({ authority, activity, now, digest }) =>
        E.right({ authority, now, digest, open: activity.requests.get(position) }),
      ),
    ),
    TE.flatMap(({ position, head }) =>
      attempt(() => (head.open ? show(log, head, head.open) : showClosed(log, head, position))),
    ),
    TE.flatMapEither((view) =>
      view
        ? E.right(view)
        : refuse(
            "not_found",
            `There is no request ${id}. grantbook requests lists those that are open.`,
          ),
    ),
  );

function checkOpen(view: RequestView, type: "approve" | "reject"): Decided<RequestView> {
  const { requestId: id, status } = view;
  if (status === "used")
    return refuse("conflict", `Request ${id} has already been used, by ${view.operationId}.`);
  if (status === "expired")
    return refuse(
      "conflict",
      `Request ${id} expired at ${view.expires}. The agent must ask again.`,
    );
  if (status === "void")
    return refuse(
      "conflict",
      `Request ${id} was replaced, or made void by a recovery. The agent must ask again.`,
    );
  if (view.forged && type === "approve")
    return refuse(
      "ledger_fault",
      `Request ${id} does not show the operation that it would allow. Something else has written to the store.`,
    );
  if (view.erased)
    return refuse(
      "conflict",
      `Request ${id} can no longer be shown whole. The agent must ask again.`,
    );
  return E.right(view);
}

export interface Answered {
  readonly requestId: string;
  /** `pending` while the quorum is not yet reached. */
  readonly status: "approved" | "pending" | "rejected";
}

function statusAfterApproval(
  { authority, activity, now }: Moment,
  position: number,
  person: string,
): Answered["status"] {
  const request = activity.requests.get(position);
  const awaited = request ? awaitedApprovers(authority, request, askingActions(request), now) : [];
  return awaited.every(({ people, quorum }) => quorum === 1 && people.includes(person))
    ? "approved"
    : "pending";
}

type Answer = EventOf<"approved" | "rejected">;

function wordsFor(view: RequestView, event: Answer, salt: string) {
  if (event.type === "approved")
    return { summary: describeApproval(view, event.expires), shown: shownOf(view, salt), salt };
  const told = event.reason ? [`The agent is told: ${visible(event.reason)}`] : [];
  return { summary: ["Reject this operation:", ...describeRequest(view), ...told] };
}

const answering =
  (
    id: string,
    type: "approve" | "reject",
    eventFor: (request: Request, now: number) => Answer,
  ): Preparation<Answered> =>
  ({ log }, signer) =>
    pipe(
      findRequest(log, id),
      TE.flatMapEither((view) => checkOpen(view, type)),
      TE.flatMap((view) =>
        query(log, (moment) => {
          const request = moment.activity.requests.get(positionOf("req", id) as number);
          if (request === undefined) return refuse("conflict", `Request ${id} is no longer open.`);
          const { position } = request;
          const answer = (head: Moment): Answered => ({
            requestId: requestId(position),
            status:
              type === "reject" ? "rejected" : statusAfterApproval(head, position, signer.person),
          });
          const event = eventFor(request, moment.now);
          const words = wordsFor(view, event, moment.digest(`salt ${position}`));
          return pipe(
            draft(moment, signer, type, [event]),
            E.map((draft) => ({ signer, draft, ...words, answer })),
          );
        }),
      ),
    );

/** An approval lasts as long as its request was given. */
export const approve = (id: string): Preparation<Answered> =>
  answering(id, "approve", ({ position, time, expires }, now) => ({
    type: "approved",
    request: position,
    expires: now + (expires - time),
  }));

export const reject =
  (id: string, reason?: string): Preparation<Answered> =>
  (project, signer) =>
    pipe(
      TE.fromEither(readOptional("reason", Text, reason)),
      TE.flatMap((text) =>
        answering(id, "reject", ({ position }) => ({
          type: "rejected",
          request: position,
          reason: text,
        }))(project, signer),
      ),
    );
