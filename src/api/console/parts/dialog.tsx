import { useId, useLayoutEffect, useRef } from "preact/hooks";
import type { Children } from "./common.js";

/** The browser's own modal: it holds focus, closes on Escape, and gives focus back. */
export function Dialog(props: { title: string; onClose(): void; isBusy?: boolean } & Children) {
  const dialog = useRef<HTMLDialogElement>(null);
  const id = useId();
  useLayoutEffect(() => {
    const element = dialog.current;
    const opener = document.activeElement as HTMLElement | null;
    element?.showModal();
    return () => {
      element?.close();
      (opener?.isConnected ? opener : document.querySelector("main"))?.focus();
    };
  }, []);
  return (
    <dialog
      ref={dialog}
      aria-labelledby={id}
      // The close event comes late, by when the next key may have opened another dialog.
      onCancel={(event) => {
        event.preventDefault();
        if (!props.isBusy) props.onClose();
      }}
      onClose={({ currentTarget }) => currentTarget.isConnected && props.onClose()}
    >
      <h2 id={id}>{props.title}</h2>
      {props.children}
    </dialog>
  );
}
