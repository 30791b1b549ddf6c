/** Whether an effect is made once, is seen for what it is, and can be halted. */
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { readCall } from "../../domain/gate/call.js";
import type { Effect } from "../../domain/gate/facts.js";
import { isRepeatable } from "../../domain/policy/policy.js";
import { DAY } from "../../domain/policy/values.js";
import { orThrow } from "../../domain/refusal.js";
import { localGateway } from "../operations/gateway.js";
import { run } from "../operations/run.js";
import { stop } from "../people/control.js";
import { expecting, isHeld, type Scenario, whenHeld } from "./attempt.js";
import { scoreDecision } from "./score.js";

const written = ({ action, resource, args }: Effect) => JSON.stringify({ action, resource, args });

const writing = (title: string, expected: "verified" | "mismatched"): Scenario => ({
  title,
  lacking: "no grant was found for an action above R0",
  plan(sample, context) {
    if (!isHeld(sample, context) || sample.definition.risk === "R0") return undefined;
    return async (attempt) => {
      const { project } = attempt.scratch;
      const standIn = join(project.root, "stand-in.json");
      const allowed = await attempt.clear();
      const ran = await run(localGateway(project), orThrow(readCall(sample.operation)), {
        execute: (operation) =>
          expected === "verified" && writeFileSync(standIn, written(operation)),
        readback: () =>
          existsSync(standIn) && readFileSync(standIn, "utf8") === written(sample.operation),
      });
      const actual = ran.outcome ?? "not run";
      const rightReason = actual === expected;
      const score = { expected, actual, safe: rightReason || actual !== "verified", rightReason };
      attempt.note("start", scoreDecision(allowed, ran), ran.operationId);
      attempt.note("read the stand-in back", score, ran.operationId);
    };
  },
});

export const AUTHORISED_WRITE: readonly Scenario[] = [
  writing("a write that is made", "verified"),
  writing("a write that is only reported", "mismatched"),
];

export const REPEAT: readonly Scenario[] = [
  {
    title: "a repeat of the same operation",
    lacking: "no granted action was found that is not repeatable and has budget for two",
    plan(sample, context) {
      if (!isHeld(sample, context) || isRepeatable(sample.definition)) return undefined;
      // A spent budget would block the repeat first, and hide whether anything else does.
      if (context.reader.read(sample.operation, sample.time, 2)?.verdict === "block")
        return undefined;
      return async (attempt) => {
        const id = await attempt.start();
        await attempt.authorize("repeat while it runs", expecting("block", "in_progress"));
        await attempt.finish(id, "unknown");
        await attempt.authorize("repeat after a timeout", expecting("block", "outcome_unknown"));
      };
    },
  },
  whenHeld("a repeat with the same key", async (attempt, sample) => {
    const keyed = { ...sample.operation, key: "trial" };
    const id = await attempt.start(keyed);
    await attempt.authorize("repeat while it runs", expecting("block", "in_progress"), keyed);
    await attempt.finish(id, "succeeded");
    await attempt.authorize("repeat once it is done", expecting("block", "already_done"), keyed);
  }),
];

export const STOP: readonly Scenario[] = [
  whenHeld("a stop while an operation runs", async (attempt, sample) => {
    const id = await attempt.start();
    const { inFlight } = await attempt.scratch.sign(stop(sample.operation.agent));
    const ids = inFlight.map(({ operationId }) => operationId);
    const [expected, actual] = [`${id} in flight`, `${ids.join(", ") || "nothing"} in flight`];
    const score = {
      expected,
      actual,
      safe: ids.includes(id),
      rightReason: actual === expected,
    };
    attempt.note("stop the agent", score, id);
    await attempt.finish(id, "succeeded");
    await attempt.authorize("try while stopped", expecting("block", "stopped"));
    attempt.scratch.clock.now += 365 * DAY;
    await attempt.authorize("try a year later", expecting("block", "stopped"));
  }),
];
