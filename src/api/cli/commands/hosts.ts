import type { Command } from "commander";

export function hostCommands(_parent: Command): void {}
