import { useState } from "preact/hooks";
import { visible } from "../../../../domain/text.js";
import { type EscalationView, GRANTS_NOTHING } from "../../../../projections/escalations.js";
import { useNames } from "../../data/names.js";
import { useSession } from "../../data/session.js";
import { ActButton, tidied } from "../../parts/act.js";
import * as acts from "../../parts/acts.js";
import { Fact, lines } from "../../parts/common.js";
import { Operation, StatusTag } from "../../parts/operation.js";
import { When } from "../../parts/time.js";
import { Head } from "./head.js";

/** What has been typed outlives a look at another page. */
const unsent = new Map<string, string>();

export function Escalation({ view }: { view: EscalationView }) {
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
