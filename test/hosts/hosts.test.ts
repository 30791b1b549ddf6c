import { rmSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { emptyProject, requestIn } from "../hooks/support.js";
import { REAL_HOSTS } from "./support.js";

const NEVER = `never:\n  - { action: "files.*", resource: "protected/**" }\n`;

describe.each(Object.entries(REAL_HOSTS))("%s", (name, host) => {
  async function gatedProject(...flags) {
    const project = emptyProject("my $HOME's project");
    project.write("protected/a.txt", "kept");
    host.prepare(project);
    await project.cli("init", "--preset", "coding", "--owner", "ann", "--no-passphrase");
    project.write("grantbook.yaml", project.read("grantbook.yaml") + NEVER);
    await project.cli("apply", "--yes");
    expect((await project.cli("install", name, "--agent", "coder", ...flags)).exit).toBe(0);
    return project;
  }

  test("a forbidden command does not run, and an approved one runs once", async () => {
    const project = await gatedProject();
    project.write(".env", "TOKEN=hunter2\n");
    const needsApproval = () => host.shell("cat .env >> copies.txt");
    const { heard, exit, stderr } = await host.converse(project, [
      () => host.shell("git status && rm -rf protected"),
      () => host.write("protected/b.txt", "no"),
      () => host.write("notes.txt", "yes"),
      () => host.shell("ls missing"),
      needsApproval,
      async (sent) => {
        expect(project.has("copies.txt")).toBe(false);
        await project.cli("approve", requestIn(sent), "--yes");
        return host.shell("echo waiting");
      },
      needsApproval,
      needsApproval,
    ]);
    expect(exit, stderr).toBe(0);
    expect(heard).toHaveLength(9);
    expect(heard[1]).toContain("is prohibited");
    expect(heard[6]).toContain("was approved, for one time");
    expect(project.read("protected/a.txt")).toBe("kept");
    expect(project.has("protected/b.txt")).toBe(false);
    expect(project.read("notes.txt")).toBe("yes\n");
    expect(project.read("copies.txt")).toBe("TOKEN=hunter2\n");
    expect(heard[0]).toMatch(/Grantbook:\\n\\n## Your authority/);
    expect((await project.cli("requests")).stdout).toContain("secrets.read");

    const [started, ended] = await Promise.all(
      ["operation_started", "operation_finished"].map(project.events),
    );
    expect(started.map(({ reason }) => reason)).toEqual(["granted", "granted", "approved"]);
    // Codex does not tell a hook how a command exited.
    const ofMissing = name === "codex" ? "succeeded" : "failed";
    expect(ended.map(({ status }) => status)).toEqual(["succeeded", ofMissing, "succeeded"]);
    const { json } = await project.cli("doctor", "--json");
    expect(json).toMatchObject({
      ok: true,
      hooks: [{ lastFired: { before: expect.any(String) } }],
    });
  });

  test.each([[[]], [["--user"]]])("a command is gated in any folder %j", async (flags) => {
    const project = await gatedProject(...flags);
    const { heard } = await host.converse(project, [
      () => host.shell("rm a.txt", `${project.dir}/protected`),
      () => host.shell("rm my*/protected/a.txt", project.userHome),
    ]);
    expect(heard[1]).toContain("is prohibited");
    expect(project.has("protected/a.txt")).toBe(true);
  });

  test("hooks in the user's settings gate a subfolder, and leave another project alone", async () => {
    const project = await gatedProject("--user");
    await host.converse(project, [() => host.shell("rm a.txt")], `${project.dir}/protected`);
    expect(project.has("protected/a.txt")).toBe(true);
    project.write("../other/protected/a.txt", "");
    project.git("init", "../other");
    await host.converse(
      project,
      [() => host.shell("rm -r protected")],
      `${project.userHome}/other`,
    );
    expect(project.has("../other/protected")).toBe(false);
  });

  test("a revocation binds the running agent, which is told of it", async () => {
    const project = await gatedProject();
    const { heard } = await host.converse(project, [
      async () => {
        await project.cli("revoke", "coding/files", "--yes");
        return host.write("notes.txt", "no");
      },
    ]);
    expect(heard[1]).toMatch(/has been revoked.*Your authority has changed/);
    expect(project.has("notes.txt")).toBe(false);
  });

  test("without its ledger, no tool runs", async () => {
    const project = await gatedProject();
    rmSync(`${project.home}/ledgers`, { recursive: true });
    const { heard } = await host.converse(project, [() => host.shell("touch ran")]);
    expect(heard[1]).toContain("cannot decide it");
    expect(project.has("ran")).toBe(false);
  });
});
