import { resolve } from "node:path";
import { expect, test } from "vitest";
import { openStore } from "../../src/ledger/stores/open.js";
import { readFileOrUrl, readStoreUrl } from "../../src/ledger/stores/url.js";

test.each([
  ["postgres://ines:s3cret@db:5433/shop", "postgres://db:5433/shop?ledger=main"],
  [" PostgreSQL://db/shop/?password=s3cret&ledger=eu-1\n", "postgres://db/shop?ledger=eu-1"],
  ["postgres://ines:s3@cret@[::1]/shop", "postgres://[::1]/shop?ledger=main"],
  ["postgres:///shop?host=/run/pg", "postgres:///shop?host=%2Frun%2Fpg&ledger=main"],
  ["kurrentdb://ines:s3cret@a:2113,b:2113/?tls=false", "esdb://a:2113,b:2113?ledger=main"],
  ["kurrentdb+discover://cluster", "esdb+discover://cluster?ledger=main"],
  ["sqlite:data/log.db", `sqlite:${resolve("data/log.db")}`],
  ["sqlite:///data/log.db", "sqlite:/data/log.db"],
])("reads %j", (text, label) => {
  const url = readStoreUrl(text);
  expect(url.label).toBe(label);
  expect(readStoreUrl(url.url, "/elsewhere")).toEqual(url);
});

test.each([
  "postgress://ines:s3cret@db/shop",
  "postgres:/ines:s3cret@db/shop",
  "postgres//ines:s3cret@db/shop",
  '"postgres://ines:s3cret@db/shop"',
  "ines:s3cret@db/shop",
  "postgres://ines:s3cret",
  "postgres://ines:1234/s3cret@db/shop",
  "postgres://ines:1234?s3cret=x@db/shop",
  "postgres://ines:x#s3cret@db/shop",
  "postgres://ines:s3cret%@db/shop",
  "postgres://ines:s3cret@a,b/shop",
  "postgres://db/shop?ledger=s3cret'",
  "postgres://db/shop?Ledger=s3cret",
  "postgres://db/shop?ledger=s3cret&ledger=b",
  "postgres://db/shop?s3cret",
  "esdb://ines:s3cret@db/shop",
  "sqlite:",
  "host=db password=s3cret dbname=shop",
  "postgres://db/shop?s3cret=1",
])("refuses %s, and quotes none of it", (text) => {
  const refusal = { code: "bad_input", message: expect.not.stringContaining("s3cret") };
  expect(() => readFileOrUrl(text)).toThrow(expect.objectContaining(refusal));
});

test.each([
  "password=s3cret",
  "nodePreference=follower",
  "throwOnAppendFailure=false",
  "tlsVerifyCert=false",
])("refuses the EventStoreDB option %s", async (option) => {
  const opening = openStore(`esdb://ines:s3cret@db.invalid?${option}`, false);
  await expect(opening).rejects.toMatchObject({
    code: "bad_input",
    message: expect.not.stringContaining("s3cret"),
  });
});

test.each([
  ["sslmod=verify-full", "sslmode"],
  ["leger=eu", "ledger"],
])("refuses the PostgreSQL option %s", (option, meant) => {
  expect(() => readStoreUrl(`postgres://db/shop?${option}`)).toThrow(`Did you mean "${meant}"?`);
});

test.each(["backup.db", "backup-2030-01-07T10:00.db", "./a:b.db", "C:\\backup.db"])(
  "takes %s for a file",
  (path) => {
    expect(readFileOrUrl(path)).toMatchObject({ kind: "sqlite", path: resolve(path) });
  },
);
