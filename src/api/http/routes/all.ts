import { openApiOf } from "../openapi.js";
import { type Route, route } from "../route.js";
import { anObject } from "../shapes.js";
import { auditRoutes } from "./audit.js";
import { authorityRoutes } from "./authority.js";
import { consoleRoutes } from "./console.js";
import { escalationRoutes } from "./escalations.js";
import { eventRoutes } from "./events.js";
import { fileRoutes } from "./files.js";
import { gateRoutes } from "./gate.js";
import { jobRoutes } from "./jobs.js";
import { operationRoutes } from "./operations.js";
import { statementRoutes } from "./statements.js";

let document: object | undefined;

/** Express tries them in order, so the gate's come first. */
export const ROUTES: readonly Route[] = [
  ...gateRoutes,
  ...operationRoutes,
  ...escalationRoutes,
  ...authorityRoutes,
  ...eventRoutes,
  ...statementRoutes,
  ...fileRoutes,
  ...auditRoutes,
  ...consoleRoutes,
  ...jobRoutes,
  route({
    method: "get",
    path: "/openapi.json",
    summary: "This API, as OpenAPI 3.1",
    roles: "anyone",
    output: anObject,
    handle: async () => (document ??= openApiOf(ROUTES)),
  }),
];
