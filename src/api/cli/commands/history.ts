import type { Command } from "commander";

export function historyCommands(_program: Command): void {}
