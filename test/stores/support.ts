import { randomUUID } from "node:crypto";
import { connect, createServer } from "node:net";
import { join } from "node:path";
import Database from "better-sqlite3";
import { expect, onTestFinished } from "vitest";
import { openLedger } from "../../src/api/library.js";
import { sha256 } from "../../src/ledger/crypto.js";
import { openStore } from "../../src/ledger/stores/open.js";
import { allLedgers, ledgerFolder, pinnedStore } from "../../src/services/project/home.js";
import { attachStore } from "../../src/services/project/joining.js";
import { unwrap } from "../../src/services/result.js";
import { runCli, temporaryPlace } from "../support/company.js";

export const READ = { agent: "clerk", action: "stock.read", resource: "books/1" };

export const refund = (order, amount = 10) => ({
  agent: "clerk",
  action: "order.refund",
  args: { order: `${order}`, amount, currency: "EUR" },
});

/** Needs approval, and keeps its body as a payload. */
export const mail = (body) => ({
  agent: "clerk",
  action: "mail.send",
  args: { to: ["reader@example.org"], subject: "Your order", body },
});

export const BLOCKED = { verdict: "block", reason: "ledger_fault" };

export const refused = (exit, words) => ({ exit, stderr: expect.stringContaining(words) });

export function alter(path, statement) {
  const db = new Database(path);
  db.exec(statement);
  db.close();
}

export const newName = () => `test-${randomUUID().slice(0, 13)}`;
export const newFile = () => join(temporaryPlace().dir, "log.db");
export const newSqliteUrl = () => `sqlite:${newFile()}`;
export const payloadAt = (position, text) => ({ position, hash: sha256(text), text });

export const folderOf = ({ home }) => ledgerFolder(home, allLedgers(home)[0]);
export const urlOf = (place) => pinnedStore(folderOf(place)).url.url;

export async function opened(url, create = true) {
  const store = await openStore(url, create);
  onTestFinished(() => store.close());
  return store;
}

export const recordsIn = async (url) => (await opened(url, false)).read(0, 1_000_000);

export async function ledgerAt(place, clock) {
  const ledger = await openLedger({ dir: place.dir, home: place.home, clock });
  onTestFinished(() => ledger.close());
  return ledger;
}

/** With a home of its own. */
export async function anotherMachine(store, clock) {
  const place = temporaryPlace();
  await unwrap(attachStore({ ...place, store, clock }));
  return {
    ...place,
    ledger: await ledgerAt(place, clock),
    cli: (...words) => runCli(place, words),
  };
}

/** Stands between a client and the server in `url`, and fails as a network does. */
export async function relayTo(url) {
  const { hostname, port } = new URL(url);
  const sockets = new Set();
  const relay = {
    /** "open", "down" (hangs up), "silent" (accepts, and passes nothing) or "one-way". */
    state: "open",
    cut() {
      for (const socket of sockets) socket.destroy();
    },
  };
  const server = createServer((client) => {
    if (relay.state === "down") return client.resetAndDestroy();
    const upstream = connect(Number(port), hostname);
    // A connection that has lost bytes stays dead, as one to a vanished host does.
    let isBroken = false;
    for (const [from, to] of [
      [client, upstream],
      [upstream, client],
    ]) {
      sockets.add(from.setNoDelay());
      from.on("error", () => {});
      from.on("close", () => sockets.delete(from) && !isBroken && to.destroy());
      from.on("data", (bytes) => {
        isBroken ||= relay.state === "silent";
        if (relay.state === "one-way" && from === upstream) {
          relay.state = "open";
          relay.cut();
        } else if (!isBroken) to.write(bytes);
      });
    }
  });
  // A vanished host does not answer a goodbye either.
  server.allowHalfOpen = true;
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  onTestFinished(() => {
    relay.cut();
    server.close();
  });
  const through = url.replace(`${hostname}:${port}`, `127.0.0.1:${server.address().port}`);
  return Object.assign(relay, { url: through });
}
