/** What a store on a server must do when the network fails. A hang fails by the test's timeout. */
import { execFile } from "node:child_process";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { describe, expect, test } from "vitest";
import { appendSurely } from "../../src/ledger/append.js";
import { BUILT_LIBRARY, openCompany, runCli, temporaryPlace } from "../support/company.js";
import { BLOCKED, folderOf, ledgerAt, opened, READ, recordsIn, relayTo } from "./support.js";

const NEVER = 600_000;

const filesUnder = (folder) =>
  readdirSync(folder, { recursive: true })
    .map((name) => join(folder, name))
    .filter((path) => statSync(path).isFile());

/** `withPassword` gives a URL the password `s3cret/pass`, in a form that the server accepts. */
export function outages(newUrl, withPassword) {
  describe("when the network fails", () => {
    test.each(["down", "silent"])("blocks everyone while it is %s, and recovers", async (state) => {
      const relay = await relayTo(newUrl());
      const company = await openCompany({ store: relay.url });
      relay.state = state;
      if (state === "down") relay.cut();
      const ledgers = [company.ledger, await ledgerAt(company)];
      const calls = ledgers.flatMap((ledger) => [
        ledger.check(READ),
        ...Array.from({ length: 3000 }, () => ledger.authorize(READ)),
      ]);
      for (const decision of await Promise.all(calls)) expect(decision).toMatchObject(BLOCKED);
      relay.state = "open";
      for (const ledger of ledgers) {
        const verdict = async () => (await ledger.authorize(READ)).verdict;
        await expect.poll(verdict, { timeout: 10_000 }).toBe("allow");
      }
    });

    test("does not fail for a connection that dropped while idle", async () => {
      const relay = await relayTo(newUrl());
      const { ledger } = await openCompany({ store: relay.url });
      for (let round = 0; round < 3; round++) {
        relay.cut();
        expect(await ledger.authorize(READ)).toMatchObject({ verdict: "allow" });
      }
    });

    test("finds an append whose answer was lost with the connection", async () => {
      const relay = await relayTo(newUrl());
      const store = await opened(relay.url);
      await store.append(0, ["first"], []);
      relay.state = "one-way";
      expect(await appendSurely(store, { expected: 1, records: ["a", "b"], payloads: [] })).toBe(
        true,
      );
      expect(relay.state).toBe("open");
      expect(await store.read(0, 10)).toEqual(["first", "a", "b"]);
    });

    test("tells of a new record, also after the connection has dropped", async () => {
      const url = newUrl();
      const relay = await relayTo(url);
      const [writer, reader] = [await opened(url), await opened(relay.url)];
      for (let position = 0; position < 2; position++) {
        for (let settling = 0; settling < 4; settling++) await reader.changed(100);
        let isTold = false;
        const told = reader.changed(NEVER).then(() => {
          isTold = true;
        });
        await writer.read(0, 1);
        expect(isTold).toBe(false);
        await writer.append(position, ["news"], []);
        await told;
        relay.cut();
      }
    });

    test("lets a process end, with the server answering or silent", async () => {
      const relay = await relayTo(newUrl());
      const { dir, home, cli } = await openCompany({ store: relay.url });
      const script = `
        import { openLedger } from ${JSON.stringify(BUILT_LIBRARY)};
        const ledger = await openLedger(${JSON.stringify({ dir, home })});
        const mail = { agent: "clerk", action: "stock.delete", resource: "books/1" };
        console.log((await ledger.authorize(mail, { wait: 300 })).verdict);
        await ledger.close();
        setTimeout(() => console.log("still running"), 2000).unref();`;
      const run = () =>
        promisify(execFile)(process.execPath, ["--input-type=module", "-e", script]);
      expect(await run()).toEqual({ stdout: "needs_approval\n", stderr: "" });
      relay.state = "silent";
      const [library, command] = await Promise.all([
        run(),
        cli("authorize", "clerk", "stock.read", "books/1", "--json"),
      ]);
      expect(library).toEqual({ stdout: "block\n", stderr: "" });
      expect(command).toMatchObject({ exit: 3, json: BLOCKED });
    });

    test("keeps the password in one private file, and out of everything else", async () => {
      const relay = await relayTo(withPassword(newUrl()));
      const [first, second] = [temporaryPlace(), temporaryPlace()];
      const answers = [];
      const run = async (place, ...words) => {
        answers.push(await runCli(place, [...words, "--json"], { env: { DEBUG: "*" } }));
        return answers.at(-1).exit;
      };
      const init = ["init", "--owner", "ines", "--no-passphrase", "--store"];
      const moved = relay.url.replace("ledger=", "ledger=moved-");
      expect(await run(first, ...init, relay.url)).toBe(0);
      expect(await run(second, ...init, relay.url)).toBe(1);
      expect(await run(first, "backup", relay.url.replace("ledger=", "ledger=backup-"))).toBe(0);
      expect(await run(first, "migrate", "--to", moved, "--yes")).toBe(0);
      expect(await run(second, "attach", "--store", relay.url)).toBe(1);
      expect(await run(second, "attach", "--store", moved)).toBe(0);
      expect((await recordsIn(moved)).join()).not.toContain("s3cret");
      expect(await run(second, "verify", moved)).toBe(0);
      relay.state = "down";
      expect(await run(second, "authorize", "clerk", "stock.read")).toBe(3);
      expect(await run(second, "restore", relay.url)).toBe(1);
      for (const command of ["log", "why op_1", "verify", "export", "checkpoint"]) {
        expect(await run(second, ...command.split(" "))).toBe(1);
        const { json, stderr } = answers.at(-1);
        expect(stderr).toMatch(/:\/\/127\.0\.0\.1:\S+ledger=moved-\S+ cannot be used/);
        if (command !== "export") expect(json.error.code).toBe("ledger_fault");
      }
      expect(JSON.stringify(answers)).not.toContain("s3cret");
      for (const place of [first, second]) {
        const files = [...filesUnder(place.dir), ...filesUnder(place.home)];
        const address = join(folderOf(place), "ledger.json");
        expect(files.filter((path) => readFileSync(path).includes("s3cret"))).toEqual([address]);
        expect(statSync(address).mode & 0o777).toBe(0o600);
      }
    });
  });
}
