import { configDefaults, defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/**/*.test.ts"],
    // These need a database server, a real host or a browser, and have scripts of their own.
    exclude: [...configDefaults.exclude, "test/databases/**", "test/hosts/**", "test/browser/**"],
    globalSetup: "test/support/build.ts",
    testTimeout: 120_000,
    hookTimeout: 120_000,
  },
});
