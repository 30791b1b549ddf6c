/** Checks the files that Claude Code reads as instructions against its permission rules. */
import { existsSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { listed } from "../../domain/text.js";
import type { Unit } from "../../projections/claims/units.js";
import { withAcceptances } from "../../projections/drift/acceptance.js";
import { judgeSubject, judgeSweep } from "../../projections/drift/claude/contradictions.js";
import { hostWith } from "../../projections/drift/claude/host.js";
import { subjectsIn } from "../../projections/drift/claude/subjects.js";
import type { Finding } from "../../projections/drift/finding.js";
import { frontMatterEnd } from "../../projections/identity/outline.js";
import { absolutePath } from "../files/markdown-file.js";
import type { Checked } from "./against-policy.js";
import { readSettings, type SettingsFiles } from "./claude-settings.js";
import { checking, isProse, matching, realPath, shownPath, within } from "./reading.js";

const MEMORY_FILES = ["CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md", "AGENTS.md"];
const MAX_HOPS = 4;

const importsIn = (units: readonly Unit[], folder: string): string[] =>
  units
    .filter(({ kind }) => kind !== "code")
    .flatMap(({ text }) => [...text.replace(/`[^`]*`/g, "").matchAll(/(?<!\S)@(\S{1,250})/g)])
    .map(([, name = ""]) => absolutePath(folder, name.replace(/#.*|[.,;:)]+$/, "")))
    .filter((path) => isProse(path) && existsSync(path) && statSync(path).isFile());

export function againstSettings(found: SettingsFiles, named: readonly string[]): Checked {
  const { root } = found;
  const settings = readSettings(found);
  const host = hostWith(settings);
  const usual = () => [
    ...MEMORY_FILES.map((file) => join(root, file)).filter((path) => existsSync(path)),
    ...matching(root, ".claude/rules/**/*.md"),
  ];
  const queue = (named.length > 0 ? named : usual()).map((path) => ({ path, hops: 0 }));
  const files = new Map<string, string>();
  const outside = new Set<string>();
  const findings: Finding[][] = [[...settings.ignored]];
  for (const { path, hops } of queue) {
    const [real, file] = [realPath(path), shownPath(root, path)];
    // A repository must not get someone's private files quoted in a report.
    if (!named.includes(path) && within(root, real) === undefined) outside.add(file);
    if (files.has(real) || outside.has(file)) continue;
    files.set(real, file);
    const check = (source: string): Finding[] => {
      const { prose, subjects } = subjectsIn(source, settings.rules);
      if (hops < MAX_HOPS)
        for (const each of importsIn(prose.units, dirname(path)))
          queue.push({ path: each, hops: hops + 1 });
      // A rule that is loaded only for some paths speaks only of those.
      const isLocal = /^paths:/m.test(source.slice(0, frontMatterEnd(source)));
      const narrowed = subjects.map((each) =>
        isLocal ? { ...each, isPart: true, isVague: true } : each,
      );
      const sweeps = isLocal ? [] : prose.blankets.flatMap((each) => judgeSweep(each, host));
      const swept = new Set(sweeps.map(({ line, text }) => line + text));
      const particular = narrowed
        .filter(({ claim }) => !swept.has(claim.line + claim.text))
        .flatMap((each) => judgeSubject(each, host));
      return withAcceptances([...sweeps, ...particular], source, prose.units).map((remark) => ({
        ...remark,
        file,
      }));
    };
    findings.push(checking({ path, file }, check));
  }
  const compared = listed(
    found.paths.map((path) => shownPath(root, path)),
    "and",
  );
  return {
    files: [...files.values()],
    findings: findings.flat(),
    caveats: [
      `There is no Grantbook policy here, so the files were compared with ${compared}. Personal and managed settings were not read.`,
      ...settings.caveats,
      ...[...outside].map(
        (file) => `${file} lies outside the project, and was not read. Name it to have it checked.`,
      ),
    ],
  };
}
