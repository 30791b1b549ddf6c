import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { allLedgers, ledgerFolder } from "../../src/services/project/home.js";
import { openProject } from "../../src/services/project/project.js";
import { unwrap } from "../../src/services/result.js";
import { runCli } from "../support/company.js";
import {
  DAY,
  everythingIn,
  HOUR,
  MINUTE,
  note,
  openShop,
  pay,
  send,
  startAgent,
} from "./support.js";

const SUCCEEDED = { status: "succeeded" };
/** Any spelling of the secret holds this. */
const CORE = "Zq7xW93k";
const SECRET = `s "${CORE}"/@+`;

async function chainOf(shop) {
  const { log } = await unwrap(openProject(shop));
  const texts = await log.store.read(0, 100_000);
  await log.close();
  return texts.join("\n");
}

describe("a secret", () => {
  test("is in no file and no answer of the library", async () => {
    const shop = await openShop();
    const { ledger, tom, start } = shop;
    const card = { card: SECRET };
    const answers = [];
    const refused = [
      pay(1, { ...card, to: SECRET }),
      pay(1, { ...card, memo: `card ${SECRET}` }),
      pay(1, { ...card, memo: encodeURIComponent(SECRET) }),
      pay(1, card, { key: SECRET }),
      pay(1, card, { run: SECRET }),
      pay(1, card, { requestedBy: SECRET }),
      pay(1, { card: { nested: [SECRET] }, to: SECRET }),
      pay(1, { card: [...Array(300).keys()].map((n) => `${n}${CORE}`), to: `299${CORE}` }),
      pay("one", card),
      pay(1, { crad: SECRET }),
      pay(1, card, { agent: "nobody", resource: SECRET }),
      pay(1, card, { action: "pya", resource: `cards/${SECRET}` }),
      pay(1, card, { action: "pya", key: SECRET }),
      { agent: "bot", action: "pay", resource: JSON.stringify(card) },
      send("", {
        resource: `https://x.example/?t=${SECRET}`,
        args: { message: "", token: SECRET },
      }),
      { agent: "bot", effects: [pay(1, card), { action: "banned", resource: SECRET }] },
    ];
    for (const operation of refused) {
      answers.push(await ledger.check(operation), await ledger.authorize(operation));
      expect(answers.at(-1).verdict).toMatch(/block|insufficient_data/);
    }

    const large = pay(500, card, { key: "k" });
    const requestId = await shop.ask(large);
    answers.push(await ledger.requests(), await tom.approve(requestId));
    expect(await shop.reason({ ...large, args: { ...large.args, card: "another" } })).toBe(
      "approval_required",
    );
    const echo = { [SECRET]: 1, body: JSON.stringify(card), url: encodeURIComponent(SECRET) };
    answers.push(await ledger.finish(await start(large), { ...SUCCEEDED, result: echo }));
    answers.push(await ledger.authorize(large), await ledger.request(requestId));
    shop.clock.advance(DAY);

    const throwing = () => Promise.reject(new Error(`declined ${SECRET}`));
    await expect(ledger.run(pay(1, card), { execute: throwing })).rejects.toThrow("declined");
    const long = `${"x".repeat(195)}${SECRET}`;
    for (const readback of [throwing, () => ({ to: long }), () => ({ card: `other ${CORE}` })]) {
      answers.push(await ledger.run(pay(1, card), { execute() {}, readback }));
    }

    const written = await everythingIn(shop.home, shop.dir);
    expect(written).toContain("declined [secret]");
    expect(written + JSON.stringify(answers)).not.toContain(CORE.slice(0, 6));
  });

  test("is in no file, output or error of the command", async () => {
    const echo = {
      risk: "R1",
      args: { id: "string", card: "secret" },
      readback: { file: "echo", expect: "{id}" },
    };
    const shop = await openShop({
      live: true,
      actions: { echo },
      grants: { e: { allow: "echo" } },
    });
    const args = JSON.stringify({ id: "a", card: SECRET });
    const outputs = [];
    const run = async (words, options) => {
      outputs.push(await runCli(shop, words, options));
      return outputs.at(-1);
    };
    for (const rest of [
      ["--args", args.slice(0, -1)],
      ["--args", `{card: ${CORE}}`],
      ["--args", `{"card":"${CORE}","card":"x"}`],
      [`--arg=${args}`],
      ["--args", "{", "card:", CORE, "}"],
      [args],
    ]) {
      expect((await run(["authorize", "bot", "echo", ...rest, "--json"])).exit).not.toBe(0);
    }
    const { json } = await run(["authorize", "bot", "echo", "--args", "-", "--json"], {
      input: args,
    });
    const finish = ["finish", json.operationId, "--status", "succeeded"];
    expect((await run([...finish, "--result", `{"a": ${CORE}`])).exit).toBe(2);
    writeFileSync(join(shop.dir, "echo"), `got ${SECRET}`);
    const { stdout } = await run([...finish, "--result", args, "--error", SECRET]);
    rmSync(join(shop.dir, "echo"));

    expect(stdout).toContain('found "got [secret]"');
    expect((await everythingIn(shop.home, shop.dir)) + JSON.stringify(outputs)).not.toContain(CORE);
  });

  test("that is short is masked where it stands alone, and refuses nothing by chance", async () => {
    const { ledger, start } = await openShop();
    const payment = pay(1, { card: "4821", memo: "order 4821" }, { key: "k" });
    const result = { said: "wrong PIN 4821.", id: "r48210", pin: 4821 };
    await ledger.finish(await start(payment), { ...SUCCEEDED, result });
    expect((await ledger.authorize(payment)).recorded.result).toEqual({
      said: "wrong PIN [secret].",
      id: "r48210",
      pin: "[secret]",
    });
    await start(pay(1, { card: "secret" }));
  });
});

test("the chain holds no text, undeclared argument, result, credential or query", async () => {
  const shop = await openShop();
  const { ledger, start } = shop;
  await ledger.finish(await start(note("kept-id", "PRIVATE")), {
    status: "failed",
    result: "PRIVATE",
    error: "PRIVATE",
  });
  await ledger.run(note("b", "PRIVATE"), { execute() {}, readback: () => ({ body: "PRIVATE 2" }) });
  await start({ agent: "bot", action: "look", args: { line: "PRIVATE" } });
  await start({
    agent: "bot",
    action: "look",
    resource: "https://u:PRIVATE@x.example/kept?PRIVATE#PRIVATE",
  });
  await shop.ask(send("PRIVATE"));
  await ledger.authorize(send("PRIVATE", { agent: "nobody" }));
  await ledger.authorize({ agent: "bot", action: "send", resource: '{"message":"PRIVATE"}' });

  const chain = await chainOf(shop);
  expect(chain).toMatch(/kept-id.*https:\/\/x\.example\/kept/s);
  expect(chain).not.toContain("PRIVATE");
});

describe("erasure", () => {
  const marksIn = async ({ home }) =>
    [...new Set((await everythingIn(home)).match(/<\w+>/g))]
      .filter((mark) => mark.startsWith("<m_"))
      .sort();

  test("removes text of every size from the files, while another process has them open", async () => {
    const shop = await openShop({ start: new Date().toISOString(), retention: "1h" });
    const { ledger, start, clock } = shop;
    await startAgent(shop, "");
    const sizes = [1, 7, 90, 400, 3, 5000, 30, 1];
    const open = [];
    await Promise.all(
      Array.from({ length: 600 }, async (_, index) => {
        const mark = `<m_${index}>`;
        const id = await start(note(`${index}`, mark.repeat(sizes[index % sizes.length])));
        if (index % 7 === 0) open.push([mark, id]);
        else await ledger.finish(id, { ...SUCCEEDED, result: mark.repeat(index % 50) });
      }),
    );
    clock.advance(HOUR - 1);
    expect((await ledger.erase()).erased).toBe(0);
    expect(await marksIn(shop)).toHaveLength(600);

    clock.advance(1);
    await ledger.erase();
    expect(await marksIn(shop)).toEqual(open.map(([mark]) => mark).sort());
    await Promise.all(open.map(([, id]) => ledger.finish(id, SUCCEEDED)));
    clock.advance(HOUR);
    await ledger.erase();
    expect(await marksIn(shop)).toEqual([]);
    expect((await (await shop.reopen()).authorize(note("after"))).verdict).toBe("allow");
  });

  test("counts from when an operation or request closed, with or without the cache", async () => {
    const shop = await openShop({ retention: "1h" });
    const { ledger, clock, ask, start } = shop;
    const requestId = await ask(send("<m_request>"));
    const id = await start(note("a", "<m_operation>"));
    clock.advance(DAY + HOUR - 1);
    await ledger.finish(id, SUCCEEDED);
    await ledger.erase();
    expect(await marksIn(shop)).toEqual(["<m_operation>", "<m_request>"]);
    await ledger.close();
    rmSync(join(ledgerFolder(shop.home, allLedgers(shop.home)[0]), "cache"), { recursive: true });

    clock.advance(1);
    const again = await shop.reopen();
    await again.erase();
    expect(await marksIn(shop)).toEqual(["<m_operation>"]);
    expect(await again.request(requestId)).toMatchObject({ status: "expired", erased: true });
  });

  test("spares an operation that a late report has reopened", async () => {
    const readback = { file: "a", expect: "{body}", within: "1d" };
    const draft = { risk: "R1", args: { body: "text" }, readback };
    const shop = await openShop({
      retention: "2h",
      actions: { draft },
      grants: { d: { allow: "draft" } },
    });
    const id = await shop.start({ agent: "bot", action: "draft", args: { body: "<m_a>" } });
    shop.clock.advance(2 * HOUR);
    await shop.start(note("later"));
    await shop.ledger.finish(id, { ...SUCCEEDED, wait: 0 });
    shop.clock.advance(HOUR);
    expect((await shop.ledger.erase()).erased).toBe(0);
  });

  test("is not held up by records that a wrong clock dated in the future", async () => {
    const shop = await openShop({ retention: "1h" });
    const { ledger, admin, tom, clock, start } = shop;
    const done = async (mark) =>
      tom.resolve(await start(note(mark.length.toString(), mark)), SUCCEEDED);
    clock.advance(900 * DAY);
    await done("<m_misdated>");
    clock.advance(-900 * DAY);
    await admin.recover("the clock was wrong");
    await done("<m_after>");
    clock.advance(59 * MINUTE);
    expect((await ledger.erase()).erased).toBe(0);
    clock.advance(MINUTE);
    await ledger.erase();
    expect(await marksIn(shop)).toEqual([]);
  });

  test("happens unasked, and leaves a used key used", async () => {
    const shop = await openShop();
    const first = { ...note("a", "<m_a>"), key: "k" };
    await shop.ledger.run(first, { execute: () => "<m_result>" });
    await shop.ledger.close();
    shop.clock.advance(30 * DAY);
    const again = await shop.reopen();
    await again.run(note("b"), { execute() {} });
    await again.close();

    expect(await marksIn(shop)).toEqual([]);
    expect((await (await shop.reopen()).authorize(first)).recorded).toEqual({
      status: "succeeded",
      outcome: "claimed",
    });
  });
});
