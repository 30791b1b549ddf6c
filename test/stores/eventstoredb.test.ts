/** With GRANTBOOK_TEST_ESDB set to a server's URL, this runs there, and leaves its streams behind. */
import { afterAll, beforeAll, describe } from "vitest";
import { conformance } from "./conformance.js";
import { TestServer } from "./eventstoredb-server.js";
import { moves } from "./moves.js";
import { outages } from "./outages.js";
import { newName, newSqliteUrl } from "./support.js";

const real = process.env.GRANTBOOK_TEST_ESDB;
const server = new TestServer();
beforeAll(() => server.start().then(() => {}));
afterAll(() => server.stop());

const newUrl = () =>
  real ? `${real}${real.includes("?") ? "&" : "?"}ledger=${newName()}` : server.url(newName());

conformance(newUrl);
describe("from SQLite", () => moves(newSqliteUrl, newUrl));
describe("to SQLite", () => moves(newUrl, newSqliteUrl));

// The relay can stand only before one node, without TLS.
describe.runIf(!real || /^\w+:\/\/[^,@]+:\d+\/?\?.*tls=false/.test(real))("through a relay", () =>
  outages(newUrl, (url) => url.replace("://", "://ines:s3cret%2Fpass@")),
);
