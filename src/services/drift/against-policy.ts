/** Checks agents' instruction files against a table. */
import { existsSync } from "node:fs";
import { basename } from "node:path";
import type { Table, TableAgent } from "../../domain/gate/table.js";
import { entryOf } from "../../domain/memo.js";
import { GrantbookError } from "../../domain/refusal.js";
import { fileName, type WrittenIdentity } from "../../domain/state/activity.js";
import { quoted, visible } from "../../domain/text.js";
import { sha256 } from "../../ledger/crypto.js";
import { type Catalogue, compileCatalogue } from "../../projections/claims/catalogue.js";
import { findClaims, type Prose } from "../../projections/claims/find.js";
import { present } from "../../projections/collections.js";
import { withAcceptances } from "../../projections/drift/acceptance.js";
import { blocksIn, staleBlock, strangersBlock } from "../../projections/drift/blocks.js";
import { contradictionsIn } from "../../projections/drift/contradictions.js";
import type { Finding } from "../../projections/drift/finding.js";
import { type Standings, standingsOf } from "../../projections/drift/standing.js";
import {
  agentsAsApprovers,
  bareReportingLines,
  LABELLED,
  retiredPhrases,
  sentencesIn,
  titlesIn,
  wrongIdentities,
} from "../../projections/drift/statements.js";
import { readInstructions, syncFiles } from "../files/instruction-files.js";
import { absolutePath } from "../files/replace-file.js";
import { orphansOf } from "../files/sync.js";
import { actionsOf } from "./claims.js";
import {
  checking,
  type Instructions,
  instructionsOf,
  realPath,
  shownPath,
  unreadable,
  withImports,
} from "./reading.js";

export interface Basis {
  readonly root: string;
  readonly table: Table;
  readonly now: number;
  /** The blocks that the ledger has written, if there is one. */
  readonly written?: ReadonlyMap<string, WrittenIdentity>;
}

export interface Checked {
  readonly files: readonly string[];
  readonly findings: readonly Finding[];
  /** What the check could not see. */
  readonly caveats: readonly string[];
}

export interface Text extends Instructions {
  readonly source: string;
}

const catalogues = new WeakMap<Table, Catalogue>();

export function proseOf(table: Table, agent: string, { source, file }: Text): Prose {
  const catalogue = entryOf(catalogues, table, () => compileCatalogue(actionsOf(table.authority)));
  const names = present([agent, table.agent(agent)?.card.name]);
  return findClaims(source, catalogue, { names, path: file });
}

/** Judges the hand-written text of any file for any agent of this table. */
export function judgeWith(table: Table, now: number) {
  const { authority } = table;
  const standings = new Map<string, Standings>();
  return (agent: string, { file, source, readers }: Text, prose: Prose): Finding[] => {
    const own = entryOf(standings, agent, () =>
      standingsOf(table, table.agent(agent) as TableAgent, now),
    );
    const sentences = sentencesIn(prose.units);
    // A skill's name and title are its own, and not its agent's.
    const isSkill = basename(file) === "SKILL.md";
    const remarks = [
      ...contradictionsIn(prose, table, own),
      ...wrongIdentities(
        isSkill ? sentences.filter(({ text }) => !LABELLED.test(text)) : sentences,
        isSkill ? [] : titlesIn(prose.units, source),
        authority,
        { agent, readers },
      ),
      ...agentsAsApprovers(sentences, authority, agent),
      ...bareReportingLines(sentences, authority, agent),
      ...retiredPhrases(prose.units, sentences, authority),
    ];
    return withAcceptances(remarks, source, prose.units).map((remark) => ({
      ...remark,
      file,
      agent,
    }));
  };
}

/** A file that no card lists is for the agent that was named, or else the only one that it can be for. */
function readersOf({ table }: Basis, path: string): string[] {
  const { agents } = table.authority;
  const owners = [...blocksIn(readInstructions(path)).keys()].filter((id) => agents.has(id));
  if (owners.length > 0) return owners;
  if (agents.size === 1) return [...agents.keys()];
  throw new GrantbookError(
    "bad_input",
    `No agent lists ${visible(path)} under files or scan. Name one with --agent.`,
  );
}

/** What `sync` would change, by real path. */
function staleIn({ root, table, now, written = new Map() }: Basis) {
  const orphans = orphansOf(table.authority, written.values());
  return syncFiles({ root, table, now, orphans, write: false })
    .filter(({ status }) => status !== "unchanged")
    .map(({ agent, file: listed, text, message }) => {
      const path = absolutePath(root, listed);
      const file = shownPath(root, path);
      const wasWritten =
        text !== undefined && written.get(fileName(agent, listed))?.textHash === sha256(text);
      const judge = (source: string): Finding[] => [
        {
          ...staleBlock(blocksIn(source).get(agent), { agent, wanted: text, wasWritten }),
          file,
          agent,
        },
      ];
      const findings = () =>
        message
          ? [unreadable(file, message)]
          : existsSync(path)
            ? checking({ path, file }, judge)
            : judge("");
      return { agent, real: realPath(path), findings };
    });
}

/** Adds what the listed files import. It has the readers of the first file that does. */
function addImports(root: string, files: Map<string, Instructions>): string[] {
  const listed = [...files.values()].map(({ path }) => path);
  const loaded = withImports(root, listed, new Set(listed));
  for (const { path, origin } of loaded.files) {
    const { readers } = files.get(realPath(origin)) as Instructions;
    entryOf(files, realPath(path), () => ({ path, file: shownPath(root, path), readers }));
  }
  return loaded.caveats;
}

export function againstPolicy(
  basis: Basis,
  paths: readonly string[],
  only: string | undefined,
): Checked {
  const { root, table, now } = basis;
  const listed = instructionsOf(root, table.authority.agents);
  const outside = addImports(root, listed.files);
  const named = paths.map((path): [string, Instructions] => {
    const known = listed.files.get(realPath(path));
    const readers = new Set(
      only ? [...(known?.readers ?? []), only] : (known?.readers ?? readersOf(basis, path)),
    );
    return [realPath(path), { path, file: known?.file ?? shownPath(root, path), readers }];
  });
  const isMeant = (agent: string) => only === undefined || agent === only;
  const chosen = new Map(paths.length > 0 ? named : listed.files);
  const files = [...chosen.values()].filter(
    ({ path, readers }) => [...readers].some(isMeant) && existsSync(path),
  );
  const stale = staleIn(basis).filter(
    ({ agent, real }) => isMeant(agent) && (paths.length === 0 || chosen.has(real)),
  );
  const orphans = new Set(stale.map(({ agent, real }) => `${agent} ${real}`));
  const judge = judgeWith(table, now);
  const written = files.flatMap((each) =>
    checking(each, (source) => {
      const { file, path, readers } = each;
      const strangers = [...blocksIn(source)].filter(
        ([id]) =>
          table.authority.agents.has(id) &&
          !readers.has(id) &&
          !orphans.has(`${id} ${realPath(path)}`),
      );
      const text = { ...each, source };
      return [...readers].filter(isMeant).flatMap((agent) => [
        ...strangers.map(([other, block]) => ({
          ...strangersBlock(agent, other, block),
          file,
          agent,
        })),
        ...judge(agent, text, proseOf(table, agent, text)),
      ]);
    }),
  );
  return {
    files: files.map(({ file }) => file),
    findings: [...stale.flatMap(({ findings }) => findings()), ...written],
    caveats:
      paths.length > 0
        ? []
        : [
            ...listed.unmatched.map((pattern) => `The pattern ${quoted(pattern)} matches no file.`),
            ...outside,
          ],
  };
}
