/** What every command shares: its options, its project, and how its answer is printed. */
import { type Command, InvalidArgumentError } from "commander";
import * as E from "fp-ts/lib/Either.js";
import { type Codec, describeErrors } from "../../domain/codec.js";
import { GrantbookError } from "../../domain/refusal.js";
import { locate, openProject, type Project } from "../../services/project/project.js";
import { type Result, unwrap } from "../../services/result.js";
import type { Server } from "./server.js";

export interface GlobalOptions {
  readonly json?: boolean;
  readonly dir?: string;
  readonly as?: string;
  readonly yes?: boolean;
  /** From `--server` or `GRANTBOOK_SERVER`. Set only for a command that can use it. */
  readonly server?: string;
  readonly tokenFile?: string;
}

export interface Answer {
  readonly json: unknown;
  /** Already safe for a terminal. Built only when it will be shown. */
  readonly text: () => readonly string[];
  /** For standard error, with `--json` too. */
  readonly warnings?: readonly string[];
  readonly exit?: number;
}

export const EXIT = {
  failed: 1,
  usage: 2,
  block: 3,
  needs_approval: 4,
  insufficient_data: 5,
} as const;

const writeLines = (stream: NodeJS.WriteStream, lines: readonly string[]) =>
  lines.length > 0 && stream.write(`${lines.join("\n")}\n`);

export const note = (...lines: readonly string[]) => writeLines(process.stderr, lines);

/** JSON leaves these as they are, and a terminal would act on them or hide them. */
const UNSEEN = /[\u007f-\u009f\u200b-\u200f\u2028-\u202e\u2060-\u2069\ufeff]/g;

export const toJson = (value: unknown): string =>
  JSON.stringify(value).replace(
    UNSEEN,
    (each) => `\\u${each.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );

export function print({ json, text, warnings = [], exit }: Answer, options: GlobalOptions): void {
  writeLines(process.stdout, options.json ? [toJson(json)] : text());
  if (warnings.length > 0) note(warnings.join("\n"));
  if (exit) process.exitCode = exit;
}

export interface Help {
  /** Such as `revoke <id>`. */
  readonly usage: string;
  readonly summary: string;
  readonly examples: readonly string[];
  /**
   * `used`: its handler works against a server. `unneeded`: it reads no ledger, so it passes over
   * `GRANTBOOK_SERVER`. By default a server is refused, however it was named.
   */
  readonly server?: "used" | "unneeded";
}

const serverUse = new WeakMap<Command, Help["server"]>();

/** A command that was meant for a server must never act on a ledger here instead. */
export function settleServer(program: Command, command: Command): void {
  const use = serverUse.get(command);
  const given: string | undefined = program.opts().server;
  const server = given ?? ((use !== "unneeded" && process.env.GRANTBOOK_SERVER) || undefined);
  if (server !== undefined && use !== "used") {
    const next = given === undefined ? "Unset GRANTBOOK_SERVER" : "Leave out --server";
    const where = use === undefined ? ", and run it where the ledger is" : "";
    throw new GrantbookError(
      "bad_input",
      `${command.name()} does not work against a server. ${next}${where}.`,
    );
  }
  if (server === undefined && program.opts().tokenFile !== undefined)
    throw new GrantbookError("bad_input", "--token-file goes with --server or GRANTBOOK_SERVER.");
  program.setOptionValue("server", server);
}

export function define(parent: Command, { usage, summary, examples, server }: Help): Command {
  const command = parent
    .command(usage)
    .description(summary)
    .addHelpText(
      "after",
      `\nExamples:\n${examples.map((each) => `  grantbook ${each}`).join("\n")}`,
    );
  serverUse.set(command, server);
  return command;
}

/** A handler that has streamed its own output answers nothing. */
export const answering =
  <Args extends unknown[], Options = unknown>(
    handler: (options: Options & GlobalOptions, ...args: Args) => Promise<Answer | undefined>,
  ) =>
  async (...given: unknown[]): Promise<void> => {
    const command = given.at(-1) as Command;
    const options = command.optsWithGlobals() as Options & GlobalOptions;
    const answer = await handler(options, ...(command.processedArgs as Args));
    if (answer !== undefined) print(answer, options);
  };

export async function withProject<A>(
  { dir }: GlobalOptions,
  use: (project: Project) => Promise<A>,
): Promise<A> {
  const project = await unwrap(openProject({ dir }));
  try {
    return await project.log.watch(() => use(project));
  } finally {
    await project.log.close();
  }
}

/** An agent's prose names commands with no `--server`, and they must work where it has no ledger. */
export const hookedServer = async (options: GlobalOptions): Promise<string | undefined> =>
  options.as !== undefined || locate(options)?.ledger
    ? undefined
    : (await import("./server.js")).keptServer(options);

/** The network's code is loaded only now. */
export async function withServer<A>(
  options: GlobalOptions,
  use: (server: Server) => Promise<A>,
): Promise<A> {
  const server = await (await import("./server.js")).reachServer(options);
  try {
    return await use(server);
  } finally {
    server.close();
  }
}

/** Gets the same answer from the project's ledger or from a server: the one named, or the hooks'. */
export async function fromLedger<A>(
  options: GlobalOptions,
  here: (project: Project) => Result<A> | Promise<A>,
  there: (server: Server) => Promise<NoInfer<A>>,
): Promise<A> {
  const server = options.server ?? (await hookedServer(options));
  if (server !== undefined) return withServer({ ...options, server }, there);
  return withProject(options, (project) => {
    const work = here(project);
    return typeof work === "function" ? unwrap(work) : work;
  });
}

export const gatewayOn = async (server: Server, options: GlobalOptions) =>
  (await import("./server.js")).gatewayOn(server, options);

/** As `answering`, with the project's ledger open. */
export const inProject = <Args extends unknown[], Options = unknown>(
  handler: (
    project: Project,
    options: Options & GlobalOptions,
    ...args: Args
  ) => Promise<Answer | undefined>,
) =>
  answering<Args, Options>((options, ...args) =>
    withProject(options, (project) => handler(project, options, ...args)),
  );

/** Parses an option's value. */
export const decodedBy =
  <A>(codec: Codec<A>) =>
  (text: string): A => {
    const decoded = codec.decode(text);
    if (E.isLeft(decoded)) throw new InvalidArgumentError(describeErrors(decoded.left));
    return decoded.right;
  };

export const repeated = (value: string, earlier: readonly string[] = []): string[] => [
  ...earlier,
  value,
];

/** Aligned columns; the last is left ragged. */
export function columns(rows: readonly (readonly string[])[]): string[] {
  const widths: number[] = [];
  for (const row of rows) {
    for (const [index, cell] of row.entries())
      widths[index] = Math.max(widths[index] ?? 0, cell.length);
  }
  return rows.map((row) =>
    row
      .map((cell, index) => (index < row.length - 1 ? cell.padEnd(widths[index] ?? 0) : cell))
      .join("  ")
      .trimEnd(),
  );
}
