/** The public files are their authors', so the project keeps only a hash in place of each line. */
import { createHash } from "node:crypto";
import { partsOf } from "./corpus.js";

export const hashOf = (line: string): string =>
  createHash("sha256").update(line.trimEnd()).digest("base64url").slice(0, 5);

async function download(server: string, title: string): Promise<string | undefined> {
  const [repository, path = "", commit] = title.split(" | ");
  const address = [server, repository, commit, ...path.split("/").map(encodeURIComponent)];
  const response = await fetch(address.join("/"));
  if (response.status === 404) return undefined;
  if (!response.ok) throw new Error(`${response.url} answered ${response.status}.`);
  return response.text();
}

/** Puts the lines back. One that its file no longer has is left empty, and loses its labels. */
export async function restore(index: string, server: string) {
  let [text, gone, changed] = ["", 0, 0];
  for (const { title, source } of partsOf(index)) {
    const file = await download(server, title);
    if (file === undefined) {
      gone++;
      continue;
    }
    const lines = new Map(file.split("\n").map((line) => [hashOf(line), line.trimEnd()]));
    const restored = source.replace(/^(\S+)(.*)$/gm, (_, hash: string, labels: string) => {
      if (!lines.has(hash)) changed++;
      return lines.has(hash) ? lines.get(hash) + labels : "";
    });
    text += `=== ${title}\n${restored}`;
  }
  return { text, gone, changed };
}
