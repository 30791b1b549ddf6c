import type { Route } from "../route.js";

export const consoleRoutes: readonly Route[] = [];
