/** Drafts a policy from Claude Code's settings, and measures it against them with the real gate. */
import { existsSync } from "node:fs";
import { userInfo } from "node:os";
import { join, resolve } from "node:path";
import { dump, load } from "js-yaml";
import { judge } from "../../domain/gate/gate.js";
import { type Table, tableOf } from "../../domain/gate/table.js";
import { readInput } from "../../domain/input.js";
import type { Action, Agent } from "../../domain/policy/policy.js";
import { Id } from "../../domain/policy/values.js";
import { GrantbookError, orThrow } from "../../domain/refusal.js";
import { authorityOf } from "../../domain/state/authority.js";
import { listed, visible } from "../../domain/text.js";
import { ACTION } from "../../domain/tools/intent.js";
import type { Stance } from "../../projections/claims/stance.js";
import { distinct, grouped, present } from "../../projections/collections.js";
import { TYPICAL_USES, type Typical } from "../../projections/drift/claude/catalogue.js";
import { describeUse } from "../../projections/drift/claude/contradictions.js";
import { Draft, type Gap, leadOf } from "../../projections/drift/claude/draft.js";
import { type Host, hostWith, type Use } from "../../projections/drift/claude/host.js";
import { describeRule, type Settings } from "../../projections/drift/claude/rules.js";
import { sampleFor } from "../../projections/drift/claude/subjects.js";
import { FREEDOM } from "../../projections/drift/finding.js";
import { clearDrafts, replaceFile, targetOf } from "../files/replace-file.js";
import { inFile } from "../files/text-file.js";
import { codingPolicy } from "../policy/coding-preset.js";
import { parsePolicy } from "../policy/policy-file.js";
import { POLICY_FILE, realFolder } from "../project/project.js";
import { attempt, type Result } from "../result.js";
import { toolEffects } from "../tool-effects.js";
import { findSettings, readSettings, type SettingsFiles } from "./claude-settings.js";

export interface ImportRequest {
  readonly dir?: string | undefined;
  /** Default: the project's `.claude/settings.json` and `settings.local.json`. */
  readonly file?: string | undefined;
  /** Default: the name of this account. */
  readonly owner?: string | undefined;
  readonly write?: boolean | undefined;
  /** Write even over a `grantbook.yaml`. */
  readonly force?: boolean | undefined;
}

export interface Imported {
  readonly policy: string;
  readonly written?: string;
  readonly notCarried: readonly string[];
  /** Where the policy gives more than the settings did, and where less. */
  readonly wider: readonly string[];
  readonly stricter: readonly string[];
}

/** Calls are tried in a project that does not exist, so that nothing on this disk plays a part. */
const NOWHERE = {
  root: "/nowhere/project",
  cwd: "/nowhere/project",
  userHome: "/nowhere/user",
  home: "/nowhere/ledger",
};
const LEVELS: Readonly<Record<string, Stance>> = { allow: "may", needs_approval: "ask" };
const BY_PROGRAM: readonly string[] = [ACTION.tests, ACTION.dependencies];
const AS_A_WHOLE: readonly string[] = [ACTION.commit, ACTION.branch, ACTION.pull];
const MAX_SHOWN = 12;

const tableFor = (text: string): Table =>
  tableOf(authorityOf(orThrow(parsePolicy(text, POLICY_FILE))));

async function tryCall(table: Table, agent: string, { tool, subject }: Use) {
  const input = { Bash: { command: subject }, WebFetch: { url: `https://${subject.slice(7)}/` } }[
    tool
  ] ?? { file_path: subject };
  const mapped = await toolEffects({ ...NOWHERE, table, agent, host: "claude-code", tool, input });
  if ("refused" in mapped) return { effects: [], level: "never" as Stance };
  const levels = mapped.effects.map(
    (effect) => LEVELS[judge(table, { agent }, effect, { now: Date.now }).verdict] ?? "never",
  );
  return {
    effects: mapped.effects,
    level: levels.sort((a, b) => FREEDOM[a] - FREEDOM[b])[0] ?? "may",
  };
}

/** Typical calls, one for each rule on a command, and the shell's ways to each allowed site. */
function probesFor({ rules }: Settings): Typical[] {
  const own = rules.flatMap(({ tool, pattern }): Typical[] => {
    if (tool === "WebFetch" && pattern)
      return ["curl", "wget"].map((lead) => ({
        tool: "Bash",
        lead,
        subject: `${lead} https://${pattern.slice(7).replaceAll("*", "x")}/`,
      }));
    const lead = tool === "Bash" && pattern && leadOf(pattern);
    return lead
      ? [
          {
            tool,
            lead,
            subject: sampleFor(pattern).replace(/\/$/, (end) =>
              lead.startsWith("git") ? "/x" : end,
            ),
          },
        ]
      : [];
  });
  return grouped([...TYPICAL_USES, ...own], ({ tool, subject }) => tool + subject).map(
    ([first]) => first,
  );
}

/** An allowed command needs the actions that the gate takes it for. Gives those granted in full. */
async function allowCommands(
  draft: Draft,
  host: Host,
  probes: readonly Typical[],
  preset: Table,
  agent: string,
) {
  const granted = new Set<string>();
  for (const probe of probes.filter(({ tool }) => tool === "Bash")) {
    const { level, by } = host(probe);
    if (level !== "may" || by === undefined) continue;
    const lead = by.pattern && leadOf(by.pattern);
    for (const { action, resource } of (await tryCall(preset, agent, probe)).effects) {
      const isGeneral =
        probe.subject === "rm notes.txt"
          ? action === ACTION.delete
          : probe.subject === "git push origin topic" && action === ACTION.push;
      // The gate looks through a runner, so `npx eslint` is bound as `eslint`.
      if (action === ACTION.run && lead)
        draft.bind("commands", "may", lead.slice(lead.indexOf(` ${resource}`) + 1));
      else if (action === ACTION.run && !by.pattern) draft.add("may", action);
      else if (isGeneral && !lead?.includes(" origin")) draft.add("may", action);
      else if (AS_A_WHOLE.includes(action) || BY_PROGRAM.includes(action)) {
        draft.add(
          "may",
          action,
          by.pattern && BY_PROGRAM.includes(action) ? present([resource]) : undefined,
        );
        if (by.pattern) granted.add(action);
      }
    }
  }
  return [...granted];
}

const describeGap = ({ rule, why }: Gap) =>
  `${rule.file}:${rule.line}: ${describeRule(rule)}. ${why}`;

function describeDifferences(
  differences: readonly { probe: Typical; was: Stance; is: Stance }[],
): string[] {
  const does = { may: "allows", ask: "asks before", never: "refuses" };
  const did = { may: "allowed it", ask: "asked", never: "refused it" };
  return grouped(differences, ({ was, is }) => was + is).map((group) => {
    const uses = distinct(group.map(({ probe }) => describeUse(probe)));
    const shown =
      group[0].was === "may" && uses.length > MAX_SHOWN
        ? [...uses.slice(0, MAX_SHOWN), `${uses.length - MAX_SHOWN} more`]
        : uses;
    return `The policy ${does[group[0].is]} ${listed(shown, "and")}, where the settings ${did[group[0].was]}.`;
  });
}

/** What follows from judging what a command does, and not how it is spelt. */
function inherentlyWider({ rules }: Settings, granted: readonly string[]): string[] {
  const allowed = rules.filter(({ tool, level }) => tool === "Bash" && level === "may");
  if (allowed.some(({ pattern }) => pattern === undefined)) return [];
  const exact = allowed.filter(({ pattern }) => !pattern?.endsWith("*")).map(({ text }) => text);
  return present([
    "Where the policy allows reading or editing a file, it allows any command that only does that, such as sort, cp or sed -i.",
    allowed.length > 0 &&
      "An allowed command is allowed in any spelling, with further options, and behind a wrapper such as env or npx.",
    exact.length > 0 &&
      `${listed(exact, "and")} allowed one exact command line, and the policy allows more arguments.`,
    granted.length > 0 &&
      `${listed(granted, "and")} take in related commands, such as git cherry-pick or npm update. Those under commands.asked still ask.`,
  ]);
}

async function drafted(settings: Settings, owner: string, instructions: string): Promise<Imported> {
  const presetText = codingPolicy(owner);
  const { version, people, actions, agents } = load(presetText) as Record<
    string,
    Record<string, Action & Agent>
  >;
  const [agent, card] = Object.entries(agents ?? {})[0] as [string, Agent];
  const [draft, host, probes] = [new Draft(settings), hostWith(settings), probesFor(settings)];
  const granted = await allowCommands(draft, host, probes, tableFor(presetText), agent);
  const measure = async () => {
    const policy = {
      version,
      people,
      agents: { [agent]: { ...card, files: [instructions] } },
      ...draft.sections(agent, actions ?? {}),
    };
    const text = dump(policy, { lineWidth: 100, noRefs: true });
    const table = tableFor(text);
    const all = [];
    for (const probe of probes)
      all.push({ probe, was: host(probe).level, is: (await tryCall(table, agent, probe)).level });
    return {
      text,
      wider: all.filter(({ was, is }) => FREEDOM[is] > FREEDOM[was]),
      stricter: all.filter(({ was, is }) => FREEDOM[is] < FREEDOM[was]),
    };
  };
  // To hold `pytest` back would also hold back an allowed `python -m pytest`.
  const isWrapped = ({ lead }: Typical) =>
    probes.some((each) => each.lead.endsWith(` ${lead}`) && host(each).level === "may");
  for (const { probe, was } of (await measure()).wider)
    if (probe.tool === "Bash" && (was === "never" || !isWrapped(probe)))
      draft.bind("commands", was, probe.lead);
  const { text, wider, stricter } = await measure();
  const lost = draft.notCarried.filter(({ rule }) => rule.list === "deny" || rule.list === "ask");
  return {
    policy: text,
    notCarried: [
      ...draft.notCarried.map(describeGap),
      ...settings.ignored
        .filter(
          ({ file, line, text }) =>
            !settings.rules.some(
              (rule) => rule.file === file && rule.line === line && rule.text === text,
            ),
        )
        .map(({ file, line, text, message }) => `${file}:${line}: ${text}. ${message}`),
    ],
    wider: present([
      lost.length > 0 &&
        `Nothing stands in for ${listed(
          lost.map(({ rule }) => rule.text),
          "or",
        )}. Keep such rules in the settings.`,
      ...draft.wider.map(describeGap),
      settings.mode?.name === "dontAsk" &&
        "The policy asks before touching files outside the project, where dontAsk refused.",
      ...describeDifferences(wider),
      ...inherentlyWider(settings, granted),
    ]),
    stricter: describeDifferences(stricter),
  };
}

function sourceOf({ dir, file }: ImportRequest): SettingsFiles {
  const path = file === undefined ? undefined : resolve(file);
  const found = path === undefined ? findSettings(dir) : { root: realFolder(dir), paths: [path] };
  if (found !== undefined) return found;
  throw new GrantbookError(
    "bad_input",
    "There is no .claude/settings.json here. Name a settings file.",
  );
}

export const describeImport = ({ notCarried, wider, stricter }: Imported): string[] =>
  Object.entries({
    "Not carried over:": notCarried,
    "Wider than the settings:": wider,
    "Stricter than the settings:": stricter,
  })
    .flatMap(([title, lines]) =>
      lines.length > 0 ? [title, ...lines.map((line) => `- ${line}`)] : [],
    )
    .map(visible);

export const importClaudeSettings = (request: ImportRequest): Result<Imported> =>
  attempt(async () => {
    const source = sourceOf(request);
    const target = join(source.root, POLICY_FILE);
    if (request.write && !request.force && existsSync(target))
      throw new GrantbookError(
        "bad_input",
        `${visible(target)} exists. Leave out --write to print the draft, or add --force to replace it.`,
      );
    const owner = orThrow(readInput("owner", Id, request.owner ?? userInfo().username));
    const instructions = ["CLAUDE.md", ".claude/CLAUDE.md", "AGENTS.md"].find((file) =>
      existsSync(join(source.root, file)),
    );
    const { caveats, ...settings } = readSettings(source);
    const draft = await drafted(settings, owner, instructions ?? "CLAUDE.md");
    const imported = { ...draft, notCarried: [...draft.notCarried, ...caveats] };
    const header = [
      "Drafted from Claude Code's settings. Read it, then run grantbook apply.",
      ...describeImport(imported),
    ];
    const policy = `${header.map((line) => `# ${line}\n`).join("")}${draft.policy}`;
    if (!request.write && !request.force) return { ...imported, policy };
    clearDrafts(target);
    inFile(target, () => replaceFile(targetOf(target, "YAML"), policy), "failed");
    return { ...imported, policy, written: target };
  });
