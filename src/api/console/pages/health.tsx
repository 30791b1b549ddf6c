/** Jobs, channels and watches, each judged by its last real run. */
import { DAY, HOUR, MINUTE, SECOND } from "../../../domain/policy/values.js";
import { counted, visible } from "../../../domain/text.js";
import type { JobHealth } from "../../../services/jobs/health.js";
import type { JobName } from "../../../services/jobs/schedule.js";
import { getAll } from "../data/client.js";
import { href } from "../data/location.js";
import { type Names, useNames } from "../data/names.js";
import { useQuery } from "../data/query.js";
import { Loaded, Mark, Notice, PageHeading, Some, Tag } from "../parts/common.js";
import { fromNow } from "../parts/time.js";

const JOBS: Readonly<Record<string, string>> = {
  lapses: "Record lapsed requests and leases",
  readbacks: "Run the readbacks that are due",
  sync: "Keep instruction files up to date",
  drift: "Look for drift",
  erasure: "Erase payloads past their retention",
  checkpoint: "Write a checkpoint",
} satisfies Record<JobName, string>;

const STATES = {
  ok: ["Healthy", "good", "check"],
  starting: ["Starting", "quiet", "dot"],
  overdue: ["Overdue", "wait", "alert"],
  failing: ["Failing", "bad", "cross"],
} as const;

const UNITS = [
  [DAY, "day"],
  [HOUR, "hour"],
  [MINUTE, "minute"],
] as const;

function interval(span: number): string {
  const [size, unit] = UNITS.find(([size]) => span % size === 0) ?? [SECOND, "second"];
  return span === size ? unit : counted(span / size, unit);
}

function titleOf(names: Names, { name, kind, person, purpose }: JobHealth): string {
  if (person !== undefined) return `Notify ${names.person(person)} by ${name.split("/").at(-1)}`;
  return visible((kind === "job" ? JOBS[name] : purpose) ?? name);
}

const useJobs = () => useQuery("jobs", getAll<JobHealth>);

const needsCare = ({ state }: JobHealth) => ["wait", "bad"].includes(STATES[state][1]);

export function HealthBanner() {
  const names = useNames();
  const [first, ...others] = useJobs().data?.filter(needsCare) ?? [];
  if (first === undefined) return null;
  return (
    <Notice tone="wait">
      <span>
        <strong>{STATES[first.state][0]}:</strong> {titleOf(names, first)}
        {others.length > 0 && ` (and ${others.length} more)`}
      </span>
      <a class="link" href={href("health")}>
        See health
      </a>
    </Notice>
  );
}

function Job({ job }: { job: JobHealth }) {
  const { name, kind, state, every, lastRun, lastSuccess, problem } = job;
  const [label, tone, icon] = STATES[state];
  const last = kind === "watch" ? "heartbeat" : "run";
  return (
    <li class="rule">
      <Mark tone={tone} icon={icon} />
      <div>
        <strong>{titleOf(useNames(), job)}</strong>
        <p>
          {name} · every {interval(every)} ·{" "}
          {lastRun ? `last ${last} ${fromNow(lastRun)}` : `no ${last} yet`}
          {problem && lastSuccess && ` · last success ${fromNow(lastSuccess)}`}
        </p>
        {problem && <p>{visible(problem)}</p>}
      </div>
      <Tag tone={tone}>{label}</Tag>
    </li>
  );
}

const GROUPS = [
  [
    "watch",
    "Your watches",
    "None yet. Declare your own scheduled work under watches in the policy.",
  ],
  ["job", "The server’s jobs", "No job has started yet."],
] as const;

export const HealthPage = () => (
  <>
    <PageHeading title="Health" lead="Judged by the last real run, never by the schedule." />
    <Loaded from={useJobs()}>
      {(jobs) =>
        GROUPS.map(([kind, title, none]) => {
          const own = jobs.filter((job) => job.kind === kind);
          own.sort((a, b) => Number(needsCare(b)) - Number(needsCare(a)));
          return (
            <section class="column" key={kind}>
              <h2 class="label">{title}</h2>
              {own.length === 0 && <p class="card">{none}</p>}
              <Some of={own} class="card rules">
                {(job) => <Job key={job.name} job={job} />}
              </Some>
            </section>
          );
        })
      }
    </Loaded>
  </>
);
