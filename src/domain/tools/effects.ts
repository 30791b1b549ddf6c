/** Puts intents in the catalogue's terms, as the effects of one call. */
import { MAX_EFFECTS } from "../gate/call.js";
import type { Effect } from "../gate/facts.js";
import { type Caller, type Judgement, judge } from "../gate/gate.js";
import { readResource } from "../gate/resource.js";
import type { ScopeTest, Table } from "../gate/table.js";
import { isRepeatable } from "../policy/policy.js";
import { ACTION, type Act, type Intent, Refused, type Touch, type World } from "./intent.js";
import { isKnown } from "./paths.js";
import { emptiesProject, touchActs } from "./touches.js";

export interface Setting {
  readonly table: Table;
  readonly caller: Caller;
  readonly now: number;
  readonly world: World;
  /** `shell.run` or `tool.use`: it stands in for an action that the catalogue lacks. */
  readonly fallback: string;
  /** What an approval is bound to: the command line and its folder, or the tool's input. */
  readonly whole: Readonly<Record<string, unknown>>;
}

interface Judged {
  readonly effect: Effect;
  readonly judgement: Judgement;
}

/** Half of what one record may hold. */
const MAX_RESOURCES_SIZE = 32_768;

function judged({ table, caller, now }: Setting, effect: Effect): Judged {
  return { effect, judgement: judge(table, caller, effect, { now: () => now }) };
}

function restrictionsOn({ table, caller }: Setting, id: string): ScopeTest[] {
  const [agent, action] = [table.agent(caller.agent), table.action(id)];
  if (agent === undefined || action === undefined) return [];
  const { prohibitions, rules } = table.permission(agent, action);
  return [...prohibitions, ...rules.filter(({ kind }) => kind === "ask" || kind === "hole")];
}

function counts({ counts }: Act, { verdict, prohibition, rule }: Judgement): boolean {
  if (counts === undefined) return true;
  if (counts === "unless_allowed") return verdict !== "allow";
  if (prohibition?.matcher !== undefined) return true;
  const isAsked = verdict === "needs_approval" && rule?.matcher !== undefined;
  return counts === "if_singled_out" && isAsked;
}

/** The arguments of `whole` that an action takes without recording them in the chain. */
function carried({ table, whole }: Setting, action: string): Effect["args"] {
  const parameters = table.action(action)?.parameters;
  if (parameters === undefined) return whole;
  const kept = parameters.filter(({ name, type }) => type === "text" && name in whole);
  return Object.fromEntries(kept.map(({ name }) => [name, whole[name]]));
}

function weigh(setting: Setting, act: Act): Judged[] {
  const { table, fallback } = setting;
  const entry = table.action(act.action);
  // What cannot be judged must not pass for a program that may be run.
  if (entry === undefined && act.action !== fallback && act.action !== ACTION.opaque) {
    if (act.counts !== undefined) return [];
    return weigh(setting, { action: fallback, resource: act.via });
  }
  const { action, resource: given } = act;
  const resource = given !== undefined && isKnown(given) && readResource(given) ? given : undefined;
  const args = act.args ?? (entry?.parameters && carried(setting, action));
  const found = judged(setting, { action, ...(resource && { resource }), ...(args && { args }) });
  if (!counts(act, found.judgement)) return [];
  const { verdict, reason } = found.judgement;
  const dependsOnUnknown =
    resource === undefined && act.args === undefined && reason === "missing_resource";
  if (action === ACTION.opaque) return [found];
  if (act.isDoubtful || (dependsOnUnknown && table.action(ACTION.opaque) !== undefined)) {
    return weigh(setting, { action: ACTION.opaque });
  }
  return verdict === "allow" && act.counts !== undefined ? [] : [found];
}

/**
 * Effects that one grant decides alike need only one of them to be decided, unless a budget
 * counts each. The rest are listed as far as there is room.
 */
function fitted(all: readonly Judged[]): Judged[] {
  const kinds = new Set<string>();
  const kept = new Set(
    all.filter(({ effect, judgement: { verdict, rule } }) => {
      const kind = `${effect.action} ${verdict} ${rule?.grant}`;
      const isFirst = !kinds.has(kind);
      kinds.add(kind);
      return isFirst || (rule?.budgets !== undefined && verdict !== "block");
    }),
  );
  if (kept.size >= MAX_EFFECTS) {
    throw new Refused(
      `This call has over ${MAX_EFFECTS - 1} effects that a budget counts. Split it up.`,
    );
  }
  let size = 0;
  for (const each of all) {
    size += each.effect.resource?.length ?? 0;
    if (kept.size >= MAX_EFFECTS - 1 || size > MAX_RESOURCES_SIZE) break;
    kept.add(each);
  }
  return all.filter((each) => kept.has(each));
}

/** The whole call rides once on each action that asks or must not be repeated. */
function withWhole(setting: Setting, all: readonly Judged[]): Effect[] {
  const { table, whole, fallback } = setting;
  const carriers = new Set<string>();
  const effects = all.map(({ effect, judgement }, index) => {
    const definition = table.action(effect.action)?.definition;
    const matters =
      judgement.verdict === "needs_approval" ||
      (definition !== undefined && !isRepeatable(definition)) ||
      (index === 0 && fallback === ACTION.run);
    if (!matters || effect.args !== undefined || carriers.has(effect.action)) return effect;
    carriers.add(effect.action);
    return { ...effect, args: whole };
  });
  const asks = all.some(({ judgement }) => judgement.verdict === "needs_approval");
  const isShown = (args: Effect["args"]) =>
    args !== undefined && Object.keys(whole).every((name) => name in args);
  if (!asks || effects.some(({ args }) => isShown(args))) return effects;
  // Every action here declares arguments that leave no room for it.
  const action = table.action(ACTION.opaque) === undefined ? fallback : ACTION.opaque;
  const args = carried(setting, action);
  if (isShown(args)) return [...effects, { action, args }];
  throw new Refused(
    `This call needs approval, and no action could show all of it. Remove "args" from ${action}.`,
  );
}

function distinct<A>(items: readonly A[], keyOf: (item: A) => string): A[] {
  return [...new Map(items.map((item) => [keyOf(item), item])).values()];
}

/** Both runs would be recorded as one effect, which a budget counts once. */
function refuseRepeats({ table }: Setting, intents: readonly Intent[]): void {
  const seen = new Set<string>();
  for (const intent of intents) {
    if ("kind" in intent || intent.via !== undefined || intent.counts !== undefined) continue;
    const definition = table.action(intent.action)?.definition;
    if (intent.isDoubtful || !definition?.commands || isRepeatable(definition)) continue;
    const name = `${intent.action} ${intent.resource}`;
    if (seen.has(name)) {
      throw new Refused(
        `This call could do ${intent.action} more than once, and it is not repeatable. Run each command by itself.`,
      );
    }
    seen.add(name);
  }
}

export function effectsOf(setting: Setting, given: readonly Intent[]): Effect[] {
  refuseRepeats(setting, given);
  const { world } = setting;
  const intents = distinct(given, (intent) => JSON.stringify({ ...intent, args: undefined }));
  const restrictions = (action: string) => restrictionsOn(setting, action);
  const acts = intents.flatMap((intent) =>
    "kind" in intent ? touchActs(world, intent, restrictions) : intent,
  );
  const touches = intents.filter((intent): intent is Touch => "kind" in intent);
  if (emptiesProject(world, touches))
    acts.push({ action: ACTION.destroy, resource: ".", via: "rm" });
  const all = distinct(
    acts.flatMap((act) => weigh(setting, act)),
    ({ effect }) => `${effect.action} ${effect.resource}`,
  );
  const rank = ({ judgement }: Judged) => Number(judgement.verdict === "allow");
  return withWhole(setting, fitted(all.sort((a, b) => rank(a) - rank(b))));
}
