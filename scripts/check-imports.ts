/** Fails if an import points up the layers, or if a pure layer reaches for the outside. */
import { readdirSync, readFileSync } from "node:fs";
import { dirname, join, relative, sep } from "node:path";
import { fileURLToPath } from "node:url";

const LAYERS = ["domain", "projections", "ledger", "services", "api"];
const PURE_LAYERS = ["domain", "projections"];
const IMPURE =
  /\b(Date\.now|Math\.random|performance\.now|process\.(env|argv|cwd|exit|stdin|stdout|stderr|hrtime)|new Date\(\)|setTimeout\(|fetch\()/;

export function importFaults(root: string): string[] {
  const layerOf = (file: string) => relative(root, file).split(sep)[0] as string;
  const files = readdirSync(root, { recursive: true, encoding: "utf8" }).filter((name) =>
    /\.tsx?$/.test(name),
  );
  return files.flatMap((name) => {
    const file = join(root, name);
    const layer = layerOf(file);
    if (!LAYERS.includes(layer)) return [`${file} is in no layer`];
    const text = readFileSync(file, "utf8");
    const isPure = PURE_LAYERS.includes(layer);
    const imports = [...text.matchAll(/\b(?:from|import)\s*\(?\s*"([^"]+)"/g)].map(
      (match) => match[1] as string,
    );
    const wrong = imports.filter((target) =>
      target.startsWith(".")
        ? LAYERS.indexOf(layerOf(join(dirname(file), target))) > LAYERS.indexOf(layer)
        : isPure && target.startsWith("node:"),
    );
    const impurity = isPure ? IMPURE.exec(text)?.[0] : undefined;
    return [
      ...wrong.map((target) => `${file} imports ${target}`),
      ...(impurity ? [`${file} uses ${impurity}`] : []),
    ];
  });
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  const faults = importFaults("src");
  console.log(faults.join("\n") || `Imports point one way: ${LAYERS.toReversed().join(" → ")}`);
  process.exitCode = faults.length > 0 ? 1 : 0;
}
