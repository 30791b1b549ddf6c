/** Backup, restore and migration between two kinds of store. */
import { expect, test } from "vitest";
import { readEntry } from "../../src/ledger/record.js";
import { unlock } from "../../src/services/people/keyring.js";
import { keyFor } from "../../src/services/people/signing.js";
import { backup } from "../../src/services/project/backup.js";
import { attachStore } from "../../src/services/project/joining.js";
import { prepareMigration } from "../../src/services/project/migration.js";
import { openProject } from "../../src/services/project/project.js";
import { restore } from "../../src/services/project/restore.js";
import { unwrap } from "../../src/services/result.js";
import { manualClock, openCompany } from "../support/company.js";
import {
  anotherMachine,
  BLOCKED,
  ledgerAt,
  mail,
  opened,
  READ,
  recordsIn,
  refund,
} from "./support.js";

const YEAR = 366 * 24 * 3600 * 1000;

export async function inProject({ dir, home, clock }, use) {
  const project = await unwrap(openProject({ dir, home, clock }));
  try {
    return await use(project);
  } finally {
    await project.log.close();
  }
}

export const backUp = (place, to) => inProject(place, (project) => unwrap(backup(project, to)));

export const migrate = (place, to) =>
  inProject(place, async (project) => {
    const file = await unwrap(keyFor(project, "ines"));
    const { perform } = await unwrap(prepareMigration(project, file, to));
    return unwrap(perform(() => unlock(file).right));
  });

export async function payloadsIn(url) {
  const store = await opened(url, false);
  const entries = (await store.read(0, 100_000)).map(readEntry).filter(({ payload }) => payload);
  const texts = entries.map(({ position, payload: hash }) => store.readPayload({ position, hash }));
  return (await Promise.all(texts)).join("\n");
}

export function moves(newSource, newTarget) {
  test("migrates a ledger in use, and loses nothing that was acknowledged", async () => {
    const [store, to] = [newSource(), newTarget()];
    const company = await openCompany({ store });
    const other = await anotherMachine(store);
    const { requestId } = await company.ledger.authorize(mail("Your book has come."));
    await company.admin.approve(requestId);
    const started = [(await other.ledger.authorize(READ)).operationId];
    const load = (async () => {
      for (;;) {
        const decision = await other.ledger.authorize(READ);
        if (decision.verdict !== "allow") return decision;
        started.push(decision.operationId);
      }
    })();
    const payloads = await payloadsIn(store);
    await migrate(company, to);

    expect(await load).toMatchObject({
      ...BLOCKED,
      message: expect.stringContaining("attach --store"),
    });
    expect(await company.ledger.check(READ)).toMatchObject(BLOCKED);
    await expect(other.ledger.view()).rejects.toThrow("has moved to");
    await expect(company.admin.stop("clerk")).rejects.toThrow("has moved to");
    await expect(company.admin.recover("reopen it", { restored: true })).rejects.toThrow(
      "has moved to",
    );
    const [before, after] = [await recordsIn(store), await recordsIn(to)];
    expect(after.slice(0, -1)).toEqual(before);
    expect(await payloadsIn(to)).toContain(payloads);
    expect(payloads).toContain("Your book has come.");
    expect(await payloadsIn(store)).not.toContain("Your book has come.");

    await unwrap(attachStore({ ...other, store: to }));
    const ledger = await ledgerAt(other);
    expect(await ledger.operation(started.at(-1))).toMatchObject({ agent: "clerk" });
    expect(await ledger.authorize(mail("Your book has come."))).toMatchObject({
      reason: "approved",
    });
    await (await (await ledgerAt(company)).signAs("ines")).revoke("clerk-daily/stock");
    expect(await ledger.authorize(READ)).toMatchObject({ reason: "revoked" });
  });

  test("brings a backup up to date, erasures included", async () => {
    const [store, to, clock] = [newSource(), newTarget(), manualClock()];
    const company = { ...(await openCompany({ store, clock })), clock };
    await company.ledger.authorize(mail("An old letter."));
    const first = await backUp(company, to);
    expect(await payloadsIn(to)).toContain("An old letter.");
    clock.advance(YEAR);
    await company.ledger.authorize(mail("A new letter."));
    expect(await company.ledger.erase()).toMatchObject({ erased: 1 });

    const second = await backUp(company, to);
    expect(second.added).toBe(second.records - first.records);
    expect(await recordsIn(to)).toEqual(await recordsIn(store));
    const payloads = await payloadsIn(to);
    expect(payloads).toContain("A new letter.");
    expect(payloads).not.toContain("An old letter.");
  });

  test("restores into a new store, where nothing runs until a person has recovered and resumed", async () => {
    const [store, from, to] = [newSource(), newTarget(), newSource()];
    const company = await openCompany({ store });
    const other = await anotherMachine(store);
    await company.admin.approve((await company.ledger.authorize(mail("Hello."))).requestId);
    await backUp(company, from);
    await company.ledger.authorize({ ...refund(1), key: "lost" });
    const lost = await recordsIn(store);

    expect(await unwrap(restore({ ...company, from, to }))).toMatchObject({ notClosed: undefined });
    expect((await recordsIn(store)).slice(0, -1)).toEqual(lost);
    expect((await recordsIn(to)).slice(0, -1)).toEqual(await recordsIn(from));
    const newcomer = await anotherMachine(to);
    for (const { ledger } of [company, other, newcomer])
      expect(await ledger.authorize(READ)).toMatchObject(BLOCKED);

    const admin = await (await ledgerAt(company)).signAs("ines");
    expect(await admin.recover("the disk failed")).toMatchObject({ restored: true });
    await unwrap(attachStore({ ...other, store: to }));
    const ledgers = [newcomer.ledger, await ledgerAt(other)];
    for (const ledger of ledgers)
      expect(await ledger.authorize(READ)).toMatchObject({ reason: "stopped" });
    await admin.resume("clerk", "checked");
    for (const ledger of ledgers)
      expect(await ledger.authorize(READ)).toMatchObject({ verdict: "allow" });
    expect(await ledgers[0].authorize(mail("Hello."))).toMatchObject({
      reason: "approval_required",
    });
    expect(await other.ledger.authorize(READ)).toMatchObject(BLOCKED);
  });
}
