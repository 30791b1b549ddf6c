/** Which names this server answers to. They keep other sites' pages out, by DNS rebinding too. */
import type { IncomingMessage } from "node:http";
import { isIP, type Socket } from "node:net";
import { isLoopback } from "../../domain/policy/alerts.js";
import { GrantbookError } from "../../domain/refusal.js";
import { HttpRefusal } from "./problem.js";

export interface Names {
  /** The address or name that it listens on. */
  readonly host: string;
  readonly publicUrl?: string | undefined;
}

export function readPublicUrl(text: string): string {
  const url = URL.parse(text);
  if (
    url &&
    /^https?:$/.test(url.protocol) &&
    !(url.username || url.password || url.search || url.hash)
  )
    return url.href.replace(/\/$/, "");
  throw new GrantbookError(
    "bad_input",
    "The public URL must look like https://grantbook.example.com, with no password, query or fragment.",
  );
}

const MAX_REMEMBERED = 64;

const unbracketed = ({ hostname }: URL) => hostname.replace(/[[\]]/g, "");

/** Of a Host that has been accepted, so that any name but `localhost` is the one we listen on. */
function arrivedAt(url: URL, { localAddress = "", localPort }: Socket): boolean {
  const [name, address] = [unbracketed(url), localAddress.replace(/^::ffff:/, "")];
  const isHere = name === "localhost" ? isLoopback(address) : name === address || !isIP(name);
  return isHere && Number(url.port || 80) === localPort;
}

/**
 * Gives a check, which answers with the origins that a session may name. The Host alone cannot say:
 * whoever replays another server's session sends that server's Host with it.
 */
export function originCheck({ host, publicUrl }: Names) {
  const outside = publicUrl === undefined ? undefined : new URL(publicUrl);
  const names = ["localhost", host.toLowerCase(), outside?.hostname];
  const known = new Map<string, URL>();

  function readHost(header: string): URL {
    const url = /^[\w.:[\]-]+$/.test(header) ? URL.parse(`http://${header}`) : null;
    // An address in figures cannot be rebound.
    if (url && (names.includes(url.hostname) || isIP(unbracketed(url)))) return url;
    const advice = "To serve under another name, give it to serve as --public-url.";
    throw new HttpRefusal(421, "forbidden", `This server does not answer to that Host. ${advice}`);
  }

  return ({ headers, socket }: IncomingMessage): readonly string[] => {
    const { host: header = "", origin } = headers;
    const url = known.get(header) ?? readHost(header);
    if (known.size < MAX_REMEMBERED) known.set(header, url);
    if (origin !== undefined && origin !== url.origin && origin !== outside?.origin) {
      throw new GrantbookError(
        "forbidden",
        "Pages of other origins cannot call this server. Behind a proxy, serve needs --public-url.",
      );
    }
    // A proxy makes every connection look local.
    if (outside) return [outside.origin];
    return arrivedAt(url, socket) ? [url.origin] : [];
  };
}
