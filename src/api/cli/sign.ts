import {
  type KeySource,
  keyFor,
  type Preparation,
  perform,
  type Receipt,
} from "../../services/people/signing.js";
import type { Project } from "../../services/project/project.js";
import { unwrap } from "../../services/result.js";
import { type Answer, type GlobalOptions, note } from "./command.js";
import { describeFalsified } from "./drift-text.js";
import { withFiles } from "./files.js";
import { confirm, unlockKey } from "./prompts.js";

export async function signerFor(project: Project, options: GlobalOptions) {
  const file = await unwrap(keyFor(project, options.as));
  /** Shows what will be signed. The question and the passphrase wait until the key is needed. */
  const consentTo = (summary: readonly string[]): KeySource => {
    const text = summary.join("\n");
    // A question and its subject belong on the same stream.
    if (options.json || !options.yes) note(text);
    else process.stdout.write(`${text}\n`);
    return async () => {
      if (!options.yes) await confirm();
      return unlockKey(file);
    };
  };
  return { signer: { person: file.person, key: file.key }, consentTo };
}

export async function sign<A extends object>(
  project: Project,
  options: GlobalOptions,
  prepare: Preparation<A>,
  describe: (result: A & Receipt) => readonly string[] = () => [],
): Promise<Answer> {
  const { signer, consentTo } = await signerFor(project, options);
  const act = await unwrap(prepare(project, signer));
  const result = await unwrap(perform(project, act, consentTo(act.summary)));
  const signed =
    result.position === undefined ? [] : [`Signed by ${result.by} as record ${result.position}.`];
  const answer = withFiles(
    { json: result, text: () => [...signed, ...describe(result)] },
    result.files,
  );
  return { ...answer, text: () => [...answer.text(), ...describeFalsified(result)] };
}
