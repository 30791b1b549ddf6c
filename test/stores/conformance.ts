/** What every store must do. `newUrl` names an empty ledger each time. */
import { describe, expect, test } from "vitest";
import { appendSurely } from "../../src/ledger/append.js";
import { manualClock, openCompany } from "../support/company.js";
import { anotherMachine, mail, opened, payloadAt, READ, refund } from "./support.js";

const numbered = (count, name = "record") =>
  Array.from({ length: count }, (_, at) => `${name} ${at}`);

/** The first appends fail: after they have landed, or before. */
const losing = (store, ...landings) => ({
  read: (from, limit) => store.read(from, limit),
  async append(...batch) {
    if (landings.length === 0) return store.append(...batch);
    await landings.shift()(() => store.append(...batch));
    throw new Error("No answer.");
  },
});
const landed = (append) => append();
const vanished = () => {};

function portSuite(newUrl) {
  test("appends only at the head", async () => {
    const store = await opened(newUrl());
    expect(await store.read(0, 10)).toEqual([]);
    expect(await store.append(1, ["early"], [])).toBe(false);
    expect(await store.append(0, ["a", "b"], [])).toBe(true);
    for (const expected of [0, 1, 3]) expect(await store.append(expected, ["x"], [])).toBe(false);
    expect(await store.append(2, ["c"], [])).toBe(true);
    expect(await store.read(0, 10)).toEqual(["a", "b", "c"]);
  });

  test("lets one of several racing appends win, whole", async () => {
    const url = newUrl();
    const stores = await Promise.all(numbered(5).map(() => opened(url)));
    const log = [];
    for (let round = 0; round < 10; round++) {
      const batches = stores.map((_, writer) =>
        numbered(1 + ((writer + round) % 3), `${round} by ${writer}`),
      );
      const answers = await Promise.all(
        stores.map((store, writer) => store.append(log.length, batches[writer], [])),
      );
      expect(answers.filter(Boolean)).toHaveLength(1);
      log.push(...batches[answers.indexOf(true)]);
    }
    for (const store of stores) expect(await store.read(0, 100)).toEqual(log);
  });

  test("shows a batch whole or not at all, with its payloads", async () => {
    const url = newUrl();
    const [writer, reader] = [await opened(url), await opened(url)];
    const payloadOf = (position) => payloadAt(position, `payload ${position}`);
    const writing = (async () => {
      for (let at = 0; at < 400; at += 50)
        await writer.append(at, numbered(50), [payloadOf(at + 49)]);
    })();
    for (let length = 0; length < 400; ) {
      ({ length } = await reader.read(0, 1000));
      expect(length % 50).toBe(0);
      if (length > 0)
        expect(await reader.readPayload(payloadOf(length - 1))).toBe(`payload ${length - 1}`);
    }
    await writing;
  });

  test("keeps nothing of a batch that lost", async () => {
    const url = newUrl();
    const [winner, loser] = [await opened(url), await opened(url)];
    const [kept, lost] = [payloadAt(0, "kept"), payloadAt(1, "lost")];
    await winner.append(0, [kept.hash, "bare"], [kept]);
    expect(await loser.append(0, ["x", lost.hash, "z"], [payloadAt(0, "other"), lost])).toBe(false);
    expect(await winner.read(0, 10)).toEqual([kept.hash, "bare"]);
    await expect.poll(() => winner.readPayload(lost)).toBeUndefined();
    expect(await winner.readPayload(kept)).toBe("kept");
  });

  test.each([
    ["landed", [landed]],
    ["vanished", [vanished]],
    ["vanished, then landed", [vanished, landed]],
  ])("stores once an unanswered append that %s", async (_, landings) => {
    const store = await opened(newUrl());
    const payload = payloadAt(1, "text");
    const batch = { expected: 0, records: ["a", payload.hash], payloads: [payload] };
    expect(await appendSurely(losing(store, ...landings), batch)).toBe(true);
    expect(await store.read(0, 10)).toEqual(batch.records);
    expect(await store.readPayload(payload)).toBe("text");
  });

  test.each([1, 2, 3])(
    "does not take %i records of a rival for its own lost append",
    async (count) => {
      const store = await opened(newUrl());
      const rival = () => store.append(0, numbered(count), []);
      const batch = { expected: 0, records: ["a", "b"], payloads: [] };
      expect(await appendSurely(losing(store, rival), batch)).toBe(false);
      expect(await store.read(0, 10)).toEqual(numbered(count));
    },
  );

  test("resumes a read from any position", async () => {
    const url = newUrl();
    const records = numbered(1100);
    await (await opened(url)).append(0, records, []);
    const store = await opened(url, false);
    for (const [from, limit] of [
      [0, 1],
      [1, 1],
      [9, 3],
      [0, 1024],
      [1024, 1024],
      [1099, 5],
      [1100, 5],
      [5000, 5],
    ])
      expect(await store.read(from, limit)).toEqual(records.slice(from, from + limit));
  });

  test("gives back every byte", async () => {
    const store = await opened(newUrl());
    const texts = [
      String.fromCodePoint(...numbered(0x300).keys()),
      '{ "b":1,  "a":1.10, "a":12345678901234567890, "c":"\\u0000\\ud800" }\r\n',
      "\ufeffe\u0301 é 日本 😀 \u2028 \uffff \\x00 ' \" {,} NULL ",
      "é".repeat(250 * 1024),
    ];
    const payloads = texts.map((text, position) => payloadAt(position, text));
    await store.append(0, texts, payloads);
    expect(await store.read(0, 10)).toEqual(texts);
    for (const payload of payloads) expect(await store.readPayload(payload)).toBe(payload.text);
  });

  test("takes tens of MiB of payloads in one append", async () => {
    const store = await opened(newUrl());
    const payloads = [0, 1].map((at) => payloadAt(at, `${at}${"😀é".repeat(2 * 1024 * 1024)}`));
    expect(await store.append(0, ["a", "b"], payloads)).toBe(true);
    for (const payload of payloads)
      expect((await store.readPayload(payload)) === payload.text).toBe(true);
  });

  test("erases the payloads it is told to, and nothing else", async () => {
    const url = newUrl();
    const [store, other] = [await opened(url), await opened(url)];
    const payloads = numbered(3, "payload").map((text, position) => payloadAt(position, text));
    const records = payloads.map(({ hash }) => hash);
    await store.append(0, records, payloads);
    expect(await store.erasePayloads([payloads[0], payloads[2], payloadAt(7, "none")])).toBe(2);
    expect(await store.erasePayloads([payloads[0]])).toBe(0);
    const left = await Promise.all(payloads.map((payload) => other.readPayload(payload)));
    expect(left).toEqual([undefined, "payload 1", undefined]);
    expect(await other.read(0, 10)).toEqual(records);
  });

  test("keeps an erasure made while a commit comes to nothing", async () => {
    const store = await opened(newUrl());
    const payload = payloadAt(0, "text");
    await store.append(0, [payload.hash], [payload]);
    let erasing;
    await store.exclusively(async () => {
      erasing = store.erasePayloads([payload]);
      await store.append(5, ["late"], []);
    });
    expect(await erasing).toBe(1);
    expect(await store.readPayload(payload)).toBeUndefined();
  });

  test("swaps a slot only from its present version, and apart from the log", async () => {
    const url = newUrl();
    const [store, other, stranger] = [await opened(url), await opened(url), await opened(newUrl())];
    const [name, text] = ["watch zoë 日本", '{"a":"\u0000 😀 \' é"}'];
    expect(await store.readSlots([name])).toEqual([undefined]);
    expect(await store.swapSlot(name, 1, "early")).toBe(false);
    expect(await store.swapSlot(name, 0, "first")).toBe(true);
    for (const version of [0, 2]) expect(await other.swapSlot(name, version, "x")).toBe(false);
    expect(await other.swapSlot(name, 1, text)).toBe(true);
    expect(await store.readSlots(["none", name])).toEqual([undefined, { version: 2, text }]);
    expect(await (await opened(url)).readSlots([name])).toEqual([{ version: 2, text }]);
    expect(await stranger.readSlots([name])).toEqual([undefined]);
    expect(await store.read(0, 10)).toEqual([]);
  });

  test("lets one of several racing swaps win, though all write the same", async () => {
    const url = newUrl();
    const stores = await Promise.all(numbered(4).map(() => opened(url)));
    for (let version = 0; version < 6; version++) {
      const answers = await Promise.all(stores.map((store) => store.swapSlot("job", version, "x")));
      expect(answers.filter(Boolean)).toHaveLength(1);
    }
  });

  test("keeps a swap made while a commit comes to nothing", async () => {
    const store = await opened(newUrl());
    let swapping;
    await store.exclusively(async () => {
      swapping = store.swapSlot("job", 0, "taken");
      await store.append(5, ["late"], []);
    });
    expect(await swapping).toBe(true);
    expect(await store.readSlots(["job"])).toEqual([{ version: 1, text: "taken" }]);
  });

  test("keeps ledgers apart", async () => {
    const [one, two] = [await opened(newUrl()), await opened(newUrl())];
    const payload = payloadAt(0, "text");
    for (const store of [one, two])
      expect(await store.append(0, [payload.hash], [payload])).toBe(true);
    await one.append(1, ["more"], []);
    await one.erasePayloads([payload]);
    expect(await two.read(0, 10)).toEqual([payload.hash]);
    expect(await two.readPayload(payload)).toBe("text");
  });
}

function ledgerSuite(newUrl) {
  test("honours a revocation at the next authorize on another machine", async () => {
    const store = newUrl();
    const { admin } = await openCompany({ store });
    const { ledger } = await anotherMachine(store);
    expect(await ledger.authorize(READ)).toMatchObject({ verdict: "allow" });
    await admin.revoke("clerk-daily/stock");
    expect(await ledger.authorize(READ)).toMatchObject({ verdict: "block", reason: "revoked" });
  });

  test("allows an operation once, though two machines decide it in the same millisecond", async () => {
    const [store, clock] = [newUrl(), manualClock()];
    const ledgers = [
      (await openCompany({ store, clock })).ledger,
      (await anotherMachine(store, clock)).ledger,
    ];
    for (let order = 0; order < 8; order++) {
      const decisions = await Promise.all(ledgers.map((ledger) => ledger.authorize(refund(order))));
      expect(decisions.map(({ reason }) => reason).sort()).toEqual(["granted", "in_progress"]);
    }
  });

  test("shares one budget between machines", async () => {
    const [store, clock] = [newUrl(), manualClock()];
    const ledgers = [
      (await openCompany({ store, clock })).ledger,
      (await anotherMachine(store, clock)).ledger,
    ];
    const decisions = await Promise.all(
      numbered(40).map((_, order) => ledgers[order % 2].authorize(refund(order))),
    );
    expect(decisions.filter(({ verdict }) => verdict === "allow")).toHaveLength(20);
    expect(decisions.filter(({ verdict }) => verdict === "needs_approval")).toHaveLength(20);
  });

  test("lets a writer with payloads in beside one that never rests", async () => {
    const store = newUrl();
    const { ledger: busy } = await openCompany({ store });
    const { ledger } = await anotherMachine(store);
    let isDone = false;
    const load = (async () => {
      while (!isDone) expect(await busy.authorize(READ)).toMatchObject({ verdict: "allow" });
    })();
    const verdicts = [];
    for (const body of numbered(5)) verdicts.push((await ledger.authorize(mail(body))).verdict);
    isDone = true;
    await load;
    expect(verdicts).toEqual(Array(5).fill("needs_approval"));
  });

  test("carries a request to its approver, and the approval to whoever waits", async () => {
    const store = newUrl();
    const { admin, ledger: approving } = await openCompany({ store });
    const { ledger } = await anotherMachine(store);
    const { requestId } = await ledger.authorize(mail("Your book has come."));
    const waiting = ledger.authorize(mail("Your book has come."), { wait: 60_000 });
    expect(JSON.stringify(await approving.request(requestId))).toContain("Your book has come.");
    await admin.approve(requestId);
    expect(await waiting).toMatchObject({ verdict: "allow", reason: "approved" });
  });
}

export function conformance(newUrl) {
  describe("the store", () => portSuite(newUrl));
  describe("a ledger in it", () => ledgerSuite(newUrl));
}
