/** Compares found claims with labels, as sets of line, action and stance. */
import type { Catalogue } from "../../src/projections/claims/catalogue.js";
import type { Claim } from "../../src/projections/claims/find.js";
import type { Example } from "./corpus.js";

type Find = (
  text: string,
  catalogue: Catalogue,
) => readonly Pick<Claim, "line" | "action" | "stance">[];

export function tally<Labelled extends Example>(examples: readonly Labelled[], find: Find) {
  const errors: { kind: "wrong" | "missed"; example: Labelled; key: string }[] = [];
  let [right, wrong, labelled] = [0, 0, 0];
  for (const example of examples) {
    const { text, catalogue, labels, borderline } = example;
    const found = new Map(
      find(text, catalogue).map(({ line, action, stance }) => [
        `${line} ${action} ${stance}`,
        `${line} ${action}`,
      ]),
    );
    for (const [key, place] of found) {
      if (labels.has(key)) right++;
      else if (!borderline.has(place)) {
        wrong++;
        errors.push({ kind: "wrong", example, key });
      }
    }
    for (const key of labels) if (!found.has(key)) errors.push({ kind: "missed", example, key });
    labelled += labels.size;
  }
  const [precision, recall] = [right / (right + wrong), right / labelled];
  return { right, wrong, labelled, precision, recall, errors };
}
