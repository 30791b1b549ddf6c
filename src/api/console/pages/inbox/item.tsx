import { useLayoutEffect, useRef } from "preact/hooks";
import type { EscalationView } from "../../../../projections/escalations.js";
import type { RequestView } from "../../../../projections/outcomes/requests.js";
import type { Inbox } from "../../../../services/console/views.js";
import { withQuery } from "../../data/client.js";
import { useQuery } from "../../data/query.js";
import { Loaded } from "../../parts/common.js";
import { Doubt } from "./doubt.js";
import { Escalation } from "./escalation.js";
import { Request } from "./request.js";

export function InboxItem({ id, takesFocus }: { id: string; takesFocus: boolean }) {
  const sheet = useRef<HTMLElement>(null);
  const kind = id.split("-")[0];
  const list = kind === "req" ? "requests" : kind === "esc" ? "escalations" : undefined;
  const reading = useQuery(list ? `${list}/${encodeURIComponent(id)}` : withQuery("inbox", { id }));
  useLayoutEffect(() => {
    if (takesFocus) sheet.current?.focus();
  }, [takesFocus]);
  return (
    <article class="sheet" ref={sheet} tabIndex={-1} aria-label="The chosen item">
      <Loaded from={reading}>
        {(data) => {
          if (list === "requests") return <Request view={data as RequestView} />;
          if (list === "escalations") return <Escalation view={data as EscalationView} />;
          return <Doubt id={id} row={(data as Inbox).items[0]} />;
        }}
      </Loaded>
    </article>
  );
}
