/** What the commands that read history share. */
import { Option } from "commander";
import type { OnProgress } from "../../services/history/history.js";
import { type At, type Standpoint, standpointAt } from "../../services/history/standpoint.js";
import { type Result, unwrap } from "../../services/result.js";
import type { Holder } from "../remote/authority.js";
import { type Answer, fromLedger, type GlobalOptions } from "./command.js";
import { withProgress } from "./progress.js";

export interface AtOptions {
  readonly at?: string;
}

export const atOption = (): Option =>
  new Option("--at <when>", "as of an instant, the end of a date, or a position in the log");

export const INDEXING = "Indexing the history";

/** Shows a bar while a cold index is built. */
export const indexing = <A>(read: (onProgress: OnProgress) => Result<A>): Promise<A> =>
  withProgress(INDEXING, (onProgress) => unwrap(read(onProgress)));

/** Authority at `--at`, or else at the head. `agent` is whom the command asks about. */
export const standpointFor = (
  options: GlobalOptions & AtOptions,
  agent?: string,
): Promise<Standpoint & Holder> =>
  fromLedger<Standpoint & Holder>(
    options,
    ({ log }) => indexing((onProgress) => standpointAt(log, options.at, onProgress)),
    async (server) => (await import("../remote/authority.js")).fetchOwn(server, options.at, agent),
  );

export const describeAt = ({ position, time, future }: At): string =>
  future
    ? `As of ${time}, which is still to come: today's Authority (record ${position}), judged at that time.`
    : `As of ${time} (record ${position}).`;

/** Says which moment was used: in the JSON, and on standard error. */
export const asOf = (at: At | undefined, answer: Answer): Answer =>
  at === undefined
    ? answer
    : {
        ...answer,
        json: { ...(answer.json as object), at },
        warnings: [describeAt(at), ...(answer.warnings ?? [])],
      };
