import type { Command } from "commander";

export function trialsCommands(_program: Command): void {}
