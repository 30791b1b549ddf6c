import { readFileSync } from "node:fs";
import { Ajv } from "ajv";
import { load } from "js-yaml";
import { describe, expect, it } from "vitest";
import { policySchema } from "../../scripts/schema.js";
import { starterPolicy } from "../../src/services/policy/starter-policy.js";
import { grantIn, policy, read } from "./support.js";

const company = readFileSync("examples/company/grantbook.yaml", "utf8");
const refund = (when) => ({ grant: `allow: pay.refund, when: { ${when} }` });

const SAME = [
  [{ action: "risk: r1, repeatable: Yes" }, { action: "repeatable: true, risk: R1" }],
  [{ action: 'risk: R1, quorum: "1"' }, { action: "risk: R1, quorum: 1" }],
  [{ action: "risk: R1, lease: 1h 30m" }, { action: "risk: R1, lease: 90 minutes" }],
  [
    { action: 'risk: R1, args: { a: "String[]?" }' },
    { action: 'risk: R1, args: { a: "string[]?" }' },
  ],
  [{ agent: "review_by: 2099/3/1" }, { agent: "review_by: 2099-03-01" }],
  [{ grant: "allow: doc.read" }, { grant: "allow: [doc.read]" }],
  [refund("currency: EUR"), refund("currency: { equals: EUR }")],
  [refund("currency: [EUR, PLN]"), refund("currency: { in: [EUR, PLN] }")],
  [refund('amount: { max: "1e2", min: -0 }'), refund("amount: { min: 0, max: 100.0 }")],
  [refund("rush: no, amount: 1"), refund('amount: "1", rush: false')],
  [{ top: "never:\nretired: []\nversion: 1" }, {}],
  [{ top: "timezone: europe/warsaw" }, { top: "timezone: Europe/Warsaw" }],
  [{ top: "never: { action: extra }" }, { top: "never: [{ action: [extra] }]" }],
];

describe("a policy as people save it is the same policy", () => {
  it.each([
    ["BOM and CRLF", `\ufeff${company.replaceAll("\n", "\r\n")}`],
    ["document markers", `---\n${company}\n---\n`],
    ["JSON", JSON.stringify({ $schema: "policy.schema.json", ...load(company) })],
    ["JSON with tabs", JSON.stringify(load(company), null, "\t")],
  ])("%s", (_, text) => expect(read(text)).toStrictEqual(read(company)));

  it.each(SAME)("%j", (typed, plain) => {
    // Changes are found by comparing JSON, so the order of keys counts too.
    const stored = (change) =>
      JSON.stringify(read(policy(change)), (_, part) => (part instanceof Map ? [...part] : part));
    expect(stored(typed)).toBe(stored(plain));
  });

  it("with anchors and merge keys", () => {
    const more = `      two: &base { allow: doc.read, resource: a }
      three: { resource: b, <<: *base }`;
    const { grants } = read(policy({ top: more })).mandates.get("work");
    expect(grants.three).toEqual({ allow: ["doc.read"], resource: ["b"] });
  });

  it("with ids in any script and Unicode form", () => {
    const text = policy()
      .replaceAll("ann", "zoe\u0308")
      .replace("owner: zoe\u0308", "owner: zo\u00eb");
    const { people, agents } = read(text.replaceAll("bot", "助手"));
    expect(people.has("zo\u00eb")).toBe(true);
    expect(agents.get("助手").owner).toBe("zo\u00eb");
  });
});

describe("values", () => {
  it("keep their spelling as text, and take the type of their argument", () => {
    const when = "currency: [007, no, 1.10, 2099-01-01], amount: [007, 1.10], rush: no";
    expect(grantIn(policy(refund(when))).when).toEqual({
      currency: { in: ["007", "no", "1.10", "2099-01-01"] },
      amount: { in: [7, 1.1] },
      rush: { equals: false },
    });
  });

  it("are typed in prohibitions too", () => {
    const never = 'never: { action: "pay.*", when: { amount: 5 } }';
    const { settings, agents } = read(policy({ top: never, agent: never }));
    expect(settings.never[0].when).toEqual({ amount: { equals: 5 } });
    expect(agents.get("bot").never).toEqual(settings.never);
  });

  it("give a date its whole day, in the policy's zone", () => {
    const mandate = "from: 2030-01-01\n    until: 2030-06-30";
    const { mandates } = read(policy({ mandate, top: "timezone: Europe/Warsaw" }));
    expect(mandates.get("work")).toMatchObject({
      starts: Date.parse("2029-12-31T23:00:00Z"),
      ends: Date.parse("2030-06-30T22:00:00Z"),
    });
  });
});

it.each(["ann", "007", "null", "assistant", "Zoë"])("the starter policy suits %s", (owner) => {
  const { people, agents } = read(starterPolicy(owner));
  expect([...people]).toEqual([[owner, { admin: true }]]);
  expect([...agents.values()]).toMatchObject([{ owner, files: ["AGENTS.md"] }]);
});

describe("policy.schema.json", () => {
  const committed = JSON.parse(readFileSync("policy.schema.json", "utf8"));
  const validate = new Ajv({ allowUnionTypes: true }).compile(committed);
  const accepts = (text) => validate(load(text));

  it("is current (npx tsx scripts/schema.ts writes it)", () => {
    expect(committed).toEqual(policySchema);
  });

  it("accepts what the reader accepts", () => {
    const typed = SAME.flat().map((change) => policy(change));
    const texts = [company, starterPolicy("ann"), "people: { zoë: }", ...typed];
    expect(texts.filter((text) => !accepts(text))).toEqual([]);
  });

  it.each([
    { grant: "allow: pay.refund, whne: { amount: 1 }" },
    { grant: "allow: pay.refund, when: { amount: { maximum: 1 } }" },
    { grant: "allow: doc.read, resource: []" },
    { action: "risk: R5" },
    { action: "title: no risk" },
  ])("rejects %j", (change) => expect(accepts(policy(change))).toBe(false));
});

it("the example in docs/policy.md is sound", () => {
  const page = readFileSync("docs/policy.md", "utf8");
  const [, example] = /```yaml\n([^`]+)```/.exec(page);
  expect(read(example).mandates.size).toBeGreaterThan(0);
});
