/** Reads a request's credential and body. */
import type { IncomingMessage } from "node:http";
import { GrantbookError } from "../../domain/refusal.js";
import { parseJsonText } from "../json-text.js";
import { MAX_BODY } from "./load.js";
import { HttpRefusal } from "./problem.js";

export const bearerOf = ({ headers }: IncomingMessage): string =>
  /^bearer +(\S+)$/i.exec(headers.authorization ?? "")?.[1] ?? "";

const tooLarge = () =>
  new HttpRefusal(413, "bad_input", `The body is larger than ${MAX_BODY / 2 ** 20} MiB.`);

const bytesOf = (request: IncomingMessage, count: (bytes: number) => void) =>
  new Promise<Buffer>((resolve, reject) => {
    const chunks: Buffer[] = [];
    let size = 0;
    const cutOff = () => reject(new GrantbookError("bad_input", "The body was cut off."));
    const take = (chunk: Buffer) => {
      try {
        size += chunk.length;
        if (size > MAX_BODY) throw tooLarge();
        count(chunk.length);
        chunks.push(chunk);
      } catch (error) {
        request.off("data", take);
        reject(error);
      }
    };
    if (request.destroyed) cutOff();
    request
      .on("data", take)
      .on("end", () => resolve(Buffer.concat(chunks)))
      .on("error", cutOff);
  });

const UTF8 = new TextDecoder("utf-8", { fatal: true });

/** No body is the same as `{}`. It is JSON whatever its media type, since no cookie can send one. */
export async function bodyOf(
  request: IncomingMessage,
  count: (bytes: number) => void,
): Promise<unknown> {
  if (Number(request.headers["content-length"]) > MAX_BODY) throw tooLarge();
  if ((request.headers["content-encoding"] ?? "identity") !== "identity")
    throw new HttpRefusal(415, "bad_input", "Send the body without compression.");
  const bytes = await bytesOf(request, count);
  if (bytes.length === 0) return {};
  let text: string;
  try {
    text = UTF8.decode(bytes);
  } catch {
    throw new GrantbookError("bad_input", "The body is not UTF-8.");
  }
  return parseJsonText("The body", text);
}
