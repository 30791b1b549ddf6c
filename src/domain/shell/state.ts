/** What is known of the shell at one point of a script. */
import type { World } from "../tools/intent.js";
import { SOME, UNKNOWN } from "../tools/paths.js";
import { refuseHome } from "../tools/protection.js";

export interface State {
  /** Every folder that it may be in. */
  readonly folders: readonly string[];
  /** Where it still is if the last `cd` failed, which only `&&` rules out. */
  readonly ifFailed: readonly string[];
  /** A list for an array or `@`, else one value. A variable that is not here is unknown. */
  readonly variables: ReadonlyMap<string, readonly string[]>;
}

const MAX_FOLDERS = 8;
const MAX_VARIABLES = 256;
/** Being set at all changes how words are read, so these are never forgotten. */
const SWITCHES = new Set(["IFS", "CDPATH", "GLOBIGNORE"]);

export function startingState({ cwd, home, userHome, hostFolders }: World): State {
  const known = {
    HOME: userHome,
    GRANTBOOK_HOME: home,
    XDG_DATA_HOME: `${userHome}/.local/share`,
    XDG_CONFIG_HOME: `${userHome}/.config`,
    CLAUDE_CONFIG_DIR: `${userHome}/.claude`,
    CODEX_HOME: `${userHome}/.codex`,
    TMPDIR: "/tmp",
    ...hostFolders,
    ...Object.fromEntries(
      ["$", "!", "?", "#", "RANDOM", "UID", "USER"].map((name) => [name, SOME]),
    ),
  };
  const variables = new Map(Object.entries(known).map(([name, value]) => [name, [value]]));
  return { folders: [cwd], ifFailed: [], variables };
}

export function assigned(state: State, name: string, values: readonly string[]): State {
  if (name.startsWith("GRANTBOOK_")) refuseHome();
  const { variables } = state;
  if (variables.size >= MAX_VARIABLES && !variables.has(name) && !SWITCHES.has(name)) return state;
  return { ...state, variables: new Map(variables).set(name, values) };
}

export function union(...lists: (readonly string[])[]): string[] {
  const folders = [...new Set(lists.flat())];
  return folders.length > MAX_FOLDERS || folders.includes(UNKNOWN) ? [UNKNOWN] : folders;
}

export const settled = (state: State): State =>
  state.ifFailed.length === 0
    ? state
    : { ...state, folders: union(state.folders, state.ifFailed), ifFailed: [] };

const isSame = (a: readonly string[] = [UNKNOWN], b: readonly string[] = [UNKNOWN]) =>
  a === b || (a.length === b.length && a.every((each, index) => each === b[index]));

const isCounter = (values: readonly string[] = []) => /^[\d\ufdd1]+$/.test(values.join(" "));

/** What holds whichever of the two ways was taken. It is `a` itself if `b` adds nothing. */
export function either(a: State, b: State): State {
  if (a === b) return a;
  const folders = union(a.folders, b.folders, b.ifFailed);
  let changed: Map<string, readonly string[]> | undefined;
  const names = a.variables === b.variables ? [] : [...a.variables.keys(), ...SWITCHES];
  for (const name of names) {
    const [mine, theirs] = [a.variables.get(name), b.variables.get(name)];
    const isNewSwitch = mine === undefined && theirs !== undefined;
    const value = isCounter(mine) && isCounter(theirs) ? [SOME] : [UNKNOWN];
    if (!isNewSwitch && (isSame(mine, theirs) || isSame(mine, value))) continue;
    changed ??= new Map(a.variables);
    changed.set(name, value);
  }
  if (changed === undefined && isSame(folders, a.folders)) return a;
  return { folders, ifFailed: a.ifFailed, variables: changed ?? a.variables };
}
