import * as E from "fp-ts/lib/Either.js";
import { pipe } from "fp-ts/lib/function.js";
import { type Drafting, draft } from "./signing.js";
import { type IssuedToken, mintToken, type TokenOptions } from "./tokens.js";

/** With `hash`, the secret was made elsewhere, and the one made here opens nothing. */
export const newToken =
  (options: TokenOptions, hash?: string): Drafting<IssuedToken> =>
  (moment, signer) =>
    pipe(
      mintToken(moment.authority, moment.now, options),
      E.bind("draft", ({ event }) =>
        draft(moment, signer, "issue_token", [{ ...event, hash: hash ?? event.hash }]),
      ),
      E.map(({ draft, summary, issued }) => ({
        signer,
        draft,
        summary,
        answer: ({ position }) => issued(position),
      })),
    );
