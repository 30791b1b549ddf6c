import type { Route } from "../route.js";

export const jobRoutes: readonly Route[] = [];
