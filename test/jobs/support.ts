import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { onTestFinished, vi } from "vitest";
import { listJobs } from "../../src/services/jobs/health.js";
import { runDueJobs } from "../../src/services/jobs/scheduler.js";
import { openProject } from "../../src/services/project/project.js";
import { unwrap } from "../../src/services/result.js";
import { policyOf } from "../operations/support.js";
import { manualClock, openCompany } from "../support/company.js";

export const CONSOLE = "https://grantbook.example";
export const SECRET = `whsec_${Buffer.alloc(32, "a test secret").toString("base64")}`;

export function setEnv(variables) {
  for (const [name, value] of Object.entries(variables)) vi.stubEnv(name, value);
  onTestFinished(() => void vi.unstubAllEnvs());
}

/** Takes posts on loopback. `answer` gives a status and headers, or nothing to stay silent. */
export async function receiver() {
  const mock = { posts: [], taken: [], answer: () => [200] };
  const server = createServer(async (request, response) => {
    const body = await text(request);
    const post = { path: request.url, headers: request.headers, body, json: JSON.parse(body) };
    mock.posts.push(post);
    const answer = mock.answer(post);
    if (answer?.[0] === 200) mock.taken.push(post);
    if (answer) response.writeHead(...answer).end(request.url);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const close = () => void server.close().closeAllConnections();
  onTestFinished(close);
  const url = `http://127.0.0.1:${server.address().port}`;
  return Object.assign(mock, {
    url,
    close,
    webhook: (path) => ({ webhook: { url: `${url}/${path}`, secret: { env: "HOOK_SECRET" } } }),
    /** The type and subject of each that it has accepted at a path. */
    told: (path) =>
      mock.taken
        .filter((post) => post.path === `/${path}`)
        .map(({ json }) => `${json.type} ${json.data.subject}`),
  });
}

/** The shop of the operations' tests, with channels by person and more on the card of `bot`. */
export function policyWith({ notify = {}, bot, ...changes } = {}) {
  const policy = JSON.parse(policyOf(changes));
  for (const [person, channels] of Object.entries(notify)) policy.people[person].notify = channels;
  Object.assign(policy.agents.bot, bot);
  return JSON.stringify(policy);
}

export async function projectAt({ dir, home }, clock) {
  const project = await unwrap(openProject({ dir, home, clock }));
  onTestFinished(() => project.log.close());
  return project;
}

/** The clock starts now, since a webhook's verifier refuses any other time. */
export async function openWorks({ live, store, ...changes } = {}) {
  setEnv({ HOOK_SECRET: SECRET });
  const clock = live ? undefined : manualClock(Date.now());
  const company = await openCompany({ policy: policyWith(changes), clock, store });
  const project = await projectAt(company, clock);
  const lines = [];
  const options = { url: CONSOLE, report: (line) => lines.push(line) };
  const records = () => project.log.store.read(0, 100_000);
  return {
    ...company,
    clock,
    project,
    lines,
    options,
    records,
    async run(after = 0) {
      clock.advance(after);
      await runDueJobs(project, options);
    },
    health: async () =>
      Object.fromEntries((await unwrap(listJobs(project.log))).map((job) => [job.name, job])),
    events: async (type) =>
      (await records())
        .flatMap((record) => JSON.parse(record).events)
        .filter((event) => event.type === type),
    amend(more) {
      company.writePolicy(policyWith({ ...changes, ...more }));
      return company.admin.apply();
    },
  };
}

export const positionOf = (id) => Number(id.split("-")[1]);
