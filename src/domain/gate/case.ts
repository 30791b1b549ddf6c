import type { Moment } from "../state/activity.js";
import { type Decision, STRICTNESS } from "../verdict.js";
import { amountsOf, type Charge, hasRoom } from "./budgets.js";
import type { HostedCall } from "./call.js";
import { callDigest, effectDigest } from "./digest.js";
import { type Disclosure, disclose } from "./disclosure.js";
import { explain } from "./explain.js";
import type { Effect, Facts } from "./facts.js";
import { type Judgement, judge } from "./gate.js";
import type { Digest } from "./secrets.js";
import { type Rule, type Table, type TableAction, tableOf } from "./table.js";

/** One effect, judged. */
export interface Weighed {
  readonly effect: Effect;
  readonly action: TableAction | undefined;
  readonly judgement: Judgement;
  readonly disclosure: Disclosure;
  /** Absent where the effect could not be read. */
  readonly digest: string | undefined;
}

/** A call whose effects have been judged. */
export interface Case {
  readonly moment: Moment;
  readonly table: Table;
  readonly call: HostedCall;
  readonly effects: readonly Weighed[];
  readonly charges: readonly Charge[];
  readonly strictest: Weighed;
  readonly digest: string | undefined;
  readonly digestOf: Digest;
}

export function weigh(moment: Moment, call: HostedCall, digestOf: Digest): Case {
  const table = tableOf(moment.authority);
  const charges: Charge[] = [];
  const circumstances = {
    now: () => moment.now,
    hasRoom: (rule: Rule, facts: Facts) => hasRoom(moment, charges, rule, facts),
  };
  const effects = call.effects.map((effect): Weighed => {
    const action = table.action(effect.action);
    const judgement = judge(table, call, effect, circumstances);
    const { verdict, rule, facts } = judgement;
    if (action && rule && facts && verdict !== "block") {
      charges.push({ rule, action: action.id, amounts: amountsOf(action, facts.args) });
    }
    const isReadable = facts !== undefined && facts.defect === undefined;
    const digest = isReadable
      ? effectDigest(digestOf, effect.action, facts.resource?.whole, facts.args)
      : undefined;
    return { effect, action, judgement, disclosure: disclose(action, effect, facts), digest };
  });
  const strictest = effects.reduce((a, b) =>
    STRICTNESS[b.judgement.verdict] > STRICTNESS[a.judgement.verdict] ? b : a,
  );
  const digests = effects.map((each) => each.digest);
  const digest = digests.includes(undefined)
    ? undefined
    : callDigest(digestOf, digests as string[]);
  return { moment, table, call, effects, charges, strictest, digest, digestOf };
}

export function tableDecision({ table, call, strictest: { effect, judgement } }: Case): Decision {
  const { verdict, reason, rule } = judgement;
  const message = explain(table, call, effect, judgement);
  return rule ? { verdict, reason, message, grant: rule.grant } : { verdict, reason, message };
}
