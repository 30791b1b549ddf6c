/** The built command's server, and a person's browser, which notes whatever goes wrong in it. */
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { afterAll, beforeAll, expect, onTestFinished } from "vitest";
import { openCompany } from "../support/company.js";
import { clientFor, spawnServer } from "../support/server.js";
import { launchChromium } from "./chromium.js";

export const DESKTOP = { width: 1360, height: 860 };
export const PHONE = { width: 360, height: 740 };

const AXE = readFileSync(createRequire(import.meta.url).resolve("axe-core/axe.min.js"), "utf8");

let browser;
beforeAll(async () => {
  browser = await launchChromium();
});
afterAll(() => browser?.close());

/** A new profile. Its test fails on any error, or any request that leaves `url`, unless `expected`. */
export async function openBrowser(url, { expected, ...options } = {}) {
  const context = await browser.newContext({ viewport: DESKTOP, locale: "en-GB", ...options });
  const faults = [];
  const note = (fault) => expected?.test(fault) || faults.push(fault);
  context.on("weberror", (event) => note(`${event.error()}`));
  context.on("console", (message) => message.type() === "error" && note(message.text()));
  context.on("request", (request) => request.url().startsWith(`${url}/`) || note(request.url()));
  await context.addInitScript(() => {
    addEventListener("securitypolicyviolation", (event) =>
      console.error(`CSP: ${event.violatedDirective}`),
    );
  });
  onTestFinished(async () => {
    await context.close();
    expect(faults).toEqual([]);
  });
  context.setDefaultTimeout(20_000);
  return context.newPage();
}

export const button = (page, name) => page.getByRole("button", { name, exact: true });

export const see = (place, text) =>
  place.getByText(text).filter({ visible: true }).first().waitFor();

export async function enrol(page, url, code) {
  await page.goto(`${url}/#/enrol/${code}`);
  await button(page, "Enrol this browser").click();
  await page.getByRole("heading", { name: /^Good / }).waitFor();
}

export async function serveWithConsole(options) {
  const company = await openCompany(options);
  const server = await spawnServer(company);
  const { url } = server;
  return {
    ...company,
    server,
    url,
    async asAgent(agent) {
      const { json } = await company.cli("token", "create", "--agent", agent, "--yes", "--json");
      const client = clientFor(url, json.token);
      return { authorize: async (operation) => (await client.post("/authorize", operation)).json };
    },
  };
}

/** As `serveWithConsole`, with a browser that `person` has enrolled. */
export async function openConsole({ policy, person = "ines", ...options } = {}) {
  const company = await serveWithConsole({ policy });
  const page = await openBrowser(company.url, options);
  await enrol(page, company.url, (await company.admin.invite(person)).code);
  return { ...company, page, visit: (path) => visit(page, company.url, path) };
}

/** Loads the page anew, and waits until it has all its answers. */
export async function visit(page, url, path) {
  await page.goto(`${url}/#/${path}`);
  await page.reload();
  await page.locator(".frame h1").waitFor({ state: "attached" });
  await page.waitForFunction(() => !document.querySelector(".loading"));
}

/** Finishes the act whose dialog is open, and gives the summary that it showed. */
export async function sign(page, words) {
  const dialog = page.getByRole("dialog");
  if (words !== undefined) {
    await dialog.getByRole("textbox").fill(words);
    await button(dialog, "Review").click();
  }
  const summary = await dialog.locator(".summary > pre").textContent();
  await dialog.getByRole("button", { name: /^Sign and/ }).click();
  await dialog.waitFor({ state: "detached" });
  return summary;
}

export async function seriousViolations(page) {
  if (!(await page.evaluate(() => "axe" in window))) await page.evaluate(AXE);
  const { violations, passes, incomplete } = await page.evaluate(() =>
    window.axe.run({ preload: false }),
  );
  expect(passes.map(({ id }) => id)).toContain("color-contrast");
  // Over a gradient, axe gives up on contrast and reports no violation.
  expect(JSON.stringify(incomplete)).not.toMatch(/bgGradient/);
  return violations
    .filter(({ impact }) => impact === "serious" || impact === "critical")
    .flatMap(({ id, nodes }) =>
      nodes.map(({ target, failureSummary }) => `${id} ${target}: ${failureSummary}`),
    );
}

export const sidewaysScroll = (page) =>
  page.evaluate(() =>
    Math.max(
      ...[document.documentElement, ...document.querySelectorAll("dialog")].map(
        (box) => box.scrollWidth - box.clientWidth,
      ),
    ),
  );

export const refund = (amount, order = "1042") => ({
  agent: "clerk",
  action: "order.refund",
  args: { order, amount, currency: "EUR" },
});
