import { resolve } from "node:path";
import { expect, test, vi } from "vitest";
import { run } from "../hooks/support.js";
import { serveCompany } from "../support/server.js";

const PRELUDE = `
from grantbook import guard, GuardError

def attempt(function, *args, **kwargs):
    try:
        print(function(*args, **kwargs))
    except GuardError as error:
        print("refused", error.answer.get("reason") or error.answer["outcome"])
    except Exception as error:
        print("raised", error)

@guard("order.refund")
def refund(order, amount, currency="EUR"):
    if order == "lost":
        raise TimeoutError("no answer")
    if order == "void":
        raise ValueError("no such order")
    return f"refunded {amount}"
`;

async function python(url, token, code) {
  const env = {
    PATH: process.env.PATH,
    PYTHONPATH: resolve("examples/python"),
    GRANTBOOK_SERVER: url,
    GRANTBOOK_TOKEN: token,
  };
  const { stdout, stderr } = await run("python3", ["-B", "-c", PRELUDE + code], { env });
  expect(stderr).toBe("");
  return stdout.trim().split("\n");
}

test("a guarded function runs only when allowed, and its end is recorded", async () => {
  const company = await serveCompany();
  const { token } = await company.asAgent("clerk");
  const said = await python(
    company.url,
    token,
    `
attempt(refund, "a", 12.5)
attempt(refund, "b", amount=90)
attempt(refund, "c", "12")
attempt(refund, "lost", 1)
attempt(refund, "lost", 1)
attempt(refund, "void", 1)`,
  );
  expect(said).toEqual([
    "refunded 12.5",
    "refused approval_required",
    "refused invalid_argument",
    "raised no answer",
    "refused outcome_unknown",
    "raised no such order",
  ]);
  const { entries } = await company.ledger.log();
  const ends = entries.flatMap(({ events }) =>
    events.filter((e) => e.type === "operation_finished"),
  );
  expect(ends.map(({ status }) => status)).toEqual(["succeeded", "unknown", "failed"]);
});

test("it waits for a person's approval", async () => {
  const company = await serveCompany();
  const { token } = await company.asAgent("clerk");
  const code = `attempt(guard("order.refund", wait=100)(refund.__wrapped__), "b", 90)`;
  const running = python(company.url, token, code);
  await vi.waitFor(async () => expect(await company.ledger.requests()).toHaveLength(1), 60_000);
  await company.admin.approve((await company.ledger.requests())[0].requestId);
  expect(await running).toEqual(["refunded 90"]);
});

test("a file that does not match raises, but only in the server's own folder", async () => {
  const company = await serveCompany();
  const { token } = await company.asAgent("scribe");
  const code = `attempt(guard("review.draft")(lambda path, content: "saved"), "drafts/a.md", "Good.")`;
  expect(await python(company.url, token, code)).toEqual(["saved"]);
  const inFolder = `import os; os.chdir(${JSON.stringify(company.dir)}); ${code}`;
  expect(await python(company.url, token, inFolder)).toEqual(["refused mismatched"]);
});

test("a working folder that cannot be looked at costs no decision", async () => {
  const company = await serveCompany();
  const { token } = await company.asAgent("scribe");
  const code = `from unittest.mock import patch
with patch("grantbook.os.stat", side_effect=PermissionError):
    attempt(guard("review.draft")(lambda path, content: "saved"), "drafts/a.md", "Good.")`;
  expect(await python(company.url, token, code)).toEqual(["saved"]);
});

test("with a revoked token, or with no server, nothing runs", async () => {
  const company = await serveCompany();
  const [revoked, good] = [await company.asAgent("clerk"), await company.asAgent("clerk")];
  await revoked.revoke();
  const code = `attempt(refund, "a", 1)`;
  expect(await python(company.url, revoked.token, code)).toEqual(["refused ledger_fault"]);
  await company.server.close();
  expect(await python(company.url, good.token, code)).toEqual(["refused ledger_fault"]);
});
