/** The log, latest first, a page at a time. */
import { shortened, visible } from "../../../domain/text.js";
import type { LogEntry } from "../../../projections/audit/audit.js";
import { grouped } from "../../../projections/collections.js";
import type { LogPage } from "../../../services/history/audit-log.js";
import { withQuery } from "../data/client.js";
import { href, type Place } from "../data/location.js";
import { useNames } from "../data/names.js";
import { useQuery } from "../data/query.js";
import { Code, Empty, Loaded, Mark, Notice, PageHeading, Pager, Tag } from "../parts/common.js";
import { Choice, Field } from "../parts/filters.js";
import { lookOf, subjectOf, tell, withName } from "../parts/telling.js";
import { clockTime, longDate, When } from "../parts/time.js";

const VERDICTS = [
  { id: "allow", name: "Allowed" },
  { id: "needs_approval", name: "Needed approval" },
  { id: "block", name: "Blocked" },
  { id: "insufficient_data", name: "Lacked data" },
];

function Line({ entry }: { entry: LogEntry }) {
  const { position, time, actor, events, summary, unchecked } = entry;
  const names = useNames();
  const event =
    events.find(({ sentence }) => sentence === summary[0]) ??
    (events[0] as LogEntry["events"][number]);
  const subject = subjectOf(event, position);
  const resource = "effects" in event && event.effects.length === 1 && event.effects[0]?.resource;
  const headline = tell(names, actor, event);
  return (
    <li class="line">
      <When at={time} say={clockTime} />
      <Mark {...lookOf(event, actor)} />
      <div>
        {subject ? <a href={href(...subject)}>{headline}</a> : headline}{" "}
        {resource && <Code>{shortened(resource, 160)}</Code>}
        {unchecked && <Tag tone="bad">Unchecked</Tag>}
        {summary.length > 1 && (
          <details>
            <summary>More in the same record</summary>
            {summary.slice(1).map((sentence) => (
              <p key={sentence}>{withName(names, actor, sentence)}</p>
            ))}
          </details>
        )}
      </div>
      <small>{subject?.[1].includes("-") ? subject[1] : `#${position}`}</small>
    </li>
  );
}

/** The fields hold dates on the reader's calendar, by which the page is laid out too. */
function edgeOf(date: string | undefined, clock: string): string | undefined {
  const time = new Date(`${date}T${clock}`);
  return Number.isNaN(time.getTime()) ? date : time.toISOString();
}

export function HistoryPage({ place }: { place: Place }) {
  const names = useNames();
  const { agents, people, actions } = names.directory;
  const { agent, person, action, verdict, since, until, after } = place.query;
  const dates = { since: edgeOf(since, "00:00"), until: edgeOf(until, "23:59:59.999") };
  const reading = useQuery<LogPage>(
    withQuery("log", { agent, person, action, verdict, ...dates, before: after }),
  );
  const titles = actions.map(({ id }) => ({ id, name: names.title(id) }));
  return (
    <>
      <PageHeading title="History" lead="Every decision and signature, in the order it happened." />
      <div class="filters">
        <Choice place={place} name="agent" label="Agent" none="Any agent" options={agents} />
        <Choice place={place} name="person" label="Person" none="Anyone" options={people} />
        <Choice place={place} name="action" label="Action" none="Any action" options={titles} />
        <Choice place={place} name="verdict" label="Verdict" none="Any" options={VERDICTS} />
        <Field place={place} name="since" label="From" type="date" />
        <Field place={place} name="until" label="To" type="date" />
      </div>
      <Loaded from={reading}>
        {({ entries, next, fault }) => (
          <>
            {fault && <Notice tone="bad">{visible(fault)}</Notice>}
            {entries.length === 0 && (
              <Empty icon="history" title="Nothing on record">
                No record fits these filters.
              </Empty>
            )}
            {grouped(entries.toReversed(), ({ time }) => longDate(time)).map((day) => (
              <section class="column" key={longDate(day[0].time)}>
                <h2 class="label">{longDate(day[0].time)}</h2>
                <ol class="card flush">
                  {day.map((entry) => (
                    <Line key={entry.position} entry={entry} />
                  ))}
                </ol>
              </section>
            ))}
            <Pager
              place={place}
              next={next && "before" in next ? next.before : undefined}
              labels={["Latest", "Earlier"]}
            />
          </>
        )}
      </Loaded>
    </>
  );
}
