/** What a policy says. The keys are those of `grantbook.yaml`, in the file and in the ledger. */
import type * as t from "io-ts";
import { dictionary, integer, oneOf, scalar, string, struct, valueOrMapping } from "../codec.js";
import { Channels, Watch } from "./alerts.js";
import { filled, orBlank, section, some, withShorthand } from "./forms.js";
import {
  ActionPattern,
  Amount,
  Count,
  DAY,
  Duration,
  Flag,
  Id,
  Literal,
  MINUTE,
  Pattern,
  Quantity,
  Text,
} from "./values.js";

export const DEFAULT_TIMEZONE = "UTC";
const DEFAULT_RETENTION = 30 * DAY;
export const DEFAULT_APPROVAL_EXPIRY = DAY;
export const DEFAULT_LEASE = 15 * MINUTE;

export const Risk = oneOf("R0", "R1", "R2", "R3", "R4");
export type Risk = t.TypeOf<typeof Risk>;

export const Category = oneOf("money", "client-commitment", "headcount", "irreversible");
export type Category = t.TypeOf<typeof Category>;

const ARGUMENT_TYPES = [
  "string",
  "string[]",
  "number",
  "boolean",
  "text",
  "json",
  "secret",
] as const;
export type ArgumentType = (typeof ARGUMENT_TYPES)[number];

const Declaration = oneOf(...ARGUMENT_TYPES, ...ARGUMENT_TYPES.map((type) => `${type}?` as const));

export const ArgumentName = scalar<string>(
  "an argument name, without spaces or braces",
  (value) => typeof value === "string" && /^[^\s{}]{1,200}$/.test(value) && value !== "__proto__",
  { type: "string" },
);

export const Person = struct(
  {},
  {
    name: Text.about("How agents refer to this person."),
    contact: Text.about("Where this person can be reached."),
    admin: Flag.about("Admins change the policy and invite people."),
    domains: some(Id).about("Areas whose decisions are this person's."),
    categories: some(Category).about("Approvals of these kinds come to this person."),
    notify: filled(Channels).about("Where the server tells this person of what needs them."),
  },
);
export type Person = t.TypeOf<typeof Person>;

export const Readback = struct(
  {},
  {
    file: Text.about("A file to read, relative to the project. {argument} is filled in."),
    http: Text.about("A URL to GET. {argument} and {result.id} are filled in."),
    command: some(Text).about("A program and its arguments, run without a shell."),
    anywhere: Flag.about(
      "The command asks a shared system, not the disk, so a server may run it for remote agents.",
    ),
    tool: Text.about("A tool that grantbook mcp calls on the server that did the operation."),
    args: dictionary(ArgumentName, Literal).about(
      "The tool's arguments. {argument} and {result.id} are filled in.",
    ),
    headers: filled(dictionary(Text, valueOrMapping(Text, struct({ env: Text })))).about(
      "HTTP headers. Take credentials from the environment: { env: NAME }.",
    ),
    expect: valueOrMapping(string, filled(dictionary(string, Literal))).about(
      "The whole content, or JSON pointers and their values. {argument} is filled in.",
    ),
    within: Duration.about("How long to keep trying, since systems lag."),
  },
);
export type Readback = t.TypeOf<typeof Readback>;

export const Action = struct(
  {
    risk: Risk.about(
      "R0 observes, R1 drafts, R2 reversible change, R3 material effect, R4 prohibited.",
    ),
  },
  {
    title: Text.about('A verb phrase that completes "You may …".'),
    aliases: some(Text).about("Other ways in which people say this action, for drift."),
    confidential: Flag.about("It exposes confidential data, and so cannot be R0."),
    domain: Id.about("The area whose decision this is."),
    category: Category.about("People who hold this category approve it."),
    approvers: some(Id).about("The people who approve it, in place of the usual ones."),
    quorum: Count.about("How many different people must approve. Default 1."),
    approval_expiry: Duration.about("How long a request or an approval lasts."),
    recovery: Text.about("How to undo it. Required for R2."),
    withdrawal: Text.about("How to take back its effect, and what cannot be recalled."),
    args: dictionary(ArgumentName, Declaration).about(
      "Every argument and its type; ? marks an optional one. Others are refused.",
    ),
    resource: Pattern.about("How the resource follows from the arguments: contacts/{id}."),
    repeatable: Flag.about("Doing it twice is harmless. Default for R0 and R1."),
    lease: Duration.about("How long it may run before its outcome is unknown. Default 15m."),
    readback: Readback.about("How to see in the system itself that it happened."),
    enforced: Flag.about("false: no tool asks the gate, so its rules are instructions only."),
    tools: some(Text).about(
      "Tools that perform it, for hooks, the MCP gate and guard: NAME or mcp__SERVER__NAME.",
    ),
    commands: some(Text).about("The leading words of shell commands that perform it, for hooks."),
  },
);
export type Action = t.TypeOf<typeof Action>;

export const Condition = struct(
  {},
  {
    equals: Literal,
    in: some(Literal),
    like: some(Pattern).about("Patterns in which * stands for any characters."),
    min: Quantity,
    max: Quantity,
  },
);
export type Condition = t.TypeOf<typeof Condition>;

const scopeFields = {
  resource: some(Pattern).about("Resource patterns: * stays within a / segment, ** crosses them."),
  when: filled(dictionary(ArgumentName, withShorthand(filled(Condition)))).about(
    "Conditions on arguments. All must hold.",
  ),
};

export const Prohibition = struct({ action: some(ActionPattern) }, scopeFields);
export type Prohibition = t.TypeOf<typeof Prohibition>;

/** What narrows a grant or a prohibition. */
export type Scope = Pick<Prohibition, "resource" | "when">;

export const Agent = struct(
  { owner: Id.about("The person who answers for this agent.") },
  {
    name: Text,
    deputy: Id.about("A second person with the owner's powers."),
    purpose: Text,
    domains: some(Id).about("Areas whose decisions are this agent's."),
    reports_to: Id.about("An agent or a person. A reporting line gives no authority."),
    approve_in_host: Flag.about(
      "A host's own prompt may approve what has no category, approvers or quorum.",
    ),
    mode: oneOf("enforce", "observe").about(
      "observe: hooks, the MCP gate and guard record refusals without enforcing them.",
    ),
    model: Text,
    review_by: Text.about("The date by which this card should be reviewed: YYYY-MM-DD."),
    data: Text.about("The data that it is meant to handle."),
    acceptance: Text.about("What counts as work well done."),
    files: some(Text).about("Instruction files that carry its generated identity."),
    scan: some(Text).about("Patterns of other files that it reads as instructions, for drift."),
    ungated_routes: some(struct({ actions: some(ActionPattern), route: Text })).about(
      "Ways in which it can act without passing the gate.",
    ),
    never: some(Prohibition).about("Prohibitions on this agent. They beat everything."),
  },
);
export type Agent = t.TypeOf<typeof Agent>;

export const Grant = struct(
  {},
  {
    allow: some(ActionPattern).about("Actions to do without asking."),
    ask: some(ActionPattern).about("Actions that need approval each time."),
    ...scopeFields,
    otherwise: oneOf("ask").about("Ask, instead of blocking, past the conditions or budget."),
  },
);
export type Grant = t.TypeOf<typeof Grant>;

export const Budget = struct(
  {
    actions: some(ActionPattern).about("The actions that spend from it."),
    max: Amount,
    per: oneOf("hour", "day", "week", "month", "run", "total"),
  },
  { sum: ArgumentName.about("The number argument to add up. Without it, operations are counted.") },
);
export type Budget = t.TypeOf<typeof Budget>;

const mandateFields = { agent: Id, grants: dictionary(Id, Grant) };
const mandateOptions = {
  purpose: Text.about("Why this authority exists."),
  run: Text.about("Only operations that name this run may use the mandate."),
  budgets: filled(dictionary(Id, Budget)),
  stop_after: filled(struct({}, { mismatched: Count, failed: Count })).about(
    "Suspend the mandate after this many bad outcomes.",
  ),
};

/** In force from `starts` up to, but not at, `ends`. */
export const Mandate = struct(mandateFields, { ...mandateOptions, starts: integer, ends: integer });
export type Mandate = t.TypeOf<typeof Mandate>;

const WrittenMandate = struct(mandateFields, {
  ...mandateOptions,
  from: Text.about("A date (YYYY-MM-DD) or an instant."),
  until: Text.about("A date (YYYY-MM-DD), which includes that whole day, or an instant."),
});
export type WrittenMandate = t.TypeOf<typeof WrittenMandate>;

const settingsFields = {
  timezone: Text.about("The IANA time zone of dates and budget periods. Default UTC."),
  retention: Duration.about("How long payloads are kept after their operation. Default 30d."),
  approval_expiry: Duration.about("How long a request or an approval lasts. Default 24h."),
  never: section(some(Prohibition)).about("Prohibitions on every agent. They beat everything."),
  retired: section(some(struct({ phrase: Text }, { instead: Text }))).about(
    "Phrases that no longer apply. drift reports them.",
  ),
  watches: section(dictionary(Id, Watch)).about(
    "Scheduled work of your own, which must keep sending a heartbeat.",
  ),
};

export const Settings = struct({}, settingsFields);
export type Settings = t.TypeOf<typeof Settings>;

export const PolicyFile = struct(
  {},
  {
    $schema: Text.about("Where an editor finds this schema, in a policy written as JSON."),
    version: scalar<1>("version 1", (value) => value === 1, { enum: [1, "1"] }, Number),
    ...settingsFields,
    people: section(dictionary(Id, orBlank(Person))),
    actions: section(dictionary(Id, Action)).about(
      "The catalogue: everything an agent could be granted.",
    ),
    agents: section(dictionary(Id, Agent)),
    mandates: section(dictionary(Id, WrittenMandate)).about(
      "Standing authority, each for one agent.",
    ),
  },
);
export type PolicyFile = t.TypeOf<typeof PolicyFile>;

export interface Policy {
  readonly settings: Settings;
  readonly people: ReadonlyMap<string, Person>;
  readonly actions: ReadonlyMap<string, Action>;
  readonly agents: ReadonlyMap<string, Agent>;
  readonly mandates: ReadonlyMap<string, Mandate>;
}

export const timezoneOf = (policy: Policy): string => policy.settings.timezone ?? DEFAULT_TIMEZONE;

export const retentionOf = (policy: Policy): number =>
  policy.settings.retention ?? DEFAULT_RETENTION;

export const watchesOf = (policy: Policy): Map<string, Watch> =>
  new Map(Object.entries(policy.settings.watches ?? {}));

export const isRepeatable = (action: Action): boolean =>
  action.repeatable ?? (action.risk === "R0" || action.risk === "R1");

/** Whether a host's unsigned prompt may stand in for a signed approval. */
export const isForHostToAsk = ({ category, approvers, quorum }: Action): boolean =>
  (category ?? approvers ?? quorum) === undefined;

export const grantId = (mandate: string, grant: string): string => `${mandate}/${grant}`;

export const mandateOf = (grant: string): string => grant.slice(0, grant.indexOf("/"));

export const grantNameOf = (grant: string): string => grant.slice(grant.indexOf("/") + 1);

/** The agent's owner and deputy. */
export const stewardsOf = ({ owner, deputy }: Agent): string[] =>
  deputy === undefined || deputy === owner ? [owner] : [owner, deputy];

export interface Approvers {
  readonly people: readonly string[];
  readonly quorum: number;
}

/** The action's own approvers, else the holders of its category, else the agent's stewards. */
export function approversOf(policy: Policy, agent: Agent, action: Action): Approvers {
  const { approvers = [], category, quorum = 1 } = action;
  if (approvers.length > 0) return { people: [...new Set(approvers)].sort(), quorum };
  const holders = category === undefined ? [] : holdersOf(policy, category);
  return { people: holders.length > 0 ? holders : stewardsOf(agent), quorum };
}

export const holdersOf = (policy: Policy, category: Category): string[] =>
  [...policy.people]
    .filter(([, person]) => person.categories?.includes(category))
    .map(([id]) => id)
    .sort();
