import * as E from "fp-ts/lib/Either.js";

export type RefusalCode =
  | "bad_input"
  | "not_found"
  | "no_ledger"
  | "forbidden"
  | "conflict"
  | "ledger_fault"
  | "failed"
  | "unauthenticated"
  | "overloaded";

/** Why a command was not carried out. A denied operation is not a refusal: it is an event. */
export interface Refusal {
  readonly code: RefusalCode;
  readonly message: string;
  /** Structured causes, for callers that read JSON. */
  readonly details?: unknown;
}

export type Decided<A> = E.Either<Refusal, A>;

export const refuse = (code: RefusalCode, message: string, details?: unknown): Decided<never> =>
  E.left(details === undefined ? { code, message } : { code, message, details });

export const accepted: Decided<void> = E.right(undefined);

/** A refusal, thrown: what the library rejects with. */
export class GrantbookError extends Error implements Refusal {
  override readonly name = "GrantbookError";

  constructor(
    readonly code: RefusalCode,
    message: string,
    readonly details?: unknown,
  ) {
    super(message);
  }
}

export function orThrow<A>(result: Decided<A>): A {
  if (E.isRight(result)) return result.right;
  throw new GrantbookError(result.left.code, result.left.message, result.left.details);
}

export const messageOf = (error: unknown): string =>
  error instanceof Error ? error.message : String(error);

export const toRefusal = (error: unknown): Refusal =>
  error instanceof GrantbookError ? error : { code: "failed", message: messageOf(error) };
