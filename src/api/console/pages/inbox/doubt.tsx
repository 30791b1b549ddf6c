import { visible } from "../../../../domain/text.js";
import type { Story } from "../../../../projections/audit/story.js";
import type { InboxRow } from "../../../../projections/console/inbox.js";
import type { Attention } from "../../../../projections/outcomes/attention.js";
import { useNames } from "../../data/names.js";
import { useQuery } from "../../data/query.js";
import { ActButton } from "../../parts/act.js";
import * as acts from "../../parts/acts.js";
import { Fact, Loaded, Tag } from "../../parts/common.js";
import { Findings, Operation, StatusTag, Value } from "../../parts/operation.js";
import { Head, KINDS } from "./head.js";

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

export function Doubt({ id, row }: { id: string; row: InboxRow | undefined }) {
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
  const { agent, attention, kind, since, yours } = row;
  const tag = <Tag tone={KINDS[kind].tone}>{KINDS[kind].label}</Tag>;
  return (
    <>
      <Head agent={agent} id={attention.operationId ?? attention.mandate} since={since} tag={tag}>
        {attention.effects === undefined
          ? `A mandate of ${names.agent(agent)} is suspended`
          : `${names.agent(agent)} set out to ${names.verbs(attention.effects)}`}
      </Head>
      <p class="fate">{visible(attention.message)}</p>
      {whole}
      <Findings {...attention} />
      {attention.erased && <p>What the readback found has been erased.</p>}
      {yours && <Remedies attention={attention} />}
    </>
  );
}
