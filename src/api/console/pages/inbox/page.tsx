/** What waits for a person: a list, and beside it the chosen item. */
import { useRef } from "preact/hooks";
import { counted, visible } from "../../../../domain/text.js";
import type { InboxRow } from "../../../../projections/console/inbox.js";
import type { Inbox } from "../../../../services/console/views.js";
import { withQuery } from "../../data/client.js";
import { href, type Place } from "../../data/location.js";
import { useNames } from "../../data/names.js";
import { useQuery } from "../../data/query.js";
import { useSession } from "../../data/session.js";
import { Avatar, BackLink, Empty, Loaded, Pager, Tag, useTitle } from "../../parts/common.js";
import { Icon } from "../../parts/icons.js";
import { longDate, When } from "../../parts/time.js";
import { KINDS } from "./head.js";
import { InboxItem } from "./item.js";

const PAGE_SIZE = 30;

function greeting(name: string): string {
  const hour = new Date().getHours();
  const part = hour < 4 || hour >= 18 ? "evening" : hour < 12 ? "morning" : "afternoon";
  return `Good ${part}, ${name.split(" ")[0]}`;
}

function tally({ yours, total }: Inbox): string {
  const own = yours === 0 ? "Nothing needs" : counted(yours, "thing needs", "things need");
  const others = total > yours ? ` ${counted(total - yours, "waits", "wait")} for others.` : "";
  return `${own} you.${others}`;
}

function Row({ row, to, isChosen }: { row: InboxRow; to: string; isChosen: boolean }) {
  const names = useNames();
  const { agent, action, resource, question, kind, since, attention } = row;
  const subject = action === undefined ? attention?.mandate : names.title(action);
  return (
    <li>
      <a class="inbox-row" href={to} aria-current={isChosen || undefined}>
        <Avatar id={agent} name={names.agent(agent)} />
        <strong>{question === undefined ? subject : visible(question.replace(/\s+/g, " "))}</strong>
        <Tag tone={KINDS[kind].tone}>{KINDS[kind].label}</Tag>
        <small>
          {names.agent(agent)} · <When at={since} />
          {resource !== undefined && ` · ${visible(resource)}`}
        </small>
      </a>
    </li>
  );
}

function Rows({ inbox, place, chosen }: { inbox: Inbox; place: Place; chosen?: string }) {
  const groups = [
    ["For you", inbox.items.filter(({ yours }) => yours)],
    ["Waiting for others", inbox.items.filter(({ yours }) => !yours)],
  ] as const;
  return (
    <div class="inbox-list">
      {groups.map(
        ([title, rows]) =>
          rows.length > 0 && (
            <section key={title}>
              <h2 class="label">{title}</h2>
              <ul>
                {rows.map((row) => (
                  <Row
                    key={row.id}
                    row={row}
                    to={href("inbox", row.id, place.query)}
                    isChosen={row.id === chosen}
                  />
                ))}
              </ul>
            </section>
          ),
      )}
      <Pager place={place} next={inbox.next} />
    </div>
  );
}

export function InboxPage({ place }: { place: Place }) {
  const { person } = useSession();
  const names = useNames();
  const reading = useQuery<Inbox>(
    withQuery("inbox", { limit: PAGE_SIZE, after: place.query.after }),
  );
  const items = reading.data?.items ?? [];
  useTitle("Inbox");
  // Once shown, an item stays: a new arrival must not slip under a click.
  const shown = useRef<string | undefined>(undefined);
  shown.current = place.id === undefined ? (shown.current ?? items[0]?.id) : undefined;
  const chosen = place.id ?? shown.current;
  const following = items.find(({ id, yours }) => yours && id !== chosen);
  const isSettled = !items.some(({ id }) => id === chosen);
  return (
    <div class={place.id ? "inbox opened" : "inbox"}>
      <header class="page-heading">
        <div>
          <p class="above">{longDate(Date.now())}</p>
          <h1>{greeting(names.person(person))}</h1>
          <p class="lead" aria-live="polite">
            {reading.data && tally(reading.data)}
          </p>
        </div>
      </header>
      <Loaded from={reading}>
        {(inbox) => (
          <div class={chosen ? "split" : undefined}>
            {inbox.total > 0 ? (
              <Rows inbox={inbox} place={place} chosen={chosen} />
            ) : (
              <Empty icon="check" title="All clear">
                Requests, questions and doubtful outcomes will appear here as they come.
              </Empty>
            )}
            {chosen && (
              <div class="inbox-item">
                <BackLink page="inbox">Inbox</BackLink>
                <InboxItem key={chosen} id={chosen} takesFocus={place.id !== undefined} />
                {isSettled && following && (
                  <a class="button primary" href={href("inbox", following.id)}>
                    Next for you
                    <Icon name="next" />
                  </a>
                )}
              </div>
            )}
          </div>
        )}
      </Loaded>
    </div>
  );
}
