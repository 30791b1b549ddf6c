import * as E from "fp-ts/lib/Either.js";
import { integer, oneOf, string, struct } from "../../../domain/codec.js";
import { heartbeat, isUnwell, listJobs } from "../../../services/jobs/health.js";
import { gateFault } from "../../../services/operations/gate.js";
import type { Project } from "../../../services/project/project.js";
import { unwrap } from "../../../services/result.js";
import { BY_POSITION, page, pageOf } from "../paging.js";
import { AGENTS_AND_READERS, agentMeant, route } from "../route.js";
import { instant, named } from "../shapes.js";

const Job = named(
  "Job",
  struct(
    {
      name: string.about("A person's channel is the job notify/PERSON/KIND."),
      kind: oneOf("job", "watch"),
      state: oneOf("ok", "starting", "overdue", "failing"),
      every: integer.about("Milliseconds."),
    },
    {
      lastRun: instant,
      lastSuccess: instant,
      problem: string.about("Why the last run failed."),
      person: string,
      agent: string,
      purpose: string,
    },
  ),
);

type Status = "ok" | "degraded" | "down";

async function statusOf({ log }: Project, only: "gate" | undefined): Promise<Status> {
  const fault = await log.query((present) => E.right(gateFault(present)));
  if (E.isLeft(fault) || fault.right !== undefined) return "down";
  if (only) return "ok";
  const jobs = await listJobs(log)();
  return E.isLeft(jobs) || jobs.right.some(isUnwell) ? "degraded" : "ok";
}

export const jobRoutes = [
  route({
    method: "get",
    path: "/health",
    summary: "200 if the gate answers and no job, channel or watch is overdue or failing; else 503",
    roles: "anyone",
    query: struct({}, { only: oneOf("gate").about("For a load balancer: leave the jobs out.") }),
    output: struct({ status: oneOf("ok", "degraded", "down") }),
    async handle({ project, query, response }) {
      const status = await statusOf(project, query.only);
      if (status !== "ok") response.statusCode = 503;
      return { status };
    },
  }),
  route({
    method: "get",
    path: "/jobs",
    summary: "The health of each job, channel and watch. An agent gets only its own watches",
    roles: AGENTS_AND_READERS,
    query: struct({}, BY_POSITION),
    output: pageOf(Job),
    async handle({ project, caller, query }) {
      const jobs = await unwrap(listJobs(project.log));
      const shown = jobs.filter(({ agent }) => caller.role !== "agent" || agent === caller.agent);
      const { items, next } = page(shown.entries(), query, ([index]) => index);
      return { items: items.map(([, job]) => job), next };
    },
  }),
  route({
    method: "post",
    path: "/watches/{name}/heartbeat",
    summary: "Say that the work behind one of this agent's watches has just run",
    roles: ["agent"],
    body: struct(
      {},
      { failed: string.about("What went wrong, if the run failed."), agent: string },
    ),
    output: Job,
    handle: ({ project, caller, id, body }) =>
      unwrap(heartbeat(project.log, id, { ...body, agent: agentMeant(caller, body.agent) })),
  }),
];
