import canonicalize from "canonicalize";

/** As JSON. The plain comparison settles most; the canonical one ignores the order of keys. */
export const isSame = (a: unknown, b: unknown): boolean =>
  a === b || JSON.stringify(a) === JSON.stringify(b) || canonicalize(a) === canonicalize(b);

export const withoutAbsent = <A extends object>(value: A): A =>
  Object.fromEntries(Object.entries(value).filter(([, field]) => field !== undefined)) as A;
