import { once } from "node:events";
import { mkdirSync, rmSync, symlinkSync, truncateSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { dirname, join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { PROBE_SIZE_LIMIT } from "../../src/services/operations/probes.js";
import { HOUR, MINUTE, note, openShop, refusal } from "./support.js";

const FILE = { file: "{id}", expect: "{value}" };

async function shopWith(readback, changes) {
  const put = { risk: "R2", recovery: "undo", args: { id: "string", value: "json?" }, readback };
  const shop = await openShop({ actions: { put }, grants: { put: { allow: "put" } }, ...changes });
  const begin = (id, value) => shop.start({ agent: "bot", action: "put", args: { id, value } });
  return {
    ...shop,
    begin,
    put: async (id, value, report) =>
      shop.ledger.finish(await begin(id, value), { status: "succeeded", ...report }),
    write(path, content) {
      mkdirSync(dirname(join(shop.dir, path)), { recursive: true });
      writeFileSync(join(shop.dir, path), content);
    },
  };
}

async function serve(handle) {
  const server = createServer(handle).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}`;
}

const unreadable = (words) => ({ outcome: "unreadable", problem: expect.stringContaining(words) });

describe("a file", () => {
  test('"sent" when nothing was is claimed without a readback, and mismatched with one', async () => {
    const { ledger, start, put } = await shopWith(FILE);
    const report = {
      status: "succeeded",
      result: { sent: true, value: "hi", outcome: "verified" },
    };
    expect((await ledger.finish(await start(note("a")), report)).outcome).toBe("claimed");
    expect(await put("a", "hi", report)).toMatchObject({ outcome: "mismatched" });
  });

  test("is compared exactly, and a long difference is cut to where it parts", async () => {
    const { put, write } = await shopWith(FILE);
    const text = "é\n".repeat(5000);
    write("d/a", `${text}right`);
    expect((await put("d/./x/../a", `${text}right`)).outcome).toBe("verified");
    const [{ expected, observed }] = (await put("d/a", `${text}wrong`)).differences;
    expect([expected.slice(-5), observed.slice(-5), observed.length]).toEqual([
      "wrong",
      "right",
      46,
    ]);
    expect((await put("d/a", undefined)).outcome).toBe("claimed");
    expect((await put("d", "x")).outcome).toBe("mismatched");
  });

  test("is read as JSON for pointers, with or without a byte order mark", async () => {
    const { put, write } = await shopWith({
      file: "{id}",
      expect: { "/v": "{value}", "/ok": true },
    });
    write("a", '\ufeff{"ok":true,"v":{"b":2,"a":1}}');
    write("b", "<html>");
    expect((await put("a", { a: 1, b: 2 })).outcome).toBe("verified");
    expect((await put("a", undefined)).outcome).toBe("verified");
    expect((await put("a", 3)).differences).toEqual([
      { at: "/v", expected: 3, observed: { a: 1, b: 2 } },
    ]);
    expect(await put("b", 3)).toMatchObject(unreadable("not JSON"));
  });

  test("is never another than the one authorised", async () => {
    const { put, write, dir } = await shopWith(FILE);
    write("private/env", "hidden");
    write("../outside", "hidden");
    symlinkSync(join(dir, "private/env"), join(dir, "link"));
    symlinkSync(join(dir, "private"), join(dir, "folder"));
    for (const path of ["link", "folder/env", "../outside", join(dir, "../outside")]) {
      const done = await put(path, "guess");
      expect([done.outcome, done.differences]).toEqual(["unreadable", undefined]);
    }
  });

  test("may lie behind a link that the policy spells out, but a value cannot climb", async () => {
    const { put, write, dir } = await shopWith({ file: "out/n-{id}", expect: "{value}" });
    write("real/n-1", "x");
    write("real/other", "x");
    symlinkSync(join(dir, "real"), join(dir, "out"));
    expect((await put("1", "x")).outcome).toBe("verified");
    expect(await put("1/../other", "x")).toMatchObject(unreadable(".."));
  });

  test("a function that compares nothing does not vouch for an unchecked effect", async () => {
    const { ledger, write } = await shopWith(FILE);
    write("a", "x");
    const effects = [{ action: "put", args: { id: "a", value: "x" } }, note("n")];
    const outcome = async (readback) =>
      (await ledger.run({ agent: "bot", effects }, { execute() {}, readback })).outcome;
    expect([
      await outcome(),
      await outcome(() => effects.map(() => ({}))),
      await outcome(() => true),
    ]).toEqual(["claimed", "claimed", "verified"]);
  });
});

describe("HTTP", () => {
  test("arguments stay data, a result only locates, and credentials come from the environment", async () => {
    const seen = [];
    const url = await serve(({ url, headers }, response) => {
      seen.push([url, headers.authorization]);
      response.end('{"v":"stored"}');
    });
    const { put } = await shopWith({
      http: `${url}/things/{id}/{result.id}`,
      headers: { authorization: { env: "READ_TOKEN" } },
      expect: { "/v": "{value}" },
    });
    const result = { id: 7, v: "asked" };
    expect(await put("a", "stored", { result })).toMatchObject(unreadable("READ_TOKEN is not set"));
    vi.stubEnv("READ_TOKEN", "Bearer t");
    onTestFinished(() => vi.unstubAllEnvs());

    expect((await put("../b?c=d#e", "stored", { result })).outcome).toBe("verified");
    expect(seen).toEqual([["/things/..%2Fb%3Fc%3Dd%23e/7", "Bearer t"]]);
    expect((await put("a", "asked", { result })).outcome).toBe("mismatched");
    expect(await put("..", "stored", { result })).toMatchObject(unreadable("dot-only"));
    expect(await put("a", "stored")).toMatchObject(unreadable("{result.id}"));
    expect(seen).toHaveLength(2);
  });

  test("absence is a mismatch; errors and redirects are unreadable", async () => {
    const url = await serve((request, response) =>
      response.writeHead(Number(request.url.slice(1)), { location: "/200" }).end("x"),
    );
    const { put } = await shopWith({ http: `${url}/{id}`, expect: "x" });
    const outcomes = [];
    for (const code of ["200", "404", "500", "302"]) outcomes.push((await put(code)).outcome);
    expect(outcomes).toEqual(["verified", "mismatched", "unreadable", "unreadable"]);
  });

  test("a lagging system is asked again", async () => {
    const answers = ["new", "old", "old"];
    const url = await serve((_, response) => response.end(answers.pop()));
    const { put } = await shopWith({ http: `${url}/{id}`, expect: "{value}", within: "10m" });
    expect((await put("a", "new", { wait: MINUTE })).outcome).toBe("verified");
  });
});

test("a command gets arguments as data, with no shell and no passphrase", async () => {
  const script = "console.log(process.argv[1] + (process.env.GRANTBOOK_PASSPHRASE ?? ''))";
  const { put } = await shopWith({
    command: [process.execPath, "-e", script, "{id}"],
    expect: "{id}",
  });
  vi.stubEnv("GRANTBOOK_PASSPHRASE", "mine");
  onTestFinished(() => vi.unstubAllEnvs());
  expect((await put("$(echo a); `echo b` * 'c' {value}")).outcome).toBe("verified");
  expect(await put("--version")).toMatchObject(unreadable("as an option"));
});

test("every kind of readback has a limit of size and of time", async () => {
  const url = await serve((request, response) => {
    if (request.url === "/large") response.end(Buffer.alloc(PROBE_SIZE_LIMIT + 1));
    else response.write("never ends");
  });
  const script = `({
    large: () => process.stdout.write(Buffer.alloc(${PROBE_SIZE_LIMIT + 1})),
    slow: () => setInterval(Date, 1000),
    broken: () => process.exit(3),
  })[process.argv[1]]()`;
  const file = await shopWith(FILE);
  const http = await shopWith({ http: `${url}/{id}`, expect: "x" });
  const command = await shopWith({
    command: [process.execPath, "-e", script, "{id}"],
    expect: "x",
  });
  file.write("large", "");
  truncateSync(join(file.dir, "large"), PROBE_SIZE_LIMIT + 1);

  expect(
    await Promise.all([
      ...[file, http, command].map(({ put }) => put("large", "x")),
      http.put("slow"),
      command.put("slow"),
      file.ledger.run(note("a"), { execute() {}, readback: () => new Promise(() => {}) }),
      command.put("broken"),
    ]),
  ).toMatchObject(
    ["larger", "larger", "larger", "timeout", "too long", "too long", "failed (3)"].map(unreadable),
  );
});

describe("what is still due", () => {
  const lagging = () =>
    shopWith({ ...FILE, within: "2m" }, { mandate: { stop_after: { mismatched: 1 } } });

  test("a system that catches up is verified later, and suspends nothing", async () => {
    const { ledger, put, write, start } = await lagging();
    const first = await put("a", "x", { wait: 0 });
    expect(first).toMatchObject({ outcome: "mismatched", readbackDue: "2030-01-07T10:02:00Z" });
    await start(note("meanwhile"));
    write("a", "x");
    await expect(ledger.readback({ wait: Number.NaN })).rejects.toMatchObject(refusal("bad_input"));
    expect(await ledger.readback()).toMatchObject([{ outcome: "verified" }]);
    expect(await ledger.readback()).toEqual([]);
  });

  test("a mismatch that nobody reads again does not escape stop_after", async () => {
    const { ledger, put, clock, reopen, tom, start } = await lagging();
    await put("a", "x", { wait: 0 });
    await ledger.readback();
    clock.advance(HOUR);
    expect(await (await reopen()).check(note("b"))).toMatchObject({
      reason: "stopped",
      message: expect.stringContaining("grantbook readback"),
    });
    await start({ ...note("c"), agent: "other" });
    expect(await ledger.readback()).toMatchObject([{ outcome: "mismatched", suspended: ["work"] }]);
    await tom.resume("bot", "mended");
    await start(note("b"));
  });

  test("run gives a mandate on hold its last reading, and goes on", async () => {
    const { ledger, put, clock, write } = await lagging();
    await put("a", "x", { wait: 0 });
    await ledger.readback();
    clock.advance(HOUR);
    write("a", "x");
    expect((await ledger.run(note("b"), { execute() {} })).status).toBe("succeeded");
  });

  test("a last reading that fails does not take back a mismatch", async () => {
    const { ledger, put, clock, write, dir } = await lagging();
    write("a", "wrong");
    await put("a", "x", { wait: 0 });
    rmSync(join(dir, "a"));
    symlinkSync("elsewhere", join(dir, "a"));
    clock.advance(2 * MINUTE);
    expect(await ledger.readback()).toMatchObject([{ outcome: "mismatched", suspended: ["work"] }]);
  });

  test("a readback settles an unknown operation only as succeeded", async () => {
    const { ledger, begin, clock, write, tom } = await shopWith(FILE);
    const id = await begin("a", "x");
    expect(await ledger.readback()).toEqual([]);
    clock.advance(HOUR);
    expect(await ledger.readback()).toMatchObject([{ status: "unknown" }]);
    write("a", "x");
    expect(await ledger.readback()).toMatchObject([{ status: "succeeded", outcome: "verified" }]);
    expect((await ledger.finish(id, { status: "failed", noEffect: true })).outcome).toBe(
      "verified",
    );
    expect((await tom.resolve(id, { status: "failed" })).outcome).toBe("failed");
  });

  test("finish and resolve read back at once, and exit 1 on a mismatch", async () => {
    const { begin, write, cli, put, tom } = await shopWith(FILE, { live: true });
    write("a", "x\u001b");
    const succeeded = ["--status", "succeeded", "--as", "tom", "--yes"];
    for (const command of ["finish", "resolve"]) {
      const right = await cli(command, await begin("a", "x\u001b"), ...succeeded, "--json");
      expect(right).toMatchObject({ exit: 0, json: { status: "succeeded", outcome: "verified" } });
      expect(right.json).not.toHaveProperty("readbackDue");
      expect(await cli(command, await begin("a", "y"), ...succeeded)).toMatchObject({
        exit: 1,
        stdout: expect.stringContaining('content: expected "y", found "x\\u001b"'),
      });
    }
    const { operationId } = await put("a", "z");
    expect((await tom.resolve(operationId, { status: "succeeded" })).outcome).toBe("claimed");
    expect((await cli("readback")).stdout).toBe("No readback is due.\n");
  });
});
