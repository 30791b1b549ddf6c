/** What a gated agent may never touch, whatever the policy says: the gate itself. */
import { Refused, type Touch, type World } from "./intent.js";
import { baseName, mayBeWithin, nameTest, parentOf, reaches } from "./paths.js";

const SETTINGS: Readonly<Record<string, readonly string[]>> = {
  ".claude": ["settings.json", "settings.local.json"],
  ".codex": ["hooks.json", "config.toml"],
  ".gemini": ["settings.json", "trustedfolders.json"],
  ".cursor": ["hooks.json"],
};
const MOVED_BY: Readonly<Record<string, string>> = {
  CLAUDE_CONFIG_DIR: ".claude",
  CODEX_HOME: ".codex",
};
export const HOST_FOLDER_VARIABLES = Object.keys(MOVED_BY);

/** Settings for the whole machine, and the program that the hooks run. */
const INSTALLED =
  /^(?:\/private)?\/etc\/(?:claude-code|codex|gemini-cli|cursor)(?:\/|$)|^\/library\/application support\/(?:claudecode|geminicli|cursor)(?:\/|$)|\/node_modules\/(?:\.bin\/)?grantbook(?:\/|$)/i;

export const SECRET_VARIABLES: readonly string[] = ["GRANTBOOK_PASSPHRASE", "GRANTBOOK_TOKEN"];

const ASK_A_PERSON = "No grant or approval changes this. If it needs doing, ask a person to do it.";

export function refuse(what: string): never {
  throw new Refused(`A gated agent cannot ${what}. ${ASK_A_PERSON}`);
}

export const refuseHome = (): never => refuse("touch Grantbook's ledgers, keys or variables");
export const refuseSettings = (): never => refuse("change a host's hook settings, or the hook");

const namesIn = (folder: string): readonly string[] => {
  const name = baseName(folder).toLowerCase();
  return Object.hasOwn(SETTINGS, name) ? (SETTINGS[name] ?? []) : [];
};

const settingsByWorld = new WeakMap<World, string[]>();

/** The project's and the user's settings files, as written and where their links lead. */
function settingsFiles(world: World): string[] {
  let files = settingsByWorld.get(world);
  if (files !== undefined) return files;
  const { root, userHome, hostFolders, disk } = world;
  const usual = [root, userHome].flatMap((base) =>
    Object.entries(SETTINGS).flatMap(([host, names]) => names.map((n) => `${base}/${host}/${n}`)),
  );
  const moved = Object.entries(hostFolders).flatMap(([variable, folder]) =>
    namesIn(MOVED_BY[variable] ?? "").map((name) => `${folder}/${name}`),
  );
  files = [...new Set([...usual, ...moved].flatMap((file) => [file, disk.real(file)]))];
  settingsByWorld.set(world, files);
  return files;
}

export const holdsSettings = (
  world: World,
  folder: string,
  { depth, names }: Partial<Touch> = {},
): boolean =>
  settingsFiles(world).some(
    (file) =>
      mayBeWithin(file, folder) &&
      world.disk.kind(file) !== undefined &&
      reaches(world, depth, folder, file) &&
      [file, parentOf(file)].some((each) => nameTest(names)(baseName(each))),
  );

const isSettings = (world: World, path: string): boolean =>
  namesIn(parentOf(path)).includes(baseName(path).toLowerCase()) ||
  settingsFiles(world).some((file) => file.length === path.length && mayBeWithin(path, file));

export function protect(world: World, { kind, depth, names }: Touch, path: string): void {
  if (mayBeWithin(path, world.home)) refuseHome();
  if (depth !== undefined && kind !== "list" && mayBeWithin(world.home, path)) refuseHome();
  const tokenFile = world.remote?.tokenFile;
  if (tokenFile !== undefined && mayBeWithin(tokenFile, path)) {
    const isReached = mayBeWithin(path, tokenFile) || (depth !== undefined && kind !== "list");
    if (isReached) refuse("touch the file of its token, or all of a folder that holds it");
  }
  if (kind !== "edit" && kind !== "delete" && kind !== "mention") return;
  if (isSettings(world, path) || (kind !== "mention" && INSTALLED.test(path))) refuseSettings();
  if (depth === undefined) return;
  // A folder put in a host's place could bring settings with it.
  const bringsSettings = kind === "edit" && namesIn(path).some(nameTest(names));
  if (bringsSettings) refuseSettings();
  if (holdsSettings(world, path, { depth, names })) {
    throw new Refused(
      "A gated agent cannot change a host's hook settings, and this could reach them. Narrow it to a subfolder, or to names such as *.ts.",
    );
  }
}

/** Code for an interpreter cannot be judged, but it need not be allowed to name these outright. */
export function protectFromCode({ home, userHome, remote }: World, code: string): void {
  const inUserHome = home.startsWith(`${userHome}/`) ? home.slice(userHome.length) : home;
  const names = ["GRANTBOOK_HOME", ...SECRET_VARIABLES, `${inUserHome}/`];
  if (remote?.tokenFile) names.push(remote.tokenFile);
  const ends = ["'", '"'].map((quote) => inUserHome + quote);
  if ([...names, ...ends].some((name) => code.includes(name))) refuseHome();
  for (const [host, files] of Object.entries(SETTINGS)) {
    if (files.some((file) => code.includes(`${host}/${file}`))) refuseSettings();
  }
}
