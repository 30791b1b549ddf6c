import { defineConfig } from "vitest/config";
import base from "./vitest.config.js";

/** These start PostgreSQL servers of their own, and fail if it is not installed. */
export default defineConfig({
  test: {
    ...base.test,
    include: ["test/databases/**/*.test.ts"],
    exclude: [],
    fileParallelism: false,
  },
});
