/** The small pieces that every page is made of. */
import type { ComponentChildren } from "preact";
import { useEffect, useState } from "preact/hooks";
import { visible } from "../../../domain/text.js";
import { announceChange } from "../data/live.js";
import { href, type Place } from "../data/location.js";
import type { Reading } from "../data/query.js";
import { Icon, type IconName } from "./icons.js";

export type Tone = "good" | "wait" | "bad" | "info" | "quiet";

export interface Children {
  children?: ComponentChildren;
}

export const Tag = ({ tone = "quiet", children }: { tone?: Tone } & Children) => (
  <span class={`tag ${tone}`}>{children}</span>
);

export const Mark = ({ tone, icon }: { tone: Tone; icon: IconName }) => (
  <span class={`mark ${tone}`}>
    <Icon name={icon} />
  </span>
);

const RIGHT_TO_LEFT =
  /([\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc\u{10800}-\u{10fff}\u{1e800}-\u{1efff}]+)/u;

/** Left alone, right-to-left words trade places: `mv A B` would be drawn as `mv B A`. */
export const inOrder = (text: string) =>
  text.split(RIGHT_TO_LEFT).map((part, at) => (at % 2 ? <bdi key={at}>{part}</bdi> : part));

export const Code = ({ children }: { children: string }) => (
  <code>{inOrder(visible(children))}</code>
);

/** Someone's own words, line by line, with nothing hidden. */
export const lines = (text: string): string => text.split("\n").map(visible).join("\n");

export const Notice = ({ tone, children }: { tone: Tone } & Children) => (
  <div class={`notice ${tone}`} role={tone === "bad" ? "alert" : undefined}>
    {children}
  </div>
);

export function Avatar({ id, name }: { id: string; name: string }) {
  const hue = [...id].reduce((sum, letter) => (sum * 7 + letter.charCodeAt(0)) % 997, 0) % 6;
  return (
    <span class={`avatar hue-${hue}`} aria-hidden="true">
      {[...name][0]?.toUpperCase()}
    </span>
  );
}

export function useTitle(title: string): void {
  useEffect(() => {
    document.title = `${title} · Grantbook`;
  }, [title]);
}

interface HeadingProps extends Children {
  title: string;
  above?: ComponentChildren;
  lead?: ComponentChildren;
}

export function PageHeading({ title, above, lead, children }: HeadingProps) {
  useTitle(title);
  return (
    <header class="page-heading">
      <div>
        {above && <p class="above">{above}</p>}
        <h1>{title}</h1>
        {lead && <p class="lead">{lead}</p>}
      </div>
      {children && <div class="buttons">{children}</div>}
    </header>
  );
}

export const BackLink = ({ page, children }: { page: string } & Children) => (
  <a class="back" href={href(page)}>
    <Icon name="back" />
    {children}
  </a>
);

export const Empty = ({ icon, title, children }: { icon: IconName; title: string } & Children) => (
  <div class="empty">
    <Mark tone="good" icon={icon} />
    <h2>{title}</h2>
    <p>{children}</p>
  </div>
);

/** An earlier answer stays up beside an error, so that a failed refresh takes nothing away. */
export function Loaded<A>(props: { from: Reading<A>; children: (data: A) => ComponentChildren }) {
  const { data, error, isStale } = props.from;
  return (
    <>
      {error !== undefined && (
        <Notice tone="bad">
          <span>{visible(error)}</span>
          <button type="button" class="link" onClick={announceChange}>
            Try again
          </button>
        </Notice>
      )}
      {data !== undefined ? (
        <div class="loaded" aria-busy={isStale === true}>
          {props.children(data)}
        </div>
      ) : (
        error === undefined && <div class="loading" role="status" aria-label="Loading" />
      )}
    </>
  );
}

interface PagerProps {
  place: Place;
  next: string | number | undefined;
  labels?: readonly [first: string, next: string];
}

export function Pager({ place, next, labels = ["First page", "Next page"] }: PagerProps) {
  const to = (after: PagerProps["next"]) => href(place.page, undefined, { ...place.query, after });
  if (place.query.after === undefined && next === undefined) return null;
  return (
    <nav class="pager" aria-label="Pages">
      {place.query.after !== undefined && (
        <a class="button" href={to(undefined)}>
          {labels[0]}
        </a>
      )}
      {next !== undefined && (
        <a class="button" href={to(next)}>
          {labels[1]}
          <Icon name="next" />
        </a>
      )}
    </nav>
  );
}

/** A wide table scrolls inside this, by keyboard too, and never takes the page sideways. */
export const Scroller = ({ label, children }: { label: string } & Children) => (
  // biome-ignore lint/a11y/noNoninteractiveTabindex: a region that scrolls must take focus
  <section class="scroller" aria-label={label} tabIndex={0}>
    {children}
  </section>
);

export const Fact = ({ name, children }: { name: string } & Children) =>
  children ? (
    <div>
      <dt>{name}</dt>
      <dd>{children}</dd>
    </div>
  ) : null;

const FIRST_CHARACTERS = 20_000;

/** Drawn at once, the largest operation would freeze the tab. `fold` is absent once all is shown. */
export function useRoom(needed: number) {
  const [room, setRoom] = useState(FIRST_CHARACTERS);
  const fold = needed > room && (
    <Notice tone="wait">
      <span>
        This is long, and {Math.ceil(100 - (100 * room) / needed)}% of it is not yet shown.
      </span>
      <button type="button" class="link" onClick={() => setRoom(4 * room)}>
        Show more
      </button>
    </Notice>
  );
  return { room, fold };
}

const AT_A_TIME = 25;

/** A list of any length, which unfolds on request. */
export function Some<Item>(props: {
  of: readonly Item[];
  class: string;
  children: (item: Item) => ComponentChildren;
}) {
  const [count, setCount] = useState(AT_A_TIME);
  const rest = props.of.length - count;
  if (props.of.length === 0) return null;
  return (
    <ul class={props.class}>
      {props.of.slice(0, count).map(props.children)}
      {rest > 0 && (
        <li>
          <button type="button" class="link" onClick={() => setCount(2 * count)}>
            Show more of the other {rest}
          </button>
        </li>
      )}
    </ul>
  );
}
