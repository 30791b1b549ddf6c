import { EVERY_AGENT } from "../../../domain/state/authority.js";
import { counted, visible } from "../../../domain/text.js";
import type { AgentRow } from "../../../projections/console/agents.js";
import { type Page, withQuery } from "../data/client.js";
import { href, type Place } from "../data/location.js";
import { useNames } from "../data/names.js";
import { useQuery } from "../data/query.js";
import { useSession } from "../data/session.js";
import { ActButton } from "../parts/act.js";
import * as acts from "../parts/acts.js";
import { Avatar, Empty, Loaded, PageHeading, Pager, Tag } from "../parts/common.js";
import { Field } from "../parts/filters.js";
import { Budget } from "../parts/grants.js";
import { Icon } from "../parts/icons.js";

const PAGE_SIZE = 24;

export function AgentState({ row }: { row: AgentRow }) {
  if (row.card.mode === "observe") return <Tag tone="info">Observed only</Tag>;
  if (row.stop) return <Tag tone="bad">Stopped</Tag>;
  if (row.suspended > 0) return <Tag tone="wait">{row.suspended} suspended</Tag>;
  return row.allowed + row.asked > 0 ? <Tag tone="good">Active</Tag> : <Tag>No grants</Tag>;
}

function Card({ row }: { row: AgentRow }) {
  const { id, card, allowed, asked, fullest } = row;
  const names = useNames();
  return (
    <li class="card agent">
      <header>
        <Avatar id={id} name={names.agent(id)} />
        <div>
          <h2>
            <a href={href("agents", id)}>{names.agent(id)}</a>
          </h2>
          <small>Owned by {names.person(card.owner)}</small>
        </div>
        <AgentState row={row} />
      </header>
      <p>{card.purpose && visible(card.purpose)}</p>
      {fullest && <Budget balance={fullest} />}
      <footer>
        <span>
          <strong>{allowed}</strong> without asking
        </span>
        <span>
          <strong>{asked}</strong> with approval
        </span>
      </footer>
    </li>
  );
}

export function AgentsPage({ place }: { place: Place }) {
  const { admin } = useSession();
  const { agents } = useNames().directory;
  const { search, after } = place.query;
  const reading = useQuery<Page<AgentRow>>(
    withQuery("agents", { search, after, limit: PAGE_SIZE }),
  );
  return (
    <>
      <PageHeading
        title="Agents"
        lead={`${counted(agents.length, "agent")}, and what each may do.`}
      >
        {admin && reading.data?.items.some(({ stop }) => stop) && (
          <ActButton key="resume" act={acts.resume(EVERY_AGENT, "every agent")}>
            Resume all
          </ActButton>
        )}
        {admin && agents.length > 0 && (
          <ActButton key="stop" act={acts.stop(EVERY_AGENT, "every agent")} kind="danger">
            <Icon name="pause" />
            Stop all
          </ActButton>
        )}
      </PageHeading>
      <div class="filters">
        <Field place={place} name="search" label="Find an agent" />
      </div>
      <Loaded from={reading}>
        {({ items, next }) => (
          <>
            {items.length > 0 ? (
              <ul class="cards">
                {items.map((row) => (
                  <Card key={row.id} row={row} />
                ))}
              </ul>
            ) : (
              <Empty icon="agents" title={search ? "No agent by that name" : "No agents yet"}>
                Agents are declared in grantbook.yaml, and appear once it is applied.
              </Empty>
            )}
            <Pager place={place} next={next} />
          </>
        )}
      </Loaded>
    </>
  );
}
