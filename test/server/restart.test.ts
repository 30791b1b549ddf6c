import { join } from "node:path";
import { Webhook } from "standardwebhooks";
import { expect, test } from "vitest";
import { openWorks, receiver, SECRET } from "../jobs/support.js";
import { send } from "../operations/support.js";
import { clientFor, spawnServer } from "../support/server.js";

const patiently = { timeout: 45_000 };

test("a killed server restarts with its pending requests and undelivered notifications", async () => {
  const mock = await receiver();
  const works = await openWorks({ live: true, notify: { tom: mock.webhook("tom") } });
  const { token } = (await works.cli("token", "create", "--agent", "bot", "--yes", "--json")).json;
  const tom = await works.enrol("tom");
  const first = await spawnServer(works);
  const ask = async ({ url }, message) =>
    (await clientFor(url, token).post("/authorize", send(message))).json;

  // A new channel is told only of what is still open, so it must begin before the requests.
  const states = async () =>
    (await works.ledger.jobs()).map(({ name, state }) => `${name} ${state}`);
  await expect.poll(states, patiently).toContain("notify/tom/webhook ok");

  // The first is taken. The server dies while it waits on the second, and so holds the channel.
  mock.answer = () => (mock.taken.length === 0 ? [200] : undefined);
  const ids = [];
  for (const message of ["a", "b", "c"]) ids.push((await ask(first, message)).requestId);
  await expect.poll(() => mock.posts, patiently).toHaveLength(2);
  first.child.kill("SIGKILL");
  await first.exited;
  mock.answer = () => [200];

  const second = await spawnServer(works);
  expect(await ask(second, "b")).toMatchObject({ reason: "approval_pending", requestId: ids[1] });
  await tom.approve(ids[1]);
  expect(await ask(second, "b")).toMatchObject({ verdict: "allow", reason: "approved" });
  await expect
    .poll(() => mock.told("tom"), patiently)
    .toEqual(ids.map((id) => `request.opened ${id}`));
  const [, cut, again] = mock.posts;
  expect(again.headers["webhook-id"]).toBe(cut.headers["webhook-id"]);
  expect(new Webhook(SECRET).verify(again.body, again.headers).data.link).toContain(second.url);

  await expect
    .poll(async () => (await clientFor(second.url).get("/health")).status, patiently)
    .toBe(200);
  second.child.kill("SIGTERM");
  expect(await second.exited).toBe(0);
  expect(first.log() + second.log()).not.toContain(SECRET.slice(6));
}, 120_000);

test("a server that starts before recover runs its jobs after it", async () => {
  const works = await openWorks({ live: true });
  const backup = join(works.dir, "backup.db");
  await works.cli("backup", backup);
  await works.cli("restore", backup, "--yes");
  const { url, log } = await spawnServer(works);
  await expect.poll(log, patiently).toContain("grantbook recover");
  expect((await clientFor(url).get("/health")).json).toEqual({ status: "down" });
  await works.cli("recover", "--cause", "a rehearsal", "--yes", "--server", url);
  const states = async () => (await works.cli("jobs", "--json")).json.map(({ state }) => state);
  await expect.poll(states, patiently).toEqual(Array(6).fill("ok"));
}, 120_000);
