import { once } from "node:events";
import { createReadStream, statSync } from "node:fs";
import { type Command, Option } from "commander";
import * as E from "fp-ts/lib/Either.js";
import { oneOf } from "../../../domain/codec.js";
import { GrantbookError, messageOf } from "../../../domain/refusal.js";
import { visible } from "../../../domain/text.js";
import type { Checkpoint } from "../../../ledger/integrity/checkpoint.js";
import type { ExportLine } from "../../../ledger/integrity/export-line.js";
import { looksLikeUrl } from "../../../ledger/stores/url.js";
import { unwrap } from "../../../services/result.js";
import { PATIENT } from "../../remote/authority.js";
import {
  answering,
  decodedBy,
  define,
  EXIT,
  fromLedger,
  note,
  repeated,
  toJson,
} from "../command.js";
import { withProgress } from "../progress.js";
import { describeVerification } from "../verification-text.js";

const MAX_CHECKPOINT_BYTES = 32 * 1024 * 1024;

const badInput = (message: string) => new GrantbookError("bad_input", message);

const remoteHistory = () => import("../../remote/history.js");

/** `-` is standard input. */
async function* chunksOf(file: string): AsyncGenerator<Buffer> {
  try {
    yield* file === "-" ? process.stdin : createReadStream(file);
  } catch (error) {
    throw badInput(`${visible(file)} cannot be read: ${visible(messageOf(error))}.`);
  }
}

/** Only a plain file is looked into: a pipe can be read just once. */
async function isStore(source: string): Promise<boolean> {
  const stats = E.toUnion(
    E.tryCatch(
      () => statSync(source),
      () => undefined,
    ),
  );
  if (source === "-" || !stats?.isFile()) return stats === undefined && looksLikeUrl(source);
  for await (const chunk of chunksOf(source))
    return chunk.toString("latin1", 0, 16) === "SQLite format 3\0";
  return false;
}

async function checkpointsIn(files: readonly string[]): Promise<Checkpoint[]> {
  const { readCheckpoints } = await import("../../../ledger/integrity/checkpoint.js");
  const found: (readonly Checkpoint[])[] = [];
  for (const file of files) {
    const chunks: Buffer[] = [];
    let size = 0;
    for await (const chunk of chunksOf(file)) {
      size += chunk.length;
      if (size > MAX_CHECKPOINT_BYTES) throw badInput(`${visible(file)} is larger than 32 MiB.`);
      chunks.push(chunk);
    }
    const read = readCheckpoints(Buffer.concat(chunks).toString());
    if (E.isLeft(read)) throw badInput(`${visible(file)}: ${read.left.message}`);
    found.push(read.right);
  }
  return found.flat();
}

async function write(text: string): Promise<void> {
  if (!process.stdout.write(text)) await once(process.stdout, "drain");
}

async function writeLines(pages: AsyncIterable<ExportLine[]>): Promise<void> {
  for await (const lines of pages) await write(lines.map((line) => `${toJson(line)}\n`).join(""));
}

/** Once the array has begun, an error cannot be the one JSON value, and goes to standard error. */
async function writeArray(pages: AsyncIterable<ExportLine[]>): Promise<string | undefined> {
  let separator = "";
  await write("[");
  try {
    for await (const lines of pages) {
      if (lines.length === 0) continue;
      await write(`${separator}\n${lines.map(toJson).join(",\n")}`);
      separator = ",";
    }
    return undefined;
  } catch (error) {
    return messageOf(error);
  } finally {
    await write("\n]\n");
  }
}

function verifyCommand(program: Command): void {
  define(program, {
    usage: "verify [export-or-backup]",
    summary: "Check the ledger, an export or a backup from its first record",
    examples: [
      "verify",
      "verify --checkpoint audit/checkpoints.jsonl",
      "verify /backups/shop.db",
      "verify history.jsonl --root 5be0c7a1d2f34e6a90b1c2d3",
    ],
    server: "used",
  })
    .option("--root <key-or-hash>", "the root key or root hash that the ledger must have")
    .option(
      "--checkpoint <file>",
      "checkpoints that the history must extend (repeatable)",
      repeated,
    )
    .action(
      answering<[string | undefined], { root?: string; checkpoint?: string[] }>(
        async (options, file) => {
          const { root, checkpoint: files = [] } = options;
          if ([file, ...files].filter((each) => each === "-").length > 1)
            throw badInput("Standard input can be read only once.");
          const isNamed = (options.server ?? "") !== (process.env.GRANTBOOK_SERVER ?? "");
          if (file !== undefined && isNamed)
            throw badInput("Give either a file or --server, not both.");
          const checkpoints = await checkpointsIn(files);
          const { verify, verifyBackup, verifyExport } = await import(
            "../../../services/integrity/verify.js"
          );
          const found = await withProgress("Verifying", async (onProgress) => {
            const given = { root, checkpoints, onProgress };
            if (file === undefined)
              return fromLedger(
                options,
                ({ log }) => verify(log, given),
                // A server that had rewritten its history would not say so: checkpoints are checked here.
                async (server) =>
                  checkpoints.length === 0
                    ? server.get("/verify", { root }, PATIENT)
                    : unwrap(verifyExport((await remoteHistory()).exportBytesAt(server), given)),
              );
            return unwrap(
              (await isStore(file))
                ? verifyBackup(file, given)
                : verifyExport(chunksOf(file), given),
            );
          });
          return {
            json: found,
            text: () => describeVerification(found),
            exit: found.ok ? undefined : EXIT.failed,
          };
        },
      ),
    );
}

function exportCommand(program: Command): void {
  define(program, {
    usage: "export",
    summary: "Print the whole history, without payloads, as JSON Lines or CSV",
    examples: ["export > history.jsonl", "export --csv > history.csv"],
    server: "used",
  })
    .option(
      "--format <format>",
      "jsonl (default), which verify can check, or csv",
      decodedBy(oneOf("jsonl", "csv")),
    )
    .addOption(new Option("--csv", "the same as --format csv").conflicts("format"))
    .action(
      answering<[], { format?: string; csv?: boolean }>(async (options) => {
        const { format, csv, json } = options;
        const isCsv = csv || format === "csv";
        if (isCsv && json) throw badInput("Give either --json or CSV, not both.");
        const { exportCsv, exportLines } = await import("../../../services/integrity/export.js");
        const print = async (lines: AsyncIterable<ExportLine[]>, table: AsyncIterable<string>) => {
          if (json) return writeArray(lines);
          if (isCsv) for await (const text of table) await write(text);
          else await writeLines(lines);
          return undefined;
        };
        const failure = await withProgress("Exporting", (update) => {
          // The bar would be drawn among the lines.
          const progress = { onProgress: process.stdout.isTTY ? undefined : update };
          return fromLedger(
            options,
            ({ log }) => print(exportLines(log, progress), exportCsv(log, progress)),
            async (server) => {
              const { exportCsvAt, exportLinesAt } = await remoteHistory();
              return print(exportLinesAt(server), exportCsvAt(server));
            },
          );
        });
        if (failure === undefined) return undefined;
        note(visible(failure));
        process.exitCode = EXIT.failed;
        return undefined;
      }),
    );
}

export function integrityCommands(program: Command): void {
  verifyCommand(program);

  define(program, {
    usage: "checkpoint",
    summary: "Verify the ledger, and print a signed statement of its head to keep elsewhere",
    examples: ["checkpoint >> audit/checkpoints.jsonl"],
    server: "used",
  }).action(
    answering(async (options) => {
      const { checkpoint } = await import("../../../services/integrity/checkpoint.js");
      const signed = await withProgress("Verifying", (onProgress) =>
        fromLedger(
          options,
          ({ log }) => checkpoint(log, { onProgress }),
          (server) => server.get("/checkpoint", {}, PATIENT),
        ),
      );
      return { json: signed, text: () => [toJson(signed)] };
    }),
  );

  exportCommand(program);
}
