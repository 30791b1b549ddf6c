/** Checks the files that Claude Code reads as instructions against its permission rules. */
import { relative, sep } from "node:path";
import { listed } from "../../domain/text.js";
import { judgeFile } from "../../projections/drift/claude/contradictions.js";
import { hostWith } from "../../projections/drift/claude/host.js";
import type { Reach } from "../../projections/drift/claude/subjects.js";
import type { Finding } from "../../projections/drift/finding.js";
import type { Checked } from "./against-policy.js";
import { claudeFiles, reachOf } from "./claude-files.js";
import { readSettings, type SettingsFiles } from "./claude-settings.js";
import { checking, shownPath, withImports } from "./reading.js";

export function againstSettings(found: SettingsFiles, named: readonly string[]): Checked {
  const { root } = found;
  const settings = readSettings(found);
  const host = hostWith(settings);
  const { top, paths, caveats } =
    named.length > 0
      ? { top: root, paths: named, caveats: [] }
      : claudeFiles(root, settings.excludes);
  const loaded = withImports(top, paths, new Set(named));
  const nameOf = (path: string) =>
    top === root ? shownPath(root, path) : relative(root, path).replaceAll(sep, "/");
  const check = (path: string, reach: Reach): Finding[] => {
    const file = nameOf(path);
    return checking({ path, file }, (source) =>
      judgeFile({ source, path: file }, reach, settings.rules, host).map((remark) => ({
        ...remark,
        file,
      })),
    );
  };
  const compared = listed(
    found.paths.map((path) => shownPath(root, path)),
    "and",
  );
  return {
    files: loaded.files.map(({ path }) => nameOf(path)),
    findings: [
      ...settings.ignored,
      ...loaded.files.flatMap(({ path, origin }) => check(path, reachOf(root, origin))),
    ],
    caveats: [
      `There is no Grantbook policy here, so the files were compared with ${compared}. Personal and managed settings were not read.`,
      ...settings.caveats,
      ...caveats,
      ...loaded.caveats,
    ],
  };
}
