import type { Route } from "../route.js";

export const fileRoutes: readonly Route[] = [];
