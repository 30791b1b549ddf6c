/** Errors, as the problem documents of RFC 9457. */
import { STATUS_CODES } from "node:http";
import { GrantbookError, type RefusalCode } from "../../domain/refusal.js";

const STATUS: Record<RefusalCode, number> = {
  bad_input: 400,
  unauthenticated: 401,
  forbidden: 403,
  not_found: 404,
  conflict: 409,
  overloaded: 429,
  failed: 500,
  no_ledger: 503,
  ledger_fault: 503,
};

export const PROBLEM_CODES = Object.keys(STATUS) as RefusalCode[];

/** A refusal that only HTTP has, and so has a status and headers of its own. */
export class HttpRefusal extends GrantbookError {
  constructor(
    readonly status: number,
    code: RefusalCode,
    message: string,
    readonly headers: Readonly<Record<string, string>> = {},
  ) {
    super(code, message);
  }
}

/** Nothing was recorded, so the caller may send the same again. */
export const busy = (status: 429 | 503, message: string): HttpRefusal =>
  new HttpRefusal(status, "overloaded", message, { "retry-after": "1" });

const UNEXPECTED = "The server failed. Its log has the cause.";

function refusalOf(error: unknown): GrantbookError {
  if (error instanceof GrantbookError) return error;
  // Express marks its own errors about a request in this way. Their words can quote it.
  const { status } = Object(error);
  return status >= 400 && status < 500
    ? new HttpRefusal(status, "bad_input", "The request is not well formed.")
    : new GrantbookError("failed", UNEXPECTED);
}

/** Without `isKnown`, the caller has shown no credentials and gets no details. */
export function problemOf(error: unknown, isKnown: boolean) {
  const refusal = refusalOf(error);
  const { code, message: detail, details } = refusal;
  const own = refusal instanceof HttpRefusal ? refusal : undefined;
  const status = own?.status ?? STATUS[code];
  const title = STATUS_CODES[status];
  return {
    headers: { ...own?.headers, ...(status === 401 && { "www-authenticate": "Bearer" }) },
    problem: { type: "about:blank", title, status, detail, code, ...(isKnown && { details }) },
  };
}
