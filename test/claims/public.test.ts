import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { expect, onTestFinished, test } from "vitest";
import { partsOf } from "../../scripts/claims/corpus.js";
import { hashOf, restore } from "../../scripts/claims/public.js";

async function serving(answers) {
  const server = createServer(({ url }, response) => {
    const [status, body] = answers[url] ?? [404];
    response.writeHead(status).end(body);
  }).listen(0, "127.0.0.1");
  onTestFinished(() => server.close());
  await once(server, "listening");
  return `http://127.0.0.1:${server.address().port}`;
}

const index = `=== ana/shop | my rules/AGENTS.md | c1
${hashOf("# Rules")}

${hashOf("  - Never pay $&.")} @@ pay:n
${hashOf("Ask before you merge.")} @@ merge:a
=== ana/gone | AGENTS.md | c2
${hashOf("# Rules")}
`;

test("labels go back on their lines, and what is not found is left out and counted", async () => {
  const file = "# Rules\r\nNot labelled.\r\n  - Never pay $&. \r\nMerge freely.\r\n";
  const server = await serving({ "/ana/shop/c1/my%20rules/AGENTS.md": [200, file] });
  expect(await restore(index, server)).toEqual({
    text: "=== ana/shop | my rules/AGENTS.md | c1\n# Rules\n\n  - Never pay $&. @@ pay:n\n\n",
    gone: 1,
    changed: 1,
  });
});

test("a server that refuses is not taken for a missing file", async () => {
  const server = await serving({ "/ana/gone/c2/AGENTS.md": [429] });
  await expect(restore(index, server)).rejects.toThrow("answered 429");
});

test("the index names each file's source, and holds none of its text", () => {
  const parts = partsOf(readFileSync("test/claims/public.txt", "utf8"));
  expect(parts.length).toBeGreaterThan(0);
  for (const { title, source } of parts) {
    expect(title).toMatch(/^[\w.-]+\/[\w.-]+ \| .+ \| (?:[\da-f]{40}|HEAD)$/);
    expect(source.replace(/^[\w-]{5}(?: @@ [a-z ,:?]+)?$/gm, "").trim()).toBe("");
  }
});
