/** The pages before a person is in: enrolment, and why the door is shut. */
import { useEffect, useState } from "preact/hooks";
import { messageOf } from "../../../domain/refusal.js";
import { visible } from "../../../domain/text.js";
import { isUnauthenticated, Problem } from "../data/client.js";
import { type Entry, type Session, sessionOf } from "../data/session.js";
import { SummaryLines } from "../parts/act.js";
import { type Children, Mark, Notice, useTitle } from "../parts/common.js";
import { Brand, Icon } from "../parts/icons.js";
import { requestDraft, submit } from "../signing/drafts.js";
import { forgetKey, invitationKey, newKey, storeKey } from "../signing/keys.js";

function Door({ title, children }: { title: string } & Children) {
  useTitle(title);
  return (
    <main class="door">
      <Brand />
      <div class="sheet">
        <h1>{title}</h1>
        {children}
      </div>
    </main>
  );
}

const NewLink = () => (
  <p>
    To get a link, run <code>grantbook invite</code> where your key is. If you have no key, ask an
    admin to invite you. Then open the link in this browser.
  </p>
);

const REASONS = {
  keyless: [
    "This browser has no key yet",
    "There are no passwords here. Each of your browsers makes its own key, from a link that works once.",
  ],
  refused: [
    "This browser’s key is not accepted",
    "It has been revoked or belongs to another ledger, or this is not the server’s own address, or this device’s clock is wrong.",
  ],
  insecure: [
    "This address is not secure",
    "A browser makes keys only over HTTPS, or on localhost. Open the console there instead. Whoever runs the server can put an HTTPS proxy in front, and name it with --public-url.",
  ],
  outdated: [
    "This browser cannot sign",
    "It lacks Ed25519 keys. Update it, or use a current Chrome, Edge, Firefox or Safari.",
  ],
  storeless: [
    "This browser cannot keep a key",
    "Its storage is blocked for this site. Allow site data, or leave private browsing.",
  ],
  unreachable: ["The server does not answer", "Check that grantbook serve is running."],
} as const;

export function Outside(props: { entry: Exclude<Entry, { state: "in" }>; onRetry(): void }) {
  const { entry } = props;
  const [title, cause] = REASONS[entry.state];
  return (
    <Door title={title}>
      {"detail" in entry && <Notice tone="wait">{visible(entry.detail)}</Notice>}
      <p>{cause}</p>
      {(entry.state === "keyless" || entry.state === "refused") && <NewLink />}
      {"detail" in entry && (
        <button type="button" class="button" onClick={props.onRetry}>
          Try again
        </button>
      )}
    </Door>
  );
}

/** Drafting records nothing, so the link is still unspent after this. */
async function prepare(code: string) {
  const invitation = await invitationKey(code);
  if (invitation === undefined) throw new Problem(401, "The link is cut short or mistyped.");
  const invitee = await sessionOf(invitation);
  const key = await newKey();
  const draft = () => requestDraft(invitee, { type: "enrol", publicKey: key.publicKey });
  return { invitee, key, draft, summary: (await draft()).summary };
}

type Prepared = Awaited<ReturnType<typeof prepare>>;

/** The server has said no, and would say so again. */
const isFinal = (error: unknown) => error instanceof Problem && error.status < 429;

/** The key is stored first, so that an enrolled key is never one that nobody holds. */
async function enrol({ invitee, key, draft }: Prepared): Promise<void> {
  await storeKey(key);
  try {
    await submit(invitee.key, await draft());
  } catch (error) {
    // An earlier try may have gone through with its answer lost, so the key itself is asked about.
    const refusal = await sessionOf(key).then(
      () => undefined,
      (cause) => cause,
    );
    if (isUnauthenticated(refusal) && isFinal(error)) await forgetKey(key);
    if (refusal) throw error;
  }
  // Asks the browser not to clear the key when it runs short of space.
  void navigator.storage?.persist();
}

const PROMISES = [
  ["key", "This browser makes a key of its own, which no page or script can copy out."],
  ["pen", "You read every approval, stop and revocation before that key signs it."],
  ["check", "The link works once, and is spent only when you press the button."],
] as const;

export function Enrol(props: { code: string; held: Session | undefined; onDone(): void }) {
  const { code, held, onDone } = props;
  const [prepared, setPrepared] = useState<Prepared>();
  const [failure, setFailure] = useState<unknown>();
  const [isBusy, setBusy] = useState(false);
  const look = () => prepare(code).then(setPrepared, setFailure);
  useEffect(() => void (held || look()), []);

  async function press() {
    if (isBusy) return;
    setBusy(true);
    setFailure(undefined);
    await (prepared ? enrol(prepared).then(onDone, setFailure) : look());
    setBusy(false);
  }

  // A second key would hide the first, which may be its owner's only one.
  if (held) {
    return (
      <Door title={`You are already ${visible(held.name)} here`}>
        <p>
          This browser has a working key, so the link has not been touched. Open it on the device
          that it is meant for, or first revoke this browser’s key.
        </p>
        <button type="button" class="button primary" onClick={onDone}>
          Open the console
        </button>
      </Door>
    );
  }
  const problem = failure !== undefined && (
    <Notice tone="bad">{visible(messageOf(failure))}</Notice>
  );
  if (isFinal(failure)) {
    return (
      <Door title="This link no longer works">
        {problem}
        <p>A link works once, and only for a short time. A newer one replaces it.</p>
        <NewLink />
      </Door>
    );
  }
  if (prepared === undefined) {
    return (
      <Door title="Checking your link">
        {problem || <div class="loading" role="status" aria-label="Loading" />}
        {problem && (
          <button type="button" class="button" onClick={press}>
            Try again
          </button>
        )}
      </Door>
    );
  }
  const name = visible(prepared.invitee.name);
  return (
    <Door title={`Welcome, ${name}`}>
      <p>
        This browser is about to become <strong>{name}</strong>
        {prepared.invitee.admin && ", an admin"}. If that is not you, close this page.
      </p>
      <ul class="rules">
        {PROMISES.map(([icon, text]) => (
          <li class="rule" key={icon}>
            <Mark tone="good" icon={icon} />
            <p>{text}</p>
          </li>
        ))}
      </ul>
      <div class="summary">
        <p class="label">What you will sign</p>
        <SummaryLines of={prepared} />
      </div>
      {problem}
      <button type="button" class="button primary" aria-disabled={isBusy} onClick={press}>
        <Icon name="key" />
        Enrol this browser
      </button>
    </Door>
  );
}
