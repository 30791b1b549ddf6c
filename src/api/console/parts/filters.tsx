/** Fields that keep their value in the address. */
import { useEffect, useRef, useState } from "preact/hooks";
import { visible } from "../../../domain/text.js";
import type { Named } from "../../../projections/console/directory.js";
import { type Place, setFilter } from "../data/location.js";

interface FilterProps {
  place: Place;
  name: string;
  label: string;
}

const TYPING_PAUSE = 250;

export function Field({ place, name, label, type = "search" }: FilterProps & { type?: string }) {
  const applied = place.query[name] ?? "";
  const [typed, setTyped] = useState(applied);
  const sent = useRef(applied);
  // Only a change from elsewhere, such as the Back button, may replace what is being typed.
  useEffect(() => {
    if (applied !== sent.current) setTyped(applied);
    sent.current = applied;
  }, [applied]);
  useEffect(() => {
    if (typed === sent.current) return undefined;
    const timer = setTimeout(() => {
      sent.current = typed;
      setFilter(place, { [name]: typed });
    }, TYPING_PAUSE);
    return () => clearTimeout(timer);
  }, [typed, place, name]);
  return (
    <label class="field">
      <span>{label}</span>
      <input
        type={type as "search"}
        value={typed}
        placeholder={type === "search" ? "Name or id" : undefined}
        onInput={(event) => setTyped(event.currentTarget.value)}
      />
    </label>
  );
}

export function Choice(props: FilterProps & { none: string; options: readonly Named[] }) {
  const { place, name, label, none, options } = props;
  const value = place.query[name] ?? "";
  const isListed = value === "" || options.some(({ id }) => id === value);
  return (
    <label class="field">
      <span>{label}</span>
      <select
        value={value}
        onChange={(event) => setFilter(place, { [name]: event.currentTarget.value })}
      >
        <option value="">{none}</option>
        {(isListed ? options : [{ id: value, name: value }, ...options]).map(({ id, name }) => (
          <option key={id} value={id}>
            {visible(name)}
          </option>
        ))}
      </select>
    </label>
  );
}
