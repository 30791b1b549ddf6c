/** The effects of a call to an MCP server, with its paths put as the policy spells them. */
import { homedir } from "node:os";
import { join, normalize, resolve } from "node:path";
import { unescape as percentDecoded } from "node:querystring";
import type { Args } from "../../domain/gate/conditions.js";
import { type Effect, MAX_LIST_LENGTH } from "../../domain/gate/facts.js";
import { type Caller, type Judgement, judge } from "../../domain/gate/gate.js";
import {
  isPathName,
  looksLikeUrl,
  MAX_RESOURCE_LENGTH,
  snakeCase,
} from "../../domain/gate/resource.js";
import type { ScopeTest, Table } from "../../domain/gate/table.js";
import { ACTION, Refused, type Remote, type World } from "../../domain/tools/intent.js";
import { isWithin, resourceOf } from "../../domain/tools/paths.js";
import { STRICTNESS } from "../../domain/verdict.js";
import { actionsOf } from "../../projections/permissions/usable.js";
import { homeOf } from "../project/home.js";
import { orRefused, type ToolEffects, toolEffects } from "../tool-effects.js";
import { entriesBelow, realPath } from "./disk.js";

export interface ServerCall extends Caller {
  readonly table: Table;
  readonly now: number;
  readonly root: string;
  /** Where the server may start a relative path from, the likeliest first. */
  readonly folders: readonly string[];
  readonly server: string;
  readonly tool: string;
  readonly input: Args;
  readonly remote?: Remote | undefined;
}

interface Judged extends Judgement {
  readonly effect: Effect;
}

export const boundName = (server: string, tool: string): string => `mcp__${server}__${tool}`;

const END_NAME = /^(?:source|destination|target|src|dest|dst|from|to)$/;
const MOVES = /(?:^|_)(?:move|rename|copy)(?:_|$)/;
const REMOVES = /(?:^|_)(?:move|rename|delete|remove)(?:_|$)/;
const WRITES = /(?:^|_)(?:write|edit|append|create|move|rename)(?:_|$)/;

export const namesPath = (tool: string, argument: string): boolean =>
  isPathName(argument) || (END_NAME.test(snakeCase(argument)) && MOVES.test(snakeCase(tool)));

/** What stays overlong without its dot segments is a file's content, not its name. */
const isPath = (value: unknown): value is string =>
  typeof value === "string" && normalize(value).length <= MAX_RESOURCE_LENGTH;

/** The rules would not take it for the file that a server would. */
const isDisguised = (path: string): boolean =>
  path.length > MAX_RESOURCE_LENGTH ||
  ((looksLikeUrl(path) || /[\n\r\u2028\u2029]/.test(path)) && path.split("/").includes(".."));

const isFileUrl = (path: string) => /^\s*file:/i.test(path) && URL.canParse(path);

const strictness = ({ verdict, reason }: Judged) =>
  STRICTNESS[verdict] + Number(reason === "prohibited");
const strictest = (all: readonly Judged[]): Judged =>
  all.reduce((a, b) => (strictness(b) > strictness(a) ? b : a));

const judged = (call: ServerCall, effect: Effect): Judged => ({
  ...judge(call.table, call, effect, { now: () => call.now }),
  effect,
});

function scopesOf({ table, agent: id }: ServerCall, actionId: string): ScopeTest[] {
  const [agent, action] = [table.agent(id), table.action(actionId)];
  if (agent === undefined || action === undefined) return [];
  const { prohibitions, rules } = table.permission(agent, action);
  return [...prohibitions, ...rules];
}

/** A call's path arguments, as a server that starts from one folder would take them. */
class Reading {
  readonly names: string[];
  readonly written: string[];
  private readonly reals = new Map<string, string>();
  private readonly userHome = realPath("/", homedir());

  constructor(
    readonly call: ServerCall,
    private readonly folder: string,
  ) {
    this.names = Object.keys(call.input).filter((name) => namesPath(call.tool, name));
    this.written = this.names.flatMap((name) => call.input[name]).filter(isPath);
    if (this.written.length > MAX_LIST_LENGTH)
      throw new Refused(`This call names over ${MAX_LIST_LENGTH} files. Split it up.`);
    if (this.written.some(isDisguised))
      throw new Refused('A path in this call cannot be judged. Write it without "." or "..".');
  }

  private readonly expanded = (path: string) => path.replace(/^~(?=\/|$)/, () => this.userHome);
  private readonly inProject = (path: string) =>
    resourceOf({ root: this.call.root, userHome: this.userHome } as World, path);

  readonly absolute = (path: string): string => {
    if (looksLikeUrl(path)) return path;
    if (!this.reals.has(path)) this.reals.set(path, realPath(this.folder, this.expanded(path)));
    return this.reals.get(path) as string;
  };
  readonly relative = (path: string) =>
    looksLikeUrl(path) ? path : this.inProject(this.absolute(path));
  /** What else it may stand for: the name of a link itself, or the file of a `file:` URL. */
  readonly alias = (path: string) => {
    if (isFileUrl(path)) return this.relative(percentDecoded(new URL(path).pathname));
    return looksLikeUrl(path) ? path : this.inProject(resolve(this.folder, this.expanded(path)));
  };

  /** Moving or removing a folder touches what is in it, at both ends. */
  contents(): string[] {
    const tool = snakeCase(this.call.tool);
    if (!MOVES.test(tool) && !REMOVES.test(tool)) return [];
    const files = this.written.map(this.absolute);
    const inside = files.flatMap((file) => {
      const places = MOVES.test(tool) ? [file, ...files.slice(-1)] : [file];
      return entriesBelow(file).flatMap((entry) => places.map((place) => join(place, entry)));
    });
    return inside.flatMap((path) => [this.inProject(path), path]);
  }
}

/** A `never` or an `ask` that names the file. One on `/**` means files outside the project. */
function isSingledOut({ root }: ServerCall, path: string, found: Judged): boolean {
  const { reason, rule, prohibition } = found;
  if (reason === "prohibited") return prohibition !== undefined;
  if (rule?.kind !== "ask" && rule?.kind !== "hole") return false;
  return !isWithin(path, root) || (rule.scope.resource ?? []).some((each) => isWithin(each, root));
}

/** The effect with its paths resolved, and the strictest of what it does to each of them. */
function located(reading: Reading, effect: Effect): readonly [Judged, Judged] {
  const { call, names, written } = reading;
  const { action } = effect;
  const template = call.table.action(action)?.template;
  const slot = names.find((name) => template?.join("\0") === `\0${name}\0`);
  const scopes = scopesOf(call, action);
  const needsResource = template === undefined && scopes.some(({ matcher }) => matcher);
  const hasCondition = scopes.some(({ scope }) => names.some((name) => scope.when?.[name]));
  if (written.length === 0 || (slot === undefined && !needsResource && !hasCondition)) {
    const given = judged(call, effect);
    return [given, given];
  }
  const spelt = (spell: (path: string) => string) => {
    const each = (value: unknown) => (isPath(value) ? spell(value) : value);
    const args = { ...call.input };
    for (const name of names)
      args[name] = Array.isArray(args[name]) ? args[name].map(each) : each(args[name]);
    const on = (path: string) =>
      judged(call, {
        action,
        ...(needsResource && { resource: path }),
        args: slot === undefined ? args : { ...args, [slot]: path },
      });
    const paths = written.map(spell);
    const own = slot === undefined ? on(paths[0] as string) : judged(call, { action, args });
    return { own, paths, on, worst: strictest([own, ...paths.map(on)]) };
  };
  const [relative, absolute] = [spelt(reading.relative), spelt(reading.absolute)];
  // A policy may also spell a file of the project in full.
  const { own, worst } =
    relative.worst.reason === "outside_limits" && absolute.worst.verdict !== "block"
      ? absolute
      : relative;
  const isRestricted = scopes.some(({ matcher, tests }) => matcher ?? tests);
  const others = [
    absolute,
    spelt(reading.alias),
    spelt((path) => path),
    { on: relative.on, paths: isRestricted ? reading.contents() : [] },
  ].flatMap(({ on, paths }) =>
    paths.flatMap((path) => [on(path)].filter((found) => isSingledOut(call, path, found))),
  );
  return [own, strictest([worst, ...others])];
}

/** A prohibition on editing or deleting a file holds whatever action the tool is. */
function prohibitedChanges(reading: Reading): Effect[] {
  const { call, written } = reading;
  const tool = snakeCase(call.tool);
  const actions = [WRITES.test(tool) && ACTION.edit, REMOVES.test(tool) && ACTION.delete];
  return actions.flatMap((action) => {
    if (!action || !scopesOf(call, action).some((each) => each.matcher && !("grant" in each)))
      return [];
    const spellings = [reading.relative, reading.absolute, reading.alias];
    const found = [...spellings.flatMap((spell) => written.map(spell)), ...reading.contents()].find(
      (resource) => judged(call, { action, resource }).prohibition?.matcher !== undefined,
    );
    return found === undefined ? [] : [{ action, resource: found }];
  });
}

/** The actions that the tool is bound to, and any prohibited change to the files that it names. */
export function boundEffects(call: ServerCall, bound: readonly string[]): Effect[] {
  const readings = call.folders.map((folder) => new Reading(call, folder));
  const effects = bound.flatMap((action) => {
    const pairs = readings.map((reading) => located(reading, { action, args: call.input }));
    const [own] = pairs[0] as readonly [Judged, Judged];
    const worst = strictest(pairs.flat());
    if (worst === own || own.verdict === "block") return [worst.effect];
    return [own.effect, worst.effect];
  });
  return [...effects, ...readings.flatMap(prohibitedChanges)];
}

async function mapped(call: ServerCall): Promise<Effect[]> {
  const tool = boundName(call.server, call.tool);
  const effects = boundEffects(call, actionsOf(call.table, tool));
  for (const cwd of call.folders) {
    const place = { cwd, home: homeOf(), userHome: homedir() };
    const found = await toolEffects({ ...call, ...place, host: "mcp", tool });
    if ("refused" in found) throw new Refused(found.refused);
    const isNew = ({ action, resource }: Effect) =>
      !effects.some(
        (each) => each.action === action && (resource === undefined || each.resource === resource),
      );
    effects.push(...found.effects.filter(isNew));
  }
  return effects;
}

export const callEffects = (call: ServerCall): Promise<ToolEffects> =>
  orRefused(() => mapped(call));
