/** The review, for a terminal. */
import { counted, visible } from "../../domain/text.js";
import { grouped, present } from "../collections.js";
import type { ReviewItem } from "./review.js";

const TITLES: Record<ReviewItem["kind"], string> = {
  ungated: "Ungated access with no mandate behind it",
  card: "Cards past their review date",
  ending: "Mandates about to end",
  approvals: "Approved again and again",
  unused: "Unused grants",
  recovery: "Recovery routes never tried",
};

const MOST_OF_A_KIND = 50;

/** The YAML keeps its own indentation, so that it can be copied as it stands. */
const describeItem = ({ id, message, proposal, command, yaml }: ReviewItem): string[] => [
  `  ${id}`,
  ...present([message, proposal, command]).map((line) => `    ${line}`),
  ...(yaml === undefined ? [] : ["", ...yaml.trimEnd().split("\n")]),
  "",
];

export function describeReview(items: readonly ReviewItem[]): string[] {
  if (items.length === 0) return ["Nothing to review."];
  const sections = grouped(items, ({ kind }) => kind).flatMap((group) => [
    `${TITLES[group[0].kind]}: ${group.length}`,
    "",
    ...group.slice(0, MOST_OF_A_KIND).flatMap(describeItem),
    ...(group.length > MOST_OF_A_KIND
      ? [`  And ${group.length - MOST_OF_A_KIND} more. Name an agent, or give --json.`, ""]
      : []),
  ]);
  const closing = `${counted(items.length, "item")}. Nothing was changed. To close one as it stands: grantbook attest ITEM --note TEXT`;
  return [...sections, closing].map(visible);
}
