import {
  chmodSync,
  chownSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { replaceFile } from "../../src/services/files/replace-file.js";
import { temporaryPlace } from "../support/company.js";

test("a file replaced through a link keeps the link, its mode and its owner", () => {
  const { dir } = temporaryPlace();
  const [file, link] = [join(dir, "real.json"), join(dir, "settings.json")];
  writeFileSync(file, "old");
  if (process.getuid?.() === 0) chownSync(file, 1234, 2345);
  chmodSync(file, 0o660);
  symlinkSync("real.json", link);
  const { mode, uid, gid } = statSync(file);
  replaceFile(link, "new");
  expect(readFileSync(file, "utf8")).toBe("new");
  expect(statSync(file)).toMatchObject({ mode, uid, gid });
  expect(readlinkSync(link)).toBe("real.json");
  expect(readdirSync(dir).sort()).toEqual(["real.json", "settings.json"]);
});
