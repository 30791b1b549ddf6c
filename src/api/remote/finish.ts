/** Reporting to a server, which takes whatever it is told as the agent's word. */
import { setTimeout as sleep } from "node:timers/promises";
import { MASK } from "../../domain/gate/secrets.js";
import { parametersOf } from "../../domain/policy/catalogue.js";
import { MINUTE, SECOND } from "../../domain/policy/values.js";
import { orThrow } from "../../domain/refusal.js";
import type { Authority } from "../../domain/state/authority.js";
import { type Difference, excerpted, type Observation } from "../../domain/state/expectation.js";
import { listed } from "../../domain/text.js";
import { elapsed } from "../../ledger/elapsed.js";
import {
  errorOf,
  type FinishOptions,
  keepable,
  type Own,
  readReport,
} from "../../services/operations/finish.js";
import type { Finished, OwnReadback } from "../../services/operations/readback.js";
import type { RemoteGateway } from "./gateway.js";

const LONGEST_WAIT = MINUTE;

function report({ client }: RemoteGateway, id: unknown, options: FinishOptions): Promise<Finished> {
  const { status, result, error, wait } = options;
  const body = {
    status,
    ...(result !== undefined && { result: keepable(result) }),
    ...(error !== undefined && { error: errorOf(error) }),
    ...(wait !== undefined && { wait: Math.min(Math.ceil(wait), LONGEST_WAIT) }),
  };
  return client.post(["operations", id, "finish"], body, { timeout: 2 * LONGEST_WAIT });
}

async function watch(readback: OwnReadback, authority: Authority, within = 0) {
  const deadline = elapsed() + within;
  let seen: Observation | undefined;
  for (let pause = 50; ; pause = Math.min(2 * pause, 5 * SECOND)) {
    const latest = await readback(authority);
    if (seen?.outcome !== "mismatched" || latest.outcome !== "unreadable") seen = latest;
    const left = deadline - elapsed();
    if (seen.outcome === "verified" || seen.outcome === "claimed" || left <= 0) return seen;
    await sleep(Math.min(pause, left));
  }
}

/** What stands in a secret's place is as secret as what was expected there. */
function disclosable({ actions }: Authority, { effects }: Finished, difference: Difference) {
  const isSecret = effects.some(({ action }) => {
    const definition = actions.get(action);
    const parameters = definition && parametersOf(definition);
    return parameters?.some(({ name, type }) => name === difference.at && type === "secret");
  });
  return isSecret ? { at: difference.at, expected: MASK, observed: MASK } : excerpted(difference);
}

/**
 * A caller's own readback cannot prove a success. It can withdraw one: what does not match is
 * reported as `unknown`, so that a person looks and nothing repeats it. `noEffect` is not sent.
 */
export async function finishRemotely(
  gateway: RemoteGateway,
  id: unknown,
  options: FinishOptions,
  own: Own = {},
): Promise<Finished> {
  orThrow(readReport(options, own.within));
  if (own.readback === undefined || options.status !== "succeeded")
    return report(gateway, id, options);
  const { authority } = (await gateway.head()).table;
  const { outcome, differences, problem } = await watch(own.readback, authority, own.within);
  if (outcome !== "mismatched")
    return { ...(problem && { problem }), ...(await report(gateway, id, options)) };
  const names = differences?.map(({ at }) => at) ?? [];
  const error = `The tool succeeded, but the agent's own readback ${names.length > 0 ? `differs in ${listed(names, "and")}` : "did not find it"}.`;
  const finished = await report(gateway, id, { ...options, status: "unknown", error });
  return {
    ...finished,
    outcome,
    ...(problem && { problem }),
    ...(differences && {
      differences: differences.map((each) => disclosable(authority, finished, each)),
    }),
  };
}
