/** One agent: what it is told, beside what the gate enforces. */
import type { Mark } from "../../../domain/state/authority.js";
import { compareText, counted, visible } from "../../../domain/text.js";
import { grouped, present } from "../../../projections/collections.js";
import type { AgentDetail, MandateRow } from "../../../projections/console/agents.js";
import type { Drift } from "../../../services/drift/drift.js";
import { withQuery } from "../data/client.js";
import { href } from "../data/location.js";
import { type Names, useNames } from "../data/names.js";
import { useQuery } from "../data/query.js";
import { ActButton } from "../parts/act.js";
import * as acts from "../parts/acts.js";
import {
  BackLink,
  Code,
  Loaded,
  Notice,
  PageHeading,
  Mark as Sign,
  Some,
  Tag,
} from "../parts/common.js";
import { Budget, Grant, Prohibition, titlesOf } from "../parts/grants.js";
import { Icon } from "../parts/icons.js";
import { StatusTag } from "../parts/operation.js";
import { Prose } from "../parts/prose.js";
import { fromNow, When } from "../parts/time.js";
import { AgentState } from "./agents.js";

const STATUSES = {
  active: ["In force", "good"],
  not_yet_valid: ["Not yet begun", "quiet"],
  suspended: ["Suspended", "wait"],
  expired: ["Ended", "quiet"],
  revoked: ["Revoked", "bad"],
} as const;

const told = (names: Names, act: string, { by, time, cause }: Mark) =>
  `${act} ${by ? `by ${names.person(by)} ` : ""}${fromNow(time)}${cause ? `: “${visible(cause)}”` : "."}`;

function Mandate({ mandate, isYours }: { mandate: MandateRow; isYours: boolean }) {
  const { id, purpose, status, signed, halted, run, grants, budgets } = mandate;
  const names = useNames();
  const [label, tone] = STATUSES[status];
  const isLive = status !== "revoked" && status !== "expired";
  const allowsFirst = grants.toSorted((a, b) => compareText(a.effect, b.effect));
  const byGrant = grouped(allowsFirst, (row) => row.id);
  const terms = present([
    signed?.by && `Signed by ${names.person(signed.by)}`,
    mandate.window,
    run && `only in run ${visible(run)}`,
  ]);
  return (
    <section class="card mandate">
      <header>
        <div>
          <h3>{visible(purpose ?? id)}</h3>
          <small>{terms.join(", ")}</small>
        </div>
        <Tag tone={tone}>{label}</Tag>
      </header>
      {halted && <p>{told(names, status === "revoked" ? "Revoked" : "Suspended", halted)}</p>}
      <Some of={byGrant} class="rules">
        {(rows) => (
          <Grant key={rows[0].id} rows={rows}>
            {isYours && byGrant.length > 1 && (
              <ActButton
                act={acts.revoke(rows[0].id)}
                kind="small"
                aria-label={`Revoke ${rows[0].id}`}
              >
                Revoke
              </ActButton>
            )}
          </Grant>
        )}
      </Some>
      <Some of={mandate.revokedGrants} class="rules">
        {(mark) => (
          <li class="rule" key={mark.id}>
            <Sign tone="quiet" icon="cross" />
            <p>{told(names, `${mark.id} was revoked`, mark)}</p>
          </li>
        )}
      </Some>
      {isLive && budgets.map((balance) => <Budget key={balance.name} balance={balance} />)}
      <footer>
        <Code>{id}</Code>
        {isYours && isLive && (
          <ActButton act={acts.revoke(id)} kind="small danger" aria-label={`Revoke mandate ${id}`}>
            Revoke mandate
          </ActButton>
        )}
      </footer>
    </section>
  );
}

function Findings({ drift: { findings, files, caveats } }: { drift: Drift }) {
  const verdict =
    files.length === 0
      ? "The server has no instruction file of this agent to check."
      : `No drift found in ${counted(files.length, "instruction file")}.`;
  return (
    <div class="card">
      {findings.length > 0 && <h3>Its hand-written instructions have drifted</h3>}
      {findings.length === 0 && (
        <div class="rule">
          <Sign tone={files.length > 0 ? "good" : "quiet"} icon={files.length ? "check" : "dot"} />
          <p>{verdict}</p>
        </div>
      )}
      <Some of={findings} class="rules">
        {({ file, line, kind, severity, text, message, mend }) => (
          <li class="rule" key={`${file} ${line} ${kind} ${message}`}>
            <Sign tone={severity === "error" ? "bad" : "wait"} icon="alert" />
            <div>
              {text && <q>{visible(text)}</q>}
              <p>{visible(present([message, mend.text]).join(" "))}</p>
              <Code>{`${file}:${line}`}</Code>
            </div>
          </li>
        )}
      </Some>
      {caveats.map((caveat) => (
        <small key={caveat}>{visible(caveat)}</small>
      ))}
    </div>
  );
}

function Enforced({ agent }: { agent: AgentDetail }) {
  const { id, mandates, prohibitions, inFlight } = agent;
  const names = useNames();

  return (
    <div class="column">
      <h2 class="label">What the gate enforces</h2>
      {mandates.length === 0 && <p class="card">No mandate yet, so the gate blocks everything.</p>}
      <Some of={mandates} class="column">
        {(mandate) => (
          <li key={mandate.id}>
            <Mandate mandate={mandate} isYours={names.isYours(id)} />
          </li>
        )}
      </Some>
      {prohibitions.length > 0 && <h2 class="label">Never</h2>}
      <Some of={prohibitions} class="card rules">
        {(row) => <Prohibition row={row} />}
      </Some>
      {inFlight.length > 0 && <h2 class="label">In flight</h2>}
      <Some of={inFlight} class="card rules">
        {({ operationId, effects, startedAt, outcome }) => (
          <li class="rule" key={operationId}>
            <div>
              <a href={href("history", operationId)}>
                {titlesOf(
                  names,
                  effects.map(({ action }) => action),
                )}
              </a>
              <p>
                Started <When at={startedAt} />
              </p>
            </div>
            <StatusTag status={outcome} />
          </li>
        )}
      </Some>
    </div>
  );
}

export function AgentPage({ id }: { id: string }) {
  const names = useNames();
  const name = names.agent(id);
  const path = `agents/${encodeURIComponent(id)}`;
  const reading = useQuery<AgentDetail>(path);
  const identity = useQuery<{ text: string }>(`${path}/identity`);
  const drift = useQuery<Drift>(withQuery("drift", { agent: id }));
  const agent = reading.data;
  const controls = agent && names.isYours(id);
  const stewards = present([agent?.card.owner, agent?.card.deputy]).map(names.person);
  return (
    <>
      <BackLink page="agents">Agents</BackLink>
      <PageHeading title={name} lead={agent?.card.purpose && visible(agent.card.purpose)}>
        <a class="button" href={href("history", undefined, { agent: id })}>
          History
        </a>
        {controls && (agent.stop || agent.suspended > 0) && (
          <ActButton key="resume" act={acts.resume(id, name)} kind="primary">
            Resume
          </ActButton>
        )}
        {controls && !agent.stop && (
          <ActButton key="stop" act={acts.stop(id, name)} kind="danger">
            <Icon name="pause" />
            Stop
          </ActButton>
        )}
      </PageHeading>
      <Loaded from={reading}>
        {(agent) => (
          <>
            <p class="byline">
              <AgentState row={agent} />
              <span>
                Owned by {stewards[0]}
                {stewards[1] && `, with ${stewards[1]} as deputy`} · <Code>{id}</Code>
              </span>
            </p>
            {agent.stop && <Notice tone="wait">{told(names, "Stopped", agent.stop)}</Notice>}
            {agent.card.mode === "observe" && (
              <Notice tone="info">
                Hooks, the MCP gate and guards record this agent’s refusals without enforcing them.
              </Notice>
            )}
            <div class="halves">
              <Enforced agent={agent} />
              <section class="column">
                <h2 class="label">What {name} is told</h2>
                <Loaded from={drift}>{(found) => <Findings drift={found} />}</Loaded>
                <div class="sheet">
                  <Loaded from={identity}>{({ text }) => <Prose text={text} />}</Loaded>
                </div>
              </section>
            </div>
          </>
        )}
      </Loaded>
    </>
  );
}
