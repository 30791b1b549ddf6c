import { defineConfig } from "vitest/config";
import base from "../../vitest.config.js";

/** These drive a real Chromium, and fail if there is none. */
export default defineConfig({
  test: {
    ...base.test,
    include: ["test/browser/**/*.test.ts"],
    exclude: [],
    fileParallelism: false,
    expect: { poll: { timeout: 20_000 } },
  },
});
