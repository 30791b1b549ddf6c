/** Builds the console's static files, which `serve` finds beside the command. */
import { appendFileSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { build } from "vite";

const FONTS = ["@fontsource-variable/inter", "@fontsource-variable/newsreader"];
const LICENSES = "LICENSES.md";

export async function buildConsole(folder: string): Promise<void> {
  await build({
    configFile: false,
    root: "src/api/console",
    // A proxy may serve it under a path of its own.
    base: "./",
    logLevel: "warn",
    resolve: { alias: { "fp-ts/lib": "fp-ts/es6" } },
    build: {
      outDir: resolve(folder),
      emptyOutDir: true,
      // The first to have both Ed25519 and the colours that follow light and dark.
      target: ["chrome137", "firefox129", "safari17.5"],
      // The content security policy allows neither inline fonts nor inline script.
      assetsInlineLimit: 0,
      modulePreload: false,
      license: { fileName: LICENSES },
      reportCompressedSize: false,
      rolldownOptions: { checks: { pluginTimings: false } },
    },
  });
  for (const name of FONTS) {
    const text = readFileSync(`node_modules/${name}/LICENSE`, "utf8");
    appendFileSync(join(folder, LICENSES), `\n## ${name}\n\n${text}`);
  }
}
