/** One operation, request or refusal, from the mandate behind it to its readback. */
import { describeBudget, describeScope } from "../../../domain/phrases.js";
import { counted, visible } from "../../../domain/text.js";
import type { Story, StoryGrant, StoryStep } from "../../../projections/audit/story.js";
import { ERASED, OUTCOMES, wholeCallIn } from "../../../projections/audit/story-text.js";
import { present } from "../../../projections/collections.js";
import { href } from "../data/location.js";
import { useNames } from "../data/names.js";
import { useQuery } from "../data/query.js";
import { BackLink, Fact, Loaded, Mark, Notice, PageHeading } from "../parts/common.js";
import { Findings, Operation, StatusTag, Value } from "../parts/operation.js";
import { lookOf, withName } from "../parts/telling.js";
import { fullTime, When } from "../parts/time.js";

function Origin({ grant }: { grant: StoryGrant }) {
  const { id, signer = "", signedAt, purpose, terms, budgets = {}, until } = grant;
  const rule = terms.allow ? `Allow ${terms.allow.join(", ")}` : `Ask for ${terms.ask?.join(", ")}`;
  const said = present([
    `${rule} ${describeScope(terms)}`.trim(),
    terms.otherwise && "otherwise ask",
    ...Object.entries(budgets).map(([name, each]) => `budget ${name}: ${describeBudget(each)}`),
    until && `until ${fullTime(until)}`,
  ]);
  return (
    <li>
      <Mark tone="info" icon="pen" />
      <div>
        <small>
          <When at={signedAt} say={fullTime} /> · #{grant.position}
        </small>
        <strong>
          {useNames().person(signer)} signed grant {id}.
        </strong>
        {purpose && <q>{visible(purpose)}</q>}
        <p>{said.join("; ")}.</p>
      </div>
    </li>
  );
}

function Step({ step, isWhole }: { step: StoryStep; isWhole: boolean }) {
  const { position, time, actor, type, key, sentence, effects, result, error, erased } = step;
  const names = useNames();
  const isBad = step.differences?.length || step.problem || error !== undefined;
  return (
    <li>
      {isBad ? <Mark tone="bad" icon="alert" /> : <Mark {...lookOf(step, actor)} />}
      <div>
        <small>
          <When at={time} say={fullTime} /> · #{position}
          {key && ` · signed with key ${key.slice(0, 8)}`}
        </small>
        <strong>{withName(names, actor, sentence)}</strong>
        {isWhole && effects?.map((effect, index) => <Operation key={index} effect={effect} />)}
        <dl class="facts">
          <Fact name="Result">{result !== undefined && <Value of={result} />}</Fact>
          <Fact name="Error">{error !== undefined && <Value of={error} />}</Fact>
        </dl>
        <Findings {...step} />
        {erased && <p>{ERASED[type] ?? "Its text and JSON arguments have been erased."}</p>}
      </div>
    </li>
  );
}

function Told({ story }: { story: Story }) {
  const { agent, steps, outcome, causes = [], omittedRepeats, requestedBy, run, key } = story;
  const names = useNames();
  return (
    <div class="story">
      <ol class="sheet timeline">
        {story.grants.map((grant) => (
          <Origin key={grant.id} grant={grant} />
        ))}
        {steps.map((step) => (
          <Step
            key={`${step.position} ${step.type}`}
            step={step}
            isWhole={step === wholeCallIn(steps)}
          />
        ))}
      </ol>
      <div class="card">
        <h2 class="label">Where it stands</h2>
        <p>
          <StatusTag status={outcome} />
        </p>
        {present([OUTCOMES[outcome], ...causes]).map((text) => (
          <p key={text}>{text}</p>
        ))}
        {omittedRepeats > 0 && <p>Not shown: {counted(omittedRepeats, "more blocked repeat")}.</p>}
        <dl class="facts">
          <Fact name="Agent">
            {names.isAgent(agent) ? (
              <a href={href("agents", agent)}>{names.agent(agent)}</a>
            ) : (
              visible(agent)
            )}
          </Fact>
          <Fact name="Says it acts for">{requestedBy && visible(requestedBy)}</Fact>
          <Fact name="Run">{run && visible(run)}</Fact>
          <Fact name="Key">{key && visible(key)}</Fact>
        </dl>
        {outcome === "pending" && (
          <a class="button" href={href("inbox", story.requestId)}>
            Open in the inbox
          </a>
        )}
      </div>
    </div>
  );
}

export function StoryPage({ id }: { id: string }) {
  const names = useNames();
  const reading = useQuery<Story>(`stories/${encodeURIComponent(id)}`);
  const story = reading.data;
  const effects = story && wholeCallIn(story.steps)?.effects;
  return (
    <>
      <BackLink page="history">History</BackLink>
      <PageHeading
        title={
          story && effects?.length
            ? `${names.agent(story.agent)}: ${names.verbs(effects)}`
            : visible(id)
        }
        lead={
          story &&
          `The story of ${story.operationId ?? story.requestId ?? `record ${story.position}`}.`
        }
      />
      {story?.fault && <Notice tone="bad">{visible(story.fault)}</Notice>}
      <Loaded from={reading}>{(told) => <Told story={told} />}</Loaded>
    </>
  );
}
