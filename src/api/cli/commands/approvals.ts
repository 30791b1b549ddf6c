import type { Command } from "commander";
import { describeRequest } from "../../../projections/outcomes/requests.js";
import {
  type Answered,
  approve,
  findRequest,
  openRequests,
  type RequestFilter,
  reject,
} from "../../../services/people/approvals.js";
import { unwrap } from "../../../services/result.js";
import { define, inProject } from "../command.js";
import { sign } from "../sign.js";

const describeApproval = ({ requestId, status }: Answered) => [
  status === "approved"
    ? `${requestId} is approved: the agent's next retry passes, once.`
    : `${requestId} still needs another approval.`,
];

export function approvalCommands(program: Command): void {
  define(program, {
    usage: "requests [request]",
    summary: "Show the requests that await a decision, or one request in any state",
    examples: ["requests", "requests req-12 --json"],
  })
    .option("--agent <id>", "only this agent's")
    .option("--all", "also those that are approved but unused, or rejected")
    .action(
      inProject<[string | undefined], RequestFilter>(async ({ log }, filter, id) => {
        if (id !== undefined) {
          const request = await unwrap(findRequest(log, id));
          return { json: request, text: () => describeRequest(request) };
        }
        const requests = await unwrap(openRequests(log, filter));
        const lines = () =>
          requests.flatMap((request) => ["", ...describeRequest(request)]).slice(1);
        return {
          json: { requests },
          text: () => (requests.length > 0 ? lines() : ["No request awaits a decision."]),
        };
      }),
    );

  define(program, {
    usage: "approve <request>",
    summary: "Approve one operation, for one use",
    examples: ["approve req-12", "approve req-12 --as tom"],
  }).action(
    inProject<[string]>((project, options, id) =>
      sign(project, options, approve(id), describeApproval),
    ),
  );

  define(program, {
    usage: "reject <request>",
    summary: "Reject an operation, which blocks it until its request would have expired",
    examples: ['reject req-12 --reason "offer a voucher instead"'],
  })
    .option("--reason <text>", "shown to the agent")
    .action(
      inProject<[string], { reason?: string }>((project, options, id) =>
        sign(project, options, reject(id, options.reason)),
      ),
    );
}
