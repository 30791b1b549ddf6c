/** Every signed act takes the same steps: say why, read what will be signed, sign. */
import { createContext } from "preact";
import { useContext, useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { messageOf } from "../../../domain/refusal.js";
import { shortened, visible } from "../../../domain/text.js";
import type { Receipt } from "../../../services/people/signing.js";
import { Problem } from "../data/client.js";
import { announceChange } from "../data/live.js";
import { useNames } from "../data/names.js";
import { useSession } from "../data/session.js";
import { type Draft, requestDraft, submit } from "../signing/drafts.js";
import type { Act } from "./acts.js";
import { type Children, inOrder, Notice, useRoom } from "./common.js";
import { Dialog } from "./dialog.js";
import { Icon } from "./icons.js";

export const ActContext = createContext<(act: Act) => void>(() => {});

interface ButtonProps extends Children {
  act: Act;
  kind?: string;
  disabled?: boolean;
  "aria-label"?: string;
}

export function ActButton({ act, kind = "", children, ...rest }: ButtonProps) {
  const begin = useContext(ActContext);
  return (
    <button type="button" class={`button ${kind}`} onClick={() => begin(act)} {...rest}>
      {children}
    </button>
  );
}

/** As the ledger will keep them, so that the draft can be compared with what was typed. */
export const tidied = (text: string): string => text.trim().toWellFormed();

/** Authority commits first, so the act stands even where a file could not follow it. */
const warningsOf = ({ files = [], falsified = [] }: Receipt): string[] => [
  ...files
    .filter(({ status }) => status === "failed")
    .map(({ file, message }) => `${file} could not be brought up to date: ${message}`),
  ...falsified.map(({ file, line, text }) => `${file}:${line} is no longer true: “${text}”`),
];

const failureOf = (error: unknown) =>
  error instanceof Problem
    ? error.message
    : `${messageOf(error)} It may have been recorded all the same: look in the history.`;

/** A wrapped line stays under its own indent and mark, so an agent's text cannot pass for ours. */
export const SummaryLines = ({ of: { summary } }: { of: Pick<Draft, "summary"> }) => (
  <pre>
    {summary.map((line, index) => {
      const [margin = ""] = /^ *(\| )?/.exec(line) ?? [];
      return (
        <span key={index}>
          <span>{margin}</span>
          <span>{inOrder(line.slice(margin.length))}</span>
        </span>
      );
    })}
  </pre>
);

function Summary({ draft, children }: { draft: Draft } & Children) {
  const { person, key } = useSession();
  const names = useNames();
  const top = useRef<HTMLDivElement>(null);
  // Focus goes to the words and not to the button, so that a second Enter signs nothing unread.
  useLayoutEffect(() => top.current?.focus({ preventScroll: true }), []);
  return (
    <div class="summary" ref={top} tabIndex={-1}>
      <p class="label">
        {draft.statement === undefined ? "There is nothing to sign" : "What you will sign"}
      </p>
      {children}
      {draft.statement !== undefined && (
        <details>
          <summary>
            The exact text that {names.person(person)}’s key {key.id.slice(0, 8)} signs
          </summary>
          <pre>{visible(draft.statement)}</pre>
        </details>
      )}
    </div>
  );
}

/** The button can appear under the pointer between the two halves of a double click. */
function ignoreRepeat(click: MouseEvent): void {
  if (click.detail > 1) click.preventDefault();
}

interface ActProps {
  act: Act;
  onClose(): void;
  onDone(message: string, warnings: readonly string[]): void;
}

export function ActDialog({ act, onClose, onDone }: ActProps) {
  const session = useSession();
  const { words } = act;
  const [text, setText] = useState("");
  const [step, setStep] = useState<{ draft?: Draft; error?: string; isBusy?: boolean }>({});
  const { draft, error, isBusy } = step;
  const summary = draft?.summary.join("\n") ?? "";
  const { room, fold } = useRoom(summary.length);
  // Only an act that takes authority away can be signed with part of its summary unseen.
  const isSignable = draft?.statement !== undefined && (!fold || act.isGrave);

  async function review() {
    setStep({ isBusy: true });
    const said = words && tidied(text) ? { [words.name]: tidied(text) } : {};
    await requestDraft(session, { ...act.intent, ...said }).then(
      (draft) => setStep({ draft }),
      (cause) => setStep({ error: messageOf(cause) }),
    );
  }

  async function signIt(shown: Draft) {
    setStep({ draft: shown, isBusy: true });
    await submit<Receipt>(session.key, shown).then(
      (receipt) => onDone(act.done, warningsOf(receipt)),
      (cause) => setStep({ error: failureOf(cause) }),
    );
    announceChange();
  }

  useEffect(() => {
    if (words === undefined) void review();
  }, []);

  function onSubmit(event: Event) {
    event.preventDefault();
    if (!isBusy) void (draft ? signIt(draft) : review());
  }

  const signs = `button ${act.isGrave ? "grave" : "primary"}`;
  return (
    <Dialog title={act.title} onClose={onClose} isBusy={isBusy && draft !== undefined}>
      <form onSubmit={onSubmit}>
        {words && !draft && (
          <label class="field">
            <span>{words.label}</span>
            <input
              value={text}
              required={words.required}
              onInput={(event) => setText(event.currentTarget.value)}
            />
          </label>
        )}
        {draft && (
          <Summary draft={draft}>
            <SummaryLines of={{ summary: shortened(summary, room).split("\n") }} />
            {fold}
          </Summary>
        )}
        {!words && !draft && isBusy && <div class="loading" role="status" aria-label="Loading" />}
        {error && <Notice tone="bad">{visible(error)}</Notice>}
        <div class="buttons">
          <button type="button" class="button" disabled={isBusy && !!draft} onClick={onClose}>
            Cancel
          </button>
          {!draft && (words || error) && (
            <button key="review" type="submit" class="button primary" aria-disabled={isBusy}>
              {words ? "Review" : "Try again"}
            </button>
          )}
          {isSignable && (
            <button
              key="sign"
              type="submit"
              class={signs}
              aria-disabled={isBusy}
              onClick={ignoreRepeat}
            >
              <Icon name="pen" />
              Sign and {act.verb}
            </button>
          )}
        </div>
      </form>
    </Dialog>
  );
}
