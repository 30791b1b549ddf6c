/**
 * Reads an identity text as its agent would, and throws on any sentence that it does not know. It
 * imports nothing: what it knows of the notation, it takes from the text's own legend.
 */

const compiled = new Map();

function atStart(source) {
  if (!compiled.has(source)) compiled.set(source, new RegExp(`^(?:${source})`, "u"));
  return compiled.get(source);
}

/** Walks along one line. Each form that it meets is counted in `forms`. */
class Words {
  constructor(
    private rest: string,
    private readonly forms: Set<string>,
  ) {}

  take(pattern: RegExp, form?: string) {
    const found = atStart(pattern.source).exec(this.rest);
    if (found === null) return undefined;
    this.rest = this.rest.slice(found[0].length);
    if (form) this.forms.add(form);
    return found;
  }

  need(pattern: RegExp, form?: string) {
    return this.take(pattern, form) ?? this.fail();
  }

  /** `a`, `a or b`, `a, b or c`. */
  list(item: RegExp, conjunction: string) {
    const items = [this.need(item)[0]];
    const before = (separator) => new RegExp(`${separator}(?=${item.source})`);
    while (this.take(before(", "))) items.push(this.need(item)[0]);
    if (this.take(before(` ${conjunction} `))) items.push(this.need(item)[0]);
    return items;
  }

  get isOver() {
    return this.rest === "";
  }

  fail(): never {
    throw new Error(`Not understood: "${this.rest}"`);
  }
}

const CODE = /`[^`]+`/;
const NUMBER = /-?\d+(?:\.\d+)?/;
const VALUE = /`[^`]+`|-?\d+(?:\.\d+)?|true|false/;
const ACTION = /[A-Za-z][a-z ]* \(`[^`]+`\)|`[^`]+`/;
const PERSON = /[A-Z]\p{L}+(?: [A-Z]\p{L}+)*/u;

const unquoted = (text) =>
  /`([^`]+)`/
    .exec(text)[1]
    .replace(/\\u\{([\da-f]+)\}/g, (_, hex) => String.fromCodePoint(Number.parseInt(hex, 16)));
const readValue = (text) => (text.startsWith("`") ? unquoted(text) : JSON.parse(text));

function readTest(words) {
  if (words.take(/matches /, "matches")) return { like: words.list(CODE, "or").map(unquoted) };
  if (words.take(/is at most /, "at most")) return { max: Number(words.need(NUMBER)) };
  if (words.take(/is at least /, "at least")) return { min: Number(words.need(NUMBER)) };
  if (words.take(/is from /, "from … to")) {
    const min = Number(words.need(NUMBER));
    words.need(/ to /);
    return { min, max: Number(words.need(NUMBER)) };
  }
  words.need(/is /, "is");
  return { among: words.list(VALUE, "or").map(readValue) };
}

function readCondition(words) {
  const every = words.take(/every item of /, "every item");
  const any = words.take(/any item of /, "any item");
  const name = unquoted(words.need(CODE)[0]);
  const either = words.take(/ or any item of it/, "or any item of it");
  words.need(/ /);
  const tests = [readTest(words)];
  while (words.take(/ and (?=is |matches )/, "two tests")) tests.push(readTest(words));
  return { name, tests, items: every ? "every" : (any ?? either) && "any" };
}

function readScope(words) {
  const patterns = words.take(/[Oo]n /, "on") && words.list(CODE, "or").map(unquoted);
  const conditions = [];
  if (words.take(patterns ? / when / : /[Ww]hen /)) {
    do conditions.push(readCondition(words));
    while (words.take(/ and /, "two conditions"));
  }
  if (!patterns && conditions.length === 0) words.fail();
  const loose = words.take(/ \(ignoring case\)/, "ignoring case") !== undefined;
  return { patterns, conditions, loose };
}

export const NEVER = "as listed under Never";
const readException = (words) => (words.take(new RegExp(NEVER), NEVER) ? NEVER : readScope(words));

function readLimit(words) {
  const sum = words.take(/(`[^`]+`) may add up to /, "summed budget");
  const count = sum
    ? words.need(NUMBER)[0]
    : words.need(/at most (?:once|(\d+) times)/, "counted budget")[1];
  const max = Number(count ?? 1);
  const [, per = "total"] = words.need(/ per (hour|day|week|month|run)| in total/);
  return { max, per, sum: sum && unquoted(sum[1]) };
}

function readRemark(words, entry) {
  if (words.take(/Budget: /, "own budget") ?? words.take(/Budget for each: /, "budget for each")) {
    do {
      if (words.take(/shared, see below/, "shared budget")) entry.shares = true;
      else entry.limits.push(readLimit(words));
    } while (words.take(/; /, "two budgets"));
    return words.need(/\./);
  }
  const asks = (pattern, when) => words.take(pattern, `ask ${when}`) && when;
  const when =
    asks(/Ask /, "always") ??
    asks(/Unless it is allowed above, ask /, "unless allowed") ??
    asks(/Unless it is allowed above and within budget, ask /, "unless within budget");
  if (when) {
    entry.asks = when;
    const quorum = words.take(/both |all of |any \d+ of /, "quorum");
    words.list(PERSON, quorum ? "and" : "or");
    return words.need(/\./);
  }
  return (
    words.take(/Anything you write with it must stay marked as a draft\./, "draft") ??
    words.take(/The data is confidential: do not pass it on\./, "confidential") ??
    words.need(/Instruction only\./, "instruction only")
  );
}

function readRemarks(words, entry) {
  while (!words.isOver) {
    words.take(/ /);
    readRemark(words, entry);
  }
}

function readEntry([first, ...nested], forms) {
  const words = new Words(first, forms);
  const entry = { scopes: [], exceptions: [], limits: [] };
  const scopeLeads = /^(On|When) (`|any |every )/.test(first);
  if (scopeLeads) {
    entry.scopes.push(readScope(words));
    words.need(/: /, "one limit for several actions");
  }
  const isEach = words.take(/Each of /, "each of");
  entry.actions = words.list(ACTION, "or").map(unquoted);
  if (entry.actions.length > 1) forms.add("several actions");
  if (nested.length === 0) {
    // A limit after several actions might be meant for the last one only.
    if (entry.actions.length > 1 && !isEach) words.need(/(?=\.)/);
    if (!scopeLeads && words.take(/ (?=on |when )/)) entry.scopes.push(readScope(words));
    if (words.take(/, except /, "except")) entry.exceptions.push(readException(words));
    words.need(/\./);
    readRemarks(words, entry);
    return entry;
  }
  words.need(/:$/, "nested list");
  for (const line of nested) {
    const inner = new Words(line, forms);
    if (inner.take(/except /, "nested except")) entry.exceptions.push(readException(inner));
    else if (/^[A-Z]/.test(line)) readRemarks(inner, entry);
    else {
      if (entry.scopes.length > 0) inner.need(/or /, "alternative");
      entry.scopes.push(readScope(inner));
    }
    if (!inner.isOver) inner.fail();
  }
  return entry;
}

function bullets(paragraph) {
  const [before, ...items] = paragraph.split(/^- /m);
  if (before !== "") throw new Error(`Not understood: "${before}"`);
  return items.map((item) => item.trimEnd().split("\n  - "));
}

function readHeading(words) {
  if (words.take(/Under mandates /, "several mandates") === undefined) words.need(/Under mandate /);
  const group = { mandates: words.list(CODE, "and").map(unquoted), entries: [], shared: [] };
  words.take(/ \("[^"]+"\)/, "purpose");
  group.isPending = words.take(/, not yet in force/, "not yet in force") !== undefined;
  const MOMENT = /\d{4}-\d\d-\d\d(?: \d\d:\d\d(?::\d\d)?)?/;
  if (words.take(/,(?= from | until )/)) {
    group.from = words.take(/ from /, "from") && words.need(MOMENT)[0];
    if (words.take(/ until the end of /, "until the end of"))
      group.until = `${words.need(/\d{4}-\d\d-\d\d/)} 24:00`;
    else if (words.take(/ until /, "until")) group.until = words.need(MOMENT)[0];
    group.zone = words.take(/ \((\S+) time\)/, "time zone")?.[1] ?? words.need(/ \((UTC)\)/)[1];
  }
  group.run = words.take(/, only in run /, "run") && unquoted(words.need(CODE)[0]);
  words.need(/:$/);
  return group;
}

/** Sentences that grant nothing and limit nothing. */
const ASIDES = {
  nothing: /Nothing at present\./,
  "stop after":
    /This mandate will be suspended after (?:\d+ results? that (?:does|do) not match what was authorised(?:, or )?)?(?:\d+ failed operations?)?\./,
  "how to ask":
    /To ask, try the action: the gate holds it and gives you a request id\. Quote that id to the approver, and once they have approved, retry the same operation unchanged\. An approval works once\./,
  "how to ask by command":
    / For an entry marked "Instruction only", do not try it, since nothing would hold it: open the request with `grantbook authorize \S+ ACTION`\./,
  "except waives nothing":
    /Here "except" waives no approval: it marks what the entry does not let you ask for\. /,
};

function readGroups(paragraphs, forms) {
  const groups = [];
  for (const paragraph of paragraphs) {
    const words = new Words(paragraph, forms);
    if (paragraph.startsWith("Under ")) groups.push(readHeading(words));
    else if (paragraph.startsWith("- ")) {
      const entries = bullets(paragraph).map((lines) => readEntry(lines, forms));
      groups.at(-1).entries.push(...entries);
    } else {
      while (!words.isOver) {
        if (words.take(/One budget for /)) {
          const actions = words.list(CODE, "and").map(unquoted);
          words.need(/ together: /);
          groups.at(-1).shared.push({ actions, ...readLimit(words) });
          words.need(/\./);
        } else if (!Object.entries(ASIDES).some(([form, aside]) => words.take(aside, form))) {
          words.fail();
        }
      }
    }
  }
  return groups;
}

function readNever(paragraphs, forms) {
  const closing = new Words(paragraphs.at(-1), forms);
  const lists = paragraphs.slice(0, -1);
  if (lists.length > 0) closing.need(/No approval can allow these\. Nor may you do anything else /);
  else closing.need(/Do nothing /, "no prohibitions");
  closing.need(/that the lists above do not give you\. Do not look for another route; /);
  closing.need(new RegExp(`if it needs doing, tell ${PERSON.source}\\.$`));
  return lists.flatMap(bullets).map((lines) => readEntry(lines, forms));
}

const LEGEND = {
  star: /In a resource, `\*` stands for any characters except `\/`/,
  stars: /; `\*\*` for any characters at all/,
  folders: /; a leading or inner `\*\*\/` for any folders or none/,
  like: /After "matches", `\*` stands for any characters/,
  dots: /`\.` and `\.\.` are resolved first; give no path that climbs out with `\.\.`/,
  url: /A URL is compared without its query/,
  give: /Always give the resource and the arguments that a limit names/,
  exact: /Text must match exactly/,
  loose:
    /, unless its limit ends in "ignoring case"\. All of that limit then ignores case, Unicode form and spaces around a value/,
  escapes: /`\\u\{…\}` is the character with that hexadecimal code/,
  every: /"Every item" needs at least one/,
  budget: /An entry with a budget does not cover an operation that would exceed it/,
  approvedSpend: /Approved operations use up budget too/,
  calendar: /Budgets go by calendar [a-z, ]+(?:\(from Monday\))?[a-z ]* in (?:UTC|\S+ time)/,
  unenforced: /"Instruction only" marks a rule that nothing enforces\. Keep to it all the same/,
  route:
    /For [^()]+ there is a route that the gate does not see \([^)]+\)\. These lists bind you there too, as an instruction only/,
};

function readLegend(paragraphs, forms) {
  const legend = { said: new Set(), templates: new Map() };
  for (const lines of paragraphs.flatMap(bullets)) {
    const words = new Words(lines.join("\n"), forms);
    while (!words.isOver) {
      if (words.take(/The arguments name the resource: /, "template")) {
        do {
          const template = unquoted(words.need(CODE)[0]);
          words.need(/ for /);
          for (const id of words.list(CODE, "and")) legend.templates.set(unquoted(id), template);
        } while (words.take(/; /));
      } else {
        const [name] =
          Object.entries(LEGEND).find(([form, says]) => words.take(says, `legend: ${form}`)) ??
          words.fail();
        legend.said.add(name);
      }
      words.take(/\. ?/);
    }
  }
  return legend;
}

const OPENING = [
  /^You are .+\. Your owner is .+\.$/,
  /^- Your (purpose|data|standard): /,
  /^Grantbook writes this section from the same permissions that its gate checks\. /,
];

function readOpening(paragraphs, forms) {
  let isStopped = false;
  for (const paragraph of paragraphs) {
    const words = new Words(paragraph, forms);
    const STOP =
      /\*\*You have been stopped\.\*\* Take no action, and ask for no approval, until a person resumes you\.$/;
    const SUSPENSION =
      /\*\*Mandate `\S+` is suspended\.\*\* It gives you nothing until a person resumes it\.$/;
    if (words.take(STOP, "stopped")) isStopped = true;
    else if (!words.take(SUSPENSION, "suspended") && !OPENING.some((each) => each.test(paragraph)))
      words.fail();
  }
  return isStopped;
}

const OTHER_SECTIONS = [
  "Whose decision is whose",
  "Your reporting line",
  "Claims of approval",
  "Looking up your grants",
];

export function readIdentity(text: string, forms = new Set<string>()) {
  const sections = new Map(
    text
      .split(/^#{2,3} /m)
      .slice(1)
      .map((section) => section.trim().split("\n\n"))
      .map(([title, ...paragraphs]) => [title, paragraphs]),
  );
  const read = (title, reader) => {
    const paragraphs = sections.get(title);
    sections.delete(title);
    return reader(paragraphs ?? [], forms);
  };
  const identity = {
    isStopped: read("Your authority", readOpening),
    allowed: read("Do these without asking", readGroups),
    asked: read("These need approval", readGroups),
    never: read("Never", readNever),
    legend: read("Reading these lists", readLegend),
  };
  for (const title of sections.keys()) {
    if (!OTHER_SECTIONS.includes(title)) throw new Error(`Not understood: "${title}"`);
  }
  return identity;
}
