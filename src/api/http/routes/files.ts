import { list, scalar, string, struct } from "../../../domain/codec.js";
import { recordReported } from "../../../services/files/sync-reported.js";
import { unwrap } from "../../../services/result.js";
import { agentMeant, type Route, route } from "../route.js";

const Hash = scalar<string>(
  "a SHA-256 hash in hexadecimal",
  (value) => typeof value === "string" && /^[\da-f]{64}$/.test(value),
  { type: "string", pattern: "^[0-9a-f]{64}$" },
);

const place = { agent: string, file: string };

export const fileRoutes: readonly Route[] = [
  route({
    method: "post",
    path: "/files",
    summary: "Report the identity that a client has written into instruction files",
    roles: ["agent", "person"],
    body: struct({ versions: list(struct({ ...place, textHash: Hash, fileHash: Hash })) }),
    output: struct({
      unknown: list(struct(place)).about("Not the server's own rendering, and so not recorded."),
    }),
    async handle({ project, caller, body: { versions } }) {
      for (const { agent } of versions) agentMeant(caller, agent);
      return { unknown: await unwrap(recordReported(project.log, versions)) };
    },
  }),
];
