import { type Command, Option } from "commander";
import { GrantbookError } from "../../../domain/refusal.js";
import type { ReportOptions } from "../../../services/oversight/report.js";
import { PATIENT } from "../../remote/authority.js";
import { answering, define, fromLedger, toJson } from "../command.js";
import { withProgress } from "../progress.js";

const FORMATS = ["text", "json", "markdown", "csv"] as const;

/** What a person will read is cut short. What a program will read is whole. */
const MOST_TO_READ = 100;

type Options = Pick<ReportOptions, "since" | "until" | "mandate" | "by"> & {
  readonly format?: (typeof FORMATS)[number];
};

export function reportCommands(program: Command): void {
  define(program, {
    usage: "report [agent]",
    summary: "Count outcomes and interruptions, with what needs a person first",
    examples: [
      "report",
      "report clerk --since 90d --by week",
      "report --since 7d --format csv > outcomes.csv",
    ],
    server: "used",
  })
    .option("--since <when>", "a date, an instant, or a duration back from now (default: 30 days)")
    .option("--until <when>", "a date, which includes that day, or an instant (default: now)")
    .option("--mandate <id>", "only operations under this mandate")
    .addOption(
      new Option("--by <period>", "a row for each period").choices(["day", "week", "month"]),
    )
    .addOption(new Option("--format <format>", "default: text").choices(FORMATS))
    .action(
      answering<[string | undefined], Options>(async (options, agent) => {
        const { since, until, mandate, by, json, format = json ? "json" : "text" } = options;
        if (json && format !== "json")
          throw new GrantbookError("bad_input", `Give --json or --format ${format}, not both.`);
        const { reportIn } = await import("../../../services/oversight/report.js");
        const say = await import("../../../projections/outcomes/text.js");
        const limit = format === "text" || format === "markdown" ? MOST_TO_READ : undefined;
        const asked = { agent, since, until, mandate, by, limit };
        const made = await withProgress("Reading", (onProgress) =>
          fromLedger(
            options,
            (project) => reportIn(project, { ...asked, onProgress }),
            (server) => server.get("/report", asked, PATIENT),
          ),
        );
        if (format === "csv") {
          const { csvText } = await import("../../../projections/csv.js");
          process.stdout.write(csvText(say.reportCells(made)));
          return undefined;
        }
        const lines = { text: say.reportText, markdown: say.reportMarkdown };
        return {
          json: made,
          text: () => (format === "json" ? [toJson(made)] : lines[format](made)),
        };
      }),
    );
}
