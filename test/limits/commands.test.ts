import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { codingPolicy } from "../../src/services/policy/coding-preset.js";
import { openShop, pay } from "../operations/support.js";
import { openCompany } from "../support/company.js";
import { chainSize, endless, fileIn, flood, MIB, nested, runCapped, text } from "./support.js";

const json = JSON.stringify;
const USAGE = 2;
const NO_DATA = 5;

/** Rows are `[name, words, input, exit, message]`. Anything costly to make is a function. */
async function expectRows(company, rows, { growth }) {
  for (const [name, words, input, exit, message] of rows) {
    const before = await chainSize(company.ledger);
    const [given, fed] = [words, input].map((each) => (typeof each === "function" ? each() : each));
    expect
      .soft(await runCapped(company, given, fed), name)
      .toEqual({ exit, said: expect.stringContaining(message) });
    expect.soft((await chainSize(company.ledger)) - before, name).toBeLessThanOrEqual(growth);
  }
}

const ANY = {
  any: {
    risk: "R0",
    args: { s: "string?", list: "string[]?", j: "json?", t: "text?", key: "secret?" },
  },
};
const openAny = () => openShop({ live: true, actions: ANY, grants: { any: { allow: "any" } } });
const AUTHORIZE = ["authorize", "bot", "any", "--args", "-"];
const strings = (count, length = 8) =>
  Array.from({ length: count }, (_, n) => `${n}`.padEnd(length, "q"));

test("a call that cannot be read is refused, and nothing is recorded", async () => {
  const rows = [
    ["one byte over", AUTHORIZE, () => text(32 * MIB + 1), USAGE, "32 MiB"],
    ["endless", AUTHORIZE, endless, USAGE, "32 MiB"],
    ["a device", AUTHORIZE.with(-1, "@/dev/zero"), "", USAGE, "32 MiB"],
    ["a level over", AUTHORIZE, nested(1001), USAGE, "1,000 levels"],
    ["far too deep", AUTHORIZE, () => nested(15 * MIB), USAGE, "1,000 levels"],
    ["a value over", AUTHORIZE, () => json(Array(1_000_001).fill(0)), USAGE, "1,000,000 values"],
    ["a flood", AUTHORIZE, () => flood(10 * MIB), USAGE, "1,000,000 values"],
    ["a key", ["authorize", "bot", "look", "--key", text(257)], "", USAGE, "256 characters"],
    ["a question", ["escalate", text(65_537), "--agent", "bot"], "", USAGE, "65"],
    ["a cause", ["stop", "bot", "--as", "ines", "--yes", "--cause", text(4001)], "", USAGE, "4000"],
    ["a page", ["log", "--limit", "10001"], "", USAGE, "10"],
  ];
  await expectRows(await openAny(), rows, { growth: 0 });
});

test("a call past a limit of the gate is refused, and its content is not recorded", async () => {
  const rows = [
    ["a string", () => ({ s: text(8193) }), "8192"],
    ["a list", () => ({ list: strings(1001) }), "1000"],
    ["all that is recorded", () => ({ list: strings(9, 8192) }), "65536"],
    ["a text", () => ({ t: text(8 * MIB) }), "8 MiB"],
    ["a text far over", () => ({ t: text(31 * MIB) }), "8 MiB"],
    ["levels", () => ({ j: JSON.parse(nested(65)) }), "64 levels"],
    ["secrets", () => ({ key: strings(257) }), "256"],
    ["a secret", () => ({ key: text(65_537) }), "65536"],
  ].map(([name, args, limit]) => [name, AUTHORIZE, () => json(args(), null, 1), NO_DATA, limit]);
  const resource = ["a resource", ["authorize", "bot", "look", text(4097)], "", NO_DATA, "4096"];
  await expectRows(await openAny(), [...rows, resource], { growth: 600 });
});

test("a call just within the limits is allowed in a small heap", async () => {
  const rows = [
    ["a text", () => json({ t: text(8 * MIB - 16) }, null, 1)],
    ["escapes", () => json({ t: '\\"'.repeat(3 * MIB) }, null, 1)],
    ["values", () => `{"j": ${json(Array(999_990).fill(1))}}`],
    ["levels", () => `{"j": ${nested(64)}}`],
    ["recorded", () => json({ list: strings(1000, 60) })],
    ["secrets", () => json({ key: strings(256, 250), t: "q".repeat(7 * MIB) })],
  ].map(([name, args]) => [name, AUTHORIZE, args, 0, "allow"]);
  await expectRows(await openAny(), rows, { growth: 70_000 });
});

test("a result made to look like a secret everywhere is masked whole, without delay", async () => {
  const shop = await openAny();
  const id = await shop.start(pay(1, { card: `${"ab".repeat(16_000)}ba${"ab".repeat(16_000)}` }));
  const finish = ["finish", id, "--status", "succeeded", "--result", "-"];
  expect((await runCapped(shop, finish, json("ab".repeat(3 * MIB)))).exit).toBe(0);
  expect((await shop.ledger.why(id)).steps.at(-1).result).toBe("[secret]");
});

const aliasBomb = Array.from(
  { length: 12 },
  (_, n) => `a${n}: &a${n} [${Array(9).fill(n ? `*a${n - 1}` : "x")}]`,
).join("\n");
const withAction = (action) => `people: { ines: { admin: true } }\nactions: { ${action} }`;

test("a file past a limit is refused", async () => {
  const company = await openCompany();
  mkdirSync(join(company.dir, ".claude"));
  const on = (words, name, content) => () => [
    ...words,
    fileIn(company, name, typeof content === "function" ? content() : content),
  ];
  const apply = (content) => on(["apply", "--yes"], "p.yaml", content);
  const checkpoint = (content) => on(["verify", "--checkpoint"], "c.json", content);
  const rows = [
    ["a policy", apply(64 * MIB + 1), "64 MiB"],
    ["a huge policy", apply(8192 * MIB), "64 MiB"],
    ["a device", ["apply", "--yes", "/dev/zero"], "device"],
    ["aliases", apply(aliasBomb), "5,000,000"],
    ["values", apply(() => `a: [${"a,".repeat(5_000_000)}a]`), "5,000,000"],
    ["levels", apply(`a: ${nested(33)}`), "32 levels"],
    ["far too deep", apply(() => `a: ${nested(MIB)}`), "32 levels"],
    ["one long line", apply(() => `timezone: ${text(60 * MIB)}`), "4000"],
    ["an id", apply(withAction(`${text(201)}: { risk: R0 }`)), "200"],
    ["a pattern", apply(withAction(`a: { risk: R0, resource: ${text(1025)} }`)), "1024"],
    ["cases", on(["trials", "--cases"], "t.yaml", aliasBomb), "5,000,000"],
    [
      "a catalogue",
      on(["claims", "agents/clerk/AGENTS.md", "--actions"], "a.yaml", aliasBomb),
      "5,000,000",
    ],
    ["instructions", on(["claims"], "a.md", 64 * MIB + 1), "64 MiB"],
    ["lines", on(["claims"], "a.md", "\n".repeat(200_001)), "200,000"],
    ["far too many lines", on(["claims"], "a.md", () => "\n".repeat(60 * MIB)), "200,000"],
    ["an endless export", ["verify", "/dev/zero"], "16 MiB"],
    [
      "an export's line",
      on(["verify"], "e.jsonl", () => `{"position":${flood(5 * MIB)}}`),
      "1,000,000",
    ],
    ["checkpoints", checkpoint(32 * MIB + 1), "32 MiB"],
    ["a flood of checkpoints", checkpoint(() => flood(10 * MIB)), "1,000,000"],
    [
      "a token",
      ["grants", "--server", "http://127.0.0.1:1", "--token-file", "/dev/zero"],
      "64 KiB",
    ],
  ].map(([name, words, limit]) => [name, words, "", USAGE, limit]);
  await expectRows(company, rows, { growth: 0 });
});

test("a hook blocks input past a limit, and passes input just within", async () => {
  const company = await openCompany({ policy: codingPolicy("ines") });
  const call = (tool_name, tool_input) => () =>
    json({
      hook_event_name: "PreToolUse",
      session_id: "s",
      tool_use_id: "t",
      cwd: company.dir,
      tool_name,
      tool_input,
    });
  const bash = (command) => call("Bash", { command });
  const rows = [
    ["endless", endless, 2, "64 MiB"],
    ["too deep", () => nested(30 * MIB), 2, "1,000 levels"],
    ["a flood", () => flood(20 * MIB), 2, "1,000,000 values"],
    ["a command", bash(`echo ${text(MIB)}`), 0, "1,048,576"],
    ["a nested command", bash(`${"echo $(".repeat(5000)}${")".repeat(5000)}`), 0, "deny"],
    ["a long command", bash(`echo ${text(MIB - 8)}`), 0, ""],
    ["a large file", call("Write", { file_path: "a.txt", content: text(30 * MIB) }), 0, ""],
  ].map(([name, ...rest]) => [name, ["hook", "claude-code", "--agent", "coder"], ...rest]);
  await expectRows(company, rows, { growth: 1500 });
});

test("the MCP server answers a message past a limit with an error, and goes on", async () => {
  const ping = (params) => `{"jsonrpc":"2.0","id":7,"method":"ping","params":${params}}\n`;
  const rows = [
    ["too long", () => ping(json({ a: text(32 * MIB) })), "32 MiB"],
    ["too deep", () => ping(nested(15 * MIB)), "1,000 levels"],
    ["a flood", () => ping(flood(10 * MIB)) + ping("{}"), '"id":7,"result"'],
    ["just within", () => ping(`{"n":1e999,"a":"${text(31 * MIB)}"}`), '"id":7,"result"'],
  ].map(([name, input, said]) => [name, ["mcp", "--agent", "bot"], input, 0, said]);
  await expectRows(await openAny(), rows, { growth: 0 });
});
