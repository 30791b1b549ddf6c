/**
 * Compiling its own code is a third of a hook's time, so V8's bytecode is kept between runs, in
 * the home that agents cannot touch. Node 20 has no such cache, and no answer is ever kept here.
 */
import {
  existsSync,
  mkdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { basename, join } from "node:path";
import { Script } from "node:vm";

interface Label {
  /** V8 itself compares only the length of the source. */
  readonly source: string;
  /** The kinds of run whose functions the bytecode holds. */
  readonly runs: readonly string[];
}

/** V8 runs damaged bytecode unchecked. Other commands need no crypto, so it is not imported. */
const sumOf = (bytes: Buffer): string => require("node:crypto").hash("sha1", bytes);
const SUM_LENGTH = 40;

function recall(path: string, source: string) {
  try {
    const file = readFileSync(path);
    const bytes = file.subarray(0, -SUM_LENGTH);
    if (file.toString("latin1", bytes.length) !== sumOf(bytes)) return undefined;
    const end = bytes.indexOf("\n");
    const label: Label = JSON.parse(bytes.toString("utf8", 0, end));
    return label.source === source
      ? { runs: label.runs, code: bytes.subarray(end + 1) }
      : undefined;
  } catch {
    return undefined;
  }
}

function keep(path: string, label: Label, script: Script): void {
  const draft = `${path}.${process.pid}`;
  const bytes = Buffer.concat([
    Buffer.from(`${JSON.stringify(label)}\n`),
    script.createCachedData(),
  ]);
  try {
    writeFileSync(draft, Buffer.concat([bytes, Buffer.from(sumOf(bytes))]), { mode: 0o600 });
    renameSync(draft, path);
  } finally {
    rmSync(draft, { force: true });
  }
}

const compiled: { path: string; label: Label; script: Script }[] = [];
const chunks = new Map<string, { exports: unknown }>();

/** Chunks lie side by side, so finding one takes none of `require`'s searching. */
function loadChunk(cache: string, folder: string, name: string): unknown {
  const known = chunks.get(name);
  if (known !== undefined) return known.exports;
  const [filename, path] = [`${folder}/${name}`, `${cache}/${name}.${process.version}`];
  const { ino, size, ctimeMs } = statSync(filename);
  const source = `${ino} ${size} ${ctimeMs}`;
  const kept = recall(path, source);
  const text = `(function (exports, require, module) {${readFileSync(filename, "utf8")}\n})`;
  const script = new Script(text, { filename, cachedData: kept?.code });
  const runs = kept && !script.cachedDataRejected ? kept.runs : [];
  compiled.push({ path, label: { source, runs }, script });
  const chunk = { exports: {} };
  chunks.set(name, chunk);
  const load = (id: string) =>
    id.startsWith("./") ? loadChunk(cache, folder, id.slice(2)) : require(id);
  script.runInThisContext()(chunk.exports, load, chunk);
  return chunk.exports;
}

/** Functions are compiled as they are first called, so each new kind of run adds to the cache. */
function keepAll(cache: string): void {
  const run = [...chunks.keys()].join();
  try {
    for (const { path, label, script } of compiled) {
      if (label.runs.includes(run)) continue;
      if (!existsSync(cache)) mkdirSync(cache, { mode: 0o700 });
      keep(path, { ...label, runs: [...label.runs, run] }, script);
    }
  } catch {
    // The next run merely compiles again.
  }
}

/** Takes over the next chunk that is imported, and every chunk that it leads to. */
export function cacheCodeIn(home: string): void {
  const cache = join(home, "code");
  require.extensions[".cjs"] = (module, filename) => {
    delete require.extensions[".cjs"];
    module.exports = loadChunk(cache, module.path, basename(filename));
  };
  process.on("exit", () => keepAll(cache));
}
