import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { DAY } from "../../src/domain/policy/values.js";
import { EXAMPLE_POLICY, manualClock, openCompany } from "../support/company.js";
import { headOf, MAIL, READ, refund } from "./support.js";

const typesOf = ({ steps }) => steps.map(({ type }) => type);

test("one story runs from the mandate as it was to the withdrawal", async () => {
  const { ledger, admin, writePolicy, cli } = await openCompany();
  const { requestId } = await ledger.authorize({ ...MAIL, requestedBy: "tom" });
  await admin.approve(requestId);
  const { operationId } = await ledger.authorize(MAIL);
  await ledger.authorize(MAIL);
  await ledger.authorize(READ);
  await ledger.finish(operationId, { status: "failed", error: "timed out" });
  await admin.resolve(operationId, { status: "succeeded", cause: "it is in the outbox" });
  await admin.withdraw(operationId, { cause: "wrong customer" });
  await admin.withdraw(operationId, { check: "a correction went out" });
  writePolicy(EXAMPLE_POLICY.replace("Keep the stock list right and answer customers.", "Other."));
  await admin.apply();

  const story = await ledger.why(operationId);
  expect(story).toMatchObject({
    operationId,
    requestId,
    agent: "clerk",
    requestedBy: "tom",
    reason: "approved",
    outcome: "claimed",
    grants: [
      {
        id: "clerk-daily/mail",
        signer: "ines",
        position: 1,
        purpose: "Keep the stock list right and answer customers.",
      },
    ],
  });
  expect(typesOf(story)).toEqual([
    "approval_requested",
    "approved",
    "operation_started",
    "operation_refused",
    "operation_finished",
    "resolved",
    "withdrawal_opened",
    "withdrawal_closed",
  ]);
  expect(story.steps[2].effects[0].args).toEqual(MAIL.args);
  expect(await ledger.why(requestId)).toEqual(story);
  expect(await ledger.why(story.steps[4].position)).toEqual(story);
  expect((await cli("why", operationId)).stdout).toMatch(
    /"tom".*ines signed grant.*asked for approval.*It has shipped.*ines approved.*was allowed.*in_progress.*timed out.*outbox.*wrong customer.*correction.*Outcome: claimed/s,
  );
});

test("it shows what a readback found, and says when payloads have been erased", async () => {
  const clock = manualClock();
  const { ledger, dir, cli } = await openCompany({ clock });
  const args = { path: "drafts/a.md", content: "A fine book." };
  const { operationId } = await ledger.authorize({ agent: "scribe", action: "review.draft", args });
  mkdirSync(join(dir, "drafts"));
  writeFileSync(join(dir, args.path), "A dull book.");
  await ledger.finish(operationId, { status: "succeeded", result: { bytes: 12 } });
  expect((await ledger.why(operationId)).outcome).toBe("mismatched");
  expect((await cli("why", operationId)).stdout).toMatch(
    /result: {"bytes":12}.*expected "A fine book.", found "A dull book."/s,
  );

  clock.advance(31 * DAY);
  await ledger.erase();
  const story = await ledger.why(operationId);
  expect(story.steps.map(({ erased }) => erased)).toEqual([true, true, true]);
  expect(story.steps[0].effects[0].args).toEqual({ path: args.path });
  const { stdout } = await cli("why", operationId);
  expect(stdout.match(/been erased/g)).toHaveLength(3);
  expect(stdout).not.toMatch(/fine|dull|bytes/);
});

test("a secret is named and never shown", async () => {
  const { ledger, cli } = await openCompany();
  const call = refund("17");
  const card = "4111111111111111";
  const { operationId } = await ledger.authorize({ ...call, args: { ...call.args, card } });
  await ledger.finish(operationId, { status: "succeeded", result: `refunded to ${card}` });
  const { stdout } = await cli("why", operationId);
  expect(stdout).toMatch(/card: .*refunded to/s);
  expect(stdout + JSON.stringify(await ledger.why(operationId))).not.toContain(card);
});

test("a request that was never used says what became of it", async () => {
  const clock = manualClock();
  const { ledger, admin } = await openCompany({ clock });
  const rejected = (await ledger.authorize(MAIL)).requestId;
  const ignored = (await ledger.authorize(refund("17", 90))).requestId;
  await admin.reject(rejected, "too curt");
  for (let count = 0; count < 25; count++) await ledger.authorize(MAIL);
  const last = await headOf(ledger);
  expect((await ledger.why(ignored)).outcome).toBe("pending");
  clock.advance(2 * DAY);
  expect((await ledger.why(ignored)).outcome).toBe("expired");

  const story = await ledger.why(rejected);
  expect(story).toMatchObject({ outcome: "rejected", operationId: undefined, omittedRepeats: 15 });
  expect(story.steps).toHaveLength(12);
  expect(story.steps[1].sentence).toBe(`ines rejected ${rejected}: "too curt".`);
  expect(story.steps.at(-1).position).toBe(last);
});

test("a refusal is explained by the Authority of its moment", async () => {
  const { ledger, admin } = await openCompany();
  await admin.stop("clerk", "odd refunds");
  await ledger.authorize(READ);
  const stopped = await headOf(ledger);
  await admin.resume("clerk", "all is well");
  await ledger.authorize({ ...READ, resource: "maps/1" });
  const outside = await headOf(ledger);

  expect(await ledger.why(stopped)).toMatchObject({
    outcome: "refused",
    reason: "stopped",
    causes: expect.arrayContaining([expect.stringMatching(/^Stopped by ines .*"odd refunds"/)]),
  });
  expect((await ledger.why(String(outside))).causes.join(" ")).toContain('only on "books/*"');
});

test.each([
  ["op-999", /no operation op-999: the ledger ends at 5/],
  ["req-5", /no request req-5\. Record 5 says: clerk was allowed.*why 5/],
  ["2", /Only an operation.*wrote the identity/],
  ["yesterday", /not an operation/],
])("why %s says what is wrong", async (id, message) => {
  const { ledger, cli } = await openCompany();
  await ledger.authorize(READ);
  expect(await cli("why", id)).toMatchObject({ exit: 2, stderr: expect.stringMatching(message) });
});
