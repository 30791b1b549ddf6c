/**
 * Makes test/fixtures/format-1: a small ledger that holds every event type. Once a release has
 * written format 1, that fixture stays as it is, and every later release must read it.
 */
import { cpSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import * as E from "fp-ts/lib/Either.js";
import { Ledger } from "../src/api/ledger.js";
import type { Signatory } from "../src/api/signatory.js";
import type { RecordEvent, SignedEvent, StatementType } from "../src/domain/events.js";
import { DAY, MINUTE } from "../src/domain/policy/values.js";
import { orThrow } from "../src/domain/refusal.js";
import { basisOf } from "../src/domain/state/admission.js";
import { sha256 } from "../src/ledger/crypto.js";
import { personActor, SYSTEM_ACTOR } from "../src/ledger/record.js";
import { signStatement } from "../src/ledger/statement.js";
import { answerAsAgent } from "../src/services/escalations/answers.js";
import { escalate } from "../src/services/escalations/escalate.js";
import { checkpoint } from "../src/services/integrity/checkpoint.js";
import { exportLines } from "../src/services/integrity/export.js";
import { runDueJobs } from "../src/services/jobs/scheduler.js";
import { attest, review } from "../src/services/oversight/review.js";
import { unlock } from "../src/services/people/keyring.js";
import { keyFor, type Preparation, perform } from "../src/services/people/signing.js";
import { issueToken, revokeToken } from "../src/services/people/tokens.js";
import { init } from "../src/services/project/founding.js";
import { openProject } from "../src/services/project/project.js";
import { unwrap } from "../src/services/result.js";

const OUTPUT = "test/fixtures/format-1";
const PASSPHRASE = "fixture";

const policy = (withTemporaries: boolean) => {
  const temporary = (line: string) => (withTemporaries ? line : "");
  return `
timezone: Europe/Lisbon
retention: 1d
retired: [{ phrase: Phone the owner }]
watches: { inbox: { every: 5m, agent: clerk } }
people:
  ines: { name: Inês, admin: true }
  tom: { categories: [money], notify: { slack: { url: { env: FIXTURE_UNSET } } } }
  ${temporary("intern: {}")}
actions:
  stock.read: { risk: R0 }
  order.refund:
    risk: R3
    category: money
    args: { order: string, amount: number, note: "text?", card: "secret?" }
    resource: "orders/{order}"
  ${temporary("stock.count: { risk: R0 }")}
agents:
  clerk: { owner: ines, files: [AGENTS.md], review_by: 2025-01-01 }
  ${temporary("temp: { owner: tom, domains: [stock], files: [TEMP.md] }")}
mandates:
  daily: { agent: clerk, grants: { stock: { allow: stock.read } } }
  sale: { agent: clerk, until: 2025-01-09, grants: {} }
  refunds:
    agent: clerk
    until: 2099-12-31
    stop_after: { failed: 1 }
    budgets:
      daily: { actions: order.refund, sum: amount, max: 100, per: day }
      task: { actions: order.refund, max: 5, per: run }
    grants:
      small: { allow: order.refund, when: { amount: { max: 40 } }, otherwise: ask }
  ${temporary("counting: { agent: temp, grants: { count: { allow: stock.count } } }")}
`;
};

const scratch = mkdtempSync(join(tmpdir(), "grantbook-fixture-"));
let now = Date.parse("2025-01-06T09:00:00Z");
const place = { dir: scratch, home: join(scratch, "home"), clock: () => now++ };
await unwrap(init({ ...place, owner: "ines", passphrase: PASSPHRASE }));
const project = await unwrap(openProject(place));
const { log } = project;
const ledger = new Ledger(project);
const ines = await ledger.signAs("ines", { passphrase: PASSPHRASE });
const keyFile = await unwrap(keyFor(project, "ines"));
const key = orThrow(unlock(keyFile, PASSPHRASE));

async function apply(withTemporaries: boolean, regrant?: string[]) {
  writeFileSync(join(scratch, "grantbook.yaml"), policy(withTemporaries));
  await ines.apply({ regrant });
}

const refund = (order: string, amount: number) => ({
  agent: "clerk",
  action: "order.refund",
  args: { order, amount, note: "Torn cover", card: "4111111111111111" },
  run: "monday",
});

async function operate(tom: Signatory) {
  const read = { agent: "clerk", action: "stock.read", resource: "books/1", key: "first-read" };
  const { operationId: reading } = await ledger.authorize(read);
  await ledger.renew(reading);
  await ledger.finish(reading, { status: "succeeded", result: { count: 3 } });
  await ledger.authorize({ agent: "temp", action: "stock.read" });

  await tom.reject(`${(await ledger.authorize(refund("1", 500))).requestId}`, "Too much");
  await tom.approve(`${(await ledger.authorize(refund("2", 60.5))).requestId}`);
  const paid = await ledger.run(refund("2", 60.5), { execute: () => "paid", readback: () => true });
  await ines.withdraw(`${paid.operationId}`, { cause: "The book was whole" });
  await ines.withdraw(`${paid.operationId}`, { check: "Charged again", unrecalled: "The receipt" });

  const { operationId: claimed } = await ledger.authorize(refund("3", 10));
  await ledger.finish(claimed, { status: "succeeded" });
  await tom.resolve(`${claimed}`, { status: "failed", noEffect: true, cause: "Not in the bank" });
  await ines.stop("clerk", "Looking into the refund");
  await ines.resume("clerk", "The bank was down");
}

async function askAndAnswer(tom: Signatory) {
  const ask = async (question: string, about: object) =>
    (await unwrap(escalate(project, { agent: "clerk", question, ...about }))).escalationId;
  await ask("May I look?", { operation: { action: "stock.read" } });
  await tom.answer(await ask("Do we refund postage?", { category: "money" }), "Only our mistakes");
  const counting = await ask("When is the stocktake?", { domain: "stock" });
  await unwrap(answerAsAgent(project, counting, { agent: "temp", text: "In March" }));
}

async function signAsInes<A>(prepare: Preparation<A>) {
  const act = await unwrap(prepare(project, { person: "ines", key: keyFile.key }));
  return unwrap(perform(project, act, () => key));
}

async function attestReview() {
  const { items } = await unwrap(review(log));
  await signAsInes(attest(`${items[0]?.id}`, "Still needed"));
}

/** Leaves a request, a lease and a sentence for the jobs to find. */
async function serve() {
  const { id } = await signAsInes(issueToken({ agent: "clerk", label: "The till" }));
  await signAsInes(revokeToken(id, "The till was sold"));
  await ledger.authorize(refund("5", 300));
  await ledger.authorize(refund("6", 5));
  writeFileSync(join(scratch, "AGENTS.md"), "\nPhone the owner.\n", { flag: "a" });
  now += 3 * DAY;
  await runDueJobs(project, { url: "https://grantbook.example" });
}

async function append(event: RecordEvent) {
  const record = { actor: SYSTEM_ACTOR, events: [event], moves: true };
  orThrow(await log.commit(() => E.right({ result: undefined, record })));
}

async function sign(type: StatementType, event: SignedEvent) {
  const answer = await log.commit((present) => {
    const draft = { type, basis: basisOf(present, type, event), events: [event] };
    const events = [signStatement(draft, project.ledger, key, present.now).signed];
    return E.right({
      result: undefined,
      record: { actor: personActor("ines"), events, moves: true },
    });
  });
  orThrow(answer);
}

/** The commands split only statements that would make the fixture large. */
async function applyInParts() {
  const text = JSON.stringify([{ type: "person_set", id: "zoë", person: { name: "Zoë 📚" } }]);
  const hash = sha256(text);
  for (const [index, part] of [text.slice(0, 30), text.slice(30)].entries())
    await append({ type: "statement_part", hash, index, text: part });
  await sign("apply", { type: "parts_activated", hash });
}

/** The commands would need more stores, and would record their real addresses. */
async function moveAndRestore() {
  const store = (name: string) => `postgres://db.example/${name}?ledger=main`;
  await sign("migrate", { type: "ledger_closed", to: store("live") });
  await sign("migrate", { type: "ledger_opened", store: store("live") });
  await append({ type: "ledger_replaced", by: store("spare") });
  await append({ type: "ledger_restored", from: store("live") });
  await ines.recover("Back from the spare", { restored: true });
  await ines.resume("*", "Nothing was lost");
}

async function save() {
  rmSync(OUTPUT, { recursive: true, force: true });
  mkdirSync(OUTPUT, { recursive: true });
  const jsonLines = (values: readonly unknown[]) =>
    values.map((each) => `${JSON.stringify(each)}\n`).join("");
  for await (const lines of exportLines(log))
    writeFileSync(join(OUTPUT, "export.jsonl"), jsonLines(lines), { flag: "a" });
  writeFileSync(join(OUTPUT, "checkpoint.json"), jsonLines([await unwrap(checkpoint(log))]));
  await ledger.close();
  for (const name of ["ledger.db", "ledger.json", `keys/${keyFile.key}.json`])
    cpSync(join(log.folder, name), join(OUTPUT, "ledger", name));
}

try {
  await apply(true);
  const enrolled = await ledger.enrol((await ines.invite("tom")).code, { passphrase: false });
  const tom = await ledger.signAs("tom");
  await operate(tom);
  await askAndAnswer(tom);
  await ines.revoke("daily/stock", "A drill");
  await apply(false, ["daily/stock"]);
  await ines.revokeKey(enrolled.key, "Laptop stolen");
  await ledger.enrol((await ines.invite("tom", { recover: true })).code, { passphrase: false });
  await applyInParts();
  await attestReview();
  await serve();
  await moveAndRestore();
  now += MINUTE;
  await ledger.authorize(refund("4", 75));
  await save();
} finally {
  await ledger.close();
  rmSync(scratch, { recursive: true });
}
