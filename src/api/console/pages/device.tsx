/** This browser's key, and the person's others. */
import { visible } from "../../../domain/text.js";
import type { KeyRow } from "../../../projections/audit/keys.js";
import { getAll } from "../data/client.js";
import { useNames } from "../data/names.js";
import { useQuery } from "../data/query.js";
import { useSession } from "../data/session.js";
import { ActButton } from "../parts/act.js";
import * as acts from "../parts/acts.js";
import { Code, Loaded, Mark, PageHeading, Tag } from "../parts/common.js";
import { fullTime } from "../parts/time.js";

function Key({ row: { key, time, by, enrolled, revoked } }: { row: KeyRow }) {
  const session = useSession();
  const names = useNames();
  const isHere = key === session.key.id;
  const sponsor = by === undefined ? "" : names.person(by);
  const how = {
    founder: "when the ledger was founded",
    invitation: `invited by ${sponsor}`,
    device: "as a further device",
    recovery: `as a recovery by ${sponsor}`,
  }[enrolled];
  return (
    <li class="rule">
      <Mark tone={revoked ? "quiet" : "good"} icon="key" />
      <div>
        <strong>{isHere ? "This browser" : "Another device"}</strong> <Code>{key}</Code>
        <p>
          Enrolled {fullTime(time)}, {how}.{revoked && ` Revoked ${fullTime(revoked)}.`}
        </p>
      </div>
      {revoked ? (
        <Tag>Revoked</Tag>
      ) : (
        <ActButton
          act={acts.revokeKey(key)}
          kind="small danger"
          aria-label={isHere ? "Revoke this browser’s key" : `Revoke key ${key}`}
        >
          Revoke
        </ActButton>
      )}
    </li>
  );
}

export function DevicePage() {
  const { name, admin, key, ledger } = useSession();
  const reading = useQuery("me/keys", getAll<KeyRow>);
  return (
    <>
      <PageHeading
        title="Your keys"
        lead={`This browser signs as ${visible(name)}${admin ? ", an admin" : ""}.`}
      />
      <Loaded from={reading}>
        {(items) => (
          <ul class="card rules">
            {items
              .toSorted((a, b) => Number(b.key === key.id) - Number(a.key === key.id))
              .map((row) => (
                <Key key={row.key} row={row} />
              ))}
          </ul>
        )}
      </Loaded>
      <p class="aside">
        Whoever can use this browser profile can sign as you, so revoke its key before you hand the
        device on. Clearing this site’s data loses the key without revoking it. To add a device, run{" "}
        <code>grantbook invite</code>. This is ledger <Code>{ledger}</Code>.
      </p>
    </>
  );
}
