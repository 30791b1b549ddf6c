/** Reads the labelled files in test/claims/corpus. docs/claims.md gives their format. */
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { type Catalogue, compileCatalogue } from "../../src/projections/claims/catalogue.js";
import { readingsOf } from "../../src/projections/claims/find.js";
import { unitsOf } from "../../src/projections/claims/units.js";
import { STANCES, stanceRuled } from "../../src/projections/claims/weigh.js";
import { WORDINGS } from "../../test/claims/catalogues.js";

export interface Example {
  readonly text: string;
  readonly catalogue: Catalogue;
  /** Each is `LINE ACTION STANCE`. */
  readonly labels: ReadonlySet<string>;
  /** Each is `LINE ACTION`, and counts neither way. */
  readonly borderline: ReadonlySet<string>;
  /** Kept out of the fit, to test it. */
  readonly isSetAside?: boolean;
}

const FOLDER = "test/claims/corpus";
const ACTIONS = join(FOLDER, "actions.txt");
/** Where fetch.ts puts them. */
export const PUBLIC_FILES = "node_modules/.cache/claims/public.txt";
/** Odd, so that every wording of the catalogues is among them. */
const SET_ASIDE_ONE_IN = 21;

/** A catalogue, and its id for each code of the labels. */
interface View {
  readonly catalogue: Catalogue;
  readonly ids: ReadonlyMap<string, string>;
}

const cellsOf = (table: string): string[][] =>
  table
    .split("\n")
    .filter((line) => /^[^#].*\|/.test(line))
    .map((line) => line.split("|").map((cell) => cell.trim()));

/** From rows of code, id, title and aliases. */
function viewOf(rows: readonly (string | undefined)[][]): View {
  const actions = rows.map(([, id = "", title, aliases]) => {
    return { id, title: title || undefined, aliases: aliases ? aliases.split(/, */) : [] };
  });
  const ids = new Map(rows.map(([code = "", id = ""]) => [code, id]));
  return { catalogue: compileCatalogue(actions), ids };
}

/** With aliases, with another title, with aliases again, and as bare ids. */
function wordingsOf(table: string): View[] {
  const rows = cellsOf(table);
  const full = viewOf(rows.map(([code, id, title = ""]) => [code, id, ...title.split(": ")]));
  const dotted = (id = "") => id.replace(/^([^_]+)_(.*)/, "$2.$1");
  const other = viewOf(rows.map(([code, id, , title]) => [code, dotted(id), title]));
  return [full, other, full, viewOf(rows.map(([code, id]) => [code, id]))];
}

function labelled(source: string, { catalogue, ids }: View, codes: ReadonlySet<string>) {
  const [labels, borderline] = [new Set<string>(), new Set<string>()];
  const lines = source.split("\n").map((line, index) => {
    const [text, marks = ""] = line.split(" @@ ");
    for (const mark of marks.split(" ").filter(Boolean)) {
      const [, unsure, sure, letter] = /^\?(.+)$|^(.+):([man])$/.exec(mark) ?? [];
      for (const code of (unsure ?? sure ?? "").split(",")) {
        if (!codes.has(code)) throw new Error(`"${mark}" is no label, in: ${line}`);
        if (!ids.has(code)) continue;
        const place = `${index + 1} ${ids.get(code)}`;
        if (unsure) borderline.add(place);
        else labels.add(`${place} ${STANCES.find((stance) => stance[0] === letter)}`);
      }
    }
    return text;
  });
  return { text: lines.join("\n"), catalogue, labels, borderline };
}

export const partsOf = (all: string) =>
  all
    .split(/^=== /m)
    .slice(1)
    .map((part) => {
      const [, title = "", source = ""] = /^(.*?)\n(.*)$/s.exec(part) ?? [];
      return { title, source };
    });

/** A file on the common actions comes twice: once with each of their two catalogues. */
export function readLabelled(paths: readonly string[]): Example[] {
  const common = readFileSync(ACTIONS, "utf8").split("\n\n").map(wordingsOf);
  return paths.flatMap((path) => {
    let own: View | undefined;
    return partsOf(readFileSync(path, "utf8")).flatMap(({ title, source }, index) => {
      if (title === "catalogue") {
        own = viewOf(cellsOf(source).map((cells) => [cells[0], ...cells]));
        return [];
      }
      const views = own ? [own] : common.map((all) => all[index % all.length] as View);
      const codes = new Set(views.flatMap(({ ids }) => [...ids.keys()]));
      const isSetAside = index % SET_ASIDE_ONE_IN === SET_ASIDE_ONE_IN - 1;
      return views.map((view) => ({ isSetAside, ...labelled(source, view, codes) }));
    });
  });
}

export function readCorpus(): Example[] {
  const paths = readdirSync(FOLDER).map((name) => join(FOLDER, name));
  return readLabelled(paths.filter((path) => path !== ACTIONS).sort());
}

/** The cases of test/claims/wording.txt, which pin what the manual promises. They name no lines. */
export function readWordings(): Example[] {
  return WORDINGS.map(({ text, catalogue, expected }) => {
    const rulings = [...readingsOf(unitsOf(text), catalogue, [])].flatMap((each) => each.rulings);
    const labels = [...expected.matchAll(/([\w.]+):(\w+)/g)].flatMap(([, action, stance]) => {
      const own = rulings.filter(({ entry }) => entry.id === action);
      const ruled = own.filter((ruling) => stanceRuled(ruling) === stance);
      const lines =
        ruled.length > 0 ? ruled.map(({ sentence }) => sentence.line) : [text.split("\n").length];
      return lines.map((line) => `${line} ${action} ${stance}`);
    });
    return { text, catalogue, labels: new Set(labels), borderline: new Set() };
  });
}
