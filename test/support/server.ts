/** A real server on a free loopback port, in this process or as the built command. */
import { spawn } from "node:child_process";
import { once } from "node:events";
import { request as httpRequest } from "node:http";
import { dirname, join } from "node:path";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { listen } from "../../src/api/http/server.js";
import { orThrow } from "../../src/domain/refusal.js";
import { SESSION_LIFETIME, sessionBearer, sessionText } from "../../src/domain/session.js";
import { unlock } from "../../src/services/people/keyring.js";
import { keyFor, perform } from "../../src/services/people/signing.js";
import { issueToken, revokeToken } from "../../src/services/people/tokens.js";
import { openProject } from "../../src/services/project/project.js";
import { unwrap } from "../../src/services/result.js";
import { BUILT_CLI, openCompany } from "./company.js";

/** Resolves once the headers have come. A body that is not text or bytes is sent as JSON. */
export async function open(url, method, path, { bearer, body, headers } = {}) {
  const request = httpRequest(`${url}${path}`, {
    method,
    agent: false,
    headers: { ...(bearer && { authorization: `Bearer ${bearer}` }), ...headers },
  });
  const isRaw = typeof body === "string" || Buffer.isBuffer(body);
  request.end(isRaw ? body : JSON.stringify(body));
  const [response] = await once(request, "response");
  request.on("error", () => {});
  return response;
}

export async function send(url, method, path, options) {
  const response = await open(url, method, path, options);
  const body = await text(response);
  const isJson = /[/+]json/.test(response.headers["content-type"]);
  const { statusCode: status, headers } = response;
  return { status, headers, text: body, json: isJson ? JSON.parse(body) : undefined };
}

/** `get` and `post` under /v1, with one bearer. */
export const clientFor = (url, bearer) => ({
  bearer,
  get: (path) => send(url, "GET", `/v1${path}`, { bearer }),
  post: (path, body = {}) => send(url, "POST", `/v1${path}`, { bearer, body }),
});

/** `grantbook serve` as a process of its own. `log()` is what it has written to standard error. */
export async function spawnServer({ dir, home }, words = [], env = {}) {
  const child = spawn(process.execPath, [BUILT_CLI, "serve", "--port", "0", "--json", ...words], {
    cwd: dir,
    env: { ...process.env, GRANTBOOK_HOME: home, ...env },
  });
  let log = "";
  child.stderr.setEncoding("utf8").on("data", (chunk) => {
    log += chunk;
  });
  const exited = once(child, "close").then(([code]) => code);
  onTestFinished(async () => {
    child.kill("SIGKILL");
    await exited;
  });
  const [line] = await once(createInterface(child.stdout), "line");
  const { url, error } = JSON.parse(line);
  if (error) throw new Error(error.message);
  return { url, child, exited, log: () => log };
}

/** `openCompany`, served in this process without jobs. `lines` is the server's log. */
export async function serveCompany({ server: serverOptions, ...options } = {}) {
  const company = await openCompany(options);
  const { dir, home } = company;
  const project = await unwrap(openProject({ dir, home, clock: options.clock }));
  const lines = [];
  const server = await listen({
    project,
    host: "127.0.0.1",
    port: 0,
    consoleFolder: join(dirname(BUILT_CLI), "console"),
    report: (line) => lines.push(line),
    ...serverOptions,
  });
  onTestFinished(async () => {
    await server.close();
    await project.log.close();
  });
  const { url } = server;
  const keyOf = async (person = company.admin.person) => {
    const file = await unwrap(keyFor(project, person));
    return { signer: { person, key: file.key }, key: orThrow(unlock(file, undefined)) };
  };
  const signed = async (prepare, person) => {
    const { signer, key } = await keyOf(person);
    return unwrap(perform(project, await unwrap(prepare(project, signer)), () => key));
  };
  const tokenClient = async (terms, person) => {
    const { id, token } = await signed(issueToken(terms), person);
    return { ...clientFor(url, token), id, token, revoke: () => signed(revokeToken(id)) };
  };
  return {
    ...company,
    url,
    server,
    project,
    lines,
    /** Each of these gives `get`, `post` and `bearer`; a token also `id`, `token` and `revoke`. */
    asAgent: (agent, terms, person) => tokenClient({ agent, ...terms }, person),
    asAuditor: () => tokenClient({ auditor: true }),
    async asPerson(person, { origin = url, lifetime = SESSION_LIFETIME } = {}) {
      const { signer, key } = await keyOf(person);
      const expires = project.log.clock() + lifetime;
      const signature = key.sign(sessionText(origin, expires));
      const bearer = sessionBearer({ key: signer.key, expires, signature });
      return { ...clientFor(url, bearer), key: signer.key, sign: key.sign };
    },
  };
}
