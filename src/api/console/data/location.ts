/** The page and its filters live in the address's fragment, so each view can be linked to. */
import { useEffect, useState } from "preact/hooks";
import { type Query, withQuery } from "./client.js";

export interface Place {
  readonly page: string;
  readonly id: string | undefined;
  readonly query: Readonly<Record<string, string>>;
}

function readPlace(): Place {
  const [, page, id = "", search] = /^#?\/?([^/?]*)\/?([^?]*)\??(.*)/s.exec(location.hash) ?? [];
  // Unlike decodeURIComponent, this takes a broken escape as it stands.
  const decoded = new URLSearchParams(`id=${id}`).get("id");
  const query = Object.fromEntries(new URLSearchParams(search));
  return { page: page || "inbox", id: decoded || undefined, query };
}

export const href = (page: string, id?: string, query?: Query): string =>
  withQuery(`#/${page}${id === undefined ? "" : `/${encodeURIComponent(id)}`}`, query);

/** Changes the address without adding a step for the Back button. */
export function replacePlace(address: string): void {
  history.replaceState(null, "", address);
  dispatchEvent(new HashChangeEvent("hashchange"));
}

/** A change of filter starts again from the first page. */
export const setFilter = ({ page, query }: Place, change: Query): void =>
  replacePlace(href(page, undefined, { ...query, after: undefined, ...change }));

export function usePlace(): Place {
  const [place, setPlace] = useState(readPlace);
  useEffect(() => {
    const update = () => setPlace(readPlace());
    addEventListener("hashchange", update);
    update();
    return () => removeEventListener("hashchange", update);
  }, []);
  return place;
}

/** Takes an invitation's code out of the address bar and the tab's history. */
export function takeCode(): string | undefined {
  const { page, id } = readPlace();
  if (page !== "enrol" || id === undefined) return undefined;
  history.replaceState(null, "", href("enrol"));
  return id.trim();
}
