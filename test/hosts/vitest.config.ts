import { configDefaults, defineConfig } from "vitest/config";
import base from "../../vitest.config.js";

/** `npm run test:hosts` installs the hosts, and runs these where there is no network. */
export default defineConfig({
  test: {
    ...base.test,
    include: ["test/hosts/*.test.ts"],
    exclude: configDefaults.exclude,
    fileParallelism: false,
  },
});
