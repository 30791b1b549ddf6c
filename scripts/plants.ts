/** The bugs that `plant-bugs.ts` plants. Each replaces text that occurs once in its file. */

export interface Plant {
  readonly bug: string;
  /** Under src/. */
  readonly file: string;
  readonly change: readonly [sound: string, broken: string];
  /** Under test/, without its ending. */
  readonly test: string;
}

const GATE: readonly Plant[] = [
  {
    bug: "an agent's own prohibition is skipped",
    file: "domain/gate/gate.ts",
    change: ["if (own !== undefined) nearest", "if (own !== undefined && nearest) nearest"],
    test: "gate/properties",
  },
  {
    bug: "a prohibition that cannot be evaluated is skipped",
    file: "domain/gate/gate.ts",
    change: ["if (nearest !== undefined) return unsure(nearest[0], facts);", ""],
    test: "gate/properties",
  },
  {
    bug: "a revoked ask leaves no hole",
    file: "domain/gate/gate.ts",
    change: ["if (fit === YES) return { rank: Rank.revoked, rule, facts };", ""],
    test: "gate/properties",
  },
  {
    bug: "a mandate lasts a moment past its end",
    file: "domain/gate/gate.ts",
    change: ["now >= mandate.ends", "now > mandate.ends"],
    test: "gate/judge",
  },
  {
    bug: "a resource escapes its pattern with ..",
    file: "domain/gate/gate.ts",
    change: ["resource.escapes || !matcher", "!matcher"],
    test: "operations/resources",
  },
  {
    bug: "a stop is ignored",
    file: "domain/gate/gate.ts",
    change: ['if (agent.stop !== undefined) return judged("block", "stopped", facts);', ""],
    test: "gate/judge",
  },
  {
    bug: "one allowed recipient carries the rest",
    file: "domain/gate/conditions.ts",
    change: ["value.every((each)", "value.some((each)"],
    test: "gate/properties",
  },
  {
    bug: "a budget is off by one",
    file: "domain/gate/budgets.ts",
    change: [
      "return used.plus(sum === undefined ? 1 :",
      "return used.plus(sum === undefined ? 0 :",
    ],
    test: "operations/budgets",
  },
  {
    bug: "the effects of one call do not add up",
    file: "domain/gate/budgets.ts",
    change: ["used = used.plus(", "used.plus("],
    test: "operations/approvals",
  },
  {
    bug: "an approval can be used again",
    file: "domain/state/activity.ts",
    change: ["if (event.request !== undefined) withdrawRequest(activity, event.request);", ""],
    test: "operations/approvals",
  },
  {
    bug: "an approval never expires",
    file: "domain/state/request.ts",
    change: ["now < expires && authority", "authority"],
    test: "operations/approvals",
  },
  {
    bug: "an approval outlives its key",
    file: "domain/state/request.ts",
    change: [" && authority.keys.get(key)?.revoked === undefined", ""],
    test: "operations/approvals",
  },
  {
    bug: "anyone can decide a request",
    file: "domain/state/roles.ts",
    change: ["!deciders.includes(person)", "!authority.people.has(person)"],
    test: "operations/approvals",
  },
  {
    bug: "the digest leaves out the resource",
    file: "domain/gate/digest.ts",
    change: ['const where = resource === undefined ? ""', 'const where = resource !== "" ? ""'],
    test: "operations/resources",
  },
  {
    bug: "a revoked token is accepted",
    file: "domain/state/token.ts",
    change: ['if (token.revoked) return "revoked";', ""],
    test: "server/tokens",
  },
  {
    bug: "a token is not checked again at the commit",
    file: "services/operations/gate.ts",
    change: ["if (E.isLeft(held)) return held;", ""],
    test: "server/gate",
  },
  {
    bug: "a clock that is behind is trusted",
    file: "services/operations/gate.ts",
    change: ["present.rollback ?? clockFault(present)", "present.rollback"],
    test: "stores/recover",
  },
];

const LEDGER: readonly Plant[] = [
  {
    bug: "a signature is not checked",
    file: "ledger/fold.ts",
    change: ["isSignedBy(publicKey, signed.statement, signed.signature) &&", ""],
    test: "integrity/forgery",
  },
  {
    bug: "a statement can be replayed",
    file: "ledger/fold.ts",
    change: ["statements.set(id, expires);", ""],
    test: "integrity/forgery",
  },
  {
    bug: "a chain link is not checked",
    file: "ledger/fold.ts",
    change: ["if (record.previous !== this.head.hash) throw new BrokenLink(position);", ""],
    test: "integrity/tampering",
  },
  {
    bug: "an answer comes before its record is durable",
    file: "ledger/log.ts",
    change: [
      "(await appendSurely(this.store, batch))",
      "!!appendSurely(this.store, batch).catch(() => false)",
    ],
    test: "faults/full-disk",
  },
  {
    bug: "a failed batch is not undone",
    file: "ledger/log.ts",
    change: ["if (!isDurable) batch.undo();", ""],
    test: "faults/undo",
  },
  {
    bug: "another writer's record passes for an unanswered append",
    file: "ledger/append.ts",
    change: ["return found === records.at(-1);", "return found !== undefined;"],
    test: "simulation/simulation",
  },
  {
    bug: "a head that went back is trusted",
    file: "ledger/replica.ts",
    change: ["seen.hash === head.hash ||", "seen.position >= head.position ||"],
    test: "stores/recover",
  },
  {
    bug: "a snapshot forgets used keys",
    file: "ledger/cache.ts",
    change: [
      "put.run(name, JSON.stringify(entry));",
      'if (name.startsWith("run")) put.run(name, JSON.stringify(entry));',
    ],
    test: "simulation/simulation",
  },
  {
    bug: "a damaged snapshot is believed",
    file: "ledger/cache.ts",
    change: [" || sha256(row.state) !== row.hash", ""],
    test: "ledger/state",
  },
  {
    bug: "an append may leave a gap",
    file: "ledger/stores/sqlite.ts",
    change: ["sql.length.get() !== expected", "(sql.length.get() as number) > expected"],
    test: "stores/sqlite",
  },
  {
    bug: "payloads are committed apart from their records",
    file: "ledger/stores/sqlite.ts",
    change: [
      "this.insert(expected, records);",
      "this.insert(expected, records); sql.commit.run(); sql.begin.run();",
    ],
    test: "faults/full-disk",
  },
  {
    bug: "a commit is not flushed",
    file: "ledger/stores/sqlite.ts",
    change: ["synchronous = FULL", "synchronous = NORMAL"],
    test: "faults/flush",
  },
  {
    bug: "an erased payload stays on the disk",
    file: "ledger/stores/sqlite.ts",
    change: ["secure_delete = ON", "secure_delete = OFF"],
    test: "operations/privacy",
  },
  {
    bug: "an instruction file is written in place",
    file: "services/files/replace-file.ts",
    change: ["writeFileAtomic.sync(", "writeFileSync(path, bytes); writeFileAtomic.sync("],
    test: "faults/full-disk",
  },
];

export const PLANTS = [...GATE, ...LEDGER];
