/** What surrounds every page: navigation, the connection, the health banner, and acts. */
import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import { visible } from "../../domain/text.js";
import type { Directory } from "../../projections/console/directory.js";
import type { Inbox } from "../../services/console/views.js";
import { type Connection, follow } from "./data/live.js";
import { href, type Place, usePlace } from "./data/location.js";
import { NamesContext, namesOf, useNames } from "./data/names.js";
import { useQuery } from "./data/query.js";
import { useSession } from "./data/session.js";
import { AgentPage } from "./pages/agent.js";
import { AgentsPage } from "./pages/agents.js";
import { DevicePage } from "./pages/device.js";
import { HealthBanner, HealthPage } from "./pages/health.js";
import { HistoryPage } from "./pages/history.js";
import { InboxPage } from "./pages/inbox/page.js";
import { MatrixPage } from "./pages/matrix.js";
import { OutcomesPage } from "./pages/outcomes.js";
import { StoryPage } from "./pages/story.js";
import { ActContext, ActDialog } from "./parts/act.js";
import type { Act } from "./parts/acts.js";
import { Avatar, Loaded, Notice, PageHeading } from "./parts/common.js";
import { Brand, Icon } from "./parts/icons.js";

const SECTIONS = [
  ["inbox", "Inbox"],
  ["agents", "Agents"],
  ["permissions", "Permissions"],
  ["history", "History"],
  ["outcomes", "Outcomes"],
  ["health", "Health"],
] as const;

function Page({ place }: { place: Place }) {
  const { page, id } = place;
  switch (page) {
    case "inbox":
    case "enrol":
      return <InboxPage place={{ ...place, page: "inbox" }} />;
    case "agents":
      return id ? <AgentPage key={id} id={id} /> : <AgentsPage place={place} />;
    case "permissions":
      return <MatrixPage place={place} />;
    case "history":
      return id ? <StoryPage key={id} id={id} /> : <HistoryPage place={place} />;
    case "outcomes":
      return <OutcomesPage place={place} />;
    case "health":
      return <HealthPage />;
    case "device":
      return <DevicePage />;
    default:
      return <PageHeading title="There is no such page" lead="The link may be cut short." />;
  }
}

function Sidebar({ page, connection }: { page: string; connection: Connection }) {
  const { person } = useSession();
  const names = useNames();
  const yours = useQuery<Inbox>("inbox?limit=1").data?.yours ?? 0;
  const current = (each: string) => (each === page ? "page" : undefined);
  return (
    <header class="sidebar">
      <div class="masthead">
        <Brand />
        <p>{visible(names.directory.project)}</p>
      </div>
      <nav aria-label="Sections">
        {SECTIONS.map(([id, label]) => (
          <a key={id} href={href(id)} aria-current={current(id)}>
            <Icon name={id} />
            <span>{label}</span>
            {id === "inbox" && yours > 0 && <span class="count">{yours}</span>}
          </a>
        ))}
      </nav>
      <a class="me" href={href("device")} aria-current={current("device")}>
        <Avatar id={person} name={names.person(person)} />
        <span>
          <strong>{names.person(person)}</strong>
          <small class={connection.state}>
            {connection.state === "live" ? "Live" : "Connecting"}
          </small>
        </span>
      </a>
    </header>
  );
}

const TOAST_TIME = 6000;

/** A plain confirmation goes by itself. One with warnings waits to be read. */
function useActs() {
  const [act, begin] = useState<Act>();
  const [told, tell] = useState<{ message: string; warnings: readonly string[] }>();
  useEffect(() => {
    const timer = told?.warnings.length === 0 ? setTimeout(tell, TOAST_TIME, undefined) : undefined;
    return () => clearTimeout(timer);
  }, [told]);
  function onDone(message: string, warnings: readonly string[]) {
    begin(undefined);
    tell({ message, warnings });
  }
  const overlay = (
    <>
      {act && <ActDialog act={act} onClose={() => begin(undefined)} onDone={onDone} />}
      <div role="status">
        {told && (
          <div class="toast">
            <Icon name="check" />
            <div>
              <strong>{told.message}</strong>
              {told.warnings.map((warning) => (
                <p key={warning}>{visible(warning)}</p>
              ))}
            </div>
            <button type="button" aria-label="Dismiss" onClick={() => tell(undefined)}>
              <Icon name="cross" />
            </button>
          </div>
        )}
      </div>
    </>
  );
  return [begin, overlay] as const;
}

function Frame({ connection }: { connection: Connection }) {
  const place = usePlace();
  const main = useRef<HTMLElement>(null);
  const [begin, overlay] = useActs();
  const isFirst = useRef(true);
  // As after a real page load. A change of filter is not one, and moves nothing.
  useEffect(() => {
    if (!isFirst.current) main.current?.focus({ preventScroll: true });
    isFirst.current = false;
    scrollTo(0, 0);
  }, [place.page, place.page === "inbox" || place.id, place.query.after]);
  return (
    <ActContext.Provider value={begin}>
      <div class="frame">
        <button type="button" class="button skip" onClick={() => main.current?.focus()}>
          Skip to the page
        </button>
        <Sidebar page={place.page} connection={connection} />
        <main ref={main} tabIndex={-1}>
          <div class="connection" role="status">
            {connection.state === "lost" && (
              <Notice tone="wait">
                <span>
                  <strong>The connection is lost.</strong> This page may be out of date, and will
                  catch up by itself. {visible(connection.cause ?? "")}
                </span>
              </Notice>
            )}
          </div>
          {place.page !== "health" && <HealthBanner />}
          <Page place={place} />
          {overlay}
        </main>
      </div>
    </ActContext.Provider>
  );
}

export function Shell({ onRefused }: { onRefused(): void }) {
  const { key } = useSession();
  const [connection, setConnection] = useState<Connection>({ state: "connecting" });
  useEffect(
    () => follow(key, (now) => (now.state === "refused" ? onRefused() : setConnection(now))),
    [],
  );
  const directory = useQuery<Directory>("directory");
  const names = useMemo(() => directory.data && namesOf(directory.data), [directory.data]);
  if (names === undefined) return <Loaded from={directory}>{() => null}</Loaded>;
  return (
    <NamesContext.Provider value={names}>
      <Frame connection={connection} />
    </NamesContext.Provider>
  );
}
