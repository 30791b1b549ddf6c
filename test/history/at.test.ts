import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { DAY } from "../../src/domain/policy/values.js";
import { EXAMPLE_POLICY, manualClock, openCompany } from "../support/company.js";
import { headOf, READ, refund } from "./support.js";

const renderer = vi.hoisted(() => ({ suffix: "" }));
vi.mock("../../src/projections/identity/identity.js", async (original) => {
  const real = await original();
  return { ...real, renderIdentity: (...given) => real.renderIdentity(...given) + renderer.suffix };
});

const START = Date.parse("2020-07-06T10:00:00Z");
const BRIEF = EXAMPLE_POLICY.replace("until: 2099-12-31", "until: 2020-07-07");

test("a past view answers as the head did then, at every change", async () => {
  const clock = manualClock(START);
  const policy = EXAMPLE_POLICY.replace(/ {4}files: .*\n/g, "");
  const { ledger, admin, writePolicy } = await openCompany({ clock, policy });
  const answers = (view) => [
    view.version,
    view.grants(),
    view.check(READ).reason,
    view.identity("clerk"),
  ];
  const past = [];
  for (let round = 0; round < 60; round++) {
    clock.advance(DAY);
    if (round % 3 === 0) await admin.stop("clerk");
    else if (round % 3 === 1) await admin.resume("clerk", "a drill");
    else {
      writePolicy(policy.replace("max: 40", `max: ${round}`));
      await admin.apply();
    }
    await ledger.authorize(READ);
    // The index grows in uneven steps.
    if (round % 7 === 0) await ledger.log();
    const view = await ledger.view();
    past.push([view.version, new Date(clock()), answers(view)]);
  }
  for (const [position, time, expected] of past) {
    expect(answers(await ledger.view({ at: position }))).toEqual(expected);
    expect(answers(await ledger.view({ at: time }))).toEqual(expected);
  }
});

test("a date is the end of that day in the policy's zone, and the commands say so", async () => {
  const clock = manualClock(START);
  const { ledger, admin, cli } = await openCompany({ clock, policy: BRIEF });
  const position = await headOf(ledger);
  clock.advance(3 * DAY);
  await admin.revoke("clerk-daily");
  const at = { position, time: "2020-07-07T22:59:59.999Z", future: false };

  const { json } = await cli("who-can", "order.refund", "--at", "2020-07-07", "--json");
  expect(json).toMatchObject({ at, grants: [{ agent: "clerk" }] });
  expect((await cli("who-can", "order.refund", "--at", "2020-07-08")).stdout).toBe(
    "No agent can.\n",
  );
  expect(await cli("grants", "clerk", "--at", "2020-07-07")).toMatchObject({
    stdout: expect.stringContaining("clerk-daily/stock"),
    stderr: `As of ${at.time} (record ${position}).\n`,
  });
  const check = (when) => cli("check", "clerk", "stock.read", "books/1", "--at", when, "--json");
  expect(await check("2020-07-07")).toMatchObject({
    exit: 0,
    json: { verdict: "allow", authorityOnly: true, at },
    stderr: expect.stringContaining("Authority alone"),
  });
  expect(await check("2020-07-09T10:00:00Z")).toMatchObject({
    exit: 3,
    json: { reason: "revoked" },
  });
});

test("a future time judges today's Authority then", async () => {
  const { ledger, cli } = await openCompany();
  const view = await ledger.view({ at: "2100-01-01" });
  expect(view.at.future).toBe(true);
  expect(view.check(refund("17")).reason).toBe("expired");
  expect((await cli("grants", "--at", "2100-01-01")).stderr).toContain("still to come");
  const identity = await ledger.identityAt("clerk", "2100-01-01");
  expect(identity).toMatchObject({ source: "rendered", lagged: false });
  expect(identity.text).not.toContain("clerk-refunds");
});

test.each([
  [["--at", "2001-01-01"], /before this ledger, which began at/],
  [["--at", "999"], /no record 999: the ledger ends at 4/],
  [["--at", "last tuesday"], /not a date/],
  [["--at", ""], /not a date/],
  [["clerk", "--at", "0"], /\(record 0\): There is no agent "clerk"/],
])("grants %j is refused", async (words, message) => {
  const { cli } = await openCompany();
  expect(await cli("grants", ...words)).toMatchObject({
    exit: 2,
    stderr: expect.stringMatching(message),
  });
});

test("identity gives the text as written, and a new renderer is not taken for lag", async () => {
  const clock = manualClock(START);
  const { ledger, admin, read } = await openCompany({ clock });
  const file = read("agents/clerk/AGENTS.md");
  clock.advance(DAY);
  await admin.revoke("scout-research");
  clock.advance(DAY);
  await admin.revoke("clerk-daily");
  renderer.suffix = "New wording.\n";
  onTestFinished(() => {
    renderer.suffix = "";
  });

  const identity = await ledger.identityAt("clerk", "2020-07-07");
  expect(identity).toMatchObject({ source: "written", lagged: false });
  expect(identity.text).toContain("clerk-daily");
  expect(file).toContain(identity.text);
  expect((await ledger.view({ at: "2020-07-07" })).identity("clerk")).toContain("New wording.");
});

test("identity says that the file lagged after a mandate ended, until a sync", async () => {
  const clock = manualClock(START);
  const { ledger, cli } = await openCompany({ clock, policy: BRIEF });
  clock.advance(3 * DAY);
  await ledger.sync();
  expect((await ledger.identityAt("clerk", "2020-07-07")).lagged).toBe(false);
  expect((await ledger.identityAt("clerk", "2020-07-08")).files).toMatchObject([
    { lag: "mandate_dates" },
  ]);
  expect(await cli("identity", "clerk", "--at", "2020-07-08")).toMatchObject({
    stdout: expect.stringContaining("clerk-refunds"),
    stderr: expect.stringContaining("a mandate had started or ended, and no sync had followed"),
  });
  const synced = await ledger.identityAt("clerk", new Date(clock()));
  expect(synced.lagged).toBe(false);
  expect(synced.text).not.toContain("clerk-refunds");
});

test("identity says that the file lagged where a revocation could not be written", async () => {
  const { ledger, admin, dir } = await openCompany();
  writeFileSync(join(dir, "agents/clerk/AGENTS.md"), "<!-- grantbook:begin clerk -->\n");
  await admin.revoke("clerk-daily");
  expect(await ledger.identityAt("clerk", await headOf(ledger))).toMatchObject({
    text: expect.stringContaining("clerk-daily"),
    lagged: true,
    files: [{ lag: "authority_changed" }],
  });
  expect(await ledger.identityAt("clerk", 1)).toMatchObject({
    source: "rendered",
    lagged: true,
    unwritten: ["agents/clerk/AGENTS.md"],
  });
});

test("for an agent with no file, identity renders that Authority and says so", async () => {
  const { ledger, admin, cli } = await openCompany({
    policy: EXAMPLE_POLICY.replace(/ {4}files: .*\n/g, ""),
  });
  const text = (await ledger.view()).identity("clerk");
  await admin.revoke("clerk-daily");
  expect(await cli("identity", "clerk", "--at", "1")).toMatchObject({
    stdout: text,
    stderr: expect.stringContaining("clerk had no instruction file"),
  });
});

test("check --at does not tell anyone to go ahead", async () => {
  const { cli } = await openCompany();
  const { exit, stdout } = await cli("check", "clerk", "stock.read", "books/1", "--at", "1");
  expect([exit, stdout]).toEqual([0, expect.stringContaining("by grant clerk-daily/stock")]);
  expect(stdout).not.toContain("Go ahead");
});
