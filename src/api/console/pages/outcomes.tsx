/** What became of the agents' work, and how often they disturbed people. */
import { visible } from "../../../domain/text.js";
import type { Trends } from "../../../projections/console/trends.js";
import type { Rise } from "../../../projections/outcomes/interruptions.js";
import { withQuery } from "../data/client.js";
import { href, type Place } from "../data/location.js";
import { useNames } from "../data/names.js";
import { useQuery } from "../data/query.js";
import { Chart, Shares } from "../parts/chart.js";
import { Avatar, Code, Loaded, Mark, PageHeading } from "../parts/common.js";
import { Choice } from "../parts/filters.js";
import { amount, shortDate } from "../parts/time.js";

const OUTCOMES = [
  { name: "verified", label: "Verified" },
  { name: "claimed", label: "Claimed" },
  { name: "running", label: "Running" },
  { name: "unreadable", label: "Unreadable" },
  { name: "unknown", label: "Unknown" },
  { name: "failed", label: "Failed" },
  { name: "mismatched", label: "Mismatched" },
] as const;

const INTERRUPTIONS = [
  { name: "requests", label: "Requests" },
  { name: "prompts", label: "Host prompts" },
  { name: "escalations", label: "Questions" },
  { name: "needless", label: "Questions that disturbed nobody" },
] as const;

const PERIODS = [
  { id: "7", name: "Last 7 days" },
  { id: "90", name: "Last 90 days" },
];

function Figures({ trends: { totals, weeks } }: { trends: Trends }) {
  const { total, verified, mismatched, failed, unknown, unreadable } = totals;
  const figures = [
    ["Operations", amount(total), "allowed by the gate"],
    ["Verified", `${Math.floor((100 * verified) / (total || 1))}%`, "seen in the system itself"],
    [
      "Failed or in doubt",
      amount(mismatched + failed + unknown + unreadable),
      "mismatches included",
    ],
    ["Interruptions", amount(weeks.at(-1)?.interruptions ?? 0), "of people this week"],
  ];
  return (
    <dl class="card flush figures">
      {figures.map(([name, value, note]) => (
        <div key={name}>
          <dt>{name}</dt>
          <dd>
            <strong>{value}</strong>
            <small>{note}</small>
          </dd>
        </div>
      ))}
    </dl>
  );
}

function Risen({ rise: { agent, week, of, count, before, drift } }: { rise: Rise }) {
  const did = of === "needless" ? "asked about its own decisions" : "interrupted people";
  return (
    <li class="rule">
      <Mark tone="wait" icon="alert" />
      <p>
        <a href={href("agents", agent)}>{useNames().agent(agent)}</a> {did} {count} times in the
        week of {shortDate(week)}, up from {before}.
        {drift && (
          <>
            {" "}
            A likely cause: <q>{visible(drift.text)}</q>{" "}
            <Code>{`${drift.file}:${drift.line}`}</Code>
          </>
        )}
      </p>
    </li>
  );
}

function ByAgent({ trends: { agents, activeAgents } }: { trends: Trends }) {
  const names = useNames();
  return (
    <section class="card">
      <h2>By agent</h2>
      {agents.length === 0 && <p>No operation started in this period.</p>}
      <ul class="ranking">
        {agents.map((row) => (
          <li key={row.agent}>
            <Avatar id={row.agent} name={names.agent(row.agent)} />
            <a href={href("history", undefined, { agent: row.agent })}>{names.agent(row.agent)}</a>
            <small>
              {amount(row.verified)} of {amount(row.total)} verified
            </small>
            <Shares row={row} series={OUTCOMES} />
          </li>
        ))}
      </ul>
      {activeAgents > agents.length && (
        <small>The busiest of {amount(activeAgents)}. Choose an agent above to see another.</small>
      )}
    </section>
  );
}

export function OutcomesPage({ place }: { place: Place }) {
  const { agents, timezone } = useNames().directory;
  const { agent, days } = place.query;
  const reading = useQuery<Trends>(withQuery("trends", { agent, days }));
  return (
    <>
      <PageHeading
        title="Outcomes"
        lead="“Done” is only a claim, until a readback has seen it in the system itself."
      />
      <div class="filters">
        <Choice place={place} name="agent" label="Agent" none="Every agent" options={agents} />
        <Choice place={place} name="days" label="Period" none="Last 30 days" options={PERIODS} />
      </div>
      <Loaded from={reading}>
        {(trends) => (
          <>
            <Figures trends={trends} />
            <section class="card">
              <header>
                <h2>Operations by day</h2>
                <small>{visible(timezone)} time</small>
              </header>
              <Chart title="Operations by day" period="Day" rows={trends.days} series={OUTCOMES} />
            </section>
            <div class="halves">
              <section class="card">
                <h2>Interruptions by week</h2>
                <Chart
                  title="Interruptions by week"
                  period="Week of"
                  rows={trends.weeks}
                  series={INTERRUPTIONS}
                />
                <ul class="rules">
                  {trends.rises.map((rise) => (
                    <Risen key={`${rise.agent} ${rise.week} ${rise.of}`} rise={rise} />
                  ))}
                </ul>
              </section>
              <ByAgent trends={trends} />
            </div>
          </>
        )}
      </Loaded>
    </>
  );
}
