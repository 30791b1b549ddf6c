/** Calls to the server that served this page, each under a session that the key signs. */
import { bearerOf, type DeviceKey } from "../signing/keys.js";

/** A refusal by the server. Any other error leaves it unknown whether the call arrived. */
export class Problem extends Error {
  constructor(
    readonly status: number,
    detail: string,
  ) {
    super(detail);
  }
}

export const isUnauthenticated = (error: unknown): error is Problem =>
  error instanceof Problem && error.status === 401;

export interface Page<Item> {
  readonly items: readonly Item[];
  readonly next?: string;
}

export type Query = Readonly<Record<string, string | number | undefined>>;

export function withQuery(path: string, query: Query = {}): string {
  const given = Object.entries(query).filter(([, value]) => value !== undefined && value !== "");
  const search = new URLSearchParams(given.map(([name, value]) => [name, String(value)]));
  return given.length > 0 ? `${path}?${search}` : path;
}

export async function call(key: DeviceKey, path: string, init: RequestInit = {}) {
  const headers = { ...init.headers, authorization: `Bearer ${await bearerOf(key)}` };
  const response = await fetch(`v1/${path}`, { ...init, headers, redirect: "error" }).catch(() => {
    throw new Error("The server cannot be reached.");
  });
  if (response.ok) return response;
  // A proxy in front of a server that is down answers with a page of its own.
  const { detail } = await response.json().catch(() => ({}));
  throw detail
    ? new Problem(response.status, detail)
    : new Error(`The server cannot be reached (HTTP ${response.status}).`);
}

export const get = async <A>(key: DeviceKey, path: string, signal?: AbortSignal): Promise<A> =>
  (await call(key, path, { signal })).json();

/** Every page of a list, for a path without a query. */
export async function getAll<Item>(key: DeviceKey, path: string, signal?: AbortSignal) {
  const items: Item[] = [];
  let after: string | undefined;
  do {
    const page = await get<Page<Item>>(key, withQuery(path, { after }), signal);
    items.push(...page.items);
    after = page.next;
  } while (after !== undefined);
  return items;
}

export async function post<A>(key: DeviceKey, path: string, body: object): Promise<A> {
  const headers = { "content-type": "application/json" };
  return (await call(key, path, { method: "POST", headers, body: JSON.stringify(body) })).json();
}
