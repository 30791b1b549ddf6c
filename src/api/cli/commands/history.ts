import { once } from "node:events";
import type { Command } from "commander";
import { visible } from "../../../domain/text.js";
import { describeEntry } from "../../../projections/audit/audit.js";
import type { LogFilter, LogPage } from "../../../services/history/audit-log.js";
import { PATIENT } from "../../remote/authority.js";
import {
  type Answer,
  answering,
  define,
  EXIT,
  fromLedger,
  type GlobalOptions,
  note,
  toJson,
} from "../command.js";
import { INDEXING, indexing } from "../past.js";
import { progressBar } from "../progress.js";

const FILTERS = {
  agent: ["<id>", "what this agent did, and what was done to it"],
  person: ["<id>", "what this person signed, and changes to the person"],
  action: ["<id>", "calls of this action, or of 'order.*', with their later steps and grants"],
  verdict: ["<verdict>", "decisions: allow, block, needs_approval or insufficient_data"],
  mandate: ["<id>", "calls under this mandate with their later steps, and changes to it"],
  since: ["<when>", "from an instant, the start of a date, or a position"],
  until: ["<when>", "up to an instant, the end of a date, or a position"],
  before: ["<position>", "the page that ends before this position"],
  after: ["<position>", "the page that starts after this position"],
  limit: ["<count>", "entries in a page (default: 50)"],
} satisfies Record<keyof LogFilter, [string, string]>;

type LogOptions = GlobalOptions & LogFilter & { readonly follow?: boolean };

const filterIn = (options: LogOptions): LogFilter =>
  Object.fromEntries(Object.entries(options).filter(([name]) => Object.hasOwn(FILTERS, name)));

const shellWord = (word: string) =>
  /^[\w.:/+@-]+$/.test(word) ? word : `'${visible(word).replaceAll("'", "'\\''")}'`;

function commandFor(options: LogOptions, next: NonNullable<LogPage["next"]>): string {
  const { dir, server, tokenFile, as } = options;
  const words = Object.entries({
    dir,
    server,
    "token-file": tokenFile,
    as: server && as,
    ...filterIn(options),
    ...next,
  }).flatMap(([name, value]) =>
    value === undefined ? [] : `--${name} ${shellWord(String(value))}`,
  );
  return `${"before" in next ? "Earlier" : "Later"} entries: grantbook log ${words.join(" ")}`;
}

/** What could be read is shown all the same. */
const withFault = (answer: Answer, fault: string | undefined): Answer =>
  fault === undefined
    ? answer
    : {
        ...answer,
        warnings: [
          ...(answer.warnings ?? []),
          `This history cannot be relied on. ${visible(fault)}`,
        ],
        exit: EXIT.failed,
      };

function pageAnswer(page: LogPage, options: LogOptions): Answer {
  const { entries, next, fault } = page;
  const text = () => (entries.length > 0 ? entries.flatMap(describeEntry) : ["No entry matches."]);
  const warnings = next && !options.json ? [commandFor(options, next)] : [];
  return withFault({ json: page, text, warnings }, fault);
}

type Entries = AsyncIterable<LogPage["entries"]>;

async function follow(options: LogOptions): Promise<undefined> {
  const bar = progressBar(INDEXING);
  const onOutage = (message: string) => {
    bar.stop();
    note(visible(message));
  };
  const show = async (pages: Entries) => {
    for await (const entries of pages) {
      bar.stop();
      for (const line of options.json ? entries.map(toJson) : entries.flatMap(describeEntry))
        if (!process.stdout.write(`${line}\n`)) await once(process.stdout, "drain");
    }
  };
  const filter = filterIn(options);
  await fromLedger(
    options,
    async ({ log }) => {
      const { followLog } = await import("../../../services/history/audit-log.js");
      return show(followLog(log, filter, { onProgress: bar.update, onOutage }));
    },
    async (server) =>
      show((await import("../../remote/history.js")).followAt(server, filter, { onOutage })),
  ).finally(bar.stop);
}

export function historyCommands(program: Command): void {
  const command = define(program, {
    usage: "log",
    summary: "Show who did what: the latest entries, oldest first",
    examples: [
      "log",
      "log --agent clerk --verdict block --since 2030-01-07",
      "log --person ines --follow",
    ],
    server: "used",
  });
  for (const [name, [value, help]] of Object.entries(FILTERS))
    command.option(`--${name} ${value}`, help);
  command
    .option(
      "-f, --follow",
      "go on printing new entries; with --json, as JSON Lines, one entry a line",
    )
    .action(
      answering<[], LogOptions>(async (options) => {
        if (options.follow) return follow(options);
        const { readLog } = await import("../../../services/history/audit-log.js");
        const page = await fromLedger(
          options,
          ({ log }) => indexing((onProgress) => readLog(log, filterIn(options), onProgress)),
          async (server) =>
            (await import("../../remote/history.js")).pageAt(server, filterIn(options)),
        );
        return pageAnswer(page, options);
      }),
    );

  define(program, {
    usage: "why <operation>",
    summary: "Tell the story of an operation, a request, or the refusal at a position",
    examples: ["why op-12", "why req-9", "why 15"],
    server: "used",
  }).action(
    answering<[string]>(async (options, id) => {
      const { why } = await import("../../../services/history/why.js");
      const { describeStory } = await import("../../../projections/audit/story-text.js");
      const story = await fromLedger(
        options,
        ({ log }) => indexing((onProgress) => why(log, id, onProgress)),
        (server) => server.get(["stories", id], {}, PATIENT),
      );
      return withFault({ json: story, text: () => describeStory(story) }, story.fault);
    }),
  );
}
