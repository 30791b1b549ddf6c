/** What this machine remembers of its dealings with servers. All of it is safe to lose. */
import { readFileSync, renameSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Codec } from "../../domain/codec.js";
import { randomId, sha256 } from "../../ledger/crypto.js";
import { parseStored } from "../../ledger/record.js";
import { homeOf, makePrivateFolder } from "../../services/project/home.js";

export function noteOn<A>(codec: Codec<A>, subject: string, home?: string) {
  const path = join(homeOf(home), "notes", `${sha256(subject)}.json`);
  return {
    path,
    read(): A | undefined {
      try {
        return parseStored(codec, readFileSync(path, "utf8"));
      } catch {
        return undefined;
      }
    },
    write(value: A): void {
      makePrivateFolder(dirname(path));
      const draft = `${path}.${randomId(4)}.tmp`;
      writeFileSync(draft, JSON.stringify(value));
      renameSync(draft, path);
    },
  };
}
