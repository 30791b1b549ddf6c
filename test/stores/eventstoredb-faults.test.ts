/** What only a server under the test's control can be made to do. */
import { readFileSync, writeFileSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { addressPath } from "../../src/services/project/home.js";
import { restore } from "../../src/services/project/restore.js";
import { unwrap } from "../../src/services/result.js";
import { openCompany } from "../support/company.js";
import { TestServer } from "./eventstoredb-server.js";
import { backUp, migrate, payloadsIn } from "./moves.js";
import {
  anotherMachine,
  BLOCKED,
  folderOf,
  ledgerAt,
  mail,
  newFile,
  opened,
  payloadAt,
  READ,
  recordsIn,
  refund,
} from "./support.js";

async function started() {
  const server = await new TestServer().start();
  onTestFinished(() => server.stop());
  return server;
}

/** As a crash of the writer would look: nothing lands after so many appends. */
function failAfter(server, appends) {
  let left = appends;
  server.onAppend = () => (left-- > 0 ? undefined : "refuse");
}

test("starts an operation once, though the reply to every append is lost at first", async () => {
  const server = await started();
  const { ledger } = await openCompany({ store: server.url("main") });
  const before = (await recordsIn(server.url("main"))).length;
  let appends = 0;
  server.onAppend = () => (appends++ % 2 === 0 ? "lose the reply" : undefined);
  expect(await ledger.authorize(refund(1))).toMatchObject({ verdict: "allow" });
  const { requestId } = await ledger.authorize(mail("Hello."));
  expect(JSON.stringify(await ledger.request(requestId))).toContain("Hello.");
  server.onAppend = () => "lose the reply";
  expect(await ledger.authorize(refund(2))).toMatchObject({ verdict: "allow" });
  expect(await recordsIn(server.url("main"))).toHaveLength(before + 3);
});

test("does not take a read that was cut short for the whole log", async () => {
  const server = await started();
  const store = await opened(server.url("main"));
  await store.append(0, ["a", "b", "c"], []);
  server.readsFailAfter = 2;
  await expect(store.read(0, 10)).rejects.toThrow("UNAVAILABLE");
});

test("erases the payload of an append that never came to its record", async () => {
  const server = await started();
  const store = await opened(server.url("main"));
  const [orphan, kept] = [payloadAt(0, "orphan"), payloadAt(0, "kept")];
  server.onAppend = (stream) => (stream === "grantbook-main" ? "refuse" : undefined);
  await expect(store.append(0, [orphan.hash], [orphan])).rejects.toThrow();
  server.onAppend = undefined;
  // Its record could still come.
  await store.erasePayloads([]);
  expect(server.holds("orphan")).toBe(true);
  await store.append(0, [kept.hash], [kept]);
  await (await opened(server.url("main"))).erasePayloads([]);
  expect([server.holds("orphan"), server.holds("kept")]).toEqual([false, true]);
});

test("gives a slow writer its turn", async () => {
  const server = await started();
  const { ledger: busy } = await openCompany({ store: server.url("main") });
  const { ledger } = await anotherMachine(server.url("main"));
  server.onAppend = (stream) =>
    stream.startsWith("grantbook_payload") && new Promise((resolve) => setTimeout(resolve, 60));
  let decision;
  const slow = ledger.authorize(mail("Hello.")).then((answer) => {
    decision = answer;
  });
  while (decision === undefined) await busy.authorize(READ);
  await slow;
  expect(decision).toMatchObject({ verdict: "needs_approval" });
});

test.each([{ $maxAge: 86400 }, { $maxCount: 1_000_000 }, { $tb: 1 }])(
  "refuses a stream with %o",
  async (metadata) => {
    const server = await started();
    server.setMetadata("grantbook-new", metadata);
    await expect(openCompany({ store: server.url("new") })).rejects.toThrow("oldest events");
    const company = await openCompany({ store: server.url("main") });
    server.setMetadata("grantbook-main", metadata);
    expect(await (await ledgerAt(company)).authorize(READ)).toMatchObject(BLOCKED);
  },
);

test("fails on a gap that appears while the store is open", async () => {
  const server = await started();
  const store = await opened(server.url("main"));
  await store.append(0, ["a", "b", "c"], []);
  server.setMetadata("grantbook-main", { $tb: 2 });
  await expect(store.read(1, 10)).rejects.toThrow("lost record 1");
});

test("reads from the leader, when given a follower or a cluster", async () => {
  const [leader, follower] = [await started(), await started()];
  const { admin } = await openCompany({ store: leader.url("main") });
  follower.streams = structuredClone(leader.streams);
  follower.leader = leader.port;
  await admin.revoke("clerk-daily/stock");
  for (const store of [
    follower.url("main").replace("esdb", "kurrentdb"),
    follower.url("main").replace("esdb", "kurrentdb+discover"),
    follower.url("main").replace("?", `,127.0.0.1:${leader.port}?`),
  ]) {
    const { ledger } = await anotherMachine(store);
    expect(await ledger.authorize(READ)).toMatchObject({ reason: "revoked" });
  }
});

test("goes on when the leader changes", async () => {
  const [first, second] = [await started(), await started()];
  const { ledger } = await openCompany({ store: first.url("main") });
  first.onAppend = () => {
    first.onAppend = undefined;
    second.streams = structuredClone(first.streams);
    first.leader = second.port;
  };
  expect(await ledger.authorize(mail("Hello."))).toMatchObject({ verdict: "needs_approval" });
  expect([first.holds("Hello."), second.holds("Hello.")]).toEqual([false, true]);
});

test("subscribes again after the server has ended a subscription", async () => {
  const server = await started();
  const store = await opened(server.url("main"));
  await store.changed(600_000);
  const [first] = server.subscriptions;
  first.call.end();
  const isRenewed = () =>
    store.changed(10).then(() => [...server.subscriptions].some((each) => each !== first));
  await expect.poll(isRenewed).toBe(true);
});

test("finishes a migration that was interrupted at any append, with never two logs open", async () => {
  const server = await started();
  const seen = new Set();
  for (let appends = 0; !seen.has("finished"); appends++) {
    const [store, to] = [server.url(`old-${appends}`), server.url(`new-${appends}`)];
    const company = await openCompany({ store });
    await company.ledger.authorize(mail("Hello."));
    const address = readFileSync(addressPath(folderOf(company)));
    failAfter(server, appends);
    const isFinished = await migrate(company, to).then(
      () => true,
      () => false,
    );
    server.onAppend = undefined;
    const isOldOpen = (await company.ledger.authorize(READ)).verdict === "allow";
    seen.add(isFinished ? "finished" : isOldOpen ? "open" : "closed");
    // The last step, which a crash can also come before.
    if (isFinished) writeFileSync(addressPath(folderOf(company)), address);
    else await expect(anotherMachine(to)).rejects.toThrow(/no ledger|unfinished/);
    if (!isOldOpen)
      await expect(migrate(company, server.url("elsewhere"))).rejects.toThrow("has moved");

    await migrate(company, to);
    expect((await recordsIn(to)).slice(0, -1)).toEqual(await recordsIn(store));
    expect(await payloadsIn(to)).toContain("Hello.");
    expect(await (await ledgerAt(company)).authorize(READ)).toMatchObject({ verdict: "allow" });
  }
  expect([...seen]).toEqual(["open", "closed", "finished"]);
});

test("finishes a restore that was interrupted at any append", async () => {
  const server = await started();
  for (let [appends, isFinished] = [0, false]; !isFinished; appends++) {
    const [company, from, to] = [await openCompany(), newFile(), server.url(`new-${appends}`)];
    await backUp(company, from);
    failAfter(server, appends);
    isFinished = (await restore({ ...company, from, to })())._tag === "Right";
    server.onAppend = undefined;
    expect((await company.ledger.check(READ)).verdict).toBe(isFinished ? "block" : "allow");
    await unwrap(restore({ ...company, from, to }));
    expect((await recordsIn(to)).slice(0, -1)).toEqual(await recordsIn(`sqlite:${from}`));
    expect(await (await anotherMachine(to)).ledger.check(READ)).toMatchObject(BLOCKED);
  }
});
