/** From a touched path to the actions and resources that rules speak of. */
import { coversLoosely } from "../gate/resource.js";
import type { ScopeTest } from "../gate/table.js";
import { ACTION, type Act, type Touch, type World } from "./intent.js";
import {
  BELOW,
  baseName,
  escaped,
  expandGlob,
  findBelow,
  isWithin,
  joined,
  mayBeWithin,
  nameTest,
  normal,
  ONLY,
  parentOf,
  pathOf,
  reaches,
  resourceOf,
  SOME,
  UNKNOWN,
} from "./paths.js";
import { protect } from "./protection.js";
import { isSecret, isSecretGlob, secretPlaces } from "./secret-paths.js";

/** The agent's prohibitions and `ask` grants on an action. */
export type Restrictions = (action: string) => readonly ScopeTest[];

const NO_FILE = /^\/dev\/(?:null|zero|u?random|tty|std(?:in|out|err)|fd\/\d+)$/;
/** These lead somewhere else for the command than they do for the gate. */
const PER_PROCESS = /^\/proc\/[^/]+\/(?:cwd|fd|task)\/|^\/dev\/fd\/\d+\//;
const SOURCE_FILE = /\.(?:[cm]?[jt]sx?|py|go|rs|java|rb|[ch](?:pp)?|cs|php|md|html|css|log|sql)$/;
const VENDORED = new Set([".git", "node_modules", ".venv", "venv", "vendor", "target"]);

const actionOf = ({ kind }: Touch) =>
  kind === "edit" || kind === "delete" ? ACTION[kind] : ACTION.read;

function unknownActs(world: World, touch: Touch): Act[] {
  const { kind, path } = touch;
  const start = path.slice(0, Math.max(path.indexOf(UNKNOWN), 0));
  if (start !== "")
    protect(world, { ...touch, kind: "name", depth: undefined }, world.disk.real(start));
  protect(world, touch, path);
  if (kind === "name" || kind === "mention") return [];
  const acts: Act[] = [{ action: actionOf(touch) }];
  if ((kind === "read" || kind === "search") && !SOURCE_FILE.test(path)) {
    acts.push({ action: ACTION.secrets, counts: "unless_allowed", isDoubtful: true });
  }
  return acts;
}

function secretReached(world: World, touch: Touch, path: string): string | undefined {
  const { kind, depth, names } = touch;
  const { disk } = world;
  if (kind === "mention") return disk.kind(path) && isSecret(world, path) ? path : undefined;
  if (kind !== "read" && kind !== "search") return undefined;
  if (isSecret(world, path)) return path;
  if (depth === undefined || disk.kind(path) === "file") return undefined;
  if (names !== undefined && isSecretGlob(names)) return joined(path, names);
  const place = secretPlaces(world).find((each) => isWithin(each, path) && disk.kind(each));
  if (place !== undefined || kind === "search") return place;
  const matches = nameTest(names);
  const found = findBelow(
    disk,
    path,
    (each) => matches(baseName(each)) && isSecret(world, each) && reaches(world, depth, path, each),
    (name) => VENDORED.has(name) || (depth === "visible" && name.startsWith(".")),
  );
  return found === UNKNOWN ? undefined : found;
}

/** Where a pattern could first match under a folder, if anywhere. */
function startFor(world: World, pattern: string, folder: string): string | undefined {
  if (/^[~/]/.test(pattern) && isWithin(folder, world.root)) return undefined;
  if (pattern.startsWith("**")) return folder;
  const star = pattern.indexOf("*");
  const fixed = star < 0 ? pattern : pattern.slice(0, pattern.lastIndexOf("/", star) + 1);
  const start = normal(pathOf(world, world.root, fixed));
  if (mayBeWithin(folder, start)) return folder;
  return mayBeWithin(start, folder) ? start : undefined;
}

/** Touching a folder touches what is in it: one path for each restriction that covers some. */
function restrictedWithin(world: World, touch: Touch, folder: string, tests: readonly ScopeTest[]) {
  const { disk } = world;
  const matches = nameTest(touch.names);
  const skips = (name: string) =>
    touch.depth === "visible"
      ? name.startsWith(".") || (name === "node_modules" && actionOf(touch) === ACTION.read)
      : touch.depth === "tracked" && name === ".git";
  return tests.flatMap(({ matcher, scope }) => {
    if (matcher === undefined || coversLoosely(matcher, resourceOf(world, folder))) return [];
    // A folder that is picked by its name takes everything in it along.
    const passes = (path: string) =>
      path
        .slice(folder.length + 1)
        .split("/")
        .some(matches) && coversLoosely(matcher, resourceOf(world, path));
    const starts = new Set(scope.resource?.flatMap((each) => startFor(world, each, folder) ?? []));
    return [...starts].flatMap((start) => {
      if (disk.kind(start) === undefined || start.slice(folder.length).split("/").some(skips))
        return [];
      return passes(start) ? start : (findBelow(disk, start, passes, skips) ?? []);
    });
  });
}

function destroysWork({ root }: World, { kind, depth, names }: Touch, path: string): boolean {
  if (kind !== "delete") return false;
  if (mayBeWithin(path, `${root}/.git`)) return !path.endsWith(".lock");
  return depth !== undefined && mayBeWithin(root, path) && nameTest(names)(".git");
}

/** Removing a link leaves its target alone. */
function resolved({ disk }: World, { kind, path, names }: Touch): string {
  if (kind !== "delete" || names !== undefined || /\/\.{0,2}$/.test(path)) return disk.real(path);
  return joined(disk.real(parentOf(path)), baseName(path));
}

function knownActs(world: World, touch: Touch, restrictions: Restrictions): Act[] {
  const { kind, depth, names } = touch;
  const written = normal(touch.path);
  if (NO_FILE.test(written)) return [];
  if (PER_PROCESS.test(written)) return unknownActs(world, { ...touch, path: UNKNOWN });
  const real = resolved(world, touch);
  const spellings = [...new Set([real, written])];
  for (const path of spellings) protect(world, touch, path);
  if (kind === "name") return [];

  const action = actionOf(touch);
  const acts: Act[] = [];
  const named = (path: string) =>
    resourceOf(world, names === undefined ? path : joined(path, `**/${names}`));
  if (kind !== "mention") acts.push({ action, resource: named(real) });
  if (kind !== "mention" && written !== real && isWithin(written, world.root)) {
    acts.push({ action, resource: named(written), counts: "unless_allowed" });
  }
  for (const path of spellings) {
    for (const resource of isWithin(path, world.root) ? [named(path)] : [named(path), path]) {
      acts.push({ action, resource, counts: "if_prohibited" });
      if (kind !== "mention") continue;
      acts.push({ action: ACTION.edit, resource, counts: "if_prohibited", isDoubtful: true });
    }
    const secret = secretReached(world, touch, path);
    if (secret !== undefined) {
      const counts = kind === "mention" || touch.counts ? "unless_allowed" : undefined;
      acts.push({ action: ACTION.secrets, resource: resourceOf(world, secret), counts });
    }
  }
  if (destroysWork(world, touch, real))
    acts.push({ action: ACTION.destroy, resource: named(real) });
  if (depth !== undefined && kind !== "list" && world.disk.kind(real) === "folder") {
    for (const path of restrictedWithin(world, touch, real, restrictions(action))) {
      acts.push({ action, resource: resourceOf(world, path), counts: "unless_allowed" });
    }
  }
  return acts;
}

/** The same touch, with `BELOW` and `SOME` put in terms of folders and of files that exist. */
function readings(world: World, touch: Touch): Touch[] {
  const { path } = touch;
  if (path.includes(UNKNOWN)) return [touch];
  const below = path.indexOf(BELOW);
  if (below >= 0) {
    const [folder, rest] = [path.slice(0, below), path.slice(below + 1)];
    const isPlain = folder.endsWith("/") && !rest.includes(BELOW) && !/\/\.\.(?:\/|$)/.test(rest);
    if (!isPlain) return [{ ...touch, path: UNKNOWN }];
    const only = (["visible", "tracked"] as const).find((each) => rest[0] === ONLY[each]);
    const glob = only ? rest.slice(1) : rest;
    // With more added to it, the word may name a file that was not picked.
    const picked = (/^\*(?:\.\w+)?$/.test(glob) && only) || "all";
    const depth = touch.kind === "mention" || touch.kind === "name" ? undefined : picked;
    return readings(world, { ...touch, path: folder, depth, names: baseName(glob) || "*" });
  }
  if (!path.includes(SOME)) return [touch];
  const existing = expandGlob(escaped(path), world).filter((each) => !each.includes(SOME));
  return [
    { ...touch, path: path.replaceAll(SOME, "*") },
    ...existing.flatMap((each) =>
      readings(world, { ...touch, path: each, counts: "unless_allowed" }),
    ),
  ];
}

export const touchActs = (world: World, given: Touch, restrictions: Restrictions): Act[] =>
  readings(world, given).flatMap((touch) => {
    const acts = touch.path.includes(UNKNOWN)
      ? unknownActs(world, touch)
      : knownActs(world, touch, restrictions);
    return acts.map((act) => ({ ...act, via: touch.via, counts: act.counts ?? touch.counts }));
  });

/** `rm -rf *` names no root, yet leaves nothing of it. */
export function emptiesProject({ root, disk }: World, touches: readonly Touch[]): boolean {
  const deleted = new Set(
    touches.filter(({ kind, depth }) => kind === "delete" && depth).map(({ path }) => normal(path)),
  );
  if (deleted.size < 2) return false;
  const visible = disk.list(root).filter(({ name }) => !name.startsWith("."));
  return visible.length > 1 && visible.every(({ name }) => deleted.has(joined(root, name)));
}
