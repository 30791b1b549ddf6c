/** The Express application: the API's routes, then the console's files. */
import express, { type Express, type NextFunction, type Request, type Response } from "express";
import { GrantbookError } from "../../domain/refusal.js";
import { grouped } from "../../projections/collections.js";
import { Dispatcher, type DispatchOptions } from "./dispatch.js";
import { HttpRefusal } from "./problem.js";
import { PAGE_HEADERS, sendProblem } from "./reply.js";
import type { Route } from "./route.js";
import { ROUTES } from "./routes/all.js";

export interface AppOptions extends DispatchOptions {
  /** The console's built files. */
  readonly consoleFolder: string;
}

const expressPath = ({ path }: Route) => `/v1${path.replace(/\{\w+\}/, ":id")}`;

export function createApp(options: AppOptions): Express {
  const dispatcher = new Dispatcher(options);
  const app = express().disable("etag").disable("x-powered-by");
  for (const route of ROUTES)
    app[route.method](expressPath(route), (request, response) =>
      dispatcher.serve(route, request, response),
    );
  app.use((request, _, next) => {
    dispatcher.originsOf(request);
    next();
  });
  for (const routes of grouped(ROUTES, expressPath)) {
    const allow = routes.map(({ method }) => method.toUpperCase()).join(", ");
    app.all(expressPath(routes[0]), () => {
      throw new HttpRefusal(405, "bad_input", `This route takes ${allow}.`, { allow });
    });
  }
  app.use(
    express.static(options.consoleFolder, { setHeaders: (response) => response.set(PAGE_HEADERS) }),
  );
  app.use(() => {
    throw new GrantbookError("not_found", "There is no such route. /v1/openapi.json lists them.");
  });
  app.use((error: unknown, _: Request, response: Response, _next: NextFunction) => {
    sendProblem(response, error);
  });
  return app;
}
