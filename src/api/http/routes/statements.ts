import type { Route } from "../route.js";

export const statementRoutes: readonly Route[] = [];
