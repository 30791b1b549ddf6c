import type { Command } from "commander";

export function storeCommands(_program: Command): void {}
