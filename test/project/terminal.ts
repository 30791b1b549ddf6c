/** Types the manual's command lines into a real shell, in the example company. */
import { execFile } from "node:child_process";
import { appendFileSync, cpSync, mkdirSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { expect } from "vitest";
import { DAY } from "../../src/domain/policy/values.js";
import { BUILT_CLI, manualClock, openCompany, temporaryPlace } from "../support/company.js";
import { spawnServer } from "../support/server.js";

const SERVER = "https://grantbook.example.com";
const FILE_SERVER = resolve("node_modules/@modelcontextprotocol/server-filesystem/dist/index.js");
/** In a command line, each of these stands for the last of its kind that was printed. */
const IDS = [
  ...["op", "req", "esc", "tok"].map((kind) => new RegExp(`\\b${kind}-\\d+`, "g")),
  /gbi_[\w…]+/g,
  /gbt_[\w…]+/g,
  /\b[\da-f]{24}\b/g,
];
const COMMAND = `grantbook() { "${process.execPath}" "${BUILT_CLI}" "$1" --yes $AS "\${@:2}"; }`;

/** The company is five weeks old, and its `clock` stands at noon two weeks ago. */
export async function openTerminal() {
  const clock = manualClock((Math.floor(Date.now() / DAY) - 34.5) * DAY);
  const company = await openCompany({ clock });
  clock.advance(21 * DAY);
  cpSync("examples/company/trials.yaml", join(company.dir, "trials.yaml"));
  const root = dirname(company.dir);
  let place = company;
  let exported = "";
  let printed = "";
  let url = "";

  async function serve(words = []) {
    ({ url } = await spawnServer(company, words));
    return { exit: 0, output: url };
  }

  /** No example may reach a place that is not the test's own. */
  async function localised(line) {
    if (line.includes(SERVER) && !url) await serve();
    const local = IDS.reduce(
      (text, id) => text.replace(id, (shown) => printed.match(id)?.at(-1) ?? shown),
      line
        .replaceAll(SERVER, url)
        .replace(/postgres:\S+/, `sqlite:${root}/shared.db`)
        .replace("/backups/", `${root}/`)
        .replace("npx @modelcontextprotocol/server-filesystem", `node ${FILE_SERVER}`),
    );
    expect(url ? local.replaceAll(url, "") : local).not.toMatch(/:\/\/|\b(npm|npx) |[ =]~/);
    return local;
  }

  async function type(line) {
    const served = /^grantbook serve([^#]*)/.exec(line);
    if (served) return serve(served[1].match(/\S+/g) ?? []);
    const local = await localised(line);
    if (line.startsWith("export ")) exported += `${local}\n`;
    const env = {
      PATH: process.env.PATH,
      HOME: root,
      TMPDIR: root,
      GRANTBOOK_HOME: place.home,
      GRANTBOOK_PASSPHRASE: "a test",
    };
    const script = `exec 2>&1 </dev/null\n${COMMAND}\n${exported}${local}`;
    return new Promise((done) =>
      execFile("bash", ["-c", script], { cwd: place.dir, env }, (error, output) => {
        printed += output;
        done({ exit: error ? error.code : 0, output });
      }),
    );
  }

  return {
    ...company,
    clock,
    type,
    /** Goes to an empty folder on another machine. */
    move() {
      place = temporaryPlace();
    },
    append(file, text) {
      mkdirSync(dirname(join(place.dir, file)), { recursive: true });
      appendFileSync(join(place.dir, file), text);
    },
  };
}
