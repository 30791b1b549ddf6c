/** Compares the currencies that a sentence names with those that grants are limited to. */
import type { Scope } from "../../domain/policy/policy.js";
import { distinct } from "../collections.js";

/** Some codes are English words too. */
const CODES = Intl.supportedValuesOf("currency").filter(
  (code) => !/^(?:ALL|BOB|CUP|GEL|MAD|MOP|PEN|PHP|SOS|TOP|TRY)$/.test(code),
);

/** What may stand before a number. For a pattern with the flags `iu`. */
export const CURRENCY_SIGN = String.raw`(?:\p{Sc}|(?<![a-z])(?:${CODES.join("|")})(?![a-z]))`;
const CURRENCY = new RegExp(
  `${CURRENCY_SIGN}|(?<![a-z])(?:euro|dollar|pound|franc|rupee|peso|yen|yuan|z[lł]oty|zł)(?=s?(?![a-z]))`,
  "giu",
);

export const currenciesIn = (text: string): string[] =>
  distinct((text.match(CURRENCY) ?? []).map((each) => each.toLowerCase().replace("łoty", "loty")));

const names = new Intl.DisplayNames("en", { type: "currency" });

/** `$` and "dollars" fit every dollar. */
function fits(said: string, code: string): boolean {
  const style = { style: "currency", currency: code, currencyDisplay: "narrowSymbol" } as const;
  const spellings = `${code} ${names.of(code)} ${(0).toLocaleString("en", style)}`;
  return spellings
    .toLowerCase()
    .split(/[\s\d.]+/)
    .includes(said);
}

/** By a condition on `currency`, or by the name of a bounded argument such as `amount_eur`. */
const codesOf = ({ when = {} }: Scope): string[] =>
  Object.entries(when)
    .flatMap(([name, { equals, in: among = [] }]) =>
      /curr|ccy/i.test(name) ? [equals, ...among] : name.split(/_|(?<=[a-z])(?=[A-Z])/).slice(1),
    )
    .map((value) => String(value).toUpperCase())
    .filter((code) => CODES.includes(code));

export function admitsCurrency(scope: Scope, said: string): boolean {
  const codes = codesOf(scope);
  return codes.length === 0 || codes.some((code) => fits(said, code));
}
