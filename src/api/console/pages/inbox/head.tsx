/** How every item of the inbox is labelled and introduced. */
import type { ComponentChildren } from "preact";
import type { InboxRow } from "../../../../projections/console/inbox.js";
import { href } from "../../data/location.js";
import { useNames } from "../../data/names.js";
import { Avatar, type Children, type Tone } from "../../parts/common.js";
import { When } from "../../parts/time.js";

export const KINDS: Record<InboxRow["kind"], { label: string; tone: Tone }> = {
  request: { label: "Approval", tone: "wait" },
  escalation: { label: "Question", tone: "info" },
  mismatched: { label: "Mismatch", tone: "bad" },
  disputed: { label: "Disputed", tone: "bad" },
  failed: { label: "Failed", tone: "bad" },
  suspended: { label: "Suspended", tone: "bad" },
  unknown: { label: "Unknown", tone: "quiet" },
  unreadable: { label: "Unconfirmed", tone: "quiet" },
  withdrawal: { label: "Withdrawal", tone: "quiet" },
};

interface HeadProps extends Children {
  agent: string;
  id: string;
  since: string;
  tag: ComponentChildren;
}

export function Head({ agent, id, since, tag, children }: HeadProps) {
  const name = useNames().agent(agent);
  return (
    <header>
      <p class="byline">
        <Avatar id={agent} name={name} />
        <span>
          <a href={href("agents", agent)}>{name}</a> · <When at={since} /> ·{" "}
          {/^(op|req)-/.test(id) ? <a href={href("history", id)}>{id}</a> : id}
        </span>
        {tag}
      </p>
      <h2>{children}</h2>
    </header>
  );
}
