import { expect, test } from "vitest";
import { DAY } from "../../src/domain/policy/values.js";
import { inDraft } from "../statements/alter.js";
import { EXAMPLE_POLICY } from "../support/company.js";
import { spawnServer } from "../support/server.js";
import { button, openConsole, refund, see, sign } from "./support.js";

const QUESTION = { agent: "scribe", question: "May I accept?", category: "client-commitment" };

test("enrol, approve, see the retry pass, revoke, see the prose change", async () => {
  const { page, ledger, asAgent, read } = await openConsole();
  const clerk = await asAgent("clerk");
  const operation = refund(65);
  operation.args.card = "4111111111111111";
  const { requestId, verdict } = await clerk.authorize(operation);
  expect(verdict).toBe("needs_approval");

  await see(page, "Clara asks to refund orders");
  await see(page, "Secret, never shown");
  expect(await page.content()).not.toContain(operation.args.card);
  await button(page, "Approve").click();
  expect(await sign(page)).toMatch(new RegExp(`${requestId} from clerk.*amount: 65`));
  expect(await clerk.authorize(operation)).toMatchObject({ verdict: "allow", reason: "approved" });
  await see(page, "the agent has used the approval");

  await page.getByRole("link", { name: "Agents" }).click();
  await page.getByRole("link", { name: "Clara" }).click();
  await see(page, "65 of 200 used today");
  await see(page, "135 left");
  const prose = page.locator(".prose");
  await see(prose, "Refund orders");
  await button(page, "Revoke mandate clerk-refunds").click();
  expect(await sign(page, "Too generous")).toContain("Revoke clerk-refunds.");
  await expect.poll(() => prose.textContent()).not.toContain("Refund orders");
  await see(prose, "Read stock levels");
  expect(read("agents/clerk/AGENTS.md")).not.toContain("Refund orders");
  expect(await clerk.authorize(refund(5, "7"))).toMatchObject({ reason: "revoked" });
  expect(await ledger.verify()).toMatchObject({ ok: true });
});

test("reject, resolve, answer, stop and resume", async () => {
  const { page, visit, ledger } = await openConsole();
  await visit(`inbox/${(await ledger.authorize(refund(65))).requestId}`);
  await button(page, "Reject").click();
  await sign(page, "  Ask for a photo first ");
  const rejected = await ledger.authorize(refund(65));
  expect(rejected.reason).toBe("rejected");
  expect(rejected.message).toContain("Ask for a photo first");

  const { operationId } = await ledger.authorize(refund(30));
  await ledger.finish(operationId, { status: "unknown", error: "Timed out" });
  await page.getByRole("link", { name: "Next for you" }).click();
  await see(page, "Timed out");
  await button(page, "It failed, with no effect").click();
  expect(await sign(page, "")).toContain("its budget comes back");
  expect(await ledger.operation(operationId)).toMatchObject({ status: "failed" });
  await see(page, "All clear");

  const { escalationId } = await ledger.escalate(QUESTION);
  await page.getByRole("link", { name: /May I accept/ }).click();
  await page.getByLabel("Your answer").fill("Yes, Inês says so.\nPromise nothing.\n");
  await button(page, "Answer").click();
  await sign(page);
  expect((await ledger.escalation(escalationId)).answer).toMatchObject({
    by: "ines",
    signed: true,
    text: "Yes, Inês says so.\nPromise nothing.",
  });

  await visit("agents/clerk");
  await button(page, "Stop").click();
  await sign(page, "Stocktaking");
  await see(page, /Stopped by Inês Carvalho .*Stocktaking/);
  expect(await ledger.check(refund(5))).toMatchObject({ reason: "stopped" });
  await button(page, "Resume").click();
  await sign(page, "Counted");
  expect(await ledger.check(refund(5))).toMatchObject({ verdict: "allow" });
});

test("a mismatch shows what differed, and the mandate that it suspends can be resumed", async () => {
  const { page, visit, ledger } = await openConsole();
  const tool = { execute: () => undefined, readback: () => ({ amount: 300 }) };
  const { operationId } = await ledger.run(refund(30), tool);
  await visit(`inbox/${operationId}`);
  await see(page, /Authorised30Found300/);
  await button(page, "It failed").click();
  await sign(page, "Refunded tenfold");
  await page.getByRole("link", { name: /Suspended/ }).click();
  await button(page, "Resume Clara").click();
  expect(await sign(page, "Fixed the tool")).toContain("clerk-refunds is no longer suspended");
  await see(page, "All clear");
});

test("a withdrawal is opened, and then closed", async () => {
  const { page, visit, ledger, admin } = await openConsole();
  const args = { path: "drafts/emma.md", content: "Never written" };
  const { operationId } = await ledger.authorize({ agent: "scribe", action: "review.draft", args });
  await ledger.finish(operationId, { status: "unknown" });
  await admin.resolve(operationId, { status: "succeeded" });
  await ledger.readback();
  await visit(`inbox/${operationId}`);
  await button(page, "Take it back").click();
  expect(await sign(page, "It is not there")).toContain("Cause: It is not there");
  await see(page, "ines is to take it back: It is not there");
  await button(page, "It has been taken back").click();
  expect(await sign(page, "Looked in the folder")).toContain("checked thus: Looked in the folder");
  await see(page, "All clear");
});

test("an admin stops every agent, and sees each stop that resuming them lifts", async () => {
  const { page, visit, ledger, admin } = await openConsole({ expected: /status of 409/ });
  const look = { agent: "scout", action: "stock.read" };
  await visit("agents");
  await button(page, "Stop all").click();
  expect(await sign(page, "Stocktaking")).toMatch(/Stop every agent.*Cause: Stocktaking/);
  await expect.poll(() => page.locator(".agent .tag", { hasText: "Stopped" }).count()).toBe(3);
  expect(await ledger.check(look)).toMatchObject({ reason: "stopped" });

  await button(page, "Resume all").click();
  await page.getByRole("textbox").fill("Counted");
  await button(page, "Review").click();
  await see(page, "What you will sign");
  await admin.stop("clerk", "Refunds look wrong");
  await button(page, "Sign and resume").click();
  await see(page.getByRole("dialog"), "nothing was recorded");
  expect(await sign(page, "Counted")).toContain('stop of clerk by ines: "Refunds look wrong"');
  await button(page, "Resume all").waitFor({ state: "detached" });
  expect(await ledger.check(look)).toMatchObject({ verdict: "allow" });
});

test("a request is headed by all its actions, and right-to-left words keep their order", async () => {
  const { page, visit, ledger } = await openConsole();
  const effects = [
    { action: "stock.update", args: { isbn: "1", count: 0 } },
    { action: "stock.delete", resource: "books/אב/גד" },
  ];
  await visit(`inbox/${(await ledger.authorize({ agent: "clerk", effects })).requestId}`);
  await see(page, "Clara asks to correct stock levels and remove books from the catalogue");
  await see(page, "Correct stock levels: put back the count");
  await button(page, "Approve").click();
  for (const place of [".operation", ".summary > pre"]) {
    const leftOf = async (word) =>
      (await page.locator(place).getByText(word, { exact: true }).boundingBox()).x;
    expect(await leftOf("אב")).toBeLessThan(await leftOf("גד"));
  }
});

test("a huge request unfolds: it is approved only once all shown, but rejected at once", async () => {
  const { page, visit, ledger } = await openConsole();
  async function open(body) {
    const args = { to: ["a@example.com"], subject: "Hello", body };
    const { requestId } = await ledger.authorize({ agent: "clerk", action: "mail.send", args });
    await visit(`inbox/${requestId}`);
    await see(page, "of it is not yet shown");
    return requestId;
  }
  const huge = await open("א\n".repeat(200_000));
  expect((await page.locator(".sheet").textContent()).length).toBeLessThan(21_000);
  await button(page, "Reject").click();
  expect((await sign(page, "")).length).toBeLessThan(21_000);
  expect(await ledger.request(huge)).toMatchObject({ status: "rejected" });

  await open(`${"word ".repeat(6000)}and wire the money`);
  await button(page, "Show more").click();
  await see(page, "and wire the money");
  await button(page, "Approve").click();
  const dialog = page.getByRole("dialog");
  await see(dialog, "of it is not yet shown");
  expect(await button(page, "Sign and approve").count()).toBe(0);
  await button(dialog, "Show more").click();
  expect(await sign(page)).toContain("and wire the money");
});

test("the second half of a double click signs nothing", async () => {
  const { page, visit, ledger } = await openConsole();
  const { requestId } = await ledger.authorize(refund(65));
  await visit(`inbox/${requestId}`);
  await button(page, "Approve").click();
  await button(page, "Sign and approve").hover();
  await page.mouse.down({ clickCount: 2 });
  await page.mouse.up({ clickCount: 2 });
  await button(page, "Cancel").click();
  expect(await ledger.request(requestId)).toMatchObject({ status: "pending" });
});

test("a quorum shows its progress, and a person is offered only what they may do", async () => {
  const { page, visit, ledger } = await openConsole({ person: "tom" });
  const args = { to: ["a@example.com"], subject: "Hello", body: "Hello" };
  const mail = await ledger.authorize({ agent: "clerk", action: "mail.send", args });
  const removal = { agent: "clerk", action: "stock.delete", resource: "books/1" };
  await ledger.authorize(removal);
  await visit("inbox");
  await see(page, "1 thing needs you. 1 waits for others.");
  await see(page, "0 of 2 approvals");
  await button(page, "Approve").click();
  await sign(page);
  await see(page, "1 of 2 approvals");
  await see(page, "Nothing needs you. 2 wait for others.");
  expect(await ledger.check(removal)).toMatchObject({ verdict: "needs_approval" });

  await visit(`inbox/${mail.requestId}`);
  await see(page, "Inês Carvalho may decide");
  expect(await page.locator("main button").count()).toBe(0);
  await visit("agents/scribe");
  expect(await page.locator("main button").count()).toBe(0);
});

test("a draft that is not what was asked is never signed", async () => {
  const { page, visit, ledger } = await openConsole();
  const asked = await ledger.authorize(refund(65));
  const other = await ledger.authorize(refund(6500));
  await page.route("**/v1/drafts", (route) =>
    route.continue({ postData: JSON.stringify({ type: "approve", request: other.requestId }) }),
  );
  await visit(`inbox/${asked.requestId}`);
  await button(page, "Approve").click();
  await see(page, "is not what you asked for");
  expect(await page.getByRole("button", { name: /^Sign/ }).count()).toBe(0);
});

test("an approval is signed only for the operation and the time that are shown", async () => {
  const { page, visit, ledger } = await openConsole();
  const { requestId } = await ledger.authorize(refund(6500));
  let alter;
  await page.route(/\/v1\/(drafts|requests\/)/, async (route) => {
    const response = await route.fetch();
    await route.fulfill({ response, body: alter(await response.text(), route.request().url()) });
  });
  const alterations = [
    [inDraft(({ events: [event] }) => (event.expires += DAY)), "would last longer"],
    [inDraft((statement) => (statement.expires += 2 * DAY)), "not what you asked"],
    [inDraft((statement) => (statement.id = statement.id.split(":")[0])), "that it shows"],
    [(answer) => answer.replace(/(amount"?: ?)6500/, "$165"), "that it shows"],
  ];
  const dialog = page.getByRole("dialog");
  for (const [alteration, words] of alterations) {
    alter = alteration;
    await visit(`inbox/${requestId}`);
    await button(page, "Approve").click();
    await see(dialog, /nothing was signed|What you will sign/i);
    expect.soft(await dialog.textContent()).toContain(words);
    expect.soft(await button(page, "Sign and approve").count()).toBe(0);
  }

  alter = inDraft((_, drafted) => (drafted.summary = ["Approve a small refund."]));
  await visit(`inbox/${requestId}`);
  await button(page, "Approve").click();
  expect(await sign(page)).toMatch(/amount: 6500.*The approval lasts until 20/);
  expect((await ledger.authorize(refund(6500))).reason).toBe("approved");
});

test("a resumption is signed only for the mandates that are shown", async () => {
  const { page, visit, admin } = await openConsole();
  await admin.stop("clerk");
  const alter = inDraft(({ events: [event] }) => event.mandates.push("clerk-refunds"));
  await page.route("**/v1/drafts", async (route) => {
    const response = await route.fetch();
    await route.fulfill({ response, body: alter(await response.text(), route.request().url()) });
  });
  await visit("agents/clerk");
  await button(page, "Resume").click();
  await page.getByRole("textbox").fill("Counted");
  await button(page, "Review").click();
  await see(page, /nothing was signed|What you will sign/i);
  expect(await page.getByRole("dialog").textContent()).toContain("mandate that it does not show");
  expect(await button(page, "Sign and resume").count()).toBe(0);
});

test("an act that another person overtakes says why, and records nothing", async () => {
  const { page, visit, ledger, admin } = await openConsole({ expected: /status of 409/ });
  const { requestId } = await ledger.authorize(refund(65));
  await visit(`inbox/${requestId}`);
  await button(page, "Approve").click();
  await see(page, "What you will sign");
  await admin.reject(requestId);
  await button(page, "Sign and approve").click();
  await see(page.getByRole("dialog"), "was rejected by ines");
  expect(await ledger.request(requestId)).toMatchObject({ approvedBy: [] });
});

test("a request can be approved by keyboard alone, and Enter twice signs nothing", async () => {
  const { page, visit, ledger } = await openConsole();
  const { requestId } = await ledger.authorize(refund(65));
  const focused = () => page.evaluate(() => document.activeElement.textContent);
  async function tabTo(text) {
    for (let presses = 0; presses < 20; presses++) {
      await page.keyboard.press("Tab");
      if ((await focused()).includes(text)) return page.keyboard.press("Enter");
    }
    throw new Error(`Tab never reached ${text}.`);
  }
  await visit("inbox");
  await tabTo("Skip to the page");
  await tabTo("Refund orders");
  await expect.poll(focused).toContain("Clara asks to refund orders");
  await tabTo("Approve");
  await see(page, "What you will sign");
  await page.keyboard.press("Enter");
  await page.keyboard.press("Escape");
  await expect.poll(focused).toBe("Approve");
  expect(await ledger.request(requestId)).toMatchObject({ status: "pending" });
  await page.keyboard.press("Enter");
  await see(page, "What you will sign");
  await tabTo("Sign and approve");
  await see(page, "Your approval is signed.");
  expect(await ledger.request(requestId)).toMatchObject({ status: "approved" });
});

test("news and a lost connection leave focus and typed text alone", async () => {
  const company = await openConsole({ expected: /net::ERR_|status of 503/ });
  const { page, ledger, server, url } = company;
  await ledger.escalate(QUESTION);
  await page.getByLabel("Your answer").pressSequentially("Yes, but");
  await ledger.authorize(refund(65));
  await see(page, "2 things need you.");

  server.child.kill("SIGKILL");
  await see(page, "The connection is lost.");
  await ledger.authorize(refund(70));
  await spawnServer(company, ["--port", new URL(url).port]);
  await see(page, "3 things need you.");
  await page.getByText("The connection is lost.").waitFor({ state: "detached" });
  await page.keyboard.type(" only once");
  expect(await page.getByLabel("Your answer").inputValue()).toBe("Yes, but only once");
});

test("an overdue or failing watch raises a banner, until it is well again", async () => {
  const policy = `${EXAMPLE_POLICY}\nwatches:\n  feed: { every: 1h, purpose: Fetch the feed }\n`;
  const { page, visit, cli } = await openConsole({ policy });
  await see(page, "Overdue: Fetch the feed");
  await cli("heartbeat", "feed", "--failed", "The supplier is down");
  await visit("health");
  await see(page, "The supplier is down");
  await cli("heartbeat", "feed");
  await visit("health");
  await see(page, /last heartbeat just now.*Healthy/);
});
