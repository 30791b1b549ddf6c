/** One request, escalation or doubtful outcome, in whatever state it now is. */
import type { ComponentChildren } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { visible } from "../../../domain/text.js";
import type { Story } from "../../../projections/audit/story.js";
import type { InboxRow } from "../../../projections/console/inbox.js";
import { type EscalationView, GRANTS_NOTHING } from "../../../projections/escalations.js";
import type { Attention } from "../../../projections/outcomes/attention.js";
import type { RequestView } from "../../../projections/outcomes/requests.js";
import type { Inbox } from "../../../services/console/views.js";
import { withQuery } from "../data/client.js";
import { href } from "../data/location.js";
import { useNames } from "../data/names.js";
import { useQuery } from "../data/query.js";
import { useSession } from "../data/session.js";
import { ActButton, tidied } from "../parts/act.js";
import * as acts from "../parts/acts.js";
import {
  Avatar,
  type Children,
  Fact,
  Loaded,
  lines,
  Mark,
  Notice,
  Tag,
  type Tone,
} from "../parts/common.js";
import { Icon } from "../parts/icons.js";
import { Findings, Operation, StatusTag, Value } from "../parts/operation.js";
import { When } from "../parts/time.js";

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

function Head({ agent, id, since, tag, children }: HeadProps) {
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

function Quorum({ view }: { view: RequestView }) {
  const { approvers, approvedBy, quorum, rejection, status, expires } = view;
  const names = useNames();
  return (
    <div class="quorum">
      <p>
        <strong>
          {approvedBy.length} of {quorum} {quorum === 1 ? "approval" : "approvals"}
        </strong>
        {(status === "pending" || status === "approved") && (
          <span>
            Expires <When at={expires} />
          </span>
        )}
      </p>
      <ul aria-label="Who may decide">
        {approvers.map((person) => {
          const [tone, icon, text] =
            rejection?.person === person
              ? (["bad", "cross", "rejected"] as const)
              : approvedBy.includes(person)
                ? (["good", "check", "approved"] as const)
                : (["quiet", "pen", status === "pending" ? "may decide" : "did not sign"] as const);
          return (
            <li key={person}>
              <Mark tone={tone} icon={icon} />
              {names.person(person)} <small>{text}</small>
            </li>
          );
        })}
      </ul>
    </div>
  );
}

const FATES = {
  pending: "",
  approved: "Approved. The agent can now retry this very operation, once.",
  used: "Approved, and the agent has used the approval.",
  rejected: "Rejected. The agent is blocked from this very operation until the request expires.",
  expired: "This request has ended. The agent must ask again.",
  void: "This request was replaced, or made void by a recovery.",
};

function Request({ view }: { view: RequestView }) {
  const { requestId: id, agent, status, rejection } = view;
  const { person } = useSession();
  const names = useNames();
  const effects = view.effects ?? [view];
  const advice = names.action(view.action);
  const decides = view.approvers.includes(person) && ["pending", "approved"].includes(status);
  const approves = decides && status === "pending" && !view.approvedBy.includes(person);
  return (
    <>
      <Head agent={agent} id={id} since={view.requestedAt} tag={<StatusTag status={status} />}>
        {names.agent(agent)} asks to {names.verb(view.action)}
        {effects.length > 1 && `, and ${effects.length - 1} more`}
      </Head>
      {view.forged && (
        <Notice tone="bad">
          This is not the operation that it would allow, so it cannot be approved. Something else
          has written to the store.
        </Notice>
      )}
      {view.erased && <Notice tone="wait">Its text arguments have been erased.</Notice>}
      {effects.map((effect, index) => (
        <Operation key={index} effect={effect} />
      ))}
      <dl class="facts">
        <Fact name="Says it acts for">{view.requestedBy && visible(view.requestedBy)}</Fact>
        <Fact name="Run">{view.run && visible(view.run)}</Fact>
        <Fact name="Key">{view.key && visible(view.key)}</Fact>
        <Fact name="To take it back">{visible(advice?.withdrawal ?? advice?.recovery ?? "")}</Fact>
        <Fact name="Why rejected">{rejection?.reason && visible(rejection.reason)}</Fact>
      </dl>
      <Quorum view={view} />
      {status !== "pending" && <p class="fate">{FATES[status]}</p>}
      {decides && (
        <div class="buttons">
          {approves && !view.forged && (
            <ActButton act={acts.approve(id)} kind="primary">
              <Icon name="check" />
              Approve
            </ActButton>
          )}
          <ActButton key="reject" act={acts.reject(id)}>
            Reject
          </ActButton>
        </div>
      )}
    </>
  );
}

/** What has been typed outlives a look at another page. */
const unsent = new Map<string, string>();

function Escalation({ view }: { view: EscalationView }) {
  const { escalationId: id, agent, status, question, answer, people } = view;
  const { person } = useSession();
  const names = useNames();
  const [text, setText] = useState(unsent.get(id) ?? "");
  const answers = status === "open" && (people.includes(person) || names.isYours(agent));
  const isOvertaken = status !== "open" && text !== "" && tidied(text) !== answer?.text;
  const to = [...people.map(names.person), ...view.agents.map(names.agent)];
  return (
    <>
      <Head agent={agent} id={id} since={view.askedAt} tag={<StatusTag status={status} />}>
        {names.agent(agent)} has a question
      </Head>
      <blockquote class="question">{lines(question ?? "The question has been erased.")}</blockquote>
      {view.operation && <Operation effect={view.operation} />}
      <dl class="facts">
        <Fact name="Put to">{to.join(", ")}</Fact>
        <Fact name="Why">{visible(view.why)}</Fact>
        <Fact name="Lapses">{view.expires && <When at={view.expires} />}</Fact>
        {answer && (
          <Fact
            name={answer.signed ? names.person(answer.by) : `${names.agent(answer.by)}, unsigned`}
          >
            <blockquote>{lines(answer.text ?? "The answer has been erased.")}</blockquote>
          </Fact>
        )}
      </dl>
      {(answers || isOvertaken) && (
        <label class="field">
          <span>{answers ? "Your answer" : "Your answer, which was not sent"}</span>
          <textarea
            rows={4}
            value={text}
            onInput={({ currentTarget: { value } }) => {
              unsent.set(id, value);
              setText(value);
            }}
          />
          <small>{GRANTS_NOTHING}</small>
        </label>
      )}
      {answers && (
        <div class="buttons">
          <ActButton act={acts.answer(id, tidied(text))} kind="primary" disabled={!tidied(text)}>
            Answer
          </ActButton>
        </div>
      )}
    </>
  );
}

function Remedies({ attention }: { attention: Attention }) {
  const { kind, agent, operationId: id = "", command } = attention;
  const name = useNames().agent(agent);
  const choices = (): [string, acts.Act][] => {
    if (kind === "suspended") return [[`Resume ${name}`, acts.resume(agent, name)]];
    if (kind === "withdrawal") return [["It has been taken back", acts.closeWithdrawal(id)]];
    if (command.startsWith("grantbook withdraw")) return [["Take it back", acts.withdraw(id)]];
    return [
      ["It succeeded", acts.resolve(id, "succeeded")],
      ["It failed", acts.resolve(id, "failed")],
      ["It failed, with no effect", acts.resolve(id, "failed", true)],
    ];
  };
  return (
    <div class="buttons">
      {choices().map(([label, act]) => (
        <ActButton key={label} act={act}>
          {label}
        </ActButton>
      ))}
    </div>
  );
}

function Authorised({ id }: { id: string }) {
  return (
    <Loaded from={useQuery<Story>(`stories/${id}`)}>
      {({ steps, outcome }) => (
        <>
          {steps
            .find(({ type }) => type === "operation_started")
            ?.effects?.map((effect, index) => (
              <Operation key={index} effect={effect} />
            ))}
          <dl class="facts">
            <Fact name="Outcome">
              <StatusTag status={outcome} />
            </Fact>
            {steps.map(
              ({ position, error }) =>
                error !== undefined && (
                  <Fact key={position} name="Error">
                    <Value of={error} />
                  </Fact>
                ),
            )}
          </dl>
        </>
      )}
    </Loaded>
  );
}

function Doubt({ id, row }: { id: string; row: InboxRow | undefined }) {
  const names = useNames();
  const whole = id.startsWith("op-") && <Authorised key="whole" id={encodeURIComponent(id)} />;
  if (row?.attention === undefined) {
    return (
      <>
        <h2>Nothing is waiting under {visible(id)}</h2>
        {whole}
      </>
    );
  }
  const { agent, action, attention, kind, since, yours } = row;
  const tag = <Tag tone={KINDS[kind].tone}>{KINDS[kind].label}</Tag>;
  return (
    <>
      <Head agent={agent} id={attention.operationId ?? attention.mandate} since={since} tag={tag}>
        {action === undefined
          ? `A mandate of ${names.agent(agent)} is suspended`
          : `${names.agent(agent)} set out to ${names.verb(action)}`}
      </Head>
      <p class="fate">{visible(attention.message)}</p>
      {whole}
      <Findings {...attention} />
      {attention.erased && <p>What the readback found has been erased.</p>}
      {yours && <Remedies attention={attention} />}
    </>
  );
}

export function InboxItem({ id, takesFocus }: { id: string; takesFocus: boolean }) {
  const sheet = useRef<HTMLElement>(null);
  const kind = id.split("-")[0];
  const list = kind === "req" ? "requests" : kind === "esc" ? "escalations" : undefined;
  const reading = useQuery(list ? `${list}/${encodeURIComponent(id)}` : withQuery("inbox", { id }));
  useEffect(() => {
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
