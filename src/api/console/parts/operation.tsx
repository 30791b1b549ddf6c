/** An operation, whole: secrets masked, hidden characters shown, and nothing cut unannounced. */
import type { Difference } from "../../../domain/state/expectation.js";
import { shortened, visible } from "../../../domain/text.js";
import { type RequestView, shortFirst } from "../../../projections/outcomes/requests.js";
import { useNames } from "../data/names.js";
import { Code, Fact, inOrder, lines, Tag, type Tone, useRoom } from "./common.js";

export const RISKS = {
  R0: ["Read only", "quiet"],
  R1: ["Draft", "quiet"],
  R2: ["Reversible", "quiet"],
  R3: ["Material", "wait"],
  R4: ["Prohibited", "bad"],
} as const;

const isLong = (value: unknown) => typeof value === "string" && value.includes("\n");

/** Text stands bare only where that cannot be mistaken: not empty, padded, or like a number. */
const isPlain = (value: unknown): value is string =>
  typeof value === "string" && /^\p{L}(.*\S)?$/u.test(value) && !/^(true|false|null)$/.test(value);

export function Value({ of }: { of: unknown }) {
  if (isLong(of)) return <blockquote>{lines(of as string)}</blockquote>;
  if (isPlain(of)) return <span class="value">{visible(of)}</span>;
  if (Array.isArray(of) && of.length > 0 && of.every(isPlain)) {
    return (
      <ul class="values">
        {of.map((item, index) => (
          <li key={index}>{visible(item)}</li>
        ))}
      </ul>
    );
  }
  const isFlat = !JSON.stringify(of).includes("{");
  return <code class="value">{inOrder(lines(JSON.stringify(of, null, isFlat ? 0 : 2)))}</code>;
}

/** What a row costs to draw, as so many characters. */
const ROW = 40;

/** Each argument, and how many characters come before it. */
function laidOut(args: Effect["args"]) {
  let size = 0;
  const rows = shortFirst(args).map(({ name, value }) => {
    const [start, text] = [size, typeof value === "string" ? value : JSON.stringify(value)];
    size += text.length + ROW;
    return { name, value, text, start };
  });
  return { rows, size };
}

export type Effect = Pick<RequestView, "action" | "resource" | "args" | "secrets">;

export function Operation({ effect }: { effect: Effect }) {
  const { action, resource, args, secrets = [] } = effect;
  const names = useNames();
  const { risk, category } = names.action(action) ?? {};
  const { rows, size } = laidOut(args);
  const { room, fold } = useRoom(size);
  return (
    <div class="operation">
      <div class="operation-title">
        <strong>{names.title(action)}</strong>
        {names.title(action) !== action && <Code>{action}</Code>}
        <span class="tags">
          {category && <Tag>{category.replace("-", " ")}</Tag>}
          {risk && <Tag tone={RISKS[risk][1]}>{RISKS[risk][0]}</Tag>}
        </span>
      </div>
      <dl class="ruled">
        {resource !== undefined && (
          <Fact name="On">
            <Code>{resource}</Code>
          </Fact>
        )}
        {rows
          .filter(({ start }) => start < room)
          .map(({ name, value, text, start }) => (
            <Fact key={name} name={visible(name)}>
              <Value of={start + text.length > room ? shortened(text, room - start) : value} />
            </Fact>
          ))}
        {secrets.map((name) => (
          <Fact key={name} name={visible(name)}>
            <Tag>Secret, never shown</Tag>
          </Fact>
        ))}
      </dl>
      {fold}
    </div>
  );
}

interface Found {
  readonly problem?: string | undefined;
  readonly differences?: readonly Difference[] | undefined;
}

const Side = ({ name, value }: { name: string; value: unknown }) => (
  <Fact name={name}>{value === undefined ? <em>nothing</em> : <Value of={value} />}</Fact>
);

/** What a readback found wrong. */
export const Findings = ({ problem, differences = [] }: Found) => (
  <>
    {problem && <p>{visible(problem)}</p>}
    {differences.map(({ at, expected, observed }) => (
      <div class="operation" key={at}>
        <div class="operation-title">
          <strong>What differs</strong>
          <Code>{at}</Code>
        </div>
        <dl class="ruled">
          <Side name="Authorised" value={expected} />
          <Side name="Found" value={observed} />
        </dl>
      </div>
    ))}
  </>
);

const TONES: Readonly<Record<string, Tone>> = {
  verified: "good",
  approved: "good",
  used: "good",
  answered: "good",
  claimed: "info",
  started: "info",
  pending: "wait",
  open: "wait",
  unknown: "wait",
  unreadable: "wait",
  mismatched: "bad",
  failed: "bad",
  refused: "bad",
  rejected: "bad",
};

export const StatusTag = ({ status }: { status: string }) => (
  <Tag tone={TONES[status]}>{status}</Tag>
);
