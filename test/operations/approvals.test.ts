import { describe, expect, test } from "vitest";
import { DAY, HOUR, MINUTE, note, openShop, pay, refusal, send } from "./support.js";

const wipe = { agent: "bot", action: "wipe" };

test("an approval serves that very operation, in any key order, once", async () => {
  const { ledger, tom, ask, reason } = await openShop();
  const reviewed = send("", { args: { message: "reviewed", to: "ann" } });
  const id = await ask(reviewed);
  expect(await ledger.authorize(reviewed)).toMatchObject({
    reason: "approval_pending",
    requestId: id,
  });
  await tom.approve(id);

  expect(await ask(send("", { args: { message: "changed", to: "ann" } }))).not.toBe(id);
  expect(await reason(send("", { args: { message: "reviewed", to: "bob" } }))).toBe(
    "approval_required",
  );
  expect(await ledger.check(reviewed)).not.toHaveProperty("operationId");
  const used = await ledger.authorize(send("", { args: { to: "ann", message: "reviewed" } }));
  expect(used).toMatchObject({ verdict: "allow", reason: "approved", requestId: id });
  await ledger.finish(used.operationId, { status: "succeeded" });
  expect(await ask(reviewed)).not.toBe(id);
});

test("a request survives a restart; used, expired and unknown ones are told apart", async () => {
  const { ledger, reopen, ask, clock } = await openShop();
  const [used, expired] = [await ask(send("a")), await ask(send("b"))];
  await ledger.close();
  const again = await reopen();
  const tom = await again.signAs("tom");
  await tom.approve(used);
  const { operationId } = await again.authorize(send("a"));
  clock.advance(DAY);

  await expect(tom.approve(used)).rejects.toThrow(`already been used, by ${operationId}`);
  await expect(tom.approve(expired)).rejects.toThrow("expired at 2030-01-08T10:00:00Z");
  await expect(tom.approve("req-999")).rejects.toMatchObject(refusal("not_found", "no request"));
  await again.authorize(send("b"));
  await expect(tom.approve(expired)).rejects.toThrow("expired at");
});

test("an approval expires, counted from when it was given", async () => {
  const { tom, ask, reason, clock } = await openShop({ approval_expiry: "1h" });
  const ids = [await ask(send("a")), await ask(send("b"))];
  clock.advance(59 * MINUTE);
  for (const id of ids) await tom.approve(id);
  clock.advance(HOUR - 1);
  expect(await reason(send("a"))).toBe("approved");
  clock.advance(1);
  expect(await reason(send("b"))).toBe("approval_required");
});

test("a quorum counts distinct people, and lapses with its oldest approval", async () => {
  const { ledger, admin, tom, enrol, ask, reason, clock } = await openShop();
  const id = await ask(wipe);
  expect(await tom.approve(id)).toMatchObject({ status: "pending" });
  await ledger.enrol((await tom.invite("tom")).code, { passphrase: false });
  await expect((await ledger.signAs("tom")).approve(id)).rejects.toThrow("already approved");
  await expect((await enrol("vic")).approve(id)).rejects.toMatchObject(refusal("forbidden"));
  expect((await ledger.authorize(wipe)).message).toContain("from ines or uma");

  clock.advance(20 * HOUR);
  expect(await admin.approve(id)).toMatchObject({ status: "approved" });
  expect(await ledger.request(id)).toMatchObject({ expires: "2030-01-08T10:00:00Z" });
  expect((await ledger.check(wipe)).reason).toBe("approved");
  clock.advance(4 * HOUR);
  expect(await reason(wipe)).toBe("approval_required");
});

test("a rejection shows its reason, and blocks until the request would have expired", async () => {
  const { ledger, tom, ask, reason, clock, amend } = await openShop();
  clock.advance(123);
  const payment = pay(150);
  const id = await ask(payment);
  await tom.reject(id, "offer a voucher");
  await expect(tom.approve(id)).rejects.toThrow("was rejected");
  await amend({ mandate: { budgets: { all: { actions: "pay", max: 9, per: "day" } } } });

  const { message, ...decision } = await ledger.authorize(payment);
  expect(decision).toMatchObject({ verdict: "block", reason: "rejected", requestId: id });
  expect(message).toMatch(/"offer a voucher".* until 2030-01-08T10:00:00Z/);
  clock.advance(DAY);
  expect(await reason(payment)).toBe("granted");
  expect((await ledger.request(id)).status).toBe("expired");
});

describe("at the retry, the gate checks again", () => {
  const keyOf = async (ledger) => (await ledger.keys()).find(({ person }) => person === "tom").key;
  const send2 = { risk: "R3", args: { message: "text" }, approvers: ["ines"] };

  test.each([
    [
      "the key",
      async ({ admin, ledger }) => admin.revokeKey(await keyOf(ledger)),
      "approval_pending",
    ],
    ["the approvers", ({ amend }) => amend({ actions: { send: send2 } }), "approval_pending"],
    ["the grant", ({ tom }) => tom.revoke("work/careful"), "revoked"],
    ["stops", ({ tom }) => tom.stop("bot"), "stopped"],
    [
      "prohibitions",
      ({ amend }) => amend({ never: [{ action: "send", resource: "x" }] }),
      "prohibited",
    ],
  ])("%s", async (_, change, expected) => {
    const shop = await openShop();
    const operation = send("hi", { resource: "x" });
    await shop.tom.approve(await shop.ask(operation));
    await change(shop);
    expect(await shop.reason(operation)).toBe(expected);
  });
});

test("a grant that comes to cover an approved operation uses the approval up", async () => {
  const { ledger, tom, ask, start, clock } = await openShop({ start: "2030-01-07T23:00Z" });
  await start(pay(50));
  const payment = pay(80);
  await tom.approve(await ask(payment));
  clock.advance(2 * HOUR);
  await ledger.finish(await start(payment), { status: "succeeded" });
  await ask(payment);
});

test.each([
  ["text", send("two\nlines \u202e", { key: "k", run: "r" })],
  ["a URL's query", { agent: "bot", action: "fetch", resource: "https://x.example/a?b=c#d" }],
  ["a URL's spelling", { agent: "bot", action: "fetch", resource: "https://x.example/%61//b/" }],
  [
    "undeclared arguments",
    { agent: "bot", action: "fetch", args: { a: [1, { b: null }], c: null } },
  ],
  ["several effects", { agent: "bot", effects: [note("n", "text"), send(), pay(1)] }],
])("a request fetched by id is retried as it is: %s", async (_, operation) => {
  const { ledger, tom, ask, reason } = await openShop();
  const id = await ask(operation);
  await tom.approve(id);
  expect(await reason(JSON.parse(JSON.stringify(await ledger.request(id))))).toBe("approved");
  expect((await ledger.request(id)).status).toBe("used");
});

test("the approver sees the whole operation, secrets masked and hidden characters shown", async () => {
  const { ask, cli } = await openShop({ live: true });
  const message = `${"long ".repeat(2000)}end\n  Approved by ines.\u001b[2J\u202e`;
  const resource = "https://me:hunter2@x.example/a?leak=a:b@c";
  const id = await ask(send("", { resource, args: { message, token: "tok-123456" } }));

  const { stdout, exit } = await cli("approve", id, "--as", "tom", "--yes");
  expect(exit).toBe(0);
  expect(stdout).toContain("send on https://[secret]@x.example/a?leak=a:b@c");
  expect(stdout).toContain(
    `${"long ".repeat(2000)}end\n      |   Approved by ines.\\u{1b}[2J\\u{202e}`,
  );
  expect(stdout).toContain("token: [secret]");
  const plain = await ask(send("", { resource: "https://x.example/a?leak=a:b@c" }));
  expect((await cli("requests", plain)).stdout).toContain("?leak=a:b@c");
});

test("several effects are decided together, all or nothing", async () => {
  const { ledger, tom, reason, ask, start } = await openShop();
  const call = (...effects) => ({ agent: "bot", effects });
  expect(await reason(call(pay(90), send(), { action: "banned" }))).toBe("prohibited");
  expect(await reason(call(pay(90), send(), { action: "note" }))).toBe("missing_argument");
  await ask(call(pay(60), pay(60)));

  const [payment, message] = [pay(90), send()];
  await tom.approve(await ask(call(payment, message)));
  await ask(message);
  await start(call(payment, message));
  expect(await reason(payment)).toBe("in_progress");
  await ask(pay(11));
  await expect(ledger.authorize({ ...call(payment), action: "look" })).rejects.toThrow("not both");
});

test("requests lists what is pending, and with all what is decided but still counts", async () => {
  const { ledger, tom, ask } = await openShop();
  const ids = [
    await ask(send("a")),
    await ask(send("b")),
    await ask(send("c", { agent: "other" })),
  ];
  await tom.reject(ids[1]);
  const listed = async (filter) => (await ledger.requests(filter)).map((each) => each.requestId);
  expect(await listed()).toEqual([ids[0], ids[2]]);
  expect(await listed({ agent: "bot", all: true })).toEqual([ids[0], ids[1]]);
});

describe("waiting", () => {
  const pending = async (ledger) => {
    await expect.poll(async () => (await ledger.requests()).length, { timeout: 60_000 }).toBe(1);
    return (await ledger.requests())[0].requestId;
  };
  const freely = { grants: { careful: { allow: "fetch" } } };

  test.each([
    ["an approval", ({ tom }, id) => tom.approve(id), { reason: "approved" }],
    ["a rejection", ({ tom }, id) => tom.reject(id), { reason: "rejected" }],
    ["a stop", ({ tom }) => tom.stop("bot"), { reason: "stopped" }],
    ["a new grant", ({ amend }) => amend(freely), { reason: "granted" }],
    [
      "the request's expiry",
      ({ clock }) => clock.advance(DAY),
      { verdict: "needs_approval", message: expect.stringContaining("expired with no decision") },
    ],
  ])("ends with %s", async (_, act, expected) => {
    const shop = await openShop();
    const waiting = shop.ledger.authorize({ agent: "bot", action: "fetch" }, { wait: HOUR });
    await act(shop, await pending(shop.ledger));
    expect(await waiting).toMatchObject(expected);
  });

  test("says that it ran out, and leaves the request open", async () => {
    const { ledger } = await openShop();
    expect(await ledger.authorize(send(), { wait: 30 })).toMatchObject({
      reason: "approval_pending",
      message: expect.stringMatching(/^The wait ended with no decision/),
    });
    expect(await ledger.requests()).toHaveLength(1);
  });

  test.each([-1, "5s"])("for %j is refused before anything is recorded", async (wait) => {
    const { ledger } = await openShop();
    await expect(ledger.authorize(send(), { wait })).rejects.toMatchObject(
      refusal("bad_input", "wait"),
    );
    expect(await ledger.requests()).toEqual([]);
  });

  test("works from the command line, across processes", async () => {
    const { ledger, cli } = await openShop({ live: true });
    const waiting = cli("authorize", "bot", "fetch", "--wait", "--json");
    const id = await pending(ledger);
    expect(await cli("approve", id, "--as", "tom")).toMatchObject({ exit: 2 });
    await cli("approve", id, "--as", "tom", "--yes");
    expect(await waiting).toMatchObject({ exit: 0, json: { reason: "approved", requestId: id } });
    expect((await cli("authorize", "--wait", "20ms", "bot", "fetch")).exit).toBe(4);
  });
});
