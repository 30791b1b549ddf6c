import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { csvText } from "../../src/projections/csv.js";
import { exportLines } from "../../src/services/integrity/export.js";
import { verifyExport } from "../../src/services/integrity/verify.js";
import { unwrap } from "../../src/services/result.js";
import { openCompany, runCli, temporaryPlace } from "../support/company.js";
import {
  exportOf,
  inStore,
  mail,
  read,
  recordsOf,
  seededCompany,
  storeRecords,
  verifyLines,
  withLog,
} from "./support.js";

const linesIn = (text) => text.trimEnd().split("\n");

test("an export is the chain and nothing else, and is verified with no ledger", async () => {
  const company = await openCompany();
  const { ledger, admin, cli } = company;
  await ledger.authorize(mail("a private letter"));
  const args = { order: "7", amount: 5, currency: "EUR", card: "4111111111111111" };
  const { operationId } = await ledger.authorize({ agent: "clerk", action: "order.refund", args });
  await ledger.finish(operationId, { status: "succeeded", result: "a private receipt" });
  await admin.stop("clerk", "hidden\u202etext\u009b");
  const { code } = await admin.invite("tom");
  const digestKey = JSON.parse(
    inStore(company, (db) => db.prepare("SELECT payload FROM payloads").pluck().get()),
  ).data;

  const [lines, array, csv] = await Promise.all([
    cli("export"),
    cli("export", "--json"),
    cli("export", "--csv"),
  ]);
  for (const { exit, stdout, stderr } of [lines, array, csv]) {
    expect({ exit, stderr }).toEqual({ exit: 0, stderr: "" });
    for (const hidden of ["a private", args.card, digestKey, code.slice(4), "\u202e", "\u009b"])
      expect(stdout).not.toContain(hidden);
  }
  const parsed = linesIn(lines.stdout).map((line) => JSON.parse(line));
  expect(parsed.map(({ record }) => record)).toEqual(recordsOf(company));
  expect(parsed.at(-1)).toMatchObject({
    actor: "person:ines",
    events: [{ type: "invited", person: "tom" }],
  });
  expect(array.json).toEqual(parsed);

  const elsewhere = temporaryPlace();
  const { cache: _, payloads: __, ...expected } = (await cli("verify", "--json")).json;
  for (const { stdout } of [lines, array]) {
    writeFileSync(join(elsewhere.dir, "history"), stdout);
    expect((await runCli(elsewhere, ["verify", "history", "--json"])).json).toEqual(expected);
  }
  expect(existsSync(elsewhere.home)).toBe(false);
});

test("a forged reading is caught on every line", async () => {
  const lines = exportOf(recordsOf(await seededCompany()));
  for (const [at, line] of lines.entries()) {
    const fields = JSON.parse(line);
    const forgeries = [
      { position: at + 1 },
      { time: "2020-01-01T00:00:00Z" },
      { actor: "person:nobody" },
      { key: "0".repeat(24) },
      { events: [] },
      { events: undefined },
      { approvedBy: "ines" },
      { hash: "0".repeat(64) },
    ].map((change) => JSON.stringify({ ...fields, ...change }));
    const shadowed = [
      line.replace("{", '{"actor":"person:nobody",'),
      line.replace("{", '{"__proto__":{"a":1},'),
    ];
    for (const forged of [...forgeries, ...shadowed, line.slice(0, -9)])
      expect(await verifyLines([...lines.slice(0, at), forged])).toMatchObject({
        ok: false,
        position: at,
      });
  }
}, 60_000);

test("an export verifies the same however it was saved or split", async () => {
  const lines = exportOf(recordsOf(await seededCompany()));
  const expected = await verifyLines(lines);
  const sorted = lines.map((line) =>
    JSON.stringify(Object.fromEntries(Object.entries(JSON.parse(line)).sort())),
  );
  expect(expected.ok).toBe(true);
  for (const text of [
    `\ufeff${lines.join("\r\n")}\r\n\r\n`,
    lines.join(" \n\n"),
    sorted.join("\n"),
    lines.join("\n").replaceAll("ê", "\\u00ea"),
  ]) {
    const bytes = Buffer.from(text);
    const chunks = Array.from({ length: Math.ceil(bytes.length / 7) }, (_, index) =>
      bytes.subarray(index * 7, index * 7 + 7),
    );
    expect(await unwrap(verifyExport(chunks))).toEqual(expected);
  }
});

test("what is not an export is refused with its cause", async () => {
  const company = await openCompany();
  const { stdout } = await company.cli("export");
  const refusal = (bytes) => expect(unwrap(verifyExport([bytes]))).rejects;
  await refusal(Buffer.from(`\ufeff${stdout}`, "utf16le")).toThrow("UTF-16");
  await refusal(Buffer.from((await company.cli("export", "--csv")).stdout)).toThrow(
    "CSV cannot be verified",
  );
  function* endless() {
    for (;;) yield Buffer.alloc(65_536, "x");
  }
  await expect(unwrap(verifyExport(endless()))).rejects.toThrow("16 MiB");
  expect(await verifyLines([])).toMatchObject({ ok: false, position: 0 });
  expect(await company.cli("verify", "absent.jsonl")).toMatchObject({ exit: 2 });
  expect(await company.cli("verify", "-", "--checkpoint", "-")).toMatchObject({ exit: 2 });
  expect(await company.cli("export", "--csv", "--json")).toMatchObject({
    exit: 2,
    json: { error: { code: "bad_input" } },
  });
});

test("a damaged ledger is exported whole, as evidence, and the command fails", async () => {
  const company = await seededCompany();
  const texts = recordsOf(company).with(9, "not a record");
  storeRecords(company, texts);
  const failed = { exit: 1, stderr: expect.stringContaining("Record 9 is damaged") };
  const [lines, array, csv] = await Promise.all([
    company.cli("export"),
    company.cli("export", "--json"),
    company.cli("export", "--csv"),
  ]);
  for (const run of [lines, array, csv]) expect(run).toMatchObject(failed);
  expect(array.json.map(({ record }) => record)).toEqual(texts);
  expect(array.json.findLastIndex(({ events }) => events)).toBe(8);
  expect(await verifyLines(linesIn(lines.stdout))).toMatchObject({ ok: false, position: 9 });
  expect(linesIn(csv.stdout).at(-1)).toMatch(/^8,/);
});

test("an export reads no further than its reader has come", async () => {
  const company = await openCompany();
  await Promise.all(Array.from({ length: 2500 }, () => company.ledger.authorize(read())));
  const progress = [];
  await withLog(company, async (log) => {
    const pages = exportLines(log, { onProgress: (done) => progress.push(done) });
    await pages.next();
    await pages.next();
    expect(progress).toEqual([1024]);
  });
  expect(linesIn((await company.cli("export")).stdout)).toHaveLength(2505);
});

test("CSV has a row for each effect, and users' text stays text", async () => {
  const { ledger, cli } = await openCompany();
  const effects = [
    { action: "stock.read", resource: "=1+1" },
    { action: "@SUM(A1)", resource: 'a,"b"' },
  ];
  await ledger.authorize({ agent: "-scout", effects });
  await ledger.authorize(read());
  const { stdout } = await cli("export", "--format", "CSV");
  const rows = stdout.trimEnd().split("\r\n");
  expect(rows[0]).toBe(
    "position,time,actor,signing_key,event,agent,action,resource,verdict,reason,grant,operation,request,status,outcome,details,hash",
  );
  expect(stdout).toContain(",operation_refused,'-scout,stock.read,'=1+1,block,unknown_agent,");
  expect(stdout).toContain(`,operation_refused,'-scout,'@SUM(A1),"a,""b""",block,`);
  expect(rows.at(-1)).toContain(
    ",operation_started,clerk,stock.read,books/1,allow,granted,clerk-daily/stock,op-6,",
  );
  expect(csvText([[-3, "-3", false, undefined, "a;b"]])).toBe(`-3,'-3,false,,"a;b"\r\n`);
});
