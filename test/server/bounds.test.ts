import { subscribe, unsubscribe } from "node:diagnostics_channel";
import { once } from "node:events";
import { createServer, request } from "node:http";
import { expect, onTestFinished, test, vi } from "vitest";
import { Dispatcher } from "../../src/api/http/dispatch.js";
import { MAX_BODY } from "../../src/api/http/load.js";
import { open, serveCompany } from "../support/server.js";

const patiently = { timeout: 30_000 };
const LOOK = { action: "stock.read", resource: "books/1" };
const BUSY = { status: 503, headers: { "retry-after": "1" }, json: { code: "overloaded" } };

/** A request that the server has begun on, and whose body has yet to come. */
async function begun(url, { bearer }) {
  const headers = { authorization: `Bearer ${bearer}`, expect: "100-continue" };
  const held = request(`${url}/v1/check`, { method: "POST", agent: false, headers });
  await once(
    held.on("error", () => {}),
    "continue",
  );
  return held;
}

/** `fill` has many callers, each within its own bounds, take up all the server's room. */
async function turnsAwayWhenFull(fill, operation) {
  const company = await serveCompany();
  const clerk = await company.asAgent("clerk");
  const held = [];
  const release = () => held.splice(0).map((each) => each.destroy());
  onTestFinished(release);
  await fill(async (count) => {
    const caller = await company.asAuditor();
    const more = await Promise.all(Array.from({ length: count }, () => begun(company.url, caller)));
    held.push(...more);
    return more;
  });
  expect(company.lines).toEqual([]);
  const { head } = await company.ledger.log();
  expect(await clerk.post("/authorize", operation)).toMatchObject(BUSY);
  expect((await company.ledger.log()).head).toBe(head);

  const count = release().length;
  await expect.poll(() => company.lines.length, patiently).toBe(count + 1);
  expect((await clerk.post("/authorize", operation)).json.verdict).toBe("allow");
}

test("4,096 requests in flight turn the next away, until their callers hang up", () =>
  turnsAwayWhenFull(async (hold) => {
    for (let caller = 0; caller < 16; caller++) await hold(256);
  }, LOOK));

test("so do 128 MiB", () =>
  turnsAwayWhenFull(
    async (hold) => {
      const part = Buffer.alloc(MAX_BODY - 1024);
      let arrived = 0;
      const count = ({ request }) =>
        request.once("resume", () => request.on("data", ({ length }) => (arrived += length)));
      subscribe("http.server.request.start", count);
      onTestFinished(() => unsubscribe("http.server.request.start", count));
      for (let caller = 0; caller < 4; caller++) for (const each of await hold(2)) each.write(part);
      await expect.poll(() => arrived, patiently).toBe(8 * part.length);
    },
    JSON.stringify(LOOK).padEnd(16 * 1024),
  ));

test("a stream's reader is cut off once it stops reading, and not while it reads", async () => {
  const { project } = await serveCompany();
  const lines = [];
  const dispatcher = new Dispatcher({
    project,
    host: "127.0.0.1",
    stopping: new AbortController().signal,
    report: (line) => lines.push(line),
  });
  const stream = { sent: 0, hasEnded: false };
  const endless = {
    method: "get",
    path: "/events",
    roles: "anyone",
    media: "text/event-stream",
    async *stream() {
      try {
        for (; ; stream.sent++) yield ":".repeat(2 ** 20);
      } finally {
        stream.hasEnded = true;
      }
    },
  };
  const server = createServer((request, response) =>
    dispatcher.serve(endless, Object.assign(request, { params: {} }), response),
  ).listen(0, "127.0.0.1");
  onTestFinished(() => server.close().closeAllConnections());
  await once(server, "listening");
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
  onTestFinished(() => vi.useRealTimers());
  const reader = await open(`http://127.0.0.1:${server.address().port}`, "GET", "/");
  reader.on("error", () => {});

  for (let round = 0; round < 3; round++) {
    vi.advanceTimersByTime(40_000);
    for (const { sent } = stream; stream.sent === sent; ) await once(reader.resume(), "data");
    reader.pause();
  }
  expect(stream.hasEnded).toBe(false);

  await vi.waitUntil(() => vi.advanceTimersByTime(60_000) && stream.hasEnded, patiently);
  await new Promise((closed) => reader.resume().on("close", closed));
  expect(reader.complete).toBe(false);
  // A request is logged after it has given up its place.
  expect(lines).toMatchObject([{ route: "GET /v1/events" }]);
});
