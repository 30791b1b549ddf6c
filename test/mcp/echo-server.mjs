/** Answers each request with the very line that it came as. Its tools are those in ECHO_TOOLS. */
import { createInterface } from "node:readline";

console.log("Echo server starting");
for await (const line of createInterface({ input: process.stdin })) {
  const { id, method } = JSON.parse(line);
  const result =
    method === "tools/list"
      ? `{"tools":${process.env.ECHO_TOOLS}}`
      : `{"content":[{"type":"text","text":${JSON.stringify(line)}}],"big":98765432109876543210}`;
  if (id !== undefined) console.log(`{"jsonrpc":"2.0","id":${id},"result":${result}}`);
}
