import { join } from "node:path";
import { getSQLiteEventStore, sqliteConnection } from "@event-driven-io/emmett-sqlite";
import { scratchFolder } from "./workload.js";

/** On one shared connection, which is its fastest form. */
export function openEmmett() {
  const fileName = join(scratchFolder(), "emmett.db");
  const connection = sqliteConnection({ fileName });
  const store = getSQLiteEventStore({
    fileName,
    connectionOptions: { singleton: true, connection },
  });
  let version;
  return {
    store,
    async append(events) {
      const options = version === undefined ? undefined : { expectedStreamVersion: version };
      version = (await store.appendToStream("ledger", events, options)).nextExpectedStreamVersion;
    },
    close: () => connection.close(),
  };
}

/** About the size of one of Grantbook's records. */
export const eventOf = (request) => ({
  type: "Decided",
  data: {
    ...request,
    verdict: "allow",
    grant: `${request.agent}-work/g1`,
    digest: "d".repeat(43),
    previous: "p".repeat(64),
  },
});
