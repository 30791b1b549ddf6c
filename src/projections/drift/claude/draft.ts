/** Restates Claude Code's rules as grants, prohibitions and bindings over the coding preset. */

import { entryOf } from "../../../domain/memo.js";
import type { Action, Grant, Prohibition } from "../../../domain/policy/policy.js";
import { kindOf } from "../../../domain/tools/hosts.js";
import { ACTION } from "../../../domain/tools/intent.js";
import type { Stance } from "../../claims/stance.js";
import { present } from "../../collections.js";
import type { RuleCitation } from "../finding.js";
import { type Rule, resourcesOf, type Settings } from "./rules.js";

export interface Gap {
  readonly rule: RuleCitation;
  readonly why: string;
}

/** The resources of each action. `ALL` among them stands for any. */
type Reaches = Map<string, Set<string>>;

const ALL = "**";
const OUTSIDE = ["/**", "~/**"];
const isOutside = (pattern: string) => /^[/~]/.test(pattern);

const BOUND: Readonly<Record<Stance, readonly [suffix: string, Action]>> = {
  may: [
    "allowed",
    { risk: "R2", recovery: "restore what changed from version control", repeatable: true },
  ],
  ask: ["asked", { risk: "R3", repeatable: true }],
  never: ["denied", { risk: "R4" }],
};

/** What a tool's rule gives, and what else it holds back. */
const OWN_TOOLS: Readonly<Record<string, readonly string[]>> = {
  Read: [ACTION.read, ACTION.secrets],
  Edit: [ACTION.edit, ACTION.delete],
  WebFetch: [ACTION.fetch],
  WebSearch: [ACTION.search],
};

/** The leading words that a Bash rule matches, unless it has a wildcard before its end. */
export function leadOf(pattern: string): string | undefined {
  const lead = pattern.replace(/ ?\*$/, "");
  return /^[\w./][^*<>|;&$`"'\\\p{C}]*$/u.test(lead) ? lead : undefined;
}

/** `git push origin feature/*` pushes to `origin/feature/**`. */
function pushedTo(pattern: string): string | undefined {
  if (pattern === "git push *" || pattern === "git push*") return ALL;
  const [, remote, branch] =
    /^git push (?:-u )?(\w[\w.-]*) (?!HEAD)(\w[\w./-]*\*?|\*)(?: \*)?$/.exec(pattern) ?? [];
  return branch && `${remote}/${branch.replace("*", ALL)}`;
}

export class Draft {
  readonly notCarried: Gap[] = [];
  readonly wider: Gap[] = [];
  private readonly reaches: Record<Stance, Reaches> = {
    may: new Map(),
    ask: new Map(),
    never: new Map(),
  };
  private readonly bindings = new Map<
    string,
    { kind: "commands" | "tools"; level: Stance; names: Set<string> }
  >();

  constructor(private readonly settings: Settings) {
    const { rules, mode, folders } = settings;
    const waives = mode?.name === "acceptEdits" || mode?.name === "bypassPermissions";
    for (const action of [ACTION.read, ACTION.history, ...(waives ? [ACTION.edit] : [])])
      this.add("may", action);
    for (const folder of folders) {
      const resource = `${folder.text.replace(/\/$/, "")}/**`;
      if (!isOutside(resource))
        this.notCarried.push({ rule: folder, why: "Name the folder by its full path." });
      else
        for (const action of waives ? [ACTION.read, ACTION.edit] : [ACTION.read])
          this.add("may", action, [resource]);
    }
    for (const rule of rules) {
      const why =
        rule.tool === "Bash" && rule.pattern !== undefined
          ? this.command(rule, rule.pattern)
          : this.tool(rule);
      if (why !== undefined) this.notCarried.push({ rule, why });
    }
  }

  /** In `dontAsk` mode nothing prompts, so what would ask is refused. */
  private inMode(level: Stance): Stance {
    return level === "ask" && this.settings.mode?.name === "dontAsk" ? "never" : level;
  }

  add(level: Stance, action: string, resources: readonly string[] = [ALL]): void {
    const known = entryOf(this.reaches[this.inMode(level)], action, () => new Set());
    for (const resource of resources) known.add(resource);
  }

  bind(kind: "commands" | "tools", given: Stance, name: string): void {
    const level = this.inMode(given);
    entryOf(this.bindings, `${kind}.${BOUND[level][0]}`, () => ({
      kind,
      level,
      names: new Set<string>(),
    })).names.add(name);
  }

  /** Gives the reason if the rule cannot be carried over. An allowed command is left to the caller. */
  private command(rule: Rule, pattern: string): string | undefined {
    const [lead, target] = [leadOf(pattern), pushedTo(pattern)];
    if (target !== undefined) this.add(rule.level, ACTION.push, [target]);
    else if (lead === undefined) return "A policy knows a command by its leading words only.";
    else if (rule.level === "may") return undefined;
    else if (/^git push (?:-f|--force)$/.test(lead)) this.add(rule.level, ACTION.forcePush);
    else {
      this.bind("commands", rule.level, lead);
      const isOpenEnded = /(?:^| )[a-z.][^ ]*\*$/i.test(pattern);
      if (isOpenEnded)
        this.wider.push({
          rule,
          why: `The policy holds back "${lead}", but no longer word that begins so.`,
        });
    }
    return undefined;
  }

  private tool(rule: Rule): string | undefined {
    const { tool, pattern, level } = rule;
    const [own, ...others] = Object.hasOwn(OWN_TOOLS, tool) ? (OWN_TOOLS[tool] ?? []) : [];
    if (own === undefined) {
      if (pattern !== undefined) return "A policy knows such a tool by its name only.";
      if (level !== "may" || kindOf("claude-code", tool) === undefined)
        this.bind("tools", level, tool);
      if (level !== "may" && /\*.*__./.test(tool))
        this.wider.push({
          rule,
          why: "In a policy, a longer pattern that allows a tool would beat this one.",
        });
      return undefined;
    }
    if (pattern !== undefined && /^(?:!|\.\.\/)|[{}\\]/.test(pattern))
      return "A policy has no such pattern.";
    if (level === "may" && /[?[]/.test(pattern ?? ""))
      return "A policy's patterns have no ? or […].";
    const hosts = present([pattern?.slice(7), level !== "may" && `${pattern?.slice(7)}:*`]);
    const urls = hosts.map((host) => `${level === "may" ? "https" : "*"}://${host}/**`);
    const resources =
      pattern === undefined ? [ALL] : tool === "WebFetch" ? urls : resourcesOf(pattern);
    for (const action of level === "may" ? [own] : [own, ...others])
      this.add(level, action, resources);
    return undefined;
  }

  private grants(level: "may" | "ask", keep: (resource: string) => boolean): Record<string, Grant> {
    const effect = level === "may" ? "allow" : "ask";
    const whole: string[] = [];
    const limited = [...this.reaches[level]].flatMap(([action, resources]) => {
      const resource = [...resources].filter(keep);
      if (resource.includes(ALL)) whole.push(action);
      return resource.length === 0 || resource.includes(ALL)
        ? []
        : [[`${effect}-${action}`, { [effect]: action, resource }]];
    });
    return Object.fromEntries([
      ...(whole.length > 0 ? [[effect, { [effect]: whole }]] : []),
      ...limited,
    ]);
  }

  /** The sections of a policy file that the rules decide. */
  sections(agent: string, preset: Readonly<Record<string, Action>>) {
    const actions = { ...preset };
    for (const [id, { kind, level, names }] of this.bindings) {
      const title = `${kind === "tools" ? "use the tools" : "run the commands"} that the settings ${BOUND[level][0].replace("asked", "asked about")}`;
      actions[id] = { title, ...BOUND[level][1], [kind]: [...names] };
      if (level === "may") this.add(level, id);
    }
    const never = [...this.reaches.never].map(
      ([action, resources]): Prohibition => ({
        action: [action],
        ...(!resources.has(ALL) && { resource: [...resources] }),
      }),
    );
    const isBarred = (id: string) =>
      actions[id]?.risk === "R4" || this.reaches.never.get(id)?.has(ALL);
    for (const level of ["may", "ask"] as const)
      for (const id of this.reaches[level].keys()) if (isBarred(id)) this.reaches[level].delete(id);
    for (const [id, resources] of this.reaches.ask)
      if (resources.has(ALL)) this.reaches.may.delete(id);
    const readsAnywhere = this.settings.rules.some(
      ({ tool, pattern, level }) => tool === "Read" && !pattern && level === "may",
    );
    const confined = present([!readsAnywhere && ACTION.read, ACTION.edit, ACTION.delete]).filter(
      (id) => this.reaches.may.has(id),
    );
    const [asks, elsewhere] = [this.grants("ask", () => true), this.grants("may", isOutside)];
    const isFree = (id: string) => this.reaches.may.get(id)?.has(ALL);
    const prompted =
      this.inMode("ask") === "ask"
        ? Object.keys(actions).filter((id) => !isBarred(id) && !isFree(id))
        : [];
    const mandate = (purpose: string, grants: Record<string, Grant>) => ({
      agent,
      purpose,
      grants,
    });
    const mandates = {
      allowed: mandate("What Claude Code's settings allowed in this project.", {
        ...this.grants("may", (resource) => !isOutside(resource)),
        ...asks,
        ...(confined.length > 0 && { outside: { ask: confined, resource: OUTSIDE } }),
        ...(isFree(ACTION.edit) && {
          guarded: { ask: [ACTION.edit], resource: [".git/**", ".claude/**"] },
        }),
      }),
      ...(Object.keys(elsewhere).length > 0 && {
        elsewhere: mandate("What the settings allowed outside the project.", {
          ...elsewhere,
          ...asks,
        }),
      }),
      ...(prompted.length > 0 && {
        prompted: mandate("What Claude Code asks about by default.", { rest: { ask: prompted } }),
      }),
    };
    return { actions, mandates, ...(never.length > 0 && { never }) };
  }
}
