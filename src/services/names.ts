import * as E from "fp-ts/lib/Either.js";
import type { Policy } from "../domain/policy/policy.js";
import { type Decided, GrantbookError, refuse } from "../domain/refusal.js";
import { quoted, suggestion } from "../domain/text.js";

function known(kind: string, ids: ReadonlyMap<string, unknown>, name: string): Decided<string> {
  const id = String(name).normalize();
  if (ids.has(id)) return E.right(id);
  return refuse("not_found", `There is no ${kind} ${quoted(id)}.${suggestion(id, ids.keys())}`);
}

export const knownAgent = ({ agents }: Policy, name: string) => known("agent", agents, name);

export const knownAction = ({ actions }: Policy, name: string) => known("action", actions, name);

/** The holder of an agent's token can name that agent, or none. */
export function checkOwn(holder: string | undefined, named: unknown): void {
  if (holder === undefined || (named ?? holder) === holder) return;
  if (typeof named === "string" && named.normalize() === holder) return;
  throw new GrantbookError(
    "forbidden",
    `This token is ${holder}'s, and speaks for no other agent.`,
  );
}
