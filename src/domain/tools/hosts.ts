/** The hosts' own tools, and what can be told of any other from its input. */
import type { Host } from "./bindings.js";
import { ACTION, type Intent, Refused, type Touch, type World } from "./intent.js";
import { codexChanges } from "./patches.js";
import { baseName, expandGlob, normal, pathOf } from "./paths.js";
import { findsSecrets } from "./secret-paths.js";

export type Input = Readonly<Record<string, unknown>>;

type Kind = "shell" | "none" | keyof typeof READERS;

const TOOLS: Readonly<Record<Host, Partial<Record<Kind, string>>>> = {
  "claude-code": {
    shell: "Bash Monitor",
    read: "Read NotebookRead LSP",
    list: "Glob LS",
    search: "Grep",
    edit: "Write Edit MultiEdit NotebookEdit",
    webFetch: "WebFetch",
    webSearch: "WebSearch",
    none: `Agent Task TodoWrite TodoRead TaskCreate TaskGet TaskList TaskUpdate TaskOutput TaskStop
      EnterPlanMode ExitPlanMode AskUserQuestion Skill SlashCommand ToolSearch BashOutput KillShell
      KillBash SendMessage EnterWorktree ListMcpResourcesTool CronList StructuredOutput
      mcp__ide__getDiagnostics`,
  },
  codex: {
    shell: "Bash shell shell_command exec_command local_shell",
    read: "view_image read_file",
    list: "list_dir",
    search: "grep_files",
    patch: "apply_patch",
    webSearch: "web_search",
    none: `update_plan request_user_input spawn_agent send_input send_message wait wait_agent
      resume_agent close_agent list_agents tool_search list_mcp_resources get_goal create_goal
      update_goal`,
  },
  gemini: {
    shell: "run_shell_command",
    read: "read_file",
    readMany: "read_many_files",
    list: "glob list_directory",
    search: "grep_search search_file_content",
    edit: "write_file replace",
    webFetch: "web_fetch",
    webSearch: "google_web_search",
    none: `write_todos ask_user enter_plan_mode exit_plan_mode update_topic activate_skill save_memory
      get_internal_docs complete_task invoke_agent codebase_investigator generalist cli_help
      list_background_processes read_background_output list_mcp_resources tracker_create_task
      tracker_update_task tracker_get_task tracker_list_tasks tracker_add_dependency tracker_visualize`,
  },
  cursor: {
    shell: "Shell",
    read: "Read",
    list: "Glob LS List ReadLints",
    search: "Grep SemanticSearch",
    edit: "Write Edit StrReplace MultiEdit EditNotebook",
    delete: "Delete",
    webFetch: "WebFetch",
    webSearch: "WebSearch",
    none: "Task TodoWrite AskQuestion CreatePlan SwitchMode Await",
  },
  mcp: {},
};

const PATH_FIELDS =
  `file_path filePath path absolute_path notebook_path target_file target_notebook dir_path
  target_directory`.split(/\s+/);

export const kindOf = (host: Host, tool: string): Kind | undefined =>
  Object.entries(TOOLS[host]).find(([, names]) => names.split(/\s+/).includes(tool))?.[0] as
    | Kind
    | undefined;

const texts = (input: Input, fields: readonly string[]): string[] =>
  fields
    .flatMap((field) => input[field])
    .filter((value) => typeof value === "string" && value !== "") as string[];

function needed<A>(found: A[], what: string): A[] {
  if (found.length > 0) return found;
  throw new Refused(`This call names no ${what}, so it cannot be judged.`);
}

/** Some hosts trim a path before they use it. */
const pathsIn = (world: World, input: Input): string[] =>
  texts(input, PATH_FIELDS)
    .flatMap((path) => [...new Set([path, path.trim()])])
    .map((path) => pathOf(world, world.cwd, path));

function foldersIn(world: World, input: Input): string[] {
  const paths = pathsIn(world, input);
  return paths.length > 0 ? paths : [world.cwd];
}

const touching =
  (kind: Touch["kind"], depth?: Touch["depth"]) =>
  (world: World, input: Input): Intent[] =>
    needed(pathsIn(world, input), "file").map((path) => ({ kind, path, depth }));

const READERS = {
  read: touching("read"),
  edit: touching("edit"),
  delete: touching("delete", "all"),
  list: (world, input) =>
    foldersIn(world, input).flatMap((path): Intent[] => [
      { kind: "list", path },
      ...texts(input, ["pattern", "glob_pattern"]).map(
        (glob): Intent => ({ kind: "name", path: pathOf(world, path, glob) }),
      ),
    ]),
  search(world, input) {
    const onlyNames =
      input.names_only === true || /^(?:files_with_matches|count)$/.test(`${input.output_mode}`);
    const [glob] = texts(input, ["glob", "include", "include_pattern"]);
    const names = glob === undefined || /[{!, ]/.test(glob) ? undefined : baseName(glob);
    const ignoresNothing = input.no_ignore === true;
    const isHunt = ignoresNothing && texts(input, ["pattern"]).some(findsSecrets);
    const kind = onlyNames ? "list" : isHunt ? "read" : "search";
    const depth = ignoresNothing || names?.startsWith(".") ? "all" : "visible";
    return foldersIn(world, input).map((path) => {
      const isFile = world.disk.kind(path) === "file";
      return { kind, path, depth, names: isFile ? undefined : names };
    });
  },
  readMany: (world, input) =>
    needed(texts(input, ["include", "paths"]), "file")
      .flatMap((glob) => expandGlob(pathOf(world, ".", glob), { ...world, matchesHidden: true }))
      .map((path) => ({ kind: "read", path: pathOf(world, world.cwd, path), depth: "all" })),
  patch: (world, input) =>
    needed(texts(input, ["command", "input", "patch"]).flatMap(codexChanges), "file").map(
      ({ kind, path }) => ({ kind, path: pathOf(world, world.cwd, path) }),
    ),
  webFetch(world, input) {
    const inPrompt = texts(input, ["prompt"]).flatMap(
      (text) => text.match(/\b(?:https?|file):\/\/[^\s"'<>]+/gi) ?? [],
    );
    const given = texts(input, ["url"]);
    return needed(given.length > 0 ? given : inPrompt, "URL").map((url) => urlIntent(world, url));
  },
  webSearch: () => [{ action: ACTION.search }],
} satisfies Record<string, (world: World, input: Input) => Intent[]>;

function filePathIn(url: string): string | undefined {
  if (!/^file:/i.test(url) || !URL.canParse(url)) return undefined;
  return new URL(url).pathname.replace(/%([0-7][\da-f])/gi, (_, code) =>
    String.fromCharCode(Number.parseInt(code, 16)),
  );
}

export function urlIntent(world: World, url: string): Intent {
  const path = filePathIn(url);
  if (path !== undefined) return { kind: "read", path: pathOf(world, "/", path) };
  return { action: ACTION.fetch, resource: url.includes("://") ? url : `http://${url}` };
}

export const ownToolIntents = (kind: keyof typeof READERS, world: World, input: Input): Intent[] =>
  READERS[kind](world, input);

export const quotedWord = (word: unknown) => `'${String(word).replaceAll("'", "'\\''")}'`;

/** The command line of a shell tool, and the folder in which it starts. */
export function commandIn(world: World, input: Input): { command: string; cwd: string } {
  const given = input.command ?? input.cmd;
  const command = Array.isArray(given) ? given.map(quotedWord).join(" ") : given;
  if (typeof command !== "string")
    throw new Refused("This call names no command, so it cannot be judged.");
  const [folder] = texts(input, ["workdir", "working_directory", "dir_path", "directory", "cwd"]);
  return { command, cwd: folder === undefined ? world.cwd : pathOf(world, world.cwd, folder) };
}

const ONE_PATH = /^.{1,4096}$/;
const PATH_KEY = /path|file|dir|folder|source|dest|target|cwd|uri|^(?:src|dst|from|to)$/i;
const ONLY_LOOKS = /(?:^|[_:])(?:read|get|list|search|view|stat)(?:_(?!and_)[a-z]+)*$/i;
const TAKES_FOLDERS = /move|rename|delete|remove|copy/i;

/** The paths among the values of a tool whose ways are not known. */
export function mentionsIn(world: World, tool: string, input: Input): Touch[] {
  const touches: Touch[] = [];
  const pending = Object.entries(input);
  for (const [key, value] of pending) {
    if (typeof value === "object" && value !== null) {
      const isList = Array.isArray(value);
      for (const [name, each] of Object.entries(value)) pending.push([isList ? key : name, each]);
    }
    if (typeof value !== "string" || value === "") continue;
    let path = pathOf(world, world.cwd, filePathIn(value) ?? value);
    // Padding or a line break may vanish with the dot segments. What keeps them is content.
    if (!ONE_PATH.test(path) && PATH_KEY.test(key)) path = normal(path);
    if (!ONE_PATH.test(path)) continue;
    if (!PATH_KEY.test(key)) {
      if (value.includes("/")) touches.push({ kind: "name", path });
    } else if (ONLY_LOOKS.test(tool)) {
      touches.push({
        kind: /read|view/i.test(tool) ? "read" : "list",
        path,
        counts: "if_prohibited",
      });
    } else {
      touches.push({ kind: "mention", path, depth: TAKES_FOLDERS.test(tool) ? "all" : undefined });
    }
  }
  return touches;
}
