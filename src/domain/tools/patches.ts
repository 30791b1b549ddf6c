/** The files that a patch changes. */

export interface Change {
  readonly kind: "edit" | "delete";
  readonly path: string;
}

/** Codex's own format. Its parser trims each line, so this does too. */
export function codexChanges(patch: string): Change[] {
  const changes: Change[] = [];
  for (const line of patch.split("\n")) {
    const [, verb, path] =
      /^\*\*\* (Add File|Update File|Delete File|Move to):(.+)/s.exec(line.trim()) ?? [];
    if (path === undefined) continue;
    const moved = verb === "Move to" ? changes.at(-1) : undefined;
    if (moved !== undefined) changes.push({ kind: "delete", path: moved.path });
    changes.push({ kind: verb === "Delete File" ? "delete" : "edit", path: path.trim() });
  }
  return changes;
}

/** A unified diff, with `strip` leading folders taken off each name. */
export function diffChanges(diff: string, strip: number): Change[] {
  const stripped = (name: string) => name.split("/").slice(strip).join("/") || name;
  const changes: Change[] = [];
  for (const [, before = "", after = ""] of diff.matchAll(
    /^--- "?([^\t\r\n"]+)(?:[\t"].*)?\r?\n\+\+\+ "?([^\t\r\n"]+)/gm,
  )) {
    if (after === "/dev/null") changes.push({ kind: "delete", path: stripped(before) });
    else changes.push({ kind: "edit", path: stripped(after) });
  }
  for (const [, side, path = ""] of diff.matchAll(/^rename (from|to) (.+)/gm)) {
    changes.push({ kind: side === "from" ? "delete" : "edit", path });
  }
  return changes;
}
