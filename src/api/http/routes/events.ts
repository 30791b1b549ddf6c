import * as E from "fp-ts/lib/Either.js";
import { boolean, integer, string, struct } from "../../../domain/codec.js";
import { tableOf } from "../../../domain/gate/table.js";
import { Position, readOptional } from "../../../domain/input.js";
import { SECOND } from "../../../domain/policy/values.js";
import { orThrow } from "../../../domain/refusal.js";
import type { Authority } from "../../../domain/state/authority.js";
import { identityVersion } from "../../../services/files/identity-version.js";
import { type Change, headOf, newsAfter } from "../../../services/history/feed.js";
import { type Caller, callerIn } from "../../../services/people/credentials.js";
import { AGENTS_AND_READERS, route } from "../route.js";
import { instant, named, names } from "../shapes.js";

/** Proxies and clients give up on a stream that stays silent. */
const SIGN_OF_LIFE = 15 * SECOND;

const event = (name: string, data: object, id?: number) =>
  `event: ${name}\n${id === undefined ? "" : `id: ${id}\n`}data: ${JSON.stringify(data)}\n\n`;

/** An agent hears of its own subjects, and only that Authority has changed, not how. */
function shownTo(caller: Caller, change: Change): Change | undefined {
  if (caller.role !== "agent" || change.agents.includes(caller.agent)) return change;
  const { position, time, authority } = change;
  return authority ? { position, time, types: [], agents: [], authority } : undefined;
}

export const eventRoutes = [
  route({
    method: "get",
    path: "/events",
    summary: "Changes as server-sent events: ready, then change and, for an agent, identity",
    roles: AGENTS_AND_READERS,
    query: struct({}, { after: Position.about("Where to resume, as Last-Event-ID also says.") }),
    media: "text/event-stream",
    output: named(
      "Change",
      struct(
        { position: integer, time: instant, types: names, agents: names, authority: boolean },
        { subject: string },
      ),
    ),
    async *stream({ project: { log }, caller, credential, query, signal, response }) {
      const resumed = response.req.headers["last-event-id"] || undefined;
      const versionIn = (authority: Authority) =>
        caller.role === "agent"
          ? identityVersion(tableOf(authority), caller.agent, log.clock())
          : undefined;
      const { head, authority } = await headOf(log);
      const asked = orThrow(readOptional("Last-Event-ID", Position, resumed)) ?? query.after;
      let position = Math.min(asked ?? head, head);
      let version = versionIn(authority);
      let spoke = performance.now();
      yield event("ready", { head, identityVersion: version }, position);
      while (!signal.aborted) {
        const news = await newsAfter(log, position);
        if (E.isLeft(callerIn(news.authority, log.clock(), credential))) return;
        position = news.changes.at(-1)?.position ?? position;
        const texts = news.changes.flatMap((each) => {
          const change = shownTo(caller, each);
          return change ? event("change", change, change.position) : [];
        });
        const latest = versionIn(news.authority);
        if (latest !== version) texts.push(event("identity", { identityVersion: latest }));
        version = latest;
        if (texts.length === 0 && performance.now() < spoke + SIGN_OF_LIFE) continue;
        spoke = performance.now();
        yield texts.join("") || ":\n\n";
      }
    },
  }),
];
