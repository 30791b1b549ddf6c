/** Holds the events of an `apply` that came from elsewhere to what a policy file must pass. */
import * as E from "fp-ts/lib/Either.js";
import { pathOf } from "../../domain/codec.js";
import { SignedEvent } from "../../domain/events.js";
import { checkPolicy } from "../../domain/policy/check.js";
import { isBlank } from "../../domain/policy/forms.js";
import type { Policy } from "../../domain/policy/policy.js";
import { readDate, readZone } from "../../domain/policy/resolve.js";
import { type Decided, refuse } from "../../domain/refusal.js";
import type { Moment } from "../../domain/state/activity.js";
import { authorityAfter } from "../../domain/state/authority.js";
import { visible } from "../../domain/text.js";

const MAX_TOLD = 20;

/** A file can hold the years 1970 to 9999, in any zone. */
const [EARLIEST, LATEST] = [Date.UTC(1969, 11, 31), Date.UTC(10000, 0, 2)];

/** What reading a file would have refused, though a record can hold it. */
function unwritable(event: SignedEvent): string[] {
  const decoded = SignedEvent.decode(event);
  const empty = (E.isLeft(decoded) ? decoded.left : [])
    .filter(({ value }) => isBlank(value))
    .map((error) => `${pathOf(error).join(".")}: ${error.message}`);
  const asStored = (text: string | undefined, read: (text: string) => E.Either<string, string>) =>
    text === undefined
      ? []
      : E.match(
          (fault: string) => [fault],
          (stored) => (stored === text ? [] : [`Write ${text} as ${stored}.`]),
        )(read(text));
  if (event.type === "settings_set")
    return [...empty, ...asStored(event.settings.timezone, readZone)];
  if (event.type === "agent_set") return [...empty, ...asStored(event.agent.review_by, readDate)];
  if (event.type !== "mandate_set") return empty;
  const { starts = EARLIEST, ends = LATEST } = event.mandate;
  const isDated = [starts, ends].every((time) => time >= EARLIEST && time <= LATEST);
  return isDated ? empty : [...empty, "Its dates must lie in the years 1970 to 9999."];
}

/** The policy that the events would leave, and the revoked ids that they bring back. */
export function policyAfter(
  { authority, position, now }: Pick<Moment, "authority" | "position" | "now">,
  events: readonly SignedEvent[],
): Decided<{ policy: Policy; regrant: string[] }> {
  const { settings, people, actions, agents, mandates } = authorityAfter(authority, events, {
    position,
    time: now,
  });
  const policy = { settings, people, actions, agents, mandates };
  const inEvents = events.flatMap((event) =>
    unwritable(event).map((fault) => `${"id" in event ? event.id : "settings"}: ${fault}`),
  );
  const faults =
    inEvents.length > 0
      ? inEvents
      : checkPolicy(policy).map(({ path, message }) => `${path.join(".")}: ${message}`);
  if (faults.length > 0)
    return refuse("bad_input", faults.slice(0, MAX_TOLD).map(visible).join("\n"));
  const regrant = events.flatMap((event) => (event.type === "regranted" ? event.id : []));
  return E.right({ policy, regrant });
}
