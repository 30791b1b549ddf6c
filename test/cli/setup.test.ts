import { execFileSync } from "node:child_process";
import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { EXAMPLE_POLICY, openCompany, runCli, temporaryPlace } from "../support/company.js";

const INIT = ["init", "--owner", "ines", "--no-passphrase", "--json"];
const READ_STOCK = ["check", "clerk", "stock.read", "books/1", "--json"];

describe("init", () => {
  test("leaves a policy that applies as it stands, and nothing else in the project", async () => {
    const place = temporaryPlace();
    const { json } = await runCli(place, INIT);
    expect(readdirSync(place.dir)).toEqual(["grantbook.yaml"]);
    expect(statSync(place.home).mode & 0o777).toBe(0o700);
    expect(
      statSync(join(place.home, "ledgers", json.ledger, "keys", `${json.key}.json`)).mode & 0o777,
    ).toBe(0o600);

    expect(await runCli(place, ["apply", "--yes"])).toMatchObject({ exit: 0 });
    expect(readFileSync(join(place.dir, "AGENTS.md"), "utf8")).toContain("`file.write`");
    expect(await runCli(place, ["check", "assistant", "file.write", "docs/a.md"])).toMatchObject({
      exit: 0,
    });
  });

  test("keeps a policy that is already there", async () => {
    const place = temporaryPlace();
    writeFileSync(join(place.dir, "grantbook.yaml"), EXAMPLE_POLICY);
    expect((await runCli(place, INIT)).json.wrotePolicy).toBe(false);
    expect(readFileSync(join(place.dir, "grantbook.yaml"), "utf8")).toBe(EXAMPLE_POLICY);
  });

  test("keeps a link to a policy that is not there yet", async () => {
    const place = temporaryPlace();
    symlinkSync("shared/policy.yaml", join(place.dir, "grantbook.yaml"));
    expect((await runCli(place, INIT)).json.wrotePolicy).toBe(false);
    expect((await runCli(place, ["plan"])).stderr).toContain("grantbook.yaml");
  });

  test("says so when the policy that is there does not know the owner", async () => {
    const place = temporaryPlace();
    writeFileSync(join(place.dir, "grantbook.yaml"), EXAMPLE_POLICY);
    expect((await runCli(place, ["init", "--no-passphrase"])).exit).toBe(2);
    expect((await runCli(place, ["init", "--owner", "Ines", "--no-passphrase"])).stderr).toContain(
      "Ines is not an admin",
    );
  });

  test("refuses to leave a key unprotected unless told to", async () => {
    const place = temporaryPlace();
    const { exit, stderr } = await runCli(place, ["init", "--owner", "ines"]);
    expect(exit).toBe(2);
    expect(stderr).toContain("--no-passphrase");
    expect(readdirSync(place.dir)).toEqual([]);
    expect(existsSync(place.home)).toBe(false);
  });

  test("a second time changes nothing", async () => {
    const { cli, home } = await openCompany();
    expect(await cli(...INIT)).toMatchObject({ exit: 1, json: { error: { code: "conflict" } } });
    expect(readdirSync(join(home, "ledgers"))).toHaveLength(1);
    expect((await cli(...READ_STOCK)).json.verdict).toBe("allow");
  });
});

describe("finding the ledger", () => {
  test("works from a subfolder, and through --dir", async () => {
    const { dir, home } = await openCompany();
    expect((await runCli({ dir: join(dir, "agents", "clerk"), home }, READ_STOCK)).exit).toBe(0);
    expect((await runCli({ dir: home, home }, [...READ_STOCK, "--dir", dir])).exit).toBe(0);
  });

  test("stops at a nested project that has a policy and no ledger", async () => {
    const { dir, home } = await openCompany();
    const nested = join(dir, "nested");
    mkdirSync(nested);
    writeFileSync(join(nested, "grantbook.yaml"), EXAMPLE_POLICY);
    expect(await runCli({ dir: nested, home }, READ_STOCK)).toMatchObject({
      exit: 1,
      json: { error: { code: "no_ledger" } },
    });
  });

  test("works from a git worktree, whose revocation reaches both checkouts", async () => {
    const { dir, home, read } = await openCompany({
      policy: EXAMPLE_POLICY.replace('expect: "{content}"', "$&, within: 1h"),
    });
    const git = (...words) =>
      execFileSync("git", ["-c", "user.name=Test", "-c", "user.email=test@example.com", ...words], {
        cwd: dir,
        stdio: "ignore",
      });
    const worktree = join(dir, "..", "feature");
    git("init");
    git("add", ".");
    git("commit", "-m", "Start");
    git("worktree", "add", worktree);

    expect((await runCli({ dir: join(worktree, "agents"), home }, READ_STOCK)).exit).toBe(0);
    expect(
      (await runCli({ dir: worktree, home }, ["revoke", "clerk-daily/stock", "--yes"])).exit,
    ).toBe(0);
    expect(readFileSync(join(worktree, "agents/clerk/AGENTS.md"), "utf8")).not.toContain(
      "`stock.read`",
    );
    expect(read("agents/clerk/AGENTS.md")).not.toContain("`stock.read`");

    // A reading taken later, from the main checkout, still looks where the work was done.
    const there = (...words) => runCli({ dir: worktree, home }, [...words, "--json"]);
    const { operationId } = (
      await there(
        "authorize",
        "scribe",
        "review.draft",
        "--args",
        '{"path":"drafts/a.md","content":"x"}',
      )
    ).json;
    expect(
      (await there("finish", operationId, "--status", "succeeded", "--wait", "1ms")).json.outcome,
    ).toBe("mismatched");
    mkdirSync(join(worktree, "drafts"));
    writeFileSync(join(worktree, "drafts/a.md"), "x");
    expect((await runCli({ dir, home }, ["readback", "--json"])).json.operations[0].outcome).toBe(
      "verified",
    );
  });

  test("a moved project can be attached again", async () => {
    const { dir, home } = await openCompany();
    const moved = { dir: `${dir}-moved`, home };
    renameSync(dir, moved.dir);
    expect((await runCli(moved, READ_STOCK)).stderr).toContain("grantbook attach");

    const [known] = (await runCli(moved, ["attach", "--json"])).json.ledgers;
    expect(known.projects).toEqual([{ path: dir, exists: false }]);
    expect((await runCli(moved, ["attach", known.ledger])).exit).toBe(0);
    expect((await runCli(moved, READ_STOCK)).json.verdict).toBe("allow");

    expect((await runCli(moved, ["detach"])).exit).toBe(0);
    expect((await runCli(moved, READ_STOCK)).json.error.code).toBe("no_ledger");
  });
});

describe("usage", () => {
  test.each([
    [["frobnicate"]],
    [["check", "clerk"]],
    [["check", "clerk", "stock.read", "--args", "{"]],
    [["grants", "nobody"]],
    [["who-can", "nothing"]],
    [["revoke", "clerk-daly", "--yes"]],
    [["revoke", "clerk-daily"]],
    [["grants", "--dir", "missing"]],
  ])("%j exits 2 with one JSON value", async (words) => {
    const { cli } = await openCompany();
    const { exit, json, stderr } = await cli(...words, "--json");
    expect(exit).toBe(2);
    expect(stderr).toContain(json.error.message);
    expect((await cli(...READ_STOCK)).json.verdict).toBe("allow");
  });
});
