/** Writes answers: one JSON value, a stream, or a problem. */
import { once } from "node:events";
import type { ServerResponse } from "node:http";
import { MINUTE } from "../../domain/policy/values.js";
import { messageOf } from "../../domain/refusal.js";
import { problemOf } from "./problem.js";

export const PAGE_HEADERS = {
  "content-security-policy":
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; font-src 'self'; connect-src 'self'; manifest-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
  "cross-origin-opener-policy": "same-origin",
  "referrer-policy": "no-referrer",
  "x-content-type-options": "nosniff",
};

const dataHeaders = (media: string): Record<string, string> => ({
  "content-type": media,
  "cache-control": "no-store",
  "content-security-policy": "default-src 'none'",
  "x-content-type-options": "nosniff",
});

export function send(response: ServerResponse, text: string, media = "application/json"): void {
  const headers = dataHeaders(media);
  headers["content-length"] = `${Buffer.byteLength(text)}`;
  response.writeHead(response.statusCode, headers).end(text);
}

/** A reader that takes nothing for this long must give up its place. */
const LONGEST_STALL = MINUTE;

export async function pour(
  response: ServerResponse,
  media: string,
  texts: AsyncIterable<string>,
  signal: AbortSignal,
): Promise<void> {
  // A proxy must pass each event on at once.
  const headers = { ...dataHeaders(media), "x-accel-buffering": "no" };
  for await (const text of texts) {
    if (!response.headersSent) response.writeHead(200, headers);
    if (response.destroyed) return;
    if (response.write(text)) continue;
    const stalled = setTimeout(() => response.destroy(), LONGEST_STALL);
    await once(response, "drain", { signal }).finally(() => clearTimeout(stalled));
  }
  response.end();
}

/** Gives what the log may say of the problem. */
export function sendProblem(response: ServerResponse, error: unknown, isKnown = false) {
  const { headers, problem } = problemOf(error, isKnown);
  // A stream that has begun can show its failure only by breaking off.
  if (response.headersSent) response.destroy();
  else {
    for (const [name, value] of Object.entries(headers)) response.setHeader(name, value);
    response.statusCode = problem.status;
    send(response, JSON.stringify(problem), "application/problem+json");
  }
  // Other refusals can quote what the caller sent.
  const isOurs = problem.status >= 500 && Object(error).name !== "AbortError";
  return {
    code: problem.code,
    cause: isOurs ? messageOf(Object(error).cause ?? error) : undefined,
  };
}
