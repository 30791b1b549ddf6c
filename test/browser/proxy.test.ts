import { expect, it } from "vitest";
import { openCompany, runCli, temporaryPlace } from "../support/company.js";
import { freePort, startProxy } from "../support/proxy.js";
import { spawnServer } from "../support/server.js";
import { INSECURE_HOST } from "./chromium.js";
import { button, openBrowser, PHONE, refund, see, sign } from "./support.js";

it("works on a phone, and for a remote agent, through the manual's HTTPS proxy", async () => {
  const company = await openCompany();
  const port = await freePort();
  const publicUrl = `https://${INSECURE_HOST}:${port}`;
  const server = await spawnServer(company, ["--public-url", publicUrl]);
  const certificate = await startProxy(port, server.url);

  const invitation = async () => (await company.cli("invite", "--yes", "--json")).json.link;
  await expect.poll(invitation).toContain(`${publicUrl}/#/enrol/`);
  const page = await openBrowser(publicUrl, { viewport: PHONE, ignoreHTTPSErrors: true });
  await page.goto(await invitation());
  await button(page, "Enrol this browser").click();
  await page.getByRole("heading", { name: /^Good / }).waitFor();

  const env = {
    GRANTBOOK_SERVER: `https://localhost:${port}`,
    GRANTBOOK_TOKEN: (await company.admin.createToken({ agent: "clerk" })).token,
    NODE_EXTRA_CA_CERTS: certificate,
  };
  const words = ["authorize", "clerk", "order.refund", "--args", JSON.stringify(refund(90).args)];
  const waiting = runCli(temporaryPlace(), [...words, "--wait", "1m", "--json"], { env });
  // It comes by the stream of changes, which the proxy must not hold back.
  await page
    .getByRole("link", { name: /refund/i })
    .first()
    .click();
  await see(page, "orders/1042");
  await button(page, "Approve").click();
  await sign(page);
  expect((await waiting).json.reason).toBe("approved");
});
