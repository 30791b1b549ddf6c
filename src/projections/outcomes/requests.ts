/** Requests as the approver and the agent see them. */

import { type CallPayload, reunited } from "../../domain/gate/disclosure.js";
import { formatDeadline } from "../../domain/gate/notices.js";
import type { Moment } from "../../domain/state/activity.js";
import {
  approversFor,
  askingActions,
  lapsesAt,
  type Request,
  type RequestStatus,
  requestStatus,
  standingApprovals,
} from "../../domain/state/request.js";
import { decidersOf } from "../../domain/state/roles.js";
import { listed, visible } from "../../domain/text.js";
import { requestId } from "../../domain/verdict.js";
import { describeArguments, describeEffects, describeValue, indented } from "./operations.js";

export interface RequestView {
  readonly requestId: string;
  readonly status: RequestStatus;
  readonly agent: string;
  /** The operation to retry, but for its secret arguments. Of a call with several effects, the first. */
  readonly action: string;
  readonly resource?: string | undefined;
  readonly args?: Readonly<Record<string, unknown>> | undefined;
  /** The secret arguments that the retry must supply again. */
  readonly secrets?: readonly string[] | undefined;
  /** Only where the call has several. */
  readonly effects?: readonly ReturnType<typeof reunited>[];
  readonly key?: string | undefined;
  readonly run?: string | undefined;
  readonly requestedBy?: string | undefined;
  readonly requestedAt: string;
  readonly expires: string;
  readonly approvers: readonly string[];
  readonly quorum: number;
  readonly approvedBy: readonly string[];
  readonly rejection?: Request["rejection"];
  /** The operation that used it. */
  readonly operationId?: string;
  /** Its text arguments are no longer there to be shown. */
  readonly erased?: true;
  /** What it shows does not give its digest, so it cannot be approved. */
  readonly forged?: true;
}

export function requestView(
  { authority, now }: Pick<Moment, "authority" | "now">,
  request: Request,
  payload: CallPayload | undefined,
): RequestView {
  const { agent, key, run, requestedBy, rejection } = request;
  const effects = request.effects.map((effect, index) => reunited(effect, payload?.effects[index]));
  const status = requestStatus(authority, request, now);
  return {
    requestId: requestId(request.position),
    status,
    agent,
    ...(effects[0] as ReturnType<typeof reunited>),
    ...(effects.length > 1 && { effects }),
    key,
    run,
    requestedBy,
    requestedAt: formatDeadline(request.time),
    expires: formatDeadline(lapsesAt(authority, request)),
    approvers: decidersOf(authority, request),
    quorum: Math.max(
      1,
      ...askingActions(request).map((action) => approversFor(authority, agent, action).quorum),
    ),
    approvedBy: standingApprovals(authority, request, now).map(({ person }) => person),
    rejection,
  };
}

type Operation = Pick<RequestView, "action" | "resource" | "args" | "secrets">;

const LINE_LENGTH = 80;

/** Single words, then phrases, then whatever takes more than a line, by the room that it takes. */
function bulkOf(value: unknown): number {
  const isText = typeof value === "string";
  const breaks = isText ? value.split("\n").length - 1 : 0;
  const room = (JSON.stringify(value) ?? "").length + breaks * LINE_LENGTH;
  return room > LINE_LENGTH ? room : Number(isText && value.includes(" "));
}

/** A long value must not push a recipient or an amount out of sight. */
export const shortFirst = (args: Operation["args"] = {}) =>
  Object.entries(args)
    .map(([name, value]) => ({ name, value, bulk: bulkOf(value) }))
    .sort((a, b) => a.bulk - b.bulk);

/** The whole operation, with nothing cut, secrets masked and hidden characters shown. */
export const describeOperation = (operation: Operation): string[] =>
  indented([
    describeEffects([operation]),
    ...indented([
      ...shortFirst(operation.args).flatMap(({ name, value }) => describeValue(name, value)),
      ...describeArguments({ secrets: operation.secrets }),
    ]),
  ]);

/** All that an approver is shown of a request and that never changes, as one text to hash. */
export function shownOf(view: RequestView, salt: string): string {
  const { requestId: id, agent, key, run, requestedBy, requestedAt } = view;
  const effects = (view.effects ?? [view]).map((each) => [
    each.action,
    each.resource,
    each.args,
    each.secrets,
  ]);
  return JSON.stringify([salt, id, agent, effects, key, run, requestedBy, requestedAt]);
}

export const describeApproval = (view: RequestView, expires: number): string[] => [
  "Approve this operation, for one use:",
  ...describeRequest(view),
  `The approval lasts until ${formatDeadline(expires)}.`,
];

export function describeRequest(view: RequestView): string[] {
  const { requestId: id, status, agent, approvers, quorum, approvedBy, rejection } = view;
  const labels = { run: view.run, key: view.key, "says it acts for": view.requestedBy };
  return [
    `${id} from ${agent}: ${status}${view.operationId ? ` by ${view.operationId}` : ""}`,
    ...(view.effects ?? [view]).flatMap(describeOperation),
    ...(view.forged
      ? ["  This is not the operation that it would allow. It cannot be approved."]
      : []),
    ...(view.erased ? ["  Its text arguments have been erased."] : []),
    ...Object.entries(labels).flatMap(([label, text]) =>
      text ? `  ${label}: ${visible(text)}` : [],
    ),
    `  Asked ${view.requestedAt}, expires ${view.expires}. Needs ${quorum} of: ${approvers.join(", ")}.`,
    ...(approvedBy.length > 0 ? [`  Approved by ${listed(approvedBy, "and")}.`] : []),
    ...(rejection
      ? [
          `  Rejected by ${rejection.person}${rejection.reason ? `: ${visible(rejection.reason)}` : "."}`,
        ]
      : []),
  ];
}
