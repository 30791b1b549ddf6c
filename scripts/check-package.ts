/**
 * Installs the package outside the checkout, under whichever Node runs this, and uses the command,
 * the console and the typed library there. `--git` installs HEAD by a git URL in place of a tarball.
 */
import { deepEqual, equal, match } from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { pathToFileURL } from "node:url";

const PROGRAM = `
import { connect, type Decision, GrantbookError, openLedger } from "grantbook";

const operation = { agent: "clerk", action: "stock.read", resource: "books/1" };
const ledger = await openLedger();
const local: Decision = (await ledger.view()).check(operation);
// @ts-expect-error An operation needs an action. With untyped exports this line would pass.
const refusal = await ledger.authorize({ agent: "clerk" }).catch((error) => error);
await ledger.close();

const [url = "", token = ""] = process.argv.slice(2);
const remote = await connect({ url, token });
const ran = await remote.run(operation, { execute: () => 4 });
await remote.close();
console.log(JSON.stringify([local.verdict, refusal instanceof GrantbookError, ran.outcome, ran.result]));
`;

const checkout = resolve(".");
const scratch = mkdtempSync(join(tmpdir(), "grantbook-package-"));
process.on("exit", () => rmSync(scratch, { recursive: true, force: true }));
const project = join(scratch, "project");
const env = {
  ...process.env,
  GRANTBOOK_HOME: join(scratch, "home"),
  GRANTBOOK_PASSPHRASE: "a test",
};

const run = (program: string, words: readonly string[], cwd = project) =>
  execFileSync(program, words, {
    cwd,
    env,
    encoding: "utf8",
    stdio: "pipe",
  });

function source(): string {
  if (process.argv.includes("--git")) return `git+${pathToFileURL(checkout)}`;
  run("npm", ["pack", "--silent", "--pack-destination", scratch], checkout);
  return join(scratch, readdirSync(scratch).find((name) => name.endsWith(".tgz")) as string);
}

cpSync("examples/company/grantbook.yaml", join(project, "grantbook.yaml"));
writeFileSync(join(project, "package.json"), '{ "type": "module", "private": true }');
run("npm", ["install", "--loglevel=error", source(), "@types/node@20"]);

const command = join(project, "node_modules/.bin/grantbook");
const grantbook = (...words: string[]) => JSON.parse(run(command, [...words, "--yes", "--json"]));
grantbook("init", "--owner", "ines");
grantbook("apply");
equal(grantbook("check", "clerk", "stock.read", "books/1").verdict, "allow");
equal(grantbook("drift").contradictions, 0);
const { token } = grantbook("token", "create", "--agent", "clerk");

const server = spawn(command, ["serve", "--port", "0", "--json"], { cwd: project, env });
process.on("exit", () => server.kill("SIGKILL"));
const { url } = JSON.parse((await once(createInterface(server.stdout), "line"))[0]);
const page = await (await fetch(url)).text();
const script = /<script[^>]* src="([^"]+)"/.exec(page)?.[1] ?? "no script";
match(await (await fetch(new URL(script, url))).text(), /Ed25519/);

writeFileSync(join(project, "program.ts"), PROGRAM);
const strictly = ["--strict", "--module", "nodenext", "--target", "es2023", "--types", "node"];
run(join(checkout, "node_modules/.bin/tsc"), [...strictly, "program.ts"]);
deepEqual(JSON.parse(run("node", ["program.js", url, token])), ["allow", true, "claimed", 4]);

server.kill();
equal((await once(server, "close"))[0], 0);
equal(grantbook("verify").ok, true);
console.log(`The installed package works on Node ${run("node", ["--version"]).trim()}.`);
