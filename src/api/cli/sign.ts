import { orThrow } from "../../domain/refusal.js";
import { unlock } from "../../services/keyring.js";
import type { Project } from "../../services/project.js";
import { unwrap } from "../../services/result.js";
import { keyFor, type Preparation, perform, type Receipt } from "../../services/signing.js";
import { type Answer, type GlobalOptions, note } from "./command.js";
import { withFiles } from "./files.js";
import { askPassphrase, confirm } from "./prompts.js";

/** Shows what will be signed, asks, unlocks the key, and records the statement. */
export async function sign<A extends object>(
  project: Project,
  options: GlobalOptions,
  prepare: Preparation<A>,
  describe: (result: A & Receipt) => readonly string[] = () => [],
): Promise<Answer> {
  const file = await unwrap(keyFor(project, options.as));
  const act = await unwrap(prepare(project, { person: file.person, key: file.key }));
  const summary = act.summary.join("\n");
  // A question and its subject belong on the same stream.
  if (options.json || !options.yes) note(summary);
  else process.stdout.write(`${summary}\n`);

  const unlocked = async () => {
    if (!options.yes) await confirm();
    return orThrow(
      unlock(file, file.lock && (await askPassphrase(`Passphrase of ${file.person}`))),
    );
  };
  const result = await unwrap(perform(project, act, unlocked));
  const signed =
    result.position === undefined ? [] : [`Signed by ${result.by} as record ${result.position}.`];
  return withFiles({ json: result, text: () => [...signed, ...describe(result)] }, result.files);
}
