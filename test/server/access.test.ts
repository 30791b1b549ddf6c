/** Every route against every kind of caller, and every answer against the OpenAPI document. */
import { readFileSync } from "node:fs";
import { text } from "node:stream/consumers";
import { Ajv2020 } from "ajv/dist/2020.js";
import { expect, it } from "vitest";
import { ROUTES } from "../../src/api/http/routes/all.js";
import { sessionBearer, sessionText } from "../../src/domain/session.js";
import { signingKey } from "../../src/ledger/crypto.js";
import { EXAMPLE_POLICY } from "../support/company.js";
import { open, send, serveCompany } from "../support/server.js";

const WATCH = "watches:\n  poller: { every: 1h, agent: clerk }\n";
const READ = { agent: "clerk", action: "stock.read", resource: "books/1" };
const MAIL = {
  agent: "clerk",
  action: "mail.send",
  args: { to: ["a@b.example"], subject: "Hi", body: "Hi" },
};
const HASH = "0".repeat(64);

/** `owner` is the agent whose things are asked for, and `other` another. Those not named get 403. */
const OWN = { owner: 200, auditor: 200, person: 200 };
const OWN_BY_ID = { ...OWN, other: 404 };
const OWN_TO_CHANGE = { owner: 200, other: 404 };
const EACH_ITS_OWN = { ...OWN, other: 200 };
const READERS = { auditor: 200, person: 200 };
const OPEN = "open";

const table = ({ op, req, esc, toClerk, basis, signed }) => ({
  "POST /authorize": [{ owner: 200 }, { body: READ }],
  "POST /check": [OWN, { body: READ }],
  "POST /operations/{id}/renew": [OWN_TO_CHANGE, { id: op }],
  "GET /operations/{id}": [OWN_BY_ID, { id: op }],
  "GET /operations": [OWN, { query: "?agent=clerk" }],
  "POST /operations/{id}/finish": [OWN_TO_CHANGE, { id: op, body: { status: "succeeded" } }],
  "GET /requests": [OWN, { query: "?agent=clerk" }],
  "GET /requests/{id}": [OWN_BY_ID, { id: req }],
  "POST /escalations": [{ owner: 200 }, { body: { agent: "clerk", question: "And now?" } }],
  "GET /escalations": [OWN, { query: "?agent=clerk" }],
  "GET /escalations/{id}": [OWN_BY_ID, { id: esc }],
  "POST /escalations/{id}/answer": [OWN_TO_CHANGE, { id: toClerk, body: { text: "Yes." } }],
  "GET /me": [{ ...EACH_ITS_OWN, invitee: 200 }],
  "GET /me/keys": [{ person: 200 }],
  "GET /agents/{id}/identity": [OWN, { id: "clerk" }],
  "GET /agents/{id}/identity/written": [OWN, { id: "clerk", query: `?at=${op}` }],
  "GET /grants": [OWN, { query: "?agent=clerk" }],
  "GET /authority": [EACH_ITS_OWN],
  "GET /jobs": [EACH_ITS_OWN],
  "GET /events": [EACH_ITS_OWN],
  "GET /stories/{id}": [OWN_BY_ID, { id: op }],
  "POST /files": [
    { owner: 200, person: 200 },
    {
      body: {
        versions: [
          { agent: "clerk", file: "agents/clerk/AGENTS.md", textHash: HASH, fileHash: HASH },
        ],
      },
    },
  ],
  "POST /watches/{name}/heartbeat": [OWN_TO_CHANGE, { id: "poller" }],
  "POST /drafts": [{ person: 200 }, { body: { type: "approve", request: req } }],
  "POST /statements": [{ person: 200 }, { body: signed }],
  "POST /replay": [READERS, { body: { basis, events: [] } }],
  "GET /agents/{id}": [READERS, { id: "clerk" }],
  ...Object.fromEntries(
    "log report drift review replay verify checkpoint export export.csv keys tokens directory inbox agents matrix trends"
      .split(" ")
      .map((name) => [`GET /${name}`, [READERS]]),
  ),
  "GET /health": [OPEN],
  "GET /openapi.json": [OPEN],
});

function inviteeBearer(url, { code }) {
  const key = signingKey(code.slice("gbi_".length));
  const expires = Date.now() + 3_600_000;
  const signature = key.sign(sessionText(url, expires));
  return sessionBearer({ key: key.publicKey.slice(0, 24), expires, signature });
}

async function scene() {
  const company = await serveCompany({ policy: EXAMPLE_POLICY + WATCH });
  const { ledger, admin, url } = company;
  const [revoked, revokedAuditor] = [await company.asAgent("clerk"), await company.asAuditor()];
  await admin.revokeToken(revoked.id);
  await admin.revokeToken(revokedAuditor.id);
  const person = await company.asPerson("ines");
  // Those who should be refused come first, while there is still something to change.
  const bearers = {
    nobody: undefined,
    unknown: `gbt_${HASH}`,
    revoked: revoked.token,
    revokedAuditor: revokedAuditor.token,
    invitee: inviteeBearer(url, await admin.invite("tom")),
    other: (await company.asAgent("scout")).token,
    auditor: (await company.asAuditor()).token,
    person: person.bearer,
    owner: (await company.asAgent("clerk")).token,
  };
  const req = (await ledger.authorize(MAIL)).requestId;
  const { statement } = (await person.post("/drafts", { type: "approve", request: req })).json;
  const things = {
    op: (await ledger.authorize(READ)).operationId,
    req,
    esc: (await ledger.escalate({ agent: "clerk", question: "Hire?", category: "money" }))
      .escalationId,
    toClerk: (await ledger.escalate({ agent: "scribe", question: "Stock?", domain: "shop" }))
      .escalationId,
    basis: (await ledger.view()).version,
    signed: { statement, signature: person.sign(statement) },
  };
  return { company, bearers, rows: table(things) };
}

async function call(url, name, { id, query = "", body }, bearer) {
  const [method, path] = name.split(" ");
  const response = await open(url, method, `/v1${path.replace(/\{\w+\}/, id)}${query}`, {
    bearer,
    body,
  });
  const media = response.headers["content-type"];
  if (media === "text/event-stream") response.destroy();
  return {
    status: response.statusCode,
    media,
    body: response.destroyed ? "" : await text(response),
  };
}

const nameOf = ({ method, path }) => `${method.toUpperCase()} ${path}`;

it("has a row for every route", () => {
  expect(Object.keys(table({})).sort()).toEqual(ROUTES.map(nameOf).sort());
});

it("answers each caller as the table says, and records nothing for a refusal or an auditor", async () => {
  const { company, bearers, rows } = await scene();
  const head = async () => (await company.ledger.log({ limit: 1 })).head;
  const [expected, found] = [{}, {}];
  for (const [name, [access, request = {}]] of Object.entries(rows)) {
    for (const [who, bearer] of Object.entries(bearers)) {
      const isStranger = /nobody|unknown|revoked/.test(who);
      const before = await head();
      const { status } = await call(company.url, name, request, bearer);
      const cell = `${name} by ${who}`;
      expected[cell] = access === OPEN ? 200 : isStranger ? 401 : (access[who] ?? 403);
      found[cell] = status;
      if (status !== 200 || who === "auditor") expect(await head(), cell).toBe(before);
    }
  }
  expect(found).toEqual(expected);
});

it("shows an agent nothing of another's in any list", async () => {
  const { company, bearers } = await scene();
  for (const list of [
    "operations",
    "requests",
    "escalations?all=true",
    "escalations?to=ines",
    "grants?action=stock.read",
  ]) {
    const [own, other] = await Promise.all(
      [bearers.owner, bearers.other].map((bearer) =>
        send(company.url, "GET", `/v1/${list}`, { bearer }),
      ),
    );
    expect(own.text, list).toContain('"clerk"');
    expect([other.status, other.text], list).toEqual([200, expect.not.stringContaining("clerk")]);
  }
});

it("takes and gives what its OpenAPI document says", async () => {
  const { company, bearers, rows } = await scene();
  const { json: document } = await send(company.url, "GET", "/v1/openapi.json");
  const ajv = new Ajv2020({ strict: false, validateFormats: false });
  const check = (name, { content }, media, value) => {
    const validate = ajv.compile({ ...content[media].schema, components: document.components });
    expect(validate(value) ? [] : validate.errors, name).toEqual([]);
  };
  for (const [name, [access, request = {}]] of Object.entries(rows)) {
    const route = ROUTES.find((each) => nameOf(each) === name);
    const { requestBody, responses } = document.paths[`/v1${route.path}`][route.method];
    if (request.body) check(name, requestBody, "application/json", request.body);
    const { media, body } = await call(
      company.url,
      name,
      request,
      access.owner ? bearers.owner : bearers.person,
    );
    expect(Object.keys(responses[200].content), name).toEqual([media]);
    if (media !== "application/json") continue;
    check(name, responses[200], media, JSON.parse(body));
    // The codec is stricter: it also refuses a member that the document lacks.
    expect(route.output.is(JSON.parse(body)), `${name} ${body}`).toBe(true);
    if (access === OPEN) continue;
    const refusal = await call(company.url, name, request);
    check(name, responses.default, refusal.media, JSON.parse(refusal.body));
  }
  expect(document.components.schemas.Decision.properties.verdict).toEqual({
    type: "string",
    enum: ["allow", "block", "needs_approval", "insufficient_data"],
  });
});

it("is listed whole in the manual", () => {
  const page = readFileSync("docs/api.md", "utf8");
  expect(ROUTES.map(nameOf).filter((name) => !page.includes(`\`${name}\``))).toEqual([]);
});
