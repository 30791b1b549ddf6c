/**
 * The gate's rules, written out as plainly as possible over the policy itself: no table, index or
 * compiled pattern. It shares no code with the real gate. It knows paths, not URLs.
 */
import type { Authority } from "../../src/domain/state/authority.js";

export interface Operation {
  agent: string;
  action: string;
  resource?: string;
  args?: Record<string, unknown>;
  run?: string;
}

export interface Expected {
  verdict: string;
  /** Several can be true at once, and then any of them is right. */
  reasons: string[];
  /** With `allow`: the grant that pays. */
  grant?: string;
}

/** From least to most permissive. */
export const VERDICTS = ["block", "insufficient_data", "needs_approval", "allow"];

// A truth is true, false, or a list of the reasons why it cannot be known.
const isUnknown = Array.isArray;
const unknowns = (truths) => truths.filter(isUnknown).flat();
const all = (truths) => !truths.includes(false) && (!truths.some(isUnknown) || unknowns(truths));
const any = (truths) => truths.includes(true) || (truths.some(isUnknown) && unknowns(truths));

const literal = (text) => text.replace(/[^\w\s]/g, (sign) => (sign < "\x7f" ? `\\${sign}` : sign));
const loosely = (text) => text.normalize("NFKD").toLowerCase();

export const matchesGlob = (pattern, text) =>
  new RegExp(`^${pattern.split(/\*+/).map(literal).join(".*")}$`, "s").test(text);

export function matchesPath(pattern, path) {
  const source = pattern.split("/").map((segment, index, segments) => {
    const slash = index < segments.length - 1 ? "/" : "";
    if (/^\*\*+$/.test(segment) && slash) return "(.*/)?";
    const parts = segment.split(/\*\*+/).map((part) => part.split("*").map(literal).join("[^/]*"));
    return parts.join(".*") + slash;
  });
  return new RegExp(`^${source.join("")}$`, "s").test(path);
}

function resolved(path) {
  let segments = path.split("/").filter((segment) => segment !== "" && segment !== ".");
  for (;;) {
    const up = segments.findIndex(
      (each, at) => each === ".." && at > 0 && segments[at - 1] !== "..",
    );
    if (up < 0) return segments.join("/") || ".";
    segments = [...segments.slice(0, up - 1), ...segments.slice(up + 1)];
  }
}

const HAS_TYPE = {
  string: (value) => typeof value === "string",
  text: (value) => typeof value === "string",
  number: (value) => Number.isFinite(value),
  boolean: (value) => typeof value === "boolean",
  "string[]": (value) => Array.isArray(value) && value.every((each) => typeof each === "string"),
};

/** What can be relied on, and what is wrong with the rest. */
function factsOf(action, operation) {
  const args = { ...operation.args };
  const defects = [];
  for (const [name, declared] of Object.entries(action.args ?? {})) {
    if (args[name] === undefined) {
      if (!declared.endsWith("?")) defects.push("missing_argument");
    } else if (!HAS_TYPE[declared.replace("?", "")](args[name])) {
      defects.push("invalid_argument");
      delete args[name];
    }
  }
  for (const name of Object.keys(args)) {
    if (action.args !== undefined && !(name in action.args)) defects.push("unexpected_argument");
  }
  let resource = operation.resource && resolved(operation.resource);
  if (action.resource !== undefined) {
    const name = /\{(.*)\}/.exec(action.resource)[1];
    if (args[name] !== undefined) {
      const filled = resolved(action.resource.replace(`{${name}}`, args[name]));
      const differs = resource !== undefined && resource !== filled;
      if (differs) defects.push("invalid_argument");
      resource = differs ? undefined : filled;
    } else if (resource !== undefined) defects.push("invalid_argument");
  }
  return { args, resource, defects };
}

function valueMeets(condition, value, loose) {
  const form = (each) => (loose && typeof each === "string" ? loosely(each).trim() : each);
  const { equals, like, min, max } = condition;
  const example = equals ?? condition.in?.[0] ?? like?.[0] ?? min ?? max;
  if (typeof value !== typeof example) return loose && ["invalid_argument"];
  return (
    (equals === undefined || form(value) === form(equals)) &&
    (condition.in === undefined || condition.in.some((each) => form(value) === form(each))) &&
    (like === undefined || like.some((pattern) => matchesGlob(form(pattern), form(value)))) &&
    (min === undefined || value >= min) &&
    (max === undefined || value <= max)
  );
}

function conditionsHold(rule, { args }, loose) {
  const truths = Object.entries(rule.when ?? {}).map(([name, condition]) => {
    if (args[name] === undefined) return ["missing_argument"];
    const elements = [args[name]].flat().map((value) => valueMeets(condition, value, loose));
    return loose ? any(elements) : elements.length > 0 && all(elements);
  });
  return all(truths);
}

function resourceHolds({ resource: patterns }, { resource }, loose) {
  if (patterns === undefined || (loose && patterns.includes("**"))) return true;
  if (resource === undefined) return ["missing_resource"];
  const climbsOut = resource.split("/").includes("..");
  if (!loose) return !climbsOut && patterns.some((pattern) => matchesPath(pattern, resource));
  const folders = patterns.map((pattern) => pattern.replace(/\/\*\*$/, ""));
  const matches = (pattern) => matchesPath(loosely(pattern), loosely(resource));
  return [...patterns, ...folders].some(matches) || (climbsOut && ["invalid_argument"]);
}

const names = (patterns, action) => (patterns ?? []).some((each) => matchesGlob(each, action));
const declares = (action, rule) =>
  Object.keys(rule.when ?? {}).every((name) => name in (action.args ?? {}));

/** For `ask` and `never`. An action with a closed list never has an argument outside it. */
function restricts(rule, action, facts) {
  if (action.args !== undefined && !declares(action, rule)) return false;
  return all([resourceHolds(rule, facts, true), conditionsHold(rule, facts, true)]);
}

/** The facts as one mandate sees them: it also needs whatever its budgets measure. */
function factsFor(mandate, budgets, operation, given) {
  const facts = { ...given, args: { ...given.args }, defects: [...given.defects] };
  const needsRun = mandate.run !== undefined || budgets.some(({ per }) => per === "run");
  if (needsRun && operation.run === undefined) facts.defects.push("missing_argument");
  for (const { sum } of budgets.filter((budget) => budget.sum !== undefined)) {
    const amount = given.args[sum];
    if (amount >= 0 && String(amount).replace(/\D/g, "").length <= 15) continue;
    facts.defects.push(amount === undefined ? "missing_argument" : "invalid_argument");
    delete facts.args[sum];
  }
  return facts;
}

const block = (...reasons) => ({ verdict: "block", reasons });
const unsure = (reasons) => ({ verdict: "insufficient_data", reasons });
const ASK = { verdict: "needs_approval", reasons: ["approval_required"] };

/** The first of the most permissive answers, with the reasons of all its equals. */
function mostPermissive(answers) {
  const verdict = VERDICTS.findLast((each) => answers.some((answer) => answer.verdict === each));
  const best = answers.filter((answer) => answer.verdict === verdict);
  const reasons = [...new Set(best.flatMap((answer) => answer.reasons))];
  if (verdict !== "block") return verdict ? { ...best[0], reasons } : block("not_granted");
  // A mandate that would have served says more than one that would not.
  const telling = reasons.filter(
    (reason) => reason !== "not_granted" && reason !== "outside_limits",
  );
  return block(...(telling.length > 0 ? telling : reasons));
}

function allowAnswer(id, grant, { action, operation, mandate, budgets, facts, hasRoom }) {
  if (!declares(action, grant)) return block("not_granted");
  const located = resourceHolds(grant, facts, false);
  const conditions = conditionsHold(grant, facts, false);
  const otherwiseAsk = grant.otherwise === "ask";
  if (located === false || (conditions === false && !otherwiseAsk)) return block("outside_limits");
  const doubts = unknowns([located, conditions]).concat(facts.defects);
  if (doubts.length > 0) return unsure(doubts);
  const meetsTerms =
    action.risk !== "R3" ||
    (grant.allow.includes(operation.action) &&
      mandate.ends !== undefined &&
      budgets.some(({ per }) => per !== "run"));
  if (conditions && meetsTerms && (budgets.length === 0 || hasRoom)) {
    return { verdict: "allow", reasons: ["granted"], grant: id };
  }
  return otherwiseAsk || action.risk === "R3" ? ASK : block("budget_exhausted");
}

/** What a mandate would say if it were in force. */
function grantsAnswer(authority, id, context) {
  const { mandate, action, operation, facts } = context;
  const [holes, asks, offers] = [[], [], []];
  for (const name of Object.keys(mandate.grants).sort()) {
    const grant = mandate.grants[name];
    const isRevoked = authority.revoked.has(`${id}/${name}`);
    if (names(grant.ask, operation.action)) {
      (isRevoked ? holes : asks).push(restricts(grant, action, facts));
    } else if (names(grant.allow, operation.action)) {
      const offer = allowAnswer(`${id}/${name}`, grant, context);
      if (!isRevoked) offers.push(offer);
      else if (wouldServe(offer)) offers.push(block("revoked"));
    }
  }
  const [hole, ask] = [any(holes), any(asks)];
  if (hole === true) return block("revoked");
  if (asks.length > 0) offers.push(block("outside_limits"), block("not_granted"));
  if (isUnknown(hole)) offers.push(block("revoked"));
  let answer = mostPermissive(offers);
  if (ask === true && facts.defects.length === 0) answer = ASK;
  else if (ask !== false) answer = unsure([...facts.defects, ...unknowns(asks)]);
  if (hole === false || answer.verdict === "block") return answer;
  return unsure([...hole, ...(answer.verdict === "insufficient_data" ? answer.reasons : [])]);
}

const wouldServe = ({ verdict, reasons }) =>
  verdict !== "block" || reasons.includes("budget_exhausted");

function mandateAnswer(authority, id, now, context) {
  const { mandate, operation } = context;
  const answer = grantsAnswer(authority, id, context);
  const lapses = [
    authority.revoked.has(id) && "revoked",
    now >= mandate.ends && "expired",
    now < mandate.starts && "not_yet_valid",
    authority.suspended.has(id) && "stopped",
  ].filter(Boolean);
  if (mandate.run !== undefined && operation.run !== undefined && operation.run !== mandate.run) {
    return block(lapses.length === 0 && wouldServe(answer) ? "outside_limits" : "not_granted");
  }
  if (lapses.length === 0) return answer;
  if (wouldServe(answer)) return block(...lapses);
  return block(answer.reasons.includes("revoked") ? "revoked" : "not_granted");
}

/** `full` lists the mandates whose budgets have no room. */
export function referenceGate(
  authority: Authority,
  operation: Operation,
  now: number,
  full: readonly string[] = [],
): Expected {
  const agent = authority.agents.get(operation.agent);
  const action = authority.actions.get(operation.action);
  if (agent === undefined) return block("unknown_agent");
  if (action === undefined) return block("unknown_action");
  if (authority.stops.has(operation.agent) || authority.stops.has("*")) return block("stopped");

  const given = factsOf(action, operation);
  const prohibited = any(
    [...(authority.settings.never ?? []), ...(agent.never ?? [])]
      .filter((rule) => names(rule.action, operation.action))
      .map((rule) => restricts(rule, action, given)),
  );
  if (action.risk === "R4" || prohibited === true) return block("prohibited");

  const endOf = (id) => authority.mandates.get(id).ends ?? Number.MAX_VALUE;
  const answers = [];
  for (const id of [...authority.mandates.keys()].sort().sort((a, b) => endOf(a) - endOf(b))) {
    const mandate = authority.mandates.get(id);
    if (mandate.agent !== operation.agent) continue;
    const budgets = Object.values(mandate.budgets ?? {}).filter(({ actions }) =>
      names(actions, operation.action),
    );
    const facts = factsFor(mandate, budgets, operation, given);
    const context = { action, operation, mandate, budgets, facts, hasRoom: !full.includes(id) };
    answers.push(mandateAnswer(authority, id, now, context));
  }
  const answer = mostPermissive(answers);
  const isPermitted = answer.verdict === "allow" || answer.verdict === "needs_approval";
  return isPermitted && isUnknown(prohibited) ? unsure(prohibited) : answer;
}
