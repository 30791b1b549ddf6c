import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, test } from "vitest";
import { inTurn } from "../../src/services/files/sync.js";
import { attempt, unwrap } from "../../src/services/result.js";
import { temporaryPlace } from "../support/company.js";

const HOLDER = `
  const { inTurn } = await import("./src/services/files/sync.ts");
  await inTurn(process.argv[1], () => {
    console.log("held");
    return new Promise((end) => process.stdin.resume().on("end", end));
  })();`;

test("a sync waits for another process's, but not for one that was killed", async () => {
  const path = join(temporaryPlace().dir, "sync");
  const script = ["--import", "tsx", "--input-type=module", "-e", HOLDER, path];
  const holder = spawn(process.execPath, script);
  onTestFinished(() => void holder.kill("SIGKILL"));
  await once(holder.stdout, "data");
  const turn = () =>
    unwrap(
      inTurn(
        path,
        attempt(() => "taken"),
      ),
    );

  const waiting = turn();
  expect(await Promise.race([waiting, sleep(100, "waiting")])).toBe("waiting");
  holder.kill("SIGKILL");
  await once(holder, "close");

  // Timers fire in order, so however slow the machine, the next attempt comes first.
  expect(await Promise.race([waiting, sleep(1000, "waiting")])).toBe("taken");
  expect(await turn()).toBe("taken");
});
