/** The `hook` command. It runs before and after every tool, so it loads no other command. */

import { parseArgs } from "node:util";
import { SECOND } from "../../domain/policy/values.js";
import { GrantbookError, messageOf } from "../../domain/refusal.js";
import { visible } from "../../domain/text.js";
import { PASS } from "../../services/hosts/before-tool.js";
import { type Reply, respond, tidy } from "../../services/hosts/hook.js";
import { type HookHost, hostNamed } from "../../services/hosts/hosts.js";
import { arrive, type HookEvent } from "../../services/hosts/visit.js";
import { localGateway } from "../../services/operations/gateway.js";
import { homeOf } from "../../services/project/home.js";
import { openProject } from "../../services/project/project.js";
import { unwrap } from "../../services/result.js";
import {
  type Message,
  readEnding,
  readEvent,
  readMessage,
  replyFor,
  senderOf,
} from "./protocol.js";

const MAX_INPUT = 64 * 1024 * 1024;
/** Well short of any host's own timeout, after which the tool would run. */
const DEADLINE = 25 * SECOND;
const BLOCK = 2;

function readArguments(args: string[]) {
  const text = { type: "string" } as const;
  const { values, positionals } = parseArgs({
    args,
    allowPositionals: true,
    options: {
      agent: text,
      dir: text,
      home: text,
      server: text,
      "token-file": text,
      gated: { ...text, multiple: true },
      json: { type: "boolean" },
    },
  });
  const { agent, dir, home, gated = [] } = values;
  const [, host, extra] = positionals;
  if (host === undefined || extra !== undefined || agent === undefined)
    throw new GrantbookError("bad_input", "Usage: grantbook hook HOST --agent ID.");
  // An installed hook names its home, and no variable may send it to another ledger.
  const server = values.server ?? (home === undefined && process.env.GRANTBOOK_SERVER);
  const remote = server ? { server, tokenFile: values["token-file"] } : undefined;
  return { host: hostNamed(host), dir, remote, hooked: { agent, home: homeOf(home), gated } };
}

const readInput = () =>
  new Promise<Buffer>((resolve, reject) => {
    const chunks: Buffer[] = [];
    let size = 0;
    process.stdin
      .on("data", (chunk: Buffer) => {
        size += chunk.length;
        if (size <= MAX_INPUT) chunks.push(chunk);
        else reject(new GrantbookError("bad_input", "The hook's input is larger than 64 MiB."));
      })
      .on("end", () => resolve(Buffer.concat(chunks)))
      .on("error", reject);
  });

/** One run answers once, whatever happens to it and whenever. */
class Exchange {
  heard: { event: HookEvent; message: Message } | undefined;
  private hasAnswered = false;
  private said: Promise<unknown> = Promise.resolve();

  answer(reply: Reply): void {
    if (this.hasAnswered) return;
    const json = this.heard && replyFor(this.heard.event, this.heard.message, reply);
    if (json !== undefined) this.say(process.stdout, JSON.stringify(json));
    this.hasAnswered = true;
    process.exitCode = 0;
  }

  /** After a tool there is nothing left to block, and exit 2 would hide its result or a prompt. */
  readonly fail = (error: unknown): void => {
    const cause = visible(messageOf(error));
    const stage = this.heard?.event.stage ?? "before";
    if (!this.hasAnswered && stage === "before") {
      this.say(process.stderr, `Grantbook blocked this call, since it cannot decide it. ${cause}`);
    } else if (!this.hasAnswered) {
      const lost = stage === "after" ? "This call's outcome was not recorded. " : "";
      this.answer({ permission: PASS, context: [`${lost}${cause} Tell your owner.`] });
    }
    this.hasAnswered = true;
    this.end();
  };

  /** Sooner than Node would by itself, and even if a store hangs. */
  readonly end = (): void => void this.said.then(() => process.exit());

  private say(stream: NodeJS.WriteStream, line: string): void {
    this.said = new Promise((flushed) => stream.write(`${line}\n`, flushed));
  }
}

/** Two hooks that both decided a call would need two approvals for it. */
async function hasOwnHook(root: string, host: HookHost): Promise<boolean> {
  const { installedHooks } = await import("../../services/hosts/settings.js");
  return installedHooks(root, host).length > 0;
}

async function gatewayFor(given: ReturnType<typeof readArguments>, { cwd }: HookEvent) {
  const { host, dir, remote, hooked } = given;
  if (remote === undefined)
    return localGateway(await unwrap(openProject({ dir: dir ?? cwd, home: hooked.home })));
  const { openForHook } = await import("../remote/open.js");
  return openForHook({ ...remote, ...hooked, host, dir, cwd });
}

async function handle(args: string[], exchange: Exchange): Promise<void> {
  const given = readArguments(args);
  const { host, hooked } = given;
  const message = readMessage(await readInput());
  const event = readEvent(senderOf(host, message), message);
  exchange.heard = { event, message };
  const gateway = await gatewayFor(given, event);
  if (event.host !== host && (await hasOwnHook(gateway.root, event.host))) {
    exchange.answer({ permission: PASS, context: [] });
  } else {
    const visit = await arrive(gateway, hooked, event);
    const ending = event.stage === "after" ? readEnding(event, message) : undefined;
    exchange.answer(await respond(visit, ending));
    await tidy(visit);
  }
  await gateway.close();
}

export function runHook(args: string[]): void {
  const exchange = new Exchange();
  process.exitCode = BLOCK;
  process.on("uncaughtException", exchange.fail);
  const late = new Error(`There was no answer within ${DEADLINE / SECOND} seconds.`);
  setTimeout(exchange.fail, DEADLINE, late);
  handle(args, exchange).then(exchange.end, exchange.fail);
}
