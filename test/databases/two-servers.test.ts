/** Two `grantbook serve` processes, each with a home of its own, on one PostgreSQL. */
import { afterAll, beforeAll, expect, test } from "vitest";
import { orThrow } from "../../src/domain/refusal.js";
import { sessionBearer, sessionText } from "../../src/domain/session.js";
import { unlock } from "../../src/services/people/keyring.js";
import { keyFor } from "../../src/services/people/signing.js";
import { unwrap } from "../../src/services/result.js";
import { openWorks, receiver } from "../jobs/support.js";
import { HOUR, pay, send } from "../operations/support.js";
import { anotherMachine, newName } from "../stores/support.js";
import { clientFor, spawnServer } from "../support/server.js";
import { PostgresServer } from "./postgres-server.js";

const database = new PostgresServer();
beforeAll(() => database.create());
afterAll(() => database.destroy());

const patiently = { timeout: 60_000 };

async function openPair(changes, prepare) {
  const store = database.url(newName());
  const works = await openWorks({ live: true, store, ...changes });
  await prepare?.(works);
  const { id, token } = (await works.cli("token", "create", "--agent", "bot", "--yes", "--json"))
    .json;
  const servers = await Promise.all(
    [works, await anotherMachine(store)].map((at) => spawnServer(at)),
  );
  const authorize = (index, call) =>
    clientFor(servers[index % 2].url, token).post("/authorize", call);
  return { ...works, servers, authorize, tokenId: id };
}

/** Drafts, signs and submits at one server, as the console does. */
async function signAt({ url }, project, person, intent) {
  const file = await unwrap(keyFor(project, person));
  const key = orThrow(unlock(file, undefined));
  const expires = Date.now() + HOUR;
  const signature = key.sign(sessionText(url, expires));
  const client = clientFor(url, sessionBearer({ key: file.key, expires, signature }));
  const { statement } = (await client.post("/drafts", intent)).json;
  return client.post("/statements", { statement, signature: key.sign(statement) });
}

test("they share requests, tokens and one budget", async () => {
  const { servers, authorize, project, enrol, cli, tokenId } = await openPair();
  await enrol("tom");
  const { requestId: request } = (await authorize(0, send())).json;
  expect((await authorize(1, send())).json).toMatchObject({ requestId: request });
  const approval = await signAt(servers[1], project, "tom", { type: "approve", request });
  expect(approval.status).toBe(200);
  const retries = await Promise.all([0, 1].map((at) => authorize(at, send())));
  expect(retries.map(({ json }) => json.reason).sort()).toEqual(["approved", "in_progress"]);

  const payments = await Promise.all(Array.from({ length: 30 }, (_, at) => authorize(at, pay(10))));
  expect(payments.filter(({ json }) => json.verdict === "allow")).toHaveLength(10);

  const revoking = ["token", "revoke", tokenId, "--as", "ines", "--yes"];
  expect(await cli(...revoking, "--server", servers[0].url)).toMatchObject({ exit: 0 });
  expect((await authorize(1, send("late"))).status).toBe(401);
}, 120_000);

test("each due job and notification is taken by one, and the survivor takes over", async () => {
  const mock = await receiver();
  const actions = { send: { risk: "R3", args: { message: "text" }, approval_expiry: "1ms" } };
  const pair = await openPair({ notify: { tom: mock.webhook("tom") }, actions }, ({ ledger }) =>
    ledger.authorize(send("lapses before they start")),
  );
  const { servers, authorize, health, events } = pair;
  const states = async () => Object.values(await health()).map(({ state }) => state);
  await expect.poll(states, patiently).toEqual(Array(7).fill("ok"));
  const runsOf = (job) =>
    servers.flatMap(({ log }) =>
      log()
        .split("\n")
        .filter((line) => line.includes(`"job":"${job}"`)),
    );
  for (const job of ["lapses", "checkpoint"]) await expect.poll(() => runsOf(job)).toHaveLength(1);
  expect(await events("request_lapsed")).toHaveLength(1);

  const expected = [];
  const ask = async (at, resource) => {
    const { json } = await authorize(at, { action: "fetch", resource });
    expected.push(`request.opened ${json.requestId}`);
  };
  for (let at = 0; at < 12; at++) await ask(at, `page-${at}`);
  await expect.poll(() => mock.told("tom"), patiently).toEqual(expected);

  servers[0].child.kill("SIGTERM");
  expect(await servers[0].exited).toBe(0);
  await ask(1, "after");
  await expect.poll(() => mock.told("tom"), patiently).toEqual(expected);
  expect(mock.posts).toHaveLength(13);
}, 180_000);
