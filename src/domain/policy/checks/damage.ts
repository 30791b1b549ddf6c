/**
 * Where a policy could not be read. The rest is still checked, but nothing is concluded from the
 * damaged places, so that one slip gives one error.
 */
import type * as t from "io-ts";
import { isObject, pathOf, wrongKeyOf } from "../../codec.js";

export type Path = readonly string[];

/** Keys that differ only in Unicode form, or in the spaces around them, are one key. */
export const keyForm = (key: string): string => key.trim().normalize();

export class Damage {
  private readonly within = new Map<string, Damage>();
  private isBroken = false;
  private isWrongKey = false;
  /** The mapping as typed, if it has a wrong key that could stand for any key that it lacks. */
  private unclear: Record<string, unknown> | undefined;

  static of(errors: t.Errors): Damage {
    const damage = new Damage();
    for (const error of errors) {
      const path = pathOf(error);
      const place = damage.mark(path);
      const wrongKey = wrongKeyOf(error);
      if (wrongKey === undefined) continue;
      place.isWrongKey = true;
      const parent = damage.at(path.slice(0, -1));
      const typed = error.context.at(-2)?.actual as Record<string, unknown>;
      if (wrongKey.meant === undefined) parent.unclear = typed;
      else if (typed[wrongKey.meant] === undefined) parent.mark([wrongKey.meant]);
    }
    return damage;
  }

  mark(path: Path): Damage {
    const place = this.at(path);
    place.isBroken = true;
    return place;
  }

  /** Whether this place, and all within it, was read as its writer meant. */
  isSound(path: Path): boolean {
    let place: Damage | undefined = this;
    for (const key of path) {
      if (place.isBroken || (place.unclear && (place.unclear[key] ?? null) === null)) return false;
      place = place.within.get(key);
      if (place === undefined) return true;
    }
    return !place.isBroken && place.within.size === 0;
  }

  /** A copy that decodes: damaged fields are left out, or replaced where they are required. */
  mend(value: unknown, { standIn, entries = {} }: Part = POLICY): unknown {
    const mended: Record<string, unknown> = { ...standIn };
    for (const [key, field] of Object.entries(isObject(value) ? value : {})) {
      const damage = this.within.get(keyForm(key));
      if (damage === undefined) mended[key] = field;
      else if (!damage.isBroken && entries[key]) mended[key] = damage.mendAll(field, entries[key]);
    }
    return mended;
  }

  private mendAll(value: unknown, part: Part): unknown {
    const mendOne = (key: string, entry: unknown) =>
      this.within.get(keyForm(key))?.mend(entry, part) ?? entry;
    if (part === PROHIBITION) {
      return [value].flat().map((entry, index) => mendOne(`${index}`, entry));
    }
    return Object.fromEntries(
      Object.entries(value as object)
        .filter(([key]) => !this.within.get(keyForm(key))?.isWrongKey)
        .map(([key, entry]) => [key, mendOne(key, entry)]),
    );
  }

  private at(path: Path): Damage {
    let place: Damage = this;
    for (const key of path.map(keyForm)) {
      const next = place.within.get(key) ?? new Damage();
      place.within.set(key, next);
      place = next;
    }
    return place;
  }
}

interface Part {
  readonly standIn?: object;
  /** The fields whose entries are mended one by one, so that their names stay known. */
  readonly entries?: Readonly<Record<string, Part>>;
}

const PROHIBITION: Part = { standIn: { action: "unread" } };

const POLICY: Part = {
  entries: {
    never: PROHIBITION,
    people: {},
    actions: { standIn: { risk: "R1" } },
    agents: { standIn: { owner: "unread" }, entries: { never: PROHIBITION } },
    mandates: {
      standIn: { agent: "unread", grants: {} },
      entries: { grants: {}, budgets: { standIn: { actions: "unread", max: "1", per: "total" } } },
    },
  },
};
