/** Reads a host's settings, and adds or removes one value in their text, leaving all other bytes. */
import {
  createScanner,
  findNodeAtLocation,
  type JSONPath,
  type Node,
  type ParseError,
  parseTree,
  printParseErrorCode,
  stripComments,
} from "jsonc-parser";
import { quoted } from "../../domain/text.js";
import { inFile } from "../files/text-file.js";

/** Nobody typed this path, so a file that cannot be opened is a failure, and no bad input. */
export const inSettings = <A>(path: string, work: () => A): A => inFile(path, work, "failed");

export const hasComments = (text: string): boolean => stripComments(text, " ") !== text;

const faultAt = (text: string, offset: number, fault: string) =>
  new Error(`Line ${text.slice(0, offset).split("\n").length}: ${fault}`);

/** Nothing, if the text holds no value. A fault is refused, since a host would skip the file. */
export function treeOf(text: string): Node | undefined {
  const errors: ParseError[] = [];
  const tree = parseTree(text.replace(/^\ufeff/, " "), errors, { allowEmptyContent: true });
  const [first] = errors;
  if (first !== undefined) {
    const fault = printParseErrorCode(first.error)
      .replace(/\B(?=[A-Z])/g, " ")
      .toLowerCase();
    const isStray =
      text.slice(0, first.offset).trimEnd().endsWith(",") &&
      /[\]}]/.test(text.charAt(first.offset));
    const cause = isStray ? "a comma before the closing bracket" : fault;
    throw faultAt(text, first.offset, `this is not valid JSON (${cause}). Correct it.`);
  }
  if (tree !== undefined && tree.type !== "object") throw new Error("It must hold a JSON object.");
  return tree;
}

/** Of two members with one name a host takes the last, and this parser the first. */
export function checkDistinct(text: string, node: Node | undefined): void {
  const seen = new Set<string>();
  for (const { children: [key] = [], offset } of node?.children ?? []) {
    if (seen.has(key?.value))
      throw faultAt(text, offset, `${quoted(key?.value)} is given twice. Merge the two.`);
    seen.add(key?.value);
  }
}

const endOf = ({ offset, length }: Node) => offset + length;

const indentAt = (text: string, offset: number) =>
  /^[ \t]*/.exec(text.slice(text.lastIndexOf("\n", offset) + 1, offset))?.[0] ?? "";

const lineEndingOf = (text: string) => (text.includes("\r\n") ? "\r\n" : "\n");

/** Adds the last element of the list at `path` or, given a key, the last member of the object. */
export function appended(text: string, path: JSONPath, value: unknown, key?: string): string {
  const eol = lineEndingOf(text);
  const tree = treeOf(text);
  if (tree === undefined) {
    const gap = hasComments(text) && !text.endsWith("\n") ? eol : "";
    return appended(`${text}${gap}{}${eol}`, path, value, key);
  }
  const parent = findNodeAtLocation(tree, path) as Node;
  if (parent.type !== (key === undefined ? "array" : "object")) {
    const wanted = key === undefined ? "a list" : "an object";
    throw faultAt(text, parent.offset, `${quoted(path.join("."))} must be ${wanted}.`);
  }
  const step = /^[ \t]+(?=")/m.exec(text)?.[0] ?? "  ";
  const outer = indentAt(text, parent.offset);
  const lead = eol + outer + step;
  const name = key === undefined ? "" : `${JSON.stringify(key)}: `;
  const added = lead + name + JSON.stringify(value, null, step).replaceAll("\n", lead);
  // After any comment, so that it stays with what it speaks of.
  const at = text.slice(0, endOf(parent) - 1).trimEnd().length;
  const last = parent.children?.at(-1);
  if (last === undefined) {
    const closing = at === endOf(parent) - 1 ? eol + outer : "";
    return text.slice(0, at) + added + closing + text.slice(at);
  }
  return `${text.slice(0, endOf(last))},${text.slice(endOf(last), at)}${added}${text.slice(at)}`;
}

function commaAfter(text: string, node: Node): number {
  const scanner = createScanner(text, true);
  scanner.setPosition(endOf(node));
  scanner.scan();
  return scanner.getTokenOffset();
}

/** Undoes `appended`, wherever the element or member now stands. */
export function removed(text: string, value: Node): string {
  const node = value.parent?.type === "property" ? value.parent : value;
  const parent = node.parent as Node;
  const siblings = parent.children as Node[];
  const cut = (from: string, start: number, end: number) => from.slice(0, start) + from.slice(end);
  const before = text.slice(0, node.offset).trimEnd();
  // The line break that ends a comment must stay, unless another follows.
  const endsComment = !stripComments(`${before} 0`).endsWith("0");
  const isBroken = /^,?[ \t]*[\r\n]/.test(text.slice(endOf(node)));
  const start = endsComment && !isBroken ? node.offset : before.length;
  const index = siblings.indexOf(node);
  if (index < siblings.length - 1) {
    const comma = commaAfter(text, node);
    return cut(cut(text, comma, comma + 1), start, endOf(node));
  }
  if (index > 0) {
    const comma = commaAfter(text, siblings[index - 1] as Node);
    return cut(cut(text, start, endOf(node)), comma, comma + 1);
  }
  const isBare = start === parent.offset + 1 && !text.slice(endOf(node), endOf(parent) - 1).trim();
  return cut(text, start, isBare ? endOf(parent) - 1 : endOf(node));
}
