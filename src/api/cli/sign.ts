/** How a command signs: it shows, asks, and records here or through a server. */

import type { Delegated } from "../../domain/intent.js";
import { orThrow } from "../../domain/refusal.js";
import type { Moment } from "../../domain/state/activity.js";
import { visible } from "../../domain/text.js";
import {
  type Act,
  atTheHead,
  type Drafting,
  type KeySource,
  keyFor,
  type Preparation,
  perform,
  REWRITES_FILES,
  type Receipt,
} from "../../services/people/signing.js";
import type { Project } from "../../services/project/project.js";
import { unwrap } from "../../services/result.js";
import type { Session } from "../remote/session.js";
import { type Answer, type GlobalOptions, note, withProject } from "./command.js";
import { describeFalsified } from "./drift-text.js";
import { withFiles } from "./files.js";
import { confirm, unlockKey } from "./prompts.js";

/** Shows what will be signed. The question waits until there is something to sign. */
function showing(summary: readonly string[], { json, yes }: GlobalOptions): () => Promise<void> {
  const text = summary.join("\n");
  // A question and its subject belong on the same stream.
  if (json || !yes) note(text);
  else process.stdout.write(`${text}\n`);
  return async () => (yes ? undefined : confirm());
}

export async function signerFor(project: Project, options: GlobalOptions) {
  const file = await unwrap(keyFor(project, options.as));
  const consentTo = (summary: readonly string[]): KeySource => {
    const consent = showing(summary, options);
    return () => consent().then(() => unlockKey(file));
  };
  return { signer: { person: file.person, key: file.key }, consentTo };
}

/** An act that is drafted on this machine even for a server, since it holds a secret or a file. */
export interface OwnDraft<A extends object> {
  readonly here: Preparation<A>;
  there(session: Session): Promise<{ readonly head: Moment; readonly act: Act<A> }>;
}

type Request<A extends object> = Delegated | OwnDraft<A>;

async function signHere<A extends object>(
  project: Project,
  options: GlobalOptions,
  request: Request<A>,
) {
  const { signer, consentTo } = await signerFor(project, options);
  const prepare =
    "here" in request
      ? request.here
      : ((await import("../../services/people/intents.js")).preparationOf(
          request,
        ) as Preparation<A>);
  const act = await unwrap(prepare(project, signer));
  return unwrap(perform(project, act, consentTo(act.summary)));
}

async function signThere<A extends object>(options: GlobalOptions, request: Request<A>) {
  const { filesAfterChange, ownDraft, serversDraft } = await import("../remote/signing.js");
  const session = await (await import("./server.js")).personAt(options);
  const { client } = session;
  try {
    const prepared = await ("there" in request
      ? request.there(session).then(({ head, act }) => ownDraft(session, head, act))
      : serversDraft<A>(session, request));
    const receipt = await prepared.perform(showing(prepared.summary, options));
    if (!REWRITES_FILES.includes(prepared.type)) return receipt;
    return { ...receipt, files: await filesAfterChange(client, options, receipt.files) };
  } finally {
    client.close();
  }
}

export const signed = <A extends object>(
  options: GlobalOptions,
  request: Request<A>,
): Promise<A & Receipt> =>
  options.server === undefined
    ? withProject(options, (project) => signHere(project, options, request))
    : signThere(options, request);

export async function sign<A extends object>(
  options: GlobalOptions,
  request: Request<A>,
  describe: (result: A & Receipt) => readonly string[] = () => [],
): Promise<Answer> {
  const result = await signed(options, request);
  const { by, position, files } = result;
  const title = position === undefined ? [] : [visible(`Signed by ${by} as record ${position}.`)];
  const answer = withFiles({ json: result, text: () => [...title, ...describe(result)] }, files);
  return { ...answer, text: () => [...answer.text(), ...describeFalsified(result)] };
}

/** For an act that Authority alone decides. */
export const fromAuthority = <A extends object>(drafting: Drafting<A>): OwnDraft<A> => ({
  here: atTheHead(drafting),
  async there({ client, signer }) {
    const head = await (await import("../remote/authority.js")).fetchHead(client);
    return { head, act: orThrow(drafting(head, signer)) };
  },
});
