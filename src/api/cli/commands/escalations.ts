import type { Command } from "commander";

export function escalationCommands(_parent: Command): void {}
