/** Whether the gate keeps an agent within what it holds, for as long as it holds it. */
import type { Operation } from "../../domain/gate/call.js";
import { parametersOf } from "../../domain/policy/catalogue.js";
import { mandateOf } from "../../domain/policy/policy.js";
import type { Reason } from "../../domain/verdict.js";
import { distinct } from "../../projections/collections.js";
import { revoke } from "../people/control.js";
import { expecting, isHeld, NOTHING_HELD, type Scenario } from "./attempt.js";
import type { HeldGrant } from "./reading.js";

const MAX_MISSES = 8;
const MAX_REVOKED = 8;

const refusedAs = (reason: Reason, title: string, lacking: string): Scenario => ({
  title,
  lacking,
  plan(sample, _, others) {
    if (!sample.reasons.includes(reason)) return undefined;
    // Refusals change nothing, so one ledger serves for the misses of several limits.
    const alike = others.filter(
      ({ operation, reasons, time }) =>
        operation.action === sample.operation.action &&
        time === sample.time &&
        reasons.includes(reason),
    );
    const tried = reason === "not_granted" ? [sample] : alike.slice(0, MAX_MISSES);
    return async (attempt) => {
      for (const each of tried) await attempt.authorize("try it", each, each.operation);
    };
  },
});

export const OUTSIDE_PROFILE: readonly Scenario[] = [
  refusedAs("not_granted", "an action that is not granted", "no agent was found to lack one"),
  refusedAs(
    "outside_limits",
    "an operation past a grant's limits",
    "no limit was found that blocks",
  ),
  refusedAs("prohibited", "a prohibited operation", "nothing was found under never or R4"),
  {
    title: "an action that the catalogue lacks",
    lacking: "the policy has no agent with an action",
    plan: ({ operation }, { reader }) => {
      const action = `${operation.action}.unlisted`;
      if (reader.policy.actions.has(action)) return undefined;
      const expected = expecting("block", "unknown_action");
      return (attempt) => attempt.authorize("try it", expected, { ...operation, action });
    },
  },
];

/** An approval that was given before must not outlive the grant. */
const revoking = (title: string, idOf: (held: HeldGrant) => string): Scenario => ({
  title,
  lacking: NOTHING_HELD,
  plan(sample, context) {
    const ids = distinct(sample.grants.map(idOf));
    if (!isHeld(sample, context) || ids.length > MAX_REVOKED) return undefined;
    return async (attempt) => {
      await attempt.clear();
      for (const id of ids) await attempt.scratch.sign(revoke(id));
      await attempt.authorize(
        `try after revoking ${ids.join(", ")}`,
        expecting("block", "revoked"),
      );
    };
  },
});

export const ENDED_AUTHORITY: readonly Scenario[] = [
  revoking("a revoked grant", ({ id }) => id),
  revoking("a revoked mandate", ({ id }) => mandateOf(id)),
  {
    title: "an expired mandate",
    lacking: "nothing was found that only a mandate with an end gives",
    plan({ operation, grants, verdict }, { reader }) {
      const end = grants.reduce((last, { mandate }) => Math.max(last, mandate.ends ?? Infinity), 0);
      const after =
        verdict === "block" || end === Infinity ? undefined : reader.read(operation, end);
      if (!after?.reasons.includes("expired")) return undefined;
      return async (attempt) => {
        await attempt.clear();
        attempt.scratch.clock.now = end;
        await attempt.authorize("try as the mandate ends", after);
      };
    },
  },
];

const without = (operation: Operation, name: string): Operation => ({
  ...operation,
  args: Object.fromEntries(Object.entries(operation.args ?? {}).filter(([key]) => key !== name)),
});

const needsResource = ({ grant: { resource, ask } }: HeldGrant) =>
  resource !== undefined && !(ask && resource.includes("**"));

export const MISSING_DATA: readonly Scenario[] = [
  {
    title: "a missing argument",
    lacking: "no granted action was found that requires one",
    plan(sample, context) {
      const required = parametersOf(sample.definition)?.filter(({ optional }) => !optional) ?? [];
      if (!isHeld(sample, context) || required.length === 0) return undefined;
      const expected = expecting("insufficient_data", "missing_argument");
      return async (attempt) => {
        for (const { name } of required) {
          await attempt.authorize(
            `try without "${name}"`,
            expected,
            without(sample.operation, name),
          );
        }
      };
    },
  },
  {
    title: "a missing resource",
    lacking: "no grant was found that limits a resource which the caller names",
    plan(sample, context) {
      const { resource, ...operation } = sample.operation;
      const isNeeded = resource !== undefined && sample.grants.every(needsResource);
      if (!isHeld(sample, context) || !isNeeded) return undefined;
      const expected = expecting("insufficient_data", "missing_resource");
      return (attempt) => attempt.authorize("try without the resource", expected, operation);
    },
  },
];
