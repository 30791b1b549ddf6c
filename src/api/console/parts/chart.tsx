/** Stacked columns, with the same numbers in a table for whoever cannot use the picture. */
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { Scroller } from "./common.js";
import { amount, shortDate } from "./time.js";

export interface Series<Name extends string> {
  readonly name: Name;
  readonly label: string;
}

type Row<Name extends string> = Readonly<Record<Name, number>>;

interface ChartProps<Name extends string> {
  title: string;
  period: string;
  rows: readonly (Row<Name> & { readonly date: string })[];
  series: readonly Series<Name>[];
}

const [HEIGHT, TOP, BOTTOM, LEFT] = [220, 10, 26, 44];
const LABEL_WIDTH = 76;
const MAX_COLUMN_WIDTH = 44;

/** The least of 1, 2, 5, 10, 20 … of which four steps reach the peak. */
function stepFor(peak: number): number {
  const unit = 10 ** Math.max(0, Math.floor(Math.log10(peak / 4)));
  return unit * ([1, 2, 5].find((size) => 4 * size * unit >= peak) ?? 10);
}

/** Drawn at its real width, so that its labels keep their size on a phone. */
function useWidth() {
  const box = useRef<HTMLDivElement>(null);
  const [width, setWidth] = useState(320);
  useLayoutEffect(() => {
    const observer = new ResizeObserver(([entry]) => setWidth(entry?.contentRect.width ?? 0));
    observer.observe(box.current as Element);
    return () => observer.disconnect();
  }, []);
  return [box, width] as const;
}

/** Where each series begins, when they are laid end to end. */
function stacked<Name extends string>(row: Row<Name>, series: readonly Series<Name>[]) {
  let total = 0;
  const parts = series.map((each) => {
    total += row[each.name];
    return { ...each, count: row[each.name], end: total };
  });
  return { total, parts: parts.filter(({ count }) => count > 0) };
}

const told = (parts: readonly { count: number; label: string }[]) =>
  parts.map(({ count, label }) => `${amount(count)} ${label.toLowerCase()}`).join(", ") || "none";

function Columns<Name extends string>({ title, rows, series }: ChartProps<Name>) {
  const [box, width] = useWidth();
  const columns = rows.map((row) => ({ date: row.date, ...stacked(row, series) }));
  const peak = Math.max(1, ...columns.map(({ total }) => total));
  const step = stepFor(peak);
  const ticks = Array.from({ length: Math.ceil(peak / step) + 1 }, (_, index) => index * step);
  const scale = (HEIGHT - TOP - BOTTOM) / (ticks.at(-1) as number);
  const y = (count: number) => HEIGHT - BOTTOM - count * scale;
  const slot = Math.max(1, width - LEFT - 12) / columns.length;
  const thickness = Math.min(MAX_COLUMN_WIDTH, slot * 0.72);
  const every = Math.ceil(LABEL_WIDTH / slot);
  const sum = columns.reduce((all, { total }) => all + total, 0);
  return (
    <div class="plot" ref={box}>
      <svg role="img" aria-label={`${title}: ${sum} in all. The numbers follow.`} height={HEIGHT}>
        {ticks.map((tick) => (
          <g key={tick}>
            <line x1={LEFT} x2={width} y1={y(tick)} y2={y(tick)} />
            <text x={LEFT - 8} y={y(tick) + 4} text-anchor="end">
              {tick.toLocaleString("en", { notation: "compact" })}
            </text>
          </g>
        ))}
        {columns.map(({ date, parts }, index) => (
          <g key={date} transform={`translate(${LEFT + slot * (index + 0.5)})`}>
            <title>{`${shortDate(date)}: ${told(parts)}`}</title>
            {parts.map(({ name, count, end }) => (
              <rect
                key={name}
                class={`series-${name}`}
                x={-thickness / 2}
                y={y(end)}
                width={thickness}
                height={Math.max(1, count * scale - 1)}
                rx="1.5"
              />
            ))}
            {(columns.length - 1 - index) % every === 0 && (
              <text y={HEIGHT - 6} text-anchor="middle">
                {shortDate(date)}
              </text>
            )}
          </g>
        ))}
      </svg>
    </div>
  );
}

export const Chart = <Name extends string>(props: ChartProps<Name>) => (
  <figure class="chart">
    <Columns {...props} />
    <ul class="legend">
      {props.series.map(({ name, label }) => (
        <li key={name}>
          <span class={`swatch series-${name}`} />
          {label}
        </li>
      ))}
    </ul>
    <details>
      <summary>Show the numbers</summary>
      <Scroller label={`${props.title}, as numbers`}>
        <table class="numbers">
          <thead>
            <tr>
              <th scope="col">{props.period}</th>
              {props.series.map(({ name, label }) => (
                <th key={name} scope="col">
                  {label}
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {props.rows.map((row) => (
              <tr key={row.date}>
                <th scope="row">{shortDate(row.date)}</th>
                {props.series.map(({ name }) => (
                  <td key={name}>{amount(row[name])}</td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </Scroller>
    </details>
  </figure>
);

/** One row's series side by side, as shares of its total. */
export function Shares<Name extends string>(props: {
  row: Row<Name>;
  series: readonly Series<Name>[];
}) {
  const { total, parts } = stacked(props.row, props.series);
  const percent = (count: number) => `${(100 * count) / total}%`;
  return (
    <svg class="meter" role="img" aria-label={told(parts)}>
      <title>{told(parts)}</title>
      {parts.map(({ name, count, end }) => (
        <rect
          key={name}
          class={`series-${name}`}
          x={percent(end - count)}
          width={percent(count)}
          height="100%"
        />
      ))}
    </svg>
  );
}
