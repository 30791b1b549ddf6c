import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { DAY, pay, policyOf, send } from "../operations/support.js";
import { serveCompany } from "../support/server.js";
import { inDraft } from "./alter.js";

/** A real server, behind a relay that changes its answers with `relay.alter`. */
async function relayed(terms) {
  const company = await serveCompany({ policy: policyOf(terms) });
  const real = await company.asPerson();
  const relay = { alter: (answer) => answer, submitted: 0 };
  const mock = createServer(async (request, response) => {
    const path = request.url.slice("/v1".length);
    if (path === "/statements") relay.submitted++;
    const answer = await (request.method === "GET"
      ? real.get(path)
      : real.post(path, await text(request)));
    const { status } = answer;
    response.writeHead(status).end(status === 200 ? relay.alter(answer.text, path) : answer.text);
  }).listen(0, "127.0.0.1");
  onTestFinished(() => mock.close());
  await once(mock, "listening");
  const server = `http://127.0.0.1:${mock.address().port}`;
  return {
    ...company,
    relay,
    sign: (...words) => company.cli(...words, "--yes", "--server", server),
  };
}

const REFUSED = { exit: 1, stderr: expect.stringContaining("nothing was signed") };

test("an approval is signed only for the operation and the time that are shown", async () => {
  const { ledger, relay, sign } = await relayed({
    actions: { send: { risk: "R3", args: { message: "text" }, approvers: ["ines"] } },
  });
  const { requestId } = await ledger.authorize(send("Sell everything"));
  const alterations = {
    "a longer life": inDraft(({ events: [event] }) => (event.expires += DAY)),
    "another text": (answer) => answer.replaceAll("Sell everything", "Good morning"),
    "another agent": (answer) => answer.replaceAll("bot", "other"),
    "no tie to the text": inDraft((statement) => (statement.id = statement.id.split(":")[0])),
  };
  for (const [name, alter] of Object.entries(alterations)) {
    relay.alter = alter;
    expect.soft(await sign("approve", requestId), name).toMatchObject(REFUSED);
  }
  expect(relay.submitted).toBe(0);

  relay.alter = inDraft((_, drafted) => (drafted.summary = ["Approve a greeting."]));
  const { exit, stdout } = await sign("approve", requestId);
  expect(exit).toBe(0);
  expect(stdout).toMatch(/Sell everything.*The approval lasts until 20/s);
  expect((await ledger.authorize(send("Sell everything"))).reason).toBe("approved");
});

test("a resumption is signed only for the mandates that are shown", async () => {
  const { ledger, relay, sign } = await relayed({ mandate: { stop_after: { failed: 1 } } });
  await ledger.finish((await ledger.authorize(pay(1))).operationId, { status: "failed" });
  const resume = () => sign("resume", "bot", "--cause", "mended");
  relay.alter = inDraft(({ events: [event] }) => event.mandates.push("side"));
  expect(await resume()).toMatchObject(REFUSED);
  relay.alter = (answer) => answer;
  expect((await resume()).stdout).toContain("work is no longer suspended");
  expect(relay.submitted).toBe(1);
});
