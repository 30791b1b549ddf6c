import { expect, test } from "vitest";
import { serveCompany } from "../support/server.js";

async function drafting() {
  const company = await serveCompany();
  const client = await company.asPerson();
  const summaryOf = async (intent) => (await client.post("/drafts", intent)).json.summary;
  return { ...company, summaryOf };
}

test.each([
  { type: "stop", agent: "clerk" },
  { type: "revoke", id: "clerk-refunds" },
  { type: "resume", agent: "scout" },
  { type: "recover", restored: true },
])("the summary of $type shows the whole cause that is signed", async (intent) => {
  const { admin, summaryOf } = await drafting();
  await admin.stop("scout");
  const words = "word ".repeat(40);
  expect(await summaryOf({ ...intent, cause: `${words}\u202Eend` })).toContain(
    `Cause: ${words}\\u{202e}end`,
  );
});

test("an approval's summary lists short arguments first, whatever makes the others long", async () => {
  const { ledger, summaryOf } = await drafting();
  const args = { 0: "x".repeat(900), a: Array(100).fill(1), body: "Hi\nthere", to: ["a@b.test"] };
  const { requestId } = await ledger.authorize({ agent: "clerk", action: "stock.delete", args });
  const summary = await summaryOf({ type: "approve", request: requestId });
  const names = summary.flatMap((line) => /^ {4}(\w+):/.exec(line)?.[1] ?? []);
  expect(names).toEqual(["to", "body", "a", "0"]);
});
