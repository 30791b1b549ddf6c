/** Who may do what, now or at any moment of the past. */
import { useState } from "preact/hooks";
import { counted, visible } from "../../../domain/text.js";
import type { ActionRow } from "../../../projections/console/directory.js";
import type { MatrixRow, Standing } from "../../../projections/console/matrix.js";
import { capitalised } from "../../../projections/markdown.js";
import type { At } from "../../../services/history/standpoint.js";
import { type Page, withQuery } from "../data/client.js";
import { href, type Place, setFilter } from "../data/location.js";
import { useQuery } from "../data/query.js";
import {
  Avatar,
  Empty,
  Loaded,
  Notice,
  PageHeading,
  Pager,
  Scroller,
  Some,
} from "../parts/common.js";
import { Dialog } from "../parts/dialog.js";
import { Field } from "../parts/filters.js";
import { Grant, Prohibition } from "../parts/grants.js";
import { Icon, type IconName } from "../parts/icons.js";
import { RISKS } from "../parts/operation.js";
import { fullTime } from "../parts/time.js";

interface Matrix extends Page<MatrixRow> {
  readonly actions: readonly ActionRow[];
  readonly moreActions: number;
  readonly at?: At;
}

const PAGE_SIZE = 25;

const STANDINGS: Record<Standing, readonly [label: string, icon: IconName]> = {
  allow: ["Allowed", "check"],
  limited: ["Allowed within limits", "check"],
  ask: ["Needs approval", "ask"],
  paused: ["Not in force", "pause"],
  never: ["Never", "never"],
  none: ["Not granted", "dot"],
};

const titleOf = ({ id, name }: ActionRow) => visible(name === id ? id : capitalised(name));

const Glyph = ({ standing }: { standing: Standing }) => (
  <span class={`standing ${standing}`}>
    <Icon name={STANDINGS[standing][1]} />
  </span>
);

interface Cell {
  readonly row: MatrixRow;
  readonly action: ActionRow;
}

function Terms({ cell: { row, action }, onClose }: { cell: Cell; onClose(): void }) {
  const about = <Rule extends { readonly actions: readonly string[] }>(rules: readonly Rule[]) =>
    rules
      .filter(({ actions }) => actions.includes(action.id))
      .map((rule) => ({ ...rule, actions: [action.id] }));
  return (
    <Dialog title={`${visible(row.name)}: ${visible(action.name)}`} onClose={onClose}>
      <Some of={about(row.grants)} class="rules">
        {(grant) => <Grant rows={[grant]} showsMandate />}
      </Some>
      <Some of={about(row.prohibitions)} class="rules">
        {(never) => <Prohibition row={never} />}
      </Some>
      <div class="buttons">
        <button type="button" class="button" onClick={onClose}>
          Close
        </button>
      </div>
    </Dialog>
  );
}

function Grid({ matrix: { items, actions } }: { matrix: Matrix }) {
  const [cell, setCell] = useState<Cell>();
  return (
    <div class="card flush">
      <Scroller label="Permissions by agent and action">
        <table class="matrix">
          <thead>
            <tr>
              <th scope="col">Agent</th>
              {actions.map((action) => (
                <th key={action.id} scope="col" title={action.id}>
                  {titleOf(action)}
                  <small>
                    {action.enforced === false ? "Not enforced" : RISKS[action.risk][0]}
                  </small>
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {items.map((row) => (
              <tr key={row.id}>
                <th scope="row">
                  <a href={href("agents", row.id)}>
                    <Avatar id={row.id} name={visible(row.name)} />
                    <span>{visible(row.name)}</span>
                  </a>
                  {row.observed && <small>Observed only</small>}
                </th>
                {actions.map((action, index) => {
                  const standing = row.cells[index] as Standing;
                  const [label] = STANDINGS[standing];
                  return (
                    <td key={action.id}>
                      {standing === "none" ? (
                        <span role="img" aria-label={label}>
                          <Glyph standing={standing} />
                        </span>
                      ) : (
                        <button
                          type="button"
                          title={label}
                          aria-label={`${visible(row.name)}, ${visible(action.name)}: ${label}`}
                          onClick={() => setCell({ row, action })}
                        >
                          <Glyph standing={standing} />
                        </button>
                      )}
                    </td>
                  );
                })}
              </tr>
            ))}
          </tbody>
        </table>
      </Scroller>
      {cell && <Terms cell={cell} onClose={() => setCell(undefined)} />}
    </div>
  );
}

/** The field holds a time on the reader's clock, and the server would take it as the policy's. */
function instantOf(local: string | undefined): string | undefined {
  const time = new Date(local ?? "");
  return Number.isNaN(time.getTime()) ? local : time.toISOString();
}

export function MatrixPage({ place }: { place: Place }) {
  const { agents, actions, at, after } = place.query;
  const reading = useQuery<Matrix>(
    withQuery("matrix", { agents, actions, at: instantOf(at), after, limit: PAGE_SIZE }),
  );
  return (
    <>
      <PageHeading title="Permissions" lead="Who may do what. Choose a cell to read its terms." />
      <div class="filters">
        <Field place={place} name="agents" label="Agents" />
        <Field place={place} name="actions" label="Actions" />
        <Field place={place} name="at" label="As it stood at" type="datetime-local" />
      </div>
      <Loaded from={reading}>
        {(matrix) => (
          <>
            {matrix.at && (
              <Notice tone="info">
                <span>
                  {matrix.at.future ? "Today’s grants, as they will stand on " : "As it stood on "}
                  <strong>{fullTime(matrix.at.time)}</strong>, after record {matrix.at.position}.
                </span>
                <button type="button" class="link" onClick={() => setFilter(place, { at: "" })}>
                  Back to now
                </button>
              </Notice>
            )}
            {matrix.items.length * matrix.actions.length > 0 ? (
              <Grid matrix={matrix} />
            ) : (
              <Empty icon="permissions" title="Nothing to show">
                No agent or no action fits these filters.
              </Empty>
            )}
            <ul class="legend">
              {Object.entries(STANDINGS).map(([standing, [label]]) => (
                <li key={standing}>
                  <Glyph standing={standing as Standing} />
                  {label}
                </li>
              ))}
            </ul>
            {matrix.moreActions > 0 && (
              <p>Not shown: {counted(matrix.moreActions, "more action")}. Search to find them.</p>
            )}
            <Pager place={place} next={matrix.next} />
          </>
        )}
      </Loaded>
    </>
  );
}
