import { describe, expect, it } from "vitest";
import { fold, globMatcher, pathMatcher } from "../../src/domain/gate/pattern.js";
import { coversLoosely, normalPattern, readResource } from "../../src/domain/gate/resource.js";
import { Random } from "../support/random-policy.js";
import { matchesGlob, matchesPath } from "../support/reference-gate.js";

const allows = (pattern, name) => pathMatcher([pattern], false).matches(name);
const restricts = (pattern, name) => coversLoosely(pathMatcher([pattern], true), name);

describe("a resource pattern", () => {
  it.each([
    ["a/*", ["a/x", "a/.env"], ["a", "a/x/y", "ab/x", "A/x"]],
    ["a/**", ["a/x", "a/.git/config"], ["a", "ab/x"]],
    ["**/x", ["x", "a/b/x"], ["ax", "a/bx"]],
    ["a/**/x", ["a/x", "a/b/c/x"], ["a/bx", "ax"]],
    ["a**x", ["ax", "a/b/x"], ["a/b/y"]],
    ["[a].(b)+?", ["[a].(b)+?"], ["a.b"]],
  ])("%s", (pattern, matching, others) => {
    expect([...matching, ...others].filter((name) => allows(pattern, name))).toEqual(matching);
  });

  it.each([
    ["~/.ssh/**", "~/.SSH/id_ed25519"],
    ["secret/**", "secret"],
    ["café/*", "cafe\u0301/x"],
    ["secret/*", "ｓｅｃｒｅｔ/x"],
    ["secret/*", "sec\u200bret/x"],
    ["straße/*", "STRASSE/x"],
    ["ΟΔΟΣ*", "οδοσx"],
    ["secret/**", ".\\secret\\x"],
    ["https://h.example/admin/**", "https://h.example/admin%2Fusers"],
  ])("%s restricts %s, but does not allow it", (pattern, name) => {
    expect([restricts(pattern, name), allows(pattern, name)]).toEqual([true, false]);
  });

  it("agrees with a regular expression, and restricts whatever it would allow", () => {
    const random = new Random(1);
    const text = (signs, most) => random.many(1, most, () => random.pick(signs)).join("");
    let matched = 0;
    for (let count = 0; count < 20_000; count++) {
      const pattern = text(["a", "a", "/", "*", "*", "**", "**/", "."], 4);
      const name = text(["a", "a", "a", "b", "/", "/", ".", "\u0301", "／"], 6);
      const expected = matchesPath(pattern, name);
      expect(allows(pattern, name), `${pattern} ${name}`).toBe(expected);
      expect(globMatcher([pattern]).matches(name)).toBe(matchesGlob(pattern, name));
      if (!expected || readResource(name).name !== name) continue;
      expect(restricts(pattern, name), `${pattern} ${name}`).toBe(true);
      matched++;
    }
    expect(matched).toBeGreaterThan(1000);
  });

  it.each([
    [`${"*a".repeat(500)}*b*`, "a".repeat(4096)],
    [`${"**/a/".repeat(200)}b/**`, "a/".repeat(2048)],
  ])("ends on input that would hang a backtracking matcher (%#)", (pattern, name) => {
    expect([allows(pattern, name), allows(pattern, `${name}b/`.replace(/ab\/$/, "ab"))]).toEqual([
      false,
      true,
    ]);
    expect(globMatcher([pattern], true).matches(fold(name))).toBe(false);
  });

  it.each([
    ["./a//b/*", "a/b/*"],
    ["HTTPS://Example.com:443/a/**", "https://example.com/a/**"],
    ["https://**", "https://**"],
  ])("%s takes the form %s", (pattern, normal) => {
    expect(normalPattern(pattern)).toBe(normal);
  });
});

describe("a resource", () => {
  it.each([
    ["work/../protected/a.txt", "protected/a.txt"],
    ["./a//b/./", "a/b"],
    ["a/..", "."],
    ["/../etc", "/etc"],
    ["a/..b/c..", "a/..b/c.."],
    ["/work/~/../../etc/passwd", "/etc/passwd"],
    ["HTTPS://ann:pw@Example.COM.:443/a/../%61dmin?token=1#top", "https://example.com/admin"],
    ["https://example.com/a/%2e%2E/b", "https://example.com/b"],
    ["https:\\\\example.com\\a", "https://example.com/a"],
    ["https://good.example@bad.example", "https://bad.example/"],
  ])("%s is %s", (text, name) => {
    expect(readResource(text)).toMatchObject({ name, escapes: false });
  });

  it.each([
    "../a",
    "a/../../a",
    "~/../a",
    "~ann/../a",
    "C:/../a",
    "a/..\\b",
    "a/..\\..\\b/../c",
    "/a/..\\..\\b/../c",
    "https://example.com/a/..%2Fb",
    "https://example.com/a/..;/b",
  ])("%s climbs out", (text) => {
    expect(readResource(text).escapes).toBe(true);
  });

  it.each(["", "a\nb", "a\0", "https://", "a".repeat(4097)])("cannot be read (%#)", (text) => {
    expect(readResource(text)).toBeUndefined();
  });

  it("keeps its query for the digest", () => {
    expect(readResource("https://example.com/a?to=ann").whole).toBe("https://example.com/a?to=ann");
  });
});
