import { createHash } from "node:crypto";
import { mkdtempSync, readFileSync, rmSync, truncateSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import fc from "fast-check";
import { dump, load } from "js-yaml";
import { afterAll, describe, expect, it } from "vitest";
import { Action, Agent, Mandate, Person, Settings } from "../../src/domain/policy/policy.js";
import { parsePolicy, readPolicyFile } from "../../src/services/policy/policy-file.js";
import { errorsIn, policy, read } from "./support.js";

const lines = (count, line) => Array.from({ length: count }, (_, index) => line(index)).join("\n");

describe("all errors come at once, each at its place", () => {
  const text = `people:
  ann: { admin: true }
actions:
  pay: { risk: R9, args: { amount: number } }
  undo: { risk: R2, titel: undo }
agents:
  bot: { owner: anne }
mandates:
  work:
    agent: bot
    until: 03/04/2099
    grants:
      a: { allow: [pay, "pya"], whne: { amount: 1 } }
      b: { allow: pay, when: { amount: { like: x } } }
`;

  it.each(["\n", "\r\n", "\r"])("with line ends %j", (ending) => {
    expect(errorsIn(`\ufeff${text.replaceAll("\n", ending)}`)).toEqual([
      "4:16: risk: Expected R0, R1, R2, R3 or R4.",
      expect.stringMatching(/^5:3: undo is R2/),
      '5:21: Unknown key "titel". Did you mean "title"?',
      '7:17: There is no person "anne". Did you mean "ann"?',
      expect.stringMatching(/^11:12: "03\/04\/2099" is ambiguous/),
      '13:25: There is no action "pya". Did you mean "pay"?',
      '13:33: Unknown key "whne". Did you mean "when"?',
      expect.stringMatching(/^14:48: "like" needs a string/),
    ]);
  });

  it("prints one line for each", () => {
    const { code, message, details } = parsePolicy(text, "p.yaml").left;
    expect(code).toBe("bad_input");
    expect(details[0]).toEqual({
      file: "p.yaml",
      line: 4,
      column: 16,
      message: expect.any(String),
    });
    expect(message.split("\n")).toEqual(
      details.map((each) => `p.yaml:${each.line}:${each.column}: ${each.message}`),
    );
  });

  it("reports a fault in a merged anchor once, where it is written", () => {
    const merged = `${policy({ grant: "allow: doc.read" }).trimEnd()}
      two: &shared { allow: doc.raed }
      three: { <<: *shared }
      four: *shared`;
    expect(errorsIn(merged)).toEqual([expect.stringMatching(/^19:29: There is no action/)]);
  });
});

describe("a slip causes no further errors", () => {
  const sound = policy({
    top: 'never: [{ action: "doc.*", resource: "secret/**" }]',
    action: "risk: R2, recovery: undo",
    mandate: "budgets: { cap: { actions: pay.refund, sum: amount, max: 5, per: day } }",
    grant: "allow: [pay.refund], when: { amount: { max: 5 } }",
  });

  it.each([
    ["people:", "peple:"],
    ["people:", "humans:"],
    ["actions:\n", "action:\n"],
    ["admin: true", "admin: ture"],
    ["admin: true", "admn: true"],
    ["owner:", "ownr:"],
    ["owner: ann, ", ""],
    ["recovery:", "recovry:"],
    ["recovery: undo", "recovery: "],
    ["amount: number", "amount: nubmer"],
    ["risk: R3", "risk: [R3]"],
    ["allow:", "alow:"],
    ["grants:", "grant:"],
    ["{ max: 5 }", "{ maximum: 5 }"],
    ["one:", "one two:"],
    ["per: day", "per: daily"],
    ["\nmandates:", "\nactions: { other: { risk: R0 } }\nmandates:"],
  ])("%j typed as %j", (right, wrong) => {
    expect(errorsIn(sound.replace(right, wrong))).toHaveLength(1);
  });

  it("does not take a prohibition with an unread limit for a total one", () => {
    expect(errorsIn(policy({ top: "never: { action: doc.read, resorce: x }" }))).toHaveLength(1);
  });
});

describe("what is empty or ambiguous is refused", () => {
  it.each([
    [{ grant: "allow: doc.read, resource: " }, "resource: This is empty"],
    [{ grant: "allow: doc.read, resource: []" }, "resource: This is empty"],
    [{ grant: 'allow: doc.read, resource: ""' }, "Expected a pattern"],
    [{ grant: "allow: doc.read, resource: [a, ~]" }, "No value is given"],
    [{ grant: "allow: []" }, "allow: This is empty"],
    [{ grant: "allow: pay.refund, when: " }, "when: This is empty"],
    [{ grant: "allow: pay.refund, when: {}" }, "when: This is empty"],
    [{ grant: "allow: pay.refund, when: { amount: {} }" }, "amount: This is empty"],
    [{ grant: "allow: pay.refund, when: { amount: null }" }, "amount: This is empty"],
    [{ grant: "allow: pay.refund, when: { amount: { max: } }" }, "max: No value is given"],
    [{ grant: "allow: pay.refund, when: { amount: { max: 1,000 } }" }, "quote that value"],
    [{ grant: 'allow: pay.refund, when: { amount: { max: "1,000" } }' }, "separators"],
    [{ grant: "allow: pay.refund, when: { amount: { max: 9007199254740993 } }" }, "a number"],
    [{ grant: 'ask: pay.refund, when: { currency: "E*" }' }, "{ like: … }"],
    [{ mandate: "until:" }, "until: No value is given"],
    [{ mandate: "budgets:" }, "budgets: This is empty"],
    [{ action: "risk: R1, args: " }, "args: No value is given"],
    [{ action: "risk: R1, resource: {path}" }, "needs quotes"],
    [{ action: 'risk: R1, title: "\\ud800"' }, /surrogate|Unicode/],
    [{ top: "never:\n- action: doc.read\n  resource: a/*, b/*" }, "one value or several"],
    [{ top: "retention: 30" }, "with its unit"],
    [{ top: "version: 2" }, "version 1"],
    [{ top: "__proto__: { admin: true }" }, 'Unknown key "__proto__"'],
  ])("%j", (change, message) => {
    expect(errorsIn(policy(change))).toEqual([
      expect.toSatisfy((error) =>
        typeof message === "string" ? error.includes(message) : message.test(error),
      ),
    ]);
  });
});

describe("faults of the YAML", () => {
  const bomb = `a0: &a0 [x, x]\n${lines(40, (n) => `a${n + 1}: &a${n + 1} [*a${n}, *a${n}]`)}`;

  it.each([
    ["nothing", "# soon\n", /^1:1: The policy is empty/],
    ["a list", "- a", /^1:1: Expected keys .* not a list/],
    ["a duplicate", "people:\n  ann: { admin: true }\n  ann: {}", /^3:3: Duplicate key "ann"/],
    [
      "two Unicode forms",
      "people:\n  zo\u00eb: { admin: true }\n  zoe\u0308: {}",
      /^3:3: Duplicate/,
    ],
    ["two documents", "version: 1\n---\npeople: {}", /^3:1: A second YAML document/],
    ["a tab", "people:\n\tann: {}", /^2:1: .*Indent with spaces/],
    ["a tab under a list item", "- a: 1\n\tb: 2\n", /^2:\d+: .*Indent with spaces/],
    ["a bare *", "never:\n  action: *", /^2:\d+: .*starts with \* in quotes/],
    ["a bare pattern", "never:\n  resource: **/x", /^2:13: .*starts with \* in quotes/],
    ["a tag", "never:\n  resource: ! secret", /^2:13: A leading !/],
    ["a backslash", 'never: "C:\\dir"', /single quotes/],
    ["a no-break space", "version: 1\npeople:\u00a0x\nnever: []", /^2:8: This is a no-break/],
    ["a // comment", '// ours\n{\n  "version": 1\n}', /^1:1: A comment .* starts with #/],
    ["a code fence", "```yaml\nversion: 1\n```", /^1:1: A Markdown code fence/],
    ["an alias of itself", "a: &a x\nnever: &a [*a]", /^2:12: .*no anchor/],
    ["an alias bomb", bomb, /limited to 64 MiB/],
    ["a flood of values", `[${"a,".repeat(5_000_001)}]`, /limited to 64 MiB/],
    ["deep nesting", "[".repeat(100_000), /limited to 32 levels/],
  ])("%s", (_, text, message) => expect(errorsIn(text)).toEqual([expect.stringMatching(message)]));
});

describe("files", () => {
  const folder = mkdtempSync(join(tmpdir(), "grantbook-policy-"));
  const path = join(folder, "grantbook.yaml");
  const saved = (bytes) => {
    writeFileSync(path, bytes);
    return readPolicyFile(path);
  };
  afterAll(() => rmSync(folder, { recursive: true }));

  it("gives the policy and the hash of the bytes", () => {
    const text = `\ufeff${policy()}`;
    const hash = createHash("sha256").update(text).digest("hex");
    expect(saved(text).right).toEqual({ policy: read(policy()), hash });
  });

  it("names the cause when it cannot read one", () => {
    expect(readPolicyFile(join(folder, "none")).left.message).toContain("no such file");
    expect(readPolicyFile(folder).left.message).toContain("a folder");
    expect(saved(Buffer.from("a: 1\nb: é", "latin1")).left.message).toMatch(/:2:4: .*not UTF-8/);
    expect(saved(Buffer.from("\ufeffa: 1", "utf16le")).left.message).toContain("UTF-16");
    expect(saved(Buffer.from("a: 1", "utf16le")).left.message).toContain("UTF-16");
    truncateSync(path, 64 * 1024 * 1024 + 1);
    expect(readPolicyFile(path).left.message).toContain("limited to 64 MiB");
  });
});

describe("100,000 grants in one mandate", () => {
  const withGrants = (grant) => policy() + lines(100_000, (n) => `      g${n}: { ${grant(n)} }`);

  it("are read", () => {
    const { mandates } = read(withGrants((n) => `allow: doc.read, resource: r${n}`));
    expect(Object.keys(mandates.get("work").grants)).toHaveLength(100_001);
  });

  it.each(["alow", "allow"])("give a bounded report when each is wrong (%s)", (key) => {
    const { message, details } = parsePolicy(
      withGrants((n) => `${key}: nope${n}`),
      "p",
    ).left;
    expect(details).toHaveLength(1000);
    expect(message.split("\n").slice(100)).toEqual(["… and at least 900 more errors."]);
  });
});

it("refuses a damaged policy or yields the stored form, and never throws", () => {
  const company = readFileSync("examples/company/grantbook.yaml", "utf8");
  const slots = (value) =>
    Object.entries(typeof value === "object" ? (value ?? {}) : {}).flatMap(([key, inner]) => [
      [value, key],
      ...slots(inner),
    ]);
  const junk = fc.constantFrom(null, "", "*", "x y", "constructor", -1, [], {}, [[]], { a: null });
  const edits = fc.array(fc.tuple(fc.nat(), junk, fc.boolean()), { minLength: 1, maxLength: 4 });
  const codecs = { people: Person, actions: Action, agents: Agent, mandates: Mandate };
  const holds = (changes) => {
    const written = load(company);
    const places = slots(written);
    for (const [index, value, renames] of changes) {
      const [parent, key] = places[index % places.length];
      if (renames && !Array.isArray(parent)) {
        parent[String(value)] = parent[key];
        delete parent[key];
      } else parent[key] = value;
    }
    const { left, right } = parsePolicy(dump(written, { skipInvalid: true }), "p");
    if (left) return expect(left.message).toMatch(/^p:\d+:\d+: \S/);
    expect(Settings.is(right.settings)).toBe(true);
    for (const [section, codec] of Object.entries(codecs)) {
      expect([...right[section].values()].every(codec.is)).toBe(true);
    }
  };
  fc.assert(
    fc.property(edits, (changes) => void holds(changes)),
    { seed: 1, numRuns: 500 },
  );
});
