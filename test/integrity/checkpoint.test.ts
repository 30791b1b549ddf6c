import { statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { HOUR } from "../../src/domain/policy/values.js";
import { orThrow } from "../../src/domain/refusal.js";
import { readCheckpoints } from "../../src/ledger/integrity/checkpoint.js";
import { checkpoint } from "../../src/services/integrity/checkpoint.js";
import { unwrap } from "../../src/services/result.js";
import { openCompany, runCli, temporaryPlace } from "../support/company.js";
import {
  folderOf,
  read,
  rechained,
  recordsOf,
  seededCompany,
  sha256,
  storeRecords,
  verifyRecords,
  withLog,
} from "./support.js";

const checkpointOf = (company) => withLog(company, (log) => unwrap(checkpoint(log)));

test("a checkpoint asks nothing, records nothing, and is checked on another machine", async () => {
  const company = await openCompany();
  const texts = recordsOf(company);
  const [plain, json] = await Promise.all([
    company.cli("checkpoint"),
    company.cli("checkpoint", "--json"),
  ]);
  expect(plain).toMatchObject({
    exit: 0,
    stderr: "",
    stdout: expect.stringMatching(/^\{.{1,500}\}\n$/),
  });
  expect(json.json).toMatchObject({
    position: texts.length - 1,
    hash: sha256(texts.at(-1)),
    machine: JSON.parse(plain.stdout).machine,
  });
  expect(recordsOf(company)).toEqual(texts);
  expect(statSync(join(folderOf(company), "machine-key.json")).mode & 0o777).toBe(0o600);
  expect(await company.ledger.keys()).toHaveLength(1);

  await company.ledger.authorize(read());
  const elsewhere = temporaryPlace();
  writeFileSync(join(elsewhere.dir, "first.json"), plain.stdout);
  writeFileSync(join(elsewhere.dir, "second.json"), (await company.cli("checkpoint")).stdout);
  const words = [
    "verify",
    "-",
    "--checkpoint",
    "first.json",
    "--checkpoint",
    "second.json",
    "--json",
  ];
  const input = (await company.cli("export")).stdout;
  expect(await runCli(elsewhere, words, { input })).toMatchObject({
    exit: 0,
    json: { checkpoints: [{ position: texts.length - 1 }, { position: texts.length }] },
  });
  expect(await runCli(elsewhere, words, { input: input.replace(/.*\n$/, "") })).toMatchObject({
    exit: 1,
    json: { position: texts.length, faults: [{ kind: "checkpoint" }] },
  });
});

test("an edit of any field is caught", async () => {
  const company = await seededCompany();
  const [texts, signed] = [recordsOf(company), await checkpointOf(company)];
  const edits = [
    { position: 3, hash: sha256(texts[3]) },
    { format: 0 },
    { time: "\ud800" },
    ...["ledger", "root", "hash", "time", "machine", "signature"].map((name) => ({
      [name]: (signed[name][0] === "0" ? "1" : "0") + signed[name].slice(1),
    })),
  ];
  for (const edit of edits) {
    expect(await verifyRecords(texts, { checkpoints: [{ ...signed, ...edit }] })).toMatchObject({
      ok: false,
      checkpoints: [],
      faults: [{ kind: "checkpoint", message: expect.stringContaining("has been edited") }],
    });
  }
});

test("several checkpoints narrow down where history was rewritten", async () => {
  const company = await seededCompany();
  const early = await checkpointOf(company);
  const ledger = await company.reopen();
  for (const key of ["a", "b", "c"]) await ledger.authorize(read(key));
  const late = await checkpointOf(company);
  const records = recordsOf(company).map((text) => JSON.parse(text));
  const rewritten = rechained(records.with(-2, { ...records.at(-2), writer: "someone" }));
  expect(await verifyRecords(rewritten, { checkpoints: [late, early] })).toMatchObject({
    position: late.position,
    checkpoints: [{ position: early.position }],
    faults: [{ message: expect.stringContaining(`after record ${early.position}`) }],
  });
});

test("no checkpoint vouches for a ledger in fault", async () => {
  const company = await seededCompany();
  const texts = recordsOf(company);
  for (const tampered of [texts.slice(0, -1), texts.with(3, texts[3].replace("scribe", "scrib"))]) {
    storeRecords(company, tampered);
    expect(await company.cli("checkpoint")).toMatchObject({
      exit: 1,
      stdout: "",
      stderr: expect.stringContaining("No checkpoint was made"),
    });
  }
  storeRecords(company, texts);
  company.clock.advance(-HOUR);
  await expect(checkpointOf(company)).rejects.toThrow("clock");
});

test("checkpoints are read as people save them, and nothing in their file is passed over", async () => {
  const signed = await checkpointOf(await seededCompany());
  const [line, pretty] = [JSON.stringify(signed), JSON.stringify(signed, null, 2)];
  const reordered = JSON.stringify(Object.fromEntries(Object.entries(signed).reverse()));
  for (const text of [
    `${line}\n${line}\n\n`,
    `\ufeff${pretty}\n${reordered}`.replaceAll("\n", "\r\n"),
    JSON.stringify([signed, signed], null, "\t"),
  ])
    expect(orThrow(readCheckpoints(text))).toEqual([signed, signed]);

  for (const [text, cause] of [
    ["", "whole"],
    ["[]", "whole"],
    [`${line}\n${line.slice(0, -9)}`, "whole"],
    [`${line}\n{"error":{"code":"ledger_fault"}}`, "whole"],
    [line.replace("{", '{"position":1,'), "not a checkpoint"],
    [line.replace("{", '{"note":"fine",'), "not a checkpoint"],
    [line.replace('"format":1', '"format":2'), "Upgrade"],
    [Buffer.from(line, "utf16le").toString(), "UTF-16"],
  ])
    expect(() => orThrow(readCheckpoints(text))).toThrow(cause);
});
