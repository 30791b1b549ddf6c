import { describe, expect, it } from "vitest";
import { checkPolicy } from "../../src/domain/policy/check.js";
import { errorsIn, policy, read } from "./support.js";

const refund = (when) => ({ grant: `allow: pay.refund, when: { ${when} }` });
const on = (resource, action = "doc.read") => ({
  grant: `allow: ${action}, resource: "${resource}"`,
});
const never = (banned, granted) => ({
  top: `never: { action: "doc.*", resource: "${banned}" }`,
  ...on(granted),
});
const budget = (terms, grant = "allow: pay.refund") => ({
  mandate: `budgets: { cap: { max: 5, per: day, ${terms} } }`,
  grant,
});
const ARGS = 'args: { id: string, note: "string?", tags: "string[]", body: text, pin: secret }';
const template = (resource) => ({ action: `risk: R1, ${ARGS}, resource: "${resource}"` });
const readback = (fields) => ({ action: `risk: R1, ${ARGS}, readback: { ${fields} }` });
const file = (path) => ({ agent: `files: ['${path}']` });
const HTTP = 'http: "https://crm.example/{id}"';

describe("one slip gives one error", () => {
  it.each([
    [{ agent: "deputy: bobb" }, 'no person "bobb". Did you mean "bob"?'],
    [{ agent: "deputy: bot" }, 'That id is under "agents"'],
    [{ agent: "reports_to: nobody-at-all" }, "no agent or person"],
    [{ agent: "reports_to: bot" }, "circle: bot → bot"],
    [{ agent: "domains: Finance" }, '"Finance" is spelt "finance" elsewhere'],
    [{ agent: "review_by: 2099-02-30" }, "not a date and time that exists"],
    [{ agent: "review_by: 2099-02-03 10:00" }, "has a time of day"],
    [{ agent: "ungated_routes: { actions: doc.raed, route: shell }" }, 'mean "doc.read"'],
    [{ agent: "never: { action: doc.raed }" }, 'mean "doc.read"'],
    [file("/etc/AGENTS.md"), "absolute"],
    [file("C:\\AGENTS.md"), "absolute"],
    [file("a/../../AGENTS.md"), "leave the project"],
    [file("~/.claude/../notes.md"), "leave the project"],
    [file("~/notes.md"), "Outside the project"],
    [file("a\\AGENTS.md"), "backslash"],
    [file("a/*.md"), "one file"],
    [file(".bashrc"), ".md or .mdc"],
    [{ top: "timezone: Europe/Warsow" }, 'mean "Europe/Warsaw"'],
    [{ top: "timezone: BST" }, "not the name of a time zone"],
    [{ top: 'timezone: "+02:00"' }, "not the name of a time zone"],
    [{ mandate: "until: 03/04/2099" }, "ambiguous"],
    [{ mandate: "from: 2099-01-02\n    until: 2099-01-01" }, '"until" is not after "from"'],
    [{ action: "risk: R0, confidential: true" }, "cannot be R0"],
    [{ action: "risk: R2" }, 'Add "recovery"'],
    [{ action: "risk: R3, approvers: [ann, ann], quorum: 2" }, "only 1 person"],
    [{ action: "risk: R3, category: money, quorum: 2" }, "only 1 person"],
    [{ action: "risk: R3, quorum: 2", grant: "allow: extra" }, "approve it for bot"],
    [{ action: "risk: R3, approvers: anne" }, 'mean "ann"'],
    [template("x/{ide}"), 'no argument "ide". Did you mean "id"?'],
    [template("x/{note}"), "optional"],
    [template("x/{tags}"), "is a list"],
    [template("x/{body}"), "stay out of the ledger"],
    [template("x/{pin}"), "stay out of the ledger"],
    [template("x/{ id }"), "encloses no argument"],
    [readback("expect: x"), "has none"],
    [readback(`file: a, ${HTTP}`), 'has "file" and "http"'],
    [readback('file: "{nothing}"'), 'no argument "nothing"'],
    [readback('file: a, expect: "{pin}"'), "is a secret"],
    [readback('file: a, expect: { /id: "{result.id}" }'), "cannot vouch for itself"],
    [readback("file: a, expect: { data.stage: won }"), 'mean "/data/stage"'],
    [readback("file: a, headers: { accept: x }"), "sends headers"],
    [readback('http: "https://{id}.example/"'), "scheme, host or port"],
    [readback('http: "https://crm.example{id}"'), "scheme, host or port"],
    [readback('http: "{result.url}"'), "scheme, host or port"],
    [readback('http: "ftp://crm.example/"'), "not an HTTP address"],
    [readback('http: "https://me:hunter2@crm.example/"'), "no credentials"],
    [readback('http: "https://crm.example/?api_key=hunter2"'), "no credentials"],
    [readback(`${HTTP}, headers: { Authorization: hunter2 }`), "{ env: NAME }"],
    [readback(`${HTTP}, headers: { X-Api-Key: hunter2 }`), "{ env: NAME }"],
    [readback(`${HTTP}, headers: { authorization: { env: $TOKEN } }`), "without $"],
    [readback(`${HTTP}, headers: { x-id: "{id}" }`), "not filled into headers"],
    [readback('command: ["{id}"]'), "choose the program"],
    [readback("file: x, anywhere: true"), 'Only a "command" readback takes "anywhere"'],
    [readback("command: git log"), "No shell splits"],
    [readback('command: [sh, -c, "cat {id}"]'), "run as code"],
    [readback('command: [curl, -H, "Authorization: hunter2"]'), "no credentials"],
    [{ grant: "allow: doc.raed" }, 'no action "doc.raed". Did you mean "doc.read"?'],
    [{ grant: 'allow: "docs.*"' }, 'matches no action. Did you mean "doc.*"?'],
    [{ grant: "resource: x" }, 'Add "allow" or "ask"'],
    [{ grant: "allow: doc.read, ask: doc.edit" }, "not both"],
    [{ grant: "ask: doc.read, otherwise: ask" }, "does nothing"],
    [{ grant: "allow: [doc.read, admin.grant]" }, "admin.grant is R4"],
    [{ grant: 'ask: "admin.*"' }, "only R4"],
    [refund("amont: { max: 1 }"), 'Did you mean "amount"?'],
    [refund("currency: { min: 1 }"), '"min" needs a number'],
    [refund('amount: { like: "1*" }'), '"like" needs a string'],
    [refund("amount: [1, ten]"), '"ten" is not'],
    [refund("rush: maybe"), '"maybe" is not'],
    [refund("amount: { min: 2, max: 1 }"), "min 2 is above max 1"],
    [refund("amount: { equals: 5, max: 1 }"), "can never hold"],
    [refund("currency: { equals: EUR, in: [eur] }"), "can never hold"],
    [refund("currency: “EUR”"), "Curly quotes"],
    [refund('currency: { like: "{EUR,PLN}" }'), "Braces do not expand"],
    [{ grant: "allow: doc.edit, when: { body: x }" }, "does not record"],
    [{ grant: "allow: [pay.refund, pay.note], when: { amount: 1 }" }, "pay.note declares no"],
    [{ grant: 'allow: "pay.*", when: { colour: red }' }, "None of these actions"],
    [{ grant: 'allow: "pay.*", when: { amount: 1, tags: a }' }, "together"],
    [{ grant: 'ask: "doc.*", when: { id: a }' }, 'doc.read, which declares no "args"'],
    [{ top: 'never: { action: "doc.*", when: { id: a } }' }, 'declares no "args"'],
    [
      { action: "risk: R1, args: { id: number }", grant: 'allow: "*", when: { id: 1 }' },
      "for each type",
    ],
    [on("a/../b"), '".." resolved'],
    [on("a/*.{md,txt}"), "Braces do not expand"],
    [on("a/{id}"), "not filled into a pattern"],
    [on("!secret/**"), "does not negate"],
    [on("secret/"), "End with /**"],
    [on("secret\\n"), "line break"],
    [on("https://a.example/x?y=1"), "without its query"],
    [on("https://me:hunter2@a.example/*"), "without its credentials"],
    [on("doc/*", "doc.edit"), "can never match"],
    [on("docs/*.txt", "doc.edit"), "can never match"],
    [on("Docs/a.md", "doc.edit"), "can never match"],
    [{ top: 'never: { action: doc.edit, resource: "doc/*" }' }, "can never match"],
    [{ agent: 'never: { action: "doc.*" }' }, "covers all of it"],
    [never("A/**", "a/b/**"), "covers all of it"],
    [never("**/*.key", "a/*/b.key"), "covers all of it"],
    [budget("actions: pay.note"), "covers nothing"],
    [budget("actions: pay.refund, sum: currency"), "only a number"],
    [budget("actions: pay.refund, sum: amont"), 'Did you mean "amount"?'],
    [budget('actions: "pay.*", sum: amount', 'allow: "pay.*"'), "pay.note declares no"],
    [budget("actions: pay.refund", "allow: pay.refnud"), 'mean "pay.refund"'],
  ])("%j", (change, message) => {
    const errors = errorsIn(policy(change));
    expect(errors).toEqual([expect.stringContaining(message)]);
    expect(errors[0]).not.toContain("hunter2");
  });

  it("needs an admin", () => {
    expect(errorsIn(policy().replace("admin: true, ", ""))).toEqual([
      expect.stringMatching(/^2:3: Nobody is an admin/),
    ]);
    expect(errorsIn("version: 1")).toEqual([expect.stringContaining("Nobody is an admin")]);
  });

  it("keeps people and agents apart", () => {
    expect(errorsIn(policy().replace("bob:", "bot:"))).toEqual([
      expect.stringContaining("both a person and an agent"),
    ]);
  });
});

describe("rules that can apply are accepted", () => {
  it.each([
    { mandate: "until: 2001-01-01" },
    { mandate: "from: 2099-01-01\n    until: 2099-01-01" },
    { agent: "reports_to: bob" },
    { grant: 'allow: "*"' },
    { grant: 'allow: "*", when: { amount: { max: 5 } }' },
    { grant: 'ask: "pay.*", when: { amount: { min: 5 } }' },
    { grant: "ask: pay.refund, when: { currency: { equals: EUR, in: [eur] } }" },
    { grant: 'ask: doc.edit, resource: "DOCS/*"' },
    { action: "risk: R3, quorum: 2", agent: "deputy: bob", grant: "ask: extra" },
    { top: "never: { action: pay.refund, when: { rush: true } }", grant: "allow: pay.refund" },
    { top: "never: { action: doc.read }", grant: 'allow: "doc.*"' },
    never("a/*/*", "a/**"),
    never("a/b*", "a/*"),
    on("**", "doc.edit"),
    on("./docs/a*", "doc.edit"),
    on("**/a.md", "doc.edit"),
    on("https://a.example/"),
    on("https://a.example/@me/*"),
    budget('actions: "pay.*", sum: amount'),
    file("~/.openclaw/workspace/AGENTS.md"),
    file("./.cursor/rules/bot.mdc"),
    readback('http: "https://crm.example:8443/{result.id}?key={id}", expect: { /a~1b: "{body}" }'),
    readback(`${HTTP}, headers: { accept: text/plain, authorization: { env: TOKEN } }`),
    readback('command: [sh, -c, \'cat "$1"\', sh, "{id}"]'),
  ])("%j", (change) => expect(errorsIn(policy(change))).toEqual([]));
});

it("checks a policy that came from no file", () => {
  const sound = read(policy());
  expect(checkPolicy(sound)).toEqual([]);
  expect(checkPolicy({ ...sound, agents: new Map() })).toEqual([
    { path: ["mandates", "work", "agent"], message: expect.stringContaining('no agent "bot"') },
  ]);
});
