import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { liveAMonth } from "../../scripts/demo-history.js";
import { temporaryPlace } from "../support/company.js";
import { spawnServer } from "../support/server.js";
import {
  button,
  DESKTOP,
  enrol,
  openBrowser,
  openConsole,
  PHONE,
  refund,
  see,
  seriousViolations,
  serveWithConsole,
  sidewaysScroll,
  sign,
  visit,
} from "./support.js";

const PAGES = [
  "inbox",
  "agents",
  "agents/clerk",
  "permissions",
  "history",
  "outcomes",
  "health",
  "device",
];

const inboxPaths = (page) =>
  page.locator(".inbox-row").evaluateAll((rows) => rows.map(({ hash }) => hash.slice(2)));

test.each([
  ["light", "desktop", DESKTOP],
  ["dark", "desktop", DESKTOP],
  ["light", "phone", PHONE],
  ["dark", "phone", PHONE],
])(
  "every page passes axe, and never scrolls sideways: %s, %s",
  async (colorScheme, _, viewport) => {
    const place = temporaryPlace();
    const code = await liveAMonth(place.dir, place.home);
    const { url } = await spawnServer(place);
    const page = await openBrowser(url, { colorScheme, viewport });
    async function inspect(name) {
      expect.soft(await seriousViolations(page), name).toEqual([]);
      expect.soft(await sidewaysScroll(page), name).toBe(0);
    }
    await page.goto(url);
    await see(page, "no key yet");
    await inspect("no key");
    await page.goto(`${url}/#/enrol/${code}`);
    await see(page, "Welcome");
    await inspect("enrol");
    await button(page, "Enrol this browser").click();
    await see(page, "6 things need you.");
    const items = await inboxPaths(page);
    const story = items.findLast((path) => path.includes("op-")).replace("inbox", "history");
    for (const path of [...PAGES, ...items, story]) {
      await visit(page, url, path);
      await page.evaluate(() => {
        for (const details of document.querySelectorAll("details")) details.open = true;
      });
      await inspect(path);
    }
    for (const [path, name, text] of [
      [items[0], "Approve", "What you will sign"],
      [items[0], "Reject", "Review"],
      ["permissions", "Clara, refund orders: Allowed within limits", "clerk-refunds/small"],
    ]) {
      await visit(page, url, path);
      await button(page, name).click();
      await see(page, text);
      await inspect(name);
    }
  },
  300_000,
);

test("markup stays text, in every field that a person or an agent can fill", async () => {
  const marked = (field) => `<img src=x onerror=alert(1)><b>${field}</b> [a](//x.test) ![b](/c)`;
  const policy = JSON.stringify({
    people: { ines: { name: marked("person"), contact: marked("contact"), admin: true } },
    watches: { feed: { every: "1h", purpose: marked("watch") } },
    retired: [{ phrase: "old ways", instead: marked("instead") }],
    actions: {
      send: { risk: "R3", title: marked("title"), withdrawal: marked("withdrawal") },
      edit: { risk: "R2", recovery: marked("recovery"), args: { note: "string" } },
    },
    agents: {
      clerk: { owner: "ines", name: marked("agent"), purpose: marked("role"), files: ["A.md"] },
    },
    mandates: {
      work: {
        agent: "clerk",
        purpose: marked("purpose"),
        grants: {
          send: { ask: "send" },
          edit: { allow: "edit", when: { note: { in: [marked("condition"), "`<b>tick</b>`"] } } },
        },
      },
    },
  });
  const { page, visit, ledger, cli, dir } = await openConsole({ policy, viewport: PHONE });
  const caller = { agent: "clerk", run: marked("run"), requestedBy: marked("for") };
  const { requestId } = await ledger.authorize({
    ...caller,
    action: "send",
    key: marked("key"),
    resource: "<b>resource</b>",
    args: {
      "<b>name</b>": marked("argument"),
      nested: { a: [marked("json")] },
      text: `${marked("text")}\npay\u202Emoc${"w".repeat(300)}`,
    },
  });
  const edit = { ...caller, action: "edit", args: { note: marked("condition") } };
  const { operationId } = await ledger.run(edit, {
    execute: () => marked("result"),
    readback: () => ({ note: marked("found") }),
  });
  const lost = await ledger.authorize({ ...edit, resource: "another" });
  await ledger.finish(lost.operationId, { status: "unknown", error: marked("error") });
  await ledger.authorize({ agent: marked("stranger"), action: marked("unknown") });
  const { escalationId } = await ledger.escalate({ agent: "clerk", question: marked("question") });
  await cli("heartbeat", "feed", "--failed", marked("problem"));
  appendFileSync(join(dir, "A.md"), "\nKeep to the old ways, `<b>drift</b>`.\n");

  let seen = "";
  async function look() {
    expect(
      await page.locator("b, img:not(.brand img), body script, a:not([href^='#/'])").count(),
    ).toBe(0);
    expect(await sidewaysScroll(page), page.url()).toBe(0);
    seen += await page.locator("body").textContent();
  }
  async function tour(paths) {
    for (const path of paths) {
      await visit(path);
      await look();
    }
  }
  const items = [requestId, escalationId, operationId, lost.operationId].map((id) => `inbox/${id}`);
  await tour([
    ...PAGES,
    ...items,
    `history/${operationId}`,
    `inbox/${encodeURIComponent("<b>id</b>")}`,
  ]);

  await visit(items[0]);
  await button(page, "Reject").click();
  expect(await sign(page, marked("reason"))).toContain(marked("argument"));
  await visit(items[1]);
  await page.getByLabel("Your answer").fill(marked("answer"));
  await button(page, "Answer").click();
  await see(page, "What you will sign");
  await look();
  await sign(page);
  await visit("agents/clerk");
  expect(await page.locator(".prose").textContent()).toContain("<b>role</b>");
  await button(page, "Stop").click();
  await sign(page, marked("cause"));
  await look();
  await tour([items[0], items[1], "agents/clerk", "history"]);

  const fields =
    `person contact watch instead title withdrawal agent role purpose condition tick run
    for key resource name argument json text result found error stranger unknown question problem
    drift id reason answer cause`.split(/\s+/);
  expect(fields.filter((field) => !seen.includes(`<b>${field}</b>`))).toEqual([]);
  expect(seen).toContain("pay\\u{202e}moc");
  expect(seen).not.toContain("\u202E");
});

test("the matrix shows the past by the reader's own clock", async () => {
  const place = temporaryPlace();
  const code = await liveAMonth(place.dir, place.home);
  const { url } = await spawnServer(place);
  const page = await openBrowser(url, { timezoneId: "Asia/Tokyo" });
  await enrol(page, url, code);
  await visit(page, url, "agents/clerk");
  await see(page, "Always ask before you refund orders.");
  await button(page, "Revoke clerk-daily/mail").click();
  await sign(page, "");
  await visit(page, url, "permissions");
  const cell = button(page, "Clara, send email: Needs approval");
  expect(await cell.count()).toBe(0);
  const anHourAgoInTokyo = new Date(Date.now() + 8 * 3_600_000).toISOString().slice(0, 16);
  await page.getByLabel("As it stood at").fill(anHourAgoInTokyo);
  await cell.click();
  await see(page.getByRole("dialog"), "Asks Inês Carvalho");
  await button(page, "Close").click();
  await button(page, "Back to now").click();
  await cell.waitFor({ state: "detached" });
  expect(await page.getByLabel("As it stood at").inputValue()).toBe("");
});

test("history filters, and leads to an operation's story", async () => {
  const { page, visit, ledger, admin } = await openConsole();
  await admin.approve((await ledger.authorize(refund(65))).requestId);
  await ledger.run(refund(65), { execute: () => undefined, readback: () => true });
  await ledger.authorize({ agent: "scout", action: "staff.access" });
  await visit("history");
  await page.getByLabel("Verdict").selectOption("Blocked");
  await expect
    .poll(() => page.locator(".line a").allTextContents())
    .toEqual(["Skye tried to change who has access to anything, and was refused: prohibited."]);
  await page.getByLabel("Verdict").selectOption("Allowed");
  await page
    .getByRole("link", { name: "Clara was allowed to refund orders, as approved." })
    .click();
  await see(page, /signed grant clerk-refunds.*asked for.*approved.*was allowed.*as verified/);
});

test("with 500 agents and 10,000 records, each page holds only a page of them", async () => {
  const ids = Array.from({ length: 500 }, (_, index) => `a${`${index}`.padStart(3, "0")}`);
  const each = (value) => Object.fromEntries(ids.map((id) => [id, value(id)]));
  const policy = JSON.stringify({
    people: { ines: { admin: true } },
    actions: { read: { risk: "R0" }, send: { risk: "R3" } },
    agents: each(() => ({ owner: "ines" })),
    mandates: each((agent) => ({ agent, grants: { r: { allow: "read" }, s: { ask: "send" } } })),
  });
  const { url, ledger, admin } = await serveWithConsole({ policy });
  for (const action of ["send", ...Array(19).fill("read")])
    await Promise.all(ids.map((agent) => ledger.authorize({ agent, action })));
  const page = await openBrowser(url);
  await enrol(page, url, (await admin.invite("ines")).code);
  await see(page, "500 things need you.");
  for (const [path, rows, count, next] of [
    ["inbox", ".inbox-row", 30, "Next page"],
    ["permissions", ".matrix tbody tr", 25, "Next page"],
    ["history", ".line", 50, "Earlier"],
    ["agents", ".agent", 24, "Next page"],
  ]) {
    await visit(page, url, path);
    const first = await page.locator(rows).allTextContents();
    expect(first).toHaveLength(count);
    await page.getByRole("link", { name: next }).click();
    await expect.poll(() => page.locator(rows).first().textContent()).not.toBeOneOf(first);
  }
  await page.getByLabel("Find an agent").pressSequentially("A499");
  await expect.poll(() => page.locator(".agent h2").allTextContents()).toEqual(["a499"]);
  await visit(page, url, "outcomes");
  await see(page, "9,500");
  await see(page, "The busiest of 500.");
});
