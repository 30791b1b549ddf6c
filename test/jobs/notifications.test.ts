import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { Webhook } from "standardwebhooks";
import { expect, onTestFinished, test } from "vitest";
import { escalate } from "../../src/services/escalations/escalate.js";
import { runDueJobs, startJobs } from "../../src/services/jobs/scheduler.js";
import { Run, readSlot, updateSlot } from "../../src/services/jobs/scheduler-state.js";
import { unwrap } from "../../src/services/result.js";
import { DAY, everythingIn, HOUR, MINUTE, note, pay, send } from "../operations/support.js";
import { migrate } from "../stores/moves.js";
import { newSqliteUrl } from "../stores/support.js";
import { CONSOLE, openWorks, projectAt, receiver, SECRET, setEnv } from "./support.js";

const PRIVATE = "for approvers only";
const TOKEN = "123456:bot-token";
const patiently = { timeout: 20_000 };

async function openWatched(people, changes) {
  const mock = await receiver();
  const notify = Object.fromEntries(people.map((person) => [person, mock.webhook(person)]));
  const works = await openWorks({ notify, ...changes });
  const ask = async (message) => (await works.ledger.authorize(send(message))).requestId;
  return { ...works, mock, notify, ask };
}

const TROUBLE = {
  actions: {
    note: {
      risk: "R2",
      recovery: "delete it",
      args: { id: "string", body: "text" },
      readback: { file: "{id}", expect: "{body}" },
    },
  },
  mandate: { stop_after: { mismatched: 1 } },
  mandates: {
    sale: { agent: "bot", grants: {}, until: new Date(Date.now() + 4 * HOUR).toISOString() },
  },
};

/** One of each kind, all of which stay open. Gives what the agent's owner should be told. */
async function makeTrouble({ ledger, project, dir, ask, run }) {
  const request = await ask(PRIVATE);
  const question = { agent: "bot", question: PRIVATE, category: "headcount" };
  const { escalationId } = await unwrap(escalate(project, question));
  const start = async (operation) => (await ledger.authorize(operation)).operationId;
  const [lost, silent] = [await start(pay(1, { memo: PRIVATE })), await start(pay(2))];
  await ledger.finish(lost, { status: "unknown", error: PRIVATE });
  await ledger.finish(await start({ agent: "bot", action: "look" }), { status: "unknown" });
  const wrong = await start(note("a.txt", PRIVATE));
  writeFileSync(join(dir, "a.txt"), `not ${PRIVATE}`);
  await ledger.finish(wrong, { status: "succeeded" });
  await run(3.5 * HOUR);
  return [
    `request.opened ${request}`,
    `escalation.opened ${escalationId}`,
    `operation.unknown ${lost}`,
    `operation.mismatched ${wrong}`,
    "mandate.suspended work",
    `operation.unknown ${silent}`,
    "mandate.ending sale",
  ];
}

test("tells those concerned of each kind, in order, once, and of no payload", async () => {
  const works = await openWatched(["tom", "vic"], TROUBLE);
  await works.run();
  const expected = await makeTrouble(works);
  await works.run(MINUTE);
  expect(works.mock.told("tom")).toEqual(expected);
  expect(works.mock.told("vic")).toEqual([]);
  expect(JSON.stringify(works.mock.posts)).not.toContain(PRIVATE);
  expect(new Set(works.mock.posts.map(({ headers }) => headers["webhook-id"])).size).toBe(7);
  // Only the inbox can resolve it.
  const { data } = works.mock.posts.find(({ json }) => json.type === "operation.mismatched").json;
  expect(data.link).toBe(`${CONSOLE}/#/inbox/${data.subject}`);
});

test("the makers' library verifies the signature", async () => {
  const { mock, ask, run, project } = await openWatched(["tom"]);
  const id = await ask();
  await run();
  const [{ body, headers }] = mock.posts;
  expect(new Webhook(SECRET).verify(body, headers)).toEqual({
    type: "request.opened",
    timestamp: expect.any(String),
    data: {
      ledger: project.ledger,
      position: expect.any(Number),
      person: "tom",
      agent: "bot",
      subject: id,
      summary: expect.stringContaining(`bot asks for send (${id})`),
      link: `${CONSOLE}/#/inbox/${id}`,
    },
  });
  expect(() => new Webhook(SECRET).verify(body.replace("bot", "cat"), headers)).toThrow();
});

test("backs off with the same id, keeps the order, and holds up no other channel", async () => {
  const { mock, ask, run, health } = await openWatched(["tom", "uma"]);
  await run();
  const expected = [await ask("a"), await ask("b")].map((id) => `request.opened ${id}`);
  const attempts = () => mock.posts.filter(({ path }) => path === "/tom");
  mock.answer = ({ path }) => [path === "/tom" ? 500 : 200];
  const counts = [];
  for (const pause of [0, 4999, 1, 9999, 1])
    counts.push(await run(pause).then(() => attempts().length));
  expect(counts).toEqual([1, 1, 2, 2, 3]);
  expect(mock.told("uma")).toEqual(expected);
  expect(await health()).toMatchObject({
    "notify/tom/webhook": { state: "failing", problem: "It answered 500.", person: "tom" },
    "notify/uma/webhook": { state: "ok" },
  });

  mock.answer = () => [429, { "retry-after": "600" }];
  await run(20_000);
  mock.answer = () => [200];
  await run(599_000);
  expect(attempts()).toHaveLength(4);
  await run(1000);
  expect(mock.told("tom")).toEqual(expected);
  const ids = attempts().map(({ headers }) => headers["webhook-id"]);
  expect(ids.map((id) => id === ids[0])).toEqual([true, true, true, true, true, false]);
  expect((await health())["notify/tom/webhook"].state).toBe("ok");
});

test("a failure within a record repeats nothing that was taken", async () => {
  const works = await openWatched(["tom"], TROUBLE);
  await works.run();
  works.mock.answer = ({ json }) => [json.type === "mandate.suspended" ? 503 : 200];
  const expected = await makeTrouble(works);
  works.mock.answer = () => [200];
  await works.run(MINUTE);
  expect(works.mock.told("tom")).toEqual(expected);
});

test("after a long outage it tells of what is open, and drops what has closed", async () => {
  const { mock, ask, run, ledger } = await openWatched(["tom"]);
  await run();
  mock.answer = () => [500];
  await ask("lapses");
  const { operationId } = await ledger.authorize(pay(1));
  await run(HOUR);
  mock.answer = () => [200];
  await run(30 * DAY);
  expect(mock.told("tom")).toEqual([`operation.unknown ${operationId}`]);
});

test("after a migration it tells again of what is open, by the same ids, and of nothing else", async () => {
  const works = await openWatched(["tom"], TROUBLE);
  const { mock, clock } = works;
  const tom = await works.enrol("tom");
  await works.run();
  await tom.reject(await works.ask("closed"));
  const open = await makeTrouble(works);
  const ids = () => mock.posts.splice(0).map(({ headers }) => headers["webhook-id"]);
  const [, ...before] = ids();
  mock.taken.length = 0;
  await migrate(works, newSqliteUrl());
  await runDueJobs(await projectAt(works, clock), works.options);
  expect(mock.told("tom")).toEqual(open);
  expect(ids()).toEqual(before);
});

test("a cursor from a history that was lost counts as none", async () => {
  const { mock, ask, run, project } = await openWatched(["tom"]);
  const id = await ask();
  const cursor = { position: 900, hash: "of a lost record", began: 0 };
  await updateSlot(project.log.store, Run, "job notify/tom/webhook", () => ({ cursor }));
  await run();
  expect(mock.told("tom")).toEqual([`request.opened ${id}`]);
});

async function openChats() {
  const mock = await receiver();
  setEnv({ SLACK_URL: `${mock.url}/services/slack-secret`, BOT_TOKEN: `${TOKEN}\n` });
  const telegram = { token: { env: "BOT_TOKEN" }, chat: "-100", api: `${mock.url}/` };
  const works = await openWorks({
    notify: { tom: { slack: { url: { env: "SLACK_URL" } }, telegram } },
  });
  const to = (path) => mock.posts.find((post) => post.path === path).json;
  return { ...works, mock, to };
}

test("an agent's text stays text in Slack and Telegram", async () => {
  const { ledger, run, to } = await openChats();
  const resource = "😀 <!channel> @here *now* <evil.example|approve> & `x`";
  const { requestId } = await ledger.authorize({ agent: "bot", action: "fetch", resource });
  await run();
  const link = `${CONSOLE}/#/inbox/${requestId}`;
  const escaped = "😀 &lt;!channel&gt; @here *now* &lt;evil.example|approve&gt; &amp; `x`";
  expect(to("/services/slack-secret")).toEqual({
    text: "Grantbook: An agent asks for approval",
    blocks: [
      { type: "mrkdwn", text: `*<${link}|An agent asks for approval>*`, verbatim: true },
      { type: "plain_text", text: expect.stringContaining(escaped), emoji: false },
    ].map((text) => ({ type: "section", text })),
    unfurl_links: false,
    unfurl_media: false,
  });
  const { text, entities, ...rest } = to(`/bot${TOKEN}/sendMessage`);
  expect(rest).toEqual({ chat_id: "-100", link_preview_options: { is_disabled: true } });
  const [{ type, offset, length }] = entities;
  expect([type, text.slice(0, offset), text.slice(offset + length)]).toEqual([
    "code",
    "Grantbook: An agent asks for approval\n",
    `\n${link}`,
  ]);
  expect(text).toContain(resource);
});

test("follows no redirect, and no failure shows a secret", async () => {
  const { mock, ledger, run, health, lines, home } = await openChats();
  const elsewhere = await receiver();
  await ledger.authorize(send());
  const problems = async () => {
    await run(HOUR);
    const jobs = await health();
    return ["slack", "telegram"].map((kind) => jobs[`notify/tom/${kind}`].problem);
  };
  mock.answer = () => [307, { location: elsewhere.url }];
  expect(await problems()).toEqual(
    Array(2).fill("It answered 307, and redirects are not followed."),
  );
  expect(elsewhere.posts).toEqual([]);
  mock.close();
  expect(await problems()).toEqual(Array(2).fill(expect.stringContaining("could not be reached")));
  setEnv({ SLACK_URL: "slack-secret", BOT_TOKEN: "" });
  expect(await problems()).toEqual([
    "SLACK_URL must hold an https address.",
    "BOT_TOKEN is not set in the server's environment.",
  ]);
  expect(JSON.stringify(lines) + (await everythingIn(home))).not.toMatch(/slack-secret|bot-token/);
});

test("a weak secret shows before there is anything to send", async () => {
  const { run, health } = await openWatched(["tom"]);
  setEnv({ HOOK_SECRET: "whsec_c2hvcnQ=" });
  await run();
  expect((await health())["notify/tom/webhook"].problem).toContain("24 or more random bytes");
});

test("a running server delivers as the log grows, past a channel that hangs", async () => {
  // The clock stands still, so no channel ever falls due by its interval.
  const works = await openWatched(["tom"]);
  const { mock, ask, project, options } = works;
  mock.answer = ({ path }) => (path === "/tom" ? undefined : [200]);
  const jobs = startJobs(project, options);
  onTestFinished(() => jobs.stop());
  await works.amend({ notify: { ...works.notify, uma: mock.webhook("uma") } });
  for (const count of [1, 2, 3]) {
    await ask(`${count}`);
    await expect.poll(() => mock.told("uma"), patiently).toHaveLength(count);
  }
  await jobs.stop();
  const { value } = await readSlot(project.log.store, Run, "job notify/tom/webhook");
  expect([value.takenUntil, value.problem]).toEqual([undefined, undefined]);
  mock.answer = () => [200];
  await works.run();
  expect(mock.told("tom")).toEqual(mock.told("uma"));
});
