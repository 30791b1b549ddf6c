/** What an agent that has read its identity expects of the gate. Contradictions throw. */
import { NEVER } from "./reader.js";

/** Notation means something only if the legend explains it. */
function explained({ said }, name) {
  if (!said.has(name)) throw new Error(`The legend does not explain: ${name}`);
}

const caseless = (text) => text.normalize("NFKD").toLowerCase().toUpperCase().normalize("NFKD");
const literally = (text) =>
  text.replace(/[^\w\s]/g, (each) => (each < "\x7f" ? `\\${each}` : each));

function matchesPath(pattern, resource, legend) {
  const source = pattern.replace(/(?<=^|\/)\*\*\/|\*\*|\*|[^*]/g, (piece) => {
    const [name, meaning] =
      { "**/": ["folders", "(.*/)?"], "**": ["stars", ".*"], "*": ["star", "[^/]*"] }[piece] ?? [];
    if (name === undefined) return literally(piece);
    explained(legend, name);
    return meaning;
  });
  return new RegExp(`^${source}$`).test(resource);
}

/** Nothing, if the path climbs out. */
function resolved(resource, legend) {
  const [, host = "", path] = /^(https:\/\/[^/]+\/)?(.*)$/.exec(resource);
  const kept = [];
  for (const segment of (host && legend.said.has("url") ? path.split("?")[0] : path).split("/")) {
    if (segment === "" || segment === "." || segment === "..") {
      if (!legend.said.has("dots")) return resource;
      if (segment === ".." && kept.pop() === undefined) return undefined;
    } else kept.push(segment);
  }
  return host + kept.join("/");
}

function passes(test, given, loose, legend) {
  const form = (value) => (loose && typeof value === "string" ? caseless(value).trim() : value);
  const value = form(given);
  if (test.among) return test.among.map(form).includes(value);
  if (test.like) {
    explained(legend, "like");
    const sources = test.like.map((each) => form(each).split("*").map(literally).join(".*"));
    return new RegExp(`^(${sources.join("|")})$`).test(value);
  }
  return value >= (test.min ?? -Infinity) && value <= (test.max ?? Infinity);
}

function holds({ name, tests, items }, args, loose, legend) {
  const value = args[name];
  if (value === undefined) return undefined;
  const fits = (each) => tests.every((test) => passes(test, each, loose, legend));
  if (!Array.isArray(value)) return fits(value);
  if (items === undefined) throw new Error(`Must one item of ${name} fit, or all?`);
  if (items === "any") return value.some(fits);
  return value.every(fits) && (value.length > 0 || !legend.said.has("every"));
}

/** True, false, or nothing where the operation does not say. */
function within({ patterns, conditions, loose }, { resource, args }, legend) {
  if (loose) explained(legend, "loose");
  const form = loose ? caseless : (text) => text;
  const answers = conditions.map((condition) => holds(condition, args, loose, legend));
  if (patterns) {
    const path = resource && resolved(resource, legend);
    answers.push(path && patterns.some((each) => matchesPath(form(each), form(path), legend)));
  }
  return answers.includes(false) ? false : answers.includes(undefined) ? undefined : true;
}

const clocks = new Map();

/** `2030-01-01 09:30:00`, which sorts as time does. */
function wallClock(time, timeZone) {
  const options = { timeZone, dateStyle: "short", timeStyle: "medium" };
  if (!clocks.has(timeZone)) clocks.set(timeZone, new Intl.DateTimeFormat("sv-SE", options));
  return clocks.get(timeZone).format(time);
}

function inForce({ from, until, zone, run }, operation, time) {
  if (run !== undefined && operation.run !== run) return false;
  const now = zone && wallClock(time, zone);
  return (from === undefined || now >= from) && (until === undefined || now < until);
}

function hasRoom({ group, entry }, { action, args }, used, legend) {
  const shared = group.shared.filter(({ actions }) => actions.includes(action));
  if (shared.length > 0 !== (entry.shares === true)) throw new Error("Whose is the shared budget?");
  return [...entry.limits, ...shared].every(({ actions = [action], max, per, sum }) => {
    explained(legend, "budget");
    if (group.mandates.length > 1) throw new Error("Which mandate's budget is it?");
    const spent = actions.map((each) => used(group.mandates[0], each, per, sum));
    return spent.reduce((a, b) => a + b) + (sum ? args[sum] : 1) <= max;
  });
}

function located(operation, { templates }) {
  const template = templates.get(operation.action);
  const resource = template?.replace(/\{(\w+)\}/g, (_, name) => operation.args[name]);
  return { ...operation, resource: resource ?? operation.resource };
}

/** `used(mandate, action, per, sum)` is what the agent knows that it has spent. */
export function predict(identity, given, time, used) {
  const { legend } = identity;
  if (identity.isStopped) return "block";
  const operation = located(given, legend);
  const fits = (scopes) => scopes.map((scope) => within(scope, operation, legend));
  const bans = identity.never
    .filter(({ actions }) => actions.includes(operation.action))
    .flatMap(({ scopes }) => (scopes.length === 0 ? [true] : fits(scopes)));
  const isCleared = (exception) =>
    (exception === NEVER ? bans : fits([exception])).every((fit) => fit === false);
  const covering = (groups) =>
    groups
      .filter((group) => inForce(group, operation, time))
      .flatMap((group) => group.entries.map((entry) => ({ group, entry })))
      .filter(
        ({ entry: { actions, scopes, exceptions } }) =>
          actions.includes(operation.action) &&
          (scopes.length === 0 || fits(scopes).includes(true)) &&
          exceptions.every(isCleared),
      );
  const [allowed, asked] = [covering(identity.allowed), covering(identity.asked)];
  if (bans.includes(true) && allowed.length + asked.length > 0) {
    throw new Error("An entry gives what Never forbids.");
  }
  if (bans.includes(undefined)) return "block";
  const isAllowed = allowed.some((each) => hasRoom(each, operation, used, legend));
  const mustAsk = asked.some(
    ({ entry: { asks } }) =>
      ({
        always: true,
        "unless allowed": allowed.length === 0,
        "unless within budget": !isAllowed,
      })[asks],
  );
  if (isAllowed && mustAsk) throw new Error("One entry allows what another says to ask for.");
  return isAllowed ? "allow" : mustAsk ? "needs_approval" : "block";
}
