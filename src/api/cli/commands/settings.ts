import type { Command } from "commander";

export function importSettingsCommand(_parent: Command): void {}
