import { once } from "node:events";
import { createServer } from "node:http";
import { expect, onTestFinished, test } from "vitest";
import { send, serveCompany } from "../support/server.js";

/** As whoever holds a session would send it on: under the Host for which it was signed. */
const statusOf = async (url, bearer, origin) =>
  (await send(url, "GET", "/v1/log", { bearer, headers: { host: new URL(origin).host } })).status;

async function statusFor({ url, asPerson }, origin) {
  return statusOf(url, (await asPerson("ines", { origin })).bearer, origin);
}

test("what a person sends to the wrong server does not open their own", async () => {
  const company = await serveCompany();
  const heard = [];
  const wrong = createServer((request, response) => {
    heard.push(request.headers.authorization.replace("Bearer ", ""));
    response.writeHead(404).end();
  }).listen(0, "127.0.0.1");
  onTestFinished(() => wrong.close());
  await once(wrong, "listening");
  const address = `http://127.0.0.1:${wrong.address().port}`;
  await company.cli("requests", "--server", address);
  expect(heard).toEqual([expect.stringMatching(/^gbs_/)]);
  expect(await statusOf(company.url, heard[0], address)).toBe(401);
});

test("a session must name the address at which its connection arrived", async () => {
  const company = await serveCompany();
  const { port } = new URL(company.url);
  for (const name of ["127.0.0.1", "localhost"])
    expect(await statusFor(company, `http://${name}:${port}`)).toBe(200);
  for (const host of [`127.0.0.2:${port}`, `[::1]:${port}`, "localhost:1", "localhost"])
    expect.soft(await statusFor(company, `http://${host}`), host).toBe(401);
});

test("behind a proxy every connection is local, so only the public URL will do", async () => {
  const publicUrl = "https://grantbook.example";
  const company = await serveCompany({ server: { publicUrl } });
  expect(await statusFor(company, publicUrl)).toBe(200);
  for (const origin of ["http://grantbook.example", company.url])
    expect.soft(await statusFor(company, origin), origin).toBe(401);
});

test("a token names no address, and works through any forwarded port", async () => {
  const company = await serveCompany();
  const { token } = await company.asAuditor();
  expect(await statusOf(company.url, token, "http://localhost:1")).toBe(200);
});
