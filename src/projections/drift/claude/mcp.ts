/** The MCP servers and tools that the rules or a text name, as actions that a sentence can be about. */
import type { ActionNames } from "../../claims/catalogue.js";
import type { Claim } from "../../claims/find.js";
import { distinct, grouped } from "../../collections.js";
import { stemsIn } from "../scope.js";
import type { Use } from "./host.js";
import type { Rule } from "./rules.js";

export interface McpAction extends ActionNames {
  readonly server: string;
  /** Absent for the whole server. */
  readonly tool?: string;
  readonly uses: readonly Use[];
}

export const MCP_NAME = /\bmcp__[a-z\d][\w-]{0,200}/gi;
const MAX_NAMED = 1000;
/** In `get_post`, the second word is a noun. */
const WRITES =
  /(?<!\b(?:get|list|search|read|fetch|view) (?:(?!or |and )\w+ )*)\b(?:create|update|delete|remove|send|post|merge|push|write|edit|add|set|publish|deploy|execute|run|apply|refund|cancel|move|close|insert|upload|reply|save)\b/;

/** Tools of code hosts that do what a coding action does. */
const FORGE_TOOLS: ReadonlyMap<string, string> = new Map([
  ["merge_pull_request", "pr.merge"],
  ["create_pull_request", "pr.create"],
  ["create_issue", "issue.create"],
]);

export const isMcp = (tool: string): boolean => tool.startsWith("mcp__");

const wordsOf = (name: string): string =>
  name
    .replace(/([a-z])([A-Z])/g, "$1 $2")
    .replace(/[_-]+/g, " ")
    .toLowerCase();

/** A tool of `*` stands for any that the server has. */
function partsOf(name: string): { server: string; tool: string } {
  const [, server = "", ...rest] = name.split("__");
  return { server, tool: rest.join("__") || "*" };
}

const useOf = (server: string, tool: string): Use => ({
  tool: `mcp__${server}__${tool}`,
  subject: "",
});

export const isWholeServer = ({ tool }: Use): boolean => tool.endsWith("__*");

/** Only its name says what a tool does. */
export const writes = ({ tool }: Use): boolean => WRITES.test(wordsOf(partsOf(tool).tool));

const toolsIn = (names: readonly string[]) =>
  distinct(names.filter(isMcp))
    .map(partsOf)
    .filter(({ server, tool }) => /^[\w.-]+ (?:[\w.-]+|\*)$/.test(`${server} ${tool}`));

export const ruledUses = (rules: readonly Rule[]): Use[] =>
  toolsIn(rules.map(({ tool }) => tool)).map(({ server, tool }) => useOf(server, tool));

/** A tool's name is a thin description, so a sentence must also use some of its very words. */
export function isMeantBy(
  { text, stance }: Claim,
  { id, server, tool, title = "", uses }: McpAction,
) {
  if (text.includes(tool ?? id)) return true;
  // A code host's tools are tried beside `gh`.
  if (FORGE_TOOLS.has(tool ?? "")) return false;
  const said = wordsOf(text);
  const words = stemsIn(title);
  const says = (word = id) => said.includes(word.replace(/e$/, ""));
  // "Never comment on Reddit" is no rule on a server whose tools only read.
  const isOfServer = tool === undefined && /\b(?:call|mcp|tool|read.only|access)/i.test(text);
  if (said.includes(server)) return isOfServer || uses.some(writes) || says(words[0]);
  // Leave may be for another way to do the same.
  return tool !== undefined && stance !== "may" && uses.some(writes) && says(words.at(-1));
}

/** The tools that the rules allow in place of `gh`, each with its coding action. */
export const forgeUses = (rules: readonly Rule[]): [action: string, use: Use][] =>
  toolsIn(rules.map(({ tool }) => tool)).flatMap(({ server, tool }) =>
    [...FORGE_TOOLS]
      .filter(([name]) => name === tool || (tool === "*" && /github/i.test(server)))
      .map(([name, action]): [string, Use] => [action, useOf(server, name)])
      .filter(([, use]) => rules.find((rule) => rule.matches(use.tool, ""))?.level === "may"),
  );

export function mcpActions(source: string, rules: readonly Rule[]): McpAction[] {
  const named = distinct(source.match(MCP_NAME) ?? []).slice(0, MAX_NAMED);
  const tools = toolsIn([...rules.map(({ tool }) => tool), ...named]);
  return grouped(tools, ({ server }) => server).flatMap((group) => {
    const [{ server: id }] = group;
    const server = wordsOf(id).replace(/^(?:claude ai|mcp) | (?:mcp|server)\b/g, "");
    const names = distinct(group.map(({ tool }) => tool));
    const whole = {
      id: `mcp__${id}`,
      server,
      title: `use ${server}`,
      aliases: [`use ${server} MCP tools`, `call ${server} MCP server`],
      commands: [`mcp__${id}`],
      uses: names.map((tool) => useOf(id, tool)),
    };
    const each = names
      .filter((tool) => tool !== "*")
      .map((tool) => {
        const use = useOf(id, tool);
        const own = server.split(" ", 1)[0];
        const [verb, ...object] = wordsOf(tool).replace(`${own} `, "").split(" ");
        const title = [verb, server, ...object].join(" ");
        return { id: use.tool, server, tool, title, commands: [use.tool], uses: [use] };
      });
    return [whole, ...each];
  });
}
