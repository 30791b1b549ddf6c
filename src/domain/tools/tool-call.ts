/** The intents of one tool call: those that the catalogue binds, and those known of the tool. */
import type { Table } from "../gate/table.js";
import { type Host, toolBindings } from "./bindings.js";
import { type Input, kindOf, mentionsIn, ownToolIntents } from "./hosts.js";
import { ACTION, type Intent, type World } from "./intent.js";

export interface ToolCall {
  readonly host: Host;
  readonly tool: string;
  readonly input: Input;
}

/** `ofCommand` is what the command line does, if the tool is a shell. */
export function toolIntents(
  table: Table,
  world: World,
  { host, tool, input }: ToolCall,
  ofCommand: readonly Intent[],
): Intent[] {
  const kind = kindOf(host, tool);
  const bindings = toolBindings(table, host, tool);
  const isBound = bindings.some(({ isSure }) => isSure);
  const bound = bindings.map(
    ({ action, isSure }): Intent => ({
      action,
      args: input,
      counts: isSure ? undefined : "unless_allowed",
    }),
  );
  if (kind === "none") return bound;
  if (kind === undefined) {
    const unlisted: Intent[] = isBound
      ? []
      : [{ action: ACTION.tool, resource: tool, args: input }];
    return [...bound, ...unlisted, ...mentionsIn(world, tool, input)];
  }
  const own =
    kind === "shell"
      ? ofCommand
      : ownToolIntents(kind, world, input).map((intent) => ({ ...intent, via: tool }));
  if (!isBound) return [...bound, ...own];
  return [
    ...bound,
    ...own.map((each): Intent => ({ ...each, counts: each.counts ?? "unless_allowed" })),
  ];
}
