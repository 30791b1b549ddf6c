import { expect, test } from "vitest";
import { openCompany } from "../support/company.js";
import { spawnServer } from "../support/server.js";
import { INSECURE_HOST } from "./chromium.js";
import { button, enrol, openBrowser, openConsole, see, serveWithConsole, sign } from "./support.js";

const UNAUTHENTICATED = /status of 401/;

/** What a script of the page can learn of the keys that it keeps. */
const storedKeys = (page) =>
  page.evaluate(async () => {
    const done = (request) =>
      new Promise((resolve) => request.addEventListener("success", () => resolve(request.result)));
    const database = await done(indexedDB.open("grantbook"));
    const keys = await done(database.transaction("keys").objectStore("keys").getAll());
    database.close();
    return Promise.all(
      keys.map(async ({ id, privateKey }) => ({
        id,
        algorithm: privateKey.algorithm.name,
        exported: await crypto.subtle.exportKey("pkcs8", privateKey).catch(({ name }) => name),
      })),
    );
  });

test("loading a link spends nothing; its button enrols a key that cannot be exported", async () => {
  const { url, admin, ledger } = await serveWithConsole();
  const { code } = await admin.invite("tom");
  const preview = await openBrowser(url);
  const sent = [];
  preview.on("request", (request) =>
    sent.push(request.url().split("#")[0], request.postData(), request.headers()),
  );
  await preview.goto(`${url}/#/enrol/${code}`);
  await see(preview, "about to become Tom Okafor");
  expect(preview.url()).toBe(`${url}/#/enrol`);
  expect(JSON.stringify(sent)).not.toContain(code.slice(4));
  expect(await storedKeys(preview)).toEqual([]);
  expect(await ledger.keys()).toHaveLength(1);
  await preview.goBack();
  expect(preview.url()).toBe("about:blank");

  const page = await openBrowser(url);
  await enrol(page, url, code);
  const [, { person, key }] = await ledger.keys();
  expect(person).toBe("tom");
  expect(await storedKeys(page)).toEqual([
    { id: key, algorithm: "Ed25519", exported: "InvalidAccessError" },
  ]);
  await page.reload();
  await see(page, "All clear");
});

test("the key is stored before it is enrolled, so a lost answer loses nothing", async () => {
  const { url, admin, ledger } = await serveWithConsole();
  const page = await openBrowser(url, { expected: /ERR_FAILED/ });
  let storedFirst;
  await page.route("**/v1/statements", async (route) => {
    storedFirst = await storedKeys(page);
    await route.fetch();
    await route.abort();
  });
  await enrol(page, url, (await admin.invite("tom")).code);
  expect(storedFirst.map(({ id }) => id)).toEqual([(await ledger.keys())[1].key]);
});

test("a link that is used, expired or cut short says so", async () => {
  const { url, admin, ledger } = await serveWithConsole();
  const page = await openBrowser(url, { expected: UNAUTHENTICATED });
  const used = await admin.invite("tom");
  await ledger.enrol(used.code, { passphrase: false });
  const expired = await admin.invite("ines", { expiresIn: 1000 });
  await expect.poll(() => Date.now()).toBeGreaterThan(Date.parse(expired.expires) + 1000);
  for (const [code, message] of [
    [used.code, "unknown, used or replaced"],
    [expired.code, "The invitation expired at"],
    [used.code.slice(0, 40), "cut short"],
  ]) {
    await page.goto(`${url}/#/enrol/${code}`);
    await see(page, message);
    await see(page, "This link no longer works");
  }
});

test("a browser with a working key leaves another's link unspent", async () => {
  const { page, url, admin, ledger } = await openConsole();
  const { code } = await admin.invite("tom");
  await page.goto(`${url}/#/enrol/${code}`);
  await see(page, "You are already Inês Carvalho here");
  expect(await ledger.enrol(code, { passphrase: false })).toMatchObject({ person: "tom" });
});

test("a person revokes this browser's key, is told so, and can enrol again", async () => {
  const { page, url, visit, admin, ledger } = await openConsole({ expected: UNAUTHENTICATED });
  const [, { key }] = await ledger.keys();
  await visit("device");
  await see(page, key);
  await button(page, "Revoke this browser’s key").click();
  expect(await sign(page, "Selling the laptop")).toContain(`Revoke key ${key} of ines`);
  await see(page, `Key ${key} has been revoked.`);
  await enrol(page, url, (await admin.invite("ines")).code);
  expect((await ledger.keys()).map(({ revoked }) => !revoked)).toEqual([true, false, true]);
});

test("no key, an old browser and an insecure address each have their own message", async () => {
  const { url } = await serveWithConsole();
  const page = await openBrowser(url);
  await page.goto(url);
  await see(page, "This browser has no key yet");

  await page.addInitScript(() => {
    crypto.subtle.generateKey = () => Promise.reject(new DOMException("", "NotSupportedError"));
  });
  await page.reload();
  await see(page, "This browser cannot sign");

  const company = await openCompany();
  const named = await spawnServer(company, ["--public-url", `http://${INSECURE_HOST}`]);
  const address = named.url.replace("127.0.0.1", INSECURE_HOST);
  const insecure = await openBrowser(address, { expected: /Cross-Origin-Opener-Policy/ });
  await insecure.goto(`${address}/#/enrol/${(await company.admin.invite("tom")).code}`);
  await see(insecure, "This address is not secure");
});
