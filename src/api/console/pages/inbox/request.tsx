import { visible } from "../../../../domain/text.js";
import { distinct } from "../../../../projections/collections.js";
import type { RequestView } from "../../../../projections/outcomes/requests.js";
import { type Names, useNames } from "../../data/names.js";
import { useSession } from "../../data/session.js";
import { ActButton } from "../../parts/act.js";
import * as acts from "../../parts/acts.js";
import { Fact, Mark, Notice } from "../../parts/common.js";
import { Icon } from "../../parts/icons.js";
import { Operation, StatusTag } from "../../parts/operation.js";
import { When } from "../../parts/time.js";
import { Head } from "./head.js";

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

/** Among several actions, each piece of advice says which it is for. */
function waysBack(names: Names, actions: readonly string[]): string {
  return actions
    .flatMap((id) => {
      const way = names.action(id)?.withdrawal ?? names.action(id)?.recovery;
      if (way === undefined) return [];
      return actions.length > 1 ? `${names.title(id)}: ${visible(way)}` : visible(way);
    })
    .join(". ");
}

export function Request({ view }: { view: RequestView }) {
  const { requestId: id, agent, status, rejection } = view;
  const { person } = useSession();
  const names = useNames();
  const effects = view.effects ?? [view];
  const advice = waysBack(names, distinct(effects.map(({ action }) => action)));
  const isOpen = ["pending", "approved"].includes(status) && !view.erased;
  const decides = isOpen && view.approvers.includes(person);
  const approves = decides && status === "pending" && !view.approvedBy.includes(person);
  return (
    <>
      <Head agent={agent} id={id} since={view.requestedAt} tag={<StatusTag status={status} />}>
        {names.agent(agent)} asks to {names.verbs(effects)}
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
        <Fact name="To take it back">{advice}</Fact>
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
