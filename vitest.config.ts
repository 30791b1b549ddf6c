import { configDefaults, defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/**/*.test.ts"],
    // These need a database server or a real host: `npm run test:databases` and `test:hosts`.
    exclude: [...configDefaults.exclude, "test/databases/**", "test/hosts/**"],
    globalSetup: "test/support/build.ts",
    testTimeout: 120_000,
    hookTimeout: 120_000,
  },
});
