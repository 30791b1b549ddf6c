/** Changes to people, the catalogue, agent cards and settings, key by key. */
import { isSame } from "../../domain/objects.js";
import type { Watch } from "../../domain/policy/alerts.js";
import {
  type Action,
  type Agent,
  DEFAULT_APPROVAL_EXPIRY,
  isRepeatable,
  type Person,
  type Settings,
} from "../../domain/policy/policy.js";
import { DAY, HOUR, MINUTE, SECOND } from "../../domain/policy/values.js";
import { listed, visible } from "../../domain/text.js";
import { distinct } from "../collections.js";

export interface Change {
  readonly agent?: string;
  readonly person?: string;
  /** It gives more authority or removes a safeguard, or could not be shown not to. */
  readonly widens: boolean;
  readonly sentence: string;
}

/** Never shortened: a signer must see the end of a pattern or a command too. */
export const inFull = (text: string): string => visible(JSON.stringify(text));

export const QUOTES = { name: visible, value: inFull };

const UNITS = Object.entries({ d: DAY, h: HOUR, m: MINUTE, s: SECOND });
const DURATIONS = new Set(["retention", "approval_expiry", "lease", "within", "every"]);

function duration(time: number): string {
  const [unit, length] = UNITS.find(([, each]) => time % each === 0) ?? ["ms", 1];
  return `${time / length}${unit}`;
}

/** A value in one spelling. Only in a readback's command does the order of a list matter. */
function shown(key: string, value: unknown): string {
  if (typeof value === "number" && DURATIONS.has(key)) return duration(value);
  if (typeof value !== "object" || value === null) return visible(JSON.stringify(value));
  if (Array.isArray(value)) {
    const items = value.map((item) => shown("", item));
    return `[${(key === "command" ? items : distinct(items).sort()).join(", ")}]`;
  }
  const members = Object.entries(value).filter(([, member]) => member !== undefined);
  const name = (text: string) => (/^[\w/.-]+$/.test(text) ? text : inFull(text));
  return `{ ${members
    .map(([k, member]) => `${name(k)}: ${shown(k, member)}`)
    .sort()
    .join(", ")} }`;
}

export const isSameInAnyOrder = (a: readonly unknown[] = [], b: readonly unknown[] = []): boolean =>
  isSame(a, b) || shown("", a) === shown("", b);

/** For the keys whose change can widen: whether this one does. Other keys never widen. */
type Widenings<Entity> = {
  readonly [Key in keyof Entity]?: (before: Partial<Entity>, after: Partial<Entity>) => boolean;
};

const always = () => true;
const adds = (before: readonly string[] = [], after: readonly string[] = []) =>
  after.some((item) => !before.includes(item));

/** Whether the new declaration accepts any arguments that the old one refused. */
export function loosensArguments(
  { args: before }: Partial<Action>,
  { args: after }: Partial<Action>,
) {
  if (before === undefined || after === undefined) return before !== undefined;
  const isKept = ([name, type]: [string, string]) =>
    [type, `${type}?`].includes(before[name] ?? "");
  const isStillNeeded = ([name, type]: [string, string]) =>
    type.endsWith("?") || Object.hasOwn(after, name);
  return !Object.entries(after).every(isKept) || !Object.entries(before).every(isStillNeeded);
}

export const PERSON: Widenings<Person> = {
  admin: (_, after) => after.admin === true,
  categories: (before, after) => adds(before.categories, after.categories),
  // A new channel is sent what agents do, with a secret of the server's; a lost one is silence.
  notify: always,
};

export const WATCH: Widenings<Watch> = {
  every: (before, after) => (after.every ?? 0) > (before.every ?? Infinity),
  agent: (before, after) => before.every !== undefined && after.agent !== undefined,
};

const routesOf = ({ ungated_routes = [] }: Partial<Agent>) =>
  ungated_routes.map((route) => shown("", route));

/** Either lets an agent act with no person's signature, even one that has only just been added. */
export const NEW_AGENT: Widenings<Agent> = {
  approve_in_host: (_, after) => after.approve_in_host === true,
  mode: (_, after) => after.mode === "observe",
};

export const AGENT: Widenings<Agent> = {
  ...NEW_AGENT,
  owner: always,
  deputy: (_, after) => after.deputy !== undefined,
  ungated_routes: (before, after) => adds(routesOf(before), routesOf(after)),
};

export const SETTINGS: Widenings<Settings> = {
  approval_expiry: (before, after) =>
    (after.approval_expiry ?? DEFAULT_APPROVAL_EXPIRY) >
    (before.approval_expiry ?? DEFAULT_APPROVAL_EXPIRY),
};

/** A readback runs with Grantbook's own access: a command, or a request that carries secrets. */
const reachesOut = ({ readback }: Partial<Action>) =>
  (readback?.command ?? readback?.headers ?? readback?.tool) !== undefined;

export const NEW_ACTION: Widenings<Action> = { readback: (_, after) => reachesOut(after) };

export const ACTION: Widenings<Action> = {
  risk: (before, after) => String(after.risk) < String(before.risk),
  confidential: (before) => before.confidential === true,
  category: always,
  approvers: always,
  // Without even a quorum of 1, a host's prompt may approve it.
  quorum: (before, after) => (after.quorum ?? 0) < (before.quorum ?? 0),
  // Without a value of its own, it takes the policy's, which may be shorter or longer.
  approval_expiry: (before, after) =>
    (after.approval_expiry ?? Infinity) > (before.approval_expiry ?? 0),
  args: loosensArguments,
  resource: always,
  repeatable: (before, after) => isRepeatable(after as Action) && !isRepeatable(before as Action),
  readback: (before, after) => before.readback !== undefined || reachesOut(after),
  enforced: (_, after) => after.enforced === false,
  tools: always,
  commands: always,
};

/** One sentence for a new or removed entity, and otherwise one for each key that changed. */
export function fieldChanges<Entity extends object>(
  subject: string,
  before: Partial<Entity> | undefined,
  after: Partial<Entity> | undefined,
  widenings: Widenings<Entity>,
): Change[] {
  if (after === undefined) return [{ widens: false, sentence: `${subject} is removed.` }];
  const keys = distinct(Object.keys({ ...before, ...after })).sort() as (keyof Entity & string)[];
  const fields = keys
    .map((key) => {
      const [was, is] = [before?.[key], after[key]].map((value) =>
        value === undefined ? undefined : shown(key, value),
      );
      return { key, was, is, widens: widenings[key]?.(before ?? {}, after) ?? false };
    })
    .filter(({ was, is }) => was !== is);
  if (before === undefined) {
    const about = listed(
      fields.map(({ key, is }) => `${key} ${is}`),
      "and",
    );
    const sentence = `${subject} is added${about && `, with ${about}`}.`;
    return [{ widens: fields.some(({ widens }) => widens), sentence }];
  }
  return fields.map(({ key, was, is, widens }) => {
    const outcome = is === undefined ? `no longer has ${key}` : `now has ${key} ${is}`;
    return { widens, sentence: `${subject} ${outcome}${was ? ` (before: ${was})` : ""}.` };
  });
}
