import type { Command } from "commander";
import { GrantbookError } from "../../../domain/refusal.js";
import { visible } from "../../../domain/text.js";
import {
  forgetServer,
  type HeartbeatOptions,
  heartbeat,
  isUnwell,
  type JobHealth,
  listJobs,
} from "../../../services/jobs/health.js";
import { unwrap } from "../../../services/result.js";
import { type Answer, answering, columns, define, EXIT, fromLedger } from "../command.js";

const NOTHING_EXPECTED =
  "No jobs are expected: this ledger is not served, and has no channels or watches.";

function healthAnswer(jobs: readonly JobHealth[], isServed: boolean): Answer {
  const row = ({ kind, name, state, lastRun = "never", problem = "" }: JobHealth) => [
    kind,
    name,
    state,
    lastRun,
    problem,
  ];
  return {
    json: jobs,
    text: () =>
      jobs.length === 0
        ? [isServed ? "This token's agent has no watch." : NOTHING_EXPECTED]
        : columns([
            ["KIND", "NAME", "STATE", "LAST RUN", "PROBLEM"],
            ...jobs.map((job) => row(job).map(visible)),
          ]),
    exit: jobs.some(isUnwell) ? EXIT.failed : 0,
  };
}

export function jobCommands(program: Command): void {
  define(program, {
    usage: "jobs",
    summary: "Show when each job, channel and watch last ran; exit 1 if one is overdue or failing",
    examples: ["jobs", "jobs --json"],
    server: "used",
  })
    .option("--forget-server", "this ledger is no longer served: stop expecting the server's jobs")
    .action(
      answering<[], { forgetServer?: boolean }>(async (options) => {
        return fromLedger(
          options,
          async ({ log }) => {
            if (options.forgetServer) await unwrap(forgetServer(log));
            return healthAnswer(await unwrap(listJobs(log)), false);
          },
          async (server) => {
            if (options.forgetServer)
              throw new GrantbookError("bad_input", "Stop the server, and run this where it ran.");
            return healthAnswer(await server.all("/jobs"), true);
          },
        );
      }),
    );

  define(program, {
    usage: "heartbeat <watch>",
    summary: "Say that scheduled work of your own, which the policy watches, has just run",
    examples: ["heartbeat inbox-poller", 'heartbeat inbox-poller --failed "login refused"'],
    server: "used",
  })
    .option("--failed <text>", "the run failed, for this reason")
    .option("--agent <id>", "as this agent, which can feed only its own watches")
    .action(
      answering<[string], HeartbeatOptions>(async (options, name) => {
        const said = { failed: options.failed, agent: options.agent?.normalize() };
        const watch = await fromLedger(
          options,
          ({ log }) => heartbeat(log, name, said),
          (server) => server.post<JobHealth>(["watches", name, "heartbeat"], said),
        );
        return { json: watch, text: () => [visible(`Watch ${watch.name} is ${watch.state}.`)] };
      }),
    );
}
