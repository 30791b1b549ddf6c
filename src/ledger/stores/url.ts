/** Reads a store's URL. It may hold a password, so no message here quotes any of it. */
import { resolve } from "node:path";
import { GrantbookError } from "../../domain/refusal.js";
import { suggestion } from "../../domain/text.js";

interface Named {
  /** Means the same from any folder. It may hold a password. */
  readonly url: string;
  /** Says which store it is, and is safe to show and to record. */
  readonly label: string;
}

export interface ServerUrl extends Named {
  readonly kind: "postgres" | "eventstoredb";
  /** For the driver: without the user, the password and the options. */
  readonly server: string;
  readonly user: string | undefined;
  readonly password: string | undefined;
  readonly options: Readonly<Record<string, string>>;
  /** Which of the database's ledgers. */
  readonly ledger: string;
}

export type StoreUrl = ServerUrl | (Named & { readonly kind: "sqlite"; readonly path: string });

const DRIVER_SCHEMES = new Map([
  ["postgres", "postgres"],
  ["postgresql", "postgres"],
  ["esdb", "esdb"],
  ["kurrentdb", "esdb"],
  ["esdb+discover", "esdb+discover"],
  ["kurrentdb+discover", "esdb+discover"],
]);

const SHAPE = /^([a-z+]+):\/\/(?:([^/?#]*)@)?([^/?#@]*)(\/[^?#@]*)?(?:\?([^#@]*))?$/i;
const HOST = /^(?:[\w.%-]*|\[[\da-f:.]+\])(?::\d{1,5})?$/i;
const FILE_OPTION = /^(?:ssl(?:rootcert|cert|key)|tlsCAFile|userCertFile|userKeyFile)$/i;
/** The driver ignores any other. */
const POSTGRES_OPTIONS = `ledger host port user password options application_name
  ssl sslmode sslrootcert sslcert sslkey sslnegotiation uselibpqcompat
  statement_timeout lock_timeout query_timeout`.split(/\s+/);
/** As in `host=db user=ines`, which other PostgreSQL programs take. */
const KEYWORDS = /(?:^|[\s;])(?:host|hostaddr|port|user|dbname)\s*=|password\s*=/i;
const LEDGER_NAME = /^[a-z\d][a-z\d_-]{0,39}$/;
const DEFAULT_LEDGER = "main";

export const badUrl = (problem: string) =>
  new GrantbookError("bad_input", `The store's URL cannot be used: ${problem}`);

const malformed = () =>
  badUrl(
    "it is not SCHEME://USER:PASSWORD@HOST:PORT/DATABASE?OPTIONS. Inside a part, write / ? # @ % as %2F %3F %23 %40 %25.",
  );

function decoded(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    throw malformed();
  }
}

export const queryOf = (options: Readonly<Record<string, string | undefined>>): string =>
  Object.entries(options)
    .flatMap(([name, value]) => (value ? `${name}=${encodeURIComponent(value)}` : []))
    .join("&")
    .replace(/^./, "?$&");

function readOptions(query: string): Record<string, string> {
  const options: Record<string, string> = {};
  for (const pair of query.split("&").filter(Boolean)) {
    const [, name, value] = /^([\w-]+)=(.+)$/.exec(pair) ?? [];
    if (name === undefined || value === undefined) throw badUrl("an option is not NAME=VALUE.");
    if (Object.hasOwn(options, name)) throw badUrl("an option is given twice.");
    // The driver would ignore it, and the default ledger be used instead.
    if (name !== "ledger" && /^ledger/i.test(name))
      throw badUrl("write the option as ledger=NAME.");
    options[name] = FILE_OPTION.test(name) ? resolve(decoded(value)) : decoded(value);
  }
  return options;
}

function checkPostgresOptions(names: readonly string[]): void {
  const unknown = names.find((name) => !POSTGRES_OPTIONS.includes(name));
  if (unknown === undefined) return;
  const hint = suggestion(unknown, POSTGRES_OPTIONS);
  throw badUrl(`an option is unknown.${hint || ` Known: ${POSTGRES_OPTIONS.join(", ")}.`}`);
}

function readServerUrl(text: string, scheme: string): ServerUrl {
  const [, , login, hosts = "", slashed = "", query = ""] = SHAPE.exec(text) ?? [];
  if (!SHAPE.test(text) || !hosts.split(",").every((host) => HOST.test(host))) throw malformed();
  const kind = scheme === "postgres" ? "postgres" : "eventstoredb";
  const path = slashed.replace(/\/+$/, "");
  if (kind === "postgres" && hosts.includes(",")) throw badUrl("name one host, the primary.");
  if (kind === "eventstoredb" && (path || !hosts))
    throw badUrl("name a host and no path. To choose a ledger, add ledger=NAME.");
  const { ledger = DEFAULT_LEDGER, ...options } = readOptions(query);
  if (kind === "postgres") checkPostgresOptions(Object.keys(options));
  if (!LEDGER_NAME.test(ledger))
    throw badUrl("a ledger's name is at most 40 lower-case letters, digits, - and _.");
  const [, user, password] = /^([^:]+)?(?::(.*))?$/s.exec(login ?? "") ?? [];
  const server = `${scheme}://${hosts}${path}`;
  return {
    kind,
    url: `${scheme}://${login ? `${login}@` : ""}${hosts}${path}${queryOf({ ...options, ledger })}`,
    label: server + queryOf({ host: options.host, port: options.port, ledger }),
    server,
    user: user && decoded(user),
    password: password && decoded(password),
    options,
    ledger,
  };
}

const schemeOf = (text: string) => /^([a-z][a-z+]+):/i.exec(text)?.[1]?.toLowerCase();

/** A relative path counts from `folder`, by default the working one. */
export function readStoreUrl(given: string, folder = "."): StoreUrl {
  const text = given.trim();
  if (/^sqlite:./i.test(text)) {
    const path = resolve(folder, text.slice("sqlite:".length));
    return { kind: "sqlite", path, url: `sqlite:${path}`, label: `sqlite:${path}` };
  }
  const scheme = DRIVER_SCHEMES.get(schemeOf(text) ?? "");
  if (scheme !== undefined) return readServerUrl(text, scheme);
  throw badUrl("it must begin with postgres://, esdb://, kurrentdb:// or sqlite: and a path.");
}

export const looksLikeUrl = (text: string): boolean =>
  schemeOf(text.trim()) !== undefined || /:\/\/|:.*@/.test(text) || KEYWORDS.test(text);

/** Whatever looks like a URL is read as one, so that a mistyped one never becomes a file's name. */
export const readFileOrUrl = (text: string): StoreUrl =>
  readStoreUrl(looksLikeUrl(text) ? text : `sqlite:${text}`);
