/** What a hook does with one event of its host. */
import { beforeTool, PASS, type Permission } from "./before-tool.js";
import { HOSTS } from "./hosts.js";
import { forgetOldNotes, lastFired, Note } from "./notes.js";
import { type Ending, epochOf, type Visit } from "./visit.js";

export interface Reply {
  readonly permission: Permission;
  /** Paragraphs for the agent. */
  readonly context: readonly string[];
}

/** Left for the words that a host's protocol puts around the context. */
const FRAME = 100;

async function briefed(visit: Visit, remarks: readonly string[], taken = 0) {
  const { briefing } = await import("./briefing.js");
  return briefing(visit, remarks, HOSTS[visit.event.host].cap - FRAME - taken);
}

export async function respond(visit: Visit, ending: Ending | undefined): Promise<Reply> {
  const { gateway, event, now } = visit;
  if (!event.isCanary) lastFired(gateway, event.host, event.stage).write(now);
  if (event.stage === "before") {
    const permission = await beforeTool(visit);
    // News waits for the end of the call, which a refused one does not have.
    if (permission.answer !== "deny" || event.isCanary) return { permission, context: [] };
    return { permission, context: await briefed(visit, [], Buffer.byteLength(permission.reason)) };
  }
  const remarks = ending ? await (await import("./after-tool.js")).afterTool(visit, ending) : [];
  return { permission: PASS, context: await briefed(visit, remarks) };
}

/**
 * Work that the reply does not wait on. Files are not mended after every change on disk, since
 * that would get in the way of `git stash` and `git checkout`; hosts read them at the start.
 */
export async function tidy(visit: Visit): Promise<void> {
  const { gateway, agent, event } = visit;
  if (event.isCanary) return;
  const synced = new Note<string>(gateway, "synced", agent.id);
  const epoch = epochOf(visit);
  if (event.stage === "start" || synced.read() !== epoch) {
    await gateway.sync();
    synced.write(epoch);
  }
  if (event.stage === "start") forgetOldNotes(gateway);
  await gateway.upkeep();
}
