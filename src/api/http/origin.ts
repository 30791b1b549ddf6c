/** Which names this server answers to. They keep other sites' pages out, by DNS rebinding too. */
import type { IncomingHttpHeaders } from "node:http";
import { isIP } from "node:net";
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

/** Gives a check, which answers with the origins by which a request's sender may know us. */
export function originCheck({ host, publicUrl }: Names) {
  const outside = publicUrl === undefined ? undefined : new URL(publicUrl);
  const names = ["localhost", host.toLowerCase(), outside?.hostname];
  const known = new Map<string, readonly string[]>();

  function originsOf(header: string): readonly string[] {
    const url = /^[\w.:[\]-]+$/.test(header) ? URL.parse(`http://${header}`) : null;
    // An address in figures cannot be rebound.
    if (!url || !(names.includes(url.hostname) || isIP(url.hostname.replace(/[[\]]/g, "")))) {
      const advice = "To serve under another name, give it to serve as --public-url.";
      throw new HttpRefusal(
        421,
        "forbidden",
        `This server does not answer to that Host. ${advice}`,
      );
    }
    return outside ? [outside.origin, url.origin] : [url.origin];
  }

  return ({ host: header = "", origin }: IncomingHttpHeaders): readonly string[] => {
    const origins = known.get(header) ?? originsOf(header);
    if (known.size < MAX_REMEMBERED) known.set(header, origins);
    if (origin === undefined || origins.includes(origin)) return origins;
    throw new GrantbookError(
      "forbidden",
      "Pages of other origins cannot call this server. Behind a proxy, serve needs --public-url.",
    );
  };
}
