/** Questions for a person. They go to standard error, so that standard output stays the answer. */
import * as E from "fp-ts/lib/Either.js";
import { GrantbookError, orThrow } from "../../domain/refusal.js";
import type { SigningKey } from "../../ledger/crypto.js";
import { type KeyFile, type Passphrase, unlock } from "../../services/people/keyring.js";
import { note } from "./command.js";

const PASSPHRASE_TRIES = 3;

const isInteractive = () => process.stdin.isTTY === true && process.stderr.isTTY === true;

const SIGNING = { question: "Sign this?", verb: "sign", done: "signed" };

const cancelled = (done = SIGNING.done) =>
  new GrantbookError("failed", `Cancelled. Nothing was ${done}.`);

export async function confirm({ question, verb, done } = SIGNING): Promise<void> {
  if (!isInteractive()) {
    throw new GrantbookError(
      "bad_input",
      `Nothing was ${done}: there is no terminal to ask on. Give --yes to ${verb} without the question.`,
    );
  }
  // A whole line: on a single key, the "es" of "yes" would be typed into the passphrase.
  const prompts = await import("@clack/prompts");
  const answer = await prompts.text({ message: `${question} (y/N)`, output: process.stderr });
  if (typeof answer !== "string" || !/^y(es)?$/i.test(answer.trim())) throw cancelled(done);
}

/** Nothing, where the environment has one or nobody can be asked. */
async function askPassphrase(message: string): Promise<string | undefined> {
  if (process.env.GRANTBOOK_PASSPHRASE || !isInteractive()) return undefined;
  const prompts = await import("@clack/prompts");
  const answer = await prompts.password({
    message,
    output: process.stderr,
    validate: (text) => (text ? undefined : "It cannot be empty."),
  });
  if (typeof answer !== "string") throw cancelled();
  return answer;
}

export async function unlockKey(file: KeyFile): Promise<SigningKey> {
  for (let left = PASSPHRASE_TRIES; ; left--) {
    const typed = file.lock && (await askPassphrase(`Passphrase of ${file.person}`));
    const key = unlock(file, typed);
    if (E.isRight(key) || typed === undefined || left === 1) return orThrow(key);
    note(key.left.message);
  }
}

export async function askNewPassphrase(wanted: boolean): Promise<Passphrase | undefined> {
  if (!wanted) return false;
  const passphrase = await askPassphrase("Choose a passphrase for your key");
  if (passphrase === undefined || passphrase === (await askPassphrase("Type it again")))
    return passphrase;
  throw new GrantbookError("bad_input", "The two passphrases differ. Nothing was changed.");
}
