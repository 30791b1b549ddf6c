import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { addRefusals, tamper } from "../history/support.js";
import { runCli } from "../support/company.js";
import { openShop, pay, policyOf } from "./support.js";

test("a failure that is verified and then resolved as failed counts once", async () => {
  const put = { risk: "R3", args: { id: "string" }, readback: { file: "{id}", expect: "x" } };
  const { ledger, start, tom, dir, ask } = await openShop({
    actions: { put },
    grants: { put: { ask: "put" } },
    mandate: { stop_after: { failed: 2 } },
  });
  const operation = { agent: "bot", action: "put", args: { id: "a" } };
  await tom.approve(await ask(operation));
  const id = await start(operation);
  await ledger.finish(id, { status: "failed" });
  writeFileSync(join(dir, "a"), "x");
  expect(await ledger.readback()).toMatchObject([{ outcome: "verified" }]);
  expect(await tom.resolve(id, { status: "failed" })).not.toHaveProperty("suspended");
  const second = await ledger.finish(await start(pay(1)), { status: "failed" });
  expect(second.suspended).toEqual(["work"]);
});

test("one call cannot hold the same effect twice, unless it is repeatable", async () => {
  const { ledger, start, reason } = await openShop();
  const payment = pay(1);
  expect(await reason({ agent: "bot", effects: [payment, payment] })).toBe("invalid_argument");
  await start({ agent: "bot", effects: [{ action: "look" }, { action: "look" }, payment] });
  expect((await ledger.replay()).findings).toEqual([]);
});

test("an id's own slashes and dots do not get it past a restriction", async () => {
  const { reason } = await openShop({
    actions: {
      tag: { risk: "R0", args: { org: "string", name: "string" }, resource: "repos/{org}/{name}" },
      save: { risk: "R0", args: { path: "string" }, resource: "files/{path}" },
    },
    grants: { all: { allow: ["tag", "save"] } },
    never: [
      { action: "tag", resource: ["repos/bank/*", "repos/*/keys"] },
      { action: "save", resource: "files/*.md" },
    ],
  });
  const tag = (org, name) => reason({ agent: "bot", action: "tag", args: { org, name } });
  const save = (path) => reason({ agent: "bot", action: "save", args: { path } });
  for (const [org, name] of [
    ["bank", "a/b"],
    ["a/b", "keys"],
    ["", "keys"],
    [".", "keys"],
    ["bank", "../a"],
  ])
    expect([org, name, await tag(org, name)]).toEqual([org, name, "prohibited"]);
  expect([await tag("shop", "a/b"), await save("docs/a.md"), await save("a.md")]).toEqual([
    "granted",
    "granted",
    "prohibited",
  ]);
});

test("a secret is masked in Base64 at any alignment, and in a form", async () => {
  const { ledger, start } = await openShop();
  const card = "correct horse é";
  const encoded = ["", "a", "me", "me:"].map((lead) => Buffer.from(lead + card).toString("base64"));
  const id = await start(pay(1, { card }));
  const result = [...encoded, `${new URLSearchParams({ card })}`];
  await ledger.finish(id, { status: "succeeded", result });
  expect((await ledger.why(id)).steps.at(-1).result).toEqual(
    result.map(() => expect.stringMatching(/^.{0,5}\[secret\].{0,3}$/)),
  );
});

test("a command that is not repeatable cannot run twice for the price of once", async () => {
  const shop = await openShop({
    live: true,
    actions: { ship: { risk: "R2", recovery: "recall it", commands: ["ship"] } },
    grants: { ship: { allow: "ship" } },
  });
  const hook = async (command) => {
    const event = { hook_event_name: "PreToolUse", session_id: "s", cwd: shop.dir };
    const input = JSON.stringify({ ...event, tool_name: "Bash", tool_input: { command } });
    return (await runCli(shop, ["hook", "claude-code", "--agent", "bot"], { input })).stdout;
  };
  for (const command of ["ship a; ship b", "for each in a b; do ship $each; done"])
    expect(await hook(command)).toContain("more than once");
  expect(await hook("ship a")).not.toContain("more than once");
});

test("plan exits 1 when it meets a damaged history", async () => {
  const shop = await openShop({ live: true });
  await shop.start(pay(40));
  await addRefusals(shop.ledger, 3000);
  await shop.ledger.close();
  await shop.cli("sync");
  tamper(shop, `UPDATE records SET record = replace(record, '"amount":40', '"amount":4')`);
  shop.writePolicy(policyOf({ grants: { careful: { ask: "send" } } }));
  expect(await shop.cli("plan", "--json")).toMatchObject({
    exit: 1,
    json: { changed: true, fault: expect.any(String) },
  });
});
