import * as E from "fp-ts/lib/Either.js";
import { expect, onTestFinished, test, vi } from "vitest";
import { orThrow } from "../../src/domain/refusal.js";
import { Log } from "../../src/ledger/log.js";
import { openStore } from "../../src/ledger/stores/open.js";
import { authorize } from "../../src/services/operations/gate.js";
import { folderOf, urlOf } from "../stores/support.js";
import { openCompany } from "../support/company.js";

const CALL = {
  agent: "clerk",
  key: "once",
  effects: [{ action: "stock.update", args: { isbn: "1", count: 1 } }],
};

async function openLog(company, snapshotAfter?) {
  const store = await openStore(urlOf(company), false);
  const log = new Log({ store, folder: folderOf(company), snapshotAfter });
  onTestFinished(() => log.close());
  return log;
}

// The writer itself would notice, and load again. Its neighbour takes the shared cache on trust.
test("a batch that was not appended reaches no other process through the snapshot", async () => {
  const company = await openCompany();
  const [failing, neighbour] = [await openLog(company, 0), await openLog(company)];
  orThrow(await neighbour.query(() => E.right(undefined)));
  vi.spyOn(failing.store, "append").mockRejectedValue(new Error("No answer"));

  expect(await authorize(failing, CALL)).toMatchObject({ reason: "ledger_fault" });
  await failing.close();

  expect(await authorize(neighbour, CALL)).toMatchObject({ verdict: "allow" });
});
