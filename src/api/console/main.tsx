import { render } from "preact";
import { useEffect, useState } from "preact/hooks";
import { href, replacePlace, takeCode } from "./data/location.js";
import { type Entry, enter, SessionContext } from "./data/session.js";
import { Enrol, Outside } from "./pages/door.js";
import { Shell } from "./shell.js";
import "./styles/all.css";

const firstCode = takeCode();

function Console() {
  const [code, setCode] = useState(firstCode);
  const [entry, setEntry] = useState<Entry>();
  const reenter = () => enter().then(setEntry);
  useEffect(() => {
    void reenter();
    // A link that is pasted into an open tab loads nothing anew.
    addEventListener("hashchange", () => {
      const pasted = takeCode();
      if (pasted === undefined) return;
      setCode(pasted);
      setEntry(undefined);
      void reenter();
    });
  }, []);

  async function goIn() {
    await reenter();
    setCode(undefined);
    replacePlace(href("inbox"));
  }

  if (entry === undefined) return <div class="loading" role="status" aria-label="Loading" />;
  if (code !== undefined && ["in", "keyless", "refused"].includes(entry.state)) {
    const held = entry.state === "in" ? entry.session : undefined;
    return <Enrol key={code} code={code} held={held} onDone={goIn} />;
  }
  if (entry.state !== "in") return <Outside entry={entry} onRetry={reenter} />;
  return (
    <SessionContext.Provider value={entry.session}>
      <Shell key={entry.session.key.id} onRefused={reenter} />
    </SessionContext.Provider>
  );
}

render(<Console />, document.getElementById("app") as HTMLElement);
