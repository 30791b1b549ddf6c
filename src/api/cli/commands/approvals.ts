import type { Command } from "commander";
import { describeRequest } from "../../../projections/outcomes/requests.js";
import {
  type Answered,
  findRequest,
  openRequests,
  type RequestFilter,
} from "../../../services/people/approvals.js";
import { answering, define, fromLedger } from "../command.js";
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
    server: "used",
  })
    .option("--agent <id>", "only this agent's")
    .option("--all", "also those that are approved but unused, or rejected")
    .action(
      answering<[string | undefined], RequestFilter>(async (options, id) => {
        if (id !== undefined) {
          const request = await fromLedger(
            options,
            ({ log }) => findRequest(log, id),
            (server) => server.get(["requests", id]),
          );
          return { json: request, text: () => describeRequest(request) };
        }
        const filter = { agent: options.agent, all: options.all };
        const requests = await fromLedger(
          options,
          ({ log }) => openRequests(log, filter),
          (server) => server.all("/requests", filter),
        );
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
    server: "used",
  }).action(
    answering<[string]>((options, request) =>
      sign(options, { type: "approve", request }, describeApproval),
    ),
  );

  define(program, {
    usage: "reject <request>",
    summary: "Reject an operation, which blocks it until its request would have expired",
    examples: ['reject req-12 --reason "offer a voucher instead"'],
    server: "used",
  })
    .option("--reason <text>", "shown to the agent")
    .action(
      answering<[string], { reason?: string }>((options, request) =>
        sign(options, { type: "reject", request, reason: options.reason }),
      ),
    );
}
