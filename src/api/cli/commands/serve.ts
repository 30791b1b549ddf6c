import type { Command } from "commander";
import { scalar } from "../../../domain/codec.js";
import { decodedBy, define, inProject } from "../command.js";

export const DEFAULT_HOST = "127.0.0.1";
export const DEFAULT_PORT = 7420;

export interface ServeOptions {
  readonly port: number;
  readonly host: string;
  readonly publicUrl?: string;
  readonly logRequests?: boolean;
}

const Port = scalar<number>(
  "a port from 0 to 65535",
  (value) => Number.isInteger(value) && (value as number) <= 65_535,
  {},
  (value) => (/^\d+$/.test(`${value}`) ? Number(value) : undefined),
);

export function serveCommands(program: Command): void {
  define(program, {
    usage: "serve",
    summary: "Serve the HTTP API and the console, and run the scheduled jobs",
    examples: ["serve", "serve --public-url https://grantbook.example.com"],
    server: "unneeded",
  })
    .option("--port <number>", "0 takes any that is free", decodedBy(Port), DEFAULT_PORT)
    .option("--host <address>", "the address to listen on", DEFAULT_HOST)
    .option("--public-url <url>", "the address by which people reach it, as through a proxy")
    .option("--log-requests", "log every request, and not only those that fail")
    .action(
      inProject<[], ServeOptions>(async (project, options) => {
        const { serveUntilStopped } = await import("../serving.js");
        await serveUntilStopped(project, options);
        return undefined;
      }),
    );
}
