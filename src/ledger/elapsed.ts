/** Milliseconds that only go forward. `performance.now()` would add a millisecond to every start. */
export const elapsed = (): number => process.uptime() * 1000;
