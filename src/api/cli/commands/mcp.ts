import type { Command } from "commander";

export function mcpCommands(_parent: Command): void {}

export function importMcpCommand(_parent: Command): void {}
