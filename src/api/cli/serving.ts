/** The life of the `serve` process. */

import { realpathSync } from "node:fs";
import { dirname, join } from "node:path";
import { isLoopback } from "../../domain/policy/alerts.js";
import { GrantbookError } from "../../domain/refusal.js";
import { announce } from "../../services/jobs/scheduler-state.js";
import { followLedger } from "../../services/project/following.js";
import type { Project } from "../../services/project/project.js";
import { Aside } from "../http/aside.js";
import { readPublicUrl } from "../http/origin.js";
import { listen } from "../http/server.js";
import { type GlobalOptions, note, print, toJson } from "./command.js";
import type { ServeOptions } from "./commands/serve.js";

const report = (fields: Record<string, unknown>) =>
  void note(toJson({ time: new Date().toISOString(), level: "info", ...fields }));

const UNENCRYPTED =
  "This speaks plain HTTP beyond this machine, where tokens can be overheard. Put an HTTPS proxy in front, and give its address as --public-url.";

export async function serveUntilStopped(project: Project, options: ServeOptions & GlobalOptions) {
  const { host, port, logRequests: reportsAll } = options;
  // Node would take an empty host for every address.
  if (host.trim() === "") throw new GrantbookError("bad_input", "--host needs an address.");
  const publicUrl = options.publicUrl === undefined ? undefined : readPublicUrl(options.publicUrl);
  const consoleFolder = join(dirname(realpathSync(process.argv[1] as string)), "console");
  const stopped = new Promise<string>((stop) => {
    for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, stop);
  });
  // The gate must outlive whoever was reading its log.
  process.stderr.on("error", () => undefined);
  const server = await listen({
    project,
    host,
    port,
    publicUrl,
    consoleFolder,
    report,
    reportsAll,
    aside: (route, exchange) => aside.answer(route, exchange),
  });
  const { url } = server;
  let aside: Aside = new Aside(project, publicUrl ?? url, report);
  // `invite` may follow at once. If the store is away, the jobs do this later.
  await announce(project, publicUrl ?? url).catch(() => undefined);
  report({ event: "listening", url, publicUrl, ledger: project.ledger });
  if (!isLoopback(host) && !publicUrl?.startsWith("https:"))
    report({ level: "warn", event: "unencrypted", message: UNENCRYPTED });
  const text = () => [
    `Serving on ${url}${publicUrl ? `, as ${publicUrl}` : ""}. Ctrl-C stops it.`,
    "  To open the console:   grantbook invite",
    "  To let an agent in:    grantbook token create --agent ID",
  ];
  print({ json: { url, publicUrl, port: Number(new URL(url).port || 80) }, text }, options);

  const stopping = new AbortController();
  const following = followLedger(project.log, {
    signal: stopping.signal,
    async onMoved(log) {
      const [old, moved] = [aside, { ...project, log }];
      aside = new Aside(moved, publicUrl ?? url, report);
      server.use(moved);
      report({ event: "store", message: "The ledger is now served from its new store." });
      await old.stop();
    },
    onTrouble: (cause) => report({ level: "error", event: "store", cause }),
  });
  report({ event: "stopping", signal: await stopped });
  stopping.abort();
  const [log] = await Promise.all([following, server.close()]);
  await aside.stop();
  await log.close();
  report({ event: "stopped" });
}
