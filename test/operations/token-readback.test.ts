import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { folderMark } from "../../src/services/project/folder-mark.js";
import { serveCompany } from "../support/server.js";
import { policyOf } from "./support.js";

async function serverWith(readback, more) {
  const args = { id: "string", value: "json?", memo: "text?" };
  const put = { risk: "R2", recovery: "undo", args, readback, ...more };
  const company = await serveCompany({
    policy: policyOf({ actions: { put }, grants: { put: { allow: "put" } } }),
  });
  const agent = await company.asAgent("bot");
  const finish = async (id, result) =>
    (await agent.post(`/operations/${id}/finish`, { status: "succeeded", result })).json;
  const begin = async (call) =>
    (await agent.post("/authorize", { ...call, folder: folderMark(company.dir) })).json.operationId;
  return {
    ...company,
    agent,
    begin,
    finish,
    put: async (id, value, result) =>
      finish(await begin({ action: "put", args: { id, value } }), result),
    found: async ({ operationId }) => (await company.ledger.why(operationId)).steps.at(-1),
    write(path, content) {
      mkdirSync(dirname(join(company.dir, path)), { recursive: true });
      writeFileSync(join(company.dir, path), content);
    },
  };
}

const BY_RESULT = { file: "made/{result.id}", expect: { "/v": "{value}" } };

test("a token's holder learns where a readback differs, and only people what was there", async () => {
  const { put, write, agent, found } = await serverWith({ file: "{id}", expect: "{value}" });
  write("notes", "PRIVATE");
  const done = await put("notes", "guess");
  expect(done).toMatchObject({
    outcome: "mismatched",
    problem: expect.stringContaining("content"),
  });
  const story = await agent.get(`/stories/${done.operationId}`);
  expect(story.status).toBe(200);
  expect(JSON.stringify(done) + story.text).not.toMatch(/PRIVATE|differences/);
  expect((await found(done)).differences[0].observed).toBe("PRIVATE");
});

test("a command reads nothing outside the project, however the value is spelt", async () => {
  const { put, write, dir } = await serverWith({ command: ["cat", "{id}"], expect: "{value}" });
  write("inside", "x");
  write("../outside", "x");
  const outside = join(dirname(dir), "outside");
  symlinkSync(outside, join(dir, "link"));
  for (const id of ["inside", join(dir, "inside")])
    expect((await put(id, "x")).outcome).toBe("verified");
  for (const id of [outside, `/.${outside}`, "../outside", "link"])
    expect([id, (await put(id, "x")).outcome]).toEqual([id, "unreadable"]);

  const echo = await serverWith({ command: ["echo", "{id}"], expect: "{id}" });
  for (const id of [`@${outside}`, `file://${outside}`, `a=@${outside}`, "file:%2fetc", "~/x"])
    expect([id, (await echo.put(id)).outcome]).toEqual([id, "unreadable"]);
  expect((await echo.put("/orders/7")).outcome).toBe("verified");
});

test("no argument leads a readback into the ledger's own folder", async () => {
  const { put, write, found } = await serverWith({ file: "../{id}", expect: "{value}" });
  write("../home/key", "x");
  write("../other", "x");
  expect((await put("other", "x")).outcome).toBe("verified");
  expect((await found(await put("home/key", "x"))).problem).toContain("Grantbook's own");
});

test("a token's result names one thing by a plain id", async () => {
  const { put, write } = await serverWith(BY_RESULT);
  for (const id of ["a/b", ".hidden"]) {
    write(`made/${id}`, '{"v":1}');
    expect((await put("a", 1, { id })).outcome).toBe("unreadable");
  }
});

test("one object verifies one operation, by whichever name", async () => {
  const { put, write, begin, finish } = await serverWith(BY_RESULT);
  for (const id of ["1", "01"]) write(`made/${id}`, '{"id":1,"v":5}');
  const racing = await Promise.all(["a", "b"].map((id) => put(id, 5, { id: "1" })));
  expect(racing.map(({ outcome }) => outcome).sort()).toEqual(["claimed", "verified"]);
  expect((await put("c", 5, { id: "01" })).outcome).toBe("claimed");
  write("made/1", '{"id":1,"v":5,"seen":true}');
  expect((await put("d", 5, { id: "1" })).outcome).toBe("claimed");

  write("made/2", '{"id":2,"v":5}');
  const effects = ["e", "f"].map((id) => ({ action: "put", args: { id, value: 5 } }));
  expect((await finish(await begin({ effects }), { id: "2" })).outcome).toBe("claimed");
  expect((await put("g", 5, { id: "2" })).outcome).toBe("verified");
});

test("an object that the agent picks must show that it is this operation's", async () => {
  const outcome = async (expected, value, more) => {
    const { put, write } = await serverWith({ ...BY_RESULT, expect: expected }, more);
    write("made/1", '{"ok":true,"v":5,"of":"a"}');
    return (await put("a", value, { id: "1" })).outcome;
  };
  const located = { resource: "things/{id}" };
  expect([
    await outcome({ "/ok": true, "/v": "{value}" }, undefined),
    await outcome({ "/v": "{value}" }, 5, located),
    await outcome({ "/v": "{value}", "/of": "{id}" }, 5, located),
  ]).toEqual(["claimed", "claimed", "verified"]);
});

test("a result that was left out can follow, once, and never undoes a mismatch", async () => {
  const { put, write, finish, ledger } = await serverWith(BY_RESULT);
  write("made/1", '{"v":1}');
  write("made/2", '{"v":2}');
  const [first, second] = [await put("a", 1), await put("b", 2)];
  expect(first.outcome).toBe("unreadable");
  expect((await finish(first.operationId, { id: "1" })).outcome).toBe("verified");
  expect((await finish(second.operationId, { id: "1" })).outcome).toBe("mismatched");
  expect((await finish(second.operationId, { id: "2" })).outcome).toBe("mismatched");
  expect((await ledger.verify()).ok).toBe(true);
});
