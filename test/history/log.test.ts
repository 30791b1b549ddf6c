import { spawn } from "node:child_process";
import { createInterface } from "node:readline";
import { expect, onTestFinished, test } from "vitest";
import { DAY, HOUR } from "../../src/domain/policy/values.js";
import { BUILT_CLI, EXAMPLE_POLICY, manualClock, openCompany } from "../support/company.js";
import {
  headOf,
  MAIL,
  numberIn,
  positionsOf,
  READ,
  refund,
  sentencesOf,
  tamper,
} from "./support.js";

test("filters find a call with its later steps, and combine", async () => {
  const { ledger, admin, enrol } = await openCompany();
  const tom = await enrol("tom");
  const after = await headOf(ledger);
  const { requestId } = await ledger.authorize(refund("17", 90));
  await tom.approve(requestId);
  const { operationId } = await ledger.authorize(refund("17", 90));
  await ledger.authorize({ agent: "scout", action: "order.refund" });
  // Indexed here, so that the end of the operation is indexed apart from its start.
  await ledger.log();
  await ledger.finish(operationId, { status: "succeeded" });
  await admin.revoke("scout-research", "season over");
  const [asked, approved, started, refused, finished, revoked, written] = positionsOf(
    await ledger.log({ after }),
  );
  const found = async (filter) => positionsOf(await ledger.log({ ...filter, after }));

  expect(await found({ agent: "clerk" })).toEqual([asked, approved, started, finished]);
  expect(await found({ mandate: "clerk-refunds" })).toEqual([asked, approved, started, finished]);
  expect(await found({ agent: "scout" })).toEqual([refused, revoked, written]);
  expect(await found({ action: "order.refund" })).toEqual([
    asked,
    approved,
    started,
    refused,
    finished,
  ]);
  expect(await found({ verdict: "allow" })).toEqual([started]);
  expect(await found({ verdict: "needs_approval" })).toEqual([asked]);
  expect(await found({ person: "tom", action: "order.refund" })).toEqual([approved]);
  expect(await found({ person: "ines", agent: "scout" })).toEqual([revoked]);
  expect(await found({ agent: "clerk", verdict: "block" })).toEqual([]);
  expect(sentencesOf(await ledger.log({ since: started, until: finished }))).toEqual([
    `clerk was allowed order.refund on orders/17 under clerk-refunds/small, as approved in ${requestId} (${operationId}).`,
    "scout was refused order.refund: block (not_granted).",
    `clerk reported ${operationId} as succeeded.`,
  ]);
});

test("a stop of every agent concerns each, and a wildcard grants each action that it covers", async () => {
  const { ledger, admin } = await openCompany();
  await admin.stop("*", "a drill");
  expect(sentencesOf(await ledger.log({ agent: "scribe" }))).toContain(
    'ines stopped every agent: "a drill".',
  );
  expect(sentencesOf(await ledger.log({ action: "wishlist.add" }))).toEqual([
    "ines set action wishlist.add, of risk R2.",
    "ines set mandate scout-research for scout (allow stock.read and wishlist.*).",
    expect.stringMatching(/^And \d+ other changes/),
  ]);
});

test("an agent's log has the revocation of its token, as it has the issue", async () => {
  const { ledger, admin } = await openCompany();
  const after = await headOf(ledger);
  const indexed = await admin.createToken({ agent: "scout" });
  await ledger.log();
  const fresh = await admin.createToken({ agent: "scout" });
  const others = await admin.createToken({ agent: "clerk" });
  for (const { id } of [indexed, fresh, others]) await admin.revokeToken(id);
  expect(sentencesOf(await ledger.log({ agent: "scout", after })).slice(2)).toEqual([
    `ines revoked token ${indexed.id}.`,
    `ines revoked token ${fresh.id}.`,
  ]);
});

test("an agent's log shows a mandate granted again beside a change to its card", async () => {
  const { ledger, admin, writePolicy } = await openCompany();
  await admin.revoke("scout-research");
  const after = await headOf(ledger);
  writePolicy(EXAMPLE_POLICY.replace("  scout:\n", "  scout:\n    acceptance: Two sources.\n"));
  await admin.apply({ regrant: ["scout-research"] });
  expect(sentencesOf(await ledger.log({ agent: "scout", after }))).toEqual(
    expect.arrayContaining([
      expect.stringContaining("ines set agent scout"),
      "ines granted scout-research again, after its revocation.",
    ]),
  );
});

test("pages cover the log once, in either direction", async () => {
  const { ledger, cli } = await openCompany();
  await Promise.all(Array.from({ length: 70 }, () => ledger.authorize(READ)));
  const all = positionsOf(await ledger.log({ limit: 1000 }));
  expect(all).toEqual([...all.keys()]);
  expect(positionsOf(await ledger.log())).toEqual(all.slice(-50));
  const walk = async (first) => {
    const pages = [];
    for (let next = first; next !== null; ) {
      const page = await ledger.log({ limit: 25, ...next });
      pages.push(positionsOf(page));
      next = page.next;
    }
    return pages;
  };
  expect((await walk({})).reverse().flat()).toEqual(all);
  expect((await walk({ after: 0 })).flat()).toEqual(all.slice(1));

  const { stdout, stderr } = await cli("log", "--verdict", "allow");
  expect(stdout.trimEnd().split("\n")).toHaveLength(50);
  expect(stderr).toBe(`Earlier entries: grantbook log --verdict allow --before ${all.at(-50)}\n`);
});

test("a date is a whole day in the policy's time zone", async () => {
  const clock = manualClock(Date.parse("2030-07-01T22:30:00Z"));
  const { ledger } = await openCompany({ clock });
  const late = numberIn((await ledger.authorize(READ)).operationId);
  clock.advance(HOUR / 2);
  const midnight = numberIn((await ledger.authorize(READ)).operationId);
  const on = async (day) =>
    positionsOf(await ledger.log({ verdict: "allow", since: day, until: day }));
  expect(await on("2030-07-01")).toEqual([late]);
  expect(await on("2030-07-02")).toEqual([midnight]);
  expect(await on(new Date(clock()))).toEqual([midnight]);
});

test("time filters and erasure see past a clock that was set back", async () => {
  const clock = manualClock();
  const { ledger, admin } = await openCompany({ clock });
  const draft = async (path) => {
    const args = { path: `drafts/${path}`, content: "text" };
    const { operationId } = await ledger.authorize({
      agent: "scribe",
      action: "review.draft",
      args,
    });
    return numberIn(operationId);
  };
  const first = await draft("a");
  clock.advance(900 * DAY);
  const misdated = numberIn((await ledger.authorize(READ)).operationId);
  clock.advance(-899 * DAY);
  await admin.recover("the clock was wrong");
  const last = await draft("b");
  const found = async (filter) => positionsOf(await ledger.log({ verdict: "allow", ...filter }));
  expect(await found({ until: "2030-12-31" })).toEqual([first, last]);
  expect(await found({ since: "2030-01-08" })).toEqual([misdated, last]);
  expect((await ledger.view({ at: "2030-01-07" })).at.position).toBe(first);
  expect((await ledger.view({ at: "2030-01-08" })).at.position).toBe(last);

  clock.advance(40 * DAY);
  await ledger.erase();
  expect((await ledger.why(last)).steps[0].erased).toBe(true);
});

test.each([
  [["--agent", "clrk"], /never been any agent "clrk".*Did you mean "clerk"/],
  [["--person", "clerk"], /never been any person "clerk"/],
  [["--mandate", "clerk-daily/stock"], /names a grant.*Give --mandate clerk-daily\./],
  [["--mandate", "nobody/stock"], /never been any mandate/],
  [["--action", "ordre.*"], /never been any action/],
  [["--verdict", "denied"], /allow, block/],
  [["--since", "01/02/2030"], /ambiguous/],
  [["--since", "2030-02-01", "--until", "2030-01-01"], /later than until/],
  [["--limit", "10001"], /at most 10000/],
  [["--follow", "--before", "3"], /no end/],
])("log %j is refused", async (words, message) => {
  const { cli } = await openCompany();
  expect(await cli("log", ...words)).toMatchObject({
    exit: 2,
    stdout: "",
    stderr: expect.stringMatching(message),
  });
});

test("a wildcard finds what each of its actions does", async () => {
  const { ledger } = await openCompany();
  const update = { agent: "clerk", action: "stock.update", args: { isbn: "1", count: 1 } };
  const ids = [];
  for (const call of [READ, refund("1"), update])
    ids.push((await ledger.authorize(call)).operationId);
  expect(positionsOf(await ledger.log({ action: "stock.*" }))).toEqual([
    1,
    numberIn(ids[0]),
    numberIn(ids[2]),
  ]);
});

test("an agent that has been removed can still be looked up", async () => {
  const { ledger, admin, writePolicy } = await openCompany();
  writePolicy(
    EXAMPLE_POLICY.replace(/ {2}scout:\n( {4}.*\n)+/, "").replace(
      / {2}scout-research:\n( {4}.*\n)+/,
      "",
    ),
  );
  await admin.apply();
  expect(sentencesOf(await ledger.log({ agent: "scout" }))).toEqual(
    expect.arrayContaining(["ines removed agent scout.", "ines removed mandate scout-research."]),
  );
});

test("a caller's text cannot act on the terminal", async () => {
  const { ledger, cli } = await openCompany();
  await ledger.authorize({ agent: "x\u202e y", action: "a\u009b2J", resource: "r\u202e" });
  const position = await headOf(ledger);
  for (const words of [["log"], ["log", "--json"], ["why", String(position)]]) {
    const { stdout } = await cli(...words);
    expect(stdout).toContain("202e");
    expect(stdout).not.toMatch(/[\u202e\u009b]/);
  }
});

test("a policy stored in parts is one entry, and filters find what is in it", async () => {
  const purpose = "A long purpose. ".repeat(200);
  const mandates = Array.from(
    { length: 60 },
    (_, n) =>
      `  extra-${n}: { agent: scout, purpose: "${purpose}", grants: { g: { allow: stock.read } } }\n`,
  );
  const { ledger } = await openCompany({ policy: EXAMPLE_POLICY + mandates.join("") });
  const [, applied] = (await ledger.log()).entries;
  expect(applied.position).toBeGreaterThan(2);
  expect(applied.events.filter(({ type }) => type === "mandate_set")).toHaveLength(64);
  expect(applied.summary).toHaveLength(21);
  const page = await ledger.log({ mandate: "extra-59" });
  expect(positionsOf(page)).toEqual([applied.position]);
  expect(sentencesOf(page)[0]).toBe("ines set mandate extra-59 for scout (allow stock.read).");
  expect((await ledger.view({ at: applied.position })).grants("scout")).toHaveLength(62);
  expect((await ledger.view({ at: applied.position - 1 })).agents()).toEqual([]);
});

test.each([
  [
    "cold",
    "UPDATE records SET record = replace(record, 'books/1', 'books/2') WHERE position = 6",
    [6, 7, 8],
  ],
  [
    "warm",
    "UPDATE records SET record = replace(record, 'books/1', 'books/2') WHERE position = 6",
    [6, 7, 8],
  ],
  ["cold", "UPDATE records SET record = 'junk' WHERE position = 6", [7, 8]],
  ["warm", "DELETE FROM records WHERE position = 6", [7, 8]],
])("with a %s index, log shows what it can after %s", async (warmth, sql, unchecked) => {
  const company = await openCompany();
  for (let count = 0; count < 4; count++) await company.ledger.authorize(READ);
  if (warmth === "warm") await company.ledger.log();
  await company.ledger.close();
  tamper(company, sql);

  const { exit, json, stderr } = await company.cli("log", "--json");
  expect(exit).toBe(1);
  expect(stderr).toMatch(/cannot be read past record [67]/);
  expect(positionsOf(json)).toEqual([0, 1, 2, 3, 4, 5, ...unchecked]);
  expect(positionsOf({ entries: json.entries.filter((each) => each.unchecked) })).toEqual(
    unchecked,
  );
  expect(await company.cli("grants", "--at", "8")).toMatchObject({ exit: 1, stdout: "" });
});

test("log shows a ledger whose head went back, and says so", async () => {
  const company = await openCompany();
  await company.admin.revoke("clerk-daily");
  await company.ledger.log();
  await company.ledger.close();
  tamper(company, "DELETE FROM records WHERE position > 4");
  const { exit, json } = await company.cli("log", "--json");
  expect(exit).toBe(1);
  expect(positionsOf(json)).toEqual([0, 1, 2, 3, 4]);
  expect(json.fault).toMatch(/no longer holds record/);
  expect(await company.cli("grants", "--at", "4")).toMatchObject({ exit: 1, stdout: "" });
});

test("following gives each matching entry once, and ends at the signal or at close", async () => {
  const { ledger, reopen } = await openCompany();
  const other = await reopen();
  const expected = [numberIn((await other.authorize(READ)).operationId)];
  const stop = new AbortController();
  const seen = [];
  for await (const { position } of ledger.follow({ verdict: "allow" }, { signal: stop.signal })) {
    if (seen.push(position) === 4) stop.abort();
    if (seen.length > 1) continue;
    await other.authorize(MAIL);
    for (let count = 0; count < 3; count++)
      expected.push(numberIn((await other.authorize(READ)).operationId));
  }
  expect(seen).toEqual(expected);

  const waiting = ledger.follow({ verdict: "block" }).next();
  await ledger.log();
  await ledger.close();
  expect(await waiting).toEqual({ done: true, value: undefined });
});

test("log --follow --json streams JSON Lines", async () => {
  const { ledger, dir, home } = await openCompany();
  const child = spawn(process.execPath, [BUILT_CLI, "log", "--follow", "--json", "--limit", "1"], {
    cwd: dir,
    env: { ...process.env, GRANTBOOK_HOME: home },
  });
  onTestFinished(() => void child.kill());
  const lines = createInterface(child.stdout)[Symbol.asyncIterator]();
  const { position } = JSON.parse((await lines.next()).value);
  await ledger.authorize(READ);
  expect(JSON.parse((await lines.next()).value)).toMatchObject({
    position: position + 1,
    actor: "agent:clerk",
  });
});
