import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { baseUrl, tokenOf } from "../../src/api/remote/address.js";
import { Client } from "../../src/api/remote/client.js";
import { temporaryPlace } from "../support/company.js";

const TOKEN = `gbt_${"ab".repeat(32)}`;

/** A server that gives each request to `answer`, with how many came before it. */
async function mock(answer, prefix = "") {
  const seen = [];
  const server = createServer((request, response) => {
    seen.push({ url: request.url, port: request.socket.remotePort });
    answer(response, seen.length - 1);
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  const url = `http://127.0.0.1:${server.address().port}${prefix}`;
  const client = new Client({ url, bearer: TOKEN });
  onTestFinished(() => {
    client.close();
    server.close();
  });
  return { client, seen };
}

const problem = (response, status, code, detail, headers = {}) =>
  response.writeHead(status, headers).end(JSON.stringify({ code, detail }));

test("pages are followed under a path prefix, on one connection", async () => {
  const pages = [{ items: [1], next: "a b" }, { items: [2] }];
  const { client, seen } = await mock((r, n) => r.end(JSON.stringify(pages[n])), "/gb/");
  expect(await client.all("/things", { all: true, agent: undefined })).toEqual([1, 2]);
  expect(seen.map(({ url }) => url)).toEqual([
    "/gb/v1/things?all=true",
    "/gb/v1/things?all=true&after=a+b",
  ]);
  expect(seen[0].port).toBe(seen[1].port);
});

test("only what was turned away unread is sent again, and not for long", async () => {
  const busy = (seconds) => (r) =>
    problem(r, 429, "overloaded", "Busy.", { "retry-after": seconds });
  const once = await mock((r, n) => (n === 0 ? busy("0")(r) : r.end("1")));
  expect(await once.client.post("/authorize")).toBe(1);
  for (const [answer, code] of [
    [busy("60"), "overloaded"],
    [(r) => r.destroy(), "ledger_fault"],
    [(r) => r.writeHead(503, { "retry-after": "0" }).end("<h1>A proxy</h1>"), "ledger_fault"],
    [(r) => r.writeHead(307, { location: "/elsewhere" }).end(), "ledger_fault"],
    [(r) => r.end("<h1>Sign in</h1>"), "ledger_fault"],
  ]) {
    const { client, seen } = await mock(answer);
    await expect(client.post("/authorize")).rejects.toMatchObject({ code });
    expect(seen).toHaveLength(1);
  }
});

test("silence times out, before an answer and within one", async () => {
  for (const answer of [() => {}, (r) => r.write("[")]) {
    const { client } = await mock(answer);
    await expect(client.get("/me", {}, { timeout: 200 })).rejects.toThrow("no answer in 0.2 s");
  }
});

test("no message holds the token", async () => {
  const { client } = await mock((r) => problem(r, 401, "unauthenticated", `Not ${TOKEN}.`));
  await expect(client.get("/me")).rejects.toThrow(/refused the credential. Not gbt_…$/);
  expect(() => tokenOf({ tokenFile: TOKEN })).toThrow(/cannot be read.*'gbt_…'/);
  expect(() => baseUrl(`https://a:${TOKEN}@example.com`)).toThrow(/^[^_]*$/);
});

test("plain http is for this machine alone, unless allowed", () => {
  expect(() => baseUrl("http://books.example", false)).toThrow("Use https");
  expect(baseUrl("http://books.example/", true)).toBe("http://books.example");
  expect(baseUrl("http://[::1]:7420/v1", false)).toBe("http://[::1]:7420");
  expect(() => baseUrl("localhost:7420")).toThrow("must be a URL");
});

test("a token's file may be as an editor or token create left it", () => {
  const tokenFile = join(temporaryPlace().dir, "token");
  for (const text of [`\ufeff${TOKEN}\r\n`, JSON.stringify({ id: "tok-3", token: TOKEN })]) {
    writeFileSync(tokenFile, text);
    expect(tokenOf({ tokenFile })).toBe(TOKEN);
  }
  writeFileSync(tokenFile, `${TOKEN}\n${TOKEN.replaceAll("a", "c")}`);
  expect(() => tokenOf({ tokenFile })).toThrow("must hold one token");
});
