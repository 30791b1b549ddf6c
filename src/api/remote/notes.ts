/** What this machine remembers of its dealings with servers. All of it is safe to lose. */
import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import writeFileAtomic from "write-file-atomic";
import type { Codec } from "../../domain/codec.js";
import { sha256 } from "../../ledger/crypto.js";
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
      writeFileAtomic.sync(path, JSON.stringify(value));
    },
  };
}
